"""Holds `verify`, the merge and `schemas` to what the real target-postgres does."""

import datetime
import json
import random

import pytest
import simplejson
from lake_files import at
from programs import report, tap
from tap_styles import DEFINITIONS, PROPERTIES, TIME, nullable
from target_in_process import TargetInProcess

# These say that a load goes wrong in some other way than by failing.
NO_REFUSALS = {"likely_rename", "type_replaced"}


class Trial:
    """A lake of many small streams, each of which is loaded by itself."""

    def __init__(self, folder, database):
        self.folder = folder
        self.lake = folder / "lake"
        self.lake.mkdir()
        self.target = TargetInProcess(database)
        self.texts = {}

    def add(self, stream, properties, rows, keys=("id",), envelope=(), **keywords):
        """Adds a version of a stream. `properties` come beside `id`."""
        number = sum(map(len, self.texts.values()))
        schema = {"type": "object", "properties": {"id": {"type": "integer"}, **properties}}
        schema |= {"definitions": DEFINITIONS, **keywords}
        lines = [{"type": "SCHEMA", "schema": schema, "key_properties": keys}]
        for index, row in enumerate(rows):
            record = {"id": 100 * number + index, **row}
            stamp = {"time_extracted": at(number).isoformat(), **dict(envelope)}
            lines.append({"type": "RECORD", "record": record, **stamp})
        text = "".join(simplejson.dumps({"stream": stream} | line) + "\n" for line in lines)
        (self.lake / f"part{number}.singer").write_text(text)
        self.texts.setdefault(stream, []).append(text)

    def refusals(self, *flags, only=None, **settings):
        """Replays, and gives the target's error for each stream that it refuses."""
        sent = {}
        for line in tap("--lake", self.lake, *flags).stdout.split("\n")[:-1]:
            if (stream := json.loads(line).get("stream")) is not None:
                sent[stream] = sent.get(stream, "") + line + "\n"
        chosen = [stream for stream in sent if only is None or stream in only]
        found = {stream: self.target.refusal(sent[stream], **settings) for stream in chosen}
        return {stream: error for stream, error in found.items() if error}

    def warnings(self, *flags):
        found = {}
        for warning in report("verify", "--lake", self.lake, *flags)["warnings"]:
            if warning["kind"] not in NO_REFUSALS:
                found.setdefault(warning["stream"], []).append(warning)
        return found

    def check_agreement(self, *flags):
        warnings, refusals = self.warnings(*flags), self.refusals(*flags)
        unforeseen = {
            s: (self.texts.get(s), refusals[s]) for s in refusals.keys() - warnings.keys()
        }
        false_alarms = {
            s: (self.texts.get(s), warnings[s]) for s in warnings.keys() - refusals.keys()
        }
        assert (unforeseen, false_alarms) == ({}, {})
        return warnings


@pytest.fixture
def trial(tmp_path, database):
    return Trial(tmp_path, database)


def test_verify_warns_of_just_what_the_target_refuses_and_its_remedies_work(trial):
    for number, (schema, sound, odd) in enumerate(PROPERTIES):
        trial.add(f"s{number}", {"v": schema}, [{"v": value} for value in sound])
        for index, value in enumerate(odd):
            # So many alike are read through the record template, and the last must not slip by.
            rows = [{"v": sound[0]}] * (index % 2 * 8) + [{"v": value}]
            trial.add(f"s{number}_{index}", {"v": schema}, rows)
    warnings = trial.check_agreement()
    assert len(warnings) > 80

    def all_of(test):
        return {stream for stream, own in warnings.items() if all(map(test, own))}

    sanitized = all_of(lambda warning: warning["settings"] == {"sanitize": True})
    unvalidated = all_of(lambda warning: "validate_records" in warning["remedy"]) - sanitized
    assert min(len(sanitized), len(unvalidated)) > 15
    assert trial.refusals("--sanitize", only=sanitized) == {}
    assert trial.refusals(only=unvalidated, validate_records=False) == {}
    assert trial.warnings("--sanitize").keys() & warnings.keys() == warnings.keys() - sanitized

    rest = warnings.keys() - sanitized - unvalidated
    catalog = json.loads(tap("--lake", trial.lake, "--discover").stdout)
    for entry in catalog["streams"]:
        entry["schema"]["properties"]["v"] = {}
    (trial.folder / "catalog").write_text(json.dumps(catalog))
    flags = ["--sanitize", "--catalog", trial.folder / "catalog"]
    # No column takes a number beyond PostgreSQL's limits.
    hopeless = {stream for stream, texts in trial.texts.items() if "E+200000" in texts[0]}
    assert trial.warnings(*flags).keys() == trial.refusals(*flags, only=rest).keys() == hopeless


