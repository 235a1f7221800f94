"""Each fault ends with every served mail stored once, or names what the next crawl gets."""

import json
from dataclasses import replace

import pytest

from indexer.store.copies import Form
from tests.archive import Mail, Reply, StandIn, faults, made_up_mail
from tests.shared_data import SHARED, needs_shared

FEBRUARY = "mbox.*d=2024-02$"
IN_FEBRUARY = "mbox.*2024-02"


def mails_of(archive, month):
    return [mail for mail in archive.mails.values() if mail.month == month]


def ended_by_closing(reply):
    return Reply(wire=b"HTTP/1.0 200 OK\r\n\r\n" + reply.whole()[:-100] + b"\n\n", ending="cut")


@pytest.mark.parametrize(
    ("fault", "most_requests"),
    [
        pytest.param(faults.short(slice(3)), 11, id="short"),
        pytest.param(faults.short(slice(None, None, 11)), 11, id="gap in the middle"),
        pytest.param(faults.short(slice(0)), 11, id="empty"),
        pytest.param(faults.cut(after=5), 10, id="cut"),
        pytest.param(faults.cut(after=5, ending="clean"), 10, id="cut, with a clean end"),
        pytest.param(ended_by_closing, 9, id="cut, with no length"),
        pytest.param(faults.stall(after=5), 10, id="stalled"),
        pytest.param(faults.gzipped(keep=0.7), 11, id="cut gzip"),
        pytest.param(faults.BAN_PAGE, 11, id="HTML"),
        pytest.param(faults.SERVER_ERROR, 11, id="500"),
        pytest.param(faults.HANG_UP, 11, id="no reply"),
    ],
)
def test_a_spoilt_mbox_is_made_good(crawls, archive, fault, most_requests):
    archive.stage(FEBRUARY, fault)
    report = crawls.assert_completes(scrapy={"DOWNLOAD_STALL_TIMEOUT": 2})
    assert 8 < report.requests <= most_requests


@needs_shared
@pytest.mark.parametrize("name", ["mbox-db-down", "mbox-fails-midway"])
def test_the_recorded_broken_exports_are_made_good(crawls, archive, name):
    wire = (SHARED / "data" / "archive" / "recorded" / "wire" / f"{name}.http").read_bytes()
    archive.stage(FEBRUARY, Reply(wire=wire, ending="stall"))
    assert crawls.run().ok
    assert [state.stored for state in crawls.months().values()] == [12, 12, 12]


def test_a_mail_that_breaks_every_export_is_stepped_over(crawls, archive):
    archive.stage("mbox", faults.choke_on(mails_of(archive, "2024-02")[2].message_id.encode()))
    crawls.assert_completes()
    assert (len(archive.requests(IN_FEBRUARY)), len(archive.requests("source"))) == (3, 3)


@pytest.mark.parametrize("fault", [faults.cut(after=0), faults.slow_down(503)])
def test_a_month_whose_mbox_always_fails_comes_by_id(crawls, archive, fault):
    archive.stage(IN_FEBRUARY, fault)
    crawls.assert_completes()
    assert (len(archive.requests(IN_FEBRUARY)), len(archive.requests("source"))) == (4, 12)


def test_compressed_replies_are_read(crawls, archive):
    archive.stage("/api/", faults.gzipped())
    assert crawls.assert_completes().requests == 8


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (faults.SERVER_ERROR, "HTTP 500"),
        (faults.half_a_body, "the reply was cut short"),
        (faults.gzipped(keep=0.9), "the compressed reply was cut short"),
        (faults.BAN_PAGE, "an HTML page came instead of a mail"),
        (replace(faults.BAN_PAGE, status=404), "HTTP 404"),
    ],
)
def test_a_mail_that_cannot_be_had_is_named_and_comes_next_time(crawls, archive, fault, cause):
    lost = mails_of(archive, "2024-02")[-1]
    archive.stage(FEBRUARY, faults.short(slice(-1)))
    archive.stage(lost.id, fault)
    report = crawls.run()
    assert report.errors == (f"{lost.list} 2024-02: 1 mail missing: {lost.id} ({cause}).",)
    assert not crawls.months()["2024-02"].complete
    assert crawls.state().last_success is None
    crawls.assert_all_stored_once(but=[lost])
    assert crawls.assert_recovers().requests == 4


