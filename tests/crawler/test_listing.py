import asyncio
from datetime import datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from crawler.listing import Listing
from crawler.periods import Month
from crawler.replies import read_manifest
from tests.archive import LIST, StandIn, made_up_mail

# Day, second (the two that day ranges lose, or noon), and whether the mail is hidden.
MAILS = st.tuples(st.integers(-1, 29), st.sampled_from([0, 43200, 86399]), st.booleans())


class Manifests:
    """The stand-in's replies without the HTTP, which would need a process for each example."""

    def __init__(self, stand_in):
        self.stand_in = stand_in

    async def manifest(self, address, period):
        target = f"/api/stats.lua?list=commits&domain=demo.example.org&d={period.query}"
        return read_manifest(self.stand_in.respond(target, {}).body, period.epochs)


@given(st.lists(MAILS, max_size=25), st.integers(0, 8), st.booleans())
def test_a_listing_that_claims_to_be_certain_has_every_served_mail(drawn, max_hits, capped):
    with StandIn(max_hits=max_hits) as stand_in:
        for number, (day, second, hidden) in enumerate(drawn):
            when = datetime(2024, 2, 1) + timedelta(day, second)
            mail = made_up_mail(when.isoformat(), f"Number {number}")
            mail.hidden = hidden
            stand_in.add(mail)
        counted = [mail for mail in stand_in.mails.values() if mail.month == "2024-02"]
        month = Month(LIST, "2024-02", len(counted))
        listing = Listing(Manifests(stand_in), month)
        asyncio.run(listing.read())
        if capped:
            asyncio.run(listing.narrow(capped=True))
    listed = {entry.id for entry in listing.entries}
    served = {mail.id for mail in counted if not mail.hidden}
    assert listed == served if listing.certain else listed <= served
    assert len(stand_in.log) == len(set(stand_in.requests())) < 3 * 31
