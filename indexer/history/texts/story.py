"""Tell a text's trail and ending as a `History`.

Paired lines propose what a name became. A tree decides whether it has ended and whether its
successor exists. With no tree, the answer says what the diffs show and what they may hide.
"""

from __future__ import annotations

from collections import Counter
from itertools import islice
from typing import TYPE_CHECKING

from indexer.formatting import counted
from indexer.history.texts.endings import (
    MANY_LINES,
    STRAY_SHARE,
    Ending,
    find_ending,
    is_callers_choice,
    is_evident,
    successor_in,
    unread_option,
)
from indexer.history.texts.holders import Holders
from indexer.history.texts.milestones import ending_events, milestones
from indexer.history.texts.spelling import Spelling
from indexer.history.texts.trail import Trail
from indexer.history.trunk import Trunk, trunks
from indexer.history.views import Event, History
from indexer.history.wording import by, coverage, day_of, unseen
from indexer.index.snapshot import Snapshot
from indexer.limits import MAX_HISTORY_CHAIN, MAX_HISTORY_CHANGES
from indexer.terms.names import fold

if TYPE_CHECKING:
    from indexer.code.tree import Tree

# The commits that are searched for a name's usual case.
SAMPLED_COMMITS = 20

Use = tuple[str, str]  # a path and a line


def text_history(
    snapshot: Snapshot,
    text: str,
    tree: Tree | None,
    *,
    changes: int = MAX_HISTORY_CHANGES,
    repo: str | None = None,
) -> History:
    """Return the history of an identifier, or of several joined by `.` or `::`.

    With a `tree`, it is told as of that commit. Without one, `repo` may name the repository.
    `changes` is how many of the latest `changed` events to list.
    """
    name = Spelling(text)
    trail = _first_trail(snapshot, name, tree, repo)
    if trail is None and (usual := _usual_case(snapshot, name)):
        name = Spelling(usual)
        trail = _first_trail(snapshot, name, tree, repo)
    found = History(name=name.text, kind="symbol", summary="", events=[])
    found.repo, found.at = (tree.repo, tree.commit) if tree else (repo, None)
    if trail is None:
        return _never_changed(snapshot, found, _uses(tree, name))
    found.repo, found.stopped = trail.trunk.repo, trail.stopped
    _Telling(found, tree).tell(trail, changes)
    return found


