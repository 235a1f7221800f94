"""The commits and threads that belong with one result."""

import re
from collections.abc import Iterator

from pyroaring import BitMap

from indexer.history.views import Related, link
from indexer.index.documents import shape
from indexer.index.rows import Category, FileRow, Result
from indexer.index.snapshot import Snapshot
from indexer.limits import MAX_RELATED
from indexer.parse.hunks import changed_text
from indexer.search.plan.planner import id_rows
from indexer.terms.mentions import MIN_ID_LENGTH

_TAGS = r"(?:\[[^\]\n]*\]\s*|\w+:\s*)*"
_REVERTING = re.compile(rf"{_TAGS}\[?revert(?:s|ed|ing)?\b", re.IGNORECASE)
_REVERTED_ID = re.compile(r"\bThis reverts commit\s+([0-9a-f]{7,64})\b")
_REVERTED_NUMBER = re.compile(r"^Reverts (?:[\w.-]+/([\w.-]+))?#(\d{1,9})\b", re.MULTILINE)
_PICKED_ID = re.compile(r"\(cherry picked from commit ([0-9a-f]{7,64})\)")
_NUMBER = re.compile(r"(?<!\w)#(\d{1,9})\b")
_QUOTED = re.compile(r'"(.*)"')


def related(snapshot: Snapshot, result: Result) -> Related:
    if not result.is_commit:
        return Related(landed=[link(c) for c in _landing(snapshot, result)[:MAX_RELATED]])
    thread = discussion(snapshot, result)
    sources = having_id(snapshot, result.deploys) if result.deploys else []
    return Related(
        discussion=link(thread) if thread else None,
        source=link(sources[0]) if sources else None,
        deployments=[
            link(each) for each in _oldest(snapshot, _naming(snapshot, "deploys", result))
        ],
        reverts=[link(each) for each in reverts(snapshot, result)],
        reverted_by=[link(each) for each in reverted_by(snapshot, result)],
        same_patch=[link(each) for each in same_patch(snapshot, result)],
    )


def _oldest(snapshot: Snapshot, rows: BitMap) -> list[Result]:
    """The results of some rows, oldest first; of very many, the newest."""
    return snapshot.results(snapshot.layout.ordinals(rows)[:MAX_RELATED][::-1].tolist())


def _naming(snapshot: Snapshot, field: str, commit: Result) -> BitMap:
    """Where a field holds the commit's id, whole or short."""
    if len(commit.id) < MIN_ID_LENGTH:
        return BitMap()
    return snapshot.remembered((field, commit.id), lambda: id_rows(snapshot, field, commit.id))


def having_id(snapshot: Snapshot, commit_id: str) -> list[Result]:
    return _oldest(snapshot, id_rows(snapshot, "id", commit_id) & snapshot.flagged("commit"))


def numbered(snapshot: Snapshot, number: int | None) -> list[Result]:
    """The threads and then the commits that bear a number, in any repository."""
    ordinals = snapshot.layout.ordinals(snapshot.postings.rows("number", str(number)))
    return snapshot.results(ordinals[::-1].tolist())


def discussion(snapshot: Snapshot, commit: Result) -> Result | None:
    threads = (each for each in numbered(snapshot, commit.number) if not each.is_commit)
    return next((thread for thread in threads if _lands(commit, thread)), None)


def _landing(snapshot: Snapshot, thread: Result) -> list[Result]:
    return [c for c in numbered(snapshot, thread.number) if c.is_commit and _lands(c, thread)]


def _lands(commit: Result, thread: Result) -> bool:
    """Commits that came with a repository's past bear the numbers of the place they came from."""
    if commit.repo != thread.repo or thread.topic != "pull":
        return False
    is_later = commit.time is None or thread.time is None or commit.time >= thread.time
    return is_later or title(commit) == title(thread)


def title(result: Result) -> str:
    """A subject without the numbers that merging adds."""
    return " ".join(re.sub(r"\(#\d+\)", "", result.subject).split())


def reverts(snapshot: Snapshot, commit: Result) -> list[Result]:
    """The commits that one says it undoes."""
    if commit.category is not Category.SOURCE:
        return []
    is_revert = _REVERTING.match(commit.subject) is not None
    named = [c for each in _REVERTED_ID.findall(commit.text) for c in having_id(snapshot, each)]
    if is_revert and not named:
        named = list(_reverted_by_number(snapshot, commit))
    earlier = {c.id: c for c in named if c.repo == commit.repo and c.id != commit.id}
    # A squashed pull request may quote a revert that it later took back, so there the diff decides.
    return [c for c in earlier.values() if is_revert or _is_inverse(snapshot, commit, c)]


