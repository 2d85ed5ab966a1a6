"""The programs pick the account, the endpoint and the proxy that real botocore picks.

Every server is on 127.0.0.1. A request for one of AWS's own hosts goes to a local proxy, which
notes the name and refuses it, so that name is neither looked up nor contacted.
"""

import json
import os
import subprocess
from contextlib import ExitStack
from unittest import mock
from urllib.parse import parse_qsl, urlsplit

import pytest
from botocore.exceptions import EndpointResolutionError, EndpointVariantError
from botocore.utils import get_environ_proxies
from botocore_choice import botocore_choice, choice_in, session_for
from programs import TAP
from scripted_s3 import SECRET, Reply, ScriptedS3, self_signed

FILES = {"config": ".aws/config", "credentials": ".aws/credentials"}


def keys(name, mark="="):
    return f"aws_access_key_id {mark} {name}\naws_secret_access_key {mark} {SECRET}\n"


def temporary(name):
    return {
        "AccessKeyId": name,
        "SecretAccessKey": SECRET,
        "Expiration": "2999-01-01T00:00:00Z",
        "SessionToken": "token",
    }


def credential_services(request):
    """Plays STS, which names each key after its own path and the role, and a container's agent."""
    if request.method == "POST":
        role = dict(parse_qsl(request.body.decode()))["RoleArn"].split("/")[-1]
        fields = temporary(request.path.strip("/") + role)
        xml = "".join(f"<{name}>{value}</{name}>" for name, value in fields.items())
        result = "AssumeRoleWithWebIdentityResult"
        return Reply(200, f"<R><{result}><Credentials>{xml}</Credentials></{result}></R>")
    if request.path == "/container":
        return Reply(200, json.dumps(temporary("container") | {"Token": "token"}))
    return Reply(403) if request.kind == "LIST" else None


class Machine:
    """A home folder and an environment that hold nothing but what a test puts there."""

    def __init__(self, home, store, proxy):
        self.home, self.store, self.proxy = home, store, proxy
        store.script = credential_services
        proxy.script = lambda _: Reply(403)
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_MAX_ATTEMPTS": "1",
            "https_proxy": proxy.url,
        }
        (home / ".aws").mkdir()
        (home / "token").write_text("a-web-token")
        (home / "process.json").write_text(json.dumps({"Version": 1, **temporary("process")}))

    def set_up(self, case):
        """Writes the files that `case` names (config, credentials, ~/x), and sets its variables."""
        for name, template in case.items():
            text = template.replace("<url>", self.store.url).replace("<home>", str(self.home))
            if name in FILES or name.startswith("~/"):
                (self.home / FILES.get(name, name[2:])).write_text(text)
            elif name != "profile":
                self.environment[name] = text.replace("<proxy>", self.proxy.url)

    def run(self, profile=None, bucket="lake"):
        self.store.requests.clear()
        command = [TAP, "--lake", f"s3://{bucket}/k", *(["--s3-profile", profile] * bool(profile))]
        result = subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=60, check=False
        )
        assert SECRET not in result.stderr
        return result

    def choice(self, profile=None):
        result = self.run(profile)
        assert self.store.seen("HEAD"), result.stderr
        [head] = self.store.seen("HEAD")
        assert head.is_signed_with(SECRET)
        return choice_in(f"http://{head.headers['host']}{head.path}", head.headers)

    def host_asked_of_proxy(self, bucket="lake"):
        self.proxy.requests.clear()
        result = self.run(bucket=bucket)
        assert self.proxy.requests, result.stderr
        return self.proxy.requests[0].headers["host"].removesuffix(":443")


@pytest.fixture
def machine(tmp_path, s3):
    with ScriptedS3() as proxy:
        yield Machine(tmp_path, s3, proxy)


