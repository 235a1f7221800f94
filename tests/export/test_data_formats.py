import csv
import json
import subprocess
from io import StringIO

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from indexer.errors import QueryError
from indexer.export.formats import export_stream, mbox_entry
from indexer.folder import DataFolder
from indexer.index.snapshot import Snapshot
from indexer.index.update import update_index
from indexer.sources.files import import_paths
from indexer.sources.mail import raw_mail
from indexer.store.copies import Origin
from indexer.store.store import Store
from tests.commands import run
from tests.export.checks import answer
from tests.repos import letter


def exported(snapshot, format, query=""):
    return b"".join(export_stream(snapshot, format, query).chunks)


def table(snapshot, query):
    data = exported(snapshot, "csv", query)
    assert data.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("format", ["jsonl", "csv", "mbox", "bundle"])
def test_a_bad_query_fails_before_the_first_byte(sample, format):
    with pytest.raises(QueryError):
        export_stream(sample.snapshot, format, "date:soon")


@pytest.mark.parametrize("query", ["", "symbol:nd.array sort:best", "cache -path:py sort:oldest"])
def test_jsonl_is_what_search_gives(sample, query):
    searched = json.loads(run(sample.folder, "search", query, "--limit", 0, "--json").stdout)
    lines = exported(sample.snapshot, "jsonl", query).splitlines()
    assert list(map(json.loads, lines)) == searched["results"] != []


def test_csv_has_a_row_for_each_matching_file_or_mail(sample):
    rows = table(sample.snapshot, "removed:array OR nothing OR (is:discussion pr:1) sort:newest")
    assert [(row["subject"], row["path"]) for row in rows] == [
        ("Touch nothing in the cache", ""),
        ("Rename array (#2)", "py/cache.py"),
        *[("Add a cache", "")] * 2,
    ]
    expected = {"date": "2024-02-29 23:59:59", "author": "İpek Ünal-Σας", "release": "v1.0"}
    assert rows[1].items() >= expected.items()


def test_no_csv_cell_is_a_formula(sample):
    [row] = table(sample.snapshot, f"hash:{sample.hostile}")
    assert row["subject"].startswith("'=1+1;'@x <img")
    assert row["path"].startswith("'-<img")


PIECES = [b"From ", b"From\t", b">", b"\n", b"\r\n", b"\r", b"Date: x", b"\xff", b"a"]
BODIES = st.lists(st.sampled_from(PIECES), max_size=8).map(b"".join)


@given(st.lists(st.tuples(BODIES, st.sampled_from([b"\n", b"\r\n"])), min_size=1, max_size=3))
@example([(b"no newline", b"\n"), (b"From a\nB: c\n>From d\r", b"\r\n")])
def test_any_mail_comes_back_from_an_mbox_byte_for_byte(tmp_path_factory, bodies):
    root = tmp_path_factory.mktemp("mbox")
    mails = [letter(f"{n}", "").replace(b"\n", end) + body for n, (body, end) in enumerate(bodies)]
    (root / "all").write_bytes(b"".join(mbox_entry(mail, []) for mail in mails))
    with Store(DataFolder(root / "data")) as store:
        import_paths(store, [root / "all"])
        assert [store.read(number).data for number in store.numbers()] == mails


def test_an_mbox_keeps_the_time_of_mail_without_a_date(folder, tmp_path):
    origins = [Origin(epoch=1_700_000_000, envelope=5), Origin(envelope=1_600_000_000), Origin()]
    with Store(folder) as store:
        for n, origin in enumerate(origins):
            store.add(raw_mail(letter(f"Mail {n}", "Hi\n", headers={"Date": None})).copy, origin)
    update_index(folder)
    run(folder, "export", tmp_path / "all.mbox")
    run(other := DataFolder(tmp_path / "other"), "import", tmp_path / "all.mbox")
    dates = [result["date"] for result in answer(Snapshot.open(other), "")]
    assert dates == ["2023-11-14T22:13:20Z", "2020-09-13T12:26:40Z", None]


def test_git_counts_the_mbox_right_and_the_rest_is_reported(sample, tmp_path):
    done = run(sample.folder, "export", tmp_path / "all.mbox")
    assert f"in {sample.mails} mails" in done.stderr
    assert "Left out 8 stored items" in done.stderr  # a page, five commits and two placements
    command = ["git", "mailsplit", "--mboxrd", f"-o{tmp_path}", tmp_path / "all.mbox"]
    assert int(subprocess.run(command, capture_output=True, check=True).stdout) == sample.mails


@pytest.mark.parametrize("format", ["jsonl", "mbox", "bundle"])
@pytest.mark.parametrize("query", ["", "Plan"])
def test_what_arrives_during_an_export_is_not_in_it(folder, format, query):
    first = letter("Plan", "One\n", headers={"Message-ID": "<1@example.org>"})
    reply = letter("Re: Plan", "Two\n", headers={"References": "<1@example.org>"})
    with Store(folder) as store:
        store.add(raw_mail(first).copy, Origin())
        update_index(folder)
        snapshot = Snapshot.open(folder)
        before = exported(snapshot, format, query)
        begun = export_stream(snapshot, format, query)
        store.add(raw_mail(reply).copy, Origin())
        store.add(raw_mail(first).copy, Origin(permalink="late"))
        update_index(folder)
    assert b"".join(begun.chunks) == before
    if query or format != "bundle":  # a backup comes from the store
        assert exported(snapshot, format, query) == before
    assert exported(Snapshot.open(folder), format, query) != before
