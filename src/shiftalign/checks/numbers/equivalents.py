"""Recognise a number that the other side gives in another form, unit or clock."""

import re
from collections.abc import Iterable
from itertools import product

from shiftalign.checks.numbers.dates import halves_of_day
from shiftalign.checks.numbers.numerals import is_spelled_in, scale_words
from shiftalign.checks.numbers.quantities import Quantity, SideQuantities
from shiftalign.checks.numbers.units import (
    CURRENCY,
    DURATION,
    UNITS,
    MeasureUnit,
    can_convert,
    convert,
    is_conversion,
)
from shiftalign.text.languages import base_language
from shiftalign.text.numbers import significant_digits

_MINUTES = re.compile(r" ?[:.h] ?[0-5]\d(?!\d)")
_TIME = re.compile(r"(?<![\d.:])(\d\d?)[:.][0-5]\d(?!\d)")
_HOUR = r"(?<![\d.,:])([01]?\d|2[0-4])(?:[:.][0-5]\d)?(?![.,:]?\d)"
_RANGE_OF_HOURS = re.compile(rf"(?={_HOUR}[^\d,.;:/]{{1,9}}{_HOUR})")  # As in 9-5 and 9 to 17:00.
_SHORT_YEAR_PREFIX = re.compile(r"['’A-Z]")  # Examples are '19 and FY19.
_MAX_COMPOUND_GAP = 2  # This many characters may stand between the halves of '5 feet, 10 inches'.
_USUAL_CONVERSIONS = {
    "mile": ("kilometer",),
    "mile-per-hour": ("kilometer-per-hour",),
    "yard": ("meter",),
    "foot": ("meter", "centimeter"),
    "inch": ("centimeter", "millimeter"),
    "pound": ("kilogram", "gram"),
    "stone": ("kilogram",),
    "ounce": ("gram",),
    "acre": ("hectare", "square-meter"),
    "gallon": ("liter",),
    "fahrenheit": ("celsius",),
    "celsius": ("fahrenheit",),
}
# These languages count the hours from six o'clock, at least in some part of the day.
_HOURS_FROM_SIX = {"am", "lg", "lo", "om", "rn", "rw", "so", "sw", "th", "ti"}
_LONG_NUMBER = re.compile(r"\d(?:[ ()\xa0-]{0,2}\d){5,20}")


def have_same_value(first: Quantity, second: Quantity) -> bool:
    """Return True if two quantities may be the same number, month or weekday."""
    are_comparable = (first.kind == "weekday") == (second.kind == "weekday")
    return are_comparable and not first.values.isdisjoint(second.values)


def is_restated(
    quantity: Quantity, own: SideQuantities, other: SideQuantities, unmatched: list[Quantity]
) -> bool:
    """Return True if the other side spells a quantity out, or rightly converts it.

    `unmatched` has the other side's quantities whose values this side lacks.
    """
    if quantity.kind == "weekday":
        return False
    if quantity.whole and any(
        _is_converted(quantity.whole, own, rival, other) for rival in other.all
    ):
        return True
    if any(is_spelled_in(value, other.folded, other.language) for value in quantity.values):
        return True
    guesses = (
        _is_converted_silently,
        _is_same_hour,
        _is_hour_from_six,
        _is_same_year,
        _has_unknown_scale,
    )
    # A conversion may stand beside its original, as in '5 miles (8 km)'.
    trials = (*product([_is_converted], other.all), *product(guesses, unmatched))
    return (
        any(
            test(quantity, own, rival, other) or test(rival, other, quantity, own)
            for test, rival in trials
        )
        or _is_regrouped(quantity, own, other)
        or _is_time_in_words(quantity, own, other)
    )


