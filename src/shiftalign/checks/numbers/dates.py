"""Read the names of months, weekdays and times of day, and convert dates to other calendars."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cache, lru_cache
from typing import Literal

from shiftalign.checks.numbers.cldr import PhraseTable, fold, format_each, is_word_boundary
from shiftalign.text.languages import base_language, cldr_locales, region_of

NameKind = Literal["month", "weekday"]

_MONTHS = [datetime(2001, month, 15, 12) for month in range(1, 13)]
_WEEKDAYS = [datetime(2001, 1, day, 12) for day in range(1, 8)]
# These are CLDR's calendars, each with the languages that use it without naming its era.
_CALENDARS = {
    "buddhist": ("th", "lo", "km", "my", "si"),
    "persian": ("fa", "ps", "ckb", "ku"),
    "islamic-umalqura": ("ar", "fa", "ur", "ps"),
    "hebrew": ("he", "yi"),
    "ethiopic": ("am", "ti", "om"),
    "roc": ("zh",),
    "japanese": (),
    "indian": (),
}
_YEARS = range(1000, 2200)
_MAX_DAY_PERIOD_DISTANCE = 12  # A judgement, in characters.


@cache
def date_names(language: str) -> PhraseTable[tuple[NameKind, int]]:
    """Return a language's names of months and weekdays, each with its number from 1."""
    return PhraseTable(_name_entries(language, "MMMM|LLLL", "EEEE|cccc"), is_inflected=True)


@cache
def short_date_names(language: str) -> PhraseTable[tuple[NameKind, int]]:
    """Return a language's abbreviations of months and weekdays, each with its number from 1."""
    return PhraseTable(_name_entries(language, "MMM|LLL", "EEE|ccc"))


def _name_entries(
    language: str, month_fields: str, weekday_fields: str
) -> Iterator[tuple[str, tuple[NameKind, int]]]:
    """Yield the folded names that ICU's date fields give, except those with digits."""
    kinds: list[tuple[NameKind, str, list[datetime]]] = [
        ("month", month_fields, _MONTHS),
        ("weekday", weekday_fields, _WEEKDAYS),
    ]
    for locale in cldr_locales(language):
        for kind, fields, days in kinds:
            texts = format_each(f"{{x,date,{fields}}}", f"{locale}@calendar=gregorian", days)
            for number, text in enumerate(texts, 1):
                for name in fold(text).split("|"):
                    if len(name) > 1 and not any(map(str.isdecimal, name)):
                        yield name.rstrip("."), (kind, number)


@cache
def _day_periods(language: str) -> list[tuple[re.Pattern[str], frozenset[bool]]]:
    """Return a pattern for each word such as 'evening', and whether it may be after noon."""
    halves: dict[str, set[bool]] = {}
    hours = [datetime(2001, 1, 15, hour, 30) for hour in range(24)]
    for locale in cldr_locales(language):
        for time, text in zip(hours, format_each("{x,date,a|B|BBBB}", locale, hours), strict=True):
            for name in fold(text).split("|"):
                # CLDR gives many languages the English 'am', which is another word in some.
                if name != "am" or base_language(language) == "en":
                    halves.setdefault(name, set()).add(time.hour >= 12)
    halves |= {"a.m": {False}, "p.m": {True}, "pm": {True}}
    return [(re.compile(re.escape(name)), frozenset(sides)) for name, sides in halves.items()]


def halves_of_day(folded: str, start: int, end: int, language: str) -> set[bool]:
    """Return what the words near an hour say of it: True is after noon, and False is before."""
    halves: set[bool] = set()
    for pattern, sides in _day_periods(language):
        reach = _MAX_DAY_PERIOD_DISTANCE + len(pattern.pattern)
        for match in pattern.finditer(folded, max(start - reach, 0), end + reach):
            if all(is_word_boundary(folded, offset) for offset in match.span()):
                halves |= sides
    return halves


@cache
def writes_day_first(language: str) -> bool:
    """Return True if a language puts the day first in a date such as 03/04/2024."""
    locales = cldr_locales(language)
    if not locales or (base_language(language) == "en" and not region_of(language)):
        return False
    (text,) = format_each("{x,date,::yMd}", locales[-1], [datetime(2001, 3, 25, 12)])
    return text.startswith("25")


def calendar_years(year: int, folded: str, language: str) -> dict[str, set[int]]:
    """Return the numbers of a Gregorian year in each calendar that a folded text may be using."""
    if year not in _YEARS:
        return {}
    years = {}
    for calendar, languages in _CALENDARS.items():
        is_usual = base_language(language) in languages
        eras_and_years = _eras_and_years(year, calendar, language)
        if numbers := {number for era, number in eras_and_years if is_usual or era.search(folded)}:
            years[calendar] = numbers
    return years


@lru_cache(maxsize=4096)
def _eras_and_years(year: int, calendar: str, language: str) -> set[tuple[re.Pattern[str], int]]:
    """Return a pattern for the era's name, and the year's number, at both ends of a year."""
    days = [datetime(year, 1, 1, 12), datetime(year, 12, 31, 12)]
    eras_and_years = set()
    for locale in cldr_locales(language) or ("en",):
        eras = format_each("{x,date,G}", f"{locale}@calendar={calendar}", days)
        numbers = format_each("{x,date,y}", f"en@calendar={calendar}", days)
        for era, number in zip(eras, numbers, strict=True):
            pattern = rf"(?<![a-z]){re.escape(fold(era))}(?![a-z])"
            eras_and_years.add((re.compile(pattern), int(number)))
    return eras_and_years


@lru_cache(maxsize=4096)
def calendar_days(year: int, month: int, day: int, calendar: str) -> set[tuple[int, int]]:
    """Return the month and the day of a Gregorian date in another calendar.

    The days before and after are included, because some calendars depend on seeing the moon.
    """
    date = datetime(year, month, 1, 12) + timedelta(days=day - 1)
    dates = [date + timedelta(days=shift) for shift in (-1, 0, 1)]
    texts = format_each("{x,date,M d}", f"en@calendar={calendar}", dates)
    return {(int(text.split()[0]), int(text.split()[1])) for text in texts}
