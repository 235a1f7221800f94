"""Find the words that differ between a removed line and the added line that replaces it."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate

from indexer.parse.line_pairs import partners
from indexer.parse.records import Span

_TOKEN = re.compile(r"\w+|\s+|.")
# Both keep the work linear: a line looks only this far for its partner, and differences longer
# than this many tokens are marked as one stretch.
LOOKAHEAD = 6
MOST_ALIGNED = 60


def changed_words(removed: Sequence[str], added: Sequence[str]) -> list[list[Span]]:
    """The marks of each removed line, and then of each added line, in one block of changes."""
    marks: list[list[Span]] = [[] for _ in range(len(removed) + len(added))]
    for old, new in partners(removed, added, range(len(removed)), LOOKAHEAD):
        if not marks[len(removed) + new]:
            marks[old], marks[len(removed) + new] = differences(removed[old], added[new])
    return marks


def differences(old: str, new: str) -> tuple[list[Span], list[Span]]:
    """What to mark in each line: nothing, if they have too little in common for marks to help."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    runs = _differing_runs(before, after)
    old_marks = _spans(old, before, [run[:2] for run in runs])
    new_marks = _spans(new, after, [run[2:] for run in runs])
    kept = len(old.strip()) - sum(end - start for start, end in old_marks)
    shorter = min(len(old.strip()), len(new.strip()))
    only_spacing = old.split() == new.split()
    return (old_marks, new_marks) if only_spacing or kept * 4 >= shorter > 0 else ([], [])


def _differing_runs(before: list[str], after: list[str]) -> list[tuple[int, int, int, int]]:
    head = _shared_start(before, after)
    tail = _shared_start(before[head:][::-1], after[head:][::-1])
    old, new = before[head : len(before) - tail], after[head : len(after) - tail]
    if len(old) == len(new):
        places = [at for at, (a, b) in enumerate(zip(old, new, strict=True), head) if a != b]
        if len(places) * 3 <= len(old) + 2:
            return [(at, at + 1, at, at + 1) for at in places]
    if min(len(old), len(new)) < 3 or max(len(old), len(new)) > MOST_ALIGNED:
        return [(head, head + len(old), head, head + len(new))]
    steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [(head + a, head + b, head + c, head + d) for tag, a, b, c, d in steps if tag != "equal"]


def _shared_start(before: list[str], after: list[str]) -> int:
    unequal = (at for at, (a, b) in enumerate(zip(before, after, strict=False)) if a != b)
    return next(unequal, min(len(before), len(after)))


def _spans(line: str, tokens: list[str], runs: list[tuple[int, int]]) -> list[Span]:
    """Runs of tokens as stretches of the line, joined across a single space or sign."""
    offsets = [0, *accumulate(map(len, tokens))]
    spans: list[Span] = []
    for first, last in runs:
        start, end = offsets[first], offsets[last]
        if start == end:
            continue
        if spans and start - spans[-1][1] <= 1 and not line[start - 1].isalnum():
            start = spans.pop()[0]
        spans.append((start, end))
    return spans
