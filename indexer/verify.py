"""Check the store and the mirrors against their checksums, and the index against the store."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing

import msgspec

from indexer.code.checksums import mirror_faults
from indexer.code.mirror import mirrors
from indexer.code.symbol_table import SymbolTable, table_path
from indexer.damaged_copies import describe_damaged
from indexer.errors import IndexUnusable
from indexer.folder import DataFolder
from indexer.index.rows import MailRow, Result
from indexer.index.snapshot import Snapshot
from indexer.parse.readers import parse_copy
from indexer.progress import Progress, no_progress, tracked
from indexer.store.database import is_damage
from indexer.store.store import Store

_AT_ONCE = 200


def store_problems(folder: DataFolder, progress: Progress = no_progress) -> Iterator[str]:
    """Raises `StoreError` if there is no store. Damaged copies are noted for the next crawl."""
    with Store(folder, create=False) as store:
        try:
            for (found,) in store.db.execute("PRAGMA integrity_check").fetchall():
                if found != "ok":
                    yield f"The store is damaged: {found}"
            numbers = tracked(store.numbers(), progress, "Checking the store")
            yield from describe_damaged(folder, store.find_damaged(numbers))
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            yield f"The store is damaged: {error}"
    yield from mirror_faults(mirrors(folder).values(), progress).values()


def index_problems(folder: DataFolder, progress: Progress = no_progress) -> list[str]:
    """Return a message for each fault in the index. Rebuilding it cures them all."""
    try:
        snapshot = Snapshot.open(folder)
        found = snapshot.problems() or list(_disagreements(snapshot, progress))
        for path in folder.derived.glob(table_path(folder, "*").name):
            with closing(SymbolTable(path)) as table:
                found += table.problems()
        return found
    except (IndexUnusable, msgspec.DecodeError) as error:
        return [str(error)]


def _disagreements(snapshot: Snapshot, progress: Progress) -> Iterator[str]:
    layout = snapshot.layout
    used: set[int] = set()
    for start in range(0, len(layout), _AT_ONCE):
        progress("Checking the index", start, len(layout))
        ordinals = range(start, min(start + _AT_ONCE, len(layout)))
        for ordinal, result in zip(ordinals, snapshot.results(ordinals), strict=True):
            if not isinstance(result, Result) or result.rows != layout.rows(ordinal):
                yield f"the catalog and Whoosh disagree on row {layout.cover[ordinal]}"
                continue
            used.update(source.copy for source in result.sources)
            used.update(r.source.copy for r in snapshot.rows(result.rows) if isinstance(r, MailRow))
    progress("Checking the index", len(layout), len(layout))
    if len(snapshot.postings.column("documents")) != len(layout) + layout.count.sum():
        yield "Whoosh has another number of documents than the catalog has rows"
    with snapshot.store() as store:
        reached = {copy for at, copy, _ in store.arrivals(0, -1) if at <= snapshot.position}
        for number in sorted(used - reached - set(store.numbers())):
            yield f"the index points to copy {number}, which is not stored"
        for number in sorted(reached - used):
            if _should_be_indexed(store, number):
                yield f"copy {number} is stored but not indexed"


def _should_be_indexed(store: Store, number: int) -> bool:
    """Releases are no results, and a page or a twin may have lost to a better copy."""
    links = [origin.permalink for origin in store.origins(number) if origin.permalink]
    if any(len(store.with_permalink(link)) > 1 for link in links):
        return False
    copy = store.read(number)
    return copy.form != "page" and bool(parse_copy(copy.form, copy.data).mails)
