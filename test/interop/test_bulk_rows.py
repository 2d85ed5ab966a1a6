"""Where target-postgres-bulk is right and target-postgres is not, and what it refuses."""

import json
import random
import re
from decimal import Decimal

import pytest
from programs import run
from simplejson import RawJSON
from singer_text import INTEGER, STRING, activation, line, record, schema, state

NUMBER = {"type": "number"}
WHEN = {**STRING, "format": "date-time"}


@pytest.fixture
def load(database, tmp_path):
    def load_text(text, expect=0, **settings):
        return run(*database.bulk(tmp_path, **settings), input=text, expect=expect)

    return load_text


def fatal_line(result):
    [found] = [line for line in result.stderr.splitlines() if " CRITICAL " in line]
    return found


@pytest.mark.parametrize("seed", range(4))
def test_messages_apply_in_their_order_across_schemas_and_batches(database, load, seed):
    chance = random.Random(seed)
    tables = {"a": {}, "b": {}}
    columns = {}
    lines = []
    for number in range(6000):
        stream = chance.choice("ab")
        table = tables[stream]
        if stream not in columns or chance.random() < 0.01:
            columns[stream] = chance.sample(["x", "y", "z"], 2)
            lines.append(
                schema({"pad": STRING} | dict.fromkeys(columns[stream], INTEGER), stream=stream)
            )
        elif chance.random() < 0.002:
            lines.append(activation(number - 2000, stream))
            tables[stream] = {
                id_: row for id_, row in table.items() if row["version"] >= number - 2000
            }
        elif chance.random() < 0.01 * (seed % 2):
            lines.append(state(number))
        else:
            # Keys are new for a while, and then repeat for a while.
            id_ = number if number // 1500 % 2 == 0 else chance.randrange(300)
            values = dict.fromkeys(columns[stream], number)
            lines.append(record(id_, stream, number, pad="p" * 500, **values))
            table[id_] = table.get(id_, {}) | values | {"id": id_, "version": number}
    load(
        "".join(lines) + state(-1),
        hard_delete=True,
        memory_limit="1MiB",
        state_id="a" * (seed // 2),
    )
    for stream, table in tables.items():
        expected = [
            {name: row.get(name) for name in ["id", "x", "y", "z"]} | {"pad": "p" * 500}
            for _, row in sorted(table.items())
        ]
        assert database.rows(stream) == expected


@pytest.mark.parametrize(
    ("existing", "declared", "value", "wider"),
    [
        ("smallint", INTEGER, 32768, "bigint"),
        ("integer", NUMBER, 2**31, "numeric"),
        ("bigint", NUMBER, Decimal("1.5"), "numeric"),
        ("bigint", INTEGER, 2**63, "numeric"),
        ("numeric(4,2)", NUMBER, Decimal("1.005"), "numeric"),
        ("numeric(4,2)", NUMBER, 100, "numeric"),
        ("integer[]", {"type": "array", "items": INTEGER}, [1, 2**40, Decimal("0.5")], "numeric[]"),
    ],
)
def test_a_column_of_numbers_is_widened_rather_than_a_value_rounded(
    database, load, existing, declared, value, wider
):
    database.query(f"create table t (id bigint primary key, v {existing})")
    small = [7] if isinstance(value, list) else 7
    head = schema({"v": declared}) + record(1, v=small)
    assert "widening" not in load(head).stderr
    result = load(head + record(2, v=value) + record(3, v=small))
    assert f"""widening column 'v' of "public"."t" from {existing} to {wider}\n""" in result.stderr
    assert [row["v"] for row in database.rows("t")] == [small, value, small]


def test_the_new_columns_of_many_schemas_are_added_at_once(database, load):
    database.query("""
        create table alterations (at timestamptz);
        create function note() returns event_trigger language plpgsql
          as 'begin insert into alterations values (now()); end';
        create event trigger noting on ddl_command_end when tag in ('ALTER TABLE')
          execute function note()""")
    # The first SCHEMA that has a column gives it its type and place.
    text = "".join(
        schema({f"c{n}": NUMBER, f"c{n + 1}": INTEGER}) + record(n, **{f"c{n}": n})
        for n in range(300)
    )
    load(text, add_record_metadata=False, activate_version=False)
    assert database.query("select count(*) from alterations") == "1\n"
    assert database.dump()["t"]["columns"] == [("id", "bigint!"), ("c0", "numeric")] + [
        (f"c{n}", "bigint") for n in range(1, 301)
    ]
    assert [row[f"c{row['id']}"] for row in database.rows("t")] == list(range(300))


@pytest.mark.parametrize(
    ("widths", "blame"),
    [
        ([600, 1200], "line 2: stream 't'"),
        ([600, 1200, 1], "line 2: stream 't': cannot add .* the 2 SCHEMAs from here to .*line 3"),
    ],
)
def test_the_schemas_that_need_too_many_columns_are_named(load, widths, blame):
    text = "".join(
        schema({f"c{n}_{m}": STRING for m in range(width)}) for n, width in enumerate(widths)
    )
    message = fatal_line(load(text + record(1), expect=1))
    assert re.search(blame + ": PostgreSQL says: tables can have at most 1600 columns", message)


def test_new_columns_before_a_refused_schema_are_loaded(database, load):
    text = schema({}) + schema({"v": STRING}) + record(1, v="a") + state(1) + schema({}, keys=[])
    assert "the SCHEMA has no key" in fatal_line(load(text, expect=1))
    assert database.rows("t") == [{"id": 1, "v": "a"}]


def test_a_column_that_cannot_be_widened_says_why(database, load):
    load(schema({"v": INTEGER}))
    database.query("create view totals as select v from t")
    error = fatal_line(load(schema({"v": NUMBER}) + record(4, v=0.5), expect=1))
    assert "line 2: stream 't', key id=4: the column 'v' must be widened, since 0.5" in error
    assert "used by a view" in error


MISFITS = [
    ("bigint", INTEGER, "abc", "is not a number"),
    ("bigint", INTEGER, True, "is not a number"),
    ("bigint", INTEGER, float("nan"), "is not an integer"),
    ("numeric", NUMBER, RawJSON("1e200000"), "has more digits"),
    ("real", NUMBER, RawJSON("0.123456789"), "would be rounded"),
    ("double precision", NUMBER, 2**53 + 1, "would be rounded"),
    ("boolean", {"type": "boolean"}, "yes", "is not true or false"),
    ("text", STRING, "a\0", "holds a NUL"),
    ("text", STRING, "\ud800", "holds half a surrogate pair"),
    ("text", STRING, {"a": 1}, "is not a string"),
    ("character varying(2)", STRING, "ab ", "is too long"),
    ("jsonb", {"type": "object"}, {"a": [float("inf")]}, "holds NaN or Infinity"),
    ("jsonb", {"type": "object"}, {"a": {"\0": 1}}, "holds a NUL"),
    ("timestamp without time zone", WHEN, "now", "is not a date or a time"),
    ("timestamp without time zone", WHEN, "2023-02-29T00:00:00Z", "is not a date or a time"),
    ("timestamp without time zone", WHEN, 1709287200, "is not a string"),
    ("timestamp(0) without time zone", WHEN, "2024-03-01T10:00:00.5", "would be rounded"),
    ("date", WHEN, "2024-03-01T10:00:00", "has a time of day"),
    ("uuid", {**STRING, "format": "uuid"}, "1234", "is not a UUID"),
    ("bytea", STRING, "0xfg", "is not hexadecimal"),
    ("jsonb[]", {"type": "array", "items": {}}, [[1], [2, 3]], "has rows of different lengths"),
    ("jsonb[]", {"type": "array", "items": {}}, [[]], "has an empty row"),
    ("text[]", {"type": "array", "items": STRING}, "ab", "is not an array"),
]


@pytest.mark.parametrize(("column", "declared", "value", "reason"), MISFITS)
def test_any_other_misfit_is_named_and_all_up_to_the_last_state_is_kept(
    database, load, column, declared, value, reason
):
    database.query(f"create table t (id bigint primary key, v {column})")
    text = (
        schema({"v": declared}) + record(1) + state(1) + record(2) + record(3, v=value) + state(2)
    )
    result = load(text, expect=1)
    shown = line(value).strip()
    error = fatal_line(result)
    assert (
        f"stdin, line 5: stream 't', key id=3: the column 'v' is {column}, but {shown} {reason}"
        in error
    )
    assert "max_errors" in error
    assert (result.stdout, database.query("select id from t")) == ('{"n": 1}\n', "1\n")


def test_types_of_other_kinds_are_left_to_the_server(database, load):
    database.query("""
        create type mood as enum ('sad', 'ok'); create domain small as numeric(3,1);
        create table t (id bigint primary key, a inet, b mood, c json,
                        d small, e real, f varchar(2)[])""")
    row = {
        "a": "10.0.0.1",
        "b": "ok",
        "c": {"k": 1},
        "d": Decimal("1.5"),
        "e": Decimal("0.1"),
        "f": ["ab", None],
    }
    head = schema(
        {
            "a": STRING,
            "b": STRING,
            "c": {"type": "object"},
            "d": NUMBER,
            "e": NUMBER,
            "f": {"type": "array", "items": STRING},
        }
    )
    result = load(
        head + record(1, **row) + record(2, b="happy") + record(3, f=["abc"]) + record(4, d=100),
        max_errors=3,
    )
    assert database.rows("t") == [{"id": 1, **row}]
    assert (
        """key id=2: PostgreSQL says: invalid input value for enum mood: "happy\""""
        in result.stderr
    )


def test_with_max_errors_bad_lines_are_kept_and_the_rest_is_loaded(database, load, tmp_path):
    database.query("create table t (id bigint primary key, v bigint check (v > 0))")
    bad = [record(7, v="x"), "a log line\n", record(None, v=1), record(1, "other"), record(9, v=-1)]
    good = [record(n, v=n) for n in range(1, 50)]
    text = schema({"v": INTEGER}) + "".join(good[:20] + bad + good[20:]) + state(1)
    assert load(text, expect=1, max_errors=4, dead_letter=str(tmp_path / "dead")).stdout == ""

    result = load(text, max_errors=5, dead_letter=str(tmp_path / "dead"))
    assert result.stdout == '{"n": 1}\n'
    assert "loaded 49 records" in result.stderr
    assert database.rows("t") == [{"id": n, "v": n} for n in range(1, 50)]
    [originals] = (tmp_path / "dead").glob("*.rejected")
    assert originals.read_text() == "".join(bad)
    reasons = [
        json.loads(each) for each in originals.with_suffix(".jsonl").read_text().splitlines()
    ]
    assert [reason["line"] for reason in reasons] == [22, 23, 24, 25, 26]
    assert "violates check constraint" in reasons[-1]["reason"]


def test_a_version_that_has_lost_a_record_is_not_activated(database, load):
    text = schema({"v": INTEGER}) + record(0, version=0) + activation(1) + record(1, version=1, v=1)
    text += record(3, version=1, v="x") + record(1, version=2, v="x") + activation(2)
    result = load(text, max_errors=2, hard_delete=True)
    assert database.rows("t") == [{"id": 1, "v": 1}]
    assert "ignoring ACTIVATE_VERSION 2 of stream 't'" in result.stderr


def test_a_repeated_activation_reads_the_table_only_after_a_row_of_another_version(database, load):
    load(schema({}))
    database.query("""create table deletes (); create function note() returns trigger
        language plpgsql as 'begin insert into deletes default values; return null; end';
        create trigger note after delete on t execute function note()""")
    rows = [record(n, version=None if n == 5 else 1) + activation(1) for n in range(10)]
    load(schema({}) + "".join(rows), hard_delete=True)
    assert database.query("select count(*), (select count(*) from t) from deletes") == "2|9\n"


@pytest.mark.parametrize("column", ["outer_domain", "inner_domain[]"])
def test_no_domain_hides_a_precision(database, load, column):
    database.query(f"""create domain inner_domain numeric(5,1);
        create domain outer_domain inner_domain;
        create table t (id bigint primary key, v {column})""")
    fits, too_fine = (
        [value] if "[" in column else value for value in map(Decimal, ["1.5", "1.26"])
    )
    result = load(schema({"v": {}}) + record(1, v=fits) + record(2, v=too_fine), max_errors=1)
    assert database.rows("t") == [{"id": 1, "v": fits}]
    assert "has too many digits" in result.stderr


def test_an_identity_key_is_inserted_and_updated(database, load):
    database.query("create table t (id bigint generated always as identity primary key)")
    load(schema({"v": INTEGER}) + record(7, v=1) + record(7, v=2))
    load(schema({}) + record(7) + record(8), add_record_metadata=False, activate_version=False)
    assert database.rows("t") == [{"id": 7, "v": 2}, {"id": 8, "v": None}]


def test_validate_records_also_checks_what_no_column_does(load):
    text = schema({"v": {**STRING, "maxLength": 1}}) + record(1, v="ab")
    load(text)
    assert "key id=1: the record's v breaks its schema" in fatal_line(
        load(text, 1, validate_records=True)
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            schema({"v": STRING}, keys=["v"]),
            'has the key (v), but the table "public"."t" has the key (id)',
        ),
        (schema({}, keys=[]), "the SCHEMA has no key, but the table"),
        (schema({}, stream="other-t"), """share the table "public"."t" with stream 't'"""),
        (schema({}, stream="_singerlake_state"), "with the stored states"),
        (schema({"é" * 32: STRING, "é" * 31 + "ü": STRING}), "would share a column"),
        (schema({"": STRING}), "cannot be a name"),
        (schema({}, stream="a\0b"), "cannot be a name"),
        (schema({}, keys=["missing"]), "its key 'missing' is not among its properties"),
        (line({"type": "SCHEMA", "stream": "t", "schema": {}}), 'no "properties"'),
        (record(2)[:-9], "The input ends in mid-line"),
        (
            line({"type": "BATCH", "stream": "t", "manifest": ["file:///no/such"]}),
            "/no/such: cannot open",
        ),
    ],
)
def test_what_max_errors_cannot_skip(database, load, text, cause):
    result = load(schema({}) + record(1) + state(1) + text, expect=1, max_errors=-1, state_id="a")
    assert "stdin, line 4: " in fatal_line(result)
    assert cause in fatal_line(result)
    assert (result.stdout, database.rows("t")) == ('{"n": 1}\n', [{"id": 1}])


