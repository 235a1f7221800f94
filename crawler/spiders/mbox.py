"""Get raw mail from the mbox exports, and check it against the archive's own list of ids."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from crawler.errors import ReplyTooLarge, RequestFailed
from crawler.listing import Listing
from crawler.periods import DAY, Days, Month
from crawler.replies import ListedMail, whole_mails
from crawler.spiders.base import ArchiveSpider
from crawler.visit import Visit
from indexer.errors import OverLimit
from indexer.parse.forms.mime import named_charset
from indexer.parse.mail import header_text, mail_time, split_mail
from indexer.sources.mail import RawMail, raw_mail
from indexer.store.copies import Copy, Form, Origin

# Up to this many mails are asked for by id, which is cheaper than an mbox for the archive.
FEW = 3
# After this many exports in a row that bring nothing, the rest of the month is fetched by id.
FRUITLESS_EXPORTS = 4

# An mbox holds no permalinks. Message-IDs can be absent or shared, so the time must agree too.
Mark = tuple[str, int | None]


class Exported(Struct, frozen=True):
    """A mail from the archive, with what is needed to tell which id it has."""

    mail: RawMail
    mark: Mark
    garbled: bool  # the archive turned the bytes of another charset into U+FFFD


class MboxSpider(ArchiveSpider):
    name = via = "mbox"

    async def fetch_month(self, visit: Visit) -> None:
        listing = Listing(self.archive, visit.month)
        await listing.read(visit.known_hidden)
        absent = await self.fetch_in_bulk(visit, listing)
        listed = len(listing.entries)
        if not listing.certain and visit.stored() > listed:
            # The mbox held mail that no list had, so the lists are capped.
            await listing.narrow(capped=True)
            if len(listing.entries) > listed:
                absent = await self.fetch_in_bulk(visit, listing)
        await visit.one_by_one(_lacking(visit, listing.entries), self.fetch_by_id)
        # Where the ids cannot all be listed, only a whole mbox shows that the rest is hidden.
        whole = absent is not None and not any(visit.held(entry, Form.MAIL) for entry in absent)
        visit.account_for(listing, saw_all=whole)

    async def fetch_in_bulk(self, visit: Visit, listing: Listing) -> list[ListedMail] | None:
        """Get what the store lacks from exports, unless it is little.

        Return the listed mail that the month's mbox lacked, or None without an unbroken one.
        """
        listed = listing.entries
        wanted = visit.unsettled(_lacking(visit, listed))
        has_unlisted = not listing.certain or None in visit.links_to_mend()
        if has_unlisted or (wanted and len(wanted) == len(listed)):
            return await self.fetch_exports(visit, listed, wanted, visit.month)
        if len(wanted) > FEW:
            await self.fetch_exports(visit, listed, wanted, _days_of(wanted))
        return None

    async def fetch_exports(
        self, visit: Visit, listed: list[ListedMail], wanted: list[ListedMail], first: Month | Days
    ) -> list[ListedMail] | None:
        """Get one mbox, and then what it lacked in shorter ranges of days.

        Return the listed mail that the first mbox lacked, or None if it was broken.
        """
        pieces, fruitless, absent = [(first, wanted)], 0, None
        while pieces and fruitless < FRUITLESS_EXPORTS:
            period, entries = pieces.pop()
            came, fault = await self.fetch_export(visit, listed, period)
            if period is first and not fault:
                absent = [entry for entry in listed if not _is_among(entry, came)]
            left = [entry for entry in entries if not _is_among(entry, came)]
            in_vain = len(left) == len(entries) and not isinstance(fault, ReplyTooLarge)
            fruitless = fruitless + 1 if in_vain else 0
            if isinstance(period, Month) or len({entry.epoch // DAY for entry in entries}) > 1:
                pieces += [(_days_of(part), part) for part in _peel(left) if len(part) > FEW]
        return absent

    async def fetch_export(
        self, visit: Visit, listed: list[ListedMail], period: Month | Days
    ) -> tuple[set[Mark], RequestFailed | None]:
        """Store every whole mail of one mbox, listed or not, and return their marks."""
        mbox, fault = await self.archive.mbox(visit.month.list, period)
        mails = list(_identify(whole_mails(mbox, cut=fault is not None)))
        del mbox
        if isinstance(period, Days):  # which can reach into the months on either side
            epochs = visit.month.epochs
            mails = [mail for mail in mails if mail.mark[1] is None or mail.mark[1] in epochs]
        in_list, in_mbox = Counter(map(_mark, listed)), Counter(mail.mark for mail in mails)
        unique = {mark for mark in in_mbox if in_list[mark] == in_mbox[mark] == 1}
        permalinks = {_mark(entry): entry.id for entry in listed if _mark(entry) in unique}
        # A garbled mail gets no permalink here, which leaves it to `fetch_by_id`.
        visit.keep(
            _placed(visit, mail, None if mail.garbled else permalinks.get(mail.mark), mail.mark[1])
            for mail in mails
        )
        return set(in_mbox), fault

    async def fetch_by_id(self, visit: Visit, entry: ListedMail) -> bool:
        copies, mail = [], None
        if source := await self.archive.source(entry.id):
            mail = _exported(source)
            copies.append(_placed(visit, mail, entry.id, entry.epoch))
        if (not mail or mail.garbled) and (masked := await self.archive.masked_mail(entry.id)):
            copies.append((Copy.of(Form.JSON, masked), visit.origin(entry.id, entry.epoch)))
        visit.keep(copies)
        return bool(copies)


def _lacking(visit: Visit, entries: list[ListedMail]) -> list[ListedMail]:
    # A passing fault can withhold a mail's source, so a recheck asks for it again.
    enough = [Form.MAIL] if visit.recheck else [Form.MAIL, Form.JSON]
    damaged = visit.links_to_mend()
    return [entry for entry in entries if entry.id in damaged or not visit.held(entry, *enough)]


def _days_of(entries: list[ListedMail]) -> Days:
    return Days.around([entry.epoch for entry in entries])


def _peel(entries: list[ListedMail]) -> tuple[list[ListedMail], list[ListedMail]]:
    """The later days and the first. An mbox runs oldest first, so what broke it is in that day."""
    first_day = min((entry.epoch // DAY for entry in entries), default=0)
    return (
        [entry for entry in entries if entry.epoch // DAY != first_day],
        [entry for entry in entries if entry.epoch // DAY == first_day],
    )


def _mark(entry: ListedMail) -> Mark:
    return " ".join((entry.message_id or "").split()), entry.epoch


def _is_among(entry: ListedMail, marks: set[Mark]) -> bool:
    message_id, _ = mark = _mark(entry)
    return mark in marks or (message_id, None) in marks


def _identify(sources: Iterable[bytes]) -> Iterator[Exported]:
    for source in sources:
        # Its id stays missing, and is reported when asking for it fails in the same way.
        with suppress(OverLimit):
            yield _exported(source)


def _exported(source: bytes) -> Exported:
    mail = raw_mail(source)
    headers, _ = split_mail(mail.copy.data)
    charset = named_charset(header_text(headers, "Content-Type"))
    garbled = "\ufffd".encode() in source and charset != "utf-8"
    return Exported(mail, (mail.message_id, mail_time(header_text(headers, "Date"))), garbled)


def _placed(
    visit: Visit, exported: Exported, permalink: str | None, epoch: int | None
) -> tuple[Copy, Origin]:
    mail = exported.mail
    return mail.copy, replace(visit.origin(permalink, epoch), envelope=mail.origin.envelope)
