"""A PostgreSQL cluster of the tests' own, on 127.0.0.1."""

import itertools
import json
import os
import shutil
import sys
import tempfile
from decimal import Decimal
from pathlib import Path

import psycopg
from minio_server import free_port
from programs import BULK, run

TARGET_POSTGRES = Path(sys.executable).parent / "target-postgres"
TABLES = """
    select c.oid::regclass::text, array_agg(attname::text order by attnum),
           array_agg(format_type(atttypid, atttypmod) || case when attnotnull then '!' else '' end
                     order by attnum),
           (select pg_get_constraintdef(oid) from pg_constraint
            where conrelid = c.oid and contype = 'p')
    from pg_class c join pg_attribute on attrelid = c.oid and attnum > 0 and not attisdropped
    where relkind = 'r' and relnamespace::regnamespace::text !~ '^(pg_|information_schema)'
    group by c.oid"""


def find_programs():
    on_path = shutil.which("initdb")
    in_debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    assert on_path or in_debian, "PostgreSQL is not installed"
    return Path(on_path or in_debian[-1]).resolve().parent


class Cluster:
    def __init__(self, options="-F"):
        """By default the server does not wait for the disk, which only a benchmark needs."""
        self.options = options

    def __enter__(self):
        self.programs = find_programs()
        self.folder = Path(tempfile.mkdtemp(prefix="singerlake-postgres-"))
        self.numbers = itertools.count()
        # PostgreSQL refuses to run as root.
        self.owner = {"user": "nobody"} if os.geteuid() == 0 else {}
        if self.owner:
            shutil.chown(self.folder, "nobody")
        self.port = free_port()

        self.control("initdb", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        self.start()
        return self

    def start(self, options=""):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c timezone=UTC {self.options} {options}"
        self.control("pg_ctl", "-w", "-l", self.folder / "log", "-o", options, "start")

    def crash_and_start(self, options=""):
        self.control("pg_ctl", "-w", "-m", "immediate", "stop")
        self.start(options)

    def __exit__(self, *_):
        self.control("pg_ctl", "-w", "-m", "immediate", "stop")
        shutil.rmtree(self.folder)

    def control(self, program, *arguments):
        data = self.folder / "data"
        run(self.programs / program, "-D", data, *arguments, cwd=self.folder, **self.owner)

    def new_database(self):
        name = f"test{next(self.numbers)}"
        Database(self, "postgres").query(f"create database {name}")
        return Database(self, name)


class Database:
    def __init__(self, cluster, name):
        self.name = name
        self.psql = cluster.programs / "psql"
        self.address = f"test@127.0.0.1:{cluster.port}/{name}"
        self.url = f"postgresql+psycopg://{self.address}"

    def query(self, sql):
        return run(self.psql, "-XAt", "-c", sql, f"postgresql://{self.address}").stdout

    def rows(self, table):
        """In the order of `id`, without the target's own columns."""
        lines = self.query(f'select to_jsonb(t) from "{table}" t order by id').splitlines()
        rows = [json.loads(line, parse_float=Decimal) for line in lines]
        return [{k: v for k, v in row.items() if not k.startswith("_sdc_")} for row in rows]

    def target(self, folder, **settings):
        """The command of a target-postgres that loads here."""
        config = {"sqlalchemy_url": self.url, "default_target_schema": "public", **settings}
        (folder / f"{self.name}.json").write_text(json.dumps(config))
        return [str(TARGET_POSTGRES), "--config", str(folder / f"{self.name}.json")]

    def bulk(self, folder, **settings):
        """The command of a target-postgres-bulk with the same config."""
        return [str(BULK), *self.target(folder, **settings)[1:]]

    def dump(self, without=()):
        """Gives each table's columns, primary key and sorted rows, as the server prints them."""
        with psycopg.connect(f"postgresql://{self.address}") as connection:
            tables = {}
            for name, columns, types, key in connection.execute(TABLES).fetchall():
                cells = ", ".join(
                    f'"{c.replace(chr(34), 2 * chr(34))}"::text'
                    for c in columns
                    if c not in without
                )
                rows = connection.execute(f"select {cells} from {name}").fetchall()
                tables[name] = {
                    "columns": list(zip(columns, types, strict=True)),
                    "key": key,
                    "rows": sorted(rows, key=repr),
                }
            return tables

    def load(self, tap_command):
        """Runs `tap | target-postgres`, and gives the states that the target echoes."""
        environment = {
            "TARGET": str(TARGET_POSTGRES),
            "TARGET_POSTGRES_SQLALCHEMY_URL": self.url,
            "TARGET_POSTGRES_DEFAULT_TARGET_SCHEMA": "public",
        }
        script = 'set -o pipefail; "$@" | "$TARGET" --config ENV'
        return run("bash", "-c", script, "bash", *tap_command, env=environment).stdout
