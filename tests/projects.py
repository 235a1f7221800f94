"""Made-up projects as mirrors, with their symbols read."""

import shutil
from textwrap import dedent

from indexer.answers import open_snapshot
from indexer.code.codebase import codebases
from indexer.code.mirror import mirror_path
from indexer.code.update import update_symbols
from indexer.folder import DataFolder
from indexer.mirroring import fill_from_clone
from tests.repos import Repo


class Project(Repo):
    """A repository whose files may be given as indented text."""

    def commit(self, message, files=None, **more):
        plain = {
            path: dedent(text).lstrip("\n") if isinstance(text, str) else text
            for path, text in (files or {}).items()
        }
        return super().commit(message, plain, **more)


def outlined(folder, *repos):
    """Mirror some repositories as they are now, and return the codebase of the first."""
    for repo in repos:
        shutil.copytree(repo.path, mirror_path(folder, repo.name), dirs_exist_ok=True)
    update_symbols(folder)
    return codebases(folder)[repos[0].name]


def filled(root, commits, unchanged, *, tags=None, dates=None):
    """The snapshot of a project `kiln`, of which v1.0.0 has every file as it first was.

    `commits` maps a message to the files that it changes, each given before and after. `tags` and
    `dates` are by message too.
    """
    repo = Project(root / "kiln", "kiln")
    first = {path: old for files in commits.values() for path, (old, _) in files.items() if old}
    repo.tag("v1.0.0", repo.commit("Begin", {"kiln/__init__.py": ""} | first | unchanged))
    for message, files in commits.items():
        after = {path: new for path, (_, new) in files.items()}
        commit = repo.commit(message, after, date=(dates or {}).get(message))
        if tag := (tags or {}).get(message):
            repo.tag(tag, commit)
    folder = DataFolder(root / "data")
    fill_from_clone(folder, repo.path, "kiln")
    return open_snapshot(folder.root)
