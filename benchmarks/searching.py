"""Time searches over HTTP beside public-inbox and `git log -G`, and weigh the server."""

import html
import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from statistics import geometric_mean, median, quantiles
from typing import NamedTuple
from urllib.parse import quote

from benchmarks.bench import Bench, Row
from benchmarks.measuring import MB, Client, measured, patchtrail_server
from benchmarks.queries import Pair
from benchmarks.rivals import public_inbox_server

QUERIES_PER_KIND = 40
REPEATS = 5
CLIENTS = 8
# It has no literal that the index could narrow it by, and no line of code matches it.
ABSENT_PATTERN = "[0-9]{3}[g-k]{5}[0-9]{3}[;~]{2}"

API = Pair("/api/search?excerpts=0&q=", "/list/?l=20&q=")
PAGE = Pair("/search?q=", "/list/?q=")

# Where a results page tells its script to fetch the answer.
_ANSWER = re.compile(rb'data-answer="([^"]+)"')

Kinds = dict[str, Callable[[], Pair]]


class Times(NamedTuple):
    """The seconds that each server took over one query."""

    ours: float
    theirs: float


def search(bench: Bench) -> Iterator[Row]:
    """Compare the API and the results page with public-inbox's, one request at a time."""
    exact, checked = bench.sample.exact_kinds(), bench.sample.checked_kinds()
    with (
        patchtrail_server(bench.imported) as ours,
        public_inbox_server(bench.public_inbox) as theirs,
    ):
        servers = ours, theirs
        _require_exact_totals(ours, _drawn(exact))
        yield from _api_rows(servers, exact, "API, 20 rows", "0.5, no kind above 1")
        yield from _api_rows(servers, checked, "Quoted text, dotted names and `case:yes`", "1")
        pages = _drawn(exact | checked, QUERIES_PER_KIND // 2)
        _, times = _timed(servers, PAGE, pages)
        yield from _page_rows("Results page", times, "1", "2")
        answered = [
            Times(each.ours + _answer_seconds(ours, pair.ours), each.theirs)
            for each, pair in zip(times, pages, strict=True)
        ]
        yield from _page_rows("Results page and then its answer", answered)


def _page_rows(title: str, times: list[Times], usual: str = "", slow: str = "") -> Iterator[Row]:
    yield _row(f"{title}, median", median, times, usual)
    yield _row(f"{title}, 95th percentile", _slow_end, times, slow)


def _answer_seconds(ours: Client, query: str) -> float:
    """Return the time of the request that a results page makes for its answer, if it makes one."""
    asked = _ANSWER.search(ours.get(PAGE.ours + quote(query))[1])
    return ours.seconds(html.unescape(asked[1].decode()), REPEATS) if asked else 0


def _drawn(kinds: Kinds, count: int = QUERIES_PER_KIND) -> list[Pair]:
    return [draw() for _ in range(count) for draw in kinds.values()]


def _require_exact_totals(ours: Client, pairs: list[Pair]) -> None:
    for query, _ in pairs:
        if not json.loads(ours.get(API.ours + quote(query))[1])["total_exact"]:
            raise SystemExit(f"The total for {query} is not exact.")


def _api_rows(servers: Sequence[Client], kinds: Kinds, title: str, target: str) -> Iterator[Row]:
    timed = {kind: _timed(servers, API, _drawn({kind: draw})) for kind, draw in kinds.items()}
    for kind, (_, times) in timed.items():
        yield _row(f"API, {kind}", geometric_mean, times)
    first, usual = ([*chain(*each)] for each in zip(*timed.values(), strict=True))
    yield _row(f"{title}, when first asked", geometric_mean, first)
    yield _row(title, geometric_mean, usual, target)


def _timed(
    servers: Sequence[Client], paths: Pair, queries: list[Pair]
) -> tuple[list[Times], list[Times]]:
    """Return each query's first times, and its median ones."""
    first, usual = [], []
    for pair in queries:
        seconds = [
            [server.get(path + quote(query))[0] for _ in range(REPEATS)]
            for server, path, query in zip(servers, paths, pair, strict=True)
        ]
        first.append(Times(*(each[0] for each in seconds)))
        usual.append(Times(*map(median, seconds)))
    return first, usual


def _slow_end(seconds: Sequence[float]) -> float:
    return quantiles(seconds, n=20)[-1]


def _row(
    title: str, average: Callable[[Sequence[float]], float], times: list[Times], target: str = ""
) -> Row:
    ours, theirs = (average(each) * 1000 for each in zip(*times, strict=True))
    return Row(title, f"{ours:.2f} ms", f"{theirs:.2f} ms", f"{ours / theirs:.2f}", target)


def throughput(bench: Bench) -> Iterator[Row]:
    """Compare the requests a second that two workers of each server answer. None is repeated."""
    exact = bench.sample.exact_kinds()
    every = exact | bench.sample.checked_kinds()
    with (
        patchtrail_server(bench.imported, workers=2) as ours,
        public_inbox_server(bench.public_inbox, workers=2) as theirs,
    ):
        for title, paths, kinds, count, target in [
            ("Results pages a second, without their answers", PAGE, every, 30, ""),
            ("API requests a second, with quoted text and the like", API, every, 100, ""),
            (f"API requests a second from {CLIENTS} clients", API, exact, 500, "2x"),
        ]:
            sides = zip((ours, theirs), paths, zip(*_drawn(kinds, count), strict=True), strict=True)
            our_rate, their_rate = (
                len(queries) / _at_once(server, [path + quote(query) for query in queries])
                for server, path, queries in sides
            )
            rates = f"{our_rate:,.0f}", f"{their_rate:,.0f}"
            yield Row(title, *rates, f"{our_rate / their_rate:.1f}x", target)


def _at_once(server: Client, paths: list[str]) -> float:
    """Return the seconds that the clients take to get some paths between them."""
    pending = iter(paths)

    def ask(client: Client) -> None:
        for path in pending:
            client.get(path)

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(ask, [Client(server.port, server.pid) for _ in range(CLIENTS)]))
    return time.perf_counter() - start


def pattern(bench: Bench) -> Iterator[Row]:
    """Compare a search that has to read every diff with `git log -G`."""
    with patchtrail_server(bench.filled) as server:
        ours, reply = server.get(API.ours + quote(f'regex:"{ABSENT_PATTERN}" case:yes'))
    git = measured(["git", "-C", bench.clone, "log", "--oneline", f"-G{ABSENT_PATTERN}"]).wall
    outcome = "stops at the limit" if json.loads(reply)["stopped"] else f"{git / ours:.1f}x"
    title = "A pattern with no literal and no match, against `git log -G`"
    yield Row(title, f"{ours:.1f} s", f"{git:.1f} s", outcome, "finishes, 2x")


def memory(bench: Bench) -> Iterator[Row]:
    """Weigh a worker before and after it has told the histories of the commonest names."""
    names = bench.sample.commonest(CLIENTS)
    with patchtrail_server(bench.filled, workers=1) as server:
        server.get("/healthz")
        before = server.largest_process()
        _at_once(server, [f"/api/history?name={name}" for name in names])
        sizes = f"{before / MB:.0f} to {server.largest_process() / MB:.0f} MB"
    title = f"Server memory after {len(names)} histories of names like `{names[0]}`"
    yield Row(title, sizes, "", "", "under 300 MB a process")
