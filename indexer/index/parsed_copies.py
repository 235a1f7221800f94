"""A stored copy, parsed and placed among the other copies of the same mail."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from hashlib import blake2b

from indexer.errors import StoreError
from indexer.index.rows import CopyRef, FileRow, TextRef
from indexer.limits import MAX_ROW_TEXT, MEGABYTE
from indexer.parse.readers import copy_text, parse_copy
from indexer.parse.records import Commit, FileChange, Mail, Span
from indexer.store.copies import Copy, Form
from indexer.store.store import Store
from indexer.terms.generated import is_generated_path
from indexer.terms.mentions import MIN_ID_LENGTH

# The fullest and most faithful first.
FORM_ORDER = (Form.GIT, Form.MAIL, Form.JSON, Form.PAGE, Form.RELEASE)
KEPT_BYTES = 32 * MEGABYTE
_FINGERPRINT_TEXT = 2000
_FINGERPRINT_TOKENS = 60


def commit_key(repo: str, commit_id: str) -> str:
    """Return the key that groups a commit's copies: its repository and the start of its id."""
    is_svn = commit_id.startswith("r")
    return f"commit {repo} {commit_id if is_svn else commit_id[:MIN_ID_LENGTH]}"


def is_commit_key(key: str) -> bool:
    return key.startswith("commit ")


def is_too_long(span: Span | None) -> bool:
    """Whether a stretch of text is more than one row may index."""
    return span is not None and span[1] - span[0] > MAX_ROW_TEXT


class ParsedCopy:
    """A stored copy's content, its origins, and its *twins*: copies with the same permalink."""

    def __init__(self, store: Store, number: int) -> None:
        copy = store.read(number)
        self.number = number
        self.form = copy.form
        self.key = copy.key
        self.size = len(copy.data)
        self.content = parse_copy(copy.form, copy.data)
        self.offset = _verbatim_offset(copy.data, self.content.text)
        self.origins = store.origins(number)
        permalinks = {origin.permalink for origin in self.origins if origin.permalink}
        self.twins = {n for link in permalinks for n, _ in store.with_permalink(link)} - {number}
        self.mails = self.content.mails
        if any(_faults(twin) < _faults(copy) for twin in _undamaged(store, self.twins)):
            # The permalink is the first mail's. A page's replies still count.
            self.mails = self.mails[1:]

    def is_first(self, mail: Mail) -> bool:
        return mail is self.content.mails[0]

    def time(self, mail: Mail) -> int | None:
        """The mail's own date, else the archive's, else the envelope's."""
        if mail.sent is not None or not self.is_first(mail):
            return mail.sent
        epochs = [origin.epoch for origin in self.origins if origin.epoch is not None]
        envelopes = [origin.envelope for origin in self.origins if origin.envelope is not None]
        return min(epochs or envelopes, default=None)

    def lists(self, mail: Mail) -> set[str]:
        """The addresses of the lists that a mail names, or that this copy came from."""
        return {name for name in (mail.list, *(origin.list for origin in self.origins)) if name}

    def source(self, mail: Mail) -> CopyRef:
        """A reference to this copy of a mail, with its archive link if it has one."""
        linked = [(o.archive or "", o.permalink) for o in self.origins if o.permalink]
        archive, permalink = min(linked, default=(None, None))
        address = min(self.lists(mail), default=None)
        return CopyRef(self.number, self.form, address, archive or None, permalink, mail.message_id)

    def text_ref(self, span: Span) -> TextRef:
        """Return a pointer to a span of the text, cut at a line's end if it is past the limit."""
        start, end = span
        if is_too_long(span):
            limit = start + MAX_ROW_TEXT
            end = self.content.text.rfind("\n", start, limit) + 1 or limit
        return TextRef(self.number, self.offset, start, end)

    def file_row(self, file: FileChange, *, deployed: bool = False) -> FileRow:
        """The row for one of this copy's files. A `deployed` file counts as generated."""
        return FileRow(
            file.path,
            file.old_path,
            file.status,
            file.added,
            file.removed,
            self.text_ref(file.diff) if file.diff else None,
            file.binary,
            file.cut or is_too_long(file.diff),
            lossy=self.form in (Form.JSON, Form.PAGE),
            generated=deployed or is_generated_path(file.path),
        )

    def fingerprint(self, mail: Mail) -> int:
        """A hash that survives an archive page's masking and loss of whitespace."""
        start, end = mail.body
        opening = f"{mail.subject} {self.content.text[start : min(end, start + _FINGERPRINT_TEXT)]}"
        tokens = opening.split(maxsplit=_FINGERPRINT_TOKENS)[:_FINGERPRINT_TOKENS]
        words = " ".join([token for token in tokens if "@" not in token])
        return int.from_bytes(blake2b(words.encode(), digest_size=7).digest())

    @cached_property
    def fingerprints(self) -> list[int]:
        return [self.fingerprint(mail) for mail in self.mails]

    @cached_property
    def by_key(self) -> dict[str, list[tuple[Mail, Commit | None]]]:
        """What this copy adds to each group of results: a commit, or a mail of a thread."""
        groups: dict[str, list[tuple[Mail, Commit | None]]] = defaultdict(list)
        for mail in self.mails:
            for commit in mail.commits:
                groups[commit_key(commit.repo, commit.id)].append((mail, commit))
            if not mail.commits:
                groups[self._thread_key(mail)].append((mail, None))
        return dict(groups)

    @cached_property
    def placed(self) -> dict[str, list[str]]:
        """The commit ids of a placement, by result key. It is empty for other forms."""
        groups = defaultdict(list)
        if placement := self.content.placement:
            for commit_id in placement.commits:
                groups[commit_key(placement.repo, commit_id)].append(commit_id)
        return dict(groups)

    def keys(self) -> list[str]:
        """Return the keys of the results to compose again now that this copy is stored."""
        first = self.content.mails[:1]
        outdone = [commit_key(c.repo, c.id) for mail in first for c in mail.commits]
        outdone += [self._thread_key(mail) for mail in first if not mail.commits]
        return list(dict.fromkeys([*self.by_key, *self.placed, *outdone]))

    def _thread_key(self, mail: Mail) -> str:
        if mail.notice:
            return f"thread {mail.notice.repo}#{mail.notice.number}"
        root = mail.references[0] if mail.references else mail.message_id
        # Without ids, a page's mails stay together under the first.
        root = root or str(self.fingerprint(self.content.mails[0]))
        return f"thread mail-{blake2b(root.encode(), digest_size=8).hexdigest()}"


