"""Turn `--at` and `--repo` into the trees that a question is about."""

import re
from datetime import UTC, datetime

from indexer.code.codebase import Codebase, codebases
from indexer.code.mirror import mirrors
from indexer.code.tree import Tree
from indexer.errors import QueryError
from indexer.index.snapshot import Snapshot
from indexer.parse.names import repo_from
from indexer.search.query.dates import parse_period
from indexer.terms.names import fold

NO_MIRROR = (
    "This needs the code itself, and the data folder has no mirror whose symbols have been read."
    " Run `patchtrail crawl --git URL` or `patchtrail fill CLONE`."
)


def repo_named(snapshot: Snapshot, typed: str | None) -> str | None:
    """The repository that a user means. Raises `QueryError`, which lists the known ones."""
    if not typed:
        return None
    known = sorted({*snapshot.postings.terms("repo"), *codebases(snapshot.folder)})
    if found := [repo for repo in known if fold(repo) in (fold(typed), repo_from(fold(typed)))]:
        return found[0]
    raise QueryError(f"There is no repository {typed}. The known ones are {', '.join(known)}.")


def unread_mirrors(snapshot: Snapshot, repo: str | None) -> list[str]:
    """The mirrors, or the one named, whose symbols have not been read to the end."""
    read = codebases(snapshot.folder)
    readable = (name for name, each in mirrors(snapshot.folder).items() if each.has_symbols)
    return [name for name in readable if name not in read and repo in (None, name)]


def trees_at(snapshot: Snapshot, revision: str | None, repo: str | None) -> list[Tree]:
    """The tree of a revision in each mirror that has it, the largest repository first.

    A revision is a release, a tag, a branch, a commit id or a date, and by default the head of
    the default branch. Raises `QueryError` if one is given and no mirror has it.
    """
    found = [each for each in codebases(snapshot.folder).values() if repo in (None, each.repo)]
    found.sort(key=lambda each: len(each.commits), reverse=True)
    if not revision:
        return [each.head for each in found]
    if not found and (unread := " and ".join(unread_mirrors(snapshot, repo))):
        raise QueryError(f"This needs the symbols of {unread}, which are still being read.")
    if not found:
        raise QueryError(NO_MIRROR)
    is_year = re.fullmatch(r"(?:19|20)\d\d", revision)  # which could also begin a commit id
    named = [] if is_year else list(filter(None, (each.revision(revision) for each in found)))
    return named or _on_date(found, revision)


def _on_date(found: list[Codebase], revision: str) -> list[Tree]:
    try:
        end = parse_period("date", revision, datetime.now(UTC))
    except QueryError:
        releases = ", ".join(reversed(found[0].tips.releases)) or "none"
        raise QueryError(
            f"{revision} is no release, branch, commit or date."
            f" The releases of {found[0].repo} are: {releases}."
        ) from None
    time = end.end or end.start or 0
    if trees := list(filter(None, (each.before(time) for each in found))):
        return trees
    raise QueryError(f"{found[0].repo} has no commit as old as {revision}.")
