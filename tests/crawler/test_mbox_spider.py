import json
import time

import pytest
from msgspec.structs import replace

from indexer.errors import BadInput
from indexer.sources.mail import raw_mail
from indexer.store import coverage
from indexer.store.copies import Form
from indexer.store.store import Store
from tests.archive import LIST, Replay, made_up_mail
from tests.crawler.harness import Crawls
from tests.shared_data import SHARED, needs_shared

RECORDED = SHARED / "data" / "archive" / "recorded"


def periods(archive, endpoint):
    return [path.split("&d=")[1].split("&")[0] for path in archive.requests(endpoint)]


def test_the_first_crawl_goes_newest_first_and_the_second_asks_once(crawls, archive):
    report = crawls.assert_completes()
    assert report.summary == "Crawl complete: 36 new mails, 3 months checked, 8 requests."
    assert len(archive.log) == 8
    assert periods(archive, "mbox") == ["2024-03", "2024-02", "2024-01"]
    assert [(s.count, s.stored, s.hidden) for s in crawls.months().values()] == [(12, 12, 0)] * 3
    state = crawls.state()
    assert (state.ok, state.months_done, state.months_total) == (True, 3, 3)
    assert state.last_success == state.finished

    assert crawls.assert_recovers().new_mails == 0
    assert archive.requests() == [
        "/robots.txt",
        "/api/stats.lua?list=commits&domain=demo.example.org&d=1970-01&quick=1",
    ]


@needs_shared
def test_the_recordings_give_all_41_public_mails(folder):
    cases = json.loads((RECORDED / "cases.json").read_text(encoding="utf-8"))
    ids = {case["case"]: case["permalink"] for case in cases}
    with Replay(RECORDED) as replay:
        crawls = Crawls(folder, replay)
        report = crawls.run()
        assert report.new_mails == 41
        assert "2024-04: the archive counts 1 mail that it does not serve" in report.summary
        assert crawls.run().errors == ()
        assert crawls.run().requests == 2

    def permalinks(form):
        return sorted(
            o.permalink for _, origins in crawls.copies(form) for o in origins if o.permalink
        )

    unserved = {ids["hidden"], ids["private"], ids["no-source"]}
    assert permalinks(Form.MAIL) == sorted(set(ids.values()) - unserved)
    assert len(crawls.copies()) == 40
    assert permalinks(Form.JSON) == sorted([ids["no-source"], ids["latin1"]])
    assert [(s.stored, s.hidden) for s in crawls.months().values()] == [(14, 0), (14, 0), (13, 1)]


def test_a_few_new_mails_come_by_id_and_many_by_their_days(crawls, archive):
    crawls.run()
    archive.add(made_up_mail("2024-03-28 10:00"))
    assert crawls.assert_recovers().new_mails == 1
    assert (len(archive.requests("source")), archive.requests("mbox")) == (1, [])

    archive.add(*(made_up_mail(f"2024-03-29 1{hour}:00") for hour in range(6)))
    assert crawls.assert_recovers().new_mails == 6
    assert periods(archive, "mbox") == ["dfr=2024-03-29|dto=2024-03-29"]
    assert archive.requests("source") == []


def test_imported_mail_gains_its_permalink(crawls, archive):
    with Store(crawls.folder) as store:
        for mail in archive.mails.values():
            imported = raw_mail(mail.raw)
            store.add(imported.copy, imported.origin)
    assert crawls.assert_completes().new_mails == 0


def test_since_and_until_choose_months(crawls):
    assert crawls.run(since="2024-02", until="2024-02").new_mails == 12
    assert list(crawls.months()) == ["2024-02"]
    assert isinstance(crawls.run(since="2024-2"), BadInput)


def test_lists_share_a_folder_and_an_unknown_one_stops_no_other(crawls, archive):
    other = "talk@demo.example.org"
    archive.add(made_up_mail("2024-02-03 10:00", to=other))
    report = crawls.run(settings={"lists": ("nope@demo.example.org", LIST, other)})
    assert report.errors == (f"{archive.url} has no public list nope@demo.example.org.",)
    assert not report.ok
    assert periods(archive, "mbox") == ["2024-03", "2024-02", "2024-02", "2024-01"]
    crawls.assert_all_stored_once()


def test_recheck_finds_an_arrival_that_a_deletion_hides(crawls, archive):
    crawls.run()
    del archive.mails[next(iter(archive.mails))]
    archive.add(made_up_mail("2024-01-05 10:00"))
    assert crawls.run().new_mails == 0
    assert crawls.run(recheck=True).new_mails == 1


def test_stale_months_are_rechecked_a_few_at_a_time(crawls, archive):
    archive.add(made_up_mail("2023-11-05 10:00"), made_up_mail("2023-12-05 10:00"))
    crawls.run()
    with Store(crawls.folder) as store:
        for weeks, state in zip([5, 9, 6, 8, 7], coverage.months(store), strict=True):
            coverage.save_month(store, replace(state, checked=int(time.time()) - weeks * 7 * 86400))
    crawls.assert_recovers()
    assert periods(archive, "emailsOnly") == ["2023-12", "2024-02", "2024-03"]
    assert crawls.assert_recovers().requests == 2

    with Store(crawls.folder) as store:
        coverage.save_crawl(store, replace(crawls.state(), last_recheck=int(time.time()) - 3600))
    crawls.assert_recovers()
    assert periods(archive, "emailsOnly") == ["2024-01", "2023-11"]


@pytest.mark.parametrize("partial", [False, True])
def test_a_crawl_carries_on_from_another_stores_months(crawls, archive, tmp_path, partial):
    crawls.run()
    there = Crawls(type(crawls.folder)(tmp_path / "there"), archive)
    with Store(there.folder) as store:
        for copy, [origin] in crawls.copies()[partial:]:
            store.add(copy, origin)
        coverage.merge_months(store, crawls.months().values())
    assert there.assert_recovers().months == partial
