"""The results page, and the answer card above it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from flask import Blueprint, Response, request
from msgspec import Struct
from msgspec.structs import replace

from indexer.answers import answer, may_answer, search
from indexer.errors import QueryError
from indexer.history.views import History
from indexer.limits import MAX_CHECKED_TEXT, MEGABYTE
from indexer.search.query.parser import (
    And,
    Node,
    Or,
    Query,
    Term,
    parse_query,
    pasted_in,
    shortened,
    term_text,
)
from indexer.search.views import Count, Facets
from indexer.terms.names import name_key
from webapp.context import context, flag_argument, number_argument, render
from webapp.links import Links, is_masked
from webapp.pages.chart import histogram
from webapp.pages.form import SearchForm, narrowed

PAGE_SIZE = 20
FACET_SIZE = 8
# Text that a page reads beyond its own results to make counts exact, unless asked for more.
EFFORT = 2 * MEGABYTE

pages = Blueprint("results", __name__)


class Choice(Struct, frozen=True):
    label: str
    count: int
    url: str


@pages.get("/search")
def results() -> Response:
    form = SearchForm.read(request.args)
    try:
        # A pasted log makes a long address, with its author's paths in it.
        if len(short := shortened(form.values["q"])) < len(form.values["q"]):
            return Response(status=303, headers={"Location": form.url(context().links, q=short)})
        return _results(form)
    except QueryError as error:
        return render("bad_query.html", 400, form=form, error=str(error))


def _results(form: SearchForm) -> Response:
    shared = context()
    snapshot = shared.latest.get()
    query = form.query
    exact = flag_argument("exact")
    find = partial(
        search,
        snapshot,
        limit=PAGE_SIZE,
        page=number_argument("page", 1, least=1),
        facets=True,
        collapse=not flag_argument("all"),
        effort=MAX_CHECKED_TEXT if exact else EFFORT,
    )
    found = find(query)
    is_empty = not (found.total or found.stopped)
    told, is_late = None, False
    if is_empty or (found.page == 1 and flag_argument("answer")):
        told = answer(snapshot, parse_query(query))
    elif found.page == 1:
        # An answer takes several times as long as the results, so the page's script fetches it.
        is_late = may_answer(snapshot, parse_query(query))
    understood = found.query.pasted
    if is_empty:
        for subject in _subject_queries(parse_query(query), told):
            if (instead := find(str(subject))).total:
                understood = understood or form.values["q"]
                instead.query.pasted = found.query.pasted
                if not pasted_in(parse_query(query).terms()):  # typed words may hold a slip
                    instead.suggestions = [s for s in found.suggestions if s.query != str(subject)]
                found = instead
                break
    assert isinstance(found.facets, Facets)
    # Results of one month are told by day.
    counts = {each.value: each.count for each in found.facets.days or found.facets.months}
    status = shared.recent_status(snapshot)
    return render(
        "results.html",
        form=form,
        query=query,
        found=found,
        exact=exact,
        status=status,
        gaps=shared.recent_gaps(snapshot),
        since=snapshot.position,
        outdated=False,
        answer_url=shared.links.to("answer", q=query) if is_late else None,
        answer=told if found.page == 1 else None,
        understood=understood,
        chart=histogram(counts, form.period_urls(shared.links)) if len(counts) > 1 else None,
        facets=_choices(form, found.facets, shared.links),
        narrowed=narrowed,
    )


def _subject_queries(query: Query, told: History | None) -> Iterator[Query]:
    """For text that no commit has: searches for what it is about, with the query's other terms.

    Quoted text is sought only as it is, and so is a qualifier's value.
    """
    parts = query.root.parts if isinstance(query.root, And) else (query.root,)
    text = [part for part in parts if isinstance(part, Term) and part.qualifier is None]
    if query.pasted:
        text = query.terms()[:1]
    if all(term.quoted for term in text):
        return
    subjects: list[Node] = []
    if pasted := pasted_in(text):
        subjects.append(Term(pasted.qualifier, pasted.names[0]))
    if told and told.kind == "symbol":
        subjects.append(Term("symbol", told.name))
    if told and told.events:
        # No diff need spell a name in full, as in `package.Class.method`.
        commits = dict.fromkeys(Term("hash", event.commit[:10]) for event in told.events)
        subjects.append(Or(tuple(commits)))
    others = [part for part in parts if part not in text]
    for subject in dict.fromkeys(subjects):
        yield replace(query, root=And((subject, *others)))


def _choices(form: SearchForm, facets: Facets, links: Links) -> dict[str, list[Choice]]:
    # A facet's term is plain, so what joins one to the query joins any other.
    start = narrowed(form.values["q"], "is:commit").removesuffix("is:commit")

    def choices(qualifier: str, counts: Sequence[Count], lead: str = "") -> list[Choice]:
        # Authors are counted by their commits, though `author:` finds their talk too.
        only = " is:commit" if qualifier == "author" else ""
        terms = [(c, term_text(qualifier, lead + c.value) + only) for c in counts[:FACET_SIZE]]
        return [Choice(c.value, c.count, form.url(links, q=start + term)) for c, term in terms]

    return {
        "Repository": choices("repo", facets.repos),
        "Directory": choices("path", facets.directories, lead="/"),
        "Author": choices("author", _distinct_authors(facets.authors[: FACET_SIZE * 3])),
    }


def _distinct_authors(authors: Sequence[Count]) -> list[Count]:
    """Leave out masked names, and `Ada` where it finds only the commits of `Ada Quill`."""
    names = defaultdict(list)  # the words of each name, by its count
    for each in authors:
        names[each.count].append(set(name_key(each.value).split()))

    def is_distinct(author: Count) -> bool:
        words = set(name_key(author.value).split())
        return not is_masked(author.value) and not any(words < n for n in names[author.count])

    return list(islice(filter(is_distinct, authors), FACET_SIZE))


@pages.get("/answer")
def answer_card() -> Response:
    """A piece of the results page, which its script asks for once the results are shown."""
    query = parse_query(request.args.get("q", ""))
    found = answer(context().latest.get(), query)
    return (
        render("answer.html", answer=found, searched=str(query)) if found else Response(status=204)
    )


@pages.get("/notices")
def notices() -> Response:
    """A piece of the results page, which its script keeps asking for."""
    snapshot = context().latest.get()
    since = number_argument("since", snapshot.position)
    status = context().recent_status(snapshot)
    return render("notices.html", status=status, since=since, outdated=snapshot.position != since)
