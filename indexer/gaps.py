"""Find the commits that a clone could complete, and complete them."""

from pathlib import Path

from indexer.errors import BadInput
from indexer.index.snapshot import Snapshot
from indexer.parse.names import repo_from
from indexer.progress import Progress, no_progress
from indexer.sources.git import FillReport, commits_present, fill, repo_name
from indexer.store.store import Store
from indexer.terms.names import fold

_SAMPLE = 200


def fill_gaps(
    snapshot: Snapshot, git_dir: Path, repo: str | None, progress: Progress = no_progress
) -> tuple[str, FillReport]:
    """Store what the clone has for commits whose diffs are cut, missing or from a lossy copy."""
    repo = _choose_repo(snapshot, git_dir, repo)
    layout = snapshot.layout
    lacking = layout.touched(snapshot.flagged("partial") | snapshot.flagged("lossy"))
    ranks = [rank for rank in _commit_ranks(snapshot, repo) if lacking[rank]]
    wanted = [result.id for result in snapshot.results(ranks)]
    with Store(snapshot.folder) as store:
        return repo, fill(store, git_dir, repo, wanted, progress)


def _commit_ranks(snapshot: Snapshot, repo: str) -> list[int]:
    heads = snapshot.postings.rows("repo", fold(repo)) & snapshot.flagged("commit")
    return list(snapshot.layout.ranks(heads).tolist())


def _choose_repo(snapshot: Snapshot, git_dir: Path, asked: str | None) -> str:
    """A clone can have any name, so the repository is the one whose commits it holds."""
    ranks = {repo: _commit_ranks(snapshot, repo) for repo in snapshot.postings.terms("repo")}
    samples = [snapshot.results(r[:: len(r) // _SAMPLE + 1]) for r in ranks.values() if r]
    ids = {sample[0].repo or "": [result.id for result in sample] for sample in samples}
    if not ids:
        raise BadInput("No commit is indexed yet. Run `patchtrail crawl` or `import` first.")
    known = f"The index has commits of: {', '.join(sorted(ids))}."
    if asked is not None:
        wanted = repo_from(fold(asked))
        ids = {repo: some for repo, some in ids.items() if fold(repo) == wanted}
        if not ids:
            raise BadInput(f"No commit of {asked} is indexed. {known}")
    present = [repo for repo, some in ids.items() if commits_present(git_dir, some)]
    if (named := repo_name(git_dir)) in present:
        return str(named)
    if not present:
        raise BadInput(f"{git_dir} holds none of the indexed commits that were tried. {known}")
    if len(present) > 1:
        raise BadInput(f"{git_dir} could be {' or '.join(present)}. Say which with --repo.")
    return present[0]
