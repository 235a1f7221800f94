"""Built documentation: telling it from source, the symbols in its paths, and its visible text."""

import re
from collections.abc import Collection
from html import unescape

from indexer.parse.records import SHORTENED
from indexer.terms.names import fold

PUBLISHING_BRANCHES = frozenset({"asf-site", "asf-staging", "gh-pages"})
# Marks a documented name whose beginning a diffstat cut off.
CUT_OFF = "…"

_DEPLOYING = re.compile(r"deploying (?:\w+ )?docs\b", re.IGNORECASE)
_SOURCE_COMMIT = re.compile(r"(?:/([\w.-]{1,100})@|\b)([0-9a-f]{40})\b")
_GENERATED_PATH = re.compile(
    r"(?:^|/)(?:(?:doxygen|javadoc|typedoc)/.*\.(?:html|svg)|_sources/.*\.txt|searchindex\.js)$"
)
_API_PAGE = re.compile(
    r"(?:^|/)(?:api|apidocs|reference|doxygen|javadoc|typedoc)/.*\.(?:html|rst|txt)$"
)
_DOXYGEN_KIND = re.compile(r"class|struct|union|namespace(?!members|s$)|interface")
_DOXYGEN_VIEW = re.compile(r"(?:-members|__(?:coll|inherit)__graph(?:_org)?)$")
_DOXYGEN_ESCAPE = re.compile(r"_(1_1|_|0\w|[1-9a-z])")
_DOXYGEN_CHARACTERS = {"1_1": ".", "_": "_", "3": "<"}
_PAGE_ENDING = re.compile(r"(?:\.(?:html|svg|png|map|md5|js|rst|txt))+$")

_MARKUP_ENDINGS = (".html", ".htm", ".svg", ".js", ".xml", ".map")

# Only known elements count: some archive pages decode entities, which makes `<Integer>` look
# like a tag.
_INLINE = "span|a|abbr|b|cite|code|em|font|i|kbd|mark|samp|small|strong|sub|sup|tspan|tt|u|var|wbr"
_BLOCK = (
    "div|td|tr|p|li|g|path|polygon|title|text|area|article|aside|blockquote|body|br|button|caption"
    "|circle|col|colgroup|dd|defs|details|dl|dt|ellipse|figcaption|figure|footer|form|h[1-6]|head"
    "|header|hr|html|iframe|image|img|input|label|line|link|main|map|meta|nav|noscript|ol|option"
    "|polyline|pre|rect|script|section|select|style|summary|svg|table|tbody|tfoot|th|thead|ul|use"
)
# A tag may also be ended by its line, where the mailer shortened that.
_TAG_END = r"(?:[ /][^<>\n]*+)?(?:>|$)"
_INLINE_TAG = re.compile(rf"</?(?:{_INLINE}){_TAG_END}", re.MULTILINE)
_BLOCK_TAG = re.compile(rf"<(?:/?(?:{_BLOCK})|!--|!DOCTYPE){_TAG_END}", re.MULTILINE)
_ENTITY = re.compile(r"&#?\w{1,12};")

_COORDINATE = re.compile(r"(?:[mcl]|(?:a_)?(?:node|edge))?\d+(?:[mcl]\d*)?", re.IGNORECASE)
_ANCHOR_HASH = re.compile(r"(?:r_|dir_)?g{0,2}a?[0-9a-f]{32}(?:a[0-9a-f]{32})?")
_PART_OF_LAYOUT = re.compile(
    r"a?_?(?:n?o?d?e?|e?d?g?e?)\d*[mcl]?\d*|[mcl]\d+[mcl]\d*|d?i?r?_?g{0,2}[0-9a-f]*"
)


def is_deployment(subject: str, branches: Collection[str]) -> bool:
    """Return whether a commit publishes built documentation, by its branches or subject."""
    return not PUBLISHING_BRANCHES.isdisjoint(branches) or _DEPLOYING.match(subject) is not None


def deployed_commit(subject: str) -> str | None:
    """The id of the source commit that a deployment's subject names."""
    named = _SOURCE_COMMIT.search(subject)
    return named[2] if named else None


def is_generated_path(path: str) -> bool:
    return _GENERATED_PATH.search(path) is not None


def is_api_page(path: str) -> bool:
    """Whether a generated file is a page of an API reference, and not its graphs or indexes."""
    return _API_PAGE.search(path) is not None


def symbol_key(name: str) -> str:
    """One spelling for `a::B` and `a.b`."""
    return fold("".join(name.split())).replace("::", ".")


def documented_symbols(path: str) -> list[str]:
    """Keys of the symbol that a Doxygen or Sphinx page is about, with each of its endings."""
    filename = path.rpartition("/")[2]
    cut = filename.startswith(SHORTENED)
    if filename.endswith(".js") and "_1_1" not in filename:
        return []
    stem, endings = _PAGE_ENDING.subn("", filename.removeprefix(SHORTENED)[-255:])
    pieces = symbol_key(_spelled_name(stem, cut)).split(".") if endings else []
    pieces = pieces[1:] if cut else pieces
    if not pieces or not all(piece.isidentifier() for piece in pieces):
        return []
    keys = [".".join(pieces[start:]) for start in range(len(pieces))]
    return [*keys, CUT_OFF + keys[0]] if cut else keys


def _spelled_name(stem: str, cut: bool) -> str:
    if "." in stem:
        return stem
    kind = None if cut else _DOXYGEN_KIND.match(stem)
    mangled = _DOXYGEN_VIEW.sub("", stem[kind.end() :] if kind else stem)
    if "_1_1" not in mangled and not (kind and (mangled[:1].isupper() or kind[0] == "namespace")):
        return ""
    if cut:
        # The cut may have fallen inside an escape, so start at the first sure boundary.
        mangled = "cut_1_1" + re.split(r"1_1", mangled, maxsplit=1)[1]
    spelled = _DOXYGEN_ESCAPE.sub(lambda m: _DOXYGEN_CHARACTERS.get(m[1], m[1]), mangled)
    return spelled.partition("<")[0]


def is_markup(path: str) -> bool:
    return path.endswith(_MARKUP_ENDINGS)


def visible_text(lines: str) -> str:
    """The same lines without their tags and entities."""
    text = _BLOCK_TAG.sub(" ", _INLINE_TAG.sub("", lines))
    return _ENTITY.sub(lambda entity: unescape(entity[0]).replace("\n", " "), text)


def is_anchor_hash(name: str) -> bool:
    """Whether a name is a hash that Doxygen made up for a link."""
    return len(name) >= 32 and _ANCHOR_HASH.fullmatch(name) is not None


def is_layout(name: str) -> bool:
    """Return whether a name is a coordinate, node number or hash, which are not indexed."""
    return _COORDINATE.fullmatch(name) is not None or is_anchor_hash(name)


def may_be_in_layout(fragment: str) -> bool:
    """Return whether some folded characters could stand inside a name that `is_layout`."""
    return _PART_OF_LAYOUT.fullmatch(fragment) is not None
