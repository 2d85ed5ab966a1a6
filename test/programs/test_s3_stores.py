"""Buckets that demand encryption or payment, and stores that differ from AWS."""

import bz2
import gzip
import json
import random
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from os import environ

import pytest
import zstandard
from programs import TARGET, ids, messages, tap, target
from scripted_s3 import Reply, error

LAKE = ["--lake", "s3://lake"]
STEM = "raw/tap-test/s/s-20240301T000000Z-20240301T000000Z"
SSE = "x-amz-server-side-encryption"
KMS_KEY = "x-amz-server-side-encryption-aws-kms-key-id"


def lines(*numbers, noise=0):
    """Returns a SCHEMA, a RECORD for each number, all in the same second, and a STATE."""
    chance = random.Random(1)
    record = {"type": "RECORD", "stream": "s", "time_extracted": "2024-03-01T00:00:00Z"}
    every = [
        {"type": "SCHEMA", "stream": "s", "schema": {}, "key_properties": []},
        *(record | {"record": {"id": n, "noise": chance.randbytes(noise).hex()}} for n in numbers),
        {"type": "STATE", "value": 1},
    ]
    return "".join(json.dumps(message) + "\n" for message in every)


def write(s3, text, *flags, **options):
    return target("s3://lake", *flags, input=text, env=s3.signed, **options)


def replayed(s3, *flags):
    return ids(tap(*LAKE, *flags, env=s3.signed).stdout)


def sequences(s3):
    found = [re.fullmatch(STEM + r"(?:-(\d+))?\.singer.*", key) for key in s3.objects]
    return [int(match[1] or 0) for match in found if match]


@pytest.mark.parametrize(
    ("flags", "algorithm", "key"),
    [
        (["--s3-sse", "AES256"], "AES256", None),
        (["--s3-sse", "aws:kms"], "aws:kms", None),
        (["--s3-sse-kms-key-id", "alias/lake"], "aws:kms", "alias/lake"),
        (["--s3-sse", "aws:kms:dsse", "--s3-sse-kms-key-id", "k"], "aws:kms:dsse", "k"),
    ],
)
def test_encryption_and_payment_reach_every_request_that_needs_them(s3, flags, algorithm, key):
    flags = [*flags, "--s3-requester-pays", "--max-errors", "1"]
    write(s3, "oops\n" + lines(1), *flags)
    s3.objects[STEM + "-1.singer"] = (lines(2) + "oops\n").encode()
    assert replayed(s3, *flags, "--dead-letter", "s3://lake/dead") == [1, 2]

    written = [request.key for request in s3.seen("PUT")]
    assert len([name for name in written if name.endswith(".rejected")]) == 2
    assert {request.kind for request in s3.requests} == {"LIST", "HEAD", "GET", "PUT"}
    for request in s3.requests:
        # S3 refuses a read that names an encryption, and any x-amz header that is not signed.
        expected = (algorithm, key) if request.kind == "PUT" else (None, None)
        assert (request.headers[SSE], request.headers[KMS_KEY]) == expected
        assert request.headers["x-amz-request-payer"] == "requester"
        amazon = [name for name in request.headers if name.startswith("x-amz-")]
        assert all(name in request.headers["authorization"] for name in amazon)


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (["--s3-sse", "rot13"], "AES256, aws:kms or aws:kms:dsse"),
        (["--s3-sse", "AES256", "--s3-sse-kms-key-id", "k"], "Set s3_sse to aws:kms"),
    ],
)
def test_wrong_encryption_settings_are_refused_before_any_request(s3, flags, advice):
    assert advice in write(s3, lines(1), *flags, expect=2).stderr
    assert s3.requests == []


@pytest.mark.parametrize(
    ("kind", "reply", "flags", "advice"),
    [
        ("LIST", error(403, "AccessDenied"), [], "set s3_requester_pays"),
        ("PUT", error(403, "AccessDenied"), [], "requires encryption, set s3_sse"),
        ("PUT", error(403, "AccessDenied"), ["--s3-sse", "aws:kms"], "kms:GenerateDataKey"),
        ("PUT", error(400, "KMS.NotFoundException"), ["--s3-sse-kms-key-id", "k"], "enabled key"),
        ("PUT", error(501, "NotImplemented"), ["--s3-sse", "AES256"], "supports this s3_sse"),
    ],
)
def test_a_refusal_names_the_setting_that_may_help(s3, kind, reply, flags, advice):
    s3.script = lambda request: reply if request.kind == kind else None
    assert advice in write(s3, "", *flags, expect=1).stderr


@pytest.fixture(params=["ignored", "refused"])
def unguarded(request, s3):
    """A store that lets one PUT replace another."""
    s3.if_none_match = request.param
    return s3


def test_writers_that_publish_at_the_same_moment_lose_nothing(unguarded):
    write(unguarded, lines(0))  # The write check's object exists from here on.
    together = threading.Barrier(4, timeout=20)

    def script(request):
        if request.kind == "PUT" and request.key.startswith(STEM):
            together.wait()

    unguarded.script = script
    texts = [lines(*range(first, first + 5)) for first in (10, 20, 30, 40)]
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda t: write(unguarded, t, "--max-chunk-records", "1"), texts))
    assert not any("WARNING" in run.stderr for run in runs)
    found = replayed(unguarded)
    assert (len(found), found[0]) == (21, 0)
    for first in (10, 20, 30, 40):
        assert [n for n in found if first <= n < first + 5] == list(range(first, first + 5))
    assert all(0 < number < 2**53 for number in sequences(unguarded))


