"""Recognise a date that the two sides give in two calendars."""

from collections.abc import Iterator
from itertools import product

from shiftalign.checks.numbers.dates import calendar_days, calendar_years
from shiftalign.checks.numbers.quantities import Quantity, SideQuantities

_MAX_DATE_GAP = 8  # A judgement, in characters, of how far a day is from its month.

_Numbered = tuple[Quantity, int]


def converted_spans(own: SideQuantities, other: SideQuantities) -> set[tuple[int, int]]:
    """Return the spans of one side's years, months and days that the other side converts."""
    as_gregorian = {quantity.span for quantity, _ in _conversions(own, other)}
    return as_gregorian | {quantity.span for _, quantity in _conversions(other, own)}


def _conversions(
    gregorian: SideQuantities, local: SideQuantities
) -> Iterator[tuple[Quantity, Quantity]]:
    """Yield each part of a Gregorian date with the part of a local date that agrees with it."""
    numbers, results = _whole_numbers(gregorian), _whole_numbers(local)
    for year_quantity, year in numbers:
        for calendar, years in calendar_years(year, local.folded, local.language).items():
            same_years = [result for result, value in results if value in years]
            if same_years:
                yield from product([year_quantity], same_years)
                yield from _converted_days(numbers, results, year, calendar)


def _converted_days(
    numbers: list[_Numbered], results: list[_Numbered], year: int, calendar: str
) -> Iterator[tuple[Quantity, Quantity]]:
    """Yield each month and day of a Gregorian year with the numbers that it becomes."""
    for (month_quantity, month), (day_quantity, day) in product(numbers, repeat=2):
        gap = max(day_quantity.start - month_quantity.end, month_quantity.start - day_quantity.end)
        if month > 12 or day > 31 or not 0 < gap <= _MAX_DATE_GAP:
            continue
        for new_month, new_day in calendar_days(year, month, day, calendar):
            if any(value == new_day for _, value in results):
                parts = [result for result, value in results if value in (new_month, new_day)]
                yield from product((month_quantity, day_quantity), parts)


def _whole_numbers(side: SideQuantities) -> list[_Numbered]:
    """Return each quantity of a side with each whole value that it may have. Dates are split."""
    return [
        (part, int(value))
        for quantity in side.all
        for part in ([quantity] if quantity.values else side.parts(quantity))
        for value in part.values
        if 0 < value < 10_000 and not value % 1
    ]
