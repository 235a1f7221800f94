"""Write an index's words with Whoosh's own term dictionary and with ours, one posting each."""

import time
from pathlib import Path

import click
import numpy as np
from whoosh import fields
from whoosh.codec.whoosh3 import W3Codec
from whoosh.filedb.filestore import RamStorage

from indexer.folder import DataFolder
from indexer.index.postings.lexicon import pack_field
from indexer.index.snapshot import Snapshot


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    terms = sorted(Snapshot.open(DataFolder(data)).postings.terms("word"))
    for name, write in [("Whoosh's", _whoosh), ("Ours", _ours)]:
        start = time.process_time()
        size = write(terms)
        seconds = time.process_time() - start
        print(f"{name}: {len(terms):,} terms, {size / len(terms):.0f} bytes each, {seconds:.1f} s")


def _whoosh(terms: list[str]) -> int:
    storage, codec = RamStorage(), W3Codec()
    writer = codec.field_writer(storage, codec.new_segment(storage, "MAIN"))
    postings = (("word", term.encode(), row, 1.0, b"") for row, term in enumerate(terms))
    writer.add_postings(fields.Schema(word=fields.ID), None, postings)
    writer.close()
    return sum(map(storage.file_length, storage.list()))


def _ours(terms: list[str]) -> int:
    numbers = np.arange(len(terms))
    return sum(map(len, pack_field(terms, numbers, numbers).values()))


if __name__ == "__main__":
    main()
