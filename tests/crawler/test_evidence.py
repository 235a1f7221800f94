"""A month is complete only on evidence, and the evidence takes few requests."""

import json
import socket
import time
from dataclasses import replace

import pytest

from indexer.store.store import Store
from tests.archive import LIST, Reply, StandIn, faults, made_up_mail
from tests.crawler.harness import Crawls

MARCH = {"since": "2024-03"}
PLAIN = {"settings": {"via": "plain"}}
NO_IDS = Reply(b'{"hits":0,"emails":[]}')


def march(crawls):
    return crawls.months()["2024-03"]


def without_ids(reply):
    emptied = json.loads(reply.body) | {"hits": 0, "emails": []}
    return replace(reply, body=json.dumps(emptied).encode())


def test_a_proxys_404_withdraws_no_mail(crawls, archive):
    archive.stage("mbox|source|email.lua", Reply(b"404 page not found\n", 404))
    for _ in range(2):
        assert "12 mails missing" in crawls.run(**MARCH).summary
    assert (march(crawls).complete, march(crawls).skipped) == (False, {})
    crawls.assert_recovers()


def test_mail_that_the_archive_denies_for_one_crawl_comes_in_the_next(crawls, archive):
    archive.stage("mbox|source|email.lua", Reply(b"Email not found", 404))
    assert not crawls.run(**MARCH).ok
    assert (march(crawls).complete, march(crawls).shortfall) == (False, 12)
    crawls.assert_recovers()


@pytest.mark.parametrize("fault", [NO_IDS, without_ids])
def test_one_empty_list_of_ids_hides_nothing(crawls, archive, fault):
    archive.stage("emailsOnly", fault, times=1)
    crawls.assert_completes()


def test_empty_replies_without_the_archives_counts_never_settle_a_month(crawls, archive):
    archive.stage("emailsOnly", NO_IDS)
    archive.stage("mbox", Reply())
    for _ in range(2):
        assert "12 of 12 mails are in no list of ids" in crawls.run(**MARCH).summary
    crawls.assert_recovers()


def test_one_hidden_mail_of_two_takes_three_lists_and_a_second_crawl(crawls, archive):
    hidden = made_up_mail("2024-04-20 10:00")
    hidden.hidden = True
    archive.add(made_up_mail("2024-04-09 10:00"), hidden)
    assert not crawls.run(since="2024-04").ok
    assert len(archive.requests("emailsOnly")) == 3
    assert crawls.run(since="2024-04").ok
    april = crawls.months()["2024-04"]
    assert (april.complete, april.hidden, april.shortfall) == (True, 1, 1)


def test_a_cap_that_only_the_mbox_reveals_still_gives_every_id(crawls, archive):
    archive.max_hits = 2
    archive.add(*(made_up_mail(f"2024-04-{day:02} 10:00") for day in range(3, 12)))
    crawls.assert_completes()
    lists = archive.requests("emailsOnly")
    assert len(lists) == len(set(lists))


def test_a_slow_list_of_ids_is_asked_for_once_and_then_by_days(crawls, archive):
    archive.stage("d=2024-03&emailsOnly", faults.SILENCE)
    crawls.assert_completes(scrapy={"DOWNLOAD_STALL_TIMEOUT": 1})
    assert len(archive.requests("d=2024-03&emailsOnly")) == 1


def test_a_retry_waits_longer_for_a_slow_reply(crawls, archive):
    archive.stage("quick", lambda reply: time.sleep(0.7) or reply)
    crawls.assert_completes(scrapy={"DOWNLOAD_STALL_TIMEOUT": 0.5})


def test_without_any_list_of_ids_the_mbox_is_checked_against_the_count(crawls, archive):
    archive.stage("emailsOnly", faults.BAN_PAGE)
    archive.stage("mbox", faults.short(slice(7)), times=1)
    assert "5 of 12 mails" in crawls.run(**MARCH).summary
    assert crawls.run(**MARCH).ok
    assert (march(crawls).stored, march(crawls).shortfall) == (12, 0)


def test_plain_gets_past_the_cap_and_to_mail_that_no_page_links(crawls, archive):
    archive.max_hits = 3
    first = made_up_mail("2024-03-03 10:00", "Shared")
    archive.add(first, made_up_mail("2024-03-04 10:00", "Shared"))
    archive.add(made_up_mail("2024-03-05 10:00", "Re: Shared", reply_to=first))
    assert crawls.run(**PLAIN, **MARCH).ok
    assert (march(crawls).count, march(crawls).stored, march(crawls).replies) == (15, 14, 1)


def test_plain_without_lists_of_ids_reports_what_the_cap_cost(crawls, archive):
    archive.max_hits = 3
    archive.stage("emailsOnly", faults.BAN_PAGE)
    assert "8 of 12 mails" in crawls.run(**PLAIN, **MARCH).summary
    assert (march(crawls).complete, march(crawls).shortfall) == (False, 8)


@pytest.mark.parametrize("also", ["emailsOnly", "stats"])
def test_no_data_is_not_an_empty_month(crawls, archive, also):
    archive.stage("plain.*date=", Reply(b"No data"))
    archive.stage(also, faults.BAN_PAGE)
    assert not crawls.run(**PLAIN, **MARCH).ok
    archive.heal()
    assert crawls.run(**PLAIN, **MARCH).new_mails == 12


@pytest.mark.parametrize("via", ["mbox", "plain"])
def test_months_that_the_first_release_closed_without_evidence_heal(crawls, archive, via):
    denied = dict.fromkeys(archive.mails, "the archive lists it but does not serve it")
    records = {"2024-01": {"skipped": denied}, "2024-02": {"hidden": 12}, "2024-03": {"stored": 4}}
    with Store(crawls.folder) as store:
        for month, record in records.items():
            closed = {"list": LIST, "month": month, "count": 12, "complete": True, "via": via}
            note = json.dumps(closed | record | {"checked": int(time.time())})
            store.set_note("month", f"{LIST} {month}", note)
    report = crawls.run(settings={"via": via})
    assert (report.errors, report.new_mails) == ((), 36)


def damage_first_copy(folder):
    with Store(folder) as store:
        store.db.execute("UPDATE copies SET data = x'00' WHERE id = 1")
        assert store.find_damaged([1]) == [1]


@pytest.mark.parametrize(("via", "listed"), [("mbox", True), ("mbox", False), ("plain", True)])
def test_the_next_crawl_fetches_a_damaged_copy_again(crawls, archive, via, listed):
    if not listed:
        archive.stage("emailsOnly", faults.BAN_PAGE)
    assert crawls.run(settings={"via": via}, **MARCH).ok
    damage_first_copy(crawls.folder)
    assert crawls.run(settings={"via": via}, **MARCH).ok
    with Store(crawls.folder) as store:
        assert store.find_damaged(store.numbers()) == []


def test_a_damaged_copy_that_the_archive_has_lost_is_looked_for_once(crawls, archive):
    crawls.run(**MARCH)
    damage_first_copy(crawls.folder)
    del archive.mails[next(id for id, mail in archive.mails.items() if mail.month == "2024-03")]
    assert [crawls.run(**MARCH).months for _ in range(2)] == [1, 0]


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="needs IPv6")
def test_an_archive_at_an_ipv6_address(folder):
    with StandIn([made_up_mail("2024-01-05 10:00")], ipv6=True) as archive:
        Crawls(folder, archive).assert_completes()