def test_if_every_version_loads_alone_the_merged_one_loads(trial):
    chance = random.Random(1)
    for number, (schema, sound, _) in enumerate(PROPERTIES):
        trial.add(f"alone{number}", {"v": schema}, [{"v": value} for value in sound])
    refused = trial.refusals()
    loadable = [each for n, each in enumerate(PROPERTIES) if f"alone{n}" not in refused]
    assert len(loadable) > 35

    # Every pair of styles is one column of some stream, and random histories are longer.
    histories = [[a, b] for n, a in enumerate(loadable) for b in loadable[n + 1 :]]
    histories += [chance.choices([*loadable, None], k=chance.randint(3, 4)) for _ in range(300)]
    for first in range(0, len(histories), 10):
        group = [chance.sample(each, len(each)) for each in histories[first : first + 10]]
        for version in range(max(map(len, group))):
            styles = {f"v{n}": each[min(version, len(each) - 1)] for n, each in enumerate(group)}
            styles = {name: style for name, style in styles.items() if style}
            rows = [{name: s[1][i % len(s[1])] for name, s in styles.items()} for i in range(5)]
            trial.add(f"merged{first}", {name: s[0] for name, s in styles.items()}, rows)
    merged = {stream for stream in trial.texts if stream.startswith("merged")}
    assert {s: (trial.texts[s], e) for s, e in trial.refusals(only=merged).items()} == {}
    assert trial.warnings().keys() == refused.keys()


def test_verify_checks_records_against_the_merged_schema(trial):
    trial.add("declared_later", {}, [{"v": "soon"}])
    trial.add("declared_later", {"v": TIME}, [{"v": "2024-03-01"}])
    trial.add("loosened_later", {"v": TIME}, [{"v": "soon"}])
    trial.add("loosened_later", {"v": nullable("string")}, [{"v": "soon"}])
    trial.add("key_retyped", {}, [{"id": 1}])
    trial.add("key_retyped", {"id": {"type": "string"}}, [{"id": "1"}])
    assert trial.check_agreement().keys() == {"declared_later", "key_retyped"}


def test_names_that_postgresql_cannot_take_are_warned_of_with_renames_that_work(trial):
    columns = [[""], ["xmin"], ["é" * 32], ["x" * 64, "x" * 65], ["a\0"], ["a b", "a_b", "a.b"]]
    for number, names in enumerate([*columns, ["x" * 63, "XMIN", "a b", "a%", 'a"']]):
        properties = dict(
            zip(names, [nullable("integer")] + [nullable("string")] * 9, strict=False)
        )
        trial.add(f"s{number}", properties, [dict.fromkeys(names, "text") | {names[0]: 1}] * 2)
    for stream in "a-", "a.b.c", "é" * 32, "a.b", "a b":
        trial.add(stream, {}, [{}])
    assert len(trial.check_agreement()) == len(columns) + 3

    (trial.folder / "config").write_text(
        json.dumps(report("verify", "--lake", trial.lake)["settings"])
    )
    assert trial.check_agreement("--config", trial.folder / "config") == {}