def _reverted_by_number(snapshot: Snapshot, commit: Result) -> Iterator[Result]:
    quoted = _QUOTED.search(commit.subject)
    # In `Revert "Revert "X (#1)" (#2)"`, #1 comes back.
    numbers = _NUMBER.findall(quoted[1])[-1:] if quoted else []
    numbers += [n for repo, n in _REVERTED_NUMBER.findall(commit.text) if repo in ("", commit.repo)]
    numbers = numbers or _NUMBER.findall(commit.subject)
    paths = {file.path for file in _files(snapshot, commit)}
    for number in {int(each) for each in numbers[:MAX_RELATED]} - {commit.number}:
        for other in numbered(snapshot, number):
            if other.is_commit and _precedes(other, commit):
                touched = {path for file in _files(snapshot, other) for path in file.paths}
                if not paths or not touched or paths & touched:
                    yield other


def _precedes(earlier: Result, later: Result) -> bool:
    return (earlier.time or 0) <= (later.time or 0) and share_branch(earlier, later)


def share_branch(one: Result, other: Result) -> bool:
    """True too where the branches of either are not known."""
    known = one.branches and other.branches
    return not known or not set(one.branches).isdisjoint(other.branches)


def reverted_by(snapshot: Snapshot, commit: Result) -> list[Result]:
    naming = _naming(snapshot, "mention", commit)
    naming |= snapshot.postings.rows("mention", f"#{commit.number}")
    candidates = _oldest(snapshot, naming & snapshot.flagged("commit"))
    return [c for c in candidates if any(r.id == commit.id for r in reverts(snapshot, c))]


def same_patch(snapshot: Snapshot, commit: Result) -> list[Result]:
    """The other commits of its repository with the same changed lines, or picked with `-x`."""
    if commit.category is not Category.SOURCE:
        return []
    files = _files(snapshot, commit)
    alike = snapshot.postings.rows("shape", shape(files)) if files else BitMap()
    naming = _naming(snapshot, "mention", commit) & snapshot.flagged("commit")
    others = _oldest(snapshot, alike | naming)
    others += [c for each in _PICKED_ID.findall(commit.text) for c in having_id(snapshot, each)]
    by_id = {c.id: c for c in others if c.repo == commit.repo and c.id != commit.id}
    found = [c for c in by_id.values() if _is_same(snapshot, commit, c)]
    return sorted(found, key=lambda c: c.time or 0)


def _is_same(snapshot: Snapshot, one: Result, other: Result) -> bool:
    for pick, origin in (one, other), (other, one):
        if any(origin.id.startswith(each) for each in _PICKED_ID.findall(pick.text)):
            return True
    if one.partial or other.partial:
        return _is_same_as_far_as_known(snapshot, one, other)
    patch = _patch(snapshot, one)
    return any(any(sides) for sides in patch.values()) and patch == _patch(snapshot, other)


def _is_same_as_far_as_known(snapshot: Snapshot, one: Result, other: Result) -> bool:
    mine, theirs = _patch(snapshot, one), _patch(snapshot, other)
    totals = [(c.file_count, c.added, c.removed, title(c)) for c in (one, other)]
    agree = all(mine[path] == theirs[path] for path in mine.keys() & theirs.keys())
    return bool(one.file_count) and totals[0] == totals[1] and agree


def _is_inverse(snapshot: Snapshot, one: Result, other: Result) -> bool:
    if (one.added, one.removed) != (other.removed, other.added):
        return False
    undone = {path: sides[::-1] for path, sides in _patch(snapshot, other).items()}
    return bool(undone) and undone == _patch(snapshot, one)


def _files(snapshot: Snapshot, commit: Result) -> list[FileRow]:
    return [row for row in snapshot.rows(commit.rows) if isinstance(row, FileRow)]


def _patch(snapshot: Snapshot, commit: Result) -> dict[str, tuple[str, ...]]:
    """The changed lines of each whole diff, without their spaces, as `git patch-id` has them."""
    return {
        file.path: tuple("".join(side.split()) for side in changed_text(snapshot.text(file.diff)))
        for file in _files(snapshot, commit)
        if file.diff and not file.cut
    }
