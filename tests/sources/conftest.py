import pytest

from indexer.store.store import Store


@pytest.fixture
def store(folder):
    with Store(folder) as store:
        yield store
