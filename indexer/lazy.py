"""Libraries that are imported at their first use.

Loading them would take a quarter of the time of a command such as `history`, which seldom needs
them. A module that takes one from here postpones its annotations, and uses it only in functions.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["date_parser", "np"]


class _LazyModule:
    """Threads may share it, which `importlib.util.LazyLoader` allows only from Python 3.12."""

    def __init__(self, name: str) -> None:
        self.__name = name

    def __getattr__(self, attribute: str) -> Any:
        value = getattr(import_module(self.__name), attribute)
        setattr(self, attribute, value)
        return value


if TYPE_CHECKING:
    import numpy as np
    from dateutil import parser as date_parser
else:
    np = _LazyModule("numpy")
    date_parser = _LazyModule("dateutil.parser")
