from functools import partial

import pytest
from jinja2 import Environment, FileSystemBytecodeCache

from indexer.folder import DataFolder
from indexer.mirroring import fill_from_clone
from tests.browser import browser  # noqa: F401
from tests.indexes import add_mails, commit_mail, made_up_id
from tests.repos import Repo, letter, notice
from tests.web.browsing import served, shared_page, visit  # noqa: F401
from webapp.app import create_app

SCRIPT = "</pre></td><script>alert(1)</script><img src=x onerror=alert(2)>"
HOSTILE_MESSAGE = (
    f"Hostile {SCRIPT}\n\nSee javascript:alert(3) and https://example.org/a?b=1&c=2. \x0b\n\n"
    "Co-authored-by: Bo Marsh <bo.marsh@example.org>"
)
HOSTILE_ID = made_up_id(HOSTILE_MESSAGE)
LONG_ID, WIDE_ID, TWIN_ID = map(made_up_id, ["Long", "Wide", "Twin"])


@pytest.fixture(scope="session", autouse=True)
def compile_templates_once(tmp_path_factory):
    """Every app would compile them again, which takes longer than most tests."""
    compiled = FileSystemBytecodeCache(str(tmp_path_factory.mktemp("templates")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "webapp.templating.Environment", partial(Environment, bytecode_cache=compiled)
        )
        yield


@pytest.fixture(scope="session")
def client(sample):
    return create_app(sample.folder).test_client()


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """An index of hostile, very long, very wide and repeated commits, and a long thread."""
    hostile_files = {
        "a/<svg onload=alert(4)>.py": ([SCRIPT], [f"hostile('x@example.org') {SCRIPT}"])
    }
    long_file = {"long.py": ([], [f"value_{n} = {n}" for n in range(6000)])}
    many_files = {
        f"d{n % 7}/f{n:04}.c": (["old();"] * 12, [f"call_{n}();"] * 12) for n in range(400)
    }
    twin = {"twin.c": ([], ["int twin;"])}
    mails = [
        commit_mail(HOSTILE_MESSAGE, hostile_files, author='Eve "&amp;" onmouseover=alert(5)'),
        commit_mail("Long", long_file, date="2024-02-01"),
        commit_mail("Wide", many_files, date="2024-03-01"),
        *(commit_mail("Twin", twin, repo=repo) for repo in ("demo", "fork")),
        *(commit_mail(f"Step {n}", {"step.c": ([], [f"step({n});"])}) for n in range(25)),
        letter(f"hostile {SCRIPT}", f"Write to carol.reed@example.org\n{SCRIPT}\n"),
        *(
            notice(7, "Talk", f"remark_{n}", action="commented", date=f"2024-04-01T10:{n:02}")
            for n in range(55)
        ),
    ]
    return add_mails(DataFolder(tmp_path_factory.mktemp("awkward")), mails)


@pytest.fixture(scope="session")
def awkward_client(awkward):
    return create_app(awkward.folder).test_client()


def pool_source(*, method="take", arguments="self", gone=""):
    """A module with two places that change, far from each other and from its ends."""
    filler = [f"# note {n}\n" for n in range(150)]
    pool = (
        f"class Pool:\n    def {method}(self):\n        return self.blocks.pop(0) or self.grow()\n"
    )
    size = f"def size({arguments}):\n    return 1\n{gone}"
    return "".join([*filler[:50], pool, *filler[50:100], size, *filler[100:]])


@pytest.fixture(scope="session")
def mirrored(tmp_path_factory):
    """A folder with a mirror, and the URL of a commit that changes symbols in every way."""
    root = tmp_path_factory.mktemp("mirrored")
    repo, folder = Repo(root / "demo"), DataFolder(root / "data")
    tools = "".join(f"def tool_{n}():\n    return {n}\n" for n in range(40))
    cache = "namespace demo {\nclass %s {\n public:\n  %s(int pages, int layers);\n"
    cache += "  int Size() const;\n  void Clear(bool keep_pages);\n};\n}\n"
    repo.commit(
        "Start",
        {
            "demo/__init__.py": "",
            "demo/pool.py": pool_source(gone="def legacy():\n    raise OSError\n"),
            "demo/tools.py": tools,
            "include/demo/cache.h": cache % ("Cache", "Cache"),
        },
    )
    fresh = "class Fresh:\n    def one(self): ...\n    def two(self): ...\n"
    sha = repo.commit(
        "Acquire blocks",
        {
            "demo/pool.py": pool_source(method="acquire", arguments="self, unit"),
            "demo/tools.py": None,
            "demo/kit/tools.py": tools,
            "demo/fresh.py": fresh + "".join(f"NEW_{n} = {n}\n" for n in range(35)),
            "include/demo/cache.h": cache % ("PagedCache", "PagedCache"),
        },
    )
    fill_from_clone(folder, repo.path, repo.name)
    return folder, f"commit/demo@{sha}"
