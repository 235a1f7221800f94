"""Get the archive's plain pages: a second source, for when its exports cannot be had.

The pages mask addresses, even inside diffs. A month's page is silently capped, and links to no
mail that shares a subject with an earlier one without replying to it. The list of ids finds those.
"""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from crawler.errors import RequestFailed
from crawler.listing import Listing
from crawler.replies import ListedMail, count_replies
from crawler.spiders.base import ArchiveSpider
from crawler.visit import Visit
from indexer.sources.mail import page_copy
from indexer.store.copies import Copy, Form


class PlainSpider(ArchiveSpider):
    name = via = "plain"

    async def month_counts(self, address: str) -> Mapping[str, int | None]:
        """Only the counts show which months have grown, but the pages can do without them."""
        try:
            return await super().month_counts(address)
        except RequestFailed:
            return dict.fromkeys(await self.archive.month_links(address))

    async def fetch_month(self, visit: Visit) -> None:
        threads = await self.archive.thread_links(visit.month)
        await self.fetch_threads(visit, threads)
        if visit.month.count is None:
            if not threads:
                raise RequestFailed("the archive links to the month, but has no page for it")
        elif len(threads) < visit.month.count:
            await self.fetch_unlinked(visit, threads)

    async def fetch_unlinked(self, visit: Visit, threads: list[ListedMail]) -> None:
        """Account for the mails that head no linked page: as replies, or by pages of their own."""
        listing = Listing(self.archive, visit.month)
        await listing.read(visit.known_hidden)
        await listing.narrow(capped=True)  # no mbox can tell a cap from hidden mail here
        if not listing.entries:
            visit.replies = sum(min(t.replies, self.replies_held(visit, t)) for t in threads)
        heads = _heads(listing.entries)
        await self.fetch_threads(visit, heads)
        unshown = []
        for head, replies in heads.items():
            if self.replies_held(visit, head) >= len(replies):
                visit.replies += sum(not visit.held(reply, *Form) for reply in replies)
            else:
                unshown += replies
        await self.fetch_threads(visit, unshown)
        visit.account_for(listing)

    async def fetch_threads(self, visit: Visit, threads: Iterable[ListedMail]) -> None:
        await visit.one_by_one((t for t in threads if self.has_news(visit, t)), self.fetch_thread)

    def has_news(self, visit: Visit, thread: ListedMail) -> bool:
        """Whether a thread is not stored, or has more replies than its stored pages."""
        return not visit.held(thread, *Form) or self.replies_held(visit, thread) < thread.replies

    def replies_held(self, visit: Visit, thread: ListedMail) -> int:
        """The most replies on any stored page of a thread."""
        pages = (self.journal.store.read(number).data for number in visit.held(thread, Form.PAGE))
        return max(map(count_replies, pages), default=0)

    async def fetch_thread(self, visit: Visit, thread: ListedMail) -> bool:
        page = await self.archive.thread_page(thread.id)
        if page:
            copy = Copy(Form.PAGE, page_copy(page)[0].key, page)
            visit.keep([(copy, visit.origin(thread.id, thread.epoch))])
        return page is not None


def _heads(entries: list[ListedMail]) -> dict[ListedMail, list[ListedMail]]:
    """Each mail that answers no earlier one of these, with the replies that its page shows."""
    threads: list[list[ListedMail]] = []
    thread_of: dict[str, list[ListedMail]] = {}
    for entry in sorted(entries, key=lambda entry: entry.epoch):
        thread = thread_of.get(entry.in_reply_to or "")
        if thread is None:
            threads.append(thread := [])
        thread.append(entry)
        if entry.message_id:
            thread_of.setdefault(entry.message_id, thread)
    return {replace(head, replies=len(replies)): replies for head, *replies in threads}
