"""Each source of AWS credentials, all played by the scripted server."""

import itertools
import json
import os
import time
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl

import pytest
from programs import TAP, ids, run, tap
from scripted_s3 import SECRET, Reply, error

TOKEN = "hush-token"


def temporary(key_id, seconds=3600):
    expiry = (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()
    return {"AccessKeyId": key_id, "SecretAccessKey": SECRET, "Token": TOKEN, "Expiration": expiry}


def credential_services(request):
    role = "/latest/meta-data/iam/security-credentials/"
    if request.method == "POST":
        form = dict(parse_qsl(request.body.decode()))
        assert (form["WebIdentityToken"], form["RoleArn"]) == ("hush+jwt", "arn:role")
        xml = "".join(f"<{k}>{v}</{k}>" for k, v in temporary("web").items())
        return Reply(
            200, f"<R><Credentials>{xml.replace('Token', 'SessionToken')}</Credentials></R>"
        )
    if request.path == "/container":
        assert request.headers["authorization"] == "hush+jwt"
        return Reply(200, json.dumps(temporary("container")))
    if (request.method, request.path) == ("PUT", "/latest/api/token"):
        return Reply(200, "hush-session")
    if request.path.startswith(role):
        assert request.headers["x-aws-ec2-metadata-token"] == "hush-session"
        return Reply(
            200, {role: "app", role + "app": json.dumps(temporary("instance"))}[request.path]
        )
    return None


@pytest.fixture
def sources(s3, lake, tmp_path):
    """The variables that set each source up, in the order of their rank."""
    lake.add_ids("orders", [1])
    s3.upload(lake.root)
    s3.script = credential_services
    files = {
        "token": "hush+jwt\n",
        "credentials": f"[default]\naws_access_key_id=profile\naws_secret_access_key={SECRET}",
        "config": f'[default]\ncredential_process = cat "{tmp_path}/my $keys;"',
        "my $keys;": json.dumps({"Version": 1, **temporary("process")}),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    token = str(tmp_path / "token")
    return {
        "environment": {"AWS_ACCESS_KEY_ID": "environment", "AWS_SECRET_ACCESS_KEY": SECRET},
        "web": {"AWS_WEB_IDENTITY_TOKEN_FILE": token, "AWS_ROLE_ARN": "arn:role"},
        "profile": {"AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "credentials")},
        "process": {"AWS_CONFIG_FILE": str(tmp_path / "config")},
        "container": {
            "AWS_CONTAINER_CREDENTIALS_FULL_URI": s3.url + "/container",
            "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": token,
        },
        "instance": {"AWS_EC2_METADATA_DISABLED": "false"},
    }


def replay(s3, *variables, flags=(), expect=0):
    environment = s3.anonymous | {"AWS_EC2_METADATA_SERVICE_ENDPOINT": s3.url, "BOTO_CONFIG": ""}
    for more in variables:
        environment |= more
    s3.requests.clear()
    result = tap("--lake", "s3://lake", "--log-level=debug", *flags, env=environment, expect=expect)
    assert "hush" not in result.stdout + result.stderr
    assert ids(result.stdout) == ([] if expect else [1])
    return result


def test_the_first_source_that_is_set_up_counts(s3, sources):
    for rank, name in enumerate(sources):
        replay(s3, *list(sources.values())[rank:])
        [listing] = s3.seen("LIST")
        assert listing.scope[0] == name
        assert listing.headers["x-amz-security-token"] == (
            None if name in ("environment", "profile") else TOKEN
        )

    replay(s3, sources["environment"], sources["profile"], flags=["--s3-profile", "default"])
    assert s3.seen("LIST")[0].scope[0] == "profile"


def test_with_none_a_public_bucket_is_read_and_a_private_one_says_so(s3, sources):
    replay(s3)
    assert [(request.kind, request.scope) for request in s3.requests] == [("LIST", []), ("GET", [])]

    s3.first("PUT", *[Reply(cut_after=-1, stalls=True)] * 2)
    replay(s3, sources["instance"])

    s3.first("LIST", error(403, "AccessDenied"))
    assert "No credentials were found" in replay(s3, expect=1).stderr


@pytest.mark.parametrize("no_token", [Reply(405), Reply(cut_after=-1, stalls=True)])
def test_an_instance_that_gives_no_token_is_asked_without_one(s3, sources, no_token):
    role = "/latest/meta-data/iam/security-credentials/"
    replies = {
        "/latest/api/token": no_token,
        role: Reply(200, "app"),
        role + "app": Reply(200, json.dumps(temporary("v1"))),
    }
    s3.script = lambda request: replies.get(request.path)
    once = {"AWS_METADATA_SERVICE_NUM_ATTEMPTS": "1"}
    replay(s3, sources["instance"], once)
    assert s3.seen("LIST")[0].scope[:1] == ["v1"]
    replay(s3, sources["instance"], once, {"AWS_EC2_METADATA_V1_DISABLED": "true"})
    assert s3.seen("LIST")[0].scope == []


@pytest.mark.parametrize("variable", ["AWS_CONFIG_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE"])
def test_a_pipe_in_place_of_a_file_is_refused_rather_than_waited_for(s3, tmp_path, variable):
    os.mkfifo(tmp_path / "pipe")
    environment = s3.anonymous | {variable: str(tmp_path / "pipe")}
    command = ["timeout", "--signal=KILL", "10", TAP, "--lake", "s3://lake"]
    assert "is a pipe" in run(*command, env=environment, expect=2).stderr


def test_credentials_are_renewed_before_they_expire(s3, sources):
    numbers = itertools.count()

    def script(request):
        if request.path == "/container":
            return Reply(200, json.dumps(temporary(str(next(numbers)), seconds=3)))
        return time.sleep(2) if request.kind == "LIST" else None

    s3.script = script
    replay(s3, sources["container"])
    assert [request.scope[0] for request in s3.requests if request.scope] == ["0", "1"]


def test_credentials_that_the_store_calls_expired_are_renewed(s3, sources):
    expired = error(400, "ExpiredToken", f"<Message>{TOKEN} is too old</Message>")
    s3.script = lambda request: expired if len(s3.requests) == 2 else credential_services(request)
    replay(s3, sources["container"])
    assert [request.path for request in s3.requests].count("/container") == 2

    s3.script = lambda request: credential_services(request) or expired
    assert (
        "renew the credentials from the container"
        in replay(s3, sources["container"], expect=1).stderr
    )


def test_a_source_that_fails_is_an_error_that_quotes_no_secret(s3, sources, tmp_path):
    def message(*variables, expect=1):
        result = replay(s3, *variables, sources["instance"], expect=expect)
        assert not s3.seen("LIST")
        return result.stderr

    (tmp_path / "my $keys;").write_text('{"AccessKeyId": "hush')
    assert "credential_process of the profile 'default': it gave no" in message(sources["process"])
    (tmp_path / "my $keys;").unlink()
    assert "the program failed. Run it by hand" in message(sources["process"])
    (tmp_path / "config").write_text("[default]\nrole_arn = arn:role\nsource_profile = other")
    assert "export-credentials" in message(sources["process"], expect=2)
    assert "half of an AWS access key" in message({"AWS_SECRET_ACCESS_KEY": SECRET}, expect=2)
    assert "line break" in message(s3.signed, {"AWS_SESSION_TOKEN": "hush\r\nx: y"}, expect=2)

    s3.script = lambda _: error(400, "InvalidIdentityToken", "<Message>hush+jwt</Message>")
    assert "InvalidIdentityToken" in message(sources["web"])
    assert "the container's endpoint: HTTP 400" in message(sources["container"])
