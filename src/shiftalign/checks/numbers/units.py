"""Read the unit or currency of a number in any language of CLDR, and convert between units."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

from shiftalign.checks.numbers.cldr import PhraseTable, fold, format_each, words_around_number
from shiftalign.text.languages import cldr_locales

CURRENCY, DURATION, SHARE, TEMPERATURE = "currency", "duration", "share", "temperature"

# Each unit has its name in CLDR, and its size in the base unit of its dimension.
_SIZES: dict[str, dict[str, float]] = {
    "length": {
        **{"kilometer": 1e3, "meter": 1, "centimeter": 0.01, "millimeter": 1e-3},
        **{"micrometer": 1e-6, "nanometer": 1e-9, "nautical-mile": 1852, "mile": 1609.344},
        **{"yard": 0.9144, "foot": 0.3048, "inch": 0.0254},
    },
    "area": {
        **{"square-kilometer": 1e6, "hectare": 1e4, "square-meter": 1, "square-centimeter": 1e-4},
        **{"square-mile": 2589988, "acre": 4046.86, "square-foot": 0.092903},
    },
    "volume": {
        **{"cubic-meter": 1e3, "liter": 1, "deciliter": 0.1, "centiliter": 0.01},
        **{"milliliter": 1e-3, "gallon": 3.78541, "gallon-imperial": 4.54609, "pint": 0.473176},
        **{"fluid-ounce": 0.0295735, "cup": 0.236588, "tablespoon": 0.0148, "teaspoon": 0.00493},
    },
    "mass": {
        **{"tonne": 1e6, "kilogram": 1e3, "gram": 1, "milligram": 1e-3, "microgram": 1e-6},
        **{"ton": 907185, "stone": 6350.29, "pound": 453.592, "ounce": 28.3495},
    },
    "speed": {"kilometer-per-hour": 1, "meter-per-second": 3.6, "mile-per-hour": 1.609344},
    DURATION: {
        **{"millisecond": 1e-3, "second": 1, "minute": 60, "hour": 3600, "day": 86400},
        **{"week": 604800, "month": 2629800, "year": 31557600},
        **{"decade": 315576000, "century": 3155760000},
    },
    "data": {
        **{"terabyte": 1e12, "gigabyte": 1e9, "megabyte": 1e6, "kilobyte": 1e3, "byte": 1},
        **{"gigabit": 1.25e8, "megabit": 1.25e5, "kilobit": 125, "bit": 0.125},
    },
    "power": {"gigawatt": 1e9, "megawatt": 1e6, "kilowatt": 1e3, "watt": 1, "horsepower": 745.7},
    "energy": {"kilojoule": 1e3, "joule": 1, "kilocalorie": 4184, "kilowatt-hour": 3.6e6},
    "frequency": {"gigahertz": 1e9, "megahertz": 1e6, "kilohertz": 1e3, "hertz": 1},
    "pressure": {
        **{"megapascal": 1e6, "bar": 1e5, "kilopascal": 1e3, "hectopascal": 100, "millibar": 100},
        "pound-force-per-square-inch": 6894.76,
    },
    "electricity": {"ampere": 1, "milliampere": 1e-3},
    SHARE: {"percent": 0.01, "permille": 1e-3},
    TEMPERATURE: {"celsius": 1, "fahrenheit": 5 / 9},
}
_OTHER_SYMBOLS = {  # These are in international use, but not in CLDR's English.
    "celsius": ("℃", "° C", "ºC"),
    "fahrenheit": ("℉", "° F", "ºF"),
    "microgram": ("µg", "mcg"),
    "milliliter": ("ml",),
    "liter": ("l",),
    "kilobyte": ("KB",),
    "hour": ("h",),
    "second": ("s",),
    "percent": ("％",),
}
_FREEZING_FAHRENHEIT = 32
_COUNTS = (1, 2, 5, 1.5, 21)  # These bring out the plural forms of a name.
_MIN_NAME_BYTES = 3
_MAX_PREFIX_LENGTH = 12
_SPACES = re.compile(r"[\s-]?\s?")
_LINKING_WORD = re.compile(
    r"\s[^\W\d]{1,2}[\s'’]"
)  # An example is 'de' in '3 millions de dollars'.
# These are judgements. A yard is often translated as a metre, and a conversion is rounded.
_MAX_SAME_UNIT_RATIO = 1.25
_MAX_ROUNDING_ERROR = 0.1
_MAX_TEMPERATURE_ERROR = 0.04


class MeasureUnit(NamedTuple):
    """A unit of measure, or a currency."""

    dimension: str
    name: str
    """Its name in CLDR, such as 'mile' or 'USD'."""
    size: float = 0.0
    """Its size in the base unit of its dimension. It is 0 for a currency."""


UNITS = {
    name: MeasureUnit(dimension, name, size)
    for dimension, sizes in _SIZES.items()
    for name, size in sizes.items()
}


@cache
def _currencies() -> list[MeasureUnit]:
    """Return the currencies that some country still uses."""
    from babel.core import get_global

    histories = get_global("territory_currencies").values()
    codes = {
        code for rows in histories for code, _, end, is_tender in rows if is_tender and not end
    }
    return [MeasureUnit(CURRENCY, code) for code in sorted(codes)]


@cache
def _phrases(locale: str, width: str) -> list[tuple[str, MeasureUnit]]:
    """Return how a locale writes each unit and currency at one of ICU's widths."""

    def words(skeleton: str) -> set[str]:
        """Return the forms of the unit that an ICU number skeleton names."""
        pattern = f"{{x,number,::{skeleton} unit-width-{width} .#}}"
        return words_around_number(pattern, locale, _COUNTS)

    phrases = [(word, unit) for unit in UNITS.values() for word in words(f"unit/{unit.name}")]
    for scale in _SIZES[TEMPERATURE]:  # Plain degrees may be of either scale.
        phrases += [(word, UNITS[scale]) for word in words("unit/degree")]
    for currency in _currencies():
        phrases += [(word, currency) for word in words(f"currency/{currency.name}")]
    return phrases


