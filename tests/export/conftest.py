from types import SimpleNamespace

import pytest

from indexer.folder import DataFolder
from indexer.index.snapshot import Snapshot
from tests.commands import run
from tests.repos import Repo, letter, mbox, notice, page

HOSTILE = '<img src=x onerror="window.pwned=1"></script><script>window.pwned=1</script>'
DEEP = "src/runtime/a_rather_long_folder_name/another_long_folder_name/paged_cache.cc"
ODD = {"a/b/c/d/e/f/g.cc": "GetAttr<Integer>(x);  // half-precision, since v0.22\n"}


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """A made-up list with every kind of copy. Tests must leave it as it is."""
    root = tmp_path_factory.mktemp("sample")
    repo, docs = Repo(root / "demo"), Repo(root / "docs", name="demo-site")
    code = "x = demo.nd.array(PagedKVCache)\ny = demo . nd\n.empty\n"
    first = repo.commit("Add a cache (#1)", {"py/cache.py": code, DEEP: "demo::vm::Run();\n"})
    renamed = repo.commit(
        f"Rename array (#2)\n\nFollows {first[:9]} and #1. Ask ada@example.org.",
        {
            "py/cache.py": code.replace("nd.array", "runtime.tensor"),
            "tests/t.py": "größe = 𠀀 + ｆ  # 缓存 キャッシュ 캐시를\n",
        },
        author="İpek Ünal-Σας",
        date="2024-02-29T23:59:59",
    )
    hostile = repo.commit(f"=1+1;@x {HOSTILE}", {f"-{HOSTILE}.js": HOSTILE}, date="2024-03-01")
    empty = repo.commit("Touch nothing in the cache")
    long = "".join(f"line_{n} = nd.array\n" for n in range(90))
    cut = repo.commit("Add many lines", {"py/long.py": long, **ODD}, date="2025-01-01")
    repo.tag("v1.0", renamed)
    built = docs.commit(
        f"deploying docs (example/demo@{renamed})",
        {"doxygen/classdemo_1_1Engine.html": "<p>demo.<b>nd</b>.array 12</p>\n"},
        branch="asf-site",
    )
    mails = [
        *map(repo.mail, [first, renamed, hostile, empty]),
        repo.mail(first, branch="stable", date="2024-06-01"),
        repo.mail(cut, max_lines=40),
        docs.mail(built, branch="asf-site"),
        notice(1, "Add a cache", f"Write to bruno@example.org {HOSTILE}", date="2024-01-09"),
        notice(1, "Add a cache", "Why?", review=("py/cache.py", "@@ -0,0 +1 @@\n+a = nd.array")),
        letter("An undated cache", "From here\n", headers={"Date": None}),
    ]
    (root / "list.mbox").write_bytes(mbox(mails))
    (root / "page.html").write_bytes(page([letter("Saved page", "Of the cache\n")]))
    folder = DataFolder(root / "data")
    run(folder, "import", root / "list.mbox", root / "page.html")
    run(folder, "fill", repo.path)
    # Made after the fill, so that the mirror lacks it.
    stop = {DEEP: "demo::vm::Stop();\n"}
    listed = repo.commit("Only listed", stop, parents=[empty], date="2024-03-02")
    (root / "push.eml").write_bytes(repo.push(empty, listed, verb="add"))
    run(folder, "import", root / "push.eml")
    ids = {"first": first, "renamed": renamed, "hostile": hostile, "listed": listed, "cut": cut}
    return SimpleNamespace(folder=folder, snapshot=Snapshot.open(folder), mails=11, **ids)
