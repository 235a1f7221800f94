"""A histogram over time whose bars are links, drawn with attributes: the CSP allows no styles."""

from calendar import month_abbr, monthrange
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from html import escape
from math import ceil

from markupsafe import Markup

from indexer.formatting import counted
from indexer.store.coverage import month_number

TOP = 16  # room for the caption
HEIGHT = 44
MOST_BARS = 240
FEWEST_SLOTS = 12
MOST_LABELS = 12
MOST_NAMED_MONTHS = 36
# The width of a label on a phone, in percent of the chart.
LABEL_WIDTH = 7.5

# Gives the URL of the results of a year, month or day: 2026, 2026-07 or 2026-07-04.
Narrow = Callable[[str], str]


def histogram(counts: Mapping[str, int], narrow: Narrow, noun: str = "result") -> Markup:
    """Return an SVG chart of counts by month, or by the days of one month.

    Where there are too many months, a bar is a year. Only the first bar is a tab stop:
    the page's script moves between the links with the arrow keys.
    """
    if not counts:
        return Markup()
    bars = _bars(counts)
    slot, tallest = 100 / max(len(bars), FEWEST_SLOTS), max(bars.values())
    shapes: list[str] = []
    for place, (period, count) in enumerate(bars.items()):
        if count:
            height = max(2, round(HEIGHT * count / tallest))
            label = f"{_name(period)}: {counted(count, noun)}"
            shapes.append(
                f'<a class="bar" href="{escape(narrow(period))}" aria-label="{label}"'
                f' tabindex="{-1 if shapes else 0}">'
                f'<rect x="{place * slot:.2f}%" width="{slot:.2f}%" y="{TOP}" height="{HEIGHT}"/>'
                f'<rect x="{(place + 0.1) * slot:.2f}%" width="{slot * 0.8:.2f}%"'
                f' y="{TOP + HEIGHT - height}" height="{height}"/>'
                f'<text y="10">{label}</text></a>'
            )
    shapes.append(f'<line x2="100%" y1="{TOP + HEIGHT}.5" y2="{TOP + HEIGHT}.5"/>')
    shapes += _axis(bars, slot, narrow)
    caption = _caption(list(bars), counted(tallest, noun))
    return Markup(
        f'<svg class="chart" width="100%" height="{TOP + HEIGHT + 18}" role="group"'
        f' aria-label="{caption}"><text class="caption" y="10">{caption}</text>'
        f"{''.join(shapes)}</svg>"
    )


def narrowing(search_url: str) -> Narrow:
    """Return the links for a chart of a search whose From and To are empty."""
    start = search_url + ("&" if "?" in search_url else "?")
    return lambda period: f"{start}from={period}&to={period}"


def _bars(counts: Mapping[str, int]) -> dict[str, int]:
    """Every period from the first to the last, with the empty ones."""
    earliest, latest = min(counts), max(counts)
    first, last = month_number(earliest[:7]), month_number(latest[:7])
    if earliest[7:]:
        days = range(1, monthrange(first // 12, first % 12 + 1)[1] + 1)
        names = [f"{earliest[:7]}-{day:02}" for day in days]
    elif last - first < MOST_BARS:
        names = [f"{number // 12:04}-{number % 12 + 1:02}" for number in range(first, last + 1)]
    else:
        counts = _by_year(counts)
        span = range(first // 12, last // 12 + 1)
        # One mail with a wild date must not make thousands of bars.
        names = [f"{year:04}" for year in span] if len(span) <= MOST_BARS else sorted(counts)
    return {name: counts.get(name, 0) for name in names}


def _by_year(counts: Mapping[str, int]) -> Counter[str]:
    years: Counter[str] = Counter()
    for period, count in counts.items():
        years[period[:4]] += count
    return years


@lru_cache(maxsize=1024)
def _name(period: str) -> str:
    """`2026`, `Jul 2026` or `4 Jul 2026`."""
    year, month, day = [*period.split("-"), "", ""][:3]
    return f"{day.lstrip('0')} {month_abbr[int(month or 0)]} {year}".strip()


def _caption(periods: list[str], most: str) -> str:
    unit = ("year", "month", "day")[periods[0].count("-")]
    ends = dict.fromkeys(_name(period[:7]) for period in (periods[0], periods[-1]))
    return f"{' to '.join(ends)}: up to {most} a {unit}"


def _ticks(periods: list[str]) -> list[tuple[int, str]]:
    """The places to label, with a day's number, a month's name or a year."""
    places = list(enumerate(periods))
    if periods[0][7:]:
        return [(at, str(at + 1)) for at, _ in places[::3]]
    if periods[0][4:] and len(periods) <= MOST_NAMED_MONTHS:
        step = ceil(len(periods) / MOST_LABELS)
        months = ((at, period[:4], int(period[5:])) for at, period in places)
        return [(at, month_abbr[n] if n > 1 else y) for at, y, n in months if (n - 1) % step == 0]
    years = [(at, period[:4]) for at, period in places if period[4:] in ("", "-01")]
    return years[:: ceil(len(years) / MOST_LABELS)]


def _axis(bars: dict[str, int], slot: float, narrow: Narrow) -> Iterator[str]:
    """A year's label is a link if that year has results."""
    years = _by_year(bars)
    taken = 0.0
    for place, label in _ticks(list(bars)):
        # A label is centred under its bar, and may reach into the page's margin.
        middle = min(max((place + 0.5) * slot, 1), 99)
        if middle >= taken:
            text = f'<text class="tick" x="{middle:.2f}%" y="{TOP + HEIGHT + 15}">{label}</text>'
            link = '<a href="{}" tabindex="-1">{}</a>'
            yield link.format(escape(narrow(label)), text) if years[label] else text
            taken = middle + LABEL_WIDTH
