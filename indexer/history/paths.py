"""The life of a path, across its moves."""

from collections import Counter
from itertools import islice

from msgspec import Struct

from indexer.formatting import counted
from indexer.history.files import PathLife
from indexer.history.trunk import Trunk, trunks
from indexer.history.views import Event, History
from indexer.history.wording import by, coverage, day_of, gap_caution
from indexer.index.snapshot import Snapshot
from indexer.limits import MAX_HISTORY_CHAIN
from indexer.search.plan.paths import clean_path, path_rows
from indexer.terms.names import fold

RESOLVING_SAMPLE = 300


class Stretch(Struct):
    """The part of a path's life that belongs to a story, in ordinals."""

    life: PathLife
    since: int  # it begins just after this commit
    until: int | None  # the move or removal that ends it

    def holds(self, ordinal: int) -> bool:
        return (self.until or 0) <= ordinal < self.since


def resolve(snapshot: Snapshot, typed: str) -> tuple[Trunk, list[str]] | None:
    """The whole paths that end as typed: the very one first, then the most changed."""
    run = clean_path(typed).strip("/")
    for pattern in "/" + run, run:
        rows = path_rows(snapshot, pattern, case=False) - snapshot.flagged("generated")
        if lines := trunks(snapshot, rows):
            break
    else:
        return None
    trunk, rows = lines[0], lines[0].within(rows)
    found: Counter[str] = Counter()
    by_ordinal = trunk.files(rows[:: len(rows) // RESOLVING_SAMPLE + 1])
    for files, commit in zip(by_ordinal.values(), snapshot.results(list(by_ordinal)), strict=True):
        for path in (path for _, file in files for path in trunk.completed(file, commit).paths):
            at = f"/{fold(path)}/".find(f"/{fold(run)}/")
            if at >= 0:
                found[path[: at + len(run)]] += 1
    paths = sorted(found, key=lambda p: (p != run, not p.endswith(run), -found[p], p))
    return (trunk, paths) if paths else None


def path_history(snapshot: Snapshot, typed: str, changes: int) -> History:
    resolved = resolve(snapshot, typed)
    if resolved is None:
        summary = f"No commit changed a source file at {typed}{coverage(snapshot)}."
        return History(name=typed, kind="path", summary=summary, events=[])
    trunk, (path, *others) = resolved
    found = whole_path_history(trunk, path, changes)
    others = [other for other in others if all(other not in (e.name, e.to) for e in found.events)]
    if others and path != typed.strip("/"):
        found.summary += f" Other paths end the same way, such as {others[0]}."
    return found


def whole_path_history(trunk: Trunk, path: str, changes: int) -> History:
    """`changes` is how many of the latest edits to list."""
    life = PathLife(trunk, path)
    onward = _onward(life)
    stretches = [*_earlier(life), *onward]
    # A move is an event of both its paths, and is told as the old one's.
    events = {r: e for s in reversed(stretches) for r, e in s.life.events.items() if s.holds(r)}
    edits = [
        (s.life, r) for s in stretches for r in s.life.ordinals if s.holds(r) and r not in events
    ]
    latest = ((ordinal, each.edit(ordinal)) for each, ordinal in reversed(edits))
    listed = dict(islice(((ordinal, event) for ordinal, event in latest if event), changes))
    fates = [each.life.events[each.until] for each in onward if each.until is not None]
    ordered = [event for _, event in sorted((events | listed).items(), reverse=True)]
    return History(
        name=path,
        kind="path",
        summary=_fates(path, fates, ordered) if fates else _survival(trunk, path, ordered),
        events=ordered,
        current=fates[-1].to if fates else None,
        caution=gap_caution(onward[-1].life.may_have_gone, "that changed it last"),
        omitted=len(edits) - len(listed) if len(listed) == changes else 0,
    )


def _onward(life: PathLife) -> list[Stretch]:
    stretches = [Stretch(life, len(life.trunk.snapshot.layout), life.end)]
    while len(stretches) < MAX_HISTORY_CHAIN and (since := stretches[-1].until) is not None:
        if not (target := life.events[since].to):
            break
        life = PathLife(life.trunk, target)
        # Something else may have taken the path since it moved on, so its first move counts.
        moves = (r for r, e in life.events.items() if r < since and e.to and e.event != "changed")
        end = life.end if life.end is not None and life.end < since else None
        stretches.append(Stretch(life, since, None if end is None else next(moves, end)))
    return stretches


def _earlier(life: PathLife) -> list[Stretch]:
    """The paths that it had before, oldest first."""
    stretches: list[Stretch] = []
    until = -1
    while len(stretches) < MAX_HISTORY_CHAIN:
        arrival = next(iter(life.events), -1)
        if arrival <= until or arrival not in life.sources:
            break
        earlier = PathLife(life.trunk, life.sources[arrival])
        if arrival not in earlier.events or earlier.events[arrival].to != life.path:
            break
        stretches.insert(0, Stretch(earlier, len(life.trunk.snapshot.layout), arrival))
        life, until = earlier, arrival
    return stretches


def _fates(path: str, fates: list[Event], events: list[Event]) -> str:
    summary = f"{path} " + "; then it ".join(map(_fate, fates)) + "."
    return summary if fates[-1].to else summary + _code_moved(fates[-1].name, events)


def _fate(event: Event) -> str:
    verb = f"was {'likely ' * event.likely}{event.event}" + (f" to {event.to}" if event.to else "")
    size = counted(event.support, "file") if event.support > 1 else None
    facts = "; ".join(filter(None, [size, event.note]))
    return f"{verb} {by(event)}" + (f": {facts}" if facts else "")


def _code_moved(path: str, events: list[Event]) -> str:
    stubs = [
        event for event in events if event.event == "changed" and event.to and event.name == path
    ]
    return f" Most of its code went to {stubs[-1].to} {by(stubs[-1])}." if stubs else ""


def _survival(trunk: Trunk, path: str, events: list[Event]) -> str:
    start, end = map(day_of, trunk.period())
    arrivals = [e for e in events if e.to == path or (e.event == "added" and e.name == path)]
    if arrivals:
        last = arrivals[-1]
        came = f"came from {last.name}" if last.to else "was added" + " again" * bool(arrivals[1:])
        summary = f"{path} {came} {by(last)}. No move or removal was seen from then to {end}."
    else:
        summary = f"No move or removal of {path} was seen between {start} and {end}."
    return summary + _code_moved(path, events)
