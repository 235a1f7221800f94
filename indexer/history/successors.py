"""What took a name's place in a commit, and the lines that show it."""

import keyword
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from indexer.history.ledger import Ledger, Step
from indexer.history.pairing import Pair, pairs, resemblance
from indexer.history.tally import Name, Side, Tally, is_prose
from indexer.history.views import Evidence, EvidenceLine
from indexer.index.rows import FileRow
from indexer.parse.hunks import Line, read_hunks
from indexer.terms.definitions import is_comment
from indexer.terms.paths import is_test

SAMPLED_FILES = 24
SAMPLED_LINES = 4  # of each file
_EVIDENCE_WIDTH = 200
_NAME = r"[^\W\d]\w*(?:(?:\.|::)\w+)*"
_KEYWORDS = frozenset(
    [*keyword.kwlist, "auto", "void", "const", "this", "self", "nullptr", "true", "false"]
)


class Successor(Struct):
    name: str
    lines: int
    evidence: Evidence | None
    is_rename: bool  # the same thing under a new name, and not merely what callers turned to
    by_definition: bool = False  # the definition itself took the new name


class _Vote(Struct):
    index: int
    file: FileRow
    pair: Pair
    is_definition: bool


def successor(ledger: Ledger, step: Step, *, backward: bool = False) -> Successor | None:
    """With `backward`, the name that this one took the place of."""
    ballots: dict[str, list[_Vote]] = defaultdict(list)
    sampled = 0
    for index, file, found in _sample(step, backward):
        sampled += min(_side(found, backward).uses, SAMPLED_LINES)
        for vote in _votes(ledger, index, file, backward):
            ballots[vote.pair.replacement].append(vote)
    ranked = sorted(ballots.values(), key=lambda votes: -sum(map(_weight, votes)))
    if not ranked:
        return None
    votes, cast = ranked[0], sum(map(len, ranked))
    new = Name(votes[0].pair.replacement)
    lines = _lines_gained(ledger, step, new, backward)
    by_definition = any(_renames_definition(ledger.name, new, vote, len(votes)) for vote in votes)
    is_clear = 3 * len(votes) >= 2 * cast and 2 * len(votes) >= sampled
    is_plain = all(v.pair.is_exact and v.pair.is_anchored and not v.is_definition for v in votes)
    is_alike = resemblance(ledger.name.pieces[-1], new.pieces[-1]) >= 0.6
    is_rename = by_definition or (is_clear and (len(votes) >= 3 or (is_plain and is_alike)))
    if not lines or not (is_rename or (len(votes) >= 3 and 2 * len(votes) > cast)):
        return None
    best = max(votes, key=lambda v: (v.is_definition, v.pair.is_exact, not is_test(v.file.path)))
    old, now = (best.pair.new, best.pair.old) if backward else (best.pair.old, best.pair.new)
    shown = Evidence(best.file.path, best.index, _shown(old, ledger.name), _shown(now, new))
    return Successor(new.text, lines, shown, is_rename, by_definition)


def _side(found: Tally, added: bool) -> Side:
    return found.added if added else found.removed


