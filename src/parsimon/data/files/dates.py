"""Dates as people write them. A month without a day, such as Mar-2018, is a label."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_TIME = (
    r"(?:(?:T|,? )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<part>\d+))?)?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _MONTH = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<m>[a-z]{3,9})\.?"
_NUMERIC, *_NAMED = (
    re.compile(pattern + _TIME, re.IGNORECASE)
    for pattern in (
        r"(?P<a>\d{4}|\d\d?)(?P<between>[-/.]) ?(?P<b>\d\d?)(?P=between) ?(?P<c>\d{4}|\d\d?)",
        rf"{_WEEKDAY}{_DAY}[- /]?{_MONTH},?[- /]?(?P<y>\d{{4}}|\d\d)",
        rf"{_WEEKDAY}{_MONTH}[- /]{_DAY},?[- /](?P<y>\d{{4}}|\d\d)",
        rf"(?P<y>\d{{4}})[- /]{_MONTH}[- /]{_DAY}",
    )
)
ANY_ORDER = "any"
_CENTURY_PIVOT = 69  # As POSIX has it: 69 is 1969, and 68 is 2068.


class Date(NamedTuple):
    """A cell's value under each order of day, month and year that fits it."""

    values: dict[str, datetime]
    has_short_year: bool
    has_zone: bool

    def under(self, order: str | None) -> datetime | None:
        return self.values.get(ANY_ORDER) or self.values.get(order or "")


def parse_date(text: str) -> Date | None:
    """Read tidy text. A date such as 31/02/2024 has the right shape, but no values."""
    if match := _NUMERIC.fullmatch(text):
        fields = _numeric_fields(match)
    elif match := next(filter(None, (pattern.fullmatch(text) for pattern in _NAMED)), None):
        month = _MONTHS.get(match["m"].lower())
        fields = {ANY_ORDER: (match["y"], str(month), match["d"])} if month else {}
    if match is None or not fields:
        return None
    moments = {order: _moment(*parts, match) for order, parts in fields.items()}
    return Date(
        {order: moment for order, moment in moments.items() if moment},
        has_short_year=any(len(year) == 2 for year, _, _ in fields.values()),
        has_zone=match["zone"] is not None,
    )


def _numeric_fields(match: re.Match[str]) -> dict[str, tuple[str, str, str]]:
    """Year, month and day under each possible order."""
    first, second, third = match["a"], match["b"], match["c"]
    if len(first) == 4:
        return {ANY_ORDER: (first, second, third)} if len(third) < 4 else {}
    fields = {"dmy": (third, second, first), "mdy": (third, first, second)}
    if len(third) == 4:
        return fields
    if len(first + second + third) == 6:
        return fields | {"ymd": (first, second, third)}
    return fields if len(third) == 2 and match["between"] != "." else {}  # 1.2.10 is a version.


def _moment(year: str, month: str, day: str, time: re.Match[str]) -> datetime | None:
    century = 0 if len(year) == 4 else 1900 if int(year) >= _CENTURY_PIVOT else 2000
    hour, minute, second = (int(time[name] or 0) for name in ("hour", "minute", "second"))
    if time["half"] and hour <= 12:
        hour = hour % 12 + (12 if time["half"].lower() == "pm" else 0)
    microsecond = int((time["part"] or "")[:6].ljust(6, "0"))
    try:
        local = datetime(
            century + int(year), int(month), int(day), hour, minute, second, microsecond
        )
        return local - _offset(time["zone"] or "Z")
    except (ValueError, OverflowError):
        return None


def _offset(zone: str) -> timedelta:
    if zone[0] not in "+-":
        return timedelta()
    digits = zone[1:].replace(":", "")
    offset = timedelta(hours=int(digits[:2]), minutes=int(digits[2:] or 0))
    return -offset if zone[0] == "-" else offset
