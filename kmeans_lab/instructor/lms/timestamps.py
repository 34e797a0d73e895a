"""Parse submission times. A time that has more than one reading is an error."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

lazy from dateutil import parser

from kmeans_lab.errors import UserError

# The zone follows the time of day. It is parsed here because dateutil reads abbreviations by the
# host's own zone, and inverts the sign of "UTC+2".
TIMESTAMP = re.compile(
    r"(?P<local>.*?\d:\d\d(:\d\d([.,]\d+)?)?(\s?[AP]M\b)?)\s*(?P<zone>.*?)(?P<year>\s\d{4})?",
    re.IGNORECASE,
)
UTC_OFFSET = re.compile(
    r"(UTC|GMT|Z)?\s*((?P<sign>[-+−])(?P<hours>\d\d?)(:?(?P<minutes>[0-5]\d))?)?", re.IGNORECASE
)
MAX_TIMESTAMP_LENGTH = 200


def parse_timestamp(text: str) -> datetime:
    """Return the time in `text` as a naive datetime in UTC, which is how nbgrader stores times.

    Args:
        text: A date, a time of day and a zone: UTC, a numeric offset or an IANA name such as
            Europe/Berlin. Without a zone the time is in UTC, as nbgrader writes it.

    Raises:
        UserError: If `text` is invalid or ambiguous. Zone abbreviations are ambiguous: CST, for
            example, has three meanings.

    >>> str(parse_timestamp("2026-03-01 10:00:00 +0100"))
    '2026-03-01 09:00:00'
    """
    text = " ".join(text.split())
    try:
        if len(text) > MAX_TIMESTAMP_LENGTH or not (match := TIMESTAMP.fullmatch(text)):
            raise ValueError("expected a date and a time of day")
        local_time = _parse_local_time(match["local"] + (match["year"] or ""))
        zoned_time = local_time.replace(tzinfo=_parse_zone(match["zone"]))
        if zoned_time.utcoffset() != zoned_time.replace(fold=1).utcoffset():
            raise ValueError("a daylight saving transition repeats or skips that time")
        return zoned_time.astimezone(UTC).replace(tzinfo=None)
    except (ValueError, OverflowError) as error:
        raise UserError(f"{text[:MAX_TIMESTAMP_LENGTH]!r} is not a usable time: {error}") from None


def _parse_local_time(text: str) -> datetime:
    """Parse `text` with two defaults and both day orders, which must all agree."""
    is_year_first = bool(re.match(r"\d{4}", text))
    first = parser.parse(text, default=datetime(2000, 1, 1))
    second = parser.parse(text, default=datetime(2004, 3, 3), dayfirst=not is_year_first)
    if first != second or first.tzinfo or str(first.year) not in text:
        raise ValueError("the date is incomplete or ambiguous")
    return first


def _parse_zone(text: str) -> tzinfo:
    if match := UTC_OFFSET.fullmatch(text):
        offset = timedelta(hours=int(match["hours"] or 0), minutes=int(match["minutes"] or 0))
        return timezone(offset if match["sign"] == "+" else -offset)
    try:
        if "/" in text:
            return ZoneInfo(text)
    except KeyError, ValueError, OSError:
        pass
    raise ValueError(f"the time zone {text} is ambiguous or unknown")
