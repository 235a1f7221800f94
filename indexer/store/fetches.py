"""How each mirror's latest fetch went. Times are seconds since 1970, UTC."""

from collections.abc import Collection

import msgspec
from msgspec import Struct

from indexer.store.store import Store

_TOPIC = "fetch"


class FetchState(Struct):
    url: str
    step: str | None = None  # what it is doing, until it ends
    error: str | None = None  # why the latest fetch to end failed, as a sentence
    problems: list[str] = []  # commits that could not be read afterwards
    last_success: int | None = None


def fetch_states(store: Store) -> dict[str, FetchState]:
    """Return how the latest fetch went, for each repository that the last crawl was to fetch."""
    return {repo: msgspec.json.decode(note, type=FetchState) for repo, note in store.notes(_TOPIC)}


def set_fetch_state(store: Store, repo: str, state: FetchState) -> None:
    store.set_note(_TOPIC, repo, msgspec.json.encode(state).decode())


def keep_fetch_states(store: Store, repos: Collection[str]) -> None:
    """Forget the other repositories, so that a failure to fetch one is not shown for ever."""
    for repo in fetch_states(store).keys() - repos:
        store.db.execute("DELETE FROM notes WHERE topic = ? AND key = ?", [_TOPIC, repo])
