"""Reading and writing through a store that misbehaves."""

import random
import signal
import subprocess
import threading
from dataclasses import replace

import pytest
from lake_files import schema
from programs import TAP, ids, run, tap, target
from scripted_s3 import Reply, ScriptedS3, error, self_signed

LAKE = ["--lake", "s3://lake"]
MESSAGES = (
    '{"type":"SCHEMA","stream":"s","schema":{},"key_properties":[]}\n'
    '{"type":"RECORD","stream":"s","record":{"id":1},"time_extracted":"2024-03-01T00:00:00Z"}\n'
    '{"type":"STATE","value":1}\n'
)


@pytest.fixture
def one_chunk(lake, s3):
    lake.add_ids("orders", [1, 2, 3])
    s3.upload(lake.root)


def add_large_chunk(lake):
    noise = random.Random(1)
    rows = [(n, {"id": n, "noise": noise.randbytes(1000).hex()}) for n in range(3000)]
    return lake.add(schema("large", {"id": "integer", "noise": "string"}), rows)


def test_a_replay_is_as_from_disk_over_pages_and_few_connections(lake, s3):
    for n in range(300):
        lake.add_ids("a+b c=é", [n, n + 500])
    add_large_chunk(lake)
    s3.upload(lake.root)
    s3.objects |= {"raw/": b"", "raw/tap-test/.trash/x.singer": b"not JSON"}
    s3.page_size = 7
    few_files = ["sh", "-c", 'ulimit -n 64; exec "$@"', "sh", TAP]
    # A STATE holds modification times, which differ between the two.
    from_s3, from_disk = (
        [line for line in result.stdout.splitlines() if not line.startswith('{"type":"STATE"')]
        for result in (run(*few_files, *LAKE, env=s3.signed), tap("--lake", lake.root))
    )
    assert from_s3 == from_disk
    assert len(s3.seen("LIST")) == 44
    assert len(s3.seen("GET")) <= 305
    assert len(s3.connections) <= 32


def test_many_requests_are_under_way_at_once(lake, s3):
    for n in range(16):
        lake.add_ids("orders", [n])
    s3.upload(lake.root)
    all_there = threading.Barrier(16, timeout=20)
    s3.first("GET", *[lambda _: all_there.wait() and None] * 16)
    assert ids(tap(*LAKE, "--threads", "1", env=s3.signed).stdout) == list(range(16))
    assert not all_there.broken


def test_only_the_selected_streams_are_listed_and_headers_are_small_reads(lake, s3):
    add_large_chunk(lake)
    lake.add_ids("users", [1])
    s3.upload(lake.root)
    s3.objects["raw/tap-other/large/large.singer"] = b""
    tap(*LAKE, "--tap-id", "tap-test", "--stream", "lar*", "--test=schema", env=s3.signed)
    deep = [r.query["prefix"] for r in s3.seen("LIST") if "delimiter" not in r.query]
    assert deep == ["raw/tap-test/large/"]
    assert [r.headers["range"] for r in s3.seen("GET")] == ["bytes=0-16383"]

    result = tap(*LAKE, "--tap-id", "tap-test", "--stream", "nope", env=s3.signed, expect=2)
    assert "The lake has: large, users" in result.stderr
    assert "several taps" in tap(*LAKE, "--stream", "users", env=s3.signed, expect=2).stderr


def test_a_stream_is_found_when_the_folder_of_its_name_holds_no_chunk(lake, s3):
    s3.objects["raw/tap-test/Users/manifest.json"] = b"{}"
    s3.objects["raw/tap-test/users/users.singer.gz"] = lake.add_ids("Users", [1]).read_bytes()
    assert ids(tap(*LAKE, "--stream", "Users", env=s3.signed).stdout) == [1]


def test_one_object_is_a_lake_even_if_it_may_not_be_listed(s3):
    s3.objects["dump/messages.jsonl"] = MESSAGES.encode()
    s3.script = lambda request: error(403, "AccessDenied") if request.kind == "LIST" else None
    assert ids(tap("--lake", "s3://lake/dump/messages.jsonl", env=s3.anonymous).stdout) == [1]
    assert "AccessDenied" in tap("--lake", "s3://lake/dump", env=s3.anonymous, expect=1).stderr


PASSING_FAULTS = {
    "503": error(503, "SlowDown"),
    "500": Reply(500),
    "timeout": error(400, "RequestTimeout"),
    "hang-up": Reply(cut_after=-1),
    "stall": Reply(cut_after=-1, stalls=True),
    "not-ours": Reply(200, "<html>Sign in to the network</html>"),
}