def test_a_few_broken_ids_do_not_starve_the_rest(crawls, archive):
    broken = mails_of(archive, "2024-02")[:3]
    archive.stage(IN_FEBRUARY, faults.SERVER_ERROR)
    archive.stage("|".join(mail.id for mail in broken), faults.BAN_PAGE)
    assert "12 mails missing" in crawls.run().summary
    assert "3 mails missing" in crawls.run().summary
    crawls.assert_all_stored_once(but=broken)


def of_another_month(reply):
    manifest = json.loads(reply.body)
    for entry in manifest["emails"]:
        entry["epoch"] += 40 * 86400
    return replace(reply, body=json.dumps(manifest).encode())


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (faults.BAN_PAGE, "an HTML page came instead of a list of ids"),
        (Reply(b"{}"), "not a list of ids"),
        (of_another_month, "for another period"),
    ],
)
def test_a_month_that_cannot_be_listed_stops_no_other(crawls, archive, fault, cause):
    archive.stage("2024-02.*&emailsOnly", fault)
    archive.stage(IN_FEBRUARY, faults.SERVER_ERROR)
    [error] = crawls.run(since="2024-02").errors
    assert "2024-02" in error and cause in error
    assert [state.stored for state in crawls.months().values()] == [0, 12]
    crawls.assert_recovers()


def test_a_ban_page_for_everything_ends_the_crawl_at_once(crawls, archive):
    archive.stage("/api/", faults.BAN_PAGE)
    report = crawls.run()
    assert "an HTML page came instead of the month counts" in report.summary
    assert (report.ok, report.requests, crawls.copies()) == (False, 2, [])


def test_failing_months_end_the_crawl_and_go_last_in_the_next(crawls, archive):
    archive.add(*(made_up_mail(f"2023-{month:02}-05 10:00") for month in range(1, 13)))
    archive.stage("(d|dto)=2024-(?!01-01)", faults.SERVER_ERROR)
    report = crawls.run()
    assert report.requests == 2 + 3 * (3 + 3 + 1)  # the month, a range of days, the mbox
    assert report.errors[-1].startswith("12 months left for the next crawl")
    assert crawls.run().new_mails == 12
    crawls.assert_recovers()


def test_a_redirect_to_another_host_is_not_followed(crawls, archive):
    with StandIn() as elsewhere:
        archive.stage(
            "(2024-02|dfr.*)&emailsOnly", faults.redirect(f"{elsewhere.url}/api/stats.lua")
        )
        archive.stage("mbox", faults.redirect(elsewhere.url.removeprefix("http:")))
        [error] = crawls.run().errors
        assert f"redirects out of the archive, to '{elsewhere.url}" in error
        assert elsewhere.log == []
    crawls.assert_recovers()


def test_a_redirect_within_the_archive_is_followed_but_not_for_ever(crawls, archive):
    moved = "/api/mbox.json?list=commits&domain=demo.example.org&d=2024-02"
    archive.stage(r"mbox\.lua.*d=2024-02", faults.redirect(moved))
    archive.stage("2024-01&emailsOnly|/api/loop", faults.redirect("/api/loop"))
    crawls.assert_completes()
    assert (archive.requests("source"), len(archive.requests("loop"))) == ([], 3)


EDGES = ["02-01 00:00:00", "02-15 23:59:59", "02-16 00:00:00", "02-29 23:59:59", "03-01 00:00:00"]


@pytest.mark.parametrize("fault", [None, "cap", "short", "both"])
def test_mail_at_the_edges_of_months_and_days_survives_cap_and_loss(crawls, archive, fault):
    archive.add(*(made_up_mail(f"2024-{moment}") for moment in EDGES))
    if fault in ("cap", "both"):
        archive.max_hits = 3
    if fault in ("short", "both"):
        archive.stage(FEBRUARY, faults.short(slice(0)))
    crawls.assert_completes()
    assert [(s.stored, s.hidden) for s in crawls.months().values()] == [(12, 0), (16, 0), (13, 0)]
    assert crawls.assert_recovers().requests == 2


def test_a_cap_is_not_taken_for_hidden_mail_while_day_ranges_fail(crawls, archive):
    archive.max_hits = 3
    archive.stage("stats.*dfr", faults.SERVER_ERROR)
    archive.stage("mbox", faults.short(slice(4)))
    assert "8 of 12 mails are in no list of ids" in crawls.run().summary
    crawls.assert_recovers()


