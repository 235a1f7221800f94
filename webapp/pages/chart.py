"""A histogram of months whose bars are links, drawn with attributes: the CSP allows no styles."""

from collections import Counter
from collections.abc import Callable, Mapping
from html import escape
from math import ceil
from urllib.parse import quote

from markupsafe import Markup

from indexer.store.coverage import month_number

HEIGHT = 44
MOST_BARS = 240
FEWEST_BARS = 24
MOST_LABELS = 12
# The width of a year's label on a phone, in percent of the chart.
LABEL_WIDTH = 7.5


def histogram(
    months: Mapping[str, int],
    search_url: str,
    noun: str = "results",
    within: tuple[str, str] = ("", ""),
) -> Markup:
    """Return an SVG chart whose bars link to `search_url`, narrowed to a month or a year.

    `within` is the From and To of the search that was counted. No link goes beyond them.
    """
    if not months:
        return Markup()
    counts = _bars(months)
    start = escape(search_url + ("&" if "?" in search_url else "?"))

    def url(period: str) -> str:
        first, last = (quote(end) if end.startswith(period) else period for end in within)
        return f"{start}from={first}&amp;to={last}"

    slot, tallest = 100 / len(counts), max(counts.values())
    shapes = []
    for place, (period, count) in enumerate(counts.items()):
        if count:
            height = max(2, round(HEIGHT * count / tallest))
            shapes.append(
                f'<a href="{url(period)}" tabindex="-1">'
                f"<title>{period}: {count:,}</title>"
                f'<rect x="{place * slot:.2f}%" width="{slot:.2f}%" height="{HEIGHT}"/>'
                f'<rect x="{(place + 0.1) * slot:.2f}%" width="{slot * 0.8:.2f}%"'
                f' y="{HEIGHT - height}" height="{height}"/></a>'
            )
    shapes.append(f'<line x2="100%" y1="{HEIGHT}.5" y2="{HEIGHT}.5"/>')
    shapes += _year_labels(list(counts), url)
    return Markup(
        f'<svg class="chart" width="100%" height="{HEIGHT + 18}" role="group"'
        f' aria-label="{escape(noun.capitalize())} over time">{"".join(shapes)}</svg>'
    )


def _bars(months: Mapping[str, int]) -> dict[str, int]:
    """Every period from the first to the last, with the empty ones."""
    first, last = month_number(min(months)), month_number(max(months))
    if last - first < MOST_BARS:
        numbers = range(min(first, last + 1 - FEWEST_BARS), last + 1)
        names = (f"{number // 12:04}-{number % 12 + 1:02}" for number in numbers)
        return {name: months.get(name, 0) for name in names}
    years: Counter[str] = Counter()
    for month, count in months.items():
        years[month[:4]] += count
    span = range(first // 12, last // 12 + 1)
    # One mail with a wild date must not make thousands of bars.
    shown = [f"{year:04}" for year in span] if len(span) <= MOST_BARS else sorted(years)
    return {year: years[year] for year in shown}


def _year_labels(periods: list[str], url: Callable[[str], str]) -> list[str]:
    years = [(at, period[:4]) for at, period in enumerate(periods) if period[4:] in ("", "-01")]
    labels = []
    taken = 0.0
    for place, year in years[:: ceil(len(years) / MOST_LABELS)]:
        left = min(100 * place / len(periods), 100 - LABEL_WIDTH)
        if left >= taken:
            is_last = left == 100 - LABEL_WIDTH
            position = 'x="100%" text-anchor="end"' if is_last else f'x="{left:.2f}%"'
            text = f'<text {position} y="{HEIGHT + 15}">{year}</text>'
            labels.append(f'<a href="{url(year)}">{text}</a>')
            taken = left + LABEL_WIDTH
    return labels
