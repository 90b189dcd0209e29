"""Days of the week and months, as settings and questions name them."""

from enum import IntEnum
from typing import Any, Self


class _Named(IntEnum):
    def __str__(self) -> str:
        return self.name.title()

    @classmethod
    def named(cls, value: Any) -> Self:
        """The member with this name, three-letter name or number, in any letter case."""
        if isinstance(value, cls):
            return value
        for member in cls:
            if str(value).strip().upper() in (member.name, member.name[:3], str(member.value)):
                return member
        first, *_, last = cls
        raise ValueError(f"expected {first!s} to {last!s}, or {first.value} to {last.value}")


class Weekday(_Named):
    MONDAY, TUESDAY, WEDNESDAY, THURSDAY, FRIDAY, SATURDAY, SUNDAY = range(1, 8)


class Month(_Named):
    JANUARY, FEBRUARY, MARCH, APRIL, MAY, JUNE = range(1, 7)
    JULY, AUGUST, SEPTEMBER, OCTOBER, NOVEMBER, DECEMBER = range(7, 13)