def test_keys_versions_and_whole_records_that_the_target_refuses_are_warned_of(trial):
    trial.add("undeclared_key", {}, [{"k": 1}], keys=["k"])
    trial.add("unfit_key", {"k": {"type": "object"}}, [{"k": {}}], keys=["k"])
    trial.add("unfit_key_long", {"k": {}}, [{"k": random.Random(1).randbytes(2000).hex()}], ["k"])
    trial.add("table_version", {}, [{}], envelope={"version": "7"})
    trial.add("too_many_columns", {f"c{n}": {} for n in range(1593)}, [{}])
    trial.add("failed_validation", {}, [{}] * 9 + [{"more": 1}], additionalProperties=False)
    trial.add("failed_validation_required", {"v": {}}, [{}] * 9, required=["v"])
    trial.add("unfit_value", {}, [{"_sdc_deleted_at": "yesterday"}])
    trial.add("sound", {"_sdc_sequence": {"type": "text"}}, [{"_sdc_sequence": "a"}])
    warnings = trial.check_agreement()
    assert len(warnings) == len(trial.texts) - 1
    assert all(stream.startswith(own["kind"]) for stream, [own] in warnings.items())


def test_properties_behind_all_of_load_with_sanitize(trial):
    schema = {"allOf": [{"properties": {"id": {"type": "integer"}}}]}
    lines = [{"type": "SCHEMA", "schema": schema}, {"type": "RECORD", "record": {"id": 1}}]
    text = "".join(json.dumps({"stream": "s"} | line) + "\n" for line in lines)
    (trial.lake / "s.singer").write_text(text)
    assert trial.check_agreement()["s"][0]["settings"] == {"sanitize": True}
    assert trial.check_agreement("--sanitize") == {}


@pytest.mark.parametrize(
    ("name", "kind"),
    [("date-time", datetime.datetime), ("date", datetime.date), ("time", datetime.time)],
)
def test_verify_reads_times_as_python_does(trial, name, kind):
    chance = random.Random(name)
    dates = [
        "2024-02-29",
        "2023-02-29",
        "20240301",
        "2020-W53-7",
        "2024-W53",
        "0000-01-01",
        "2024-3-1",
    ]
    clocks = [
        "10",
        "10:00",
        "100000",
        "23:59:60",
        "24:00",
        "10:00:00.5",
        "10:00:00,1234567",
        "1:00",
    ]
    zones = ["", "", "Z", "z", "+02:00", "-0530", "+02", " +02:00", " UTC", "+24:00", "+02:00:30"]
    refused = set()
    for number in range(400):
        date, clock = chance.choice(dates), chance.choice(clocks) + chance.choice(zones)
        whole = date + chance.choice("TT t_") + clock
        text = chance.choice(
            {"date": [date, date, whole], "time": [clock]}.get(name, [whole, date])
        )
        trial.add(f"{number} {text}", {"v": {"type": "string", "format": name}}, [{"v": text}])
        try:
            kind.fromisoformat(text)
        except ValueError:
            refused.add(f"{number} {text}")
    warned = {s for s, own in trial.warnings().items() if "unfit_value" in [w["kind"] for w in own]}
    assert warned == refused
    assert 50 < len(refused) < 350


def test_a_compatible_change_loads_into_the_table_of_the_version_before(trial):
    chance = random.Random(2)
    alone = [each for each in PROPERTIES[:44] if "exclusiveMinimum" not in each[0]]
    for number in range(300):
        for schema, sound, _ in chance.sample(alone, 2):
            trial.add(f"s{number}", {"v": schema}, [{"v": value} for value in sound])
    compatible = [
        found["stream"]
        for found in report("schemas", "--lake", trial.lake)["streams"]
        if all(c["class"] == "compatible" for v in found["versions"] for c in v["changes"])
    ]
    assert len(compatible) > 25
    failed = {
        stream: (trial.texts[stream], error)
        for stream in compatible
        for text in trial.texts[stream]
        if (error := trial.target.refusal(text, default_target_schema="kept"))
    }
    assert failed == {}
