"""Complete a symbol, offering only names that exist or existed."""

import re
from collections import Counter, defaultdict
from functools import reduce
from operator import and_
from typing import TYPE_CHECKING

from pyroaring import BitMap

from indexer.index.snapshot import Snapshot
from indexer.limits import MEGABYTE
from indexer.search.plan.row_text import SIDES, RowText
from indexer.search.suggest import commonest, spelled_symbols
from indexer.search.views import Completion
from indexer.terms.names import NAME, QUALIFIED_NAME, fold

if TYPE_CHECKING:
    from indexer.code.members import Members

# How much is read to find a qualified name of which the code says nothing.
DIFFS_READ = 200
TEXT_READ = 2 * MEGABYTE
# And how much only to rank the names that the code gives.
DIFFS_TO_RANK = 50

_QUALIFIED = re.compile(rf"({QUALIFIED_NAME})(\.|::)(\w*)")


def complete_symbols(snapshot: Snapshot, prefix: str, limit: int = 10) -> list[Completion]:
    """Return the commonest names that complete a prefix's last part.

    A scope's members come from the mirrors' code, or else from the changed lines that spell them.
    A count is of the file diffs whose changed lines have every part of the name.
    """
    prefix = prefix.rstrip("*")
    if NAME.fullmatch(prefix):
        return _unqualified(snapshot, prefix, limit)
    if not (typed := _QUALIFIED.fullmatch(prefix)):
        return []
    scope, separator, start = typed.groups()
    rows = reduce(and_, (_changing(snapshot, part) for part in NAME.findall(scope)))
    defined = _defined(snapshot, scope, separator, start)
    seen = _seen(snapshot, scope + separator, start, rows, DIFFS_TO_RANK if defined else DIFFS_READ)
    names = defined or seen
    counts = {name: rows.intersection_cardinality(_changing(snapshot, name)) for name in names}
    return [
        Completion(
            scope + separator + name,
            counts[name],
            gone=name in defined and not any(exists() for exists in defined[name]),
        )
        # Counts alone would favour the members that are common words.
        for name in sorted(counts, key=lambda name: (-seen[name], -counts[name], name))[:limit]
    ]


def _changing(snapshot: Snapshot, name: str) -> BitMap:
    return BitMap.union(*(snapshot.postings.rows(side, fold(name)) for side in SIDES))


def _defined(snapshot: Snapshot, scope: str, separator: str, start: str) -> "Members":
    # Imported late, as every search imports this module.
    from indexer.code.codebase import codebases
    from indexer.code.members import members

    found: Members = defaultdict(list)
    for codebase in codebases(snapshot.folder).values():
        for name, checks in members(codebase, scope, separator, start).items():
            found[name] += checks
    return found


def _seen(snapshot: Snapshot, lead: str, start: str, rows: BitMap, most: int) -> Counter[str]:
    """What follows `lead` on changed lines, and in how many of an even spread of some rows."""
    if start:
        starting = (snapshot.postings.rows_starting(side, fold(start)) for side in SIDES)
        rows = rows & BitMap.union(*starting)
    following = re.compile(rf"(?<!\w){re.escape(lead)}(?=\w)((?i:{re.escape(start)})\w*)")
    records = snapshot.rows(list(rows[:: len(rows) // most + 1]))
    found, read = Counter[str](), 0
    for record in sorted(records, key=lambda each: each.size):
        texts = RowText(snapshot, record)
        lines = (text for side in SIDES for text in texts.at(side) if lead in text)
        found.update({name for text in lines for name in following.findall(text)})
        if (read := read + record.size) > TEXT_READ:
            break
    return found


def _unqualified(snapshot: Snapshot, start: str, limit: int) -> list[Completion]:
    """Any identifier of a changed line, since keyword arguments and options are sought too."""
    from indexer.code.codebase import codebases
    from indexer.code.members import is_defined

    weights = snapshot.postings.terms("removed", fold(start))
    weights.update(snapshot.postings.terms("added", fold(start)))
    likeliest = commonest(weights, limit * 2)
    spelled = sorted(spelled_symbols(snapshot, likeliest), key=lambda n: (-n.count, n.value))
    family = codebases(snapshot.folder).values()
    completions = []
    for each in spelled[:limit]:
        name = _as_typed(start, each.value)
        is_known = any(codebase.symbols(name) for codebase in family) if family else name.isalpha()
        name = name if is_known else each.value
        keys = [(codebase.head, key) for codebase in family for key in codebase.symbols(name)]
        # A plain word lives on as a local name or in prose after its definitions have gone.
        is_word = name.isalpha() and name.islower()
        gone = bool(keys) and not is_word and not any(is_defined(*pair) for pair in keys)
        completions.append(Completion(name, each.count, gone))
    return completions


def _as_typed(typed: str, name: str) -> str:
    """`NDArr` means `NDArray`, even if the diffs that were read have only `ndarray`."""
    return typed + name[len(typed) :] if name.islower() and not typed.isupper() else name
