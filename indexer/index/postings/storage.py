"""Open Whoosh's files without running what a stranger may have pickled in them."""

import pickle
from io import BytesIO
from pathlib import Path
from typing import Any

from pyroaring import BitMap
from whoosh.fields import ID, Schema
from whoosh.filedb.filestore import FileStorage
from whoosh.filedb.structfile import StructFile
from whoosh.formats import Existence

from indexer.index.postings.codec import BitmapCodec
from indexer.index.postings.schema import TermAnalyzer
from indexer.index.postings.segment import BitmapSegment

# Whoosh 2.7's layout. It reads an older one with other code, which unpickles in other places.
_TOC_VERSION = -111
# All that our tables of contents hold. Making one of these touches nothing outside it.
_CLASSES = {
    (each.__module__, each.__name__): each
    for each in (Schema, ID, Existence, TermAnalyzer, BitmapSegment, BitmapCodec, BitMap)
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _CLASSES:
            raise pickle.UnpicklingError(f"{module}.{name} is no part of an index")
        return _CLASSES[module, name]


class CheckedStorage(FileStorage):
    """Hands Whoosh a table of contents, our only pickled file, once it is known to be harmless.

    Opening any other raises `pickle.UnpicklingError`, or what reading a damaged one does.
    """

    def open_file(self, name: str, **options: Any) -> Any:
        """Open a file. A table of contents is refused if it has a foreign class pickled in it."""
        if not name.endswith(".toc"):
            return super().open_file(name, **options)
        data = Path(self.folder, name).read_bytes()
        _check_contents(StructFile(BytesIO(data)))
        return StructFile(BytesIO(data), name=name)


def _check_contents(stream: Any) -> None:
    """Follows `TOC.read`, field by field."""
    _number_sizes = [stream.read_varint() for _ in range(3)]
    _byte_order, version = stream.read_int(), stream.read_int()
    _release = [stream.read_varint() for _ in range(3)]
    if version != _TOC_VERSION:
        raise pickle.UnpicklingError(f"its table of contents has version {version}")
    schema = _Unpickler(BytesIO(stream.read_string())).load()
    _generation, _unused = stream.read_int(), stream.read_int()
    segments = _Unpickler(stream.file).load()
    if not (isinstance(schema, Schema) and all(isinstance(s, BitmapSegment) for s in segments)):
        raise pickle.UnpicklingError("its table of contents holds no schema and segments")
