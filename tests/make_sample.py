"""Write the demo's sample again: `python -m tests.make_sample`.

The project, Loom, is made up, and so are its people. Its history is real git history.
"""

import tempfile
from pathlib import Path

from patchtrail.sample import MAIL, REPOSITORY
from tests import sample_files as source
from tests.repos import Repo, letter, mbox, notice

LIST = "commits@loom.example.org"
ADA, BRUNO, CHEN = "Ada Quill (made up)", "Bruno Reed (made up)", "Chen Moss (made up)"


class Story:
    def __init__(self, root):
        self.code = Repo(root / "loom", "loom", LIST)
        self.site = Repo(root / "site", "loom-site", LIST)
        self.tree, self.mails, self.built = {}, [], {}

    def commit(self, date, author, message, files, *, mailed=True, max_lines=10_000):
        self.tree = {p: text for p, text in (self.tree | files).items() if isinstance(text, str)}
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

    def deploy(self, date, sha, space, kind, **more):
        mangled = space.replace("_", "__")
        files = {
            f"docs/doxygen/classloom_1_1{mangled}_1_1Machine.html": source.PAGE.format(
                space=space, kind=kind, hash=sha[:32]
            ),
            "docs/timings.html": f"<table>\n<td>00:0{len(self.mails) % 10}.250</td>\n</table>\n",
            "docs/commit_hash": f"{sha}\n",
        }
        changes, self.built = dict.fromkeys(self.built) | files, files
        title = f"deploying docs (example/loom@{sha})"
        built = self.site.commit(title, changes, author="docs-bot", date=date, branch="asf-site")
        self.mails.append(self.site.mail(built, branch="asf-site", pusher="bot", **more))


def beginnings(story):
    commit = story.commit
    readme = "# Loom\n\nA made-up tensor library, for Patchtrail's demo.\n"
    commit("2025-01-06", ADA, "Start Loom, a made-up project (#1)", {"README.md": readme})
    python = {"python/loom/nd.py": source.ARRAY, "tests/test_arrays.py": source.TEST}
    python |= {"python/loom/__init__.py": source.PACKAGE}
    python |= {"python/loom/runtime/__init__.py": source.RUNTIME}
    python |= {"python/loom/runtime/device.py": source.DEVICE}
    commit("2025-01-14", ADA, "[Python] Add NDArray (#2)\n\nArrays know their device.", python)
    support = {
        "include/loom/support/logging.h": source.LOGGING,
        "include/loom/ir/expr.h": source.INTEGER,
    }
    support |= {"include/loom/ir/program.h": source.PROGRAM}
    support |= {"include/loom/support/registry.h": source.REGISTRY}
    commit("2025-01-28", BRUNO, "[Support] Add checks and boxed integers (#3)", support)
    vm = {
        "src/loom_vm/machine.cc": source.MACHINE,
        "include/loom/loom_vm/machine.h": source.MACHINE_HEADER,
    }
    sha = commit("2025-02-11", CHEN, "[VM] Add the virtual machine (#4)", vm)
    story.deploy("2025-02-11T12:00:00", sha, "loom_vm", "Integer", max_lines=44)
    commit("2025-02-18", CHEN, "Bring in the toolkit", source.TOOLKIT, mailed=False)
    commit(
        "2025-02-25", ADA, "[Docs] Write a quick start (#5)", {"docs/quick_start.md": source.GUIDE}
    )
    title = "[VM] Add a paged KV cache"
    story.talk("2025-03-03T09:00:00", 6, title, "Attention needs a kv_cache that can grow.")
    hunk = "@@ -0,0 +1,3 @@\n+class PagedKVCache {\n+  int page_size_ = 16;"
    review = ("src/loom_vm/kv_cache.cc", hunk)
    story.talk("2025-03-04T14:00:00", 6, title, "Why 16?", actor="ada", review=review)
    story.talk("2025-03-04T16:00:00", 6, title, "It fits one cache line.", action="commented")
    story.talk("2025-03-05T10:30:00", 6, title, action="merged", actor="ada")
    sha = commit("2025-03-05", BRUNO, f"{title} (#6)", {"src/loom_vm/kv_cache.cc": source.CACHE})
    story.code.tag("v0.1.0", sha)