def test_hostile_names_and_values_stay_text(database, load):
    database.query("create table victim (id int)")
    attack = """x"'); drop table victim; /*\\{}%s$1\n\x1b[2J"""
    values = [attack, "\\.\n", "\\N", "PGCOPY\n"]
    text = schema({attack: STRING}, [attack], attack)
    text += "".join(record(n, attack, 1, **{attack: value}) for n, value in enumerate(values * 2))
    result = load(
        text + activation(1, attack) + state(attack), default_target_schema=attack, state_id=attack
    )
    assert "\x1b" not in result.stderr
    tables = database.dump()
    quoted = '"' + attack.replace('"', '""') + '"'
    assert tables.keys() == {"victim", f"{quoted}.{quoted}", f"{quoted}._singerlake_state"}
    assert [row[:2] for row in tables[f"{quoted}.{quoted}"]["rows"]] == list(
        zip("4567", values, strict=True)
    )


def test_input_as_people_save_it_loads_and_undeclared_properties_are_named(database, load):
    text = (
        schema({"l" * 70: STRING})
        + "\n"
        + record(1, extra=1, **{"l" * 70: "v"})
        + line({"type": "METRIC"})
    )
    result = load("\ufeff" + text.replace("\n", "\r\n").replace('"RECORD"', '"record"').rstrip())
    assert database.rows("t") == [{"id": 1, "l" * 63: "v"}]
    assert "the property 'extra' is not in the schema" in result.stderr


