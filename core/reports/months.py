"""A calendar month in a time zone."""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache
from typing import Self
from zoneinfo import ZoneInfo, available_timezones

from core.errors import InvalidInputError


@dataclass(frozen=True, slots=True)
class Month:
    start: datetime

    @classmethod
    def parse(cls, month: str, zone: str) -> Self:
        typed = re.fullmatch(r"(19[7-9][0-9]|2[0-9]{3})-(0?[1-9]|1[0-2])", month.strip())
        if typed is None:
            raise InvalidInputError(f"The month must be written like 2026-03, not {month!r}.")
        known = {name.lower(): name for name in zone_names()}.get(zone.strip().lower())
        if known is None:
            raise InvalidInputError(f"There is no time zone {zone!r}. Use one like Europe/London.")
        return cls(datetime(int(typed[1]), int(typed[2]), 1, tzinfo=ZoneInfo(known)))

    @property
    def end(self) -> datetime:
        return (self.start + timedelta(days=31)).replace(day=1)

    @property
    def days(self) -> list[date]:
        first = self.start.date()
        return [first + timedelta(days=n) for n in range((self.end.date() - first).days)]


@cache
def zone_names() -> list[str]:
    return sorted(available_timezones() - {"localtime", "Factory"})
