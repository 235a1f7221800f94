"""Get the archive's plain pages: a second source, for when its exports cannot be had.

The pages mask addresses, even inside diffs, and link to no mail that shares a subject with an
earlier one without replying to it.
"""

from collections.abc import Mapping

from crawler.faults import RequestFailed
from crawler.replies import Entry
from crawler.spiders.base import ArchiveSpider
from crawler.visit import Visit
from indexer.sources.page import page_copy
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
        wanted = visit.unsettled(thread for thread in threads if self.has_news(visit, thread))
        await visit.one_by_one(wanted, self.fetch_thread)

    def has_news(self, visit: Visit, thread: Entry) -> bool:
        if not thread.replies and visit.held(thread, Form.MAIL, Form.JSON):
            return False
        pages = (self.journal.store.read(number).data for number in visit.held(thread, Form.PAGE))
        return not any(page.count(b"<h2>") >= thread.replies for page in pages)

    async def fetch_thread(self, visit: Visit, thread: Entry) -> bool:
        page = await self.archive.thread_page(thread.id)
        if page:
            copy = Copy(Form.PAGE, page_copy(page)[0].key, page)
            visit.keep([(copy, visit.origin(thread.id, thread.epoch))])
        return page is not None