@pytest.mark.parametrize("kind", ["LIST", "GET"])
@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_a_fault_that_passes_is_outlasted_and_one_that_stays_is_an_error(
    s3, one_chunk, kind, fault
):
    s3.first(kind, *[PASSING_FAULTS[fault]] * 2)
    assert ids(tap(*LAKE, "--s3-timeout", "0.3", env=s3.signed).stdout) == [1, 2, 3]

    s3.first(kind, *[PASSING_FAULTS[fault]] * 100)
    once = s3.signed | {"AWS_MAX_ATTEMPTS": "1"}
    result = tap(*LAKE, "--s3-timeout", "0.3", "--max-errors", "-1", env=once, expect=1)
    assert "CRITICAL" in result.stderr
    assert ids(result.stdout) == []


@pytest.mark.parametrize(
    "spoil",
    [
        lambda xml: xml[:-5],
        lambda xml: xml.replace("false", "true").replace("NextContinuationToken", "Other"),
        lambda xml: xml.replace("false", "true").replace("=1000", "=0").replace("=1001", "=0"),
    ],
    ids=["broken XML", "no token", "the same token for ever"],
)
def test_a_listing_that_may_be_short_is_an_error(s3, one_chunk, spoil):
    s3.first("LIST", *[lambda request: Reply(200, spoil(s3.answer(request).body))] * 100)
    assert "a page of the listing is broken" in tap(*LAKE, env=s3.signed, expect=1).stderr


def test_a_reply_that_only_drips_has_a_deadline(s3, one_chunk):
    s3.first("LIST", Reply(200, " " * 100_000, cut_after=0, drips=True))
    command = ["timeout", "--signal=KILL", "15", TAP, *LAKE, "--s3-timeout", "0.3"]
    assert ids(run(*command, env=s3.signed).stdout) == [1, 2, 3]


@pytest.mark.parametrize("stalls", [False, True])
def test_a_cut_body_resumes_where_it_ended(s3, one_chunk, stalls):
    # More cuts than attempts are allowed, but each makes headway.
    s3.first("GET", *[lambda request: replace(s3.answer(request), cut_after=10, stalls=stalls)] * 5)
    assert ids(tap(*LAKE, "--s3-timeout", "0.3", env=s3.signed).stdout) == [1, 2, 3]
    starts = [request.headers["range"].split("-")[0] for request in s3.seen("GET")]
    assert starts == [f"bytes={10 * n}" for n in range(6)]


def test_an_object_that_is_replaced_in_mid_read_is_an_error(s3, one_chunk):
    def cut_and_replace(request):
        reply = replace(s3.answer(request), cut_after=10)
        s3.objects[request.key] += b"\0"
        return reply

    s3.first("GET", cut_and_replace)
    assert "changed after the lake was listed" in tap(*LAKE, env=s3.signed, expect=1).stderr


@pytest.mark.parametrize(
    "redirect",
    [
        Reply(301, headers={"x-amz-bucket-region": "eu-west-2", "Location": "http://127.0.0.1:1"}),
        Reply(307, headers={"x-amz-bucket-region": "eu-west-2"}),
        error(400, "AuthorizationHeaderMalformed", "<Region>eu-west-2</Region>"),
    ],
)
def test_a_redirect_gives_the_region(s3, one_chunk, redirect):
    s3.script = lambda request: redirect if request.scope[2] != "eu-west-2" else None
    assert ids(tap(*LAKE, env=s3.signed).stdout) == [1, 2, 3]
    assert [request.scope[2] for request in s3.requests] == ["us-east-1"] + ["eu-west-2"] * 2


@pytest.mark.parametrize(
    ("kind", "reply", "code", "advice"),
    [
        ("LIST", error(404, "NoSuchBucket"), 2, "Check the bucket's name"),
        ("LIST", error(403, "AccessDenied"), 1, "from the environment need s3:ListBucket"),
        ("GET", error(403, "AccessDenied"), 1, "from the environment need s3:GetObject"),
        ("LIST", error(301, "PermanentRedirect"), 1, "Set s3_region"),
        ("LIST", error(403, "RequestTimeTooSkewed"), 1, "Set this machine's clock"),
        ("GET", error(403, "InvalidObjectState"), 1, "archive storage class. Restore it"),
        ("GET", error(404, "NoSuchKey"), 1, "deleted after the lake was listed"),
    ],
)
def test_a_refusal_says_what_to_do(s3, one_chunk, kind, reply, code, advice):
    s3.first(kind, reply)
    [line] = [x for x in tap(*LAKE, env=s3.signed, expect=code).stderr.splitlines() if "CRIT" in x]
    assert advice in line
    assert "s3://lake/" in line


