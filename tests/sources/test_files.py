import gzip
import json

import pytest

from indexer.folder import DataFolder
from indexer.parse.readers import parse_copy
from indexer.sources import compressed, mail
from indexer.sources.files import ImportReport, import_paths
from indexer.store.copies import Form, Origin
from indexer.store.store import Store
from tests.repos import LIST, letter, mbox, notice, page, page_text

MAILS = [notice(1, "Use Array<T> & é", "Hello"), letter("Hi", "From here\n>From there\n")]
FORMATS = {"eml": MAILS[1], "mbox": mbox(MAILS), "html": page(MAILS), "text": page_text(MAILS)}
SAVINGS = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "cr": lambda data: data.replace(b"\n", b"\r"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "utf-16": lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda data: ("\ufeff" + data.decode()).encode("utf-16-be"),
    "blank lines": lambda data: b"\n \r\n" + data,
    "no final newline": lambda data: data.rstrip(b"\n"),
    "gzip": gzip.compress,
}


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def stored(store):
    copies = map(store.read, store.numbers())
    return [(copy.key, parse_copy(copy.form, copy.data)) for copy in copies]


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("form", FORMATS)
def test_how_a_file_was_saved_changes_nothing(store, tmp_path, form, saving):
    report = import_paths(store, [write(tmp_path / "plain", FORMATS[form])])
    assert report.read == report.new == (2 if form == "mbox" else 1)
    with Store(DataFolder(tmp_path / "other")) as other:
        path = write(tmp_path / "SAVED.TXT", SAVINGS[saving](FORMATS[form]))
        assert import_paths(other, [path]) == report
        assert stored(other) == stored(store)


def test_one_mail_in_two_formats_is_stored_once(store, tmp_path):
    paths = [write(tmp_path / name, FORMATS[name]) for name in ("mbox", "eml")]
    assert import_paths(store, paths) == ImportReport(3, 2, [])
    assert store.read(2).data == MAILS[1]


def test_a_large_mbox_is_split_right_and_reports_progress(store, tmp_path):
    mails = [letter(f"Mail {n}", f"From {n}\n" * 9000) for n in range(40)]
    path, steps = write(tmp_path / "big", mbox(mails)), []
    import_paths(store, [path], lambda step, done, total: steps.append((done, total)))

    assert [store.read(number).data for number in store.numbers()] == mails
    size = path.stat().st_size
    assert steps == sorted(steps)
    assert steps[0] < steps[-1] == (size, size)


def test_folders_and_maildirs(store, tmp_path):
    mails = ["in/box/cur/1", "in/box/new/2", "in/box/.Sub/cur/3", "in/deep/er/4.EML"]
    for name in [*mails, "in/box/tmp/unfinished"]:
        write(tmp_path / name, letter(name, "x\n"))
    for name in "in/box/dovecot.index", "in/.DS_Store", "in/Thumbs.db":
        write(tmp_path / name, b"\0")

    assert import_paths(store, [tmp_path / "in"]) == ImportReport(4, 4, [])
    assert {parsed.mails[0].subject for _, parsed in stored(store)} == set(mails)


def test_pages_and_json_give_their_permalink(store, tmp_path):
    reply = {"id": "def", "subject": "Hi", "body": "x", "list": "<commits.demo.example.org>"}
    files = page(MAILS, permalink="abc"), json.dumps(reply).encode()
    import_paths(store, [write(tmp_path / str(n), data) for n, data in enumerate(files)])
    assert store.with_permalink("abc") == [(1, Form.PAGE)]
    assert store.origins(2) == [Origin(LIST, permalink="def")]


def test_a_page_saved_by_a_browser_reads_as_the_served_one(store, tmp_path):
    # A browser takes the subject's `<T>` for a tag, and writes empty tags its own way.
    saved = page(MAILS).replace(
        b"<T> & \xc3\xa9 [demo]</h1>", b"<t> &amp; \xc3\xa9 [demo]</t></h1>"
    )
    saved = saved.replace(b"/>", b">")
    headers = {"Snapshot-Content-Location": "http://127.0.0.1/", "Content-Type": "text/html"}
    single_file = letter("Saved", saved.decode(), headers=headers)
    for name, data in {"html": saved, "mhtml": single_file}.items():
        assert import_paths(store, [write(tmp_path / name, data)]).problems == []
    assert [parsed for _, parsed in stored(store)] == [parse_copy(Form.PAGE, page(MAILS))]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "it is empty"),
        (b"\x89PNG\r\n\x1a\n\0", "not a mail"),
        (b"From the start\nthis was prose.\n", "not a mail"),
        (b"name: x\nsubject: y\n", "not a mail"),
        (b"<html><body>503 Service Unavailable</body></html>", "not a mail"),
        (b'{"hits": 0}', "not a mail"),
        (gzip.compress(FORMATS["mbox"])[:-20], "cut short"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_named_and_the_rest_goes_on(store, tmp_path, data, cause):
    bad = write(tmp_path / "bad", data)
    report = import_paths(store, [bad, write(tmp_path / "good", MAILS[0])])
    (problem,) = report.problems
    assert problem.startswith(f"{bad}: ") and cause in problem
    assert report.new == 1


def test_a_missing_path_and_an_empty_folder_are_named(store, tmp_path):
    paths = [tmp_path / "missing", tmp_path / "empty"]
    paths[1].mkdir()
    problems = import_paths(store, paths).problems
    assert [problem.rpartition(": ")[0] for problem in problems] == list(map(str, paths))


def test_a_mail_past_the_limit_is_named_and_its_neighbours_kept(store, tmp_path, monkeypatch):
    monkeypatch.setattr(mail, "MAX_MAIL_BYTES", 5000)
    path = write(tmp_path / "list", mbox([MAILS[0], letter("Big", "x" * 5000), MAILS[1]]))
    report = import_paths(store, [path])
    (problem,) = report.problems
    assert problem.startswith(f"{path}: mail 2 was left out") and report.new == 2


def test_a_decompression_bomb_is_refused(store, tmp_path, monkeypatch):
    monkeypatch.setattr(compressed, "MAX_MAIL_BYTES", 1_000_000)
    bomb = gzip.compress(FORMATS["mbox"] + bytes(10_000_000))
    (problem,) = import_paths(store, [write(tmp_path / "bomb", bomb)]).problems
    assert "unpacks to more than the limit" in problem
