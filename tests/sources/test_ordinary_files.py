"""Files as downloads, mail programs, gateways and git leave them."""

import bz2
import gzip
import io
import lzma
import random
import subprocess
import tarfile
import zipfile

import pytest
import zstandard
from click.testing import CliRunner

from indexer.index.snapshot import Snapshot
from indexer.index.update import update_index
from indexer.parse.readers import parse_copy
from indexer.parse.records import MailKind
from indexer.sources import compressed
from indexer.sources.files import ImportReport, import_paths
from indexer.sources.mail import raw_mail
from indexer.store.copies import Form
from patchtrail.cli import main
from tests.indexes import commit_mail, everything, found
from tests.repos import letter, mbox, notice
from tests.shared_data import SHARED, needs_shared

COMMITS = [commit_mail(f"Title {n}\n\nWhy", {f"{n}.py": (["old"], ["new "])}) for n in range(3)]
MBOX = mbox(COMMITS)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return out.getvalue()


PACKINGS = {
    "bz2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zstd": zstandard.compress,
    "zip": lambda data: zipped({"folder/": b"", "folder/list": data}),
    "tar.gz": lambda data: gzip.compress(tarred({"./list": data})),
    "gz in zip in tar": lambda data: tarred({"a": zipped({"b": gzip.compress(data)})}),
}


@pytest.fixture
def take(store, tmp_path):
    def take(data):
        (tmp_path / "file").write_bytes(data)
        return import_paths(store, [tmp_path / "file"])

    return take


def stored(store):
    return [store.read(number).data for number in store.numbers()]


def parsed(data):
    return parse_copy(Form.MAIL, data)


@pytest.mark.parametrize("packing", PACKINGS)
def test_packed_files_are_read(take, store, packing):
    assert take(PACKINGS[packing](MBOX)) == ImportReport(3, 3, [])
    assert stored(store) == COMMITS


@pytest.mark.parametrize("packing", PACKINGS)
def test_every_packing_has_the_same_limit(take, packing, monkeypatch):
    monkeypatch.setattr(compressed, "MAX_MAIL_BYTES", 100_000)
    monkeypatch.setattr(compressed, "MAX_UNPACKED_RATIO", 20)
    (problem,) = take(PACKINGS[packing](MBOX + bytes(1_000_000))).problems
    assert "unpacks to more than the limit" in problem


def test_the_limits_hold_for_all_members_and_layers_together(take, monkeypatch):
    monkeypatch.setattr(compressed, "MAX_MAIL_BYTES", 500_000)
    monkeypatch.setattr(compressed, "MAX_UNPACKED_RATIO", 20)
    (problem,) = take(zipped({str(n): COMMITS[0] + bytes(300_000) for n in range(9)})).problems
    assert "unpacks to more" in problem
    data = MBOX
    for _ in range(9):
        data = gzip.compress(data)
    assert "packed more than the limit of 8" in take(data).problems[0]


@pytest.mark.parametrize("packing", list(PACKINGS)[:-1])
def test_damaged_packing_is_named_and_never_raises(take, packing):
    whole, chance = PACKINGS[packing](MBOX), random.Random(1)
    assert "cut short or damaged" in take(whole[:-9]).problems[0]
    for at in chance.choices(range(len(whole)), k=40):
        report = take(whole[:at] + chance.randbytes(2) + whole[at + 2 :])
        assert report.problems or report.read


def test_a_tar_cut_between_files_is_named(take):
    whole = tarred({"a": COMMITS[0], "b": COMMITS[1]})
    report = take(whole[: whole.index(COMMITS[1]) - tarfile.BLOCKSIZE])
    assert report.read == 1 and "cut short" in report.problems[0]


@pytest.mark.parametrize("archive", [zipped, tarred])
def test_an_archive_is_read_like_a_folder(take, tmp_path, archive):
    files = dict.fromkeys(["__MACOSX/a", "._a", "Inbox.msf", ".git/HEAD", "dovecot.index"], b"\0")
    files |= {"notes": b"hello", "box/.Sub/cur/1": COMMITS[0], "dovecot.mbox": mbox(COMMITS[1:])}
    problem = f"{tmp_path / 'file'}: notes: it is not a mail, an mbox or an archive page"
    assert take(archive(files)) == ImportReport(3, 3, [problem])


