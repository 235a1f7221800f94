"""What an export covers: the results of a query, and the stored copies behind them."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from indexer.index.parsed_copies import commit_key
from indexer.index.snapshot import Snapshot
from indexer.search.query.parser import parse_query
from indexer.search.run.matches import Matches
from indexer.search.search import ordered
from indexer.store.copies import Form, Origin
from indexer.store.store import Store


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
        self.ordinals = ordered(self.matches, self.matches.candidates, 0, None)

    def holdings(self) -> list[Holding]:
        """Return the stored copies behind the results, in order of arrival, up to the snapshot."""
        with Store(self.snapshot.folder, create=False) as store:
            held = holdings_until(store, self.snapshot.position)
        if not self.query:
            return list(held.values())
        wanted = {number for key in self._keys() for number in self.snapshot.linked_copies(key)}
        # Without its better twin, a page would bring back a mail that the twin had replaced.
        links = {link for number in wanted & held.keys() for link in _permalinks(held[number])}
        return [
            each for each in held.values() if each.number in wanted or links & _permalinks(each)
        ]

    def count_without(self, holdings: Sequence[Holding]) -> int:
        """How many of the results have none of these copies behind them."""
        numbers = {each.number for each in holdings}
        return sum(numbers.isdisjoint(self.snapshot.linked_copies(key)) for key in self._keys())

    def _keys(self) -> Iterator[str]:
        for result in map(self.snapshot.result, self.ordinals):
            if result.is_commit:
                yield commit_key(result.repo or "", result.id)
            else:
                yield f"thread {result.id}"


def holdings_until(store: Store, position: int) -> dict[int, Holding]:
    """Every copy that had arrived by a position, by number and in order of arrival."""
    held: dict[int, Holding] = {}
    for number, form, origin in store.origins_until(position):
        held.setdefault(number, Holding(number, form, [])).origins.append(origin)
    return held


def _permalinks(holding: Holding) -> set[str]:
    return {origin.permalink for origin in holding.origins if origin.permalink}
