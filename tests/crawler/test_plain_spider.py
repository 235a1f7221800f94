import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.replies import read_thread_links
from indexer.index.snapshot import Snapshot
from indexer.index.update import update_index
from indexer.store.copies import Form
from tests.archive import LIST, Replay, faults, made_up_mail, pages
from tests.crawler.harness import Crawls
from tests.indexes import everything
from tests.shared_data import SHARED, needs_shared

PLAIN = {"settings": {"via": "plain"}}


def test_pages_are_stored_as_served_and_the_second_crawl_asks_once(crawls, archive):
    assert crawls.run(**PLAIN).summary.startswith("Crawl complete: 36 new mails")
    assert {
        (copy.data, origin.list, origin.archive, origin.permalink, origin.epoch)
        for copy, [origin] in crawls.copies(Form.PAGE)
    } == {
        (
            archive.answer(f"/api/plain?thread={mail.id}").body,
            LIST,
            archive.url,
            mail.id,
            mail.epoch,
        )
        for mail in archive.mails.values()
    }
    assert crawls.run(**PLAIN).requests == 2


@needs_shared
def test_the_recordings_give_all_41_public_mails(folder):
    with Replay(SHARED / "data" / "archive" / "recorded") as replay:
        crawls = Crawls(folder, replay)
        [error] = crawls.run(**PLAIN).errors
    # The day ranges that would show April's last mail to be hidden were not recorded.
    assert "2024-04: 1 of 14 mails are in no list of ids" in error
    assert [state.stored + state.replies for state in crawls.months().values()] == [14, 14, 13]


def test_a_thread_is_fetched_again_when_it_gains_a_reply(crawls, archive):
    crawls.run(**PLAIN)
    parent = next(iter(archive.mails.values()))
    archive.add(made_up_mail("2024-01-30 10:00", f"Re: {parent.subject}", reply_to=parent))
    archive.heal()
    crawls.run(**PLAIN)
    assert archive.requests("thread") == [f"/api/plain?thread={parent.id}"]
    assert b"<h2>Re: " in crawls.copies(Form.PAGE)[-1][0].data


def test_mbox_fetches_what_plain_completed_but_not_the_other_way_round(crawls):
    crawls.run(**PLAIN, since="2024-03")
    assert crawls.assert_completes().months == 3
    assert {state.via for state in crawls.months().values()} == {"mbox"}
    assert crawls.run(**PLAIN).requests == 2


@pytest.mark.parametrize("order", [("plain", "mbox"), ("mbox", "plain")])
def test_a_reply_shows_once_after_both_spiders(crawls, archive, order):
    thread = [made_up_mail("2024-04-01 10:00", "Plan", body="Question\n")]
    for day, body in [(2, "Answer\n"), (3, "Thanks\n")]:
        thread.append(made_up_mail(f"2024-04-0{day}", "Re: Plan", body=body, reply_to=thread[-1]))
    archive.add(*thread)
    for via in order:
        assert crawls.run(settings={"via": via}, since="2024-04", recheck=True).ok
        update_index(crawls.folder)
        assert sum(result.mail_count for result in everything(Snapshot.open(crawls.folder))) == 3
    assert crawls.copies(Form.PAGE) and len(crawls.copies()) == 3


def test_plain_needs_no_other_endpoint_and_names_a_bad_page(crawls, archive):
    lost = next(iter(archive.mails))
    archive.stage(r"\.lua", faults.BAN_PAGE)
    archive.stage(lost, faults.BAN_PAGE, times=1)
    report = crawls.run(**PLAIN)
    assert report.new_mails == 35 and lost in report.summary
    report = crawls.run(**PLAIN)
    assert (report.ok, report.new_mails, report.months) == (True, 1, 1)


MARKUP = ["<!--", "<script>", "Array<T>", "</a>", '<a href="?thread=x">', "<br/>", "&", "a b"]


@given(st.lists(st.lists(st.sampled_from(MARKUP)).map("".join), min_size=1, max_size=9))
def test_markup_in_subjects_neither_hides_nor_adds_a_thread(subjects):
    mails = [made_up_mail("2024-01-05 10:00", f"{n} {text}") for n, text in enumerate(subjects)]
    threads = read_thread_links(pages.month_page(LIST, "2024-01", mails).body)
    assert [(t.id, t.epoch) for t in threads] == [(mail.id, mail.epoch) for mail in mails]
