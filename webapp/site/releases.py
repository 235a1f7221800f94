"""Write the list of releases, and what each of them changed in the public API."""

from collections import Counter
from itertools import groupby

from indexer.answers import Snapshot, changes, kept_changes, releases
from webapp.site.page import macros
from webapp.site.shards import Shards

# Comparing two releases takes seconds. Those that are not kept in the data folder already are
# compared from a repository's newest back, until they have so many commits.
COMPARED_COMMITS = 300


def write_releases(snapshot: Snapshot, shards: Shards) -> None:
    template = macros("release_pages.html")
    listed = releases(snapshot)
    commits: Counter[str] = Counter()
    counts = {}
    pages: dict[str, int] = {}
    for release in listed:
        found = kept_changes(snapshot, release)
        if not found and release.previous and commits[release.repo] < COMPARED_COMMITS:
            found = changes(snapshot, release.previous, release.name, repo=release.repo)
        commits[release.repo] += release.commits if release.is_released else 0
        if found:
            shards.write(f"changes/{len(pages)}", str(template["changes"](release, found)))
            pages[f"{release.repo} {release.name}"] = len(pages)
            counts[release] = found.counts()
    repos = {repo: list(own) for repo, own in groupby(listed, key=lambda each: each.repo)}
    shards.write("changes/index", {"html": str(template["listing"](repos, counts)), "pages": pages})
