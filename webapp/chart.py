"""A histogram of months whose bars are links, drawn with attributes: the CSP allows no styles."""

from collections import Counter
from collections.abc import Mapping
from html import escape
from math import ceil

from markupsafe import Markup

HEIGHT = 44
MOST_BARS = 240
FEWEST_BARS = 24
MOST_LABELS = 12


def histogram(months: Mapping[str, int], search_url: str, noun: str = "results") -> Markup:
    """Each bar narrows `search_url` to its month, or to its year where there are too many."""
    if not months:
        return Markup()
    counts = _bars(months)
    start = escape(search_url + ("&" if "?" in search_url else "?"))
    slot, tallest = 100 / len(counts), max(counts.values())
    shapes = []
    for place, (period, count) in enumerate(counts.items()):
        if count:
            height = max(2, round(HEIGHT * count / tallest))
            shapes.append(
                f'<a href="{start}from={period}&amp;to={period}" tabindex="-1">'
                f"<title>{period}: {count:,}</title>"
                f'<rect x="{place * slot:.2f}%" width="{slot:.2f}%" height="{HEIGHT}"/>'
                f'<rect x="{(place + 0.1) * slot:.2f}%" width="{slot * 0.8:.2f}%"'
                f' y="{HEIGHT - height}" height="{height}"/></a>'
            )
    shapes.append(f'<line x2="100%" y1="{HEIGHT}.5" y2="{HEIGHT}.5"/>')
    shapes += _year_labels(list(counts), start)
    return Markup(
        f'<svg class="chart" width="100%" height="{HEIGHT + 18}" role="group"'
        f' aria-label="{escape(noun.capitalize())} over time">{"".join(shapes)}</svg>'
    )


def month_number(month: str) -> int:
    return int(month[:4]) * 12 + int(month[5:]) - 1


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


def _year_labels(periods: list[str], start: str) -> list[str]:
    years = [(at, period[:4]) for at, period in enumerate(periods) if period[4:] in ("", "-01")]
    labels = []
    for place, year in years[:: ceil(len(years) / MOST_LABELS)]:
        left = 100 * place / len(periods)
        position = 'x="100%" text-anchor="end"' if left > 93 else f'x="{left:.2f}%"'
        labels.append(
            f'<a href="{start}from={year}&amp;to={year}">'
            f'<text {position} y="{HEIGHT + 15}">{year}</text></a>'
        )
    return labels
