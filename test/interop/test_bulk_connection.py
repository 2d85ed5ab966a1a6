"""The settings of target-postgres-bulk: logins, TLS, and those meant for target-postgres."""

import json
import shutil

import pytest
from postgres import Cluster
from programs import BULK, SINGERLAKE, TAP, TARGET, run
from singer_text import record, schema

PASSWORD = "s3cr/et: #?%"
ROWS = schema({}) + record(1) + record(1)


def make_certificate(folder, name, signer=None):
    key, certificate = folder / f"{name}.key", folder / f"{name}.crt"
    signed = (
        [
            "-CA",
            folder / f"{signer}.crt",
            "-CAkey",
            folder / f"{signer}.key",
            "-addext",
            "subjectAltName=IP:127.0.0.1",
        ]
        if signer
        else []
    )
    request = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    run("openssl", *request, "-subj", f"/CN={name}", "-keyout", key, "-out", certificate, *signed)
    key.chmod(0o600)


@pytest.fixture(scope="module")
def server():
    """It lets two roles in, only over TLS. They own one schema and may create no other."""
    with Cluster() as cluster:
        folder = cluster.folder
        for name, signer in [
            ("authority", None),
            ("stranger", None),
            ("server", "authority"),
            ("holder", "authority"),
        ]:
            make_certificate(folder, name, signer)
        if cluster.owner:
            shutil.chown(folder / "server.key", cluster.owner["user"])
        database = cluster.new_database()
        database.query(f"""create role loader login password '{PASSWORD}';
            create role holder login in role loader; create schema melty authorization loader""")
        (folder / "data/pg_hba.conf").write_text(
            "host all test 127.0.0.1/32 trust\n"
            "hostssl all loader 127.0.0.1/32 scram-sha-256\n"
            "hostssl all holder 127.0.0.1/32 cert\n"
        )
        files = f"-c ssl_cert_file={folder}/server.crt -c ssl_key_file={folder}/server.key"
        cluster.crash_and_start(f"-c ssl=on {files} -c ssl_ca_file={folder}/authority.crt")
        yield cluster, database


@pytest.fixture
def connect(server, tmp_path):
    cluster, database = server

    def load(config, expect=0, env=None, flags=()):
        """Returns the log, after checking that the rows have arrived if they should have."""
        database.query("drop table if exists melty.t, melty._singerlake_state")
        (tmp_path / "config.json").write_text(json.dumps(config))
        result = run(
            BULK,
            "-c",
            tmp_path / "config.json",
            "--log-level=debug",
            *flags,
            input=ROWS,
            expect=expect,
            env=env,
            cwd=tmp_path,
        )
        assert "s3cr" not in result.stderr
        assert database.dump().keys() == ({"melty.t"} if expect == 0 else set())
        assert [path.name for path in tmp_path.iterdir()] == ["config.json"]
        return result.stderr

    load.login = {
        "host": "127.0.0.1",
        "port": cluster.port,
        "user": "loader",
        "password": PASSWORD,
        "database": database.name,
    }
    load.file = lambda name: cluster.folder / name
    return load


@pytest.mark.parametrize("form", [str, lambda path: path.read_text()], ids=["path", "text"])
def test_tls_with_a_verified_server_and_a_client_certificate(connect, form):
    config = connect.login | {
        "ssl_enable": True,
        "ssl_certificate_authority": form(connect.file("authority.crt")),
    }
    connect(config)
    stranger = {"ssl_certificate_authority": form(connect.file("stranger.crt"))}
    assert "certificate verify failed" in connect(config | stranger, expect=1)
    client = {
        "user": "holder",
        "ssl_client_certificate_enable": True,
        "ssl_client_certificate": form(connect.file("holder.crt")),
        "ssl_client_private_key": form(connect.file("holder.key")),
    }
    connect(config | client)


def test_a_url_as_sqlalchemy_reads_it(connect):
    place = "127.0.0.1:{port}/{database}".format(**connect.login)
    query = (
        f"sslmode=verify-full&sslrootcert={connect.file('authority.crt')}&options=-c+timezone=UTC"
    )
    connect(
        {
            "sqlalchemy_url": f"postgresql+psycopg://loader:s3cr/et:%20#?%25@{place}?{query}",
            "port": 1,
        }
    )
    assert "password authentication failed" in connect(
        {"sqlalchemy_url": f"postgresql://loader:s3cr@{place}"}, 1
    )
    assert "%40" in connect({"sqlalchemy_url": f"postgresql://loader:a@s3cr@{place}"}, 2)
    assert "unexpected argument" in connect({}, 2, flags=[f"postgresql://loader:s3cr@{place}"])
    assert "password must be a string" in connect({"password": ["s3cr"]}, 2)


def test_the_variables_of_libpq_and_of_both_targets(connect):
    login = {name.upper(): str(value) for name, value in connect.login.items()}
    connect({}, env={f"PG{name}": value for name, value in login.items()})
    theirs = {f"TARGET_POSTGRES_{name}": value for name, value in login.items()}
    ours = {"TARGET_POSTGRES_USER": "nobody", "TARGET_POSTGRES_BULK_USER": "loader"}
    assert "WARNING" not in connect({}, env=theirs | ours, flags=["--config=ENV"])


def test_row_security(server, connect):
    database = server[1]
    database.query("""drop table if exists melty.t; create table public.t (id bigint primary key);
        grant select, insert, update on public.t to loader;
        alter table public.t enable row level security;
        create policy few on public.t using (id < 5)""")
    flags = [f"--{name}={value}" for name, value in connect.login.items()]
    flags += [
        "--default-target-schema=public",
        "--add-record-metadata=false",
        "--activate-version=false",
    ]
    run(BULK, *flags, input=ROWS)
    assert database.query("select id from public.t") == "1\n"
    database.query("drop table public.t")


def test_a_missing_privilege_is_named(connect):
    log = connect(connect.login | {"default_target_schema": "other"}, expect=1)
    assert "stdin, line 1: stream 't': PostgreSQL says: permission denied for database" in log


def test_settings_that_change_no_row_are_accepted(connect):
    harmless = {
        "use_copy": True,
        "load_method": "overwrite",
        "batch_size_rows": 1,
        "stream_maps": {},
        "flattening_enabled": False,
        "flattening_max_depth": 0,
        "ssh_tunnel": {"enable": False, "port": 22},
        "dialect+driver": "postgresql+psycopg",
        "ssl_storage_directory": ".secrets",
    }
    assert "WARNING" not in connect(connect.login | harmless)


@pytest.mark.parametrize(
    "setting",
    [
        {"stream_maps": {"t": {"id": None}}},
        {"flattening_enabled": True},
        {"ssh_tunnel": {"enable": "true", "private_key": "s3cr"}},
        {"add_record_metadata": False},
    ],
)
def test_settings_that_cannot_be_honoured_are_exit_2_before_anything_is_written(connect, setting):
    assert next(iter(setting)) in connect(connect.login | setting | {"state_id": "a"}, expect=2)


def test_only_this_program_links_libpq():
    linked = [
        program
        for program in [BULK, SINGERLAKE, TAP, TARGET]
        if "libpq" in run("ldd", program).stdout
    ]
    assert linked == [BULK]
