"""Write the demo's sample again: `python -m tests.make_sample`.

The project, Loom, is made up, and so are its people. Its history is real git history.
"""

import tempfile
from pathlib import Path

from indexer.folder import DataFolder
from indexer.mirroring import fill_from_clone
from indexer.store.copies import Form
from indexer.store.store import Store
from tests.repos import Repo, letter, mbox, notice

PACKAGE = Path(__file__).parents[1] / "patchtrail"
LIST = "commits@loom.example.org"
ADA, BRUNO, CHEN = "Ada Quill (made up)", "Bruno Reed (made up)", "Chen Moss (made up)"

ARRAY = '''"""Arrays that live on a device."""

from loom import runtime


class NDArray:
    """A block of numbers with a shape."""

    def __init__(self, data, device="cpu"):
        self.data = list(data)
        self.device = device

    def copy_to(self, device):
        return NDArray(self.data, device)


def array(data, device="cpu"):
    runtime.check_device(device)
    return NDArray(data, device)
'''
MACHINE = """#include <loom/loom_vm/machine.h>
#include <loom/support/logging.h>

namespace loom {
namespace loom_vm {

void Machine::Run(const Program& program) {
  ICHECK(!program.empty()) << "nothing to run";
  for (const Step& step : program) {
    ICHECK(step.arity <= kMaxArity);
    Integer count = step.GetAttr<Integer>("count");
    Dispatch(step, count);
  }
}

LOOM_REGISTER_GLOBAL("vm.builtin.run").set_body(RunProgram);

}  // namespace loom_vm
}  // namespace loom
"""
MACHINE_HEADER = """#pragma once

namespace loom {
namespace loom_vm {

constexpr int kMaxArity = 8;

class Machine {
 public:
  void Run(const Program& program);

 private:
  void Dispatch(const Step& step, Integer count);
};

}  // namespace loom_vm
}  // namespace loom
"""
LOGGING = """#pragma once

// Stops the program if a condition is false.
#define ICHECK(condition) \\
  if (!(condition)) ::loom::Fatal(__FILE__, __LINE__)
"""
INTEGER = """#pragma once

namespace loom {

class Integer : public IntImm {
 public:
  explicit Integer(int value);
};

class IntegerSet {
 public:
  bool Contains(int value) const;
};

}  // namespace loom
"""
CACHE = """#include <loom/support/logging.h>

namespace loom {
namespace loom_vm {

class PagedKVCache {
 public:
  void Reserve(int pages) {
    ICHECK(pages > 0);
    pages_ += pages;
  }

 private:
  int pages_ = 0;
  int page_size_ = 16;
};

}  // namespace loom_vm
}  // namespace loom
"""
TEST = """import loom


def test_copy():
    a = loom.nd.array([1, 2, 3])
    b = a.copy_to("gpu")
    assert isinstance(b, loom.nd.NDArray)


def test_empty():
    assert loom.nd.array([]).data == []
"""
GUIDE = """# Quick start

Make an array and run a program on it:

    x = loom.nd.array([1.0, 2.0])
    y = loom.nd.array([3.0, 4.0])
    loom.run(program, x, y)
"""
PAGE = """<html><body><div class="title">loom::{space}::Machine Class Reference</div>
<div class="line"><span class="n">step</span>.<a href="#a{hash}">GetAttr</a>&lt;{kind}&gt;()</div>
<p>Runs a program, one step after another.</p>
</body></html>
"""


