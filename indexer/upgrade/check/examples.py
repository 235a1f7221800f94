"""Find how the project's own code followed a change, for a person who must do the same."""

import re
from collections.abc import Iterator

from indexer.code.languages import language_of
from indexer.code.tree import Tree
from indexer.history.symbols.callers import LINE_WIDTH, SAMPLED_FILES
from indexer.history.symbols.commits import Commits
from indexer.history.views import Evidence, EvidenceLine
from indexer.index.rows import FileRow
from indexer.parse.hunks import changed_blocks, read_hunks
from indexer.parse.line_pairs import partners
from indexer.terms.definitions import is_comment

_NEARBY_LINES = 15


def rewritten_lines(
    commits: Commits, tree: Tree, commit: str, spelling: str, defined_in: str
) -> Iterator[Evidence]:
    """Lines with a spelling that a commit rewrote, in other files of the definition's language."""
    pattern = re.compile(rf"(?<!\w){re.escape(spelling)}(?!(?<=\w)\w)")
    words = re.findall(r"\w+", spelling)

    def is_other(file: FileRow) -> bool:
        return defined_in not in file.paths and language_of(file.path) is language_of(defined_in)

    result = commits.result(tree, commit)
    for place, file, diff in commits.diffs(result, words, SAMPLED_FILES, is_other):
        for hunk in read_hunks(diff, spelling):
            for sides in changed_blocks(hunk.lines):
                olds, news = ([hunk.lines[at] for at in side] for side in sides)
                before, after = [line.text for line in olds], [line.text for line in news]
                uses = [at for at, text in enumerate(before) if pattern.search(text)]
                for old, new in partners(before, after, uses, _NEARBY_LINES):
                    if not is_comment(before[old]) and before[old].strip() != after[new].strip():
                        was = EvidenceLine(olds[old].old, before[old][:LINE_WIDTH])
                        now = EvidenceLine(news[new].new, after[new][:LINE_WIDTH])
                        yield Evidence(file.path, place, was, now)