def _symbol_entries(locales: Collection[str]) -> Iterator[tuple[str, MeasureUnit]]:
    """Yield the international symbols of units and currencies, and those of these locales."""
    yield from ((currency.name, currency) for currency in _currencies())
    for name, spellings in _OTHER_SYMBOLS.items():
        yield from ((symbol, UNITS[name]) for symbol in spellings)
    for locale in ("en", *locales):
        for width in ("short", "narrow"):
            for symbol, unit in _phrases(locale, width):
                # A narrow symbol such as y for a year is too often a word.
                if width == "short" or not symbol.isalpha() or len(symbol) > 1:
                    yield symbol, unit


def _name_entries(locales: Collection[str]) -> Iterator[tuple[str, MeasureUnit]]:
    """Yield the folded names of units and currencies, with 'dollars' for 'US dollars' too."""
    for locale in locales:
        names = [(fold(name), unit) for name, unit in _phrases(locale, "full-name")]
        currencies = [(name.split(), unit) for name, unit in names if unit.dimension == CURRENCY]
        # The noun comes first or last. It is the word that most names share, such as 'dollar'.
        ends = Counter((index, words[index]) for words, _ in currencies for index in (0, -1))
        noun = max(ends, key=ends.__getitem__)[0]
        names += [(words[noun], unit) for words, unit in currencies]
        yield from (entry for entry in names if len(entry[0].encode()) >= _MIN_NAME_BYTES)


@cache
def unit_tables(language: str) -> tuple[PhraseTable[MeasureUnit], PhraseTable[MeasureUnit]]:
    """Return a language's symbols, in which case matters, and its names."""
    locales = cldr_locales(language)
    return PhraseTable(_symbol_entries(locales)), PhraseTable(_name_entries(locales), True)