ENV_KEYS = {"AWS_ACCESS_KEY_ID": "environment", "AWS_SECRET_ACCESS_KEY": SECRET}
ROLE = "arn:aws:iam::123456789012:role/"
WEB = {"AWS_WEB_IDENTITY_TOKEN_FILE": "<home>/token", "AWS_ROLE_ARN": ROLE + "web"}
WEB_PROFILE = f"web_identity_token_file = <home>/token\nrole_arn = {ROLE}profile-role\n"
CONTAINER = {"AWS_CONTAINER_CREDENTIALS_FULL_URI": "<url>/container"}
PROCESS = "credential_process = cat <home>/process.json\n"
THREE = {"credentials": "".join(f"[{name}]\n{keys(name)}" for name in ["default", "a", "b"])}
EC2_FILE = {
    "AWS_CREDENTIAL_FILE": "~/ec2",
    "~/ec2": f"AWSAccessKeyId=ec2\nAWSSecretKey={SECRET}\n",
}
BOTO_FILE = {"~/.boto": "[Credentials]\n" + keys("boto")}

# Each case gives the id of the key that must sign, and the setup.
ACCOUNTS = {
    "AWS_DEFAULT_PROFILE": ("a", THREE | {"AWS_DEFAULT_PROFILE": "a"}),
    "both profile variables": ("a", THREE | {"AWS_DEFAULT_PROFILE": "a", "AWS_PROFILE": "b"}),
    "s3_profile": ("b", THREE | ENV_KEYS | {"AWS_DEFAULT_PROFILE": "a", "profile": "b"}),
    "keys beside AWS_PROFILE": ("environment", THREE | ENV_KEYS | {"AWS_PROFILE": "a"}),
    "keys beside web identity": ("environment", WEB | ENV_KEYS),
    "web identity beside default keys": ("web", THREE | WEB),
    "web identity beside AWS_PROFILE": ("web", THREE | WEB | {"AWS_PROFILE": "a"}),
    "web identity beside a process": ("web", WEB | {"config": "[default]\n" + PROCESS}),
    "web identity beside SSO": ("web", WEB | {"config": "[default]\nsso_account_id = 1"}),
    "s3_profile hides web identity": (
        "container",
        WEB | CONTAINER | {"config": "[profile a]\n", "profile": "a"},
    ),
    "the role of the variable": (
        "web",
        {"config": "[default]\n" + WEB_PROFILE, "AWS_ROLE_ARN": ROLE + "web"},
    ),
    "an empty token file variable": (
        "default",
        THREE | {"config": "[default]\n" + WEB_PROFILE, "AWS_WEB_IDENTITY_TOKEN_FILE": ""},
    ),
    "colons": ("colon", {"credentials": "[default]\n" + keys("colon", ":")}),
    "AWS_SECURITY_TOKEN": ("environment", ENV_KEYS | {"AWS_SECURITY_TOKEN": "old"}),
    "both token variables": (
        "environment",
        ENV_KEYS | {"AWS_SECURITY_TOKEN": "old", "AWS_SESSION_TOKEN": "new"},
    ),
    "aws_security_token": ("a", {"credentials": f"[default]\n{keys('a')}aws_security_token=t"}),
    "a token in the other file": (
        "default",
        THREE | {"config": f"[default]\n{keys('config')}aws_session_token = stale"},
    ),
    "a process beside config keys": ("process", {"config": f"[default]\n{keys('c')}{PROCESS}"}),
    "a process beside credentials": ("default", THREE | {"config": "[default]\n" + PROCESS}),
    "a process on two lines": (
        "process",
        {"config": "[default]\ncredential_process = cat\n  <home>/process.json"},
    ),
    "login beside credentials": ("default", THREE | {"config": "[default]\nlogin_session = x"}),
    "an sso_session alone": (
        "default",
        THREE
        | {
            "config": "[default]\nsso_session = s\n"
            "[sso-session s]\nsso_region = us-east-1\nsso_start_url = <url>"
        },
    ),
    "[DEFAULT]": ("all", CONTAINER | {"credentials": f"[DEFAULT]\n{keys('all')}[default]\n"}),
    "two default sections": (
        "container",
        CONTAINER | {"config": f"[default]\n{keys('first')}[profile default]\noutput = json"},
    ),
    "a quoted name": ("q", {"config": '[profile\t"a  b"]\n' + keys("q"), "AWS_PROFILE": "a  b"}),
    "carriage returns": ("cr", {"credentials": f"[default]\n{keys('cr')}".replace("\n", "\r")}),
    "a variable in a path": (
        "moved",
        {
            "AWS_SHARED_CREDENTIALS_FILE": "${HOME}/$F",
            "F": "f",
            "~/f": "[default]\n" + keys("moved"),
        },
    ),
    "an empty path": ("container", THREE | CONTAINER | {"AWS_SHARED_CREDENTIALS_FILE": ""}),
    "AWS_CREDENTIAL_FILE": ("ec2", EC2_FILE | BOTO_FILE | CONTAINER),
    "~/.boto": ("boto", BOTO_FILE | CONTAINER),
    "BOTO_CONFIG": ("b", BOTO_FILE | {"BOTO_CONFIG": "~/b", "~/b": "[Credentials]\n" + keys("b")}),
    "an empty BOTO_CONFIG": ("container", BOTO_FILE | CONTAINER | {"BOTO_CONFIG": ""}),
    "a profile beside legacy files": ("default", THREE | EC2_FILE | BOTO_FILE),
}