def _is_time_in_words(quantity: Quantity, own: SideQuantities, other: SideQuantities) -> bool:
    """Return True for a part of 7:30 if the other side has 'half past seven' or 'half to eight'."""
    times = (
        time for time in _TIME.finditer(own.text) if time.start() <= quantity.start < time.end()
    )
    if not (time := next(times, None)) or _TIME.search(other.text):
        return False
    if any(unit.dimension != DURATION for unit in own.units(quantity.whole or quantity)):
        return False
    hours = {hour % 12 for rival in other.all for hour in _hours(rival)}
    has_minutes = any(rival.kind == "digits" and not _hours(rival) for rival in other.all)
    return not has_minutes and not hours.isdisjoint((int(time[1]) + late) % 12 for late in (0, 1))


def _is_regrouped(quantity: Quantity, own: SideQuantities, other: SideQuantities) -> bool:
    """Return True if the other side groups the same digits otherwise, as in a telephone number."""

    def digits(number: re.Match[str]) -> list[int]:
        """Return the digits of a number, whatever their script."""
        return [int(char) for char in number[0] if char.isdecimal()]

    return any(
        digits(number) == digits(rival)
        for number in _LONG_NUMBER.finditer(own.text)
        if number.start() <= quantity.start < number.end()
        for rival in _LONG_NUMBER.finditer(other.text)
    )


def _is_converted(
    first: Quantity, first_side: SideQuantities, second: Quantity, second_side: SideQuantities
) -> bool:
    """Return True if the second quantity is the first in another unit, which it names."""
    measures = (unit for unit in first_side.range_units(first) if unit.dimension != CURRENCY)
    units = product(measures, second_side.range_units(second))
    return _converts(first, first_side, second, units)


def _is_converted_silently(
    first: Quantity, first_side: SideQuantities, second: Quantity, second_side: SideQuantities
) -> bool:
    """Return True if the second quantity is the first in the usual other unit, which it omits.

    The unit may also be written in a way that CLDR lacks, so that a speed seems to be a length.
    """
    named = {unit.dimension for unit in second_side.units(second)}
    units = (
        (unit, UNITS[name])
        for unit in first_side.range_units(first)
        if not named or (unit.dimension == "speed" and "speed" not in named)
        for name in _USUAL_CONVERSIONS.get(unit.name, ())
    )
    return _converts(first, first_side, second, units)


def _converts(
    quantity: Quantity,
    side: SideQuantities,
    result: Quantity,
    units: Iterable[tuple[MeasureUnit, MeasureUnit]],
) -> bool:
    """Return True if a quantity gives the result under any of these changes of unit."""
    return any(
        is_conversion(amount, unit, float(value), new_unit)
        for (unit, new_unit), value in product(units, result.values)
        if can_convert(unit, new_unit)
        for amount in _amounts(quantity, side, unit)
    )


def _amounts(quantity: Quantity, side: SideQuantities, unit: MeasureUnit) -> list[float]:
    """Return a quantity's values, also with its neighbour's added as in '5 feet 10 inches'."""
    amounts = [float(value) for value in quantity.values]
    start, end = side.span_with_unit(quantity)
    inches = {UNITS["inch"]} if unit.name == "foot" else set()  # They go unsaid in '6 foot 6'.
    for neighbour in side.all:
        other_start, other_end = side.span_with_unit(neighbour)
        if 0 <= max(other_start - end, start - other_end) <= _MAX_COMPOUND_GAP:
            amounts += [
                float(value) + convert(float(added), other_unit, unit)
                for value, added in product(quantity.values, neighbour.values)
                for other_unit in side.units(neighbour) or inches
                if other_unit.dimension == unit.dimension and unit.size
            ]
    return amounts


def _is_same_hour(
    first: Quantity, first_side: SideQuantities, second: Quantity, second_side: SideQuantities
) -> bool:
    """Return True if the second quantity is the first on the 24-hour clock, as 15 is 3 pm."""
    hours = {hour for hour in _hours(first) if 1 <= hour <= 12}
    matched = {hour for hour in hours if _hours(second) & {hour + 12, (hour + 12) % 24}}
    if not matched:
        return False
    if halves := day_halves(first, first_side):
        return True in halves or 12 in matched
    units = first_side.units(first) | second_side.units(second)
    if any(unit.dimension != DURATION for unit in units):
        return False
    return (
        UNITS["hour"] in units
        or first.kind == "words"
        or any(_has_minutes(*hour) for hour in ((first, first_side), (second, second_side)))
        or first_side.folded.startswith(" o'clock", first.end)
        or _are_in_same_hours(first, first_side, second, second_side)
    )


