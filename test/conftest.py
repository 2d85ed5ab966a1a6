import os

import pytest
from lake_files import LakeFolder
from postgres import Cluster
from programs import ROOT, run
from scripted_s3 import ScriptedS3

# Nothing that a test starts may call home, or use the developer's own AWS account.
for name in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[name]
os.environ.update(
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    no_proxy="127.0.0.1," + os.environ.get("no_proxy", ""),
    AWS_EC2_METADATA_DISABLED="true",
    MELTANO_CLI_DISABLE_VERSION_CHECK="true",
    MELTANO_DISABLE_TRACKING="true",
    MELTANO_HUB_API_ROOT="file:///nonexistent",
    MELTANO_HUB_URL="file:///nonexistent",
    MELTANO_SEND_ANONYMOUS_USAGE_STATS="false",
    MELTANO_SNOWPLOW_COLLECTOR_ENDPOINTS="[]",
    PIP_DISABLE_PIP_VERSION_CHECK="1",
)


@pytest.fixture
def lake(tmp_path):
    return LakeFolder(tmp_path / "lake")


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(ROOT / "scripts/wheel", folder)
    [path] = folder.glob("*.whl")
    return path


@pytest.fixture(scope="session")
def cluster():
    with Cluster() as running:
        yield running


@pytest.fixture
def database(cluster):
    return cluster.new_database()


@pytest.fixture
def s3():
    with ScriptedS3() as server:
        yield server