@pytest.mark.parametrize("name", ACCOUNTS)
def test_the_account_is_the_one_that_botocore_picks(machine, name):
    key_id, case = ACCOUNTS[name]
    machine.set_up({"AWS_ENDPOINT_URL": "<url>"} | case)
    expected = botocore_choice(machine.environment, case.get("profile"))
    assert expected.key_id == key_id
    assert machine.choice(case.get("profile")) == expected


SERVICES = (
    "[default]\nendpoint_url = <url>/profile\nservices = local\n"
    "[services local]\ns3 =\n  endpoint_url = <url>/services\n"
)

# Each case gives the path that marks the right endpoint, and the setup.
ENDPOINTS = {
    "a services section": ("/services", {"config": SERVICES}),
    "services without s3": ("/profile", {"config": SERVICES.replace("s3 =", "sqs =")}),
    "AWS_ENDPOINT_URL": ("/all", {"config": SERVICES, "AWS_ENDPOINT_URL": "<url>/all"}),
    "AWS_ENDPOINT_URL_S3": (
        "/s3",
        {"AWS_ENDPOINT_URL_S3": "<url>/s3/", "AWS_ENDPOINT_URL": "<url>"},
    ),
    "a colon": ("/colon", {"config": "[default]\nENDPOINT_URL: <url>/colon\nregion: eu-west-3"}),
    "[DEFAULT]": ("/all", {"config": "[DEFAULT]\nendpoint_url = <url>/all\n[default]\n"}),
    "not ignored after all": (
        "/a",
        {
            "config": "[default]\nignore_configured_endpoint_urls = true\nendpoint_url = <url>/a",
            "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false",
        },
    ),
    "FIPS": ("", {"AWS_ENDPOINT_URL": "<url>", "AWS_DEFAULT_REGION": "fips-us-west-2"}),
    "virtual hosts on an IP address": (
        "",
        {"config": "[default]\nendpoint_url = <url>\ns3 =\n  addressing_style = virtual"},
    ),
}


@pytest.mark.parametrize("name", ENDPOINTS)
def test_the_endpoint_is_the_one_that_botocore_picks(machine, name):
    path, case = ENDPOINTS[name]
    # The proxy catches a wrong choice of host before that name is looked up.
    machine.set_up(ENV_KEYS | {"http_proxy": "<url>"} | case)
    expected = botocore_choice(machine.environment)
    assert expected.url == f"{machine.store.url}{path}/lake/k"
    assert machine.choice() == expected


def test_sts_has_its_own_entry_in_a_services_section(machine):
    machine.set_up(WEB | {"config": SERVICES + "sts =\n  endpoint_url = <url>/own-\n"})
    expected = botocore_choice(machine.environment)
    assert expected.key_id == "own-web"
    assert machine.choice() == expected


