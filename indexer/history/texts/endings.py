"""Find the commit that ended a name, and what took its place."""

import re
from collections.abc import Iterator

from msgspec import Struct

from indexer.history.texts.holders import Holders
from indexer.history.texts.pairing import is_alike
from indexer.history.texts.spelling import Spelling
from indexer.history.texts.trail import TextStep, Trail
from indexer.history.texts.votes import alias_target, announced, proposals
from indexer.history.views import Evidence
from indexer.index.rows import FileRow

# Lines that outlive a name are strays if they are at most this share of those that went.
STRAY_SHARE = 0.1
# Branches that were written before a name went bring it back on at most this share of its lines.
LATE_SHARE = 0.25
# With no definition to go by, this many replaced lines are a rename and not a caller's choice.
MANY_LINES = 10

_OPTION = re.compile(r"\w*option\s*\(", re.IGNORECASE)


class Replacement(Struct):
    name: str
    written: str  # with the qualifier that callers give it
    step: TextStep
    lines: int  # that lost the old name in files which gained this one
    is_rename: bool = False  # the same thing under a new name, not just what callers turned to
    by_definition: bool = False
    evidence: Evidence | None = None
    is_stated: bool = False  # by the message or an alias, and not read from paired lines

    @property
    def is_sweeping(self) -> bool:
        return self.lines >= MANY_LINES


class Ending(Struct):
    step: TextStep
    successor: Replacement | None


def find_ending(trail: Trail, left: int = 0) -> Ending | None:
    """Return where the name ended, if it has. `left` is how many lines are known to remain.

    It ends with its definition. With none in sight, it ends with the commit that replaced more
    lines than have had it since, so that a stray line which went later does not take the blame.
    """
    last = dropped = best = None
    later = left
    for step in trail.steps:
        if step.definitions_lost < 0:
            break
        if step.lost > 0:
            last = last or step
            dropped = dropped or (step if step.definitions_lost else None)
            new = successor_in(trail, step) if step.lost >= later or step is dropped else None
            if new and (new.lines >= later or (step is dropped and not best)):
                if step.definitions_lost and (
                    new.by_definition or new.is_stated or new.is_sweeping
                ):
                    return Ending(step, new)
                best = new if best is None or _outweighs(trail, new, best) else best
        later += max(step.removed, step.added)
    if best and not (dropped and dropped.ordinal < best.step.ordinal):
        return Ending(best.step, best)
    return Ending(dropped or last, best) if last else None


def unread_option(trail: Trail, lines: list[str]) -> Ending | None:
    """Return where a CMake option lost its declaration, if the `lines` left only set it."""
    if not all(line.lstrip().startswith(f"set({trail.name.text} ") for line in lines):
        return None
    dropping = (step for step in trail.steps if any(map(_OPTION.match, step.definitions_removed)))
    return next((Ending(step, successor_in(trail, step)) for step in dropping), None)


def _outweighs(trail: Trail, earlier: Replacement, later: Replacement) -> bool:
    """Tell whether a later replacement only cleared up after an earlier one."""
    if Spelling(earlier.name).pattern.search(later.name):  # perhaps with a longer qualifier
        return earlier.lines > later.lines
    has_returned = trail.added_after(earlier.step.ordinal) > 0
    return not has_returned and later.lines <= STRAY_SHARE * earlier.lines


def is_evident(trail: Trail, ending: Ending) -> bool:
    """Tell whether diffs alone show that the name has ended, for when there is no tree."""
    step, new, left = ending.step, ending.successor, trail.lines_left
    gone = step.lost + (new.step.lost if new and new.step is not step else 0)
    if new and step.commit.partial:  # it may have replaced every line
        gone = max(gone, trail.lines_before(step.ordinal))
    if trail.added_after(step.ordinal) > LATE_SHARE * gone or is_callers_choice(trail, ending):
        return False
    # Lines that went in cut diffs are still counted, so then the count proves nothing.
    is_emptied = left <= gone or trail.is_cut
    if new and (new.is_sweeping or new.by_definition):
        is_undefined = step.definitions_lost > 0 or trail.definitions_left <= 0
        return is_emptied and (is_undefined or step.commit.partial)
    if step.definitions_lost > 0:
        is_copied = not trail.is_cut and bool(Holders(trail).files)
        return is_emptied and trail.definitions_left <= 0 and not is_copied
    if step.commit.partial and _may_hide_a_move(trail, step):
        return False
    if trail.name.is_qualified:
        return left <= 0 and not trail.is_cut
    # If more lines went than were seen to come, a cut diff brought some, and may have brought more.
    return trail.is_whole and (left == 0 or (left < 0 and trail.has_definition))


