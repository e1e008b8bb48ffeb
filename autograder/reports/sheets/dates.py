"""Read the time of a submission as Moodle's worksheet spells it, in the site's language."""

import re
from datetime import datetime
from functools import cache

from autograder.reports.sheets.columns import words

LANGUAGES = "en de fr es pt it nl ca gl sv da nb fi pl cs ro el tr ru uk"


def read_time(text: str) -> datetime | None:
    """`Monday, 4 January 2027, 2:05 PM`, translated or in ISO form. `04/01/27` is no one date."""
    clock = re.search(r"(?i)(\d{1,2}):(\d\d)(?::(\d\d))?\s*(?:([ap])\.?\s?m\b)?", text)
    if clock is None:
        return None
    hour = int(clock[1])
    if clock[4]:
        hour = hour % 12 + 12 * (clock[4].lower() == "p")
    date = words(text[: clock.start()] + " " + text[clock.end() :])
    numbers = [int(word) for word in date if word.isdecimal()]
    try:
        if len(numbers) == 3 and numbers[0] > 1000:
            year, month, day = numbers
        else:
            (day, year), (month,) = sorted(numbers), _months(date)
        time = datetime(year, month, day, hour, int(clock[2]), int(clock[3] or 0))
    except ValueError:
        return None
    return time if year > 1000 else None


def _months(date: list[str]) -> set[int]:
    return {month for word in date for month in _month_names().get(word, ())}


@cache
def _month_names() -> dict[str, set[int]]:
    from babel.dates import get_month_names

    months: dict[str, set[int]] = {}
    for language in LANGUAGES.split():
        for context in ("format", "stand-alone"):
            for month, name in get_month_names("wide", context, language).items():
                months.setdefault(words(name)[-1], set()).add(month)
    return months
