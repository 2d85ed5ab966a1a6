import pytest
from lake_files import LakeFolder


@pytest.fixture
def lake(tmp_path):
    return LakeFolder(tmp_path / "lake")