def _may_hide_a_move(trail: Trail, step: TextStep) -> bool:
    """Tell whether a commit's cut diffs add more than half as many lines as they remove."""
    rows = trail.trunk.snapshot.rows(list(step.commit.rows))
    cut = [row for row in rows if isinstance(row, FileRow) and row.partial]
    return 2 * sum(row.added or 0 for row in cut) > sum(row.removed or 0 for row in cut)


def is_callers_choice(trail: Trail, ending: Ending) -> bool:
    """Tell whether code may just have stopped spelling a qualified name that still works.

    Callers of `a.f` can all turn to `a.g` while `f` stays, so a definition of `f` must go too.
    That is not asked of a cut commit, or of a change of scope that no later line has ignored.
    """
    step, new, last = ending.step, ending.successor, trail.name.pieces[-1]
    if not trail.name.is_qualified or trail.is_string or step.definitions_lost > 0:
        return False
    if new and new.is_sweeping:
        is_rescoped = Spelling(new.name).pieces[-1] == last and not trail.added_after(step.ordinal)
        if is_rescoped or step.commit.partial:
            return False
    own = Trail(trail.trunk, Spelling(last), trail.trunk.rows_of(step.ordinal))
    return not any(each.definitions_lost > 0 for each in own.steps)


def successor_in(trail: Trail, step: TextStep) -> Replacement | None:
    """Return the first proposal that the files which lost the old name did gain."""
    for new in _candidates(trail, step):
        spelling = Spelling(new.name)
        for touch in step.touches:
            if (lost := touch.removed - touch.added) > 0:
                lines = spelling.changed_lines(touch.file.path, trail.trunk.diff(touch.file))
                new.lines += max(0, min(lost, sum(1 if sign == "+" else -1 for sign, _ in lines)))
        if new.lines:
            return new
    return None


def _candidates(trail: Trail, step: TextStep) -> Iterator[Replacement]:
    """Yield what the paired lines agree on, then what the message says, then an alias's target."""
    old = trail.name
    losing = [t for t in step.touches if t.removed > t.added and t.file.added != 0]
    losing.sort(key=lambda touch: not touch.definitions_removed)
    diffs = [(touch.index, touch.file.path, trail.trunk.diff(touch.file)) for touch in losing]
    for new in proposals(old.text, diffs):
        if new.share <= 1 / 2 and not new.by_definition:
            continue
        # A single paired line is often chance, so several signs must agree.
        is_same = [
            new.by_definition,
            new.exact >= new.votes / 2,
            is_alike(old.pieces[-1], Spelling(new.name).pieces[-1]),
            _is_fresh(trail, step, Spelling(new.name)),
        ]
        if sum(is_same) + (new.votes > 1) + (new.votes > 3) >= 2 + (new.votes == 1):
            yield Replacement(
                new.name, new.written, step, 0, any(is_same), new.by_definition, new.evidence
            )
    aliased = (alias_target(old.text, line) for line in step.definitions_removed)
    for written in [*announced(old.text, step.commit.text), *filter(None, aliased)]:
        name = written if old.is_qualified else Spelling(written).pieces[-1]
        yield Replacement(name, written, step, 0, is_stated=True)


def _is_fresh(trail: Trail, step: TextStep, name: Spelling) -> bool:
    """Tell whether no earlier diff has a name."""
    trunk = trail.trunk
    ordinals = trunk.snapshot.layout.ordinals(trunk.within(name.rows(trunk.snapshot, "added")))
    return not (ordinals > step.ordinal).any()