def renames(story):
    commit, replaced = story.commit, story.replaced
    release = commit("2025-03-20", CHEN, "[Build] Add CMake (#7)", {"CMakeLists.txt": source.CMAKE})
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
    pairs += [("loom.nd.", "loom.runtime."), ("def array", "def tensor")]
    pairs += [("/nd.py", "/runtime/_tensor.py"), ("import nd, runtime", "import runtime")]
    exports = "from loom.runtime.module import Module\nfrom loom.runtime.tracing"
    pairs += [(exports, f"from loom.runtime._tensor import Tensor, tensor\n{exports}")]
    sha = commit("2025-09-05", ADA, "[Python] Say tensor, as others do (#12)", replaced(*pairs))
    story.code.tag("v0.2.0", sha)
    error = "AttributeError: module 'loom' has no attribute 'nd'"
    story.talk("2025-09-18T07:00:00", 13, "Import fails", error, topic="issue", actor="dana")
    reply = {"topic": "issue", "action": "commented", "actor": "ada"}
    story.talk("2025-09-18T09:00:00", 13, "Import fails", "See #12.", **reply)


def clean_ups(story):
    commit, replaced = story.commit, story.replaced
    commit("2025-11-12", BRUNO, "[Support] Prefix macros (#14)", replaced(("ICHECK", "LOOM_CHECK")))
    tables = {f"src/ops/table_{n}.cc": source.TABLE.format(n=n) for n in range(6)}
    commit("2026-01-20", CHEN, "[Ops] Add look-up tables (#15)", tables, max_lines=62)
    before = story.code.git("rev-parse", "main").strip()
    bump = replaced(("VERSION 3.18", "VERSION 3.24"))
    sha = commit("2026-02-09", ADA, "[Build] Require CMake 3.24 (#16)", bump, mailed=False)
    story.mails.append(story.code.push(before, sha, verb="add"))
    pairs = [("<Integer>", "<int64_t>"), ("Integer count", "int64_t count")]
    sha = commit("2026-05-26", BRUNO, "[IR] Use plain integers (#17)", replaced(*pairs))
    story.deploy("2026-05-27T00:03:08", sha, "vm", "int64_t")
    boxed = source.INTEGER[
        source.INTEGER.index("class Integer ") : source.INTEGER.index("class IntegerSet")
    ]
    commit("2026-05-29", BRUNO, "[IR] Delete class Integer (#18)", replaced((boxed, "")))
    logo = {"docs/logo.png": b"\x89PNG\0made up", "docs/quick_start.md": None}
    sha = commit("2026-07-04", ADA, "[Docs] Add a logo, drop the quick start (#19)", logo)
    story.code.tag("v0.3.0", sha)
    vote = "The made-up release v0.3.0 has passed its vote.\n"
    story.mails.append(letter("[RESULT] Loom v0.3.0", vote, date="2026-07-08", list_address=LIST))


def new_names(story):
    commit, replaced = story.commit, story.replaced
    pairs = [("def save(", "def write_to_file("), (".save(", ".write_to_file(")]
    commit("2026-07-14", CHEN, "[Runtime] Rename Module.save (#20)", replaced(*pairs))
    pairs = [("loom/contrib", "loom/tools"), ("loom.contrib", "loom.tools")]
    commit("2026-07-16", CHEN, "[Python] Move contrib to tools (#21)", replaced(*pairs))
    commit(
        "2026-07-20", CHEN, "[Driver] Shorten a keyword (#22)", replaced(("target_host", "host"))
    )
    commit(
        "2026-07-22", CHEN, "[Python] Add tolist (#23)", replaced((source.ASLIST, source.TOLIST))
    )
    message = "[Runtime] Remove tracing (#24)\n\nenable_tracing has no replacement: use a profiler."
    gone = replaced(("from loom.runtime.tracing import enable_tracing\n", ""))
    commit("2026-07-24", CHEN, message, gone | {"python/loom/runtime/tracing.py": None})
    pairs = [("Buffer", "Storage"), ("buffer.h", "storage.h")]
    commit("2026-07-27", CHEN, "[Runtime] Rename Buffer to Storage (#25)", replaced(*pairs))
    pairs = [("runtime.clear_modules", "runtime.module.clear")]
    sha = commit("2026-07-29", CHEN, "[Runtime] Group registered names (#26)", replaced(*pairs))
    story.code.tag("v0.4.0", sha)
    commit("2026-07-31", CHEN, "[Tools] Report microseconds (#27)", replaced((".3f", ".6f")))


def told(root):
    """The whole story, with its repositories under `root`."""
    story = Story(root)
    for chapter in (beginnings, renames, clean_ups, new_names):
        chapter(story)
    return story


def main():
    with tempfile.TemporaryDirectory() as root:
        story = told(Path(root))
        pack = ["-c", "pack.threads=1", "bundle", "create", "--quiet"]
        story.code.git(*pack, str(REPOSITORY), "--branches", "--tags")
    MAIL.write_bytes(mbox(story.mails))


if __name__ == "__main__":
    main()
