"""The changes between two revisions, and the releases that they are mostly asked of.

What is found for a pair of releases never changes, so it is kept beside the symbol table.
"""

from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from itertools import takewhile
from pathlib import Path

import msgspec
import zstandard
from msgspec.structs import replace

from indexer.code.codebase import Codebase
from indexer.code.mirror import replace_file
from indexer.code.symbol_table import table_path
from indexer.code.tree import Tree
from indexer.code.versions import version_of
from indexer.errors import QueryError
from indexer.formatting import iso_time
from indexer.history.revisions import NO_MIRROR, repo_named, trees_at
from indexer.index.snapshot import Snapshot
from indexer.progress import Progress, no_progress, tracked
from indexer.upgrade.changes.views import Changes, Release, Revision
from indexer.upgrade.check.cache import program_stamp

# Of ranges that are not between two releases, so many of the latest are kept for each repository.
KEPT_OTHERS = 16

_decode = msgspec.msgpack.Decoder(tuple[str, Changes]).decode


def changes(
    snapshot: Snapshot, from_: str, to: str | None = None, repo: str | None = None
) -> Changes:
    """How the public API at `to`, by default the default branch, differs from that at `from_`.

    Raises `QueryError` if there is no mirror, no such revision, or the revisions are reversed.
    """
    old, new = _trees(snapshot, from_, to, repo)
    path = _path(snapshot, old, new)
    if (found := _read(path)) is None:
        found = _compare(snapshot, old, new)
        with suppress(OSError):  # the folder may be read-only, and then only time is lost
            _write(path, found)
    return replace(found, from_=_revision(old, from_), to=_revision(new, to))


def releases(snapshot: Snapshot, repo: str | None = None) -> list[Release]:
    """For each mirror, largest first: its default branch if that is ahead, then its releases."""
    trees = trees_at(snapshot, None, repo_named(snapshot, repo))
    return [release for tree in trees for release in reversed(list(_releases(tree.codebase)))]


def kept_changes(snapshot: Snapshot, release: Release) -> Changes | None:
    """What a release changed, if that has been worked out before. This is always quick."""
    codebase = trees_at(snapshot, None, release.repo)[0].codebase
    tags = codebase.tips.releases
    if release.previous is None:
        return None
    new = codebase.tree(tags[release.name]) if release.is_released else codebase.head
    return _read(_path(snapshot, codebase.tree(tags[release.previous]), new))


def keep_newest(snapshot: Snapshot, progress: Progress = no_progress) -> None:
    """Work out what each repository's newest release changed, which is asked for most."""
    newest = {each.repo: each for each in reversed(releases(snapshot)) if each.is_released}
    for release in tracked(list(newest.values()), progress, "Comparing releases"):
        if release.previous:
            changes(snapshot, release.previous, release.name, release.repo)


def _releases(codebase: Codebase) -> Iterator[Release]:
    named = [(tag, commit, True) for tag, commit in codebase.tips.releases.items()]
    named.append((codebase.mirror.default_branch, codebase.tips.head, False))
    previous = None
    for name, commit, is_released in named:
        own = codebase.ancestors(commit)
        count = len(own - codebase.ancestors(codebase.tips.releases[previous]) if previous else own)
        if is_released or (previous and count):
            date = iso_time(codebase.time_of(commit))
            yield Release(codebase.repo, name, previous, date, count, is_released)
        # A post-release only repackages, so the next release is compared with the one it repeats.
        previous = previous if previous and version_of(name)[1] >= 0 else name


def _trees(snapshot: Snapshot, from_: str, to: str | None, repo: str | None) -> tuple[Tree, Tree]:
    if not from_:
        raise QueryError("Give the revision to compare with, such as the release that you use.")
    repo = repo_named(snapshot, repo)
    olds = {tree.repo: tree for tree in trees_at(snapshot, from_, repo)}
    news = trees_at(snapshot, to, repo)
    if not news:
        raise QueryError(NO_MIRROR)
    new = next((tree for tree in news if tree.repo in olds), None)
    if new is None:
        raise QueryError(f"{from_} is in {next(iter(olds))}, and {to} is in {news[0].repo}.")
    old = olds[new.repo]
    if _is_later(old, new):
        raise QueryError(f"{from_} is later than {to}. Give the older revision first.")
    return old, new


def _is_later(one: Tree, other: Tree) -> bool:
    """Releases go by their versions, since each may be on a branch of its own."""
    released = list(one.codebase.tips.releases.values())
    if one.commit in released and other.commit in released:
        return released.index(one.commit) > released.index(other.commit)
    return one is not other and (one.contains(other.commit) or _fork(one) > _fork(other))


def _fork(tree: Tree) -> int:
    """How many commits of the default branch's first-parent line a tree descends from."""
    codebase = tree.codebase
    line, main = codebase.mainline(tree.commit), codebase.places(codebase.tips.head)
    return len(line) - len(list(takewhile(lambda commit: commit not in main, line)))


def _revision(tree: Tree, typed: str | None) -> Revision:
    return Revision(typed or tree.codebase.mirror.default_branch, tree.commit)


def _compare(snapshot: Snapshot, old: Tree, new: Tree) -> Changes:
    from indexer.history.symbols.commits import Commits
    from indexer.history.symbols.fate import Tracer
    from indexer.upgrade.changes.compare import Comparison
    from indexer.upgrade.check.judge import Judge

    judge = Judge(Tracer(Commits(snapshot)), new, old, with_callers=False)
    try:
        done = Comparison(judge, old)
    except BaseException:
        judge.remembered.save()  # so that asking again goes on from here
        raise
    return Changes(
        repo=new.repo,
        from_=_revision(old, old.commit),
        to=_revision(new, new.commit),
        changes=done.changes,
        unknown=done.unknown,
    )


def _path(snapshot: Snapshot, old: Tree, new: Tree) -> Path:
    """Its name begins with the symbol table's, so the two are dropped together."""
    # A submodule that is mirrored later changes what can be known.
    commits = [each.commit for tree in (old, new) for each in tree.with_submodules]
    digest = sha256(repr(commits).encode()).hexdigest()[:32]
    are_releases = {old.commit, new.commit} <= {*new.codebase.tips.releases.values()}
    table = table_path(snapshot.folder, new.repo)
    return table.with_name(f"{table.name}.{digest}.{'releases' if are_releases else 'changes'}")


def _read(path: Path) -> Changes | None:
    """None if it is missing or damaged, or if another version of this program wrote it."""
    with suppress(OSError, zstandard.ZstdError, msgspec.DecodeError):
        stamp, found = _decode(zstandard.decompress(path.read_bytes()))
        return found if stamp == program_stamp() else None
    return None


def _write(path: Path, found: Changes) -> None:
    encoded = msgspec.msgpack.encode((program_stamp(), found))
    replace_file(path, zstandard.ZstdCompressor(write_checksum=True).compress(encoded))
    others = path.parent.glob(f"{path.name.rsplit('.', 2)[0]}.*.changes")
    for stale in sorted(others, key=lambda each: -each.stat().st_mtime)[KEPT_OTHERS:]:
        stale.unlink()
