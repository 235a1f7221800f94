import pytest

from tests.indexes import add_mails
from tests.repos import Repo


@pytest.fixture
def repo(tmp_path):
    """Its first commit only adds, so an index with every mail is known to be whole."""
    made = Repo(tmp_path / "demo")
    made.commit("Start", {"README": "A made-up project.\n"})
    return made


@pytest.fixture
def index(folder, repo):
    """Index some mails; by default, one for every commit of `repo`."""
    return lambda mails=None: add_mails(folder, mails or map(repo.mail, repo.dates))
