"""Made-up projects as mirrors, with their symbols read."""

import shutil
from textwrap import dedent

from indexer.code.codebase import codebases
from indexer.code.mirror import mirror_path
from indexer.code.update import update_symbols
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