class Story:
    def __init__(self, root):
        self.code = Repo(root / "loom", "loom", LIST)
        self.site = Repo(root / "site", "loom-site", LIST)
        self.tree, self.mails, self.built = {}, [], {}

    def commit(self, date, author, message, files, *, mailed=True, max_lines=10_000):
        self.tree = {p: text for p, text in (self.tree | files).items() if text is not None}
        sha = self.code.commit(message, files, author=author, date=f"{date}T10:30:00")
        if mailed:
            pusher = author.split()[0].lower()
            self.mails.append(self.code.mail(sha, pusher=pusher, max_lines=max_lines))
        return sha

    def replaced(self, *pairs):
        """The changes that replace some words everywhere, in paths too."""
        changes = {}
        for path, text in self.tree.items():
            new_path, new_text = path, text
            for old, new in pairs:
                new_path, new_text = new_path.replace(old, new), new_text.replace(old, new)
            if (new_path, new_text) != (path, text):
                changes |= {path: None} | {new_path: new_text}
        return changes

    def talk(self, date, number, title, text="", **more):
        self.mails.append(
            notice(number, title, text, repo="loom", date=date, list_address=LIST, **more)
        )

    def deploy(self, date, sha, space, kind):
        mangled = space.replace("_", "__")
        files = {
            f"docs/doxygen/classloom_1_1{mangled}_1_1Machine.html": PAGE.format(
                space=space, kind=kind, hash=sha[:32]
            ),
            "docs/timings.html": f"<table>\n<td>00:0{len(self.mails) % 10}.250</td>\n</table>\n",
            "docs/commit_hash": f"{sha}\n",
        }
        changes, self.built = dict.fromkeys(self.built) | files, files
        title = f"deploying docs (example/loom@{sha})"
        built = self.site.commit(title, changes, author="docs-bot", date=date, branch="asf-site")
        self.mails.append(self.site.mail(built, branch="asf-site", pusher="bot"))


def beginnings(story):
    commit = story.commit
    readme = "# Loom\n\nA made-up tensor library, for Patchtrail's demo.\n"
    commit("2025-01-06", ADA, "Start Loom, a made-up project (#1)", {"README.md": readme})
    python = {"python/loom/nd.py": ARRAY, "tests/test_arrays.py": TEST}
    commit("2025-01-14", ADA, "[Python] Add NDArray (#2)\n\nArrays know their device.", python)
    support = {"include/loom/support/logging.h": LOGGING, "include/loom/ir/expr.h": INTEGER}
    commit("2025-01-28", BRUNO, "[Support] Add checks and boxed integers (#3)", support)
    vm = {"src/loom_vm/machine.cc": MACHINE, "include/loom/loom_vm/machine.h": MACHINE_HEADER}
    sha = commit("2025-02-11", CHEN, "[VM] Add the virtual machine (#4)", vm)
    story.deploy("2025-02-11T12:00:00", sha, "loom_vm", "Integer")
    commit("2025-02-25", ADA, "[Docs] Write a quick start (#5)", {"docs/quick_start.md": GUIDE})
    title = "[VM] Add a paged KV cache"
    story.talk("2025-03-03T09:00:00", 6, title, "Attention needs a kv_cache that can grow.")
    hunk = "@@ -0,0 +1,3 @@\n+class PagedKVCache {\n+  int page_size_ = 16;"
    review = ("src/loom_vm/kv_cache.cc", hunk)
    story.talk("2025-03-04T14:00:00", 6, title, "Why 16?", actor="ada", review=review)
    story.talk("2025-03-04T16:00:00", 6, title, "It fits one cache line.", action="commented")
    story.talk("2025-03-05T10:30:00", 6, title, action="merged", actor="ada")
    sha = commit("2025-03-05", BRUNO, f"{title} (#6)", {"src/loom_vm/kv_cache.cc": CACHE})
    story.code.tag("v0.1.0", sha)


