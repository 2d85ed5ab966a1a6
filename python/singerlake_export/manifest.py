"""The record of an export, and the commit that keeps it in step with the Parquet files.

Neither a disk nor S3 can add several files at once. So a commit first stores the names of its new
files under `discard`, then publishes them, and then stores the tap's new state without those names.
Every run begins by deleting the files under `discard`. After a kill at any step, the files that
remain are therefore exactly those that the stored state covers.

Users store manifests, so read FILES in singerlake-export(1) before you change how one is written.
"""

import json
import re
import secrets
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from singerlake_export.destination import OWN_FOLDER, Destination
from singerlake_export.errors import ExportError
from singerlake_export.tap import JsonObject

NAME = f"{OWN_FOLDER}/export.json"
VERSION = 1
PART = re.compile(r"singerlake-[0-9a-f]{24}\.parquet")
OWN_FILE = re.compile(r"[\w%~-][\w%~.-]*/(\w+=[\w-]+/)?" + PART.pattern)


def new_part_name() -> str:
    return f"singerlake-{secrets.token_hex(12)}.parquet"


@dataclass(frozen=True)
class Manifest:
    kind: str  # "history" or "snapshot"
    version: int = VERSION
    state: JsonObject = field(default_factory=dict)  # The tap's. A snapshot has none.
    streams: dict[str, JsonObject] = field(default_factory=dict)  # Their layout and columns.
    choices: dict[str, JsonObject] = field(default_factory=dict)  # By the name in the lake.
    snapshot: list[str] = field(default_factory=list)  # Its files.
    discard: list[str] = field(default_factory=list)


def parse_manifest(content: bytes) -> Manifest:
    try:
        members = json.loads(content)
        if members["version"] > VERSION:
            raise ExportError(f"a later release has written {NAME}. Upgrade tap-singerlake", 2)
        manifest = Manifest(**members)
        if not all(map(OWN_FILE.fullmatch, manifest.snapshot + manifest.discard)):
            raise ValueError("it lists a file that no export would write")
    except (KeyError, TypeError, ValueError) as error:
        raise ExportError(
            f"{NAME} is damaged ({error}). Restore it, or export to a new folder"
        ) from error
    return manifest


class Committer:
    def __init__(self, destination: Destination, kind: str) -> None:
        """Finishes or undoes the commit that a killed run has left."""
        self.destination = destination
        self.stored = destination.read(NAME)
        self.manifest = Manifest(kind) if self.stored is None else parse_manifest(self.stored)
        if self.manifest.kind != kind:
            raise ExportError(
                f"the folder holds a {self.manifest.kind}, so export the {kind} to another one", 2
            )
        self.discard_files()

    def refuse_unrecorded_files(self, folder: str) -> None:
        """Call this for a stream that is new to the manifest."""
        if any(map(PART.fullmatch, self.destination.names_under(folder))):
            raise ExportError(
                f"{folder} holds files of an export that {NAME} does not record, so their records "
                "would be there twice. Restore that file, or export to a new folder"
            )

    def add_history(self, drafts: list[tuple[str, Path]], after: Manifest) -> None:
        """Each draft comes with the folder that it belongs in."""
        self.commit({f"{folder}/{new_part_name()}": draft for folder, draft in drafts}, after)

    def replace_snapshot(self, drafts: list[tuple[str, Path]], after: Manifest) -> None:
        # Where one file follows one file, it takes the same name, so readers never see both.
        old: dict[str, list[str]] = {}
        for name in self.manifest.snapshot:
            old.setdefault(name.partition("/")[0], []).append(name)
        new: dict[str, list[tuple[str, Path]]] = {}
        for folder, draft in drafts:
            new.setdefault(folder.partition("/")[0], []).append((folder, draft))
        files = {}
        for stream, own in new.items():
            before = old.get(stream, [])
            for folder, draft in own:
                is_sole = len(own) == len(before) == 1 and before[0].rpartition("/")[0] == folder
                files[before[0] if is_sole else f"{folder}/{new_part_name()}"] = draft
        replaced = [name for name in self.manifest.snapshot if name not in files]
        self.commit(files, replace(after, snapshot=list(files), discard=replaced))

    def commit(self, files: dict[str, Path], after: Manifest) -> None:
        self.store(replace(self.manifest, discard=sorted(files.keys() - self.manifest.snapshot)))
        for name, draft in files.items():
            self.destination.publish(draft, name)
        self.store(after)
        self.discard_files()

    def discard_files(self) -> None:
        for name in self.manifest.discard:
            self.destination.remove(name)
        self.store(replace(self.manifest, discard=[]))

    def store(self, manifest: Manifest) -> None:
        if manifest == self.manifest:
            return
        if self.destination.read(NAME) != self.stored:  # S3 has no lock.
            raise ExportError("another export is writing to the same folder. Run one at a time")
        content = json.dumps(asdict(manifest), indent=1).encode()
        draft = self.destination.work_folder / "export.json"
        draft.write_bytes(content)
        self.destination.publish(draft, NAME)
        self.manifest, self.stored = manifest, content
