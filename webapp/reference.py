"""The query reference on the Help page. Every example finds something in the demo's sample."""

from msgspec import Struct


class Entry(Struct, frozen=True):
    term: str
    meaning: str
    example: str


REFERENCE: dict[str, list[Entry]] = {
    "Text": [
        Entry(
            "word",
            "In a subject, message, path or changed line: a whole identifier, or a run of its"
            " parts. kv_cache finds PagedKVCache.",
            "kv_cache",
        ),
        Entry("word*", "A word that begins so.", "dispat*"),
        Entry(
            '"some text"',
            "The same identifiers, numbers and punctuation in a row, whatever the space between"
            " them. Identifiers match whole.",
            '"class Integer"',
        ),
        Entry("a.b a::b", "Code with punctuation needs no quotes.", "GetAttr<Integer>"),
        Entry("subject:", "In the subject.", "subject:revert"),
        Entry("message:", "In the commit message, or in a mail.", 'message:"page size"'),
        Entry("case:yes", "Match upper and lower case exactly.", "NDArray case:yes"),
    ],
    "Code": [
        Entry(
            "symbol:",
            "That whole identifier or dotted name on a changed line, or the symbol that a"
            " generated page documents.",
            "symbol:loom.nd.array",
        ),
        Entry("added: dfb:", "The same, on added lines only.", 'added:"GetAttr<int64_t>"'),
        Entry("removed: dfa:", "The same, on removed lines only.", "removed:loom_vm"),
        Entry("def:", "A changed definition of the name.", "def:NDArray"),
        Entry("func: dfhh:", "In a hunk's heading: the enclosing definition.", "func:PagedKVCache"),
        Entry("regex:", "An RE2 pattern on a changed line.", r'regex:"page_size_ = \d+"'),
    ],
    "Files": [
        Entry(
            "path: dfn:",
            "A run of whole segments, or a glob, in the old or new name. A leading slash anchors"
            " it at the root.",
            "path:src/vm/*.cc",
        ),
        Entry("ext:", "The file's extension.", "ext:py"),
        Entry("status:", "added, deleted, renamed, copied or modified.", "status:renamed"),
    ],
    "Dates": [
        Entry(
            "date:",
            'When first pushed, in UTC: 2026, 2026-07, 2026-07-04, "4 July 2026", yesterday, 7d,'
            " or a range A..B with both ends included and either left open.",
            "date:2025-01..2025-03",
        ),
        Entry("after:", "Later than the period named.", "after:2025"),
        Entry("before:", "Earlier than the period named.", "before:2025-06"),
        Entry("authored:", "Like date:, for the author date.", "authored:2025"),
    ],
    "Commits": [
        Entry("author:", "The commit's author, not its pusher.", "author:quill"),
        Entry("repo:", "The repository.", "repo:loom-site"),
        Entry("branch:", "A branch that it was pushed to.", "branch:v0.1"),
        Entry("list:", "The mailing list.", "list:commits@loom.example.org"),
        Entry("release:", "First released in that tag. Needs patchtrail fill.", "release:v0.2.0"),
        Entry(
            "hash:",
            "Seven or more digits of a commit id: that commit, then results that name it. The"
            " digits alone work too.",
            "hash:b2e03b6",
        ),
        Entry("pr: #", "A pull request: its commits, its thread, then mentions.", "pr:6"),
        Entry(
            "is:",
            "commit, discussion, generated (built documentation), test, or partial (a diff that"
            " is cut or missing).",
            "is:generated",
        ),
    ],
    "Combining": [
        Entry("a b AND", "Both, in the same file or in its message.", "ICHECK path:kv_cache.cc"),
        Entry("OR ( )", "Either. Parentheses group.", "(NDArray OR tensor) ext:py"),
        Entry(
            "-term NOT",
            "Leave out the files that match. A commit stays if it has others.",
            "NDArray -path:tests/",
        ),
        Entry(
            "sort:",
            "newest (the default), oldest, or best: definitions above uses, and source above"
            " tests and generated pages.",
            "Integer sort:best",
        ),
    ],
}
