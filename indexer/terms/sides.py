"""The names on a diff's removed and its added lines."""

from itertools import filterfalse

from indexer.parse.hunks import changed_text
from indexer.terms.markup import is_anchor_hash, is_layout, visible_text
from indexer.terms.names import names


def side_names(diff: str, *, markup: bool) -> tuple[set[str], set[str]]:
    """In generated markup they are those written and those seen, less coordinates and hashes."""
    removed, added = changed_text(diff)
    read = _markup_names if markup else names
    return read(removed), read(added)


def _markup_names(lines: str) -> set[str]:
    found = set(filterfalse(is_layout, names(lines)))
    found.update(filterfalse(is_anchor_hash, names(visible_text(lines))))
    return found
