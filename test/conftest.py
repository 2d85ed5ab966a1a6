import os

import pytest
from lake_files import LakeFolder
from postgres import Cluster
from programs import ROOT, run

# Nothing that a test starts may call home.
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    MELTANO_CLI_DISABLE_VERSION_CHECK="true",
    MELTANO_DISABLE_TRACKING="true",
    MELTANO_HUB_API_ROOT="file:///nonexistent",
    MELTANO_HUB_URL="file:///nonexistent",
    MELTANO_SEND_ANONYMOUS_USAGE_STATS="false",
    MELTANO_SNOWPLOW_COLLECTOR_ENDPOINTS="[]",
    PIP_DISABLE_PIP_VERSION_CHECK="1",
)


@pytest.fixture
def lake(tmp_path):
    return LakeFolder(tmp_path / "lake")


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(ROOT / "scripts/wheel", folder)
    [path] = folder.glob("*.whl")
    return path


@pytest.fixture(scope="session")
def cluster():
    with Cluster() as running:
        yield running


@pytest.fixture
def database(cluster):
    return cluster.new_database()