REGIONS = [
    "eu-west-1",
    "ap-east-1",
    "cn-north-1",
    "eusc-de-east-1",
    "us-gov-west-1",
    "us-iso-east-1",
    "us-isob-east-1",
    "eu-isoe-west-1",
    "us-isof-south-1",
    "us-east-2-fips",
]
VARIANTS = [
    {},
    {"AWS_USE_FIPS_ENDPOINT": "TRUE"},
    {"AWS_USE_DUALSTACK_ENDPOINT": "true"},
    {"config": "[default]\nuse_fips_endpoint = true\nuse_dualstack_endpoint = true"},
    {"config": "[default]\nuse_fips_endpoint = true", "AWS_USE_FIPS_ENDPOINT": "false"},
    {"config": "[default]\ns3 =\n  use_dualstack_endpoint = true\n  addressing_style = path"},
    {"config": "[default]\nsts_regional_endpoints = legacy"},
    {"AWS_ENDPOINT_URL": "<url>", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "true"},
    {"config": "[default]\nendpoint_url = <url>\nignore_configured_endpoint_urls = true"},
]
ACCELERATE = "[default]\ns3 =\n  use_accelerate_endpoint = true\n"


def host_of_botocore(environment, **options):
    return urlsplit(botocore_choice(environment, **options).url).netloc


@pytest.mark.parametrize("region", REGIONS)
def test_the_hosts_of_s3_and_sts_are_named_as_botocore_names_them(machine, region):
    bare = machine.environment | {"AWS_DEFAULT_REGION": region}
    for variant in VARIANTS:
        machine.environment = dict(bare)
        machine.set_up({"config": ""} | variant)
        signed = machine.environment | ENV_KEYS
        try:
            expected = host_of_botocore(signed)
        except EndpointVariantError:
            continue  # botocore lists no dual-stack S3 there yet, so there is no name to compare.
        except EndpointResolutionError:
            result = machine.run()
            assert (result.returncode, "no FIPS endpoint" in result.stderr) == (2, True), variant
            continue
        assert machine.host_asked_of_proxy() == expected, variant
        machine.set_up(WEB)
        assert machine.host_asked_of_proxy() == host_of_botocore(signed, service="sts"), variant


@pytest.mark.parametrize(
    ("bucket", "case"),
    [
        ("lake", {"config": ACCELERATE}),
        ("lake", {"config": ACCELERATE + "  addressing_style = path"}),
        ("lake", {"config": ACCELERATE, "AWS_USE_DUALSTACK_ENDPOINT": "true"}),
        ("lake", {"AWS_ENDPOINT_URL": "https://s3-accelerate.amazonaws.com"}),
        ("lake", {"AWS_DEFAULT_REGION": "aws-global"}),
        (
            "lake",
            {"AWS_DEFAULT_REGION": "us-east-1", "AWS_S3_US_EAST_1_REGIONAL_ENDPOINT": "legacy"},
        ),
        ("my.lake", {"config": "[default]\ns3 =\n  addressing_style = virtual"}),
        ("ab", {}),
    ],
)
def test_special_hosts_are_named_as_botocore_names_them(machine, bucket, case):
    machine.set_up(ENV_KEYS | {"AWS_DEFAULT_REGION": "eu-west-1"} | case)
    expected = host_of_botocore(machine.environment, bucket=bucket)
    assert machine.host_asked_of_proxy(bucket) == expected


@pytest.mark.parametrize(
    ("is_proxied", "case"),
    [
        (True, {"HTTP_PROXY": "<proxy>"}),
        (True, {"Http_Proxy": "<proxy>"}),
        (True, {"http_proxy": "<proxy>", "HTTP_PROXY": "<url>"}),
        (True, {"HTTP_PROXY": "<proxy>", "no_proxy": "", "NO_PROXY": "127.0.0.1"}),
        (True, {"HTTP_PROXY": "<proxy>", "NO_PROXY": "127.0.0.1:1"}),
        (False, {"HTTP_PROXY": "<proxy>", "http_proxy": ""}),
        (False, {"HTTP_PROXY": "<proxy>", "REQUEST_METHOD": "GET"}),
        (False, {"HTTP_PROXY": "<proxy>", "NO_PROXY": "*"}),
        (False, {"HTTP_PROXY": "<proxy>", "NO_PROXY": "other, 127.0.0.1"}),
        (False, {"http_proxy": "<proxy>", "no_proxy": "127.0.0.1:<port>"}),
    ],
)
def test_the_proxy_is_the_one_that_botocore_picks(machine, is_proxied, case):
    port = str(urlsplit(machine.store.url).port)
    machine.set_up({name: text.replace("<port>", port) for name, text in case.items()})
    machine.set_up({"AWS_ENDPOINT_URL": "<url>"})
    with mock.patch.dict(os.environ, machine.environment, clear=True):
        expected = get_environ_proxies(machine.store.url).get("http")
    assert expected == (machine.proxy.url if is_proxied else None)
    machine.run()
    assert bool(machine.proxy.requests) == is_proxied
    assert bool(machine.store.requests) != is_proxied