def _sample(step: Step, backward: bool) -> list[tuple[int, FileRow, Tally]]:
    """The files that define the name, and an even spread of the others that were edited."""
    edited = [
        (index, file, found)
        for index, file, found in step.touches
        if _side(found, backward).uses > _side(found, not backward).uses
        and (file.removed if backward else file.added)
        and file.status != "copied"
    ]
    defining = [each for each in edited if _side(each[2], backward).definitions]
    using = [each for each in edited if not _side(each[2], backward).definitions]
    return defining[: SAMPLED_FILES // 3] + using[:: len(using) // SAMPLED_FILES + 1]


def _votes(ledger: Ledger, index: int, file: FileRow, backward: bool) -> Iterator[_Vote]:
    found = pairs(ledger.name, _diff(ledger, file), backward=backward)
    in_code = (pair for pair in found if not is_comment(pair.old.text))
    for pair in islice(in_code, SAMPLED_LINES):
        if pair.replacement not in _KEYWORDS:
            yield _Vote(index, file, pair, ledger.name.is_defined_on(pair.old.text))


def _diff(ledger: Ledger, file: FileRow) -> str:
    return ledger.trunk.snapshot.text(file.diff) if file.diff else ""


def _weight(vote: _Vote) -> int:
    return 1 + vote.pair.is_exact + 2 * (vote.is_definition and vote.pair.is_anchored)


def _renames_definition(old: Name, new: Name, vote: _Vote, votes: int) -> bool:
    """A diff also lines up a deleted function with an unrelated new one, so more must agree."""
    pair = vote.pair
    if not (vote.is_definition and new.is_defined_on(pair.new.text)):
        return False
    is_alike = resemblance(old.pieces[-1], new.pieces[-1]) >= 0.6
    return pair.is_exact + pair.is_anchored + is_alike + (votes > 1) + (votes > 3) >= 2


def _lines_gained(ledger: Ledger, step: Step, new: Name, backward: bool) -> int:
    """The lines with the new name that each file gained, as far as it lost the old one."""
    total = 0
    for _, file, found in step.touches:
        lost = _side(found, backward).uses - _side(found, not backward).uses
        if lost > 0:
            diff = _diff(ledger, file)
            signs = [diff[diff.rfind("\n", 0, at.start()) + 1] for at in new.pattern.finditer(diff)]
            gained = signs.count("+") - signs.count("-")
            total += max(0, min(lost, -gained if backward else gained))
    return total


def announced(ledger: Ledger, step: Step) -> Successor | None:
    """A successor that the message names, if the diff adds that name."""
    old = rf"[`'\"]?(?:\w+(?:\.|::))*{re.escape(ledger.name.text)}(?:\(\))?[`'\"]?"
    new = rf"[`'\"]?({_NAME})"
    phrases = (
        rf"\b(?:renam|replac|migrat)\w+\s+{old}\s+(?:to|with|by|as)\s+{new}",
        rf"(?<!\w){old}\s*(?:-+>|=>|→|in favou?r of|(?:is |was )?(?:renamed to|replaced (?:by|with)))\s*{new}",
    )
    text = step.commit.text[:20_000]
    if ledger.name.text not in text:
        return None
    for found in re.finditer("|".join(phrases), text, re.IGNORECASE):
        name = Name(found[1] or found[2])
        name = name if ledger.name.is_qualified else Name(name.pieces[-1])
        is_word = (
            name.text.isalpha() and name.text.islower() and found[0][-len(name.text) - 1] != "`"
        )
        if not is_word and (lines := _lines_gained(ledger, step, name, False)):
            return Successor(name.text, lines, _side_by_side(ledger, step, name), is_rename=False)
    return None


def _side_by_side(ledger: Ledger, step: Step, new: Name) -> Evidence | None:
    for index, file, _ in _sample(step, backward=False):
        for hunk in read_hunks(_diff(ledger, file)):
            before, after = (
                _best_line(hunk.lines, "-", ledger.name),
                _best_line(hunk.lines, "+", new),
            )
            if before and after:
                return Evidence(file.path, index, before, after)
    return None


def alias_target(name: Name, definition: str) -> str | None:
    """`New` in `#define Old New`, `using Old = New;` or `Old = New`."""
    old = re.escape(name.text)
    found = re.fullmatch(rf"(?:#\s*define\s+{old}\s+|(?:using\s+)?{old} = )({_NAME});?", definition)
    target = found and Name(found[1]).pieces[-1]
    return found[1] if found and target != name.text and target not in _KEYWORDS else None


def evidence(ledger: Ledger, step: Step) -> Evidence:
    """The lines that best show a step: a definition before a use, and source before tests."""

    def merit(touch: tuple[int, FileRow, Tally]) -> tuple[bool, ...]:
        _, file, found = touch
        lines = found.removed.definitions + found.added.definitions
        is_type = any(re.match(r"class |struct |#\s*define ", line) for line in lines)
        differs = found.removed.definitions != found.added.definitions
        in_code = bool(found.removed.uses or found.added.uses) and not is_prose(file.path)
        return differs, not is_test(file.path), is_type, in_code

    index, file, _ = max(step.touches, key=merit)
    lines = [line for hunk in read_hunks(_diff(ledger, file)) for line in hunk.lines]
    before, after = (_best_line(lines, sign, ledger.name) for sign in "-+")
    return Evidence(file.path, index, before, after)


def _best_line(lines: list[Line], sign: str, name: Name) -> EvidenceLine | None:
    having = (line for line in lines if line.sign == sign and name.pattern.search(line.text))
    best = max(
        having, key=lambda x: (name.is_defined_on(x.text), not is_comment(x.text)), default=None
    )
    return best and _shown(best, name)


def _shown(line: Line, name: Name) -> EvidenceLine:
    text = line.text
    if len(text) > _EVIDENCE_WIDTH:
        start = max(0, text.find(name.text) - _EVIDENCE_WIDTH // 2)
        end = start + _EVIDENCE_WIDTH
        text = "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
    return EvidenceLine(line.old if line.sign == "-" else line.new, text)