@pytest.mark.parametrize("kind", ["LIST", "GET"])
@pytest.mark.parametrize("url", ["s3://lake", "s3://lake/raw"])
def test_a_signal_ends_a_wait_for_the_store_with_a_last_state(s3, one_chunk, kind, url):
    asked = threading.Event()
    s3.first(kind, lambda _: asked.set() or Reply(cut_after=-1, stalls=True))
    environment = s3.signed | {"AWS_EC2_METADATA_DISABLED": "true"}
    command = [TAP, "--lake", url, "--s3-timeout", "600"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        assert asked.wait(20)
        process.send_signal(signal.SIGTERM)
        assert process.wait(20) == 143
        assert process.stdout.read() == b'{"type":"STATE","value":{"bookmarks":{}}}\n'


def test_the_bucket_can_be_part_of_the_host(s3, one_chunk, tmp_path):
    (tmp_path / "config").write_text("[default]\ns3 =\n  addressing_style = virtual\n")
    # Through a proxy, no name is looked up.
    environment = {"AWS_CONFIG_FILE": str(tmp_path / "config"), "http_proxy": s3.url}
    flags = ["--s3-endpoint-url", "http://store.invalid"]
    assert ids(tap(*LAKE, *flags, env=s3.signed | environment).stdout) == [1, 2, 3]
    assert {request.headers["host"] for request in s3.requests} == {"lake.store.invalid"}


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.2"])
def test_tls_is_verified(tmp_path, address):
    tls, certificate = self_signed(tmp_path, address)
    with ScriptedS3(tls) as s3:
        s3.objects["messages.singer"] = MESSAGES.encode()
        assert "AWS_CA_BUNDLE" in tap(*LAKE, env=s3.signed, expect=1).stderr
        is_its_own = address == "127.0.0.1"
        trusting = s3.signed | {"AWS_CA_BUNDLE": str(certificate)}
        tap(*LAKE, env=trusting, expect=0 if is_its_own else 1)
        assert bool(s3.requests) == is_its_own


def write(s3, **options):
    return target("s3://lake/a b", input=MESSAGES, env=s3.signed, **options)


@pytest.mark.parametrize("fault", ["409", "503", "lost request", "lost reply", "500 once stored"])
def test_a_chunk_is_stored_once_whatever_befalls_its_put(s3, fault):
    def stored_and(reply):
        return lambda request: s3.answer(request) and reply

    answer = {
        "409": error(409, "ConditionalRequestConflict"),
        "503": error(503, "SlowDown"),
        "lost request": Reply(cut_after=-1),
        "lost reply": stored_and(Reply(cut_after=-1)),
        "500 once stored": stored_and(Reply(500)),
    }[fault]
    s3.first("PUT", None, None, answer)
    assert write(s3).stdout == "1\n"
    assert len(s3.seen("PUT")) == 4
    assert ids(tap("--lake", "s3://lake/a b", env=s3.signed).stdout) == [1]


def test_a_rival_with_the_same_bytes_is_not_taken_for_a_lost_reply(s3):
    def rival_wins(request):
        s3.objects[request.key] = request.body
        return Reply(cut_after=-1)

    s3.first("PUT", None, None, rival_wins)
    write(s3)
    assert ids(tap("--lake", "s3://lake/a b", env=s3.signed).stdout) == [1, 1]


@pytest.mark.parametrize("allowed", [0, 2])
def test_no_state_follows_a_put_that_was_refused(s3, allowed):
    s3.first("PUT", *[None] * allowed, error(403, "AccessDenied"))
    result = write(s3, expect=1)
    assert "need s3:PutObject" in result.stderr
    assert result.stdout == ""


def test_dead_letters_can_go_to_the_store(s3):
    s3.objects["messages.singer"] = (MESSAGES + "oops\n").encode()
    tap(*LAKE, "--max-errors", "1", "--dead-letter", "s3://lake/dead", env=s3.signed)
    assert [body for key, body in s3.objects.items() if key.endswith(".rejected")] == [b"oops\n"]
