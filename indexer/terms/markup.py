"""Read HTML and SVG lines as a visitor would see them."""

import re
from html import unescape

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


def is_markup(path: str) -> bool:
    return path.endswith(_MARKUP_ENDINGS)


def visible_text(lines: str) -> str:
    """The same lines without their tags and entities."""
    text = _BLOCK_TAG.sub(" ", _INLINE_TAG.sub("", lines))
    return _ENTITY.sub(lambda entity: unescape(entity[0]).replace("\n", " "), text)


def is_anchor_hash(name: str) -> bool:
    return len(name) >= 32 and _ANCHOR_HASH.fullmatch(name) is not None


def is_layout(name: str) -> bool:
    """A coordinate, node number or hash: each build makes thousands, and nobody seeks them."""
    return _COORDINATE.fullmatch(name) is not None or is_anchor_hash(name)
