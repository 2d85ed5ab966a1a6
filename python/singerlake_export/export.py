"""Connects the parts of an export: the tap, the spool, Parquet files and the commit."""

import argparse
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from singerlake_export.config import (
    choices_for,
    read_settings,
    refuse_other_choices,
    require_plain_file,
)
from singerlake_export.destination import open_destination
from singerlake_export.errors import ExportError
from singerlake_export.layout import Layout, folder_of, type_name
from singerlake_export.manifest import Committer, Manifest
from singerlake_export.parquet import write_drafts
from singerlake_export.spool import Spool
from singerlake_export.tap import JsonObject, Tap, refuse_earlier_start, refuse_full_tables


def export(arguments: argparse.Namespace) -> JsonObject:
    """Returns the summary that --json prints."""
    settings = read_settings(arguments.configs)
    if arguments.catalog:
        require_plain_file(arguments.catalog)
    with open_destination(arguments.to, settings) as destination:
        tap = Tap(arguments.tap_flags, destination.work_folder, arguments.snapshot)
        catalog = tap.discover()
        layouts = event_layouts(arguments, catalog)
        catalog = Path(arguments.catalog or catalog)
        committer = Committer(destination, "snapshot" if arguments.snapshot else "history")
        job = (
            Snapshot(committer, layouts)
            if arguments.snapshot
            else History(committer, layouts, settings)
        )
        with tap.replay(catalog, committer.manifest.state) as messages:
            for number, message in enumerate(messages):
                if number == 0 and arguments.catalog and not arguments.snapshot:
                    refuse_full_tables(catalog)
                if message["type"] == "BATCH":
                    for url in message["manifest"]:
                        job.add_batch(message["stream"], Path(url.removeprefix("file://")))
                elif message["type"] == "STATE":
                    job.add_state(message["value"])
        job.finish()
    return {
        "version": 1,
        "kind": committer.manifest.kind,
        "files": job.file_count,
        "streams": [{"stream": name, "records": n} for name, n in sorted(job.records.items())],
    }


def event_layouts(arguments: argparse.Namespace, catalog: Path) -> dict[str, Layout]:
    if not arguments.event_time:
        return {}
    streams = [entry["stream"] for entry in json.loads(catalog.read_bytes())["streams"]]
    known = set(streams)
    layouts = {}
    for text in arguments.event_time:
        # A stream's name may have an equals sign of its own.
        starts = (text[:index] for index, character in enumerate(text) if character == "=")
        stream = max(known.intersection(starts), default=None)
        if stream is None or stream in layouts:
            raise ExportError(
                f"--event-time {text} names no stream, or one that is named twice. Write "
                f"STREAM=COLUMN. After any renames, the streams are: {', '.join(streams[:50])}",
                2,
            )
        column = text.removeprefix(f"{stream}=")
        layouts[stream] = Layout(stream, "event_date", column, arguments.delayed_after)
    return layouts


class Job:
    """What the two kinds of export share."""

    default_key: str | None

    def __init__(self, committer: Committer, event_layouts: dict[str, Layout]) -> None:
        self.committer = committer
        self.event_layouts = event_layouts
        self.spool = Spool(committer.destination.work_folder)
        self.streams: dict[str, JsonObject] = {}  # Those that this run has met.
        self.file_count = 0
        self.records: Counter[str] = Counter()

    def add_batch(self, stream: str, path: Path) -> None:
        layout = self.event_layouts.get(stream) or Layout(stream, self.default_key)
        if stream not in self.streams:
            with pa.OSFile(str(path)) as file:
                schema = pa.ipc.open_file(file).schema
            layout.check(schema)
            if stream not in self.committer.manifest.streams:
                self.committer.refuse_unrecorded_files(folder_of(stream))
            self.streams[stream] = self.entry_for(layout, schema)
        self.records[stream] += self.spool.add_file(path, layout)

    def entry_for(self, layout: Layout, schema: pa.Schema) -> JsonObject:
        return {"layout": str(layout), "columns": {f.name: type_name(f.type) for f in schema}}

    def empty_spool(self) -> list[tuple[str, Path]]:
        drafts = write_drafts(self.spool)
        self.spool = Spool(self.spool.folder)
        self.file_count += len(drafts)
        return drafts


class History(Job):
    default_key = "extracted_date"
    state: JsonObject  # It covers exactly the batches so far. The tap ends with one.

    def __init__(
        self, committer: Committer, event_layouts: dict[str, Layout], settings: JsonObject
    ) -> None:
        super().__init__(committer, event_layouts)
        self.settings = settings

    def entry_for(self, layout: Layout, schema: pa.Schema) -> JsonObject:
        """Readers need the same partitions and the same types in all files of a stream."""
        entry = super().entry_for(layout, schema)
        earlier = self.committer.manifest.streams.get(layout.stream, entry)
        if earlier["layout"] != entry["layout"]:
            raise ExportError(
                f"stream '{layout.stream}' was exported by {earlier['layout']}, and would now be "
                f"by {entry['layout']}. Give --event-time and --delayed-after as before, or export "
                "to a new folder",
                2,
            )
        for name, now in entry["columns"].items():
            if (before := earlier["columns"].get(name, now)) == now:
                continue
            setting = json.dumps({layout.stream: {name: before}})
            can_be_set = before in ("text", "double", "int64") or before.startswith("decimal")
            raise ExportError(
                f"the column '{name}' of stream '{layout.stream}' was exported as {before}, and is "
                f"now {now}. Export to a new folder"
                + f". Or, if all its values still fit, set column_types: {setting}" * can_be_set
                + ", which rounds those that do not" * (before == "double")
            )
        return entry | {"columns": earlier["columns"] | entry["columns"]}

    def add_state(self, state: JsonObject) -> None:
        refuse_earlier_start(self.committer.manifest.state, state)
        self.state = state
        if self.spool.is_full():
            self.finish()

    def finish(self) -> None:
        before = self.committer.manifest
        # A stream that this run leaves out has the same bookmark, and keeps its choices.
        choices = dict(before.choices)
        for stream, bookmark in self.state["bookmarks"].items():
            if bookmark != before.state.get("bookmarks", {}).get(stream):
                now = choices_for(stream, self.settings)
                refuse_other_choices(stream, choices.get(stream, now), now)
                choices[stream] = now
        streams = before.streams | self.streams
        after = replace(before, state=self.state, streams=streams, choices=choices)
        self.committer.add_history(self.empty_spool(), after)


class Snapshot(Job):
    default_key = None

    def __init__(self, committer: Committer, event_layouts: dict[str, Layout]) -> None:
        super().__init__(committer, event_layouts)
        self.drafts: list[tuple[str, Path]] = []

    def add_state(self, _state: JsonObject) -> None:
        if self.spool.is_full():
            self.drafts += self.empty_spool()

    def finish(self) -> None:
        after = Manifest("snapshot", streams=self.streams)
        self.committer.replace_snapshot(self.drafts + self.empty_spool(), after)