def test_a_chunk_sorts_after_those_that_a_rival_stored_meanwhile(unguarded):
    command = [TARGET, *LAKE, "--tap-id", "tap-test", "--max-chunk-records", "1"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environ | unguarded.signed, **pipes) as slow:
        slow.stdin.write(lines(1))
        slow.stdin.flush()
        assert slow.stdout.readline() == "1\n"
        write(unguarded, lines(*range(2, 20)), "--max-chunk-records", "1", "--compression", "gz")
        slow.communicate(lines(20), timeout=20)
    assert replayed(unguarded) == list(range(1, 21))


def test_a_replay_resumes_from_a_random_sequence_number(unguarded, tmp_path):
    write(unguarded, lines(1, 2))
    [*_, state] = messages(tap(*LAKE, env=unguarded.signed).stdout, "STATE")
    # A tool that holds numbers as doubles, as jq does, must not change the bookmark.
    rounded = json.loads(json.dumps(state), parse_int=lambda text: int(float(text)))
    (tmp_path / "state").write_text(json.dumps(rounded))
    write(unguarded, lines(3))
    assert replayed(unguarded, "--state", tmp_path / "state") == [3]
    assert min(sequences(unguarded)) > 0


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_lost_reply_neither_loses_nor_doubles_a_chunk(unguarded, is_stored):
    def lose_first_reply(request):
        if request.kind != "PUT" or not request.key.startswith(STEM):
            return None
        unguarded.script = lambda _: None
        if is_stored:
            unguarded.answer(request)
        return Reply(cut_after=-1)

    unguarded.script = lose_first_reply
    assert write(unguarded, lines(1)).stdout == "1\n"
    assert replayed(unguarded) == [1]
    assert len([put for put in unguarded.seen("PUT") if put.key.startswith(STEM)]) == 2


def test_sequence_numbers_stay_below_2_to_the_53(unguarded):
    unguarded.objects[f"{STEM}-{2**53 - 2**40}.singer"] = lines(1).encode()
    write(unguarded, lines(2, 3), "--max-chunk-records", "1")
    assert replayed(unguarded) == [1, 2, 3]
    assert max(sequences(unguarded)) < 2**53

    unguarded.objects[f"{STEM}-{2**53 - 2}.singer"] = lines(4).encode()
    result = write(unguarded, lines(5), expect=1)
    assert (result.stdout, "too few sequence numbers" in result.stderr) == ("", True)


def test_rejects_and_dead_letters_are_kept_on_such_a_store(unguarded):
    write(unguarded, "oops\n" + lines(1), "--max-errors", "1")
    unguarded.objects[STEM + ".singer"] = (lines(0) + "whoops\n").encode()
    assert replayed(unguarded, "--max-errors", "1", "--dead-letter", "s3://lake/dead") == [0, 1]
    kept = [body for key, body in unguarded.objects.items() if key.endswith(".rejected")]
    assert kept == [b"oops\n", b"whoops\n"]


def test_a_store_that_honours_the_condition_keeps_plain_numbers(s3):
    for number in range(3):
        write(s3, lines(number))
    assert sequences(s3) == [0, 1, 2]
    assert {request.headers["if-none-match"] for request in s3.seen("PUT")} == {"*"}


STORED_FORMS = {
    "its own gzip": (".singer.gz", lambda text: text),
    "plain": (".singer", lambda text: text),
    "gzip twice": (".singer.gz", gzip.compress),
    "bzip2 in gzip": (".singer.bz2", bz2.compress),
    "zstd in gzip": (".singer.zst", zstandard.compress),
}


@pytest.mark.parametrize("unpacks", [False, True])
@pytest.mark.parametrize("count", [2, 1500])
@pytest.mark.parametrize("form", STORED_FORMS)
def test_an_object_with_content_encoding_gzip_is_read(s3, form, count, unpacks):
    extension, compress = STORED_FORMS[form]
    key = STEM + extension
    s3.objects[key] = gzip.compress(compress(lines(*range(count), noise=1000).encode()), 1)
    s3.unpacks = {key} if unpacks else set()
    once = s3.signed | {"AWS_MAX_ATTEMPTS": "1"}
    for url in ["s3://lake", f"s3://lake/{key}"]:
        assert ids(tap("--lake", url, env=once).stdout) == list(range(count))


def test_saved_output_that_was_gzipped_on_upload_is_warned_of_as_on_disk(s3):
    s3.objects["users.json"] = gzip.compress(lines(1).encode())
    s3.unpacks = {"users.json"}
    assert "s3://lake/users.json" in tap(*LAKE, env=s3.signed, expect=2).stderr
    assert ids(tap("--lake", "s3://lake/users.json", env=s3.signed).stdout) == [1]


def test_damage_to_the_outer_gzip_is_a_damaged_chunk(s3):
    twice = gzip.compress(bz2.compress(lines(1).encode()))
    s3.objects[STEM + ".singer.bz2"] = twice[:-8] + bytes(8)
    s3.objects[STEM + "-1.singer"] = lines(2).encode()
    assert "gzip data is damaged" in tap(*LAKE, env=s3.signed, expect=1).stderr
    assert replayed(s3, "--max-errors", "1") == [2]


def test_a_proxy_that_compresses_replies_does_no_harm(s3):
    def compress_if_allowed(request):
        if "gzip" not in request.headers["accept-encoding"] or request.key not in s3.objects:
            return None
        headers = {"Content-Encoding": "gzip", "ETag": "W/" + s3.etag(request.key)}
        return Reply(200, gzip.compress(s3.objects[request.key]), headers)

    s3.objects["a.singer"] = lines(1).encode()
    s3.script = compress_if_allowed
    for url in ["s3://lake", "s3://lake/a.singer"]:
        assert ids(tap("--lake", url, env=s3.signed).stdout) == [1]
