"""The archive's plain pages, and its masking of addresses."""

import re
import time
from html import escape

from tests.archive.server import HTML, Reply

NO_DATA = Reply(b"No data")


def mask(text):
    return re.sub(r"<(\S{1,2})\S*@([-a-zA-Z0-9_.]+)>", r"<\1...@\2>", text)


def sender(mail):
    name = mail.header("From")
    return mask(name) if "<" in name else mask(f"<{name}>")[1:-1]


def list_page(address, months):
    links = "".join(f'<a href="?list={address}&date={m}">{m}</a><br/>' for m in months)
    canonical = f"/list.html?{address}"
    return _page(canonical, address, f'<link rel="canonical" href="{canonical}" />\n{links}')


def month_page(address, month, mails):
    """One line for each subject. Subjects are not escaped."""
    subjects = {}
    for mail in mails:
        subjects.setdefault(re.sub(r"^(Re: *)+", "", mail.subject), []).append(mail)
    lines = (
        f'- <a href="?thread={first.id}">{first.subject}</a> - posted by {escape(sender(first))}'
        f" on {_stamp(first)}, {len(others)} replies.<br/>\n"
        for first, *others in subjects.values()
    )
    return _page(f"/list.html?{address}:{month}", f"{address}, {month}", "".join(lines))


def thread_page(mail, replies):
    first = (
        f'Posted to <a href="/list.html?{mail.list}">{mail.list}</a> by {escape(sender(mail))}'
        f" on {_stamp(mail)}<br/><h1>{mail.subject}</h1>{_pre(mail)}"
    )
    others = (
        f"<h2>{reply.subject}</h2>\n<b>Posted by {escape(sender(reply))}.</b><hr/>{_pre(reply)}"
        for reply in replies
    )
    return _page(f"/thread.html/{mail.id}", mail.subject, first + "".join(others))


def _pre(mail):
    return f"<pre>{escape(mask(mail.text))}</pre><hr/>\n"


def _stamp(mail):
    return time.strftime("%Y/%m/%d %H:%M:%S UTC", time.gmtime(mail.epoch))


def _page(canonical, title, content):
    page = (
        f'\n<html>\n<head>\n<link rel="canonical" href="{canonical}" />\n'
        f"<title>{escape(title)}</title>\n</head>\n<body>\n"
        "<i>You are viewing a plain text version of this content. The canonical link for it is"
        f' <a href="{canonical}">here</a>.</i><hr/>\n{content}\n</body>\n</html>\n'
    )
    return Reply(page.encode(), content_type=HTML)
