"""Tell a path's lives, across its moves, as a `History`."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from indexer.code.symbols import is_installed
from indexer.formatting import counted
from indexer.history.paths.heirs import Estate
from indexer.history.paths.life import PathLife
from indexer.history.paths.locating import locate
from indexer.history.trunk import Trunk, holder_of
from indexer.history.views import Event, History, Namesake
from indexer.history.wording import by, coverage, day_of, unseen
from indexer.index.snapshot import Snapshot
from indexer.limits import MAX_HISTORY_CHAIN, MAX_HISTORY_CHANGES
from indexer.terms.names import fold

if TYPE_CHECKING:
    from indexer.code.tree import Tree

MAX_NAMESAKES = 10
MAX_PARTS = 4


class Era(Struct):
    """The part of a path's life that belongs to a story, in ordinals."""

    life: PathLife
    since: int  # it begins just after this commit
    until: int | None  # the move or removal that ends it

    def holds(self, ordinal: int) -> bool:
        return (self.until or 0) <= ordinal < self.since

    @property
    def estate(self) -> Estate | None:
        return None if self.until is None else self.life.estates.get(self.until)

    def told(self, event: Event) -> Event:
        """Return one of its events with paths from the root, even in a submodule."""
        mount = self.life.trunk.mount
        return replace(event, name=mount + event.name, to=event.to and mount + event.to)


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
        trunk, path = places[0]
        top = Trunk.of(snapshot, tree) if tree and trunk.mount else trunk
        found = whole_path_history(top, trunk.mount + path, changes)
        if fold(typed).endswith(fold(f"/{found.name}")):  # as if it had been typed from the root
            everywhere = locate(snapshot, found.name, None, None)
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
    told |= {(place.trunk.repo, place.path) for place in places[:1]}
    others = [p for p in everywhere if (p.trunk.repo, p.path) not in told][:MAX_NAMESAKES]
    found.others = [Namesake(path, "path", trunk.repo, path) for trunk, path in others]
    return found


def whole_path_history(trunk: Trunk, path: str, changes: int) -> History:
    """Return the history of a whole path. Its own edits are listed before those of other paths."""
    life = PathLife(*trunk.entering(path))
    earlier, onward = _earlier(life), _onward(life)
    # A move is an event of both its paths, and is told as the old one's.
    events = {
        ordinal: (stretch, event)
        for stretch in reversed([*earlier, *onward])
        for ordinal, event in stretch.life.events.items()
        if stretch.holds(ordinal)
    }
    edits = [
        (stretch, ordinal)
        for stretch in [onward[0], *reversed(earlier), *reversed(onward[1:])]
        for ordinal in reversed(stretch.life.ordinals)
        if stretch.holds(ordinal) and ordinal not in events
    ]
    unread = iter(edits)
    latest = ((ordinal, each, each.life.edit(ordinal)) for each, ordinal in unread)
    events |= islice(((at, (each, event)) for at, each, event in latest if event), changes)
    # A submodule's commits may be older than the one that first pins it.
    order = sorted(events, key=lambda at: (events[at][0].life.trunk.mount, -at))
    ordered = [stretch.told(event) for stretch, event in map(events.__getitem__, order)]
    found = History(name=path, kind="path", summary="", events=ordered, repo=trunk.repo)
    found.omitted = sum(1 for _ in unread)
    if tree := trunk.tree:
        found.at, found.verified = tree.commit, True
    fates = [each.told(each.life.events[each.until]) for each in onward if each.until is not None]
    last = onward[-1].life
    what = last.path if fates else "this directory" if life.is_directory else "this file"
    found.caution = unseen(last.gaps(), what)
    if fates:
        found.state = "removed" if fates[-1].event == "removed" else "renamed"
        found.current = None if found.caution else _end_of(onward)
        told = f"In {trunk.repo}, {_fates(trunk, path, fates, ordered)}{_parts(onward[-1])}"
        told += " Whether its own code went along is not known." * _is_diluted(onward)
        found.summary = f"{found.caution} {told}" if found.caution else told
    elif tree and not _exists(trunk, path):
        found.state = "removed"
        found.summary = f"{trunk.repo} has no {path}, but no indexed commit removes it."
    elif found.caution:
        found.summary = f"{found.caution} Whether {trunk.repo} still has {path} is not known."
    else:
        found.state, found.summary = "present", _survival(trunk, path, ordered)
    if found.current or found.state == "present":
        found.summary += _in_submodule(trunk, found.current or path)
    return found


