"""Fetch into the mirrors, from a server or a clone, and fill the store from them."""

import time
from collections.abc import Collection, Mapping
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from msgspec import Struct

from indexer.code.fetch import fetching
from indexer.code.git import GitFailed
from indexer.code.graph import read_graph
from indexer.code.mirror import Mirror, check_repo_name, mirrors
from indexer.code.update import update_symbols
from indexer.errors import BadInput, StoreError
from indexer.folder import DataFolder
from indexer.formatting import counted
from indexer.index.snapshot import Snapshot
from indexer.index.update import update_index
from indexer.parse.forms.clone import encode_placement
from indexer.parse.names import repo_from
from indexer.parse.records import Placement
from indexer.progress import Progress, no_progress
from indexer.sources.clone import Clone, open_clone
from indexer.sources.git import read_commits
from indexer.sources.placements import store_places, tips
from indexer.store.copies import Copy, Form
from indexer.store.fetches import FetchState, fetch_states, keep_fetch_states, set_fetch_state
from indexer.store.store import Store, store_all
from indexer.terms.names import fold
from indexer.upgrade.changes.releases import keep_newest

_SAMPLE = 200
_NOTE_SECONDS = 2


class FillReport(Struct):
    repo: str
    completed: int = 0  # commits read from git
    missing: int = 0  # commits with a cut or missing diff that git does not have either
    releases: int = 0
    problems: list[str] = []
    fetched: bool = True  # false if the server could not be fetched from

    @property
    def summary(self) -> str:
        done = f"{counted(self.completed, 'commit')} and {counted(self.releases, 'release')}"
        absent = f" Not in git: {counted(self.missing, 'commit')}." if self.missing else ""
        return f"{self.repo}: read {done}.{absent}"

    @property
    def news(self) -> list[str]:
        """The lines worth telling after a crawl: none if nothing was new or wrong."""
        return [*self.problems, *[self.summary] * bool(self.completed)]


def update_mirrors(
    folder: DataFolder, urls: Mapping[str, str] | None = None, progress: Progress = no_progress
) -> list[FillReport]:
    """Fetch each repository from its URL, then fill from every mirror there is, and index.

    `urls` are all that the settings name; None leaves the servers and their status alone. What
    goes wrong with git is in the reports and in `status`, and stops no other repository.
    """
    if urls is not None:
        with Store(folder) as store:
            keep_fetch_states(store, urls)
    repos = dict.fromkeys(mirrors(folder)) | dict(urls or {})
    if not repos:
        return []
    with folder.lock("fetch", wait=True), Store(folder) as store:
        reports = [_update(folder, store, repo, url, progress) for repo, url in repos.items()]
    _derive(folder, reports, progress)
    return reports


def fill_from_clone(
    folder: DataFolder, location: Path, repo: str | None = None, progress: Progress = no_progress
) -> FillReport:
    """Fetch from a local clone into its repository's mirror, fill from that, and index.

    A shallow, partial or damaged clone cannot make a mirror, and gives what it has of the mailed
    commits. Raises `BadInput` if it is no clone, or if its repository cannot be told.
    """
    with open_clone(location) as clone, folder.lock("fetch", wait=True), Store(folder) as store:
        update_index(folder, progress)
        snapshot = Snapshot.open(folder)
        clone.repo = _choose_repo(snapshot, clone, repo)
        report = FillReport(clone.repo)
        source = _mirror_of(snapshot, store, clone, report, progress) or clone
        _fill(snapshot, store, source, report, progress)
    _derive(folder, [report], progress)
    return report


def _derive(folder: DataFolder, reports: list[FillReport], progress: Progress) -> None:
    """Bring all that is derived from the store and the mirrors up to date, search first."""
    update_index(folder, progress)
    if not any(report.problems for report in reports):
        _clear_damaged(folder)
    try:
        update_symbols(folder, progress)
        keep_newest(Snapshot.open(folder), progress)
    except (BadInput, StoreError) as error:
        reports[-1].problems.append(f"Symbols could not be read: {error}")


def _clear_damaged(folder: DataFolder) -> None:
    """Git's copies, read again, need not have the same bytes, and then do not mend the old ones.

    Those give way to a placement of no commits, or every backup would be short of them for ever.
    """
    with Store(folder) as store:
        if not (damaged := set(store.damaged())):
            return
        snapshot = Snapshot.open(folder)
        results = snapshot.results(range(len(snapshot.layout)))
        damaged -= {source.copy for result in results for source in result.sources}
        for number, form, _ in list(store.origins_until(snapshot.position)):
            if number in damaged and form in (Form.GIT, Form.RELEASE):
                nothing = encode_placement(Placement("", None, 0, (), serial=number))
                store.overwrite(number, Copy.of(Form.RELEASE, nothing))


def _update(
    folder: DataFolder, store: Store, repo: str, url: str | None, progress: Progress
) -> FillReport:
    report = FillReport(repo)
    state = fetch_states(store).get(repo, FetchState(""))
    failure = None
    if url:
        state.url = url
        progress = _noting(store, repo, state, progress)
        try:
            _fetch(folder, repo, url, progress)
            state.error, state.last_success = None, int(time.time())
        except (BadInput, StoreError, OSError) as error:
            failure = f"{repo} could not be fetched from {url}: {str(error).rstrip('.')}."
            report.fetched = False
    try:
        if mirror := mirrors(folder).get(repo):
            update_index(folder, progress)
            _fill(Snapshot.open(folder), store, mirror, report, progress)
    except BadInput as error:
        report.problems.append(f"The mirror of {repo} cannot be read: {error}")
    if url:
        # Visitors of the page read these, and need not know where the data is.
        state.step = None
        state.error = failure and failure.replace(str(folder.root), "DATA")
        state.problems = [each.replace(str(folder.root), "DATA") for each in report.problems]
        set_fetch_state(store, repo, state)
    if failure:
        report.problems.insert(0, failure)
    return report