class ParsedCopyCache:
    """Keeps the latest parsed copies: each is needed once to find its keys, then for each key."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._kept: dict[int, ParsedCopy] = {}
        self._aged: set[int] = set()
        self._bytes = 0

    def get(self, number: int) -> ParsedCopy:
        """Return a copy, parsing it unless it was used lately."""
        parsed = self._kept.pop(number, None)
        if parsed is None:
            parsed = ParsedCopy(self._store, number)
            self._bytes += parsed.size
            while self._bytes > KEPT_BYTES and self._kept:
                self._bytes -= self._kept.pop(next(iter(self._kept))).size
        self._kept[number] = parsed
        return parsed

    def age(self) -> None:
        """Note that the store may have learnt more about the copies kept so far."""
        self._aged = set(self._kept)

    def refresh(self, numbers: Iterable[int]) -> None:
        """Have some copies read again, unless they were read since the last `age`."""
        for number in self._aged.intersection(numbers):
            self._aged.remove(number)
            if parsed := self._kept.pop(number, None):
                self._bytes -= parsed.size


def _undamaged(store: Store, numbers: Iterable[int]) -> Iterator[Copy]:
    for number in numbers:
        with suppress(StoreError):
            yield store.read(number)


def _verbatim_offset(data: bytes, text: str) -> int | None:
    encoded = text.encode()
    return len(data) - len(encoded) if data.endswith(encoded) else None


def _faults(copy: Copy) -> tuple[bool, int, int, int, bytes]:
    """Orders the copies of one mail. The archive garbles Latin-1 in raw mail, not in its JSON."""
    garbled = copy_text(copy.form, copy.data).count("\ufffd")
    return copy.form is Form.PAGE, garbled, FORM_ORDER.index(copy.form), -len(copy.data), copy.key