def _are_in_same_hours(
    first: Quantity, first_side: SideQuantities, second: Quantity, second_side: SideQuantities
) -> bool:
    """Return True if two numbers are in one range of hours, on the 12-hour and the 24-hour clock.

    A range is taken for hours if it falls, as 9-5 does, if both its ends are 12 more on the other
    side, or if its text names a weekday.
    """
    has_weekday = any(quantity.kind == "weekday" for quantity in first_side.in_words)
    ranges = product(_ranges_of_hours(first, first_side), _ranges_of_hours(second, second_side))
    return any(
        (start - other_start) % 12 == (end - other_end) % 12 == 0
        and (start >= end or start != other_start or has_weekday)
        for (start, end), (other_start, other_end) in ranges
    )


def _ranges_of_hours(quantity: Quantity, side: SideQuantities) -> list[tuple[int, int]]:
    """Return the two ends of each range that may be of hours, and that a quantity is an end of."""
    return [
        (int(hours[1]), int(hours[2]))
        for hours in _RANGE_OF_HOURS.finditer(side.text)
        if quantity.start in (hours.start(1), hours.start(2))
    ]


def _is_hour_from_six(
    first: Quantity, first_side: SideQuantities, second: Quantity, second_side: SideQuantities
) -> bool:
    """Return True if the second quantity is the first as an hour that is counted from six."""
    if base_language(second_side.language) not in _HOURS_FROM_SIX:
        return False
    shifts = {(hour - other) % 12 for hour, other in product(_hours(first), _hours(second))}
    is_time = _has_minutes(first, first_side) or bool(day_halves(first, first_side))
    return 6 in shifts and (is_time or first.kind == "words")


def _hours(quantity: Quantity) -> set[int]:
    """Return the hours that a quantity may be, as 10.30 may be 10."""
    is_number = quantity.kind in ("digits", "words", "ordinal")
    return {int(value) for value in quantity.values if is_number and 0 <= value < 25}


def _has_minutes(quantity: Quantity, side: SideQuantities) -> bool:
    """Return True if a number is the hour of a time such as 10:30 or 10.30."""
    return any(_MINUTES.match(side.text, quantity.start + length) for length in (1, 2))


def day_halves(quantity: Quantity, side: SideQuantities) -> set[bool]:
    """Return what the words near a number say of it as an hour: True is after noon."""
    return halves_of_day(side.folded, quantity.start, quantity.end, side.language)


def _is_same_year(
    first: Quantity, first_side: SideQuantities, second: Quantity, second_side: SideQuantities
) -> bool:
    """Return True if the second quantity is the first as a short year, or as a century."""
    years = {value for value in first.values if 1000 <= value < 2100}
    if not years or first.kind != "digits":
        return False
    if second.whole or _SHORT_YEAR_PREFIX.match(second_side.text[second.start - 1 : second.start]):
        return any(year % 100 in second.values for year in years)
    is_round = all(year % 100 == 0 for year in years)
    is_century = is_round and any(year // 100 + 1 in second.values for year in years)
    is_decade = any(year % 10 == 0 and year % 100 in second.values for year in years)
    return is_century or is_decade


def _has_unknown_scale(
    first: Quantity, first_side: SideQuantities, second: Quantity, second_side: SideQuantities
) -> bool:
    """Return True if the first is '3 million', and the second is 3 with a word unknown here."""
    if not first.is_scaled or second.is_scaled or second.kind != "digits":
        return False
    digits = set(map(significant_digits, first.values))
    if digits.isdisjoint(map(significant_digits, second.values)):
        return False
    if not scale_words(second_side.language):
        return True
    unit_start, unit_end = second_side.span_with_unit(second)
    return any(
        second_side.text[end - 1].isalpha() and not unit_start <= end - 1 < unit_end
        for _, end in first_side.partners(first.span)
    )