def _noting(store: Store, repo: str, state: FetchState, progress: Progress) -> Progress:
    """Pass progress on, and now and then note it for `status`, which another process serves."""
    noted = -float("inf")

    def note(step: str, done: int, total: int | None) -> None:
        nonlocal noted
        progress(step, done, total)
        if time.monotonic() > noted + _NOTE_SECONDS:
            noted = time.monotonic()
            state.step = f"{step}: {done / total:.0%}" if total else step
            set_fetch_state(store, repo, state)

    return note


def _fetch(folder: DataFolder, repo: str, url: str, progress: Progress) -> None:
    if "://" in url and not url.startswith("file://"):
        with fetching(folder, repo, url, progress) as incoming:
            incoming.publish()
        return
    # Git would obey the settings of a local repository that it fetched from.
    location = url2pathname(urlsplit(url).path) if url.startswith("file://") else url
    with (
        open_clone(Path(location)) as clone,
        fetching(folder, repo, _whole(clone), progress) as incoming,
    ):
        incoming.publish()


def _whole(clone: Clone) -> Path:
    if clone.boundary:
        raise GitFailed("it is a shallow clone. Run `git fetch --unshallow --tags` there")
    return clone.path


def _mirror_of(
    snapshot: Snapshot, store: Store, clone: Clone, report: FillReport, progress: Progress
) -> Mirror | None:
    folder, repo = snapshot.folder, clone.repo
    mailed = set(clone.resolve(_commits(snapshot, repo)[1]).values())
    try:
        with fetching(folder, repo, _whole(clone), progress, commits=mailed) as incoming:
            mirror = mirrors(folder).get(repo)
            # An old clone does not undo what a server has said since.
            if mirror and repo in fetch_states(store) and incoming.is_behind(mirror):
                return mirror
            return incoming.publish()
    except GitFailed as error:
        cause = error if clone.boundary else f"it may be partial or damaged ({error})"
        report.problems.append(f"{clone.location} cannot be mirrored: {cause}.")
        return None


def _fill(
    snapshot: Snapshot, store: Store, source: Mirror, report: FillReport, progress: Progress
) -> None:
    """Store git's own copy of the commits that lack one, and each commit's place."""
    from_git, lacking = _commits(snapshot, source.repo)
    found = source.resolve(lacking)
    wanted = set(found.values())
    report.missing = len(lacking) - len(found)
    is_clone = isinstance(source, Clone)
    boundary = source.boundary if isinstance(source, Clone) else set()
    graph = read_graph(source, [*tips(source), *wanted])
    if boundary:
        # Its oldest tag would claim the commits of every release whose tag it lacks.
        report.problems.append(
            "A shallow clone gives no releases, and lacks the parents of"
            f" {len(wanted & boundary)} of the commits."
        )
    elif not (is_clone and source.repo in mirrors(snapshot.folder)):
        # Places come first, so that each commit is indexed once, with its branch and release.
        placed = store_places(store, source, graph)
        report.releases = len(source.releases())
        wanted.update(() if is_clone else placed)
    newest_first = [id for id in reversed(graph) if id in wanted and id not in from_git]
    readable = [id for id in newest_first if id not in boundary]
    copies = read_commits(source, graph, readable, report.problems, progress)
    report.completed, _ = store_all(store, copies)


def _commits(snapshot: Snapshot, repo: str) -> tuple[set[str], set[str]]:
    """The ids of the commits that git has told of, and of the others whose diffs fall short."""
    ordinals = _commit_ordinals(snapshot, repo)
    short = snapshot.layout.touched(snapshot.flagged("partial") | snapshot.flagged("lossy"))
    with snapshot.store() as store:
        damaged = set(store.damaged())
    from_git, lacking = set(), set()
    for ordinal, commit in zip(ordinals, snapshot.results(ordinals), strict=True):
        copies = {source.copy for source in commit.sources if source.form is Form.GIT}
        if copies and copies.isdisjoint(damaged):
            from_git.add(commit.id)
        elif copies or short[ordinal]:
            lacking.add(commit.id)
    return from_git, lacking


def _commit_ordinals(snapshot: Snapshot, repo: str) -> list[int]:
    heads = snapshot.postings.rows("repo", fold(repo)) & snapshot.flagged("commit")
    return list(snapshot.layout.ordinals(heads).tolist())


def _choose_repo(snapshot: Snapshot, clone: Clone, asked: str | None) -> str:
    """A clone can have any name, so the repository is the one whose commits it holds."""
    ordinals = [_commit_ordinals(snapshot, repo) for repo in snapshot.postings.terms("repo")]
    samples = [snapshot.results([*r[:: len(r) // _SAMPLE + 1], r[-1]]) for r in ordinals if r]
    ids = {sample[0].repo or "": [result.id for result in sample] for sample in samples}
    present = [repo for repo, some in ids.items() if clone.resolve(some)]
    name = repo_from(asked) if asked else clone.repo
    if named := _spelled(name, present):
        return named
    if len(present) == 1 and not asked:
        return present[0]
    if present:
        raise BadInput(
            f"{clone.location} holds commits of {' and '.join(present)}, and none of {name}."
            " Say which it is with --repo."
        )
    if _spelled(name, ids) or (ids and not asked):
        raise BadInput(
            f"{clone.location} holds none of the indexed commits that were tried. The index has"
            f" commits of: {', '.join(sorted(ids))}. To add a repository, name it with --repo."
        )
    return check_repo_name(name)


def _spelled(name: str, repos: Collection[str]) -> str | None:
    return next((repo for repo in repos if fold(repo) == fold(name)), None)
