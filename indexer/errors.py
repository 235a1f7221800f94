"""Failures that users can act on. Anything else is a programming error and is left to surface."""


class PatchtrailError(Exception):
    """The message names the cause and is fit to show as it stands."""


class BadInput(PatchtrailError):
    """A file, mail or clone is not what it should be."""


class OverLimit(BadInput):
    """Input is past one of the limits in `indexer.limits`."""


class QueryError(PatchtrailError):
    """A qualifier has a bad value, or the query is past a limit."""


class NotFound(PatchtrailError):
    """No result, or more than one, has the id asked for."""


class Busy(PatchtrailError):
    """Another process holds the lock that this work needs."""


class StoreError(PatchtrailError):
    """The store is missing, damaged, or of a format that this version cannot read."""


class DamagedCopy(StoreError):
    """One stored copy cannot be read. The others can."""


class IndexUnusable(PatchtrailError):
    """The index is missing, damaged or outdated. Rebuilding it from the store cures that."""
