"""Search must agree with a plain scan of the same commits, however the index came to be."""

import random
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.folder import DataFolder
from indexer.search.search import search
from tests.indexes import add_mails, commit_mail, everything, listing_mail, made_up_id

# Each name with its parts, spelled out so that the scan shares no code with the index.
PARTS = {
    "kv": ["kv"],
    "cache": ["cache"],
    "kv_cache": ["kv", "cache"],
    "PagedKVCache": ["paged", "kv", "cache"],
    "Block": ["block"],
    "block": ["block"],
    "BlockSet": ["block", "set"],
    "nd": ["nd"],
    "array": ["array"],
    "42": ["42"],
    "größe": ["größe"],
}
PATHS = ["src/ir/op.cc", "src/vm/cache.h", "tests/ir/op.py", "python/src/nd.py", "Block.md"]
AUTHORS = ["Ada Quill", "Bruno Reed", "Ada Reed"]


@dataclass
class Commit:
    id: str
    message: str
    author: str
    repo: str
    day: str
    branches: set
    files: dict


def line(chance):
    names = chance.choices(list(PARTS), k=chance.randint(1, 3))
    return "".join(name + chance.choice([".", " ", "::", " . ", "("]) for name in names).strip()


def history():
    chance = random.Random(7)
    commits, mails = [], []
    for number in range(70):
        day = f"2024-{chance.randint(1, 4):02}-{chance.randint(1, 28):02}"
        when = f"{day}T00:{number // 60:02}:{number % 60:02}"
        message = f"{line(chance)}\n\n{line(chance)}"
        files = {
            path: tuple([line(chance) for _ in range(chance.randint(n, 2))] for n in (0, 1))
            for path in chance.sample(PATHS, chance.randint(0, 3))
        }
        sha, author = made_up_id(str(number)), chance.choice(AUTHORS)
        commit = Commit(sha, message, author, chance.choice("ab"), day, {"main"}, files)
        mails.append(
            commit_mail(message, files, date=when, author=author, repo=commit.repo, sha=sha)
        )
        if chance.random() < 0.4:
            commit.branches.add("nightly")
            title = message.partition("\n")[0]
            later = {"date": "2024-06-01", "branch": "nightly", "repo": commit.repo}
            mails.append(listing_mail(sha[: chance.choice([7, 10])], title, **later))
        commits.append((when, commit))
    return [commit for _, commit in sorted(commits, key=lambda each: each[0])][::-1], mails


COMMITS, MAILS = history()


@pytest.fixture(scope="module")
def snapshots(tmp_path_factory):
    built = []
    for seed, step in [(0, len(MAILS)), (1, 3), (2, 11)]:
        folder = DataFolder(tmp_path_factory.mktemp("data"))
        mails = random.Random(seed).sample(MAILS, len(MAILS))
        for start in range(0, len(mails), step):
            snapshot = add_mails(folder, mails[start : start + step])
        built.append(snapshot)
    return built


def has_run(items, run):
    return any(items[at : at + len(run)] == run for at in range(len(items)))


def has_text(texts, wanted, case=False):
    def tokens(text):
        return re.findall(r"\w+|\S", text if case else text.lower())

    return any(has_run(tokens(text), tokens(wanted)) for text in texts)


def has_word(texts, word):
    key = word.lower().replace("_", "")
    for name in re.findall(r"\w+", " ".join(texts)):
        parts = PARTS.get(name, [name.lower()])
        runs = ["".join(parts[a:b]) for a in range(3) for b in range(a + 1, 4)]
        if any(run.startswith(key[:-1]) if key.endswith("*") else run == key for run in runs):
            return True
    return False


def has_path(path, wanted):
    segments, run = ["", *path.lower().split("/")], wanted.lower().rstrip("/").split("/")
    return any(
        all(map(fnmatchcase, segments[at:], run)) for at in range(len(segments) - len(run) + 1)
    )


def holds(node, commit, path):
    kind, value = node
    removed, added = commit.files.get(path, ([], []))
    everywhere = [commit.message, path or "", *removed, *added]
    return {
        "AND": lambda: all(holds(part, commit, path) for part in value),
        "OR": lambda: any(holds(part, commit, path) for part in value),
        "NOT": lambda: not holds(value, commit, path),
        "word": lambda: has_word(everywhere, value),
        "text": lambda: has_text(everywhere, value),
        "message": lambda: has_text([commit.message], value),
        "subject": lambda: has_text([commit.message.partition("\n")[0]], value),
        "symbol": lambda: has_text(removed + added, value),
        "added": lambda: has_text(added, value),
        "removed": lambda: has_text(removed, value),
        "regex": lambda: any(re.search(value, text, re.IGNORECASE) for text in removed + added),
        "path": lambda: path is not None and has_path(path, value),
        "ext": lambda: path is not None and path.endswith(f".{value}"),
        "author": lambda: has_text([commit.author], value),
        "repo": lambda: commit.repo == value,
        "branch": lambda: value in commit.branches,
        "date": lambda: commit.day.startswith(value),
        "after": lambda: commit.day[:7] > value,
        "hash": lambda: commit.id.startswith(value),
    }[kind]()