def _end_of(stretches: list[Era]) -> str | None:
    """The path at which some moves end, if it is still there."""
    life = stretches[-1].life
    if _is_diluted(stretches):
        return None
    is_there = not life.trunk.tree or life.trunk.tree.exists(life.path)
    return life.trunk.mount + life.path if is_there and stretches[-1].until is None else None


def _is_diluted(stretches: list[Era]) -> bool:
    """Tell whether a file was merged into a larger one, of which only some code was followed."""
    estates = list(filter(None, (each.estate for each in stretches)))
    return any(each.is_merged for each in estates[:-1]) and estates[-1].heir is not None


def _parts(last: Era) -> str:
    """Say where the parts of a file with no one successor went, and where they are now."""
    if last.until is None or not (parts := last.estate and last.estate.parts):
        return ""
    trunk, named = last.life.trunk, []
    for part in parts[:MAX_PARTS]:
        now, then = _end_of(_followed(_era_after(trunk, last.until, part))), trunk.mount + part
        named.append(then if now == then else f"{then} ({f'now {now}' if now else 'since gone'})")
    more = f" and {counted(len(parts) - MAX_PARTS, 'other file')}" if parts[MAX_PARTS:] else ""
    return f" {'Parts' if parts[1:] else 'Part'} of it went to {', '.join(named)}{more}."


def _exists(trunk: Trunk, path: str) -> bool:
    holder, inner = trunk.entering(path)
    return holder.tree is not None and holder.tree.exists(inner)


def _in_submodule(trunk: Trunk, path: str) -> str:
    mount, pin = holder_of(trunk.tree, path + "/") if trunk.tree else ("", None)
    if not (mount and pin):
        return ""
    inner = f", as {path.removeprefix(mount)}" if path.startswith(mount) else ""
    return f" That is in the submodule {pin.repo}{inner}, pinned at {pin.commit[:10]}."


def _onward(life: PathLife) -> list[Era]:
    return _followed(Era(life, len(life.trunk.snapshot.layout), life.end))


def _followed(first: Era) -> list[Era]:
    stretches = [first]
    while len(stretches) < MAX_HISTORY_CHAIN and (until := stretches[-1].until) is not None:
        life = stretches[-1].life
        if not (target := life.events[until].to):
            break
        stretches.append(_era_after(life.trunk, until, target))
    return stretches


def _era_after(trunk: Trunk, since: int, target: str) -> Era:
    """The life of a path after the commit that moved something to it."""
    trunk, path, since = _across(trunk, target, since)
    life = PathLife(trunk, path)
    return Era(life, since, life.end_after(since))


def _across(trunk: Trunk, path: str, ordinal: int) -> tuple[Trunk, str, int]:
    """The trunk that a path led into after a commit, the path there, and the commit it was at."""
    if trunk.tree:
        then = trunk.tree.codebase.tree(trunk.snapshot.result(ordinal).id)
        mount, pin = holder_of(then, path)
        # The submodule itself may have moved since.
        for inner in trunk.submodules if mount else ():
            if inner.repo == pin.repo and (pinned := inner.ordinal_of(pin.commit)) is not None:
                return inner, path.removeprefix(mount), pinned
    return trunk, path, ordinal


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


def _fates(trunk: Trunk, path: str, fates: list[Event], events: list[Event]) -> str:
    summary = f"{path} " + "; then it ".join(_fate(trunk, fate) for fate in fates) + "."
    return summary if fates[-1].to else summary + _code_moved(fates[-1].name, events)


def _fate(trunk: Trunk, event: Event) -> str:
    verb = f"was {'likely ' * event.likely}{event.event}" + (f" to {event.to}" if event.to else "")
    is_scattered = event.event == "moved" and not event.to  # its note counts the files
    size = counted(event.support, "file") if event.support > 1 and not is_scattered else None
    facts = "; ".join(filter(None, [size, event.note]))
    return f"{verb} {_by(trunk, event)}" + (f": {facts}" if facts else "")


def _by(trunk: Trunk, event: Event) -> str:
    is_own = fold(event.repo or trunk.repo) == fold(trunk.repo)
    return by(event) if is_own else f"{by(event)} in {event.repo}"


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
        summary += f" It {came} {_by(trunk, last)}."
    return summary + _code_moved(path, events)
