"""Complete symbols, paths and authors from a prefix, the most used first."""

from collections import Counter
from collections.abc import Iterable
from heapq import nsmallest
from itertools import islice

from indexer.index.snapshot import Snapshot
from indexer.parse.records import SHORTENED
from indexer.search.patterns import Phrase
from indexer.search.texts import SIDES, Texts
from indexer.search.views import Count
from indexer.terms.mentions import mask_addresses
from indexer.terms.names import fold, name_key

_SMALL_DIFF = 4000


def complete_symbols(snapshot: Snapshot, prefix: str, limit: int = 10) -> list[Count]:
    """Counts are of file diffs. In a dotted name, the last piece is completed."""
    last = prefix.rstrip("*").replace("::", ".").rpartition(".")[2]
    if not last:
        return []
    weights = snapshot.postings.terms("added", fold(last))
    weights.update(snapshot.postings.terms("removed", fold(last)))
    lead = prefix.rstrip("*").removesuffix(last)
    found = spelled_symbols(snapshot, _commonest(weights, limit * 2))
    return _by_count(Count(lead + _as_typed(last, n.value), n.count) for n in found)[:limit]


def _as_typed(typed: str, name: str) -> str:
    """`NDArr` means `NDArray`, even if the diffs that were read have only `ndarray`."""
    return typed + name[len(typed) :] if name.islower() and not typed.isupper() else name


def spelled_symbols(snapshot: Snapshot, keys: Iterable[str]) -> Iterable[Count]:
    """The index has names in lower case, so their spelling is read from a diff that has them."""
    for key in keys:
        rows = snapshot.postings.rows("added", key) | snapshot.postings.rows("removed", key)
        samples = [Texts(snapshot, row) for row in snapshot.rows(list(rows[:: len(rows) // 8 + 1]))]
        if samples:
            samples.sort(key=lambda each: each.record.size)
            read = [t for t in samples[1:3] if t.record.size < _SMALL_DIFF]
            lines = (each for t in [samples[0], *read] for side in SIDES for each in t.at(side))
            text = "\n".join(lines)
            spelled = Counter(text[start:end] for start, end in Phrase(key).spans(text))
            yield Count(_commonest(spelled, 1)[0] if spelled else key, len(rows))


def complete_paths(snapshot: Snapshot, prefix: str, limit: int = 10) -> list[Count]:
    """Directories and files with a segment that the prefix begins. Counts are of file diffs."""
    wanted = fold(prefix if prefix.startswith("/") else f"/{prefix}")
    paths = snapshot.paths
    numbers = paths.written.matching(lambda lines: _occurrences(wanted.encode(), lines), False)
    counts: Counter[str] = Counter()
    for number in set(numbers.tolist()):
        path = f"/{paths.entries[number][1]}"
        at = fold(path).find(wanted)
        if at >= 0 and not path.startswith(f"/{SHORTENED}"):
            end = path.find("/", at + len(wanted))
            counts[path[1 : end + 1] if end >= 0 else path[1:]] += int(paths.use_counts[number])
    return [Count(path, counts[path]) for path in _commonest(counts, limit)]


def _occurrences(wanted: bytes, lines: bytes) -> Iterable[int]:
    at = lines.find(wanted)
    while at >= 0:
        yield at
        at = lines.find(wanted, at + 1)


def complete_authors(snapshot: Snapshot, prefix: str, limit: int = 10) -> list[Count]:
    """Authors with a word that the prefix begins. Counts are of commits."""
    wanted = f" {name_key(prefix)}"
    fitting = (each for each in snapshot.authors.counts() if wanted in f" {name_key(each[0])}")
    return [Count(mask_addresses(name), commits) for name, commits in islice(fitting, limit)]


def _commonest(weights: Counter[str], limit: int) -> list[str]:
    return nsmallest(limit, weights, key=lambda key: (-weights[key], key))


def _by_count(counts: Iterable[Count]) -> list[Count]:
    return sorted(counts, key=lambda each: (-each.count, each.value))
