"""Read a raw mail: its headers, and the text of its MIME parts."""

import binascii
import re
from collections.abc import Iterator
from itertools import count

from indexer.errors import BadInput, OverLimit
from indexer.limits import MAX_HEADER_BYTES, MAX_MIME_DEPTH, MAX_MIME_PARTS
from indexer.parse.mail import (
    PATCH_ID,
    DecodedMail,
    Headers,
    decode_text,
    header_text,
    list_address,
    mail_time,
    split_mail,
    thread_ids,
    with_line_feeds,
    without_footer,
    without_padding,
)
from indexer.parse.records import Mail, MailKind

_CHARSET = re.compile(r';\s*charset="?([\w.:-]+)', re.I)
_BOUNDARY = re.compile(r';\s*boundary=(?:"([^"]+)"|([^\s;]+))', re.I)
_COMMIT_ID = re.compile(r"[0-9a-f]{40,64}")
# `html_text` collapses all white space, so that of `<pre>` passes through it as noncharacters.
_SPACES, _STAND_INS = " \t\n", "\ufdd0\ufdd1\ufdd2"
_CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # which lxml refuses
_INLINE_TAGS = ("a", "b", "code", "em", "font", "i", "span", "strong", "tt", "u", "wbr")
_REPLACEMENT_CHARACTER = "\ufffd".encode()


def mail_text(data: bytes) -> str:
    """The decoded text of a raw mail, which the offsets in its records point into."""
    return _text(data, *split_mail(data))[0]


def html_part(data: bytes) -> str:
    """The first HTML part, or the empty string."""
    headers, body_start = split_mail(data)
    parts = _parts(headers, memoryview(data)[body_start:], 0, count())
    return next((text for media, text in parts if media == "text/html"), "")


def named_charset(content_type: str) -> str | None:
    """Return the charset that a Content-Type header names, in lower case, or None."""
    named = _CHARSET.search(content_type)
    return named[1].lower() if named else None


def read_mail(data: bytes) -> DecodedMail:
    """Return a raw mail with its text decoded. Broken MIME gives an unreadable mail."""
    headers, body_start = split_mail(data)
    text, readable = _text(data, headers, body_start)
    mail = Mail(
        MailKind.OTHER if readable else MailKind.UNREADABLE,
        header_text(headers, "Subject"),
        without_footer(text, 0, len(text)),
        sender=header_text(headers, "From") or None,
        sent=mail_time(header_text(headers, "Date")),
        message_id=header_text(headers, "Message-ID") or None,
        references=thread_ids(
            header_text(headers, "References"), header_text(headers, "In-Reply-To")
        ),
        list=list_address(headers),
    )
    git_headers = {}
    if "x-git-repo" in headers:
        names = ("repo", "refname", "rev", "newrev")
        git_headers = {name: header_text(headers, f"X-Git-{name}") for name in names}
    patch_id = _COMMIT_ID.fullmatch(header_text(headers, PATCH_ID))
    return DecodedMail(text, mail, git_headers, patch_id[0] if patch_id else "")


def _text(data: bytes, headers: Headers, body_start: int) -> tuple[str, bool]:
    """The text and True, or the body as it stands and False."""
    body = memoryview(data)[body_start:]
    try:
        parts = _parts(headers, body, 0, count())
    except BadInput:
        return with_line_feeds(str(body, errors="replace")), False
    plain = [text for media, text in parts if media != "text/html"]
    return "\n".join(plain or [_html_text(text) for _, text in parts]), True


def _html_text(html: str) -> str:
    # Late, because few mails need them and every search loads this module.
    import html_text
    from lxml import etree

    tree = html_text.cleaner.clean_html(html_text.parse_html(_CONTROLS.sub(" ", html)))
    etree.strip_tags(tree, *_INLINE_TAGS)  # or a space would be put at each, even within a word
    for block in tree.iter("pre"):
        for line_break in block.iter("br"):
            line_break.text = "\n"
        kept = _CONTROLS.sub(" ", block.text_content())
        block.text, block[:] = kept.translate(str.maketrans(_SPACES, _STAND_INS)), []
    text: str = html_text.etree_to_text(tree)
    return text.translate(str.maketrans(_STAND_INS, _SPACES)).removesuffix("\n") + "\n"


def _parts(
    headers: Headers, body: memoryview, depth: int, counter: Iterator[int]
) -> list[tuple[str, str]]:
    """The media type and text of each text part.

    `email` builds the whole tree before anything can look at its depth, so the walk is ours.
    It passes views down, as a copy at each level would multiply the memory needed.
    """
    if depth > MAX_MIME_DEPTH or next(counter) > MAX_MIME_PARTS:
        raise OverLimit("a mail has too many MIME parts, or nests them too deeply")
    content_type = header_text(headers, "Content-Type")
    media = content_type.partition(";")[0].strip().lower()
    if media.startswith("multipart/"):
        children: Iterator[memoryview] = _split_multipart(body, content_type)
    elif media == "message/rfc822":
        children = iter([body])
    elif media.startswith("text/") or "/" not in media:
        return [(media, _decode(bytes(body), headers, content_type))]
    else:
        return []
    parts = []
    for child in children:
        child_headers, body_start = split_mail(bytes(child[:MAX_HEADER_BYTES]))
        parts += _parts(child_headers, child[body_start:], depth + 1, counter)
    return parts


def _split_multipart(body: memoryview, content_type: str) -> Iterator[memoryview]:
    named = _BOUNDARY.search(content_type)
    if named is None:
        raise BadInput("a multipart mail names no boundary")
    boundary = re.escape((named[1] or named[2]).encode())
    start = None
    for line in re.finditer(rb"--" + boundary + rb"(--)?[ \t]*\r?(?:\n|\Z)", body):
        above = bytes(body[max(0, line.start() - 2) : line.start()])
        if above and not above.endswith(b"\n"):
            continue
        if start is not None:
            yield body[start : line.start() - (2 if above == b"\r\n" else 1)]
        start = line.end()
        if line[1]:
            return
    if start is None:
        raise BadInput("a multipart mail has no parts")
    yield body[start:]


def _decode(body: bytes, headers: Headers, content_type: str) -> str:
    encoding = header_text(headers, "Content-Transfer-Encoding").lower()
    if encoding == "base64":
        try:
            body = binascii.a2b_base64(body + b"==")
        except binascii.Error as error:
            raise BadInput("a mail's base64 is damaged") from error
    elif encoding == "quoted-printable":
        body = binascii.a2b_qp(body)
    charset = named_charset(content_type) or "utf-8"
    # The archive serves UTF-8 under the old header, with this character for what it lost.
    if charset != "utf-8" and _REPLACEMENT_CHARACTER in body:
        charset = "utf-8"
    return without_padding(with_line_feeds(decode_text(body, charset)))
