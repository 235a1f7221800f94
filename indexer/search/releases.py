"""Find commits by their first release."""

from pyroaring import BitMap

from indexer.code.versions import Version, known_releases, releases_named, version_of
from indexer.errors import QueryError
from indexer.index.snapshot import Snapshot
from indexer.terms.names import fold


def release_rows(snapshot: Snapshot, value: str) -> BitMap:
    """The commits first released in a release, or in `A..B`: after A, up to and with B.

    Either end may be left out. Raises `QueryError`, with the known releases, for an unknown one.
    """
    rows = snapshot.postings.rows
    known = release_tags(snapshot)
    chosen = {repo: _chosen(value, tags) for repo, tags in known.items()}
    if all(tags is None for tags in chosen.values()):
        listed = [known_releases(tags, repo) for repo, tags in known.items() if tags]
        everything = {tag for tags in known.values() for tag in tags}
        unknown = [end for end in value.split("..", 1) if not releases_named(end, everything)]
        name = next(filter(None, unknown), value)
        raise QueryError(f"There is no release {name}. {' '.join(listed) or known_releases([])}")
    return BitMap().union(
        *(rows("release", fold(t)) & rows("repo", r) for r in chosen for t in chosen[r] or ())
    )


def unreleased_rows(snapshot: Snapshot) -> BitMap:
    """The commits of a default branch that are in no release. Raises `QueryError` if unknown."""
    from indexer.code.mirror import mirrors

    rows = snapshot.flagged("unreleased")
    if not rows and not mirrors(snapshot.folder):
        raise QueryError(
            "What is unreleased is not known: it is read from a git mirror, or by"
            " `patchtrail fill`."
        )
    return rows


def _chosen(value: str, tags: list[str]) -> list[str] | None:
    """Those of one repository's tags that the value selects, or None if it names others."""
    start, is_range, end = value.partition("..")
    if not is_range:
        return releases_named(value, tags) or None
    if not (start or end) or any(name and not releases_named(name, tags) for name in (start, end)):
        return None
    low, high = (_version(name, tags) for name in (start, end))
    if low and high and low > high:
        raise QueryError(f"release:{value} ends before it starts. Write release:{end}..{start}.")
    versions = {tag: version_of(tag) for tag in tags}
    return [t for t, v in versions.items() if (not low or low < v) and (not high or v <= high)]


def _version(name: str, tags: list[str]) -> Version | None:
    return version_of(releases_named(name, tags)[0]) if name else None


def release_tags(snapshot: Snapshot) -> dict[str, list[str]]:
    """Each repository's release tags. Only its mirror knows those that brought no commit."""
    # Imported late: most searches name no release, and should start quickly.
    from indexer.code.git import GitFailed, GitUnusable
    from indexer.code.mirror import mirrors

    postings = snapshot.postings
    released = {tag: postings.rows("release", tag) for tag in postings.terms("release")}
    known = {
        repo: {tag: tag for tag, covers in released.items() if covers & postings.rows("repo", repo)}
        for repo in sorted(postings.terms("repo"))
    }
    for repo, mirror in mirrors(snapshot.folder).items():
        try:
            tags = mirror.releases()
        except (GitFailed, GitUnusable):
            continue  # the index can answer alone; `status` and `verify` tell of the fault
        known.setdefault(fold(repo), {}).update({fold(tag): tag for tag in tags})
    return {repo: list(tags.values()) for repo, tags in known.items()}