class _Telling:
    """Fills in a history, following the name from one successor to the next."""

    def __init__(self, history: History, tree: Tree | None) -> None:
        self._history = history
        self._tree = tree

    def tell(self, trail: Trail, changes: int) -> None:
        history = self._history
        ending = self._ending(trail)
        history.events, history.omitted = milestones(trail, ending, changes)
        if ending:
            self._follow(trail, ending)
        elif self._tree:
            self._stands_in_tree(trail)
        else:
            self._stands_in_mail(trail)
        if trail.stopped:
            since = day_of(trail.steps[-1].commit.time)
            history.caution = f"It is so common that only its changes since {since} were read."

    def _ending(self, trail: Trail) -> Ending | None:
        if self._tree is None:
            ending = find_ending(trail)
            if ending and not ending.successor and _is_used_elsewhere(trail):
                return ending if _in_other_repo(trail, ending) else None
            if ending and not is_evident(trail, ending):
                ending.successor = None
                return (
                    ending
                    if trail.definitions_left <= 0 and _in_other_repo(trail, ending)
                    else None
                )
            return ending
        uses = _uses(self._tree, trail.name)
        if uses and (ending := unread_option(trail, [line for _, line in uses])):
            return ending
        if uses is None or any(trail.name.is_defined_on(line) for _, line in uses):
            return None
        ending = find_ending(trail, len(uses))
        replaced = ending.successor.lines if ending and ending.successor else 0
        if ending is None or len(uses) > STRAY_SHARE * replaced:
            return None
        return None if is_callers_choice(trail, ending) else ending

    def _follow(self, trail: Trail, first: Ending) -> None:
        """Tell each ending from the first on, up to a name that still stands."""
        history = self._history
        fates: list[Event] = []
        ending: Ending | None = first
        new = None
        while ending and len(fates) < MAX_HISTORY_CHAIN:
            last = ending
            events = ending_events(trail, ending)
            history.events += events
            fates.append(fate := events[-1])
            if ending.successor:
                new = ending.successor
                trail = Trail(trail.trunk, Spelling(new.name))
            elif moved := _in_other_repo(trail, ending):
                fate.event, fate.note = "moved", f"to the repository {moved.trunk.repo}"
                trail = moved
            else:
                break
            ending = self._ending(trail)
            if ending and ending.step.ordinal >= last.step.ordinal:
                # What ended before callers turned to it was something else of that name.
                ending = (
                    None if ending.step.ordinal > last.step.ordinal and last.successor else ending
                )
                break
        is_there = ending is None and (not self._tree or _uses(self._tree, trail.name) != [])
        history.summary = f"In {history.repo}, " + "; ".join(map(_fate, fates)) + "."
        history.verified = self._tree is not None
        if is_there:
            is_same = all(fate.event != "removed" for fate in fates)
            history.state = "present" if not new else "renamed" if is_same else "removed"
            history.current = new.written if new else None
            history.summary += f" Write {new.written} now." if new else ""
            if not self._tree and trail.has_definition:
                gaps = Holders(trail).gaps()
                history.caution = unseen(gaps, f"the file that defines {trail.name.text}")
            return
        history.state = "removed"
        if last.step.commit.partial and not last.successor:
            history.caution = "Its diff was cut, which may hide a replacement."
        else:
            history.summary += " No replacement was seen." if not last.successor else ""
            history.summary += f" {trail.name.text} has gone too." if last.successor else ""

    def _stands_in_tree(self, trail: Trail) -> None:
        history, name = self._history, trail.name
        uses = _uses(self._tree, name)
        if uses == []:
            last = by(trail.steps[0].commit)
            history.summary = (
                f"Whether {name.text} still works is not known. No line of {history.repo} spells"
                f" it now, and one was last changed {last}."
            )
            return
        history.state, history.verified = "present", True
        history.summary = _in_use(name, history.repo, uses) + self._migration(trail)

    def _stands_in_mail(self, trail: Trail) -> None:
        history, text = self._history, trail.name.text
        holders = Holders(trail)
        drop = next((step for step in trail.steps if step.definitions_lost), None)
        drop = drop if drop and drop.definitions_lost > 0 else None
        # After cut diffs, a definition that was not seen to go proves little.
        is_defined = trail.has_definition and holders.files and not (drop and trail.is_cut)
        if is_defined:
            [(path, _)] = holders.files.most_common(1)
            seen = f"{text} was last seen defined in {history.repo}, in {path}."
        else:
            seen = f"A line with {text} was last changed {by(trail.steps[0].commit)}."
            seen += f" A definition went {by(drop.commit)}." if drop else ""
        history.caution = unseen(holders.gaps(), f"a file that has {text}")
        if is_defined and not history.caution:
            history.state, history.summary = "present", seen
        else:
            doubt = f"Mail alone does not tell whether {history.repo} still has {text}."
            history.summary = f"{history.caution or doubt} {seen}"
        history.summary += self._migration(trail)

    def _migration(self, trail: Trail) -> str:
        """Tell of the commit that replaced most of the lines of a name which stayed."""
        step = max(trail.steps, key=lambda each: each.lost)
        least = max(MANY_LINES, trail.lines_before(step.ordinal) / 2)
        new = successor_in(trail, step) if step.lost >= least and not trail.stopped else None
        if new is None or new.lines < least:
            return ""
        [event] = ending_events(trail, Ending(step, new))
        event.event, event.note = "changed", "most uses were replaced"
        others = [each for each in self._history.events if each.commit != event.commit]
        self._history.events = sorted([*others, event], key=lambda each: each.date or "")
        return f" Most of its uses became {new.name} {by(step.commit)}."


