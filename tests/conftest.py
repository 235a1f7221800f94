import pytest
from hypothesis import HealthCheck, settings

from indexer.folder import DataFolder
from indexer.index.snapshot import Snapshot
from patchtrail.sample import load_mail, load_sample

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def stay_on_this_machine(tmp_path_factory):
    """A test that forgets its options still meets neither the user's data nor the real archive."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATCHTRAIL_DATA", str(tmp_path_factory.mktemp("default-data")))
        patch.setenv("PATCHTRAIL_ARCHIVE", "http://127.0.0.1:9")
        patch.delenv("PATCHTRAIL_GIT", raising=False)
        yield


@pytest.fixture
def folder(tmp_path):
    return DataFolder(tmp_path / "data")


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The index of the demo's sample. Read it only."""
    folder = DataFolder(tmp_path_factory.mktemp("sample"))
    assert load_sample(folder) == []
    return Snapshot.open(folder)


@pytest.fixture(scope="session")
def sample_mail(tmp_path_factory):
    """The index of the sample's mail alone, with its cut diffs and no mirror. Read it only."""
    folder = DataFolder(tmp_path_factory.mktemp("sample-mail"))
    load_mail(folder)
    return Snapshot.open(folder)
