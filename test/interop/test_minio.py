"""The store and the programs on a real MinIO."""

import gzip
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from botocore_choice import session_for
from killed_maintenance import COMMANDS, check_kills
from lake_files import schema
from minio_server import MINIO, running_minio
from programs import BUILD, ROOT, ids, messages, run, singerlake, tap, target

pytestmark = pytest.mark.skipif(not MINIO.exists(), reason="installing MinIO needs micromamba")


@pytest.fixture(scope="module")
def aws():
    with running_minio() as minio:
        yield minio.environment


def test_the_store_suite(aws):
    environment = aws | {"SINGERLAKE_TEST_STORE": "s3://lake/suite"}
    result = run(BUILD / "bin/singerlake-tests", "[suite]", env=environment)
    assert "in 3 test cases" in result.stdout


def test_four_writers_on_one_second_and_a_resumed_replay(aws, tmp_path):
    lake, stream = "s3://lake/a+b=c %20é", "my stream+ü"

    def write(first):
        lines = [schema(stream, {"id": "integer"})] + [
            {
                "type": "RECORD",
                "stream": stream,
                "record": {"id": n},
                "time_extracted": "2024-03-01",
            }
            for n in range(first, first + 100)
        ]
        text = "".join(json.dumps(line) + "\n" for line in lines)
        target(lake, "--max-chunk-records", "10", input=text, env=aws)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(0, 400, 100)))

    flags = ["--lake", lake, "--stream", stream]
    whole = ids(tap(*flags, env=aws).stdout)
    assert sorted(whole) == list(range(400))
    assert [n for n in whole if n < 100] == list(range(100))

    start = tap(*flags, "--limit", "155", env=aws).stdout
    (tmp_path / "state").write_text(json.dumps(messages(start, "STATE")[-1]))
    write(400)
    rest = tap(*flags, "--state", tmp_path / "state", env=aws).stdout
    assert ids(start) + ids(rest) == whole + list(range(400, 500))


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_maintenance_that_is_killed_at_any_change(aws, command):
    check_kills(command, f"s3://lake/{command[0]}", aws)


def test_its_refusals_are_explained(aws):
    assert "bucket's name" in tap("--lake", "s3://none/a", env=aws, expect=2).stderr
    assert "holds no chunk" in tap("--lake", "s3://lake/none", env=aws, expect=2).stderr
    wrong = aws | {"AWS_SECRET_ACCESS_KEY": "wrong"}
    assert "Check or renew" in target("s3://lake/a", input="", env=wrong, expect=1).stderr
    anonymous = {"AWS_ENDPOINT_URL": aws["AWS_ENDPOINT_URL_S3"]}
    assert "No credentials" in tap("--lake", "s3://lake/a", env=anonymous, expect=1).stderr


def test_a_store_without_kms_is_not_mistaken_for_one_without_conditions(aws):
    result = target("s3://lake/kms", "--s3-sse", "aws:kms", input="", env=aws, expect=1)
    assert "supports this s3_sse" in result.stderr


def test_a_chunk_that_was_gzipped_again_on_upload_is_read(aws, lake):
    chunk = lake.add_ids("orders", [1, 2])
    client = session_for().create_client(
        "s3",
        endpoint_url=aws["AWS_ENDPOINT_URL_S3"],
        aws_access_key_id=aws["AWS_ACCESS_KEY_ID"],
        aws_secret_access_key=aws["AWS_SECRET_ACCESS_KEY"],
    )
    key, body = f"twice/{chunk.relative_to(lake.root)}", gzip.compress(chunk.read_bytes())
    client.put_object(Bucket="lake", Key=key, Body=body, ContentEncoding="gzip")
    for url in ["s3://lake/twice", f"s3://lake/{key}"]:
        assert ids(tap("--lake", url, "--s3-requester-pays", env=aws).stdout) == [1, 2]


def test_the_policies_in_the_guide_are_enough(aws):
    guide = (ROOT / "docs/s3.md").read_text().replace("my-bucket", "lake")
    reading, maintaining = re.findall(r"```json\n(.*?)```", guide, re.DOTALL)

    def limited_to(policy):
        user = f"{aws['AWS_ACCESS_KEY_ID']}:{aws['AWS_SECRET_ACCESS_KEY']}"
        curl = ["curl", "--fail", "--aws-sigv4", "aws:amz:us-east-1:sts", "--user", user]
        form = [
            "-d",
            "Action=AssumeRole&Version=2011-06-15",
            "--data-urlencode",
            f"Policy={policy}",
        ]
        reply = run(*curl, *form, aws["AWS_ENDPOINT_URL_S3"] + "/").stdout
        fields = dict(re.findall(r"<(\w+)>([^<]+)", reply))
        return aws | {
            "AWS_ACCESS_KEY_ID": fields["AccessKeyId"],
            "AWS_SECRET_ACCESS_KEY": fields["SecretAccessKey"],
            "AWS_SESSION_TOKEN": fields["SessionToken"],
        }

    reader = limited_to(reading)
    writer = limited_to(reading.replace('"s3:GetObject"', '"s3:GetObject", "s3:PutObject"'))
    sent = tap("--lake", ROOT / "fixtures/shop/lake", "--stream", "orders").stdout
    assert "need s3:PutObject" in target("s3://lake/lake", input=sent, env=reader, expect=1).stderr
    target("s3://lake/lake", input=sent, env=writer)
    assert ids(tap("--lake", "s3://lake/lake", "--stream", "orders", env=reader).stdout) == ids(
        sent
    )

    erase = ["erase", "--lake", "s3://lake/lake", "--where", '{"orders": {"id": 1}}', "--apply"]
    assert "need s3:DeleteObject" in singerlake(*erase, env=writer, expect=1).stderr
    singerlake(*erase, env=limited_to(maintaining))
    assert set(ids(tap("--lake", "s3://lake/lake", env=reader).stdout)) == set(ids(sent)) - {1}