def test_a_malformed_proxy_is_an_error_that_hides_its_password(machine):
    machine.set_up({"AWS_ENDPOINT_URL": "<url>", "http_proxy": f"http://me:{SECRET}@127.0.0.1:x"})
    assert "proxy" in machine.run().stderr
    assert not machine.store.requests


def test_requests_ca_bundle_is_trusted_as_botocore_trusts_it(machine):
    tls, certificate = self_signed(machine.home, "127.0.0.1")
    with ExitStack() as stack:
        store = stack.enter_context(ScriptedS3(tls))
        store.objects["k"] = b""
        machine.set_up(ENV_KEYS | {"AWS_ENDPOINT_URL": store.url, "no_proxy": "127.0.0.1"})
        machine.set_up({"REQUESTS_CA_BUNDLE": str(certificate)})
        machine.run()
        assert store.seen("HEAD")
        stack.enter_context(mock.patch.dict(os.environ, machine.environment, clear=True))
        client = session_for().create_client("s3")
        assert client.head_object(Bucket="lake", Key="k")["ContentLength"] == 0


@pytest.mark.parametrize(
    ("advice", "case"),
    [
        ("export-credentials", {"config": f"[default]\nlogin_session = x\n{keys('config')}"}),
        ("export-credentials", THREE | {"config": "[default]\nsso_session=s\nsso_role_name=r"}),
        ("export-credentials", WEB | {"config": "[default]\nrole_arn = r\nsource_profile = a"}),
        ("Add the section", {"config": "[default]\nservices = gone"}),
        ("AWS_DEFAULT_PROFILE", THREE | {"AWS_DEFAULT_PROFILE": "gone"}),
        ("config, line 3", {"config": "[default]\noutput = json\n  endpoint_url = <url>"}),
        ("config, line 3", {"config": "[default]\nendpoint_url =\n  <url>"}),
    ],
)
def test_what_we_cannot_follow_is_refused_before_any_request(machine, advice, case):
    machine.set_up(case)
    result = machine.run()
    assert result.returncode == 2
    assert advice in result.stderr
    assert machine.store.requests + machine.proxy.requests == []


def test_a_directory_bucket_is_refused(machine):
    result = machine.run(bucket="lake--use1-az4--x-s3")
    assert (result.returncode, machine.proxy.requests) == (2, [])
    assert "general purpose bucket" in result.stderr


@pytest.mark.parametrize(
    ("warning", "case"),
    [
        ("", {"credentials": f"\ufeff[default]\n{keys('old')}[default]\n{keys('a')}"}),
        ("", {"credentials": "[default]\n" + keys("a").replace("\n", "\n  ")}),
        ("", THREE | {"AWS_DEFAULT_PROFILE": "", "AWS_PROFILE": "a"}),
        ("AWS_PROFILE names another", THREE | {"AWS_DEFAULT_PROFILE": "a", "AWS_PROFILE": "b"}),
        ("tools overlook it", {"config": "[ default ]\n" + keys("a")}),
        ("tools overlook it", {"config": "[profile a b]\n" + keys("a"), "AWS_PROFILE": "a b"}),
        ("an endpoint URL is set", {"config": ACCELERATE + keys("a")}),
        (
            "boto3 would use",
            THREE | {"AWS_PROFILE": "a", "AWS_REGION": "r", "AWS_DEFAULT_REGION": "s"},
        ),
    ],
)
def test_a_setup_with_one_clear_meaning_works_and_is_warned_of_if_tools_differ(
    machine, warning, case
):
    machine.set_up({"AWS_ENDPOINT_URL": "<url>"} | case)
    assert machine.choice().key_id == "a"
    log = machine.run().stderr
    assert warning in log
    assert ("WARNING" in log) == bool(warning)
