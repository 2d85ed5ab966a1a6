"""Runs the commands in the README, the guides, the man pages and --help."""

import json
import re
import shutil
import sys
from pathlib import Path

import duckdb
import pytest
from lake_files import LakeFolder, schema
from minio_server import MINIO, running_minio
from programs import BULK, FROM_CHECKOUT, ROOT, SINGERLAKE, TAP, TARGET, messages, run

# Other tests run these, or they need a second machine.
NOT_HERE = re.compile(r"^(scripts/|export |meltano |dask |sudo )|--scheduler|--follow")
SHOP = ROOT / "fixtures/shop/lake"


def commands_in(page):
    text = page.read_text()
    if page.suffix == ".md":
        return re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    blocks = re.findall(
        r"^\.RS\n(.*?)^\.RE", text.partition(".SH EXAMPLES")[2], re.DOTALL | re.MULTILINE
    )
    return [block.replace("\\-", "-").replace("\\e", "\\") for block in blocks]


def examples_of(program):
    text = run(program, "--help").stdout
    for command in re.findall(r"^  ([a-z]+)$", text, re.MULTILINE):
        text += run(program, command, "--help").stdout
    return list(
        dict.fromkeys(
            re.findall(r"^  ((?:some-tap|\S*singerlake|\S*-bulk) .*)", text, re.MULTILINE)
        )
    )


@pytest.fixture
def shell(tmp_path, database):
    """Runs commands in a folder that has all that they name."""
    sent = run(TAP, "--lake", SHOP, "--start-date", "2024-03-02").stdout
    (tmp_path / "messages.jsonl").write_text(sent)
    run(TARGET, "--lake", tmp_path / "DIR", "--tap-id", "some-tap", input=sent)
    lake = LakeFolder(tmp_path / "DIR", "some-tap")
    lake.add(schema("customers", {"id": "integer"}), [(1, {"id": 42})])
    lake.add(schema("events", {"id": "integer", "customer_id": "integer"}), [(1, {"id": 1})])
    (tmp_path / "fixtures").symlink_to(ROOT / "fixtures")
    Path(database.target(tmp_path)[-1]).rename(tmp_path / "postgres.json")
    files = {
        "tap.json": json.dumps({"lake": "DIR"}),
        "lake.json": json.dumps({"lake": "DIR", "tap_id": "some-tap"}),
        **dict.fromkeys(["state.json", "1.json", "2.json"], ""),
        "some-tap": "#!/bin/sh\ncat messages.jsonl",
        "singerlake-backfill": '#!/bin/sh\nexec python -m singerlake_backfill "$@"',
        "singerlake-export": '#!/bin/sh\nexec python -m singerlake_export "$@"',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    path = f"{tmp_path}:{Path(sys.executable).parent}:{FROM_CHECKOUT['PATH']}"

    def run_all(blocks, **variables):
        lines = [
            line
            for block in blocks
            for line in block.replace("&&\n", "&&").splitlines()
            if not NOT_HERE.search(line)
        ]
        script = re.sub(r"/data/lake|\bOLD\b", "DIR", "\n".join(lines)).replace("my-bucket", "lake")
        assert "singerlake" in script
        environment = FROM_CHECKOUT | {"PATH": path} | variables
        run("bash", "-euxo", "pipefail", "-c", script, cwd=tmp_path, env=environment)

    return run_all


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/backfill.md",
        "docs/running.md",
        "docs/schema-change.md",
        "docs/writing.md",
        "man/tap-singerlake.1",
        "man/target-postgres-bulk.1",
    ],
)
def test_a_page(shell, page):
    shell(commands_in(ROOT / page))


def test_the_guide_to_typed_output(shell, tmp_path):
    page = ROOT / "docs/typed-output.md"
    shell(commands_in(page), TMPDIR=str(tmp_path))
    [query] = re.findall(r"```sql\n(.*?)```", page.read_text(), re.DOTALL)
    days = duckdb.execute(query.replace("'silver", f"'{tmp_path}/silver")).fetchall()
    sent = run(TAP, "--lake", SHOP, "--stream", "orders").stdout
    assert sum(records for _, records, _ in days) == len(messages(sent, "RECORD"))


def test_the_recipes(shell, database, tmp_path):
    shutil.rmtree(tmp_path / "DIR")
    lake = LakeFolder(tmp_path / "DIR")
    address = {"type": "object", "properties": {"street": {"type": "string"}}}
    private = {"email": "a@example.com", "phone": "555", "address": {"street": "High Street"}}
    customers = schema(
        "customers", {"id": "integer", "email": "string", "phone": "string", "address": address}
    )
    lake.add(customers, [(key, {"id": key, **private}) for key in (42, 43)])
    orders = schema(
        "orders",
        {
            "id": "integer",
            "customer_id": "integer",
            "_sdc_deleted_at": {"type": "string", "format": "date-time"},
        },
    )
    lake.add(orders, [(1, {"id": 1001, "customer_id": 42}), (2, {"id": 1002, "customer_id": 43})])
    lake.add(orders, [(3, {"id": 1001, "_sdc_deleted_at": "2024-03-01T00:00:00Z"})])
    lake.add(orders, [(10 * 86_400, {"id": 1003, "customer_id": 42})])

    shell(commands_in(ROOT / "docs/recipes.md"))
    assert database.query("select id from tuesday.orders") == "1002\n"
    assert database.query("select id from one_customer.orders order by id") == "1001\n1003\n"
    masked = "select distinct length(email), phone, address from development.customers"
    assert database.query(masked) == '64||{"street": null}\n'


@pytest.mark.skipif(not MINIO.exists(), reason="installing MinIO needs micromamba")
def test_the_s3_guide(shell):
    with running_minio() as minio:
        shell(commands_in(ROOT / "docs/s3.md"), **minio.environment)


@pytest.mark.parametrize("program", [BULK, SINGERLAKE, TAP, TARGET], ids=lambda path: path.name)
def test_the_examples_in_help(shell, program):
    shell(examples_of(program))
