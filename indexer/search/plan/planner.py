"""What each term of a query means, in rows of the index."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import reduce
from operator import and_
from typing import get_args

from pyroaring import BitMap

from indexer.errors import QueryError
from indexer.index.snapshot import Snapshot
from indexer.parse.names import repo_from
from indexer.parse.records import FileStatus
from indexer.progress import checkpoint
from indexer.search.plan.candidates import AllOf, AnyOf, Edits, Filter, InText, Known, NoneOf
from indexer.search.plan.occurrences import Phrase, Word
from indexer.search.plan.paths import path_rows
from indexer.search.plan.row_text import SIDES, Place
from indexer.search.query.parser import And, Node, Not, Query, Term, check_choice
from indexer.search.releases import release_rows, unreleased_rows
from indexer.terms.generated import CUT_OFF, is_layout, may_be_in_layout, symbol_key
from indexer.terms.mentions import COMMIT_ID, MIN_ID_LENGTH
from indexer.terms.names import fold, name_key, word_key
from indexer.terms.writing_systems import respell

KINDS = ("commit", "discussion", "generated", "partial", "test", "unreleased")

_WORD = re.compile(r"(_*[^\W_]\w*)(\*?)")
_VERSION = re.compile(r"[0-9]+(?:\.[0-9]+)+")
_NUMBER = re.compile(r"#?(\d{1,9})", re.ASCII)
_SEPARATOR = re.compile(r"\w(?:\.|::)\w")
_ANYWHERE: tuple[Place, ...] = ("message", "path", *SIDES)
_FIELDS: dict[Place, str] = {"message": "prose", "path": "prose"}


class Plan:
    """A query's `filter` on one snapshot. Raises `QueryError` for a qualifier's bad value."""

    def __init__(self, snapshot: Snapshot, query: Query, now: datetime | None = None) -> None:
        self.snapshot = snapshot
        self.case = query.case
        self._follow = query.follow
        self.sought: list[InText] = []  # the un-negated patterns, for excerpts and ranking
        self.favoured: list[BitMap] = []  # results that come first, the most favoured first
        self.periods: dict[Term, str] = {}  # each date term, as understood
        self.has_regex = False
        self._now = now
        self._layout = snapshot.layout
        self._rows = snapshot.postings.rows
        self._wanted = True
        self._found: dict[tuple[Term, bool], Filter | BitMap] = {}
        self.filter = self._node(query.root)

    def _node(self, node: Node) -> Filter:
        if isinstance(node, Term):
            checkpoint()
            # Pasted code repeats its words.
            if (node, self._wanted) not in self._found:
                self._found[node, self._wanted] = self._term(node)
            found = self._found[node, self._wanted]
            return Known(found) if isinstance(found, BitMap) else found
        if isinstance(node, Not):
            self._wanted = not self._wanted
            part = self._node(node.part)
            self._wanted = not self._wanted
            return NoneOf(part, self._layout)
        parts = [self._node(part) for part in node.parts]
        return AllOf(parts, self._layout) if isinstance(node, And) else AnyOf(parts)

    def _term(self, term: Term) -> Filter | BitMap:
        value = term.value
        match term.qualifier:
            case None:
                return self._bare(term)
            case "message" | "subject" as place:
                return self._text(term, [place])
            case "symbol":
                edits = self._edits(term) if _SEPARATOR.search(value) else None
                code = self._code(term, SIDES, edits=edits)
                return AnyOf([code, Known(self._documenting(value))])
            case "added" | "removed" as side:
                return self._code(term, [side])
            case "def":
                return self._code(term, SIDES, defining=True, edits=self._edits(term))
            case "func":
                return self._code(term, ["heading"])
            case "regex":
                return self._regex(value)
            case "path":
                return path_rows(self.snapshot, value, self.case, follow=self._follow)
            case "date" | "after" | "before" | "authored" as qualifier:
                return self._dated(qualifier, term)
            case "release":
                return release_rows(self.snapshot, value)
            case "is" if fold(value) == "unreleased":
                return unreleased_rows(self.snapshot)
            case "hash":
                return self._commit_id(term)
            case "pr":
                return self._pull_request(term)
            case "author" if value.endswith("*") and not term.quoted and name_key(value):
                return self.snapshot.postings.rows_starting("author", name_key(value))
            case field:
                return BitMap.union(*(self._rows(field, label) for label in _labels(term)))

    def _bare(self, term: Term) -> Filter | BitMap:
        if not term.quoted and term.value.startswith("#") and _NUMBER.fullmatch(term.value):
            return self._pull_request(term)
        text = self._text(term, _ANYWHERE)
        if not term.quoted and COMMIT_ID.fullmatch(term.value):
            return AnyOf([Known(self._commit_id(term)), text])
        return text

    def _seek(self, found: InText) -> InText:
        if self._wanted:
            self.sought.append(found)
        return found

    def _text(self, term: Term, places: Sequence[Place]) -> Filter:
        if term.quoted:
            return self._phrase(Phrase(term.value, case=self.case), places)
        if _VERSION.fullmatch(term.value):
            spellings = (Phrase(each, case=self.case) for each in (term.value, f"v{term.value}"))
            return AnyOf([self._phrase(phrase, places) for phrase in spellings])
        spelled = _WORD.fullmatch(respell(term.value).strip())
        if spelled is None:
            is_word = _WORD.fullmatch(term.value)  # of a script without spaces
            phrase = Phrase(term.value, case=self.case)
            return self._code(term, places) if is_word else self._phrase(phrase, places)
        word = Word(spelled[1], case=self.case, prefix=bool(spelled[2]))
        find = self.snapshot.postings.rows_starting if word.prefix else self._rows
        rows = find("subject" if places == ["subject"] else "word", word.key)
        if places == ["message"]:
            rows &= self.snapshot.messages
        found = (BitMap(), rows) if self.case else (rows, None)
        return self._seek(InText(word, places, *found))

    def _edits(self, term: Term) -> Edits:
        # Imported late: most searches need no symbol table.
        from indexer.search.plan.definitions import edits_of

        name, prefix = _name_in(term)
        return edits_of(self.snapshot, name, case=self.case, prefix=prefix)

    def _code(
        self,
        term: Term,
        places: Sequence[Place],
        *,
        defining: bool = False,
        edits: Edits | None = None,
    ) -> Filter:
        text, prefix = _name_in(term)
        phrase = Phrase(text, case=self.case, prefix=prefix)
        return self._phrase(phrase, places, defining=defining, edits=edits)

    def _phrase(
        self,
        phrase: Phrase,
        places: Sequence[Place],
        *,
        defining: bool = False,
        edits: Edits | None = None,
    ) -> Filter:
        fields = {_FIELDS.get(place, place) for place in places}
        rows = BitMap.union(*(self._holding(phrase, field) for field in fields))
        if places == ["message"]:
            rows &= self.snapshot.messages
        settled = phrase.is_one_name and not (self.case or defining or "subject" in places)
        found = (rows, None) if settled else (BitMap(), rows)
        return self._seek(InText(phrase, places, *found, defining=defining, edits=edits))

    def _holding(self, phrase: Phrase, field: str) -> BitMap:
        """The covers and rows whose field has every name of a phrase."""
        sets = []
        for place, name in enumerate(phrase.names, 1):
            key = word_key(name) if field == "subject" else fold(name)
            if phrase.prefix and place == len(phrase.names):
                sets.append(self.snapshot.postings.rows_starting(field, key))
            elif field in SIDES and is_layout(name) and not phrase.is_one_name:
                # Generated pages keep their coordinates and hashes out of the index.
                sets.append(self._rows(field, key) | self._generated())
            elif key:
                sets.append(self._rows(field, key))
        return reduce(and_, sets) if sets else self._everything()

    def _generated(self) -> BitMap:
        return self.snapshot.flagged("generated") - self._layout.covers

    def _everything(self) -> BitMap:
        return self._layout.expanded(self._layout.covers)

    def _regex(self, pattern: str) -> Filter:
        from indexer.search.plan.regex import Regex

        regex = Regex(pattern, case=self.case)
        self.has_regex = True
        rows = self._everything() - self._layout.covers
        for fragment in regex.fragments()[:2]:
            holding = [self.snapshot.postings.rows_containing(side, fragment) for side in SIDES]
            if may_be_in_layout(fragment):
                holding.append(self._generated())
            rows &= BitMap.union(*holding)
        return self._seek(InText(regex, SIDES, BitMap(), rows))

    def _documenting(self, symbol: str) -> BitMap:
        pieces = symbol_key(symbol).split(".")
        # A page whose name was cut is known only by its last pieces.
        cut = [CUT_OFF + ".".join(pieces[start:]) for start in range(1, len(pieces))]
        return BitMap.union(*(self._rows("documents", key) for key in [".".join(pieces), *cut]))

    def _dated(self, qualifier: str, term: Term) -> BitMap:
        from indexer.search.query.dates import parse_period

        period = parse_period(qualifier, term.value, self._now or datetime.now(UTC))
        self.periods[term] = str(period)
        times = self._layout.authored if qualifier == "authored" else self._layout.time
        return self._layout.between(times, period.start, period.end)

    def _commit_id(self, term: Term) -> BitMap:
        prefix = term.value.lower()
        if re.fullmatch(r"r\d+", prefix):
            return self._favour(self._rows("id", prefix))
        if not COMMIT_ID.fullmatch(prefix):
            raise QueryError(f"{term} is not a commit id: give {MIN_ID_LENGTH} or more hex digits.")
        named = id_rows(self.snapshot, "mention", prefix)
        return self._favour(id_rows(self.snapshot, "id", prefix)) | named

    def _pull_request(self, term: Term) -> BitMap:
        given = _NUMBER.fullmatch(term.value)
        if given is None:
            raise QueryError(f"{term} is not a pull request's number, such as pr:18049.")
        own = self._rows("number", str(int(given[1])))
        self._favour(own & self.snapshot.flagged("commit"))
        return self._favour(own) | self._rows("mention", f"#{int(given[1])}")

    def _favour(self, covers: BitMap) -> BitMap:
        if self._wanted and covers:
            self.favoured.append(covers)
        return covers


def id_rows(snapshot: Snapshot, field: str, prefix: str) -> BitMap:
    """Return the rows whose field has an id that begins with the prefix, or that begins it."""
    # Few commits are mentioned at all, and one look shows that.
    if field != "id" and not snapshot.postings.rows_starting(field, prefix[:MIN_ID_LENGTH]):
        return BitMap()
    shorter = (snapshot.postings.rows(field, prefix[:n]) for n in range(MIN_ID_LENGTH, len(prefix)))
    return BitMap.union(snapshot.postings.rows_starting(field, prefix), *shorter)


def _name_in(term: Term) -> tuple[str, bool]:
    """A term's text without a final `*`, and whether it had one."""
    prefix = not term.quoted and re.search(r"\w\*$", term.value) is not None
    return term.value[:-1] if prefix else term.value, prefix


def _labels(term: Term) -> list[str]:
    """The terms under which a simple qualifier's value may be indexed."""
    value = fold(term.value)
    match term.qualifier:
        case "is":
            return [check_choice(term, KINDS)]
        case "status":
            return [check_choice(term, get_args(FileStatus))]
        case "author":
            return [name_key(value)]
        case "ext":
            return [value.rpartition(".")[2]]
        case "repo":
            return [value, repo_from(value)]
        case _:
            return [value]