def test_zips_that_give_nothing_say_why(take):
    assert "holds no files" in take(zipped({})).problems[0]
    assert "unzip it first" in take(zipped({"a": MBOX}, zipfile.ZIP_BZIP2)).problems[0]


def test_a_mail_programs_indexes_are_no_error(store, tmp_path):
    (inbox := tmp_path / "in").mkdir()
    files = dict.fromkeys(["Inbox.msf", "Trash.msf", "table_of_contents"], b"\0")
    for name, data in (files | {"Inbox": MBOX, "Trash": b""}).items():
        (inbox / name).write_bytes(data)
    assert import_paths(store, [inbox]) == ImportReport(3, 3, [])


def test_emlx(take, store):
    plist = b'<?xml version="1.0"?>\n<plist/>\n'
    assert take(b"%-10d\n%s%s" % (len(COMMITS[0]), COMMITS[0], plist)).problems == []
    assert "first line states" in take(b"99\n" + COMMITS[1] + plist).problems[0]
    assert stored(store) == COMMITS[:1]


@pytest.mark.parametrize("envelope", [b"From a@b Mon Jul  1 10:00:00 2024\n", b"From nobody\n"])
@pytest.mark.parametrize("old", [b"", b">From - Mon Jul 01 2024 10:00:05\n"])
def test_only_envelopes_separate_mails(take, store, envelope, old):
    talk = letter("Log", "\nFrom the log:\nerror: no widget\n\nFrom my notes\nDate: today\n")
    mails = [talk, *COMMITS]
    assert take(b"".join(envelope + old + mail + b"\n" for mail in mails)).problems == []
    assert stored(store) == mails


@pytest.mark.parametrize(
    ("label", "real", "text"),
    [
        ("gb2312", "gbk", "朱镕 測試"),
        ("euc-kr", "cp949", "똠방"),
        ("iso-8859-1", "cp1252", "“5 €”"),
    ],
)
def test_a_charset_label_may_name_a_subset(label, real, text):
    assert parsed(f"Content-Type: text/plain; charset={label}\n\n{text}".encode(real)).text == text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<style>p{color:red}</style><p>gr<b>&uuml;</b>n</p><p>two</p>", "grün\n\ntwo\n"),
        (
            "<p>Diff</p><pre>-  a &lt; b\n\n+\t<b>c</b><br>d\n</pre>",
            "Diff\n\n-  a < b\n\n+\tc\nd\n",
        ),
        ("", "\n"),
        ("<!-- only this -->", "\n"),
        ('<?xml version="1.0" encoding="latin-1"?><p>é</p>', "é\n"),
        ("<p>a\x01<script>x</script>b</p>", "a b\n"),
    ],
)
def test_html_only_mail_is_read_as_shown(html, text):
    assert parsed(f"Content-Type: text/html\n\n{html}".encode()).text == text


def test_no_html_raises():
    pieces = "<pre> </pre> <br> <b> </b> <script> <style> &#1; &#xfffe; &#0; x <!-- --> <html> <?"
    chance = random.Random(2)
    for _ in range(500):
        html = "".join(chance.choices(pieces.split(), k=6))
        assert parsed(f"Content-Type: text/html\n\n{html}".encode()).text.endswith("\n")


@pytest.mark.parametrize(
    "change",
    [
        lambda mail: mail.replace(b"\n\n", b"\n\nCAUTION: from outside.\nDo not click.\n\n", 1),
        lambda mail: mail.replace(b"\n\n", b"\n\nCAUTION\n", 1).replace(b"ct: ", b"ct: [EXT] "),
        lambda mail: mail.replace(b"is an automated ", "is\xa0an\xa0automated\xa0".encode()),
        lambda mail: b"\n".join(line and line + b" " for line in mail.split(b"\n")),
    ],
    ids=["banner", "tag", "no-break spaces", "trailing spaces"],
)
def test_what_a_gateway_does_changes_no_commit(change):
    def commit(data):
        copy = parsed(data)
        (commit,) = copy.mails[0].commits
        return commit.subject, commit.message, copy.text[slice(*commit.files[0].diff)]

    assert change(COMMITS[0]) != COMMITS[0]
    assert commit(change(COMMITS[0])) == commit(COMMITS[0])