def spelled(node):
    kind, value = node
    if kind in ("AND", "OR"):
        return "(" + f" {kind} ".join(map(spelled, value)) + ")"
    if kind == "NOT":
        return f"NOT {spelled(value)}"
    return value if kind == "word" else f'"{value}"' if kind == "text" else f'{kind}:"{value}"'


def term(kinds, values):
    return st.tuples(st.sampled_from(kinds.split()), st.sampled_from(values))


TEXTS = [*PARTS, "nd.array", "kv cache", "block::nd", "cache(", "::", "op.cc", "missing"]
TERMS = st.one_of(
    term("word", [*PARTS, "KVCache", "paged_kv", "paged_cache", "bl*", "kv_c*", "ir"]),
    term("text symbol added removed message subject", TEXTS),
    term("regex", [r"^kv", r"cache\($", r"paged\w+", r"block(set)? \.", "nd|42", r"arra?y::"]),
    term("path", ["src", "/src", "ir/op.cc", "tests/", "*.py", "src/*/op.*", "block.md", "c/ir"]),
    term("ext", ["py", "cc"]),
    term("author", ["ada", "Ada Reed", "reed", "quill ada"]),
    term("repo", ["a", "b"]) | term("branch", ["nightly", "main"]),
    term("date after", ["2024-01", "2024-03"]) | term("hash", [c.id[:8] for c in COMMITS[:3]]),
)
QUERIES = st.recursive(
    TERMS,
    lambda inner: (
        st.tuples(st.sampled_from(["AND", "OR"]), st.lists(inner, min_size=2, max_size=3))
        | st.tuples(st.just("NOT"), inner)
    ),
    max_leaves=6,
)


def scan(node):
    matching = {c.id: [p for p in c.files or [None] if holds(node, c, p)] for c in COMMITS}
    return [(sha, list(filter(None, paths))) for sha, paths in matching.items() if paths]


def test_the_indexes_differ_in_segments_merges_and_deletions(snapshots):
    whole, trickled, _ = (snapshot.postings for snapshot in snapshots)
    assert len(whole.files) == 1
    assert 1 < len(trickled.files) < trickled.generation
    assert any(file.segment.has_deletions() for file in trickled.files)


def test_the_order_of_arrival_changes_no_result(snapshots):
    first, *others = map(everything, snapshots)
    assert len(first) == len(COMMITS)
    assert others == [first, first]


@settings(max_examples=400)
@given(node=QUERIES)
def test_search_agrees_with_a_scan(snapshots, node):
    expected = scan(node)
    for snapshot in snapshots:
        response = search(snapshot, f"{spelled(node)} sort:newest", limit=0, excerpts=False)
        assert [(r.id, [f.path for f in r.files]) for r in response.results] == expected
        assert (response.total, response.total_exact) == (len(expected), True)


@given(node=QUERIES, page=st.integers(1, 3), sort=st.sampled_from(["newest", "oldest"]))
def test_pages_are_slices_and_totals_never_overstate(snapshots, node, page, sort):
    expected = scan(node)[:: 1 if sort == "newest" else -1]
    response = search(snapshots[1], f"{spelled(node)} sort:{sort}", limit=4, page=page)
    on_page = expected[page * 4 - 4 : page * 4]
    assert [(r.id, r.matched_files) for r in response.results] == [(s, len(p)) for s, p in on_page]
    assert response.has_more == (len(expected) > page * 4)
    assert response.total <= len(expected)
    assert response.total == len(expected) or not response.total_exact


@given(node=QUERIES)
def test_the_best_order_has_the_same_results_and_pages_through_them(snapshots, node):
    query = f"{spelled(node)} sort:best"
    ids = [result.id for result in search(snapshots[1], query, limit=0, excerpts=False).results]
    assert sorted(ids) == sorted(sha for sha, _ in scan(node))
    assert [result.id for result in search(snapshots[1], query, limit=3, page=2).results] == ids[
        3:6
    ]


@given(node=QUERIES)
def test_each_facet_counts_what_its_term_would_find(snapshots, node):
    facets = search(snapshots[2], spelled(node), limit=1, facets=True, effort=10**9).facets
    assert facets.exact
    groups = {"date": facets.months, "repo": facets.repos, "author": facets.authors}
    for kind, counts in groups.items():
        assert sum(each.count for each in counts) == len(scan(node))
        for each in counts:
            assert each.count == len(scan(("AND", [node, (kind, each.value)])))
    tops = {
        top: len(scan(("AND", [node, ("path", f"/{top}")]))) for top in ("src", "tests", "python")
    }
    assert {each.value: each.count for each in facets.directories} == {
        top: count for top, count in tops.items() if count
    }


@given(text=st.sampled_from(["Block", "block", "nd.array", "kv_cache"]))
def test_exact_case_agrees_with_a_scan(snapshots, text):
    expected = [
        commit.id
        for commit in COMMITS
        if any(has_text(old + new, text, case=True) for old, new in commit.files.values())
    ]
    assert [
        r.id for r in search(snapshots[1], f"symbol:{text} case:yes", limit=0).results
    ] == expected
