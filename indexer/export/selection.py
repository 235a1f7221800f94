"""What an export covers: the results of a query, and the stored copies behind them."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from msgspec import Struct

from indexer.index.readings import commit_key
from indexer.index.snapshot import Snapshot
from indexer.progress import Progress
from indexer.search.matches import Matches
from indexer.search.query import parse_query
from indexer.search.search import ordered
from indexer.store.copies import Copy, Form, Origin
from indexer.store.store import Store

T = TypeVar("T")


class Holding(Struct, frozen=True, gc=False):
    """A stored copy without its bytes."""

    number: int
    form: Form
    origins: list[Origin]


class Selection:
    """Every result of a query, with no limit on work. An empty query selects everything."""

    def __init__(self, snapshot: Snapshot, query: str) -> None:
        self.snapshot = snapshot
        self.query = query.strip()
        self.matches = Matches(snapshot, parse_query(self.query))
        self.ranks = ordered(self.matches, self.matches.candidates, 0, None)

    def holdings(self) -> list[Holding]:
        """In order of arrival, and none that arrived after the snapshot."""
        held: dict[int, Holding] = {}
        with Store(self.snapshot.folder) as store:
            for number, form, origin in store.origins_until(self.snapshot.position):
                held.setdefault(number, Holding(number, form, [])).origins.append(origin)
        if not self.query:
            return list(held.values())
        wanted = {number for key in self._keys() for number in self.snapshot.linked_copies(key)}
        # Without its better twin, a page would bring back a mail that the twin had replaced.
        links = {link for number in wanted & held.keys() for link in _permalinks(held[number])}
        return [
            each for each in held.values() if each.number in wanted or links & _permalinks(each)
        ]

    def _keys(self) -> Iterator[str]:
        for result in map(self.snapshot.result, self.ranks):
            if result.is_commit:
                yield commit_key(result.repo or "", result.id)
            else:
                yield f"thread {result.id}"

    def copies(
        self, holdings: Sequence[Holding], progress: Progress
    ) -> Iterator[tuple[Copy, list[Origin]]]:
        with Store(self.snapshot.folder) as store:
            for holding in tracked(holdings, progress):
                yield store.read(holding.number), holding.origins


def tracked(items: Sequence[T], progress: Progress, step: str = "Exporting") -> Iterator[T]:
    for done, item in enumerate(items):
        progress(step, done, len(items))
        yield item
    progress(step, len(items), len(items))


def _permalinks(holding: Holding) -> set[str]:
    return {origin.permalink for origin in holding.origins if origin.permalink}