def test_a_banner_hides_no_notice_but_a_person_may_quote_one():
    body = parsed(notice(7, "Fix", "Hello")).text
    senders = {
        '"bruno (via GitHub)" <gi...@example.org>': MailKind.NOTICE,
        "a@example.org": MailKind.OTHER,
    }
    for sender, kind in senders.items():
        mail = letter("Re: [PR] Fix [demo]", f"Careful!\n\n{body}", headers={"From": sender})
        assert parsed(mail).mails[0].kind is kind


def test_format_patch_gives_commits(take, folder, tmp_path):
    def git(*arguments):
        person = ["-c", "user.name=Quill, Zoë", "-c", "user.email=zoe@example.org"]
        return subprocess.check_output(["git", "-C", tmp_path / "repo", *person, *arguments])

    (tmp_path / "repo").mkdir()
    git("init", "-q")
    for symbol, message in ("old_sym", "[IR] One"), ("new_sym", "Two\n\nAbove\n---\nbelow"):
        (tmp_path / "repo" / "a.py").write_text(f"{symbol}\n")
        git("add", ".")
        git("commit", "-qm", message)
    take(git("format-patch", "--stdout", "--root", "--cover-letter"))
    update_index(folder)
    snapshot = Snapshot.open(folder)
    assert snapshot.mail_counts == (3, 0)

    two, one, _cover = everything(snapshot)
    assert [two.id, one.id] == git("rev-list", "HEAD").decode().split()
    assert (one.subject, one.author, two.added, two.removed) == ("[IR] One", "Quill, Zoë", 1, 1)
    assert found(snapshot, "added:new_sym message:below is:commit") == ["Two"]


def test_a_stored_patch_keeps_its_key_when_exported_and_imported():
    first = raw_mail(b"From %s Mon Sep 17 00:00:00 2001\n%s" % (b"a" * 40, letter("x", "y\n")))
    assert raw_mail(first.copy.data).copy == first.copy


def test_import_says_how_many_mails_are_only_text(tmp_path):
    (tmp_path / "in").write_bytes(mbox([*COMMITS, letter("(demo) 01/02: Lost", "Nothing\n")]))
    done = CliRunner().invoke(main, ["--data", f"{tmp_path}/data", "import", f"{tmp_path}/in"])
    assert "Read 4 mails, 4 new. 1 mail could only be kept as text." in done.output

    (tmp_path / "in").write_bytes(mbox([letter("Lunch", "At noon\n")]))
    done = CliRunner().invoke(main, ["--data", f"{tmp_path}/data", "import", f"{tmp_path}/in"])
    assert done.output == "Read 1 mail, 1 new.\n"


@needs_shared
@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("from-body-colon.mbox", {"": 2, "widget": 1}),
        ("tb-double-from.mbox", {"is:commit": 3, "path:f1.py": 1, "path:f1.py path:f2.py": 0}),
        ("gb2312.eml", {'"朱镕 done 測試"': 1}),
        ("html-only.eml", {"grün": 1, "second": 1, "color": 0}),
        ("ext-banner.eml", {"is:commit": 1}),
        ("nbsp.eml", {"is:commit": 1}),
        ("trailing-spaces.eml", {'subject:"Rename alpha 1"': 1, "subject:longer": 0}),
        ("format-patch.patch", {"is:commit": 2, "added:new_sym": 1}),
        ("two.zip", {"is:commit": 2}),
        ("1.emlx", {"is:commit": 1, "plist": 0}),
        ("cjk.eml", {"内存泄漏": 1, "リーク": 1, "缓存": 1, "symbol:ParseConfig": 1}),
        ("accent.eml", {"author:Marchen": 1, "naive": 1}),
        ("tokens.mbox", {"float16": 1, "conv": 1, "1.2.3": 1}),
    ],
)
def test_reference_files(take, folder, name, counts):
    assert take((SHARED / "data" / "inputs" / name).read_bytes()).problems == []
    update_index(folder)
    snapshot = Snapshot.open(folder)
    assert {query: len(found(snapshot, query)) for query in counts} == counts
