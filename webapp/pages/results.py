"""The results page, and the answer card above it."""

from collections.abc import Sequence
from contextlib import suppress
from time import monotonic

from flask import Blueprint, Response, request
from msgspec import Struct

from indexer.answers import Snapshot, answer, search, subject_of
from indexer.errors import QueryError
from indexer.history.views import History
from indexer.limits import MAX_CHECKED_TEXT, MEGABYTE
from indexer.progress import interruptible
from indexer.search.query.parser import parse_query, shortened, term_text
from indexer.search.views import Count, Facets
from indexer.status import FolderStatus, coverage_notes
from indexer.terms.names import name_key
from webapp.context import context, flag_argument, number_argument, render
from webapp.links import Links, is_masked
from webapp.pages.chart import histogram
from webapp.pages.form import SearchForm, narrowed

PAGE_SIZE = 20
FACET_SIZE = 8
# Text that a page reads beyond its own results to make counts exact, unless asked for more.
EFFORT = 2 * MEGABYTE
# How long the results wait for the answer above them.
ANSWER_SECONDS = 0.1

pages = Blueprint("results", __name__)


class _TooSlow(Exception):
    """The results will not wait any longer for the answer."""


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
    found = search(
        snapshot,
        query,
        limit=PAGE_SIZE,
        page=number_argument("page", 1, least=1),
        facets=True,
        collapse=not flag_argument("all"),
        effort=MAX_CHECKED_TEXT if exact else EFFORT,
    )
    assert isinstance(found.facets, Facets)
    # Results of one month are told by day.
    counts = {each.value: each.count for each in found.facets.days or found.facets.months}
    status = shared.recent_status(snapshot)
    told, is_late = _prompt_answer(snapshot, query) if found.page == 1 else (None, False)
    return render(
        "results.html",
        form=form,
        query=query,
        found=found,
        exact=exact,
        status=status,
        gaps=find_gaps(status),
        since=snapshot.position,
        outdated=False,
        has_answer=is_late,
        answer=told,
        chart=histogram(counts, form.period_urls(shared.links)) if len(counts) > 1 else None,
        facets=_choices(form, found.facets, shared.links),
        narrowed=narrowed,
    )


def _prompt_answer(snapshot: Snapshot, query: str) -> tuple[History | None, bool]:
    """Return the query's answer, and whether it is left for the page's script to fetch instead.

    That is so if it proves slow, or with `answer=0`. With `answer=1` the page waits for it.
    """
    parsed = parse_query(query)
    if subject_of(parsed.terms()) is None or flag_argument("answer"):
        return answer(snapshot, parsed), False
    deadline = monotonic() + ANSWER_SECONDS

    def check() -> None:
        if monotonic() > deadline:
            raise _TooSlow

    if "answer" not in request.args:
        with suppress(_TooSlow), interruptible(check):
            return answer(snapshot, parsed), False
    return None, True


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
    named = [(each, set(name_key(each.value).split())) for each in authors]
    return [
        each
        for each, words in named
        if not is_masked(each.value)
        and not any(other.count == each.count and words < more for other, more in named)
    ]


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


class Gaps(Struct, frozen=True):
    first: str
    last: str
    notes: list[str]
    partial_commits: int


def find_gaps(status: FolderStatus) -> Gaps | None:
    """The months searched and what they lack, or None for an empty index."""
    if not status.months:
        return None
    first, last = status.months[0].month, status.months[-1].month
    return Gaps(first, last, coverage_notes(status.months), status.partial_commits)
