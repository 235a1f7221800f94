"""The life of a pull request: its commits, their cherry-picks and their reverts."""

from collections.abc import Iterator
from itertools import islice

from indexer.code.codebase import codebases
from indexer.history import related
from indexer.history.trunk import TRUNK_BRANCHES
from indexer.history.views import Event, EventKind, History, event_of
from indexer.history.wording import day, reference
from indexer.index.rows import Result
from indexer.index.snapshot import Snapshot
from indexer.limits import MAX_RELATED


def pull_history(snapshot: Snapshot, number: int, repo: str | None = None) -> History:
    """Return what became of the pull request with this number in `repo`, or in any repository."""
    name = f"#{number}"
    bearing = [each for each in related.numbered(snapshot, number) if repo in (None, each.repo)]
    commits = [each for each in bearing if each.is_commit]
    seen: set[tuple[str | None, str]] = set()
    stories = []
    # A backport may be pushed before the commit that it copies.
    for commit in sorted(commits, key=lambda each: not _is_on_trunk(each)):
        # One more than is listed shows whether there are more.
        room = MAX_RELATED + 1 - len(seen)
        if story := list(islice(_story(snapshot, commit, name, seen), room)):
            stories.append(story)
    stopped = len(seen) > MAX_RELATED
    threads = (related.discussion(snapshot, commit) for commit in reversed(commits[-MAX_RELATED:]))
    thread = next(filter(None, threads if commits else bearing), None)
    if stopped:
        summary = (
            f"More than {MAX_RELATED} commits bear the number {name}, or repeat or revert one that"
            f" does. Only {MAX_RELATED} are listed: search for pr:{number} to see more."
        )
    elif stories:
        summary = _summary(name, stories)
    elif thread:
        summary = f"{name} was discussed, but no commit in the index landed it."
    else:
        summary = f"No commit or discussion in {repo or 'the index'} has the number {name}."
    events = sorted((event for story in stories for event in story), key=lambda e: e.date or "")
    dropped = [event.commit[:10] for event in events if _is_dropped(snapshot, event)]
    caution = (
        f"No release or default branch has {' or '.join(dropped)} any more." if dropped else None
    )
    return History(
        name=name,
        kind="pr",
        summary=f"{caution} {summary}" if caution else summary,
        caution=caution,
        events=events[:MAX_RELATED],
        stopped=stopped,
        discussion=thread.id if thread else None,
    )


def _story(
    snapshot: Snapshot, landed: Result, name: str, seen: set[tuple[str | None, str]]
) -> Iterator[Event]:
    """One commit, and all that repeats or undoes it. Adds those commits to `seen`."""
    pending: list[tuple[EventKind, Result, str | None]] = [("landed", landed, None)]
    while pending:
        kind, commit, note = pending.pop(0)
        if (commit.repo, commit.id) in seen:
            continue
        seen.add((commit.repo, commit.id))
        event = event_of(kind, commit, name)
        event.support, event.unit, event.note = commit.file_count or 0, "file", note
        yield event
        undoing: EventKind = "landed" if kind == "reverted" else "reverted"
        for revert in related.reverted_by(snapshot, commit):
            pending.append((undoing, revert, f"reverts {commit.id[:10]}"))
        for twin in _copies(snapshot, commit) if commit is landed else []:
            is_backport = _is_on_trunk(commit) and not _is_on_trunk(twin)
            if is_backport or (twin.time or 0) >= (commit.time or 0):
                again = twin.branches == commit.branches and related.reverted_by(snapshot, commit)
                what = "a backport of" if twin.id == commit.backport else "the same patch as"
                note = f"{what} {commit.id[:10]}"
                pending.append(("landed" if again else "cherry-picked", twin, note))


def _is_dropped(snapshot: Snapshot, event: Event) -> bool:
    """Tell whether a force push or a deleted tag has taken away a commit that the mirror had."""
    codebase = None if event.release else codebases(snapshot.folder).get(event.repo or "")
    if codebase is None or codebase.head.contains(event.commit):
        return False
    return event.commit in codebase.numbers


def _is_on_trunk(commit: Result) -> bool:
    """Only a commit of the default branch has a backport, whatever that branch is called."""
    return commit.backport is not None or any(name in TRUNK_BRANCHES for name in commit.branches)


def _copies(snapshot: Snapshot, commit: Result) -> list[Result]:
    """Return the commits with the same patch, and a backport even if it had to be adapted."""
    backports = related.having_id(snapshot, commit.backport) if commit.backport else []
    return [*related.same_patch(snapshot, commit), *backports]


def _summary(name: str, stories: list[list[Event]]) -> str:
    told = [_told([first, *sorted(rest, key=lambda e: e.date or "")]) for first, *rest in stories]
    if len(told) == 1:
        return f"{name} {told[0]}."
    each = [f"In {s[0].repo}, “{s[0].subject}” {t}." for s, t in zip(stories, told, strict=True)]
    return " ".join([f"{len(stories)} different changes bear the number {name}.", *each[::-1][:3]])


def _told(story: list[Event]) -> str:
    clauses = []
    for place, event in enumerate(story):
        where = (
            f" {'to' if event.event == 'cherry-picked' else 'on'} {event.branches[0]}"
            if event.branches
            else ""
        )
        release = f", first released in {event.release}" if event.release else ""
        when = f"({day(event.date)}{release})"
        if event.event == "reverted":
            clauses.append(f"was reverted by {reference(event.pr, event.commit)} {when}")
        else:
            verb = "was cherry-picked" if event.event == "cherry-picked" else "landed"
            again = " again" if place and event.event == "landed" else ""
            clauses.append(f"{verb}{again}{where} as {event.commit[:10]} {when}")
    if all(event.event != "reverted" for event in story):
        return ", and ".join(clauses) + "; no revert was seen"
    return ", then ".join(clauses)
