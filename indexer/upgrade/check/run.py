"""Check a user's files against a revision."""

import os
from collections.abc import Sequence
from pathlib import Path

from indexer.code.outline import Language
from indexer.errors import QueryError
from indexer.history.history import Historian
from indexer.history.revisions import NO_MIRROR, trees_at
from indexer.index.snapshot import Snapshot
from indexer.upgrade.check.cpp import check_cpp
from indexer.upgrade.check.judge import Judge
from indexer.upgrade.check.patches import patch_lines, replace_source
from indexer.upgrade.check.python import check_python
from indexer.upgrade.check.sources import read_sources, skip
from indexer.upgrade.check.strings import check_strings
from indexer.upgrade.check.tally import Tally
from indexer.upgrade.check.views import CheckReport


class Check:
    """The Python and C++ under `paths`, checked against the revision `to`.

    `report` has the findings, and no file changes unless `fix` is called. `from_` is the revision
    that the code works with. `repo` is by default the largest mirror that has `to`.
    Raises `QueryError` if there is no mirror, or no such revision, repository or path.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        paths: Sequence[str | Path],
        *,
        from_: str | None = None,
        to: str | None = None,
        repo: str | None = None,
    ) -> None:
        historian = Historian(snapshot, to, repo)
        if not historian.trees:
            raise QueryError(NO_MIRROR)
        tree = historian.trees[0]
        origin = trees_at(snapshot, from_, tree.repo)[0] if from_ else None
        self._judge = Judge(historian.tracer, tree, origin)
        self._paths = paths
        self._run()

    def _run(self) -> None:
        judge = self._judge
        self.report = report = CheckReport(repo=judge.tree.repo, at=judge.tree.commit)
        sources = read_sources(self._paths, report.skipped)
        report.files = len(sources)
        tally = Tally(report)
        strings = check_python(judge, tally, [s for s in sources if s.language is Language.PYTHON])
        strings += check_cpp(judge, tally, [s for s in sources if s.language is Language.CPP])
        check_strings(judge, tally, strings)
        judge.remembered.save()
        report.findings.sort(key=lambda each: (each.path, each.line, each.column))
        report.undecided.sort(key=lambda each: (each.path, each.line, each.column))
        self._edits = sorted(tally.edits.items(), key=lambda each: each[0].path)

    def patch(self) -> bytes:
        """What `fix` would do, as a patch that `git apply` takes.

        Its paths start at the working directory or, if a file is outside that, at the nearest
        folder that holds the projects of all its files.
        """
        top, sources = Path.cwd(), [each for each, _ in self._edits]
        if not all(each.file.is_relative_to(top) for each in sources):
            top = Path(os.path.commonpath([each.root for each in sources]))
        files = (patch_lines(each, each.edited(edits), top) for each, edits in self._edits)
        return b"".join(line for lines in files for line in lines)

    def fix(self) -> None:
        """Rewrite what was surely renamed, and check again. `report` then has what is left."""
        failed, fixed = [], set()
        for source, edits in self._edits:
            try:
                replace_source(source, source.edited(edits))
                fixed.add(source.path)
            except OSError as error:
                failed.append(skip(source.file, error))
        count = sum(each.fixable and each.path in fixed for each in self.report.findings)
        if fixed:
            self._run()
        self.report.fixed = count
        self.report.skipped += failed
