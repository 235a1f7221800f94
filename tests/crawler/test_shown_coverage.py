"""What the status, the pages and the command line say of months that are not all here."""

import time

from indexer.index.snapshot import Snapshot
from indexer.status import coverage_notes, read_status
from indexer.store import coverage
from indexer.store.coverage import CrawlState, MonthState
from indexer.store.store import Store
from tests.archive import LIST
from tests.commands import run
from tests.indexes import add_mails, commit_mail
from tests.web.reading import read, texts
from webapp.app import create_app

SETTLED = {"complete": True, "checked": 1, "sightings": 2}


def with_months(folder, *states):
    add_mails(folder, [commit_mail("First", {}, date="2024-01-10")])
    with Store(folder) as store:
        for state in states:
            coverage.save_month(store, state)
    return coverage_notes(read_status(Snapshot.open(folder)).months)


def test_whole_months_need_no_note(folder):
    assert with_months(folder, MonthState(LIST, "2024-01", 1, 1, **SETTLED)) == []


def test_every_shortfall_is_shown_and_a_waiting_month_is_none(folder):
    notes = with_months(
        folder,
        MonthState(LIST, "2024-01", 3, 1, hidden=2, **SETTLED),
        MonthState(LIST, "2024-02", 201, 51, via="plain", checked=1),
        MonthState(LIST, "2024-05", 9),
        MonthState(LIST, "2024-06", None, 4, via="plain", **SETTLED),
    )
    assert notes == [
        "The index has no commit for 2 months (2024-03 to 2024-04).",
        "Mail is missing from 2 months (2024-01 to 2024-02): 152 mails that the archive counts.",
        "The crawl has not yet reached 1 month (2024-05).",
        "The archive gave no count to check 1 month (2024-06) against.",
    ]
    client = create_app(folder).test_client()
    printed = run(folder, "status").stdout
    beside_results = texts(read(client, "/search?q=first"), ".coverage")[0]
    assert all(note in printed and note in beside_results for note in notes)
    status = read(client, "/status")
    assert (texts(status, "td.incomplete"), texts(status, "td.waiting")) == (["1!", "0!"], ["0…"])
    assert "150 of 201 mails not stored" in texts(status, ".problems")[0]
    assert "2024-05" not in texts(status, ".problems")[0]


def test_a_failed_first_crawl_gives_its_cause_and_does_not_suggest_up(folder):
    add_mails(folder, [])
    now = int(time.time())
    with Store(folder) as store:
        coverage.save_crawl(store, CrawlState(now, now, finished=now, errors=["HTTP 403."]))
        coverage.set_next_crawl(store, now + 600)
    [home] = texts(read(create_app(folder).test_client(), "/"), "main")
    assert "HTTP 403. The next try is at" in home
    assert "patchtrail up" not in home


def test_a_month_in_which_the_archive_has_no_mail_is_not_missing(folder):
    add_mails(folder, [commit_mail(f"Edit {n}", {}, date=f"2024-0{n}-10") for n in (1, 4)])
    with Store(folder) as store:
        coverage.set_quiet_months(store, ["2023-06", "2024-01", "2024-03", "2024-04"])
    notes = coverage_notes(read_status(Snapshot.open(folder)).months)
    assert len(notes) == 1 and "2024-03" in notes[0] and "2024-02" not in notes[0]