def unit_after(text: str, folded: str, end: int, language: str) -> tuple[set[MeasureUnit], int]:
    """Return the units that the word after a number may be, and where that word ends."""
    symbols, names = unit_tables(language)
    spaces = _SPACES.match(text, end)
    start = spaces.end() if spaces else end
    matches = [symbols.match(text, start), names.match(folded, start)]
    if linking_word := _LINKING_WORD.match(text, end):
        units, unit_end = names.match(folded, linking_word.end())
        if not matches[0][0]:
            matches.append(({unit for unit in units if unit.dimension == CURRENCY}, unit_end))
    unit_end = max((match_end for units, match_end in matches if units), default=end)
    return {
        unit for units, match_end in matches if match_end == unit_end for unit in units
    }, unit_end


@cache
def names_unit_first(language: str) -> bool:
    """Return True if a language puts a unit's name before its number, as Swahili does."""
    pattern = "{x,number,::unit/kilometer unit-width-full-name}"
    return any(format_each(pattern, locale, [5])[0][-1] == "5" for locale in cldr_locales(language))


def unit_before(folded: str, start: int, language: str) -> tuple[set[MeasureUnit], int]:
    """Return the units that the name before a number may be, and where it starts."""
    units, name_start = unit_tables(language)[1].match_before(folded, start - 1, _MAX_PREFIX_LENGTH)
    return units, name_start if units else start


def currency_before(text: str, start: int, language: str) -> tuple[set[MeasureUnit], int]:
    """Return the currencies that the symbol before a number may be, and where it starts."""
    end = start - text[start - 1 : start].isspace()
    units, symbol_start = unit_tables(language)[0].match_before(text, end, _MAX_PREFIX_LENGTH)
    currencies = {unit for unit in units if unit.dimension == CURRENCY}
    return currencies, symbol_start if currencies else start


def units_clash(first: Collection[MeasureUnit], second: Collection[MeasureUnit]) -> bool:
    """Return True if two words measure the same thing, but cannot be the same unit."""
    if not set(first).isdisjoint(second):
        return False
    rivals = [(one, other) for one in first for other in second if one.dimension == other.dimension]
    return bool(rivals) and not any(_is_about_same(one, other) for one, other in rivals)


def _is_about_same(first: MeasureUnit, second: MeasureUnit) -> bool:
    """Return True for one unit, or for two of nearly the same size, such as a ton and a tonne."""
    smaller, larger = sorted((first.size, second.size))
    return first == second or larger < smaller * _MAX_SAME_UNIT_RATIO


def convert(amount: float, unit: MeasureUnit, new_unit: MeasureUnit) -> float:
    """Return an amount in another unit of the same dimension, which is not a currency."""
    if unit.name == "fahrenheit":
        amount -= _FREEZING_FAHRENHEIT
    converted = amount * unit.size / new_unit.size
    return converted + _FREEZING_FAHRENHEIT * (new_unit.name == "fahrenheit")


def can_convert(unit: MeasureUnit, new_unit: MeasureUnit) -> bool:
    """Return True for two different units of one dimension, unless they are currencies."""
    return unit != new_unit and unit.dimension == new_unit.dimension != CURRENCY


def is_conversion(amount: float, unit: MeasureUnit, result: float, new_unit: MeasureUnit) -> bool:
    """Return True if `result` is the amount in another unit, as a translator might round it."""
    if not can_convert(unit, new_unit):
        return False
    exact = convert(amount, unit, new_unit)
    error = abs(exact - result)
    if unit.dimension == TEMPERATURE:
        is_difference = abs(amount * unit.size / new_unit.size - result) <= 1
        return is_difference or error <= max(1, _MAX_TEMPERATURE_ERROR * abs(exact))
    if round(math.log10(unit.size / new_unit.size), 6).is_integer() and unit.dimension != "data":
        return math.isclose(exact, result)  # Moving the decimal point needs no rounding.
    is_nearest_whole = result == round(exact) and unit.dimension != DURATION
    return is_nearest_whole or error <= _MAX_ROUNDING_ERROR * max(abs(exact), abs(result))
