"""Tell a path's lives, across its moves, as a `History`."""

from __future__ import annotations

from collections import Counter
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct
from pyroaring import BitMap

from indexer.code.symbols import is_installed
from indexer.formatting import counted
from indexer.history.paths.life import PathLife, rows_at
from indexer.history.trunk import Trunk, trunks
from indexer.history.views import Event, History, Namesake
from indexer.history.wording import by, coverage, day_of, unseen
from indexer.index.snapshot import Snapshot
from indexer.limits import MAX_HISTORY_CHAIN, MAX_HISTORY_CHANGES
from indexer.search.plan.paths import clean_path, path_rows
from indexer.terms.names import fold

if TYPE_CHECKING:
    from indexer.code.tree import Tree

# File diffs that are read to find the whole paths with one ending, and how many are offered.
LOCATING_SAMPLE = 300
MAX_NAMESAKES = 10


class Located(NamedTuple):
    trunk: Trunk
    path: str

    def rows(self) -> BitMap:
        return rows_at(self.trunk, self.path)


class Era(Struct):
    """The part of a path's life that belongs to a story, in ordinals."""

    life: PathLife
    since: int  # it begins just after this commit
    until: int | None  # the move or removal that ends it

    def holds(self, ordinal: int) -> bool:
        return (self.until or 0) <= ordinal < self.since


def locate(snapshot: Snapshot, typed: str, tree: Tree | None, repo: str | None) -> list[Located]:
    """Return the whole paths that end as typed, in the tree's repository, in `repo` or in any.

    The very path comes first, in the largest repository that has it, and then the most changed.
    """
    run = clean_path(typed).strip("/")
    exact, rows = (
        path_rows(snapshot, pattern, case=False) - snapshot.flagged("generated")
        for pattern in ("/" + run, run)
    )
    found: Counter[Located] = Counter()
    for trunk in [Trunk.of(snapshot, tree)] if tree else trunks(snapshot, rows):
        if repo and fold(repo) != fold(trunk.repo):
            continue
        own = trunk.within(rows)
        step = len(own) // LOCATING_SAMPLE + 1
        for change in trunk.changes(own[::step] | trunk.within(exact)[:1]):
            for path in (path for _, file in change.files for path in file.paths):
                at = f"/{fold(path)}/".find(f"/{fold(run)}/")
                if at >= 0:
                    found[Located(trunk, path[: at + len(run)])] += step

    def merit(place: Located) -> tuple[int, bool, int]:
        size = len(place.trunk.ordinals) if place.path == run else 0
        return size, place.path.endswith(run), found[place]

    return sorted(found, key=merit, reverse=True)


def path_history(
    snapshot: Snapshot,
    typed: str,
    tree: Tree | None,
    *,
    changes: int = MAX_HISTORY_CHANGES,
    repo: str | None = None,
) -> History:
    """Return the history of a file or directory, given its path or an ending of that.

    With a `tree`, it is told as of that commit. Without one, `repo` may name the repository.
    `changes` is how many edits to list.
    """
    everywhere = locate(snapshot, typed, None, None)
    places = locate(snapshot, typed, tree, repo) if tree or repo else everywhere
    if places:
        found = whole_path_history(*places[0], changes)
        is_included = is_installed(found.name) and not is_installed(typed)
        if is_included and found.current and not is_installed(found.current):
            found.state, found.current = "removed", None
            found.summary += " It can no longer be included."
    else:
        found = History(name=typed, kind="path", summary="", events=[], repo=repo)
        found.summary = f"No commit changed a source file at {typed}{coverage(snapshot)}."
        if tree:
            found.repo, found.at = tree.repo, tree.commit
            found.summary = f"Up to {tree.commit[:10]}, {tree.repo} has had no file at {typed}."
    told = {(found.repo, path) for event in found.events for path in (event.name, event.to)}
    others = [p for p in everywhere if (p.trunk.repo, p.path) not in told][:MAX_NAMESAKES]
    found.others = [Namesake(path, "path", trunk.repo, path) for trunk, path in others]
    return found


