"""Suggest what to type: completions of a prefix, and other queries for one that finds nothing."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from heapq import nsmallest
from itertools import chain, islice

from msgspec.structs import replace

from indexer.errors import QueryError
from indexer.index.snapshot import Snapshot
from indexer.limits import MEGABYTE
from indexer.parse.records import SHORTENED
from indexer.search.corrections import Idea, corrections, slips
from indexer.search.plan.occurrences import Phrase
from indexer.search.plan.row_text import SIDES, RowText
from indexer.search.query.parser import And, Not, Query, Term, parse_query, pasted_in
from indexer.search.run.matches import Matches
from indexer.search.views import Count, Suggestion
from indexer.terms.mentions import mask_addresses
from indexer.terms.names import NAME, fold, name_key

_SMALL_DIFF = 4000

MAX_SUGGESTIONS = 6
MAX_TRIED = 24
EFFORT = MEGABYTE

_DOTTED = re.compile(r"[^\W\d]\w*(?:(?:\.|::)[^\W\d]\w*)*")
_LOOKS_LIKE_CODE = re.compile(r"[_.:]|[a-z][A-Z]|[A-Z]{2}")
_IN_QUOTES = re.compile(r"['`‘\"]([\w.:]+)['`’\"]")
# Links and files, whose endings are not names.
_PLACE = re.compile(r"(?<!\S)(?:\S*/\S*|\S+\.\w+:\d\S*)")
_ERROR_NAME = re.compile(r"\w*(?:Error|Exception|Warning)")
_CODE_QUALIFIERS = (None, "symbol", "added", "removed", "def")


def spelled_symbols(snapshot: Snapshot, keys: Iterable[str]) -> Iterable[Count]:
    """Yield each lower-case key as the diffs usually spell it, with its count of file diffs."""
    for key in keys:
        rows = snapshot.postings.rows("added", key) | snapshot.postings.rows("removed", key)
        samples = [
            RowText(snapshot, row) for row in snapshot.rows(list(rows[:: len(rows) // 8 + 1]))
        ]
        if samples:
            samples.sort(key=lambda each: each.record.size)
            read = [t for t in samples[1:3] if t.record.size < _SMALL_DIFF]
            lines = (each for t in [samples[0], *read] for side in SIDES for each in t.at(side))
            text = "\n".join(lines)
            spelled = Counter(text[start:end] for start, end in Phrase(key).spans(text))
            yield Count(commonest(spelled, 1)[0] if spelled else key, len(rows))


def complete_paths(snapshot: Snapshot, prefix: str, limit: int = 10) -> list[Count]:
    """Directories and files with a segment that the prefix begins. Counts are of file diffs."""
    wanted = fold(prefix if prefix.startswith("/") else f"/{prefix}")
    paths = snapshot.paths
    numbers = paths.written.matching(lambda lines: _occurrences(wanted.encode(), lines), False)
    counts: Counter[str] = Counter()
    for number in set(numbers.tolist()):
        path = f"/{paths.entries[number][1]}"
        at = fold(path).find(wanted)
        if at >= 0 and not path.startswith(f"/{SHORTENED}"):
            end = path.find("/", at + len(wanted))
            counts[path[1 : end + 1] if end >= 0 else path[1:]] += int(paths.use_counts[number])
    return [Count(path, counts[path]) for path in commonest(counts, limit)]


def _occurrences(wanted: bytes, lines: bytes) -> Iterable[int]:
    at = lines.find(wanted)
    while at >= 0:
        yield at
        at = lines.find(wanted, at + 1)


def complete_authors(snapshot: Snapshot, prefix: str, limit: int = 10) -> list[Count]:
    """Authors with a word that the prefix begins. Counts are of commits."""
    wanted = f" {name_key(prefix)}"
    fitting = (each for each in snapshot.authors.counts() if wanted in f" {name_key(each[0])}")
    return [Count(mask_addresses(name), commits) for name, commits in islice(fitting, limit)]


def commonest(weights: Counter[str], limit: int) -> list[str]:
    """Return the heaviest keys. Those of equal weight come in alphabetical order."""
    return nsmallest(limit, weights, key=lambda key: (-weights[key], key))


def suggestions(text: str, found: Matches) -> list[Suggestion]:
    """Return other queries to offer beside what `text` found. Each was run, and found something.

    They are corrections or, if none works and nothing was found, looser queries.
    """
    snapshot, query = found.snapshot, found.query
    corrected = corrections(snapshot, text, found_nothing=not found.total)
    offered = _tried(chain(_with_earlier_names(query), corrected), found)
    return offered if offered or found.total else _tried(_ideas(snapshot, query), found)


def _tried(ideas: Iterable[Idea], found: Matches) -> list[Suggestion]:
    offered: dict[str, Suggestion] = {}
    for idea, reason in islice(ideas, MAX_TRIED // max(1, found.query.scans)):
        spelled = str(idea)
        try:
            # It is the spelling that is offered, so it is the spelling that is tried.
            matches = Matches(found.snapshot, parse_query(spelled))
        except QueryError:
            continue
        matches.settle(EFFORT)
        must_add = idea.follow and not found.query.follow
        if (matches.confirmed & ~found.unrefuted()).any() if must_add else matches.total:
            is_exact = matches.is_settled and not found.snapshot.is_partial()
            offered.setdefault(spelled, Suggestion(spelled, reason, matches.total, is_exact))
        if len(offered) == MAX_SUGGESTIONS:
            break
    return list(offered.values())


def _with_earlier_names(query: Query) -> Iterator[Idea]:
    if not query.follow and any(term.qualifier == "path" for term in query.terms()):
        yield replace(query, follow=True), "with the earlier names of renamed files"


def _ideas(snapshot: Snapshot, query: Query) -> Iterator[Idea]:
    for term in query.terms(negated=True):
        if term.qualifier is None:
            quoted = Term(None, f"-{term.value}", quoted=True)
            yield query.swapped(Not(term), quoted), f"search for the text -{term.value}"
    if query.case:
        yield replace(query, case=False), "ignore case"
    for term in query.terms():
        if term.qualifier in ("symbol", "added", "removed", "def", "path"):
            yield query.swapped(term, replace(term, qualifier=None)), "search everywhere"
    yield from _respelt_names(snapshot, query)
    if pasted := pasted_in(query.terms()):
        yield Query(Term(pasted.qualifier, pasted.names[0])), "what your text is about"
    for name in _pasted_names(query):
        yield Query(Term("symbol", name)), "a name in your text"
    if isinstance(query.root, And) and len(query.root.parts) <= MAX_SUGGESTIONS:
        for part in reversed(query.root.parts):
            rest = tuple(other for other in query.root.parts if other is not part)
            yield replace(query, root=And(rest)), f"without {Query(part)}"


def _respelt_names(snapshot: Snapshot, query: Query) -> Iterator[Idea]:
    for term in query.terms()[:MAX_SUGGESTIONS]:
        if term.qualifier in _CODE_QUALIFIERS and _DOTTED.fullmatch(term.value):
            for name in NAME.findall(term.value)[:MAX_SUGGESTIONS]:
                for near in _near_names(snapshot, fold(name)):
                    # Its commonest spelling elsewhere says nothing of a scope's member.
                    is_member = name != term.value and name.islower()
                    value = re.sub(rf"\b{name}\b", near.lower() if is_member else near, term.value)
                    yield query.swapped(term, replace(term, value=value)), "a similar name"


def _near_names(snapshot: Snapshot, key: str) -> list[str]:
    """For a name that no diff has, the most used names that are one slip away."""
    if not 3 <= len(key) <= 64 or any(snapshot.postings.known(s, [key]) for s in SIDES):
        return []
    known = {near for side in SIDES for near in snapshot.postings.known(side, slips(key))}
    found = sorted(spelled_symbols(snapshot, sorted(known)[:12]), key=lambda each: -each.count)
    return [each.value for each in found[:3]]


def _pasted_names(query: Query) -> list[str]:
    """The names in pasted code or error text, the most telling first."""
    text = " ".join(term.value for term in query.terms() if term.qualifier in _CODE_QUALIFIERS)
    text = _PLACE.sub("", text) if " " in text or "/" in text else text
    quoted = _IN_QUOTES.findall(text)
    # "module 'tvm' has no attribute 'nd'" is about tvm.nd.
    joined = [".".join(quoted[-2:]), ".".join(quoted[:-3:-1])] if len(quoted) > 1 else []
    dotted = _DOTTED.findall(text)
    code = [n for n in dotted if _LOOKS_LIKE_CODE.search(n) and not _ERROR_NAME.fullmatch(n)]
    last_pieces = [NAME.findall(name)[-1] for name in code]
    names = [*joined, *reversed(quoted), *code, *last_pieces]
    if not (names or pasted_in(query.terms())):
        names = sorted(dotted, key=len, reverse=True)[:3]
    return [name for name in dict.fromkeys(names) if name != text][:MAX_SUGGESTIONS]
