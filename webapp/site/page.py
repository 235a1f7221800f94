"""The site's one page: its templates, its assets, and the facts that its scripts go by."""

import re
import shutil
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import get_args

from jinja2 import Environment

from indexer import limits
from indexer.history.paths.locating import DEEPEST_ROOT
from indexer.parse import line_pairs
from indexer.parse.hunks import HUNK_HEADER
from indexer.parse.records import SHORTENED, FileStatus
from indexer.search.plan.planner import KINDS
from indexer.search.query import parser, pasted
from indexer.terms import generated, writing_systems
from indexer.terms.mentions import MIN_ID_LENGTH
from indexer.terms.names import fold
from indexer.terms.paths import ABOVE_ROOT, MAX_RUN_SEGMENTS
from webapp.diffs import colour, render, words
from webapp.links import Links, linked_prose
from webapp.pages.form import SearchForm
from webapp.site.terms import MAX_DOTTED_NAMES
from webapp.templating import STATIC, create_templates

MARKER = "patchtrail-site.txt"

_HERE = Path(__file__).parent
_SHARED = ("style.css", "pages.css", "history.css", "changes.css", "icon.svg", "copy.js")
ASSETS = (*(STATIC / name for name in _SHARED), *(_HERE / "static").iterdir())


@cache
def templates() -> Environment:
    """The app's templates. Their links keep the app's URLs, behind the page's `#`."""
    links = Links("#")
    environment = create_templates(_HERE / "templates")
    environment.filters.update(prose=partial(linked_prose, links=links))
    environment.globals.update(links=links, home=links.root, assets="assets/")
    return environment


def macros(template: str) -> dict[str, Callable[..., str]]:
    return vars(templates().get_template(template).module)


def write_page(root: Path, **facts: object) -> None:
    (root / "assets").mkdir()
    for asset in ASSETS:
        shutil.copyfile(asset, root / "assets" / asset.name)
    page = templates().get_template("site.html").render(form=SearchForm.read({}), **facts)
    (root / "index.html").write_text(page, encoding="utf-8", errors="replace")
    (root / MARKER).write_text("Open index.html. `patchtrail export` made this folder.\n")


@cache
def language() -> dict[str, object]:
    """The tables, patterns and limits of the query language, so that no script repeats them."""
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    pairs = zip(everything, fold(everything), strict=True)
    return {
        "folded": {letter: folded for letter, folded in pairs if letter != folded},
        "unspaced": writing_systems.UNSPACED,
        "marks": writing_systems.MARKS,
        "qualifiers": sorted(parser.QUALIFIERS),
        "dateQualifiers": parser.DATE_QUALIFIERS,
        "aliases": parser.ALIASES,
        "quoted": parser.QUOTED,
        "choices": {**parser.OPTIONS, "is": KINDS, "status": get_args(FileStatus)},
        "options": list(parser.OPTIONS),
        "errors": pasted.ERRORS,
        "snippets": pasted.SNIPPETS,
        "markers": pasted.MARKERS,
        "colour": pasted.COLOUR,
        "context": pasted.CONTEXT,
        "enclosing": pasted.ENCLOSING,
        "maxMessage": pasted.MAX_MESSAGE,
        "maxParts": pasted.MAX_PARTS,
        "cutOff": generated.CUT_OFF,
        "shortened": SHORTENED,
        "aboveRoot": ABOVE_ROOT,
        "deepestRoot": DEEPEST_ROOT,
        "minIdLength": MIN_ID_LENGTH,
        "maxSegments": MAX_RUN_SEGMENTS,
        "maxDottedNames": MAX_DOTTED_NAMES,
        "maxLength": limits.MAX_QUERY_LENGTH,
        "maxLog": limits.MAX_LOG_LENGTH,
        "maxDepth": limits.MAX_QUERY_DEPTH,
        "maxTerms": limits.MAX_QUERY_TERMS,
    }


def diff_rules() -> dict[str, object]:
    """The patterns and limits by which diffs are coloured and marked, for diff.js."""
    languages = [
        {"token": _for_script(each.token), "keywords": sorted(each.keywords), "blocks": each.blocks}
        for each in colour.LANGUAGES
    ]
    return {
        "header": HUNK_HEADER.pattern,
        "longestLine": render.LONGEST_LINE,
        "languages": languages,
        "definers": sorted(colour.DEFINERS),
        "compared": line_pairs.LONGEST_LINE,
        "leastLikeness": line_pairs.LEAST_LIKENESS,
        "lookahead": words.LOOKAHEAD,
        "mostAligned": words.MOST_ALIGNED,
    }


def _for_script(pattern: re.Pattern[str]) -> str:
    """JavaScript names groups otherwise, and has no possessive `*+`."""
    return pattern.pattern.replace("(?P<", "(?<").replace("*+", "*")
