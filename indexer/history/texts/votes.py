"""What a commit's lines and message say took the place of some text. Nothing is verified here."""

import keyword
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from indexer.history.texts.pairing import Pair, pairs
from indexer.history.texts.spelling import Spelling
from indexer.history.views import Evidence, EvidenceLine
from indexer.parse.hunks import Line
from indexer.terms.names import QUALIFIED_NAME
from indexer.terms.paths import is_test

# A commit may change thousands of lines. So many files vote, with so many lines each.
VOTING_FILES = 32
VOTING_LINES = 4
LINE_WIDTH = 200

_QUOTE = "[`'\"]?"
_KEYWORDS = {*keyword.kwlist, "auto", "const", "false", "nullptr", "self", "this", "true", "void"}
_LONGEST_MESSAGE = 20_000


class Proposal(Struct):
    name: str
    written: str  # with the qualifier that most lines give it, as in `ffi::Array`
    votes: int
    share: float  # of all votes
    exact: int  # votes of lines on which nothing else changed
    by_definition: bool  # a line that defined the old name defines this one
    evidence: Evidence


class _Vote(NamedTuple):
    place: int
    path: str
    pair: Pair
    is_definition: bool


def proposals(name: str, diffs: Sequence[tuple[int, str, str]]) -> list[Proposal]:
    """Return the names that stand where `name` stood, the likeliest first.

    `diffs` has the place in its commit, the path and the diff of each file. Of many files, the
    first and an even spread of the rest are read. What a definition became comes first.
    """
    old = Spelling(name)
    ballots: dict[str, list[_Vote]] = defaultdict(list)
    for place, path, diff in diffs[:: len(diffs) // VOTING_FILES + 1]:
        for vote in islice(_votes(old, place, path, diff), VOTING_LINES):
            ballots[vote.pair.replacement].append(vote)
    total = sum(map(len, ballots.values()))
    found = [_proposal(old, Spelling(new), votes, total) for new, votes in ballots.items()]
    return sorted(found, key=lambda each: (each.by_definition, each.votes), reverse=True)


def _votes(old: Spelling, place: int, path: str, diff: str) -> Iterator[_Vote]:
    for pair in pairs(old.text, diff):
        if pair.replacement in _KEYWORDS or not old.is_used_on(path, pair.old.text):
            continue
        # A diff also lines up a deleted function with an unrelated new one.
        is_definition = (
            pair.is_anchored
            and old.is_defined_on(pair.old.text)
            and Spelling(pair.replacement).is_defined_on(pair.new.text)
        )
        yield _Vote(place, path, pair, is_definition and not is_test(path))


def _proposal(old: Spelling, new: Spelling, votes: list[_Vote], total: int) -> Proposal:
    best = max(votes, key=lambda v: (v.is_definition, v.pair.is_exact, not is_test(v.path)))
    [(written, _)] = Counter(vote.pair.written for vote in votes).most_common(1)
    return Proposal(
        new.text,
        written if "::" in written else new.text,
        len(votes),
        len(votes) / total,
        sum(vote.pair.is_exact for vote in votes),
        best.is_definition,
        Evidence(best.path, best.place, shown(best.pair.old, old), shown(best.pair.new, new)),
    )


def announced(name: str, message: str) -> list[str]:
    """Return what a commit message says that `name` became, as it is written there."""
    if name not in message:  # which spares compiling the pattern
        return []
    old = rf"{re.escape(name)}(?:\(\))?{_QUOTE}"
    phrases = (
        rf"\b(?i:renam|replac|migrat)\w+\s+{_QUOTE}(?:\w+(?:\.|::))*{old}\s+(?:to|with|by|as)\s"
        rf"|(?<!\w){old}\s*(?:\w+\s+(?=in\s+favou?r)|is\s+|was\s+)?"
        r"(?:-+>|=>|→|in\s+favou?r\s+of(?:\s+the)?|renamed\s+to|replaced\s+(?:by|with))"
    )
    found = re.findall(rf"(?:{phrases})\s*({_QUOTE})({QUALIFIED_NAME})", message[:_LONGEST_MESSAGE])
    # An unquoted word in lower case is prose.
    return [new for quote, new in found if quote or not (new.isalpha() and new.islower())]


def alias_target(name: str, definition: str) -> str | None:
    """Return `New` for the line `#define Old New`, `using Old = New;` or `Old = New`."""
    old = re.escape(name)
    found = re.fullmatch(
        rf"(?:#\s*define\s+{old}\s+|(?:using\s+)?{old} = )({QUALIFIED_NAME});?", definition
    )
    if found is None or Spelling(found[1]).pieces[-1] in (name, *_KEYWORDS):
        return None
    return found[1]


def shown(line: Line, name: Spelling) -> EvidenceLine:
    """Return a line as evidence. A long one is clipped around the name."""
    text = line.text
    if len(text) > LINE_WIDTH:
        start = max(0, text.find(name.text) - LINE_WIDTH // 2)
        end = start + LINE_WIDTH
        text = "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
    return EvidenceLine(line.old if line.sign == "-" else line.new, text)
