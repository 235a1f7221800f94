"""The home, status and help pages."""

from itertools import groupby

from flask import Blueprint, Response, request

from indexer.answers import search
from webapp.context import context, render
from webapp.pages.chart import histogram, narrowing
from webapp.pages.form import FIELDS, SearchForm
from webapp.pages.results import results

RECENT = 10
MOST_LISTED_PROBLEMS = 20

pages = Blueprint("overview", __name__)


@pages.get("/")
def home() -> Response:
    if any(name in request.args for name in FIELDS):
        return results()
    shared = context()
    snapshot = shared.latest.get()
    status = shared.recent_status(snapshot)
    months = {month.month: month.commits for month in status.months if month.commits}
    newest = search(
        snapshot, "is:commit" if status.commits else "", limit=RECENT, excerpts=False, collapse=True
    )
    return render(
        "home.html",
        form=SearchForm.read({}),
        status=status,
        examples=shared.examples(snapshot),
        chart=histogram(months, narrowing(shared.links.search("is:commit")), "commit"),
        recent=newest.results,
    )


@pages.get("/status")
def status() -> Response:
    now = context().status(context().latest.get())
    years = {
        year: {int(month.month[5:]): month for month in months}
        for year, months in groupby(reversed(now.months), key=lambda month: month.month[:4])
    }
    troubled = [
        state
        for month in reversed(now.months)
        for state in month.crawled
        if state.error or (state.checked is not None and state.shortfall)
    ]
    return render(
        "status.html", status=now, years=years, troubled=troubled, most=MOST_LISTED_PROBLEMS
    )


@pages.get("/help")
def query_reference() -> Response:
    return render("help.html")
