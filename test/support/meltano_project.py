import json
import re
import sys
from pathlib import Path

from programs import ROOT, run

MELTANO = Path(sys.executable).parent / "meltano"


def yaml_in_guide(name):
    return re.search(r"```yaml\n(.*?)```", (ROOT / "docs" / name).read_text(), re.DOTALL)[1]


class MeltanoProject:
    def __init__(self, folder, meltano_yml, **environment):
        self.folder = folder
        self.environment = {name: str(value) for name, value in environment.items()}
        folder.mkdir()
        (folder / "meltano.yml").write_text(meltano_yml)

    def __call__(self, *arguments, **options):
        return run(MELTANO, *arguments, cwd=self.folder, env=self.environment, **options)

    def run(self, *arguments):
        """Runs a pipeline, and gives the lines of its log."""
        log = self("--log-format", "json", "run", *arguments).stderr
        return [json.loads(line) for line in log.splitlines() if line.startswith("{")]