def whole_path_history(trunk: Trunk, path: str, changes: int) -> History:
    """Return the history of a whole path. Its own edits are listed before those of other paths."""
    life = PathLife(trunk, path)
    earlier, onward = _earlier(life), _onward(life)
    # A move is an event of both its paths, and is told as the old one's.
    events = {
        ordinal: event
        for stretch in reversed([*earlier, *onward])
        for ordinal, event in stretch.life.events.items()
        if stretch.holds(ordinal)
    }
    edits = [
        (stretch.life, ordinal)
        for stretch in [onward[0], *reversed(earlier), *reversed(onward[1:])]
        for ordinal in reversed(stretch.life.ordinals)
        if stretch.holds(ordinal) and ordinal not in events
    ]
    unread = iter(edits)
    latest = ((ordinal, each.edit(ordinal)) for each, ordinal in unread)
    listed = dict(islice(((ordinal, event) for ordinal, event in latest if event), changes))
    ordered = [event for _, event in sorted((events | listed).items(), reverse=True)]
    found = History(name=path, kind="path", summary="", events=ordered, repo=trunk.repo)
    found.omitted = sum(1 for _ in unread)
    if tree := trunk.tree:
        found.at, found.verified = tree.commit, True
    fates = [each.life.events[each.until] for each in onward if each.until is not None]
    last = onward[-1].life
    what = last.path if fates else "this directory" if life.is_directory else "this file"
    found.caution = unseen(last.gaps(), what)
    if fates:
        found.state = "removed" if fates[-1].event == "removed" else "renamed"
        is_there = tree.exists(fates[-1].to or "") if tree else not found.caution
        found.current = fates[-1].to if is_there else None
        told = f"In {trunk.repo}, {_fates(path, fates, ordered)}"
        found.summary = f"{found.caution} {told}" if found.caution else told
    elif tree and not tree.exists(path):
        found.state = "removed"
        found.summary = f"{trunk.repo} has no {path}, but no indexed commit removes it."
    elif found.caution:
        found.summary = f"{found.caution} Whether {trunk.repo} still has {path} is not known."
    else:
        found.state, found.summary = "present", _survival(trunk, path, ordered)
    return found


def _onward(life: PathLife) -> list[Era]:
    stretches = [Era(life, len(life.trunk.snapshot.layout), life.end)]
    while len(stretches) < MAX_HISTORY_CHAIN and (since := stretches[-1].until) is not None:
        if not (target := life.events[since].to):
            break
        life = PathLife(life.trunk, target)
        # Something else may have taken the path since it moved on, so its first move counts.
        moves = (r for r, e in life.events.items() if r < since and e.to and e.event != "changed")
        end = life.end if life.end is not None and life.end < since else None
        stretches.append(Era(life, since, None if end is None else next(moves, end)))
    return stretches


def _earlier(life: PathLife) -> list[Era]:
    """The paths that it had before, oldest first."""
    stretches: list[Era] = []
    until = -1
    while len(stretches) < MAX_HISTORY_CHAIN:
        arrival = next(iter(life.events), -1)
        if arrival <= until or arrival not in life.sources:
            break
        earlier = PathLife(life.trunk, life.sources[arrival])
        if arrival not in earlier.events or earlier.events[arrival].to != life.path:
            break
        stretches.insert(0, Era(earlier, len(life.trunk.snapshot.layout), arrival))
        life, until = earlier, arrival
    return stretches


def _fates(path: str, fates: list[Event], events: list[Event]) -> str:
    summary = f"{path} " + "; then it ".join(map(_fate, fates)) + "."
    return summary if fates[-1].to else summary + _code_moved(fates[-1].name, events)


def _fate(event: Event) -> str:
    verb = f"was {'likely ' * event.likely}{event.event}" + (f" to {event.to}" if event.to else "")
    is_scattered = event.event == "moved" and not event.to  # its note counts the files
    size = counted(event.support, "file") if event.support > 1 and not is_scattered else None
    facts = "; ".join(filter(None, [size, event.note]))
    return f"{verb} {by(event)}" + (f": {facts}" if facts else "")


def _code_moved(path: str, events: list[Event]) -> str:
    stubs = [
        event for event in events if event.event == "changed" and event.to and event.name == path
    ]
    return f" Most of it went to {stubs[-1].to} {by(stubs[-1])}." if stubs else ""


def _survival(trunk: Trunk, path: str, events: list[Event]) -> str:
    summary = f"{path} is in {trunk.repo}."
    if trunk.tree is None:
        summary = (
            f"{path} is likely still in {trunk.repo}, going by mail up to {day_of(trunk.latest)}."
        )
    if arrivals := [e for e in events if e.to == path or (e.event == "added" and e.name == path)]:
        last = arrivals[-1]
        came = f"came from {last.name}" if last.to else "was added" + " again" * bool(arrivals[1:])
        summary += f" It {came} {by(last)}."
    return summary + _code_moved(path, events)
