"""The history of a name, and the answer that stands above a search's results."""

import re

from msgspec.structs import replace

from indexer.errors import QueryError
from indexer.history.views import History, Kind
from indexer.index.snapshot import Snapshot
from indexer.search.query import Query

ANSWER_EVENTS = 5

_NUMBER = re.compile(r"#?(\d{1,9})", re.ASCII)
_SYMBOL = re.compile(r"[^\W\d]\w*(?:(?:\.|::)\w+)*")


def history(snapshot: Snapshot, name: str, kind: Kind | None = None) -> History:
    """Without a `kind`, the name's form decides."""
    name = name.strip()
    number = _NUMBER.fullmatch(name)
    if kind == "pr" and not number:
        raise QueryError(f"{name} is not a pull request's number, such as #18049.")
    if number and kind in (None, "pr"):
        from indexer.history.pulls import pull_history

        return pull_history(snapshot, int(number[1]))
    kind = kind or ("path" if "/" in name else "symbol")
    return History(name=name, kind=kind, summary=f"No step of {name} was found.", events=[])


def answer(snapshot: Snapshot, query: Query) -> History | None:
    """The few events that settle a query about one symbol, pull request or path."""
    for term in query.terms():
        if term.qualifier == "pr":
            found = history(snapshot, term.value, "pr")
            return replace(found, events=found.events[-ANSWER_EVENTS:])
    return None
