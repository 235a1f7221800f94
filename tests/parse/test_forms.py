import base64
import json
import quopri
from email.parser import HeaderParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.limits import MAX_MIME_DEPTH, MAX_MIME_PARTS
from indexer.parse.mail import split_mail
from indexer.parse.readers import copy_text, parse_copy
from indexer.parse.records import MailKind
from indexer.store.copies import Form
from tests.parse.reading import commit_of, facts, read
from tests.repos import LIST, Repo, letter, notice, page, page_text


@pytest.fixture(scope="module")
def thread(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("forms") / "demo.git")
    old = repo.commit("Start", {"a.h": "Array<Expr> é;\n"})
    one = repo.commit("Use Array<Integer> &amp; </h2><pre>", {"a.h": "a &lt; b </pre>\n"})
    two = repo.commit("Second", {"b.h": "b\r\n"})
    return [repo.push(old, two), repo.mail(one, part=(1, 2)), repo.mail(two, part=(2, 2))]


def nested(depth):
    part = b"\ninnermost\n"
    for n in range(depth):
        part = b"Content-Type: multipart/mixed; boundary=b%d\n\n--b%d\n%s\n--b%d--\n" % (
            n,
            n,
            part,
            n,
        )
    return part


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ("Content-Transfer-Encoding: BASE64 ", base64.encodebytes("café\r\n".encode())),
        ("Content-Transfer-Encoding: quoted-printable", quopri.encodestring("café\n".encode())),
        ('Content-Type: text/plain; charset="ISO-8859-1"', b"caf\xe9\n"),
        ("Content-Type: text/plain; charset=us-ascii", "café\n".encode()),
        ("Content-Type: text/plain; charset=unknown-8bit", "café\n".encode()),
        ("Content-Type: text/html", "<p>café</p>\n".encode()),
        (
            'Content-Type: multipart/alternative;\n boundary="a b"',
            "--a b\n\ncafé\n\n--a b\nContent-Type: text/html\n\n<p>x\n--a b--\n".encode(),
        ),
    ],
)
def test_encodings(headers, body):
    assert read(f"{headers}\n\n".encode() + body)[0] == "café\n"


def test_the_archives_utf8_under_an_old_charset():
    assert read("Content-Type: text/plain; charset=latin-1\n\ncaf\ufffd".encode())[0] == "caf\ufffd"


HEADER_PIECES = ["To:", "to: ", "X-a:", ":", "From ", "From:", " ", "\t", "é", "b", *"\r\n\n\n\x0c"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(HEADER_PIECES), max_size=25).map("".join))
def test_headers_are_those_that_the_email_package_finds(text):
    """A mail's key in the store depends on them."""
    expected = HeaderParser().parsestr(text)
    headers, _ = split_mail(text.encode())
    assert {name: value.strip() for name, value in headers.items()} == {
        name.lower(): expected[name].strip() for name in expected
    }


def test_headers():
    headers = {
        "Subject": "=?utf-8?q?caf=C3=A9?=\n =?latin-1?b?6Q==?= and\n ñ",
        "References": "<root@x>\n <parent@x>",
        "In-Reply-To": "<parent@x>",
        "Date": "Thu, 01 Jan 1970 00:01:00 -0000",
    }
    _, mail = read(letter("", "", headers=headers))
    assert (mail.subject, mail.sent, mail.list) == ("caféé and ñ", 60, LIST)
    assert mail.references == ("<root@x>", "<parent@x>")


def test_crlf_mail_keeps_the_carriage_returns_of_its_diff(thread):
    assert parse_copy(Form.MAIL, thread[2].replace(b"\n", b"\r\n")) == parse_copy(
        Form.MAIL, thread[2]
    )


def test_mime_limits():
    assert read(nested(MAX_MIME_DEPTH))[0] == "innermost\n"
    many = b"Content-Type: multipart/mixed; boundary=b\n\n" + b"--b\n\ninnermost\n" * MAX_MIME_PARTS
    for data in nested(MAX_MIME_DEPTH + 1), nested(2000), many + b"--b\n":
        text, mail = read(data)
        assert mail.kind == MailKind.UNREADABLE
        assert "innermost" in text


@pytest.mark.parametrize("render", [page, page_text])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_page_is_a_thread(thread, render, line_end):
    parsed = parse_copy(Form.PAGE, render(thread).replace(b"\n", line_end))
    raw = [read(data) for data in thread]

    assert [mail.sent for mail in parsed.mails] == [raw[0][1].sent, None, None]
    for mail, (text, expected) in zip(parsed.mails, raw, strict=True):
        assert (mail.subject, mail.sender, mail.list) == (expected.subject, expected.sender, LIST)
        assert parsed.text[slice(*mail.body)].strip() == text.strip()
        assert [(c.id, facts(c.files)) for c in mail.commits] == [
            (c.id, facts(c.files)) for c in expected.commits
        ]


def test_a_stripped_thread_of_notices():
    mails = [notice(7, "Fix", "One"), notice(7, "Fix", "Two", action="commented", actor="chen")]
    parsed = parse_copy(Form.PAGE, page_text(mails, stripped=True))
    assert [(m.notice.actor, parsed.text[slice(*m.body)]) for m in parsed.mails] == [
        ("bruno", "One\n"),
        ("chen", "Two\n"),
    ]


def test_the_archives_json(thread):
    text, raw = read(thread[1])
    reply = {"subject": raw.subject, "body": text, "epoch": 60, "list": "<dev.example.org>"}
    data = json.dumps(reply | {"from": "ad...@example.org", "in-reply-to": "<a@x>"}).encode()
    _, mail = read(data, Form.JSON)
    assert (mail.sent, mail.list, mail.references) == (60, "dev@example.org", ("<a@x>",))
    assert commit_of(data, Form.JSON) == raw.commits[0]


@pytest.mark.parametrize("form", [Form.JSON, Form.PAGE, Form.GIT, Form.RELEASE])
def test_what_is_not_its_form_is_kept_as_text(form):
    text, mail = read(b"No data\n", form)
    assert (mail.kind, text[slice(*mail.body)]) == (MailKind.UNREADABLE, "No data\n")


@given(st.data())
def test_damage_never_raises(thread, data):
    copies = [(Form.MAIL, mail) for mail in thread]
    copies += [(Form.PAGE, page(thread)), (Form.PAGE, page_text(thread, stripped=True))]
    form, whole = data.draw(st.sampled_from(copies))
    cut, resume = (data.draw(st.integers(0, len(whole))) for _ in range(2))
    damaged = whole[:cut] + data.draw(st.binary(max_size=3)) + whole[resume:]
    parsed = parse_copy(form, damaged)

    assert parsed.text == copy_text(form, damaged)
    for mail in parsed.mails:
        spans = [file.diff for commit in mail.commits for file in commit.files if file.diff]
        assert all(mail.body[0] <= start < end <= mail.body[1] for start, end in spans)
