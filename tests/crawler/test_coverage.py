import time

import pytest
from msgspec.structs import replace

from indexer.store import coverage
from indexer.store.copies import Copy, Form, Origin
from indexer.store.coverage import CrawlState, MonthState
from indexer.store.store import Store

LIST = "commits@demo.example.org"
MAY = MonthState(LIST, "2024-05", count=2, stored=2, complete=True, checked=1000)


@pytest.fixture
def store(folder):
    with Store(folder) as store:
        yield store


def hold(store, *permalinks, form=Form.MAIL):
    for permalink in permalinks:
        origin = Origin(LIST, "http://x.test", permalink, coverage.month_epochs("2024-05")[-1])
        store.add(Copy.of(form, permalink.encode()), origin)


def test_crawl_state_and_schedule_come_back(store):
    assert (coverage.last_crawl(store), coverage.next_crawl(store)) == (None, None)
    state = CrawlState(started=1, updated=2, errors=["no"], unreachable=True)
    coverage.save_crawl(store, state)
    coverage.set_next_crawl(store, 3.5)
    assert (coverage.last_crawl(store), coverage.next_crawl(store)) == (state, 3)
    coverage.set_next_crawl(store, None)
    assert coverage.next_crawl(store) is None


def test_a_killed_crawl_does_not_run_for_ever():
    now = int(time.time())
    assert CrawlState(started=1, updated=now).running
    assert not CrawlState(started=1, updated=now, finished=now).running
    assert not CrawlState(started=1, updated=now - 3600).running


def test_a_merged_month_is_complete_only_once_all_its_mail_is_here(store):
    hold(store, "a")
    hold(store, "b", form=Form.PAGE)
    assert coverage.merge_months(store, [MAY]) == 0
    assert coverage.months(store) == []
    hold(store, "b")
    assert coverage.merge_months(store, [MAY]) == 1
    assert coverage.months(store) == [MAY]


@pytest.mark.parametrize(
    ("ours", "theirs", "taken"),
    [
        ({}, {"checked": 2000}, True),
        ({"checked": 2000}, {}, False),
        ({"checked": 2000, "complete": False}, {}, False),
        ({"checked": None, "complete": False}, {}, True),
        ({}, {"checked": 2000, "complete": False}, False),
        ({}, {"checked": 2000, "via": "plain"}, False),
        ({"checked": 2000, "via": "plain"}, {}, True),
    ],
)
def test_merging_keeps_the_better_record(store, ours, theirs, taken):
    hold(store, "a", "b")
    coverage.save_month(store, replace(MAY, **ours))
    coverage.merge_months(store, [replace(MAY, **theirs)])
    assert coverage.months(store) == [replace(MAY, **(theirs if taken else ours))]
