"""Read a date as the whole period that it names, in UTC. No part is ever borrowed from today."""

import re
from datetime import UTC, datetime, timedelta

from dateutil.relativedelta import relativedelta
from msgspec import Struct

from indexer.errors import QueryError
from indexer.formatting import iso_time
from indexer.lazy import date_parser

_ISO = re.compile(r"\d{4}(-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d)?(Z|[+-]\d\d:?\d\d)?)?)?)?")
_AGO = re.compile(r"(\d{1,4})([hdwmy])")
_BOUND = re.compile(r"([<>]=?)(.+)")
_STEPS = {
    "y": relativedelta(years=1),
    "m": relativedelta(months=1),
    "w": relativedelta(weeks=1),
    "d": relativedelta(days=1),
    "h": relativedelta(hours=1),
}
_DAYS_BACK = {"today": 0, "yesterday": 1}
_FORMS = 'Write 2026, 2026-07, 2026-07-04, "4 July 2026", 7d, yesterday, or a range A..B.'


class Period(Struct, frozen=True):
    """From `start` up to, but not at, `end`, in seconds since 1970. None leaves an end open."""

    start: int | None
    end: int | None

    def __str__(self) -> str:
        start = "" if self.start is None else f"from {_spelled(self.start, '00:00:00')} "
        end = "" if self.end is None else f"through {_spelled(self.end - 1, '23:59:59')} "
        return f"{start}{end}UTC" if start or end else "at any time"


def _spelled(seconds: int, plain_time: str) -> str:
    return iso_time(seconds).replace("T", " ").removesuffix("Z").removesuffix(f" {plain_time}")


def parse_period(qualifier: str, value: str, now: datetime) -> Period:
    """Return the period that a date qualifier's value selects. Raises `QueryError` if none."""
    if qualifier in ("after", "before"):
        if ".." in value:
            raise QueryError(f"{qualifier}: takes one date. For a range, write date:{value}.")
        value = (">" if qualifier == "after" else "<") + value
    if bound := _BOUND.fullmatch(value):
        start, end = _named(bound[2], now)
        bounds = {">": (end, None), ">=": (start, None), "<": (None, start), "<=": (None, end)}
        return Period(*bounds[bound[1]])
    if ".." not in value:
        start, end = _named(value, now)
        return Period(start, None if _AGO.fullmatch(value) else end)
    first, last = (each.strip(" *") for each in value.split("..", 1))
    period = Period(
        _named(first, now)[0] if first else None, _named(last, now)[1] if last else None
    )
    if period.start is not None and period.end is not None and period.start >= period.end:
        raise QueryError(f"The range {value} ends before it starts.")
    return period


def _named(text: str, now: datetime) -> tuple[int, int]:
    try:
        start, length = _start_and_length(text.strip(), now)
        if not 1000 <= start.year <= 9000:
            raise ValueError("the year is out of range")
        start = start.replace(tzinfo=start.tzinfo or UTC)
        return int(start.timestamp()), int((start + length).timestamp())
    except (ValueError, ArithmeticError) as error:
        cause = str(error).partition(": ")[0].replace("Unknown string format", "unknown form")
        raise QueryError(f"{text} is not a date: {cause}. {_FORMS}") from error


def _start_and_length(text: str, now: datetime) -> tuple[datetime, relativedelta]:
    if ago := _AGO.fullmatch(text):
        return now - _STEPS[ago[2]] * int(ago[1]), relativedelta()
    if text.lower() in _DAYS_BACK:
        midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
        return midnight - timedelta(days=_DAYS_BACK[text.lower()]), _STEPS["d"]
    if iso := _ISO.fullmatch(text):
        second, minute = relativedelta(seconds=1), relativedelta(minutes=1)
        lengths = [(iso[4], second), (iso[3], minute), (iso[2], _STEPS["d"]), (iso[1], _STEPS["m"])]
        return date_parser.isoparse(text), next((n for given, n in lengths if given), _STEPS["y"])
    return _written_out(text)


def _written_out(text: str) -> tuple[datetime, relativedelta]:
    """Parse against two different defaults: the parts that then differ were not given."""
    if not re.search(r"(?<!\d)(\d{4}|\d{8})(?!\d)", text):
        raise ValueError("it has no four-digit year")
    if ":" in text:
        raise ValueError("a time of day needs the form 2026-07-04T09:30")
    early, late = datetime(2001, 1, 1), datetime(2002, 3, 3)
    one, other = (date_parser.parse(text, default=day, ignoretz=True) for day in (early, late))
    if (one.year, one.month) != (other.year, other.month):
        raise ValueError("it needs a month and a year")
    if one.time() != early.time():
        raise ValueError("unknown form")
    if re.match(r"\d{4}\D\d\d?\D", text) and one.month != int(re.findall(r"\d+", text)[1]):
        raise ValueError("month must be in 1..12")
    if re.match(r"\d\d?\D\d\d?\D", text):
        swapped = date_parser.parse(text, default=early, dayfirst=True, ignoretz=True)
        if swapped != one:
            raise QueryError(
                f"{text} is ambiguous: write {one:%Y-%m-%d} for {one:%B} {one.day},"
                f" or {swapped:%Y-%m-%d} for {swapped.day} {swapped:%B}."
            )
    return (one, _STEPS["d"]) if one.day == other.day else (one.replace(day=1), _STEPS["m"])
