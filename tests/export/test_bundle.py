import gzip
import json
from hashlib import sha256
from random import Random

import pytest
import zstandard

from indexer.folder import DataFolder
from indexer.index.snapshot import Snapshot
from indexer.sources import bundle
from indexer.sources.files import import_paths
from indexer.sources.mail import page_copy, raw_mail
from indexer.store.copies import Copy, Form, Origin
from indexer.store.coverage import MonthState, months, save_month
from indexer.store.store import Store
from tests.archive import StandIn, made_up_mail
from tests.commands import run
from tests.crawler.harness import Crawls
from tests.export.checks import answer, random_query
from tests.repos import LIST, START, letter, page

MAIL = letter("Hello", "World\n")
MONTH = MonthState(LIST, "2024-01", count=1, stored=1, complete=True, checked=1_710_000_000)
LONG_MONTH = {"type": "month", "state": {"list": "x" * 10**6, "month": "2024-01"}}
CRAWLED = Origin(LIST, "https://archive.example.org", "link", int(START.timestamp()))


def held(folder):
    with Store(folder) as store:
        return {store.read(number): store.origins(number) for number in store.numbers()}


def carried(source, target, *options):
    path = target.root.with_suffix(".bundle")
    run(source, "export", path, "--force", *options)
    run(target, "import", path)
    return Snapshot.open(target)


def made(*records, copies=1, query="", version=1):
    """A bundle written from its description in docs/offline.md."""
    records = [{"type": "contents", "copies": copies, "query": query}, *records]
    lines = (each if isinstance(each, bytes) else json.dumps(each).encode() for each in records)
    data = b"Patchtrail bundle %d\n" % version + zstandard.compress(b"\n".join([*lines, b""]))
    return data + bytes.fromhex("502a4d1820000000") + sha256(data).digest()


def copy(data=MAIL, **fields):
    return {"type": "copy", "form": "mail", "size": len(data), "origins": [{}]} | fields, data


def imported(folder, data):
    (path := folder.root.with_name("given")).write_bytes(data)
    with Store(folder) as store:
        return import_paths(store, [path])


def test_a_bundle_answers_random_queries_identically(sample, folder):
    arrived = carried(sample.folder, folder)
    assert held(folder) == held(sample.folder)
    random = Random(1)
    queries = [random_query(sample.snapshot, random) for _ in range(100)]
    answers = [answer(sample.snapshot, query) for query in queries]
    assert [answer(arrived, query) for query in queries] == answers
    assert sum(map(bool, answers)) > 50


def test_a_partial_bundle_brings_its_results_back_whole(sample, folder):
    query = "symbol:PagedKVCache OR line_89 OR Why"
    arrived = carried(sample.folder, folder, "--query", query)
    expected = answer(sample.snapshot, query)
    assert answer(arrived, query) == expected
    assert len(arrived.layout) == len(expected) == 4
    assert (expected[2]["release"], expected[2]["branches"]) == ("v1.0", ("main", "stable"))


def test_twins_travel_together_with_their_keys(folder, tmp_path):
    thread = page([MAIL, letter("Re: Hello", "Again\n")])
    with Store(folder) as store:
        store.add(raw_mail(MAIL).copy, CRAWLED)
        store.add(Copy.of(Form.PAGE, thread), CRAWLED)
        store.add(page_copy(thread)[0], CRAWLED)
    carried(folder, other := DataFolder(tmp_path / "other"), "--query", "Again")
    assert len(held(other)) == 3
    assert held(other) == held(folder)


def test_a_bundle_merges_with_what_is_there(sample, folder):
    imported(folder, MAIL)
    for _ in range(2):
        carried(sample.folder, folder)
        assert held(folder).keys() == {*held(sample.folder), raw_mail(MAIL).copy}


@pytest.mark.parametrize(("query", "expected"), [("", [MONTH]), ("Hello", [])])
def test_only_a_whole_bundle_marks_a_month_complete(folder, tmp_path, query, expected):
    with Store(folder) as store:
        store.add(raw_mail(MAIL).copy, CRAWLED)
        save_month(store, MONTH)
        save_month(store, MonthState(LIST, "2024-02", stored=1, complete=True, checked=1))
    carried(folder, other := DataFolder(tmp_path / "other"), "--query", query)
    with Store(other) as store:
        assert months(store) == expected  # February's mail is not there


def test_a_crawl_carries_on_from_a_bundle(folder, tmp_path):
    with StandIn([made_up_mail(f"2024-0{month}-02 09:30:00") for month in (1, 2, 3)]) as archive:
        assert Crawls(folder, archive).run(until="2024-02").new_mails == 2
        carried(folder, other := DataFolder(tmp_path / "other"))
        archive.heal()
        assert Crawls(other, archive).assert_completes().new_mails == 1
        assert ["d=2024-03" in path for path in archive.requests("mbox")] == [True]


@pytest.mark.parametrize("saving", [bytes, gzip.compress])
def test_a_key_in_a_bundle_is_not_believed(folder, saving):
    report = imported(folder, saving(made(*copy(key="00" * 32))))
    assert (report.read, report.new, report.problems) == (1, 1, [])
    assert list(held(folder)) == [raw_mail(MAIL).copy]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (made(*copy(), version=3), "has format 3"),
        (made(*copy()).replace(b"\n", b"\r\n"), "names no format"),
        (made(*copy())[:-1], "cut short"),
        (made(*copy()) + b"\n", "added to its end"),
        (made(*copy(), copies=2), "should hold 2"),
        (made(*copy(), *copy(size=5)), "not of the size stated"),
        (made(*copy(), *copy(size=2**40)), "larger than the limit"),
        (made(*copy(), *copy(form="pickle")), "pickle"),
        (made(*copy(), *copy(origins=[])), "origins"),
        (made(*copy(), *copy(origins=[{"epoch": 2**70}])), "out of range"),
        (made(*copy(), *copy(origins=[{"archive": "javascript:x"}])), "not a web address"),
        (made(*copy(), {"type": "month", "state": {"list": LIST, "month": "x"}}), "month"),
        (made(*copy(), b" " * 2**20), "over 1 MB"),
        (made(*copy(), *[LONG_MONTH] * 9), "crawl state is larger"),
        (made(*copy(), b'{"type":"month","x":' + b"[" * 100_000), "damaged"),
        (made(*copy(), b'{"type":"contents","copies":1,"query":"\xff"}'), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_bundle_is_refused_and_nothing_is_stored(folder, monkeypatch, data, cause):
    monkeypatch.setattr("indexer.store.store._BATCH_COPIES", 1)
    [problem] = imported(folder, data).problems
    assert cause in problem
    assert held(folder) == {}


def test_no_flipped_byte_goes_unnoticed(folder):
    good = made(*copy())
    for at in range(len(bundle.MAGIC), len(good), 3):
        assert imported(folder, good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :]).problems
    assert held(folder) == {}


def test_a_bomb_is_refused(folder, monkeypatch):
    monkeypatch.setattr(bundle, "MAX_GIT_COMMIT_BYTES", 1000)
    [problem] = imported(folder, made(*copy(bytes(5_000_000)))).problems
    assert "1000 times its size" in problem
