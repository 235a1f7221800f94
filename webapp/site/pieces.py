"""The HTML of each slot: a label to list it by, and a body that is loaded when it is opened."""

from collections.abc import Iterator, Sequence

from jinja2 import Environment
from markupsafe import Markup

from indexer.index.rows import FileRow, MailRow, Result, Row
from indexer.index.snapshot import Snapshot
from indexer.limits import MEGABYTE
from indexer.search.present import archive_url, mail_body, result_view
from indexer.terms.mentions import mask_addresses
from webapp.diffs.render import render_diff

# A browser stalls on a table much longer than this.
LONGEST_DIFF = 2 * MEGABYTE

_PROSE = Markup("<pre class=prose>{}</pre>")
_TOO_LONG = Markup(
    "<p class=no-lines>The rest of this diff is searched, but is too long to show here.</p>"
)


class Pieces:
    def __init__(self, snapshot: Snapshot, templates: Environment) -> None:
        self._snapshot = snapshot
        self._labels = vars(templates.get_template("labels.html").module)

    def of(self, result: Result, rows: Sequence[Row]) -> Iterator[tuple[str, str]]:
        """The label and body of the result's own slot, and then of each row's."""
        numbered = list(zip(result.rows, rows, strict=True))
        view = result_view(self._snapshot, result, numbered, len(rows))
        message = mask_addresses(result.text.partition("\n")[2].strip("\n"))
        yield self._labels["result"](view, archive_url(result)), message and _PROSE.format(message)
        for row, seen in zip(rows, view.mails or view.files, strict=True):
            if isinstance(row, FileRow):
                diff = self._snapshot.text(row.diff) if row.diff else ""
                yield self._labels["file"](seen), _diff(diff, row)
            else:
                yield self._labels["mail"](seen), self._mail(row)

    def _mail(self, mail: MailRow) -> str:
        return "".join(
            _diff(text, file) if file else _PROSE.format(text.strip("\n"))
            for text, file in mail_body(self._snapshot, mail)
            if text.strip()
        )


def _diff(text: str, file: FileRow) -> Markup:
    is_long = len(text) > LONGEST_DIFF
    shown = text[: text.rfind("\n", 0, LONGEST_DIFF) + 1] if is_long else text
    table = render_diff(shown, file)
    return table + _TOO_LONG if is_long else table
