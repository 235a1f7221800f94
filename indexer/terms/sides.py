"""The searchable text of a diff: its removed and its added lines."""

from itertools import filterfalse

from indexer.parse.hunks import changed_text
from indexer.terms.markup import is_anchor_hash, is_layout, visible_text
from indexer.terms.names import names


def side_texts(diff: str, *, markup: bool) -> tuple[str, str]:
    """Removed and added lines. Generated markup is there twice: as written, then as seen."""
    removed, added = changed_text(diff)
    if markup:
        return f"{removed}\n{visible_text(removed)}", f"{added}\n{visible_text(added)}"
    return removed, added


def side_names(diff: str, *, markup: bool) -> tuple[set[str], set[str]]:
    """The names in `side_texts`, less the coordinates and hashes of generated markup."""
    removed, added = changed_text(diff)
    read = _markup_names if markup else names
    return read(removed), read(added)


def _markup_names(lines: str) -> set[str]:
    found = set(filterfalse(is_layout, names(lines)))
    found.update(filterfalse(is_anchor_hash, names(visible_text(lines))))
    return found
