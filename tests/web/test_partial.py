"""An answer over HTTP says what it lacks, and a fault in the folder does not show its path."""

import shutil
from mailbox import mbox

import feedparser
import pytest

from indexer.index.update import ensure_index
from indexer.sources.mail import page_copy
from indexer.store.store import Store
from tests.archive import Mail
from tests.archive.pages import thread_page
from tests.commands import run
from tests.indexes import add_mails, commit_mail
from tests.web.reading import read
from webapp.app import create_app

JANUARY, MARCH = (
    commit_mail(f"Commit {n}", {"a": ([], ["needle"])}, date=f"2024-0{n}-10") for n in (1, 3)
)
FORMATS = ["csv", "jsonl", "mbox"]


def client_of(folder, mails):
    add_mails(folder, mails)
    return create_app(folder).test_client()


def download(client, url):
    with client.get(url) as reply:
        return reply.status_code, reply.headers, reply.text


def notes_everywhere(client):
    """What each kind of answer says that it lacks."""
    return {
        " ".join(client.get("/api/search?q=needle").json["notes"]),
        " ".join(client.get("/api/history?name=needle").json["notes"]),
        read(client, "/history?symbol=needle").css("p.notice::text").get(""),
        feedparser.parse(client.get("/feed.atom").data).feed.get("subtitle", ""),
        *(
            download(client, f"/export.{f}?partial=1")[1].get("Patchtrail-Notes", "")
            for f in FORMATS
        ),
    }


def test_a_whole_answer_has_no_note(folder):
    client = client_of(folder, [JANUARY])
    assert notes_everywhere(client) == {""}
    assert '"patchtrail.csv"' in download(client, "/export.csv")[1]["Content-Disposition"]


def test_a_missing_month_is_named(folder, tmp_path):
    client = client_of(folder, [JANUARY, MARCH])
    (note,) = notes_everywhere(client)
    assert "2024-02" in note
    assert "patchtrail-incomplete.csv" in download(client, "/export.csv")[1]["Content-Disposition"]
    run(folder, "export", tmp_path / "site", "--format", "site")
    assert note in (tmp_path / "site/index.html").read_text()


def test_an_index_that_is_behind_gives_no_exact_total_and_no_unasked_download(folder):
    add_mails(folder, [JANUARY, MARCH])
    shutil.rmtree(folder.derived)
    ensure_index(folder)
    client = create_app(folder).test_client()

    assert notes_everywhere(client) == {"The index is behind: 2 mails not yet searched."}
    assert not client.get("/api/search?q=needle").json["total_exact"]
    for format in FORMATS:
        status, headers, text = download(client, f"/export.{format}")
        assert (status, headers["Retry-After"], "partial=1" in text) == (503, "5", True)


def test_an_mbox_that_drops_results_begins_with_a_mail_that_says_so(folder, tmp_path):
    with Store(folder) as store, store.transaction():
        store.add(*page_copy(thread_page(Mail(MARCH), []).body))
    client = client_of(folder, [JANUARY])

    (tmp_path / "saved").write_text(download(client, "/export.mbox")[2])
    notice, mail = mbox(tmp_path / "saved")
    assert mail["Subject"].endswith("Commit 1")
    assert notice["Subject"] == "This mbox is incomplete"
    assert "lacks 1 result with no raw mail" in notice.get_payload()
    assert "incomplete" not in download(client, "/export.mbox?q=date:2024-01")[2]


@pytest.mark.parametrize("typo", ["evry = 60", "every = ", "every = -1"])
def test_a_typo_in_the_settings_is_logged_once_and_stops_nothing(folder, caplog, typo):
    add_mails(folder, [JANUARY])
    folder.settings.write_text("every = 7200")
    app = create_app(folder)
    folder.settings.write_text(typo)

    for url in ["/", "/search?q=needle", "/status", "/api/status", "/healthz"]:
        reply = app.test_client().get(url)
        assert (reply.status_code, str(folder.root) in reply.text) == (200, False)
    (logged,) = caplog.messages
    assert str(folder.settings) in logged
    settings = app.extensions["patchtrail"].settings
    assert settings.get().every == 7200
    folder.settings.write_text("every = 60")
    assert settings.get().every == 60


def test_a_failure_does_not_show_the_data_path(folder):
    add_mails(folder, [JANUARY])
    folder.store.write_bytes(b"not a store" * 1000)
    for url in ["/", "/api/search"]:
        reply = create_app(folder).test_client().get(url)
        assert (reply.status_code, "store.sqlite" in reply.text) == (503, True)
        assert str(folder.root) not in reply.text
