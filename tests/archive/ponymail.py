"""The part of Pony Mail's API that a crawl uses, with the quirks that lose mail."""

import calendar
import json
import re
import time
from collections import Counter
from urllib.parse import parse_qsl, urlsplit

from tests.archive import pages
from tests.archive.server import Reply, Server

DAY = 24 * 3600
NOT_FOUND = Reply(b"Email not found", 404)


class StandIn(Server):
    def __init__(self, mails=(), *, port=0, max_hits=5000, ipv6=False):
        super().__init__(port, ipv6)
        self.max_hits = max_hits
        self.robots = None  # the text of robots.txt; None answers 404
        self.mails = {}  # by id, in order of arrival
        self.add(*mails)

    def add(self, *mails):
        for mail in mails:
            self.mails[mail.id] = mail

    def answer(self, target):
        url = urlsplit(target)
        if url.path == "/robots.txt" and self.robots is not None:
            return Reply(self.robots.encode())
        known = re.fullmatch(r"/api/(stats|mbox|source|email|plain)(\.lua|\.json)?", url.path)
        if not known:
            return Reply(b"API Endpoint not found!", 404)
        return getattr(self, f"_{known[1]}")(dict(parse_qsl(url.query)))

    def _stats(self, query):
        if "domain" not in query:
            return _json({})
        address = _address(query)
        found = self._find(address, _period(query), cap=self.max_hits + 1)
        emails = [{"epoch": m.epoch} if "quick" in query else _summary(m) for m in found]
        return _json({"active_months": self._counts(address), "hits": len(found), "emails": emails})

    def _mbox(self, query):
        found = self._find(_address(query), _period(query))
        return Reply(content_type="application/mbox", chunks=(mail.exported for mail in found))

    def _source(self, query):
        mail = self._by_id(query.get("id"))
        return Reply(mail.source) if mail and not mail.edited else NOT_FOUND

    def _email(self, query):
        mail = self._by_id(query.get("id"))
        if not mail:
            return NOT_FOUND
        return _json(
            _summary(mail)
            | {
                "body": pages.mask(mail.text),
                "references": mail.header("References"),
                "permalinks": [mail.id],
                "date": time.strftime("%Y/%m/%d %H:%M:%S", time.gmtime(mail.epoch)),
                "forum": mail.list,
            }
        )

    def _plain(self, query):
        if "thread" in query:
            mail = self._by_id(query["thread"])
            return pages.thread_page(mail, self._replies(mail)) if mail else pages.NO_DATA
        address = query.get("list", "")
        if "date" not in query:
            months = self._counts(address)
            return pages.list_page(address, months) if months else pages.NO_DATA
        found = self._find(address, _period(query), cap=self.max_hits + 1)
        return pages.month_page(address, query["date"], found) if found else pages.NO_DATA

    def _by_id(self, permalink):
        mail = self.mails.get(permalink)
        return mail if mail and not mail.hidden else None

    def _counts(self, address):
        months = Counter(mail.month for mail in self.mails.values() if mail.list == address)
        return dict(sorted(months.items()))

    def _find(self, address, epochs, cap=None):
        """The cap keeps the first to arrive, and only then are they sorted."""
        found = [
            mail
            for mail in self.mails.values()
            if mail.list == address and mail.epoch in epochs and not mail.hidden
        ]
        return sorted(found[:cap], key=lambda mail: mail.epoch)

    def _replies(self, parent):
        """Each reply comes after the replies to it."""
        for mail in self.mails.values():
            if parent.message_id and mail.header("In-Reply-To") == parent.message_id:
                yield from self._replies(mail)
                yield mail


def _address(query):
    name = query.get("list", "")
    return name if "@" in name else f"{name}@{query.get('domain')}"


def _period(query):
    """Only `d=YYYY-MM` holds its first and last second. What is not understood means 30 days."""
    if month := re.fullmatch(r"(\d{4})-(\d\d?)", query.get("d") or query.get("date", "")):
        year, number = map(int, month.groups())
        start = calendar.timegm((year, number, 1, 0, 0, 0))
        whole = range(start, start + calendar.monthrange(year, number)[1] * DAY)
        return whole if "d" in query else whole[1:-1]
    if days := re.fullmatch(r"dfr=(.+)\|dto=(.+)", query.get("d", "")):
        first, last = (calendar.timegm(time.strptime(day, "%Y-%m-%d")) for day in days.groups())
        return range(first, last + DAY)[1:-1]
    return range(int(time.time()) - 30 * DAY, int(time.time()))


def _summary(mail):
    return {
        "id": mail.id,
        "mid": mail.id,
        "message-id": mail.message_id,
        "in-reply-to": mail.header("In-Reply-To"),
        "subject": mail.subject,
        "from": pages.sender(mail),
        "epoch": mail.epoch,
        "list": f"<{mail.list.replace('@', '.')}>",
        "body": pages.mask(mail.opening),
    }


def _json(value):
    return Reply(json.dumps(value).encode(), content_type="application/json; charset=utf-8")
