"""The life of a path or a Python module, across its moves."""

from collections import Counter
from itertools import islice

from indexer.history.files import PathLife, whole_paths
from indexer.history.trunk import Trunk, trunks
from indexer.history.views import Event, History
from indexer.history.wording import cited, counted, coverage, day, gap_caution
from indexer.index.snapshot import Snapshot
from indexer.limits import MAX_HISTORY_CHAIN
from indexer.search.paths import clean_path, path_rows
from indexer.terms.names import fold

RESOLVING_SAMPLE = 300


def resolve(snapshot: Snapshot, typed: str) -> tuple[Trunk, list[str]] | None:
    """The whole paths that end as typed: the very one first, then the most changed."""
    run = clean_path(typed).strip("/")
    rows = path_rows(snapshot, "/" + run, case=False) - snapshot.flagged("generated")
    lines = trunks(snapshot, rows)
    if not lines:
        rows = path_rows(snapshot, run, case=False) - snapshot.flagged("generated")
        lines = trunks(snapshot, rows)
    if not lines:
        return None
    trunk, rows = lines[0], lines[0].within(rows)
    found: Counter[str] = Counter()
    by_rank = trunk.files(rows[:: len(rows) // RESOLVING_SAMPLE + 1])
    for files, commit in zip(by_rank.values(), snapshot.results(list(by_rank)), strict=True):
        for path in (p for _, file in files for p in whole_paths(trunk, commit, file).paths):
            at = f"/{fold(path)}/".find(f"/{fold(run)}/")
            if at >= 0:
                found[path[: at + len(run)]] += 1
    paths = sorted(
        found, key=lambda path: (path != run, not path.endswith(run), -found[path], path)
    )
    return (trunk, paths) if paths else None


def module_path(snapshot: Snapshot, dotted: str) -> tuple[Trunk, str] | None:
    """The directory or file of a Python module."""
    stem = dotted.replace(".", "/")
    found = []
    for ending in "/__init__.py", ".py":
        if snapshot.postings.rows("path", fold(stem + ending)) and (
            paths := resolve(snapshot, stem + ending)
        ):
            found += [
                (paths[0], p.removesuffix("/__init__.py"))
                for p in paths[1][:1]
                if p.endswith(stem + ending)
            ]
    # A module that grew into a package, or shrank from one, is the one that changed last.
    return min(found, key=lambda each: _last_rank(*each), default=None)


def _last_rank(trunk: Trunk, path: str) -> int:
    rows = trunk.within(path_rows(trunk.snapshot, "/" + path, case=False))
    rows -= trunk.with_status("deleted", "renamed")
    return int(trunk.snapshot.layout.ranks(rows).min(initial=len(trunk.snapshot.layout)))


def path_history(snapshot: Snapshot, typed: str, changes: int) -> History:
    resolved = resolve(snapshot, typed)
    if resolved is None:
        summary = f"No commit changed a source file at {typed}{coverage(snapshot)}."
        return History(name=typed, kind="path", summary=summary, events=[])
    trunk, (path, *others) = resolved
    found = _history(trunk, path, changes)
    others = [other for other in others if all(other not in (e.name, e.to) for e in found.events)]
    if others and path != typed.strip("/"):
        found.summary += (
            f" {counted(len(others), 'other path')} end the same way, such as {others[0]}."
        )
    return found


def module_history(trunk: Trunk, path: str, dotted: str, changes: int) -> History:
    found = _history(trunk, path, changes)
    found.name = dotted
    found.summary = f"{dotted} is {path}. {found.summary}"
    root = path.removesuffix(".py").removesuffix(dotted.replace(".", "/"))
    if found.current and found.current.startswith(root):
        module = found.current.removeprefix(root).removesuffix(".py").removesuffix("/__init__")
        found.current = module.replace("/", ".")
        found.summary += f" Write {found.current} now."
    return found


def _history(trunk: Trunk, path: str, changes: int) -> History:
    life = PathLife(trunk, path)
    stretches = [*_before(life), *_onward(life)]
    events = {
        rank: event
        for each, start, stop in reversed(stretches)
        for rank, event in each.events.items()
        if stop <= rank < start
    }
    edits = [(each, rank) for each, start, stop in stretches for rank in each.edits(start, stop)]
    latest = ((rank, each.edit(rank)) for each, rank in reversed(edits))
    listed = dict(islice(((rank, event) for rank, event in latest if event), changes))
    last, since, _ = stretches[-1]
    has_ended = last.end is not None and last.end < since
    fates = [
        each.events[stop]
        for each, _, stop in stretches[-len(_onward_of(stretches, life)) :]
        if stop >= 0
    ]
    ordered = [event for _, event in sorted((events | listed).items(), reverse=True)]
    return History(
        name=path,
        kind="path",
        summary=_summary(trunk, path, fates, ordered),
        events=ordered,
        current=fates[-1].to if fates else None,
        caution=None if has_ended else _caution(last),
        omitted=len(edits) - len(listed),
    )


# A life, and the ranks that it is told for: newer than the first, up to and with the second.
Stretch = tuple[PathLife, int, int]


def _onward_of(stretches: list[Stretch], life: PathLife) -> list[Stretch]:
    return stretches[[each for each, _, _ in stretches].index(life) :]


def _onward(life: PathLife) -> list[Stretch]:
    stretches: list[Stretch] = [
        (life, len(life.trunk.snapshot.layout), -1 if life.end is None else life.end)
    ]
    while len(stretches) < MAX_HISTORY_CHAIN:
        life, _, since = stretches[-1]
        if since < 0 or not (target := life.events[since].to):
            break
        life = PathLife(life.trunk, target)
        # Something else may have taken the path since, so the first departure is the one to follow.
        ends = [
            r for r, e in life.events.items() if r < since and e.event not in ("added", "changed")
        ]
        back = life.end is None and ends and life.events[ends[0]].event == "removed"
        stretches.append(
            (life, since, ends[0] if ends and not back and target != stretches[0][0].path else -1)
        )
    return stretches


def _before(life: PathLife) -> list[Stretch]:
    """The paths that it had earlier, oldest first."""
    stretches: list[Stretch] = []
    everything = len(life.trunk.snapshot.layout)
    until = -1
    while len(stretches) < MAX_HISTORY_CHAIN:
        arrival = next(iter(life.events), -1)
        if arrival <= until or arrival not in life.sources:
            break
        earlier = PathLife(life.trunk, life.sources[arrival])
        if arrival not in earlier.events or earlier.events[arrival].to != life.path:
            break
        stretches.insert(0, (earlier, everything, arrival))
        life, until = earlier, arrival
    return stretches


def _summary(trunk: Trunk, path: str, fates: list[Event], events: list[Event]) -> str:
    if fates:
        return f"{path} " + ", then ".join(map(_fate, fates)) + "."
    start, end = trunk.period()
    arrivals = [e for e in events if e.to == path or (e.event == "added" and e.name == path)]
    if not arrivals:
        return f"No move or removal of {path} was seen between {day(start)} and {day(end)}."
    last = arrivals[-1]
    came = f"came from {last.name}" if last.to else "was added" + " again" * (len(arrivals) > 1)
    return f"{path} {came} {cited(last)}. No move or removal was seen from then to {day(end)}."


def _fate(event: Event) -> str:
    verb = f"was {'likely ' * event.likely}{event.event}" + (f" to {event.to}" if event.to else "")
    facts = [counted(event.support, "file") if event.support > 1 else None, event.note]
    return ", ".join([f"{verb} {cited(event)}", *filter(None, facts[:1])]) + (
        f" ({event.note})" if event.note else ""
    )


def _caution(life: PathLife) -> str | None:
    """A deletion with no diff looks like an edit, which matters only if it was the last one."""
    layout = life.trunk.snapshot.layout
    newest = layout.ranks(life.rows)[:1].tolist()
    return gap_caution(
        sum(life.gaps.intersect(life.trunk.rows_of(r)) for r in newest), "that changed it last"
    )