def renames(story):
    commit, replaced = story.commit, story.replaced
    release = commit("2025-03-20", CHEN, "[Build] Add CMake (#7)", {"CMakeLists.txt": CMAKE})
    title = "[VM] Double the page size"
    sha = commit("2025-04-02", BRUNO, f"{title} (#8)", replaced(("= 16", "= 32")))
    message = f'Revert "{title} (#8)" (#9)\n\nThis reverts commit {sha}.\nSmall models ran out.'
    commit("2025-04-03", ADA, message, replaced(("= 32", "= 16")))
    message = "[Python] Accept tuples as data (#10)"
    fix = replaced(("list(data)", "[*data]"))
    commit("2025-04-22", CHEN, message, fix)
    picked = story.code.commit(
        message, fix, author=CHEN, date="2025-04-23T08:00:00", branch="v0.1", parents=[release]
    )
    story.mails.append(story.code.mail(picked, branch="v0.1"))
    story.code.tag("v0.1.1", picked)
    message = "[Refactor] Rename loom_vm to vm (#11)\n\nThe prefix only repeated the namespace."
    sha = commit("2025-06-06", CHEN, message, replaced(("loom_vm", "vm")))
    story.deploy("2025-06-07T00:00:34", sha, "vm", "Integer")
    pairs = [("loom.nd.array", "loom.runtime.tensor"), ("NDArray", "Tensor")]
    pairs += [("loom.nd.", "loom.runtime."), ("def array", "def tensor"), ("/nd.py", "/tensor.py")]
    sha = commit("2025-09-05", ADA, "[Python] Say tensor, as others do (#12)", replaced(*pairs))
    story.code.tag("v0.2.0", sha)
    error = "AttributeError: module 'loom' has no attribute 'nd'"
    story.talk("2025-09-18T07:00:00", 13, "Import fails", error, topic="issue", actor="dana")
    reply = {"topic": "issue", "action": "commented", "actor": "ada"}
    story.talk("2025-09-18T09:00:00", 13, "Import fails", "See #12.", **reply)


def clean_ups(story):
    commit, replaced = story.commit, story.replaced
    commit("2025-11-12", BRUNO, "[Support] Prefix macros (#14)", replaced(("ICHECK", "LOOM_CHECK")))
    tables = {f"src/ops/table_{n}.cc": TABLE.format(n=n) for n in range(6)}
    commit("2026-01-20", CHEN, "[Ops] Add look-up tables (#15)", tables, max_lines=62)
    before = story.code.git("rev-parse", "main").strip()
    bump = replaced(("VERSION 3.18", "VERSION 3.24"))
    sha = commit("2026-02-09", ADA, "[Build] Require CMake 3.24 (#16)", bump, mailed=False)
    story.mails.append(story.code.push(before, sha, verb="add"))
    pairs = [("<Integer>", "<int64_t>"), ("Integer count", "int64_t count")]
    sha = commit("2026-05-26", BRUNO, "[IR] Use plain integers (#17)", replaced(*pairs))
    story.deploy("2026-05-27T00:03:08", sha, "vm", "int64_t")
    boxed = INTEGER[INTEGER.index("class Integer ") : INTEGER.index("class IntegerSet")]
    commit("2026-05-29", BRUNO, "[IR] Delete class Integer (#18)", replaced((boxed, "")))
    logo = {"docs/logo.png": b"\x89PNG\0made up", "docs/quick_start.md": None}
    sha = commit("2026-07-04", ADA, "[Docs] Add a logo, drop the quick start (#19)", logo)
    story.code.tag("v0.3.0", sha)
    vote = "The made-up release v0.3.0 has passed its vote.\n"
    story.mails.append(letter("[RESULT] Loom v0.3.0", vote, date="2026-07-08", list_address=LIST))


CMAKE = """cmake_minimum_required(VERSION 3.18)
project(loom CXX)

file(GLOB VM_SOURCES src/loom_vm/*.cc)
add_library(loom_runtime SHARED ${VM_SOURCES})
"""
TABLE = """namespace loom {{

static const int kTable{n}[] = {{
    {n}01, {n}02, {n}03,
    {n}11, {n}12, {n}13,
}};

}}  // namespace loom
"""


def main():
    with tempfile.TemporaryDirectory() as root:
        story = Story(Path(root))
        for chapter in (beginnings, renames, clean_ups):
            chapter(story)
        folder = DataFolder(Path(root, "data"))
        fill_from_clone(folder, story.code.path, "loom")
        with Store(folder) as store:
            copies = [store.read(number) for number in store.numbers()]
    releases = b"".join(copy.data + b"\n" for copy in copies if copy.form is Form.RELEASE)
    (PACKAGE / "sample.mbox").write_bytes(mbox(story.mails))
    (PACKAGE / "sample-releases.jsonl").write_bytes(releases)


if __name__ == "__main__":
    main()
