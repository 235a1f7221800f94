import pytest

from tests.archive import StandIn, made_up_mail
from tests.crawler.harness import Crawls


@pytest.fixture
def archive():
    """Twelve mails in each of three months, on six days of each."""
    mails = [
        made_up_mail(f"2024-{month:02}-{day:02} {hour:02}:30:00")
        for month in (1, 2, 3)
        for day in (2, 7, 12, 17, 22, 27)
        for hour in (9, 15)
    ]
    with StandIn(mails) as archive:
        yield archive


@pytest.fixture
def crawls(folder, archive):
    return Crawls(folder, archive)