@pytest.mark.parametrize(
    "shape", ["streams", "short rows", "columns", "long lines", "long arrays", "many arrays"]
)
def test_memory_stays_within_the_limit(database, tmp_path, shape):
    if shape == "streams":
        text = "".join(schema({"v": STRING}, stream=f"s{n}") for n in range(1200))
        text += "".join(record(n, f"s{n % 1200}", v="x" * 9000) for n in range(12_000))
    elif shape == "short rows":
        text = "".join(schema({}, stream=f"s{n}") for n in range(300))
        text += "".join(record(n, f"s{n % 300}") for n in range(300_000))
    elif shape == "many arrays":
        text = schema({"v": {"type": "array", "items": {"type": "integer"}}})
        text += "".join(record(n, v=[0] * 5000) for n in range(2000))
    elif shape == "columns":
        text = schema({f"c{n}": STRING for n in range(1500)}) + "".join(map(record, range(25_000)))
    elif shape == "long arrays":
        text = schema({"v": {}}) + record(1, v=[0] * 1_000_000)
    else:
        text = schema({"v": STRING}) + "".join(record(n, v="x" * 4_000_000) for n in range(30))
    command = database.bulk(tmp_path, memory_limit="32MiB")
    result = run("/usr/bin/time", "-f", "%M", *command, input=text)
    assert f"loaded {text.count('RECORD'):,} record" in result.stderr
    assert int(result.stderr.split()[-1]) < 64 * 1024
