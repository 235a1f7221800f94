from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from indexer.errors import QueryError
from indexer.search.query.dates import parse_period

NOW = datetime(2026, 10, 31, 15, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("term", "understood"),
    [
        ("date:2024", "from 2024-01-01 through 2024-12-31 UTC"),
        ("date:2024-02", "from 2024-02-01 through 2024-02-29 UTC"),
        ("date:2024-2", "from 2024-02-01 through 2024-02-29 UTC"),
        ("date:2024-03-04", "from 2024-03-04 through 2024-03-04 UTC"),
        ("date:2024/03/04", "from 2024-03-04 through 2024-03-04 UTC"),
        ("date:20240304", "from 2024-03-04 through 2024-03-04 UTC"),
        ("date:13/04/2024", "from 2024-04-13 through 2024-04-13 UTC"),
        ("date:4 July 2026", "from 2026-07-04 through 2026-07-04 UTC"),
        ("date:July 4, 2026", "from 2026-07-04 through 2026-07-04 UTC"),
        ("date:Feb 2026", "from 2026-02-01 through 2026-02-28 UTC"),
        ("date:2024..2025-06", "from 2024-01-01 through 2025-06-30 UTC"),
        ("date:2025..", "from 2025-01-01 UTC"),
        ("date:*..2025", "through 2025-12-31 UTC"),
        ("date:>=2025-03", "from 2025-03-01 UTC"),
        ("date:2024-03-04T10:00+02:00", "from 2024-03-04 08:00:00 through 2024-03-04 08:00:59 UTC"),
        ("date:7d", "from 2026-10-24 15:30:00 UTC"),
        ("date:yesterday", "from 2026-10-30 through 2026-10-30 UTC"),
        ("after:2024", "from 2025-01-01 UTC"),
        ("before:2024-03", "through 2024-02-29 UTC"),
        ("after:1w", "from 2026-10-24 15:30:00 UTC"),
    ],
)
def test_periods(term, understood):
    assert str(parse_period(*term.split(":", 1), NOW)) == understood


@pytest.mark.parametrize(
    ("term", "cause"),
    [
        ("date:03/04/2026", "ambiguous: write 2026-03-04 for March 4, or 2026-04-03 for 3 April"),
        ("date:03.04.2026", "ambiguous"),
        ("date:4 July", "no four-digit year"),
        ("date:12", "no four-digit year"),
        ("date:2026-02-30", "day .*range"),
        ("date:2026-13", "month must be in 1..12"),
        ("date:2026-13-01", "month must be in 1..12"),
        ("date:2026/13/01", "is not a date"),
        ("date:Monday 2026", "is not a date"),
        ("date:2026..2024", "ends before it starts"),
        ("after:2024..2025", "takes one date"),
        ("date:9999", "out of range"),
    ],
)
def test_bad_dates_name_the_cause(term, cause):
    with pytest.raises(QueryError, match=cause):
        parse_period(*term.split(":", 1), NOW)


PIECES = ["2024", "03", "4", "31", "-", "/", ".", " ", "July", "T", ":", "+", "99", "Mon", "UTC"]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=7).map("".join))
def test_no_part_comes_from_today(value):
    def read(now):
        try:
            return str(parse_period("date", value, now))
        except QueryError as error:
            return str(error)

    assert read(NOW) == read(datetime(2031, 2, 3, tzinfo=UTC))
