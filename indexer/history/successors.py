"""What took a name's place in a commit: by its paired lines, by an alias, or by the message."""

import keyword
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from indexer.history.evidence import shown
from indexer.history.ledger import Ledger, Step, Tallied
from indexer.history.pairing import Pair, pairs, resemblance
from indexer.history.tally import Name, SideCounts, Tally, is_type
from indexer.history.views import Evidence
from indexer.terms.definitions import is_comment
from indexer.terms.names import word_key
from indexer.terms.paths import is_test

SAMPLED_FILES = 24
SAMPLED_LINES = 4  # of each file
ALIKE = 0.6

_NAME = r"[^\W\d]\w*(?:(?:\.|::)\w+)*"
_QUOTE = "[`'\"]?"
_KEYWORDS = {*keyword.kwlist, "auto", "const", "false", "nullptr", "self", "this", "true", "void"}
_LONGEST_MESSAGE = 20_000


class Successor(Struct):
    name: str
    lines: int
    evidence: Evidence | None = None
    is_rename: bool = False  # the same thing under a new name, not just what callers turned to
    by_definition: bool = False  # the definition itself took the new name
    written: str | None = None  # the name with the qualifier that most callers give it


class _Vote(Struct):
    index: int
    path: str
    pair: Pair
    is_definition: bool

    @property
    def is_loose(self) -> bool:
        return not (self.pair.is_exact or self.pair.is_anchored)

    @property
    def weight(self) -> int:
        return 1 + self.pair.is_exact + 2 * (self.is_definition and self.pair.is_anchored)