def test_a_day_longer_than_the_cap_is_complete_only_by_a_whole_mbox(crawls, archive):
    archive.add(*(made_up_mail(f"2024-04-09 1{hour}:00") for hour in range(9)))
    archive.max_hits = 3
    archive.stage("mbox", faults.cut(after=6))
    [error] = crawls.run(since="2024-04").errors
    assert "3 of 9 mails are in no list of ids" in error
    archive.heal()
    assert crawls.run(since="2024-04").ok
    assert (len(crawls.copies()), crawls.months()["2024-04"].stored) == (9, 9)


def test_hidden_and_edited_mail_is_settled_once(crawls, archive):
    hidden, edited = mails_of(archive, "2024-03")[3:5]
    hidden.hidden = edited.edited = True
    assert not crawls.run().ok
    crawls.assert_completes()
    [(copy, [origin])] = crawls.copies(Form.JSON)
    assert json.loads(copy.data)["id"] == origin.permalink == edited.id
    assert (crawls.months()["2024-03"].stored, crawls.months()["2024-03"].hidden) == (11, 1)

    archive.add(made_up_mail("2024-03-30 10:00"))
    assert crawls.assert_recovers().requests == 4

    hidden.hidden = edited.edited = False
    crawls.assert_completes(recheck=True)
    assert (crawls.months()["2024-03"].stored, crawls.months()["2024-03"].hidden) == (13, 0)


@pytest.mark.parametrize("status", [404, 200])
def test_mail_that_is_listed_but_not_served_is_accounted_for(crawls, archive, status):
    gone = mails_of(archive, "2024-02")[-1]
    archive.stage(FEBRUARY, faults.short(slice(-1)))
    archive.stage(gone.id, Reply(b"Email not found", status))
    assert "counts 1 mail that it does not serve" in crawls.run().summary
    assert not crawls.months()["2024-02"].complete
    assert crawls.run().ok
    assert len(archive.requests(f"source.*{gone.id}")) == 2
    assert list(crawls.months()["2024-02"].skipped) == [gone.id]
    crawls.assert_all_stored_once(but=[gone])


def test_missing_and_shared_message_ids(crawls, archive):
    for message_id in ("", "<shared@example.org>"):
        for when, subject in [("10:00", "One"), ("10:00", "Two"), ("11:00", "Three")]:
            archive.add(made_up_mail(f"2024-02-03 {when}", subject, message_id=message_id))
    crawls.assert_completes()
    assert len(archive.requests("source")) == 4


def test_a_garbled_mail_is_also_kept_as_the_archive_read_it(crawls, archive):
    raw = made_up_mail("2024-02-03 10:00", body="café\n").raw
    archive.add(Mail(raw.decode().replace("utf-8", "iso-8859-1").encode("latin-1")))
    assert crawls.assert_completes().new_mails == 37
    [(copy, _)] = crawls.copies(Form.JSON)
    assert json.loads(copy.data)["body"] == "café\n"


def test_a_late_arrival_in_an_old_month(crawls, archive):
    crawls.run()
    archive.add(made_up_mail("2024-01-03 10:00"))
    report = crawls.assert_recovers()
    assert (report.new_mails, report.months, report.requests) == (1, 1, 4)


@pytest.mark.parametrize(("days", "ranges", "by_id"), [(20, 3, 6), (1, 1, 15)])
def test_a_month_past_the_size_limit_comes_in_pieces(crawls, archive, days, ranges, by_id):
    for number in range(20):
        when = f"2024-04-{number % days + 1:02} 10:{number:02}"
        archive.add(made_up_mail(when, body="A long line of filler.\n" * 4500))
    crawls.assert_completes(scrapy={"MBOX_MAXSIZE": 600_000})
    assert 1 <= len(archive.requests("mbox.*dfr")) <= ranges
    assert len(archive.requests("source")) <= by_id


@pytest.mark.parametrize("compressed", [False, True])
def test_mail_past_the_size_limit_is_reported_once_and_skipped(crawls, archive, compressed):
    giant = made_up_mail("2024-02-03 10:00", body="0" * 2_000_000)
    archive.add(giant)
    if compressed:
        archive.stage("/api/", faults.gzipped())
    limits = {"DOWNLOAD_MAXSIZE": 2**20, "MBOX_MAXSIZE": 2**20}
    [error] = crawls.run(scrapy=limits).errors
    assert f"1 mail skipped: {giant.id} (it is larger than the limit of 1 MB)" in error
    crawls.assert_all_stored_once(but=[giant])

    archive.add(made_up_mail("2024-02-04 10:00"))
    assert crawls.run(scrapy=limits).ok
    assert len(archive.requests(giant.id)) == 1
    assert list(crawls.months()["2024-02"].skipped) == [giant.id]
