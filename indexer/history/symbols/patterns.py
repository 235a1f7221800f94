"""How a commit respelled other names, which tells what one that it rewrote as well has become."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from indexer.code.outline import SymbolKind
from indexer.code.symbols import Key
from indexer.code.tree import Tree

_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|.")

Pieces = tuple[str, ...]


def respellings(tree: Tree, key: Key, text: str, least: int) -> list[str]:
    """`text` as the tree's commit respelled the names of at least `least` other symbols than `key`.

    The commonest pattern comes first.
    """
    patterns = tree.remember("patterns", lambda: _patterns(tree))
    pieces = _pieces(text)
    found: Counter[str] = Counter()
    for start, piece in enumerate(pieces):
        for (old, new), examples in patterns.get(piece, {}).items():
            if pieces[start : (end := start + len(old))] == old:
                respelled = "".join(pieces[:start] + new + pieces[end:])
                found[respelled] += len(examples) - (key.name in examples)
    return [each for each, examples in found.most_common() if examples >= least]


def _patterns(tree: Tree) -> dict[str, dict[tuple[Pieces, Pieces], set[str]]]:
    """By its first piece, each run that a commit replaced, with its new form and the names."""
    number = tree.codebase.numbers.get(tree.commit)
    patterns: dict[str, dict[tuple[Pieces, Pieces], set[str]]] = {}
    for keys in tree.codebase.table.renames_in(number) if number is not None else ():
        texts = (key.name if key.kind is SymbolKind.REGISTERED else key.leaf for key in keys)
        old, new = _difference(*map(_pieces, texts))
        if old:
            patterns.setdefault(old[0], {}).setdefault((old, new), set()).add(keys[0].name)
    return patterns


def shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    """How many first items two lists have in common."""
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _pieces(text: str) -> Pieces:
    return tuple(_PIECE.findall(text))


def _difference(old: Pieces, new: Pieces) -> tuple[Pieces, Pieces]:
    """Two names without the start and end that they share. The old one keeps a word at least."""
    start = shared_start(old, new)
    end = shared_start(old[start:][::-1], new[start:][::-1])
    while not "".join(old[start : len(old) - end]).strip("_.") and (start or end):
        start, end = (start, end - 1) if end else (start - 1, end)
    return old[start : len(old) - end], new[start : len(new) - end]
