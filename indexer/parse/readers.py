"""Read a stored copy: take its mails out of their form, classify each, and read it as its kind."""

import re

from msgspec.structs import replace

from indexer.parse.forms import clone, email_lua, mime, page
from indexer.parse.kinds import gitbox, github, gitwip, patch, svn
from indexer.parse.mail import DecodedMail
from indexer.parse.records import CopyContent, Mail, MailKind
from indexer.store.copies import Form

# A notice's title can imitate any subject, so its reader is asked first.
_READERS = [(kind.claims, kind.read) for kind in (github, gitbox, gitwip, svn)]
_GATEWAY_TAG = re.compile(r"\[(?:EXT|EXTERNAL|External)(?: \w+)?\]:? *")
_REPLY = re.compile(r"(?:re|fwd?|aw|sv) ?:", re.I)


def parse_copy(form: Form, data: bytes) -> CopyContent:
    """Return a copy's text and mails. Bad input raises nothing: it gives an unreadable mail."""
    if form == Form.RELEASE and (placement := clone.read_placement(data)):
        return CopyContent("", placement=placement)
    text, decoded_mails = _open(form, data)
    if form == Form.GIT and (commit := clone.read_commit(text)):
        return CopyContent(text, (commit,))
    mails = tuple(map(_read_decoded, decoded_mails))
    return CopyContent(text, mails or (Mail(MailKind.UNREADABLE, "", (0, len(text))),))


def copy_text(form: Form, data: bytes) -> str:
    """Return the same as `parse_copy(form, data).text`, without parsing the mails."""
    if form == Form.MAIL:
        return mime.mail_text(data)
    if form == Form.RELEASE and clone.read_placement(data):
        return ""
    return _open(form, data)[0]


def _open(form: Form, data: bytes) -> tuple[str, list[DecodedMail]]:
    if form == Form.PAGE:
        return page.read_page(data)
    if form == Form.MAIL:
        decoded = mime.read_mail(data)
    elif form == Form.JSON and (reply := email_lua.decode_reply(data)):
        decoded = email_lua.read_reply(reply)
    else:
        return data.decode(errors="replace"), []
    return decoded.text, [decoded]


def _read_decoded(decoded: DecodedMail) -> Mail:
    mail = decoded.mail
    if mail.kind == MailKind.UNREADABLE:
        return mail
    if patch.claims(decoded):
        return patch.read(decoded) or replace(mail, kind=MailKind.UNREADABLE)
    if tag := _GATEWAY_TAG.match(mail.subject):
        decoded = replace(decoded, mail=replace(mail, subject=mail.subject[tag.end() :]))
    # A reply can hold a whole commit mail. Only GitHub's own notices are sent as replies.
    readers = _READERS[:1] if _REPLY.match(decoded.mail.subject) else _READERS
    for claims, read in readers:
        if claims(decoded):
            return read(decoded) or replace(mail, kind=MailKind.UNREADABLE)
    return mail
