"""Give an archive page the key under which it is stored."""

from indexer.parse.forms.page import page_address, page_source
from indexer.store.copies import Copy, Form, Origin


def page_copy(data: bytes) -> tuple[Copy, Origin]:
    """Line endings, and blank lines at either end, make no difference to a page's key."""
    source = page_source(data)
    list_address, permalink = page_address(source)
    key = Copy.of(Form.PAGE, source.rstrip().replace("\r", "").encode()).key
    return Copy(Form.PAGE, key, source.encode()), Origin(list_address, permalink=permalink)
