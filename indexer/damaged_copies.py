"""Name a damaged copy so that a person can find the mail, and say how to mend it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from indexer.errors import DamagedCopy, IndexUnusable
from indexer.folder import DataFolder
from indexer.formatting import iso_time
from indexer.index.rows import CopyRef, MailRow
from indexer.index.snapshot import Snapshot
from indexer.parse.readers import parse_copy
from indexer.store.store import Store

_AT_ONCE = 500


def describe_damaged(folder: DataFolder, numbers: Sequence[int]) -> list[str]:
    """Return a line that identifies each damaged copy, from its origins and the index."""
    if not numbers:
        return []
    indexed: dict[int, str] = {}
    with suppress(IndexUnusable):
        sources = _indexed_sources(Snapshot.open(folder))
        indexed = {source.copy: _name(source, t) for source, t in sources if source.copy in numbers}
    with Store(folder, create=False) as store:
        return [_describe(store, number, indexed.get(number)) for number in numbers]


def _indexed_sources(snapshot: Snapshot) -> Iterator[tuple[CopyRef, str]]:
    """Every copy that a result was made from, with a title for it."""
    ordinals = range(len(snapshot.layout))
    for start in ordinals[::_AT_ONCE]:
        for result in snapshot.results(ordinals[start : start + _AT_ONCE]):
            if result.is_commit:
                title = f'commit {result.id[:10]} of {result.repo}, "{result.subject}"'
                yield from ((source, title) for source in result.sources)
            else:
                mails = [row for row in snapshot.rows(result.rows) if isinstance(row, MailRow)]
                yield from ((mail.source, f'"{mail.subject}"') for mail in mails)


def _name(source: CopyRef, title: str) -> str:
    return f"{title}, Message-ID {source.message_id}" if source.message_id else title


def _describe(store: Store, number: int, name: str | None) -> str:
    crawled = [origin for origin in store.origins(number) if origin.archive]
    links = sorted({f"{o.archive}/thread/{o.permalink}" for o in crawled if o.permalink})
    times = sorted({f"sent to {o.list} at {iso_time(o.epoch)}" for o in crawled if o.epoch})
    facts = [*filter(None, [name]), *times, *links] or [_neighbour(store, number)]
    if crawled:
        cure = "The next crawl fetches it again."
    else:
        cure = "Import it or a backup again. What came from git is read again by a crawl or `fill`."
    return f"Copy {number} is damaged: {', '.join(facts)}. {cure}"


def _neighbour(store: Store, number: int) -> str:
    """For imported mail that no index remembers, all that is left is its place in the order."""
    numbers = store.numbers()
    place = numbers.index(number)
    for side, others in ("after", numbers[:place][-1:]), ("before", numbers[place + 1 :][:1]):
        with suppress(DamagedCopy):
            for copy in map(store.read, others):
                for mail in parse_copy(copy.form, copy.data).mails:
                    return f'it was stored just {side} "{mail.subject}"'
    return "nothing else is known of it"
