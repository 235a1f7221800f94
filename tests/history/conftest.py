import pytest

from indexer.code.codebase import codebases
from indexer.history.names import name_history
from indexer.index.snapshot import Snapshot
from indexer.mirroring import fill_from_clone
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


@pytest.fixture
def mirrored(folder, repo):
    """Mirror `repo`, and return a function that tells a name's history as of a commit."""

    def mirror():
        fill_from_clone(folder, repo.path, repo.name)
        snapshot, codebase = Snapshot.open(folder), codebases(folder)[repo.name]
        return lambda name, at=codebase.head.commit, **options: name_history(
            snapshot, name, None, codebase.tree(at), **options
        )

    return mirror
