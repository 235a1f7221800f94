"""Write the Help page's query reference from the tables under Terms in docs/searching.md."""

import re
from html import escape
from pathlib import Path

ROOT = Path(__file__).parents[1]
TEMPLATE = ROOT / "webapp" / "templates" / "_reference.html"
TERMS = (ROOT / "docs" / "searching.md").read_text("utf-8").split("\n## ")[1]
ROW = re.compile(r"^\| (.+) \| (.+) \| `([^`]+)` \|$", re.M)


def inline_html(markdown):
    unlinked = re.sub(r"\[([^]]+)\]\([^)]+\)", r"\1", markdown)
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(unlinked, quote=False))


def reference_template():
    lines = ["{# Generated from docs/searching.md by `python -m tests.make_reference`. #}"]
    for section in TERMS.split("\n### ")[1:]:
        lines.append(f"{{% call terms({section.splitlines()[0]!r}) %}}")
        lines += [
            f"<div><dt>{inline_html(term)}</dt><dd>{inline_html(meaning)}</dd>"
            f"{{{{ example({example!r}) }}}}</div>"
            for term, meaning, example in ROW.findall(section)
        ]
        lines.append("{% endcall %}")
    return "\n".join([*lines, ""])


if __name__ == "__main__":
    TEMPLATE.write_text(reference_template(), "utf-8")
