"""Reads dates as people and learning systems write them."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache

MAX_LENGTH = 100
MOODLE_ENGLISH = "%A, %d %B %Y, %I:%M %p"
# Such as 14:05, 14h05, 2 pm, or an hour in Japanese or Chinese.
TIME_OF_DAY = re.compile(r"\d ?[:h] ?\d\d|\d ?[ap]\.?m\b|\d[時时]", re.IGNORECASE)


def has_time_of_day(text: str) -> bool:
    return TIME_OF_DAY.search(text) is not None


@cache
def possible_dates(text: str) -> set[datetime]:
    """Return every date that a text can mean: none if it is no date, and two for 02/03/2027."""
    with suppress(ValueError):
        return {datetime.fromisoformat(text)}
    with suppress(ValueError):
        return {datetime.strptime(text, MOODLE_ENGLISH)}
    is_number = re.fullmatch(r"[\d.,]+", text) and text.count(".") != 2  # 1.3.2027 is a date
    if is_number or len(text) > MAX_LENGTH:
        return set()
    import dateparser  # slow to import, but it knows the languages that Moodle writes dates in

    if re.match(r"\d{4}\D", text):
        orders = ["YMD"]
    elif re.search(r"\d+[/-]\d+[/-]\d+", text):
        orders = ["DMY", "MDY"]
    else:
        orders = ["DMY"]
    settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    found = (dateparser.parse(text, settings=settings | {"DATE_ORDER": order}) for order in orders)
    return {moment for moment in found if moment}


@cache
def unit_of_time(word: str) -> timedelta | None:
    """Return the length of a unit such as `day`, `Stunde` or `мин`. None for any other word."""
    english = {"day": 86400, "hour": 3600, "min": 60, "sec": 1}
    if seconds := english.get(word.removesuffix("s")):
        return timedelta(seconds=seconds)
    import dateparser

    start = datetime(2000, 1, 1)
    settings = {"RELATIVE_BASE": start, "PARSERS": ["relative-time"]}
    earlier = dateparser.parse(f"1 {word}", settings=settings)
    return start - earlier if earlier and earlier < start else None
