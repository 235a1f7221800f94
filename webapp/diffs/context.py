"""Show more of a file than the few unchanged lines that a diff has around each change."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from indexer.errors import BadInput
from indexer.parse.hunks import Hunk, Line

# Lines that one step uncovers.
STEP = 20
MOST_RANGES = 200
# Fewer lines than this take no more room than the link that would uncover them.
FEWEST_HIDDEN = 3

_RANGE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")


class Stretch(Hunk, frozen=True):
    """Consecutive lines of a file whose whole text is known. The last stretch may have none."""

    hidden: range  # the unchanged lines just above it, by their new numbers


def read_ranges(text: str) -> list[range]:
    """Return the lines that `10-29,55-74` names. Raises `BadInput` for any other form."""
    found = [_RANGE.fullmatch(piece) for piece in text.split(",") if piece]
    if not all(found) or len(found) > MOST_RANGES:
        raise BadInput(f"“open” must be at most {MOST_RANGES} ranges of lines, like 10-29,55-74.")
    return [range(int(each[1]), int(each[2]) + 1) for each in found if each]


def write_ranges(ranges: Iterable[range]) -> str:
    """Return the shortest text from which `read_ranges` reads the same lines."""
    merged: list[range] = []
    for each in sorted(filter(None, ranges), key=lambda lines: lines.start):
        if merged and each.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, each.stop))
        else:
            merged.append(each)
    return ",".join(f"{each.start}-{each[-1]}" for each in merged)


def widened(
    hunks: Sequence[Hunk], text: Sequence[str], opened: Sequence[range]
) -> list[Stretch] | None:
    """Return the hunks together with the `opened` lines of the new file, whose lines are `text`.

    Returns None unless the hunks are a whole and exact diff of that text.
    """
    stretches = [Stretch("", "", [], range(1, 1))]

    def add_unchanged(numbers: range, shift: int) -> None:
        wanted = [numbers] if len(numbers) < FEWEST_HIDDEN else opened
        shown = {n for each in wanted for n in _overlap(each, numbers)}
        for is_shown, group in groupby(numbers, shown.__contains__) if shown else ():
            run = list(group)
            if is_shown:
                stretches[-1].lines.extend(Line(" ", text[n - 1], n + shift, n) for n in run)
            else:
                stretches.append(Stretch("", "", [], range(run[0], run[-1] + 1)))
        if numbers and not shown:
            stretches.append(Stretch("", "", [], numbers))

    old = new = 1
    for hunk in hunks:
        olds = [line.old for line in hunk.lines if line.old is not None]
        news = {line.new: line.text for line in hunk.lines if line.new is not None}
        if not olds or not news or (first := min(news)) < new or olds[0] - old != first - new:
            return None
        if list(news.values()) != list(text[first - 1 : max(news)]):
            return None
        add_unchanged(range(new, first), old - new)
        if not stretches[-1].lines:
            # Once lines above it are shown, a heading may name a definition that is below them.
            stretches[-1] = Stretch("", hunk.heading, [], stretches[-1].hidden)
        stretches[-1].lines.extend(hunk.lines)
        old, new = olds[-1] + 1, max(news) + 1
    add_unchanged(range(new, len(text) + 1), old - new)
    return [stretch for stretch in stretches if stretch.lines or stretch.hidden]


def steps(stretch: Stretch) -> list[tuple[str, range]]:
    """Return the ways to uncover the lines above a stretch, each with its label."""
    hidden = stretch.hidden
    ways = []
    if len(hidden) > STEP and hidden.start > 1:
        ways.append((f"↓ {STEP} more", hidden[:STEP]))
    if len(hidden) > STEP and stretch.lines:
        ways.append((f"↑ {STEP} more", hidden[-STEP:]))
    return [*ways, (f"Show {len(hidden):,} line{'s' * (len(hidden) > 1)}", hidden)]


def _overlap(one: range, other: range) -> range:
    return range(max(one.start, other.start), min(one.stop, other.stop))
