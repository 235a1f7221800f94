"""Collect the verdicts on uses into a report, with the edits that mend them."""

from collections import defaultdict
from collections.abc import Iterable

from indexer.upgrade.check.judge import Verdict
from indexer.upgrade.check.sources import TextEdit, UserFile
from indexer.upgrade.check.views import CheckReport, Finding, Undecided


class Tally:
    def __init__(self, report: CheckReport) -> None:
        self.report = report
        self.edits: dict[UserFile, list[TextEdit]] = defaultdict(list)

    def add(self, source: UserFile, offset: int, verdict: Verdict, is_mended: bool = False) -> None:
        """Record what is wrong with the use at an offset, or that this is not known."""
        state = verdict.state
        if state == "present":
            return
        line, column = source.position(offset)
        if state == "unknown":
            reason = verdict.note or ""
            self.report.undecided.append(Undecided(source.path, line, column, verdict.name, reason))
            self.report.unknown += 1
            return
        is_mended = is_mended and source.is_editable
        finding = Finding(
            path=source.path,
            line=line,
            column=column,
            name=verdict.name,
            state=state,
            current=verdict.current,
            commit=verdict.commit,
            pr=verdict.pr,
            release=verdict.release,
            subject=verdict.subject,
            note=verdict.note,
            keyword=verdict.keyword,
            fixable=is_mended,
            caller=None if is_mended else verdict.caller,
        )
        self.report.findings.append(finding)

    def include(self, source: UserFile, report: CheckReport, edits: Iterable[TextEdit]) -> None:
        """Take over what another tally has on one file."""
        self.report.checked += report.checked
        self.report.unknown += report.unknown
        self.report.findings += report.findings
        self.report.undecided += report.undecided
        self.edit(source, edits)

    def edit(self, source: UserFile, edits: Iterable[TextEdit]) -> None:
        for edit in edits:
            if source.text[edit.start : edit.end] != edit.text and source.is_editable:
                self.edits[source].append(edit)
