"""The stretches of time that the archive can be asked for."""

from collections.abc import Collection
from datetime import date

from msgspec import Struct

from indexer.store.coverage import month_epochs

DAY = 24 * 3600
_DAY_ZERO = date(1970, 1, 1).toordinal()


class Month(Struct, frozen=True):
    list: str
    name: str  # 2026-07
    count: int | None  # the archive's count of its mail, where it gives one

    @property
    def query(self) -> str:
        """The period as the archive's API takes it."""
        return self.name

    @property
    def epochs(self) -> range:
        """The period in seconds since 1970."""
        return month_epochs(self.name)

    def __str__(self) -> str:
        return f"{self.list} {self.name}"


class Days(Struct, frozen=True):
    """A range of days, numbered from 1970. The archive leaves out its first and last second."""

    first: int
    last: int

    @classmethod
    def around(cls, epochs: Collection[int]) -> "Days":
        """The shortest range that holds these seconds."""
        return cls((min(epochs) - 1) // DAY, (max(epochs) + 1) // DAY)

    @property
    def query(self) -> str:
        """The period as the archive's API takes it."""
        return f"dfr={_iso(self.first)}|dto={_iso(self.last)}"

    @property
    def epochs(self) -> range:
        """The period in seconds since 1970."""
        return range(self.first * DAY, (self.last + 1) * DAY)

    def split(self) -> list["Days"]:
        """Return shorter ranges. They share a day where they can, so that no second is missed."""
        if self.first == self.last:
            return []
        if self.first + 1 == self.last:
            return [Days(self.first, self.first), Days(self.last, self.last)]
        middle = (self.first + self.last) // 2
        return [Days(self.first, middle), Days(middle, self.last)]


def _iso(day: int) -> str:
    return date.fromordinal(min(max(_DAY_ZERO + day, 1), date.max.toordinal())).isoformat()
