"""The names on a diff's removed and its added lines."""

from itertools import filterfalse

from indexer.parse.hunks import headings_of, plain_hunks, sides_of
from indexer.terms.markup import is_anchor_hash, is_layout, visible_text
from indexer.terms.names import names


def diff_names(diff: str, *, markup: bool) -> tuple[set[str], set[str], set[str]]:
    """On the removed lines, the added lines and the hunks' headings.

    In generated markup they are those written and those seen, less coordinates and hashes.
    """
    hunks = plain_hunks(diff)
    removed, added = map(_markup_names if markup else names, sides_of(hunks))
    return removed, added, names(" ".join(headings_of(hunks)))


def _markup_names(lines: str) -> set[str]:
    found = set(filterfalse(is_layout, names(lines)))
    found.update(filterfalse(is_anchor_hash, names(visible_text(lines))))
    return found
