"""How each mirror's latest fetch went. Times are seconds since 1970, UTC."""

import msgspec
from msgspec import Struct

from indexer.store.store import Store

_TOPIC = "fetch"


class FetchState(Struct):
    url: str
    started: int = 0
    step: str | None = None  # what it is doing, until it ends
    error: str | None = None  # why the fetch failed
    problems: list[str] = []  # commits that could not be read afterwards
    last_success: int | None = None


def fetch_states(store: Store) -> dict[str, FetchState]:
    """By repository, for those that were ever fetched from a URL."""
    return {repo: msgspec.json.decode(note, type=FetchState) for repo, note in store.notes(_TOPIC)}


def set_fetch_state(store: Store, repo: str, state: FetchState) -> None:
    store.set_note(_TOPIC, repo, msgspec.json.encode(state).decode())
