"""Choose the lines that show a step."""

from indexer.history.ledger import Ledger, Step, Tallied
from indexer.history.tally import Name, is_type
from indexer.history.views import Evidence, EvidenceLine
from indexer.parse.hunks import Line, read_hunks
from indexer.terms.definitions import is_comment
from indexer.terms.paths import is_test

LINE_WIDTH = 200


def evidence(ledger: Ledger, step: Step) -> Evidence:
    """A definition before a use, and source before tests."""
    index, file, _ = max(step.files, key=_merit)
    lines = [line for hunk in read_hunks(ledger.trunk.diff(file)) for line in hunk.lines]
    before, after = (_best_line(lines, sign, ledger.name) for sign in "-+")
    return Evidence(file.path, index, before, after)


def _merit(tallied: Tallied) -> tuple[bool, ...]:
    _, file, found = tallied
    return (
        found.removed.definitions != found.added.definitions,
        bool(found.removed.uses or found.added.uses),
        not is_test(file.path),
        any(map(is_type, found.removed.definitions + found.added.definitions)),
    )


def _best_line(lines: list[Line], sign: str, name: Name) -> EvidenceLine | None:
    def merit(line: Line) -> tuple[bool, ...]:
        defines = name.is_defined_on(line.text)
        return defines, defines and is_type(line.text.strip()), not is_comment(line.text)

    having = (line for line in lines if line.sign == sign and name.pattern.search(line.text))
    best = max(having, key=merit, default=None)
    return shown(best, name) if best else None


def shown(line: Line, name: Name) -> EvidenceLine:
    """A long line is clipped around the name."""
    text = line.text
    if len(text) > LINE_WIDTH:
        start = max(0, text.find(name.text) - LINE_WIDTH // 2)
        end = start + LINE_WIDTH
        text = "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
    return EvidenceLine(line.old if line.sign == "-" else line.new, text)
