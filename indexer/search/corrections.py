"""Guess the query that was meant by one with a slip in it. The caller tries each guess."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from itertools import pairwise

from msgspec.structs import replace

from indexer.errors import QueryError
from indexer.index.snapshot import Snapshot
from indexer.limits import MAX_QUERY_LENGTH
from indexer.search.query.parser import (
    ALIASES,
    QUALIFIERS,
    QUOTED,
    And,
    Query,
    Term,
    parse_query,
    term_text,
)
from indexer.terms.names import fold, name_key
from indexer.terms.paths import MAX_RUN_SEGMENTS

# A query to offer, and the reason to give for it.
Idea = tuple[Query, str]

MOST_CORRECTED = 6
LONGEST_VALUE = 200

# Other tools' words for our qualifiers.
_SYNONYMS = {
    **{"file": "path", "dir": "path", "sym": "symbol", "from": "author", "by": "author"},
    **{"since": "after", "until": "before", "commit": "hash", "sha": "hash", "tag": "release"},
    **{"deleted": "removed", "lang": "ext", "title": "subject", "s": "subject", "d": "date"},
    **ALIASES,
}
_LABELS = {"author": "author", "repo": "repository", "branch": "branch", "list": "list"}
_LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789_"
_ISO = r"(?:19|20)\d\d(?:-\d\d){0,2}"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DATE = rf"(?:{_ISO}(?:\.\.(?:{_ISO})?)?|(?:\d\d? )?{_MONTH} \d{{4}})(?![^\s)])"
# Quoted text comes first, so that nothing inside it is taken for a qualifier.
_QUALIFIER_OR_DATE = re.compile(
    rf"{QUOTED}|(?<![^\s(])(?P<dash>-?)"
    rf"(?:(?P<name>[A-Za-z]{{1,12}}):(?!:|//)(?P<gap>\s*+)(?=\S)|(?={_DATE}))(?P<date>{_DATE})?"
)


def corrections(snapshot: Snapshot, text: str, *, found_nothing: bool) -> Iterator[Idea]:
    """Yield a query with its qualifiers put right and, if it found nothing, their values too."""
    if len(text) > MAX_QUERY_LENGTH:  # pasted, not typed
        return
    typed = parse_query(text)
    for query, reason in [*_requalified(text), (typed, "")]:
        yield from _whole_authors(snapshot, query)
        if reason:
            yield query, reason
        if reason or found_nothing:
            yield from _respelt_values(snapshot, query)


def slips(text: str, signs: str = "") -> set[str]:
    """Return the text with one character dropped, added or changed, or with two swapped."""
    cuts = [(text[:at], text[at:]) for at in range(len(text) + 1)]
    near = {left + right[1:] for left, right in cuts}
    near |= {left + right[1:2] + right[:1] + right[2:] for left, right in cuts}
    return near | {a + c + b[skip:] for a, b in cuts for c in _LETTERS + signs for skip in (0, 1)}


def _requalified(text: str) -> Iterator[Idea]:
    """Mend the text as typed, where quotes still hold a value together: all slips, then each."""
    mends = [(at, *mend) for at in _QUALIFIER_OR_DATE.finditer(text) if (mend := _mended(at))]
    singly = [[mend] for mend in mends[:MOST_CORRECTED]] if len(mends) > 1 else []
    for chosen in [mends, *singly] if mends else []:
        mended = text
        for at, spelling, _ in reversed(chosen):
            mended = mended[: at.start()] + spelling + mended[at.end() :]
        with suppress(QueryError):
            yield parse_query(mended), "; ".join(dict.fromkeys(reason for _, _, reason in chosen))


def _mended(found: re.Match[str]) -> tuple[str, str] | None:
    """Return what to write in place of a mistyped qualifier or a bare date, and why."""
    name, date = found["name"], found["date"]
    if name is None:
        meant, reason = date and "date", f"{date} as a date, and not as text"
    elif name in QUALIFIERS or name in ALIASES:
        meant, reason = found["gap"] and name, f"{name}: takes its value with no space"
    else:
        close = get_close_matches(name.lower(), sorted(QUALIFIERS), n=1, cutoff=0.7)
        meant = _SYNONYMS.get(name.lower()) or next(iter(close), None)
        reason = f"{name}: is not a qualifier, but {meant}: is"
    if not meant:
        return None
    return found["dash"] + (term_text(meant, date) if date else f"{meant}:"), reason


def _whole_authors(snapshot: Snapshot, query: Query) -> Iterator[Idea]:
    """`author:Ada Quill` is an author and a word, and is usually meant as one name."""
    parts = query.root.parts if isinstance(query.root, And) else ()
    for at, pair in enumerate(pairwise(parts)):
        match pair:
            case Term("author", first, False), Term(None, last, False):
                name = Term("author", f"{first} {last}", quoted=True)
                if name_key(last) and snapshot.postings.rows("author", name_key(name.value)):
                    joined = replace(query, root=And((*parts[:at], name, *parts[at + 2 :])))
                    yield joined, "a name of several words needs quotes"


def _respelt_values(snapshot: Snapshot, query: Query) -> Iterator[Idea]:
    for term in query.terms()[:MOST_CORRECTED]:
        if term.qualifier == "path" or (term.qualifier is None and "/" in term.value):
            if (path := _near_path(snapshot, term.value)) != term.value:
                yield query.swapped(term, Term("path", path, term.quoted)), "a similar path"
        elif term.qualifier in _LABELS:
            key = name_key if term.qualifier == "author" else fold
            for near in _near(snapshot, term.qualifier, term.value, key):
                meant = Term(term.qualifier, near, quoted=" " in near)
                yield query.swapped(term, meant), f"a similar {_LABELS[term.qualifier]}"


def _near_path(snapshot: Snapshot, path: str) -> str:
    """The index knows short runs of segments, so a long path is mended a run at a time."""
    segments = path.rstrip("/").split("/")
    if len(path) > LONGEST_VALUE:
        return path
    for start in range(max(1, len(segments) - MAX_RUN_SEGMENTS + 1)):
        run = slice(start, start + MAX_RUN_SEGMENTS)
        if near := _near(snapshot, "path", "/".join(segments[run]), fold):
            segments[run] = near[0].split("/")
    return "/".join(segments) + path[len(path.rstrip("/")) :]


def _near(snapshot: Snapshot, field: str, value: str, key: Callable[[str], str]) -> list[str]:
    """For a value that a field lacks, return the most used ones that are one slip away."""
    rows = snapshot.postings.rows
    if not 3 <= len(value) <= LONGEST_VALUE or rows(field, key(value)):
        return []
    # Of the spellings that share a key, the shortest and plainest stays.
    near = sorted(slips(value, " -./"), key=lambda each: (len(each), each), reverse=True)
    spellings = {key(each): each for each in near}
    known = sorted(snapshot.postings.known(field, spellings))
    return [spellings[k] for k in sorted(known, key=lambda k: -len(rows(field, k)))[:3]]