def _uses(tree: Tree | None, name: Spelling) -> list[Use] | None:
    """Return the lines of code in a tree that have a name, or None if they are too many to list."""
    from indexer.code.tree import MAX_USES

    found = []
    for each in tree.with_submodules if tree else ():
        lines = each.uses(name.text)
        if len(lines) == MAX_USES:
            return None
        found += [(path, line) for path, _, line in lines if name.is_used_on(path, line)]
    return found


def _in_use(name: Spelling, repo: str | None, uses: list[Use] | None) -> str:
    if uses is None:
        return f"{name.text} is in wide use in {repo}."
    path, _ = max(uses, key=lambda use: name.is_defined_on(use[1]))
    where = f"{counted(len(uses), 'line')} of {repo}"
    return f"{name.text} is on {where}, {'such as ' * (len(uses) > 1)}in {path}."


def _never_changed(snapshot: Snapshot, found: History, uses: list[Use] | None) -> History:
    if uses != []:
        found.state, found.verified = "present", True
        found.summary = _in_use(Spelling(found.name), found.repo, uses)
        return found
    if found.at:
        found.summary = (
            f"No line of code in {found.repo} spells {found.name} up to {found.at[:10]}."
        )
        return found
    found.summary = f"No changed line of source code has {found.name}{coverage(snapshot)}."
    if snapshot.partial_commits:
        cut = counted(snapshot.partial_commits, "commit")
        found.summary += f" It may be in the {cut} whose diffs were cut."
    return found


def _first_trail(
    snapshot: Snapshot, name: Spelling, tree: Tree | None, repo: str | None
) -> Trail | None:
    """Read the tree's repository; else the first that defines the name, or that uses it most."""
    lines = [Trunk.of(snapshot, tree)] if tree else trunks(snapshot, name.rows(snapshot))
    using = None
    for trunk in lines:
        if repo is None or fold(repo) == fold(trunk.repo):
            trail = Trail(trunk, name)
            if trail.has_definition or (trail.stopped and trail.steps):
                return trail
            using = using or (trail if trail.steps else None)
    return using


def _in_other_repo(trail: Trail, ending: Ending) -> Trail | None:
    """Return the name's trail in another repository that gained the very definition that went."""
    snapshot, gone = trail.trunk.snapshot, set(ending.step.definitions_removed)
    for trunk in trunks(snapshot, trail.name.rows(snapshot)) if gone else ():
        if fold(trunk.repo) != fold(trail.trunk.repo):
            other = Trail(trunk, trail.name)
            if any(gone.intersection(step.definitions_added) for step in other.steps):
                return other
    return None


def _is_used_elsewhere(trail: Trail) -> bool:
    """Tell whether another repository, which may be a submodule, was seen to keep the name."""
    snapshot = trail.trunk.snapshot
    return any(
        fold(trunk.repo) != fold(trail.trunk.repo) and Trail(trunk, trail.name).lines_left > 0
        for trunk in trunks(snapshot, trail.name.rows(snapshot))
    )


def _usual_case(snapshot: Snapshot, name: Spelling) -> str | None:
    """Return how code writes a name that was typed all in one case. Mixed case is meant."""
    if not (name.text.islower() or name.text.isupper()):
        return None
    rows, folded = name.rows(snapshot), Spelling(fold(name.text))
    cases: Counter[str] = Counter()
    for trunk in trunks(snapshot, rows)[:1]:
        for change in islice(trunk.changes(rows), SAMPLED_COMMITS):
            diff = trunk.diff(change.files[0][1])
            cases.update(diff[slice(*each.span())] for each in folded.pattern.finditer(fold(diff)))
    return max(sorted(cases), key=cases.__getitem__, default=None)


def _fate(event: Event) -> str:
    if event.event == "moved":
        return f"{event.name} likely moved {event.note} {by(event)}"
    if event.event == "renamed":
        return f"{event.name} was likely renamed to {event.to} {by(event)}"
    removed = f"{event.name} was {'likely ' * (event.likely and not event.to)}removed {by(event)}"
    if event.to:
        return f"{removed}, likely in favour of {event.to}"
    return f"{removed}: {event.note}" if event.note else removed