class Election:
    """Each sampled line that lost the name votes for the name that stands in its place.

    With `backward`, lines that gained the name vote for the one that it replaced.
    """

    def __init__(self, ledger: Ledger, step: Step, *, backward: bool = False) -> None:
        self._ledger = ledger
        self._step = step
        self._backward = backward

    def winner(self) -> Successor | None:
        sample = self._sample()
        ballots: dict[str, list[_Vote]] = defaultdict(list)
        for vote in (vote for tallied in sample for vote in self._votes(tallied)):
            ballots[vote.pair.replacement].append(vote)
        if not ballots:
            return None
        votes = max(ballots.values(), key=_standing)
        new = Name(votes[0].pair.replacement)
        rivals = [v for other in ballots.values() if other is not votes for v in other]
        share = len(votes) / (len(votes) + sum(not vote.is_loose for vote in rivals))
        turnout = len(votes) / sum(min(self._own(t).uses, SAMPLED_LINES) for _, _, t in sample)
        by_definition = any(self._renames_definition(new, vote, votes) for vote in votes)
        is_clear = share >= 2 / 3 and turnout >= (1 / 2 if rivals else 1 / 3)
        is_rename = by_definition or (is_clear and self._is_substitution(new, votes))
        if not is_rename and (len(votes) < 3 or share <= 1 / 2 or turnout < 1 / 4):
            return None
        if not (lines := self.lines_gained(new)):
            return None
        evidence = self._evidence(new, votes)
        return Successor(new.text, lines, evidence, is_rename, by_definition, _qualified(votes))

    def _own(self, found: Tally) -> SideCounts:
        return found.added if self._backward else found.removed

    def _lost(self, found: Tally) -> int:
        return (found.removed.uses - found.added.uses) * (-1 if self._backward else 1)

    def _sample(self) -> list[Tallied]:
        """The files that define the name, and an even spread of the others that were edited."""
        edited = [
            (index, file, found)
            for index, file, found in self._step.files
            if self._lost(found) > 0 and (file.removed if self._backward else file.added) != 0
        ]
        defining = [each for each in edited if self._own(each[2]).definitions]
        using = [each for each in edited if not self._own(each[2]).definitions]
        return defining[: SAMPLED_FILES // 3] + using[:: len(using) // SAMPLED_FILES + 1]

    def _votes(self, tallied: Tallied) -> Iterator[_Vote]:
        index, file, _ = tallied
        name = self._ledger.name
        found = pairs(name, self._ledger.trunk.diff(file), backward=self._backward)
        for pair in islice((p for p in found if not is_comment(p.old.text)), SAMPLED_LINES):
            if pair.replacement not in _KEYWORDS:
                yield _Vote(index, file.path, pair, name.is_defined_on(pair.old.text))

    def _is_alike(self, new: Name) -> bool:
        return resemblance(self._ledger.name.pieces[-1], new.pieces[-1]) >= ALIKE

    def _is_fresh(self, new: Name) -> bool:
        """Whether no earlier diff has the name; looking backward, no later one."""
        trunk = self._ledger.trunk
        ordinals = trunk.snapshot.layout.ordinals(trunk.within(new.rows(trunk.snapshot, "added")))
        return not (
            ordinals < self._step.ordinal if self._backward else ordinals > self._step.ordinal
        ).any()

    def _renames_definition(self, new: Name, vote: _Vote, votes: list[_Vote]) -> bool:
        """A diff also lines up a deleted function with an unrelated new one, so more must agree."""
        pair = vote.pair
        if not (vote.is_definition and new.is_defined_on(pair.new.text)):
            return False
        signs = [pair.is_exact, pair.is_anchored, self._is_alike(new), len(votes) > 1]
        has_caller = not all(each.is_definition for each in votes)
        return sum(signs) + (len(votes) > 3 or (has_caller and self._is_fresh(new))) >= 2

    def _is_substitution(self, new: Name, votes: list[_Vote]) -> bool:
        """Callers that turn to a name which was there already need more lines to show a rename."""
        if word_key(new.text) == word_key(self._ledger.name.text):  # only its style changed
            return True
        exact = sum(vote.pair.is_exact and not vote.is_definition for vote in votes)
        is_alike, is_fresh = self._is_alike(new), self._is_fresh(new)
        if len(votes) >= 3:
            is_alias = any(
                (target := alias_target(self._ledger.name, line)) and new.pattern.search(target)
                for line in self._step.definitions_removed
            )
            return is_alike or is_fresh or is_alias or 3 * exact >= 2 * len(votes)
        if len(votes) == 2:
            return exact + is_alike + is_fresh >= 2 + (not is_fresh)
        is_backed = is_alike or self.lines_gained(new) == abs(self._step.lost) > 1
        return bool(exact) and is_fresh and is_backed and votes[0].pair.is_anchored

    def _evidence(self, new: Name, votes: list[_Vote]) -> Evidence:
        best = max(votes, key=lambda v: (v.is_definition, v.pair.is_exact, not is_test(v.path)))
        lines = [shown(best.pair.old, self._ledger.name), shown(best.pair.new, new)]
        return Evidence(best.path, best.index, *(lines[::-1] if self._backward else lines))

    def lines_gained(self, new: Name) -> int:
        """The lines with the new name that each file gained, as far as it lost the old one."""
        total = 0
        for _, file, found in self._step.files:
            if (lost := self._lost(found)) > 0:
                gained = new.balance(self._ledger.trunk.diff(file))
                total += max(0, min(lost, -gained if self._backward else gained))
        return total


def _standing(votes: list[_Vote]) -> tuple[bool, int]:
    """What a class's own line became outranks what its users turned to."""
    defining = [vote for vote in votes if vote.is_definition]
    is_class = any(is_type(v.pair.old.text.strip()) for v in defining)
    return is_class and not all(v.is_loose for v in defining), sum(v.weight for v in votes)


def _qualified(votes: list[_Vote]) -> str | None:
    ((written, count),) = Counter(vote.pair.written for vote in votes).most_common(1)
    return written if "::" in written and count >= max(3, len(votes) / 2) else None


def announced(ledger: Ledger, step: Step) -> Successor | None:
    """A successor that the message names, if the files that lose the name gain that one."""
    text = step.commit.text[:_LONGEST_MESSAGE]
    if ledger.name.text not in text:
        return None
    old = rf"{re.escape(ledger.name.text)}(?:\(\))?{_QUOTE}"
    phrases = (
        rf"\b(?i:renam|replac|migrat)\w+\s+{_QUOTE}(?:\w+(?:\.|::))*{old}\s+(?:to|with|by|as)\s"
        rf"|(?<!\w){old}\s*(?:is |was )?(?:-+>|=>|→|in favou?r of|renamed to|replaced (?:by|with))"
    )
    for found in re.finditer(rf"(?:{phrases})\s*({_QUOTE})({_NAME})", text):
        new = Name(found[2] if ledger.name.is_qualified else Name(found[2]).pieces[-1])
        is_prose = not found[1] and found[2].isalpha() and found[2].islower()
        if not is_prose and (lines := Election(ledger, step).lines_gained(new)):
            return Successor(new.text, lines)
    return None


def alias_target(name: Name, definition: str) -> str | None:
    """`New` in `#define Old New`, `using Old = New;` or `Old = New`."""
    old = re.escape(name.text)
    found = re.fullmatch(rf"(?:#\s*define\s+{old}\s+|(?:using\s+)?{old} = )({_NAME});?", definition)
    if found is None or Name(found[1]).pieces[-1] in (name.text, *_KEYWORDS):
        return None
    return found[1]
