"""Read times in any common spelling, and refuse to guess between day and month."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from typing import Any, cast
from zoneinfo import ZoneInfo

from dateutil import parser

from core.sources.options import DateOrder, ReadOptions
from core.sources.outcomes import BadFile, BadRow

_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)
_DAY = timedelta(days=1)
_LATEST = datetime(2100, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime.combine(date(1899, 12, 30), time())
_SPREADSHEET_DAYS = range(29_000, 73_000)  # 1979 to 2099

_NUMBER = re.compile(r"-?[0-9]+([.,][0-9]+)?")
_COMPACT = re.compile(r"(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?")
_DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?![\d/])")
# JavaScript's "GMT+0100 (CET)", whose sign dateutil would read the POSIX way round.
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)|\([^()]*\)$")
# Left out are those with several meanings, such as CST and IST.
_ZONE_HOURS = {
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9},
    **{"AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
_BLANKS = frozenset({"", "0000-00-00", "0000-00-00 00:00:00", "NaT"})


class TimeReader:
    """`every_time` gives all of a source's times, and is called only if one is ambiguous."""

    def __init__(
        self, options: ReadOptions, every_time: Callable[[], Iterable[Any]] = tuple
    ) -> None:
        self._zone: tzinfo = ZoneInfo(options.timezone) if options.timezone else UTC
        self._order = options.date_order
        self._usual_order = options.usual_date_order
        self._every_time = every_time

    def read(self, value: Any, field: str) -> datetime | None:
        """An aware time in UTC."""
        if value is None:
            return None
        try:
            moment = self._parse(value)
            if moment is None:
                return None
            if moment.tzinfo is not UTC:
                moment = moment.replace(tzinfo=moment.tzinfo or self._zone).astimezone(UTC)
        except _UnknownZone:
            raise BadRow(f"{field} names an unclear time zone. Give it with --timezone") from None
        except (ValueError, ArithmeticError, OSError):
            raise BadRow(f"{field} is not a date. Write it like 2026-03-13 10:00") from None
        # A missing time that passed through a zero. Taken for old, its message would open no case.
        if abs(moment - _EARLIEST) < _DAY:
            return None
        if not _EARLIEST <= moment < _LATEST:
            raise BadRow(f"{field} is not between the years 1970 and 2100")
        return moment

    def _parse(self, value: Any) -> datetime | None:
        if isinstance(value, str):
            return self._parse_text(value.strip())
        if isinstance(value, datetime):
            return value
        if isinstance(value, date):
            return datetime.combine(value, time())
        if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
            return None if value != value else _parse_number(float(value))
        raise ValueError

    def _parse_text(self, text: str) -> datetime | None:
        if text in _BLANKS:
            return None
        if moment := _parse_iso(text):
            return moment
        if len(text) > 100:
            raise ValueError
        if _NUMBER.fullmatch(text):
            return _parse_number(float(text.replace(",", ".")))
        text = _DAY_AND_MONTH.sub(self._spell_out, _NAMED_OFFSET.sub("", text), count=1)
        if moment := _parse_iso(text):
            return moment
        # dateutil fills what is missing from a default, so a partial date differs between two.
        first, second = (
            parser.parse(text, default=datetime.combine(day, time()), tzinfos=self._named_zone)
            for day in (date(2000, 1, 1), date(2004, 3, 3))
        )
        if first != second:
            raise ValueError
        return cast(datetime, first)

    def _spell_out(self, match: re.Match[str]) -> str:
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        if year < 100:
            year += 1900 if year >= 70 else 2000
        order = self._order or _evident_order(match)
        if order is None and first != second:
            order = self._order = self._order_of_source(match[0])
        day, month = (first, second) if order is DateOrder.DAY_FIRST else (second, first)
        return date(year, month, day).isoformat()

    def _order_of_source(self, example: str) -> DateOrder:
        matches = (_DAY_AND_MONTH.search(str(value)[:100]) for value in self._every_time())
        orders = {order for match in matches if match and (order := _evident_order(match))}
        if not orders and self._usual_order:
            return self._usual_order
        if len(orders) != 1:
            raise BadFile(
                f"the date {example} is ambiguous, and the others do not settle it. Say which "
                "is meant with --date-order day-first or --date-order month-first"
            )
        return orders.pop()

    def _named_zone(self, name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None:
            return timezone(timedelta(seconds=offset))
        if name is None:
            return None
        seasons = (datetime(2024, month, 1, tzinfo=self._zone) for month in (1, 7))
        if name in {season.tzname() for season in seasons}:
            return self._zone
        if name not in _ZONE_HOURS:
            raise _UnknownZone
        return timezone(timedelta(hours=_ZONE_HOURS[name]))


class _UnknownZone(Exception):
    pass


def _evident_order(match: re.Match[str]) -> DateOrder | None:
    first, second = int(match[1]), int(match[3])
    if first > 12 >= second:
        return DateOrder.DAY_FIRST
    if second > 12 >= first:
        return DateOrder.MONTH_FIRST
    return None


def _parse_iso(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text) if text[4:5] == "-" else None
    except ValueError:
        return None


def _parse_number(number: float) -> datetime | None:
    if number == 0:  # how forums' databases say "never"
        return None
    digits = str(int(number))
    if _COMPACT.fullmatch(digits):
        return datetime.fromisoformat(f"{digits[:8]}T{digits[8:]:0<6}")
    if int(number) in _SPREADSHEET_DAYS:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if number < 1e8:  # a year or a counter, more likely than a moment before March 1973
        raise ValueError
    per_second = next(unit for unit in (1, 1e3, 1e6, 1e9, number) if number / unit < 1e11)
    return datetime.fromtimestamp(number / per_second, UTC)
