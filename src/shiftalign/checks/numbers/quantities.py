"""Read what one side of a pair counts, measures and dates, in digits or in words."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import compress
from operator import itemgetter
from typing import Literal

from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.checks.numbers.cldr import fold
from shiftalign.checks.numbers.dates import date_names, short_date_names
from shiftalign.checks.numbers.numerals import (
    ordinal_words,
    read_number_words,
    scale_words,
)
from shiftalign.checks.numbers.screening import quantity_starts
from shiftalign.checks.numbers.units import (
    SHARE,
    MeasureUnit,
    currency_before,
    names_unit_first,
    unit_after,
    unit_before,
)
from shiftalign.text.numbers import Number, digit_groups, guess_scale, read_digits

# These are judgements.
_MIN_LINK_PROBABILITY = 0.2
_MAX_RANGE_GAP = 7  # This many characters may stand between the numbers of '3 to 5 million'.
_MAX_SCALE_WORD_LENGTH = 12
_MAX_SCALE_WORDS = 3
_MAX_WORDS_READ = 60

_OFTEN_IMPLIED = {0, 1}  # A translation may say 'no' or 'a' for these.
_DIGIT = re.compile(r"\d")
_NO_UNIT = re.compile(r"(?<=0)['’]?s\b|(?<=1)st\b")  # These end '1990s' and '21st'.
# East Asian languages count shares in tenths. A price of 8 tenths is also 20% off.
_PARTICLE = re.compile(r" [^\W\d]{2} ")  # As in Romanian "90 de milioane".
_TENTHS = re.compile(r" ?(?:[割成할]|(?P<price>折))(?:(?P<hundredths>\d)分?)?")
_PERCENT_BEFORE = re.compile(r"(?:(?<!\d)(?<!\d\s)[%％٪]\s?|分之)$")  # As in %20 and 百分之20.


@dataclass(eq=False)
class Quantity:
    """A quantity is a number, a month or a weekday in a text, with all that it may mean."""

    kind: Literal["digits", "words", "ordinal", "month", "weekday"]
    start: int
    end: int
    """Where it ends. A word such as 'million' is part of it, and its unit is not."""
    values: frozenset[Decimal]
    """The values that it may have. A date such as 3.5.2024 has none, but has parts."""
    is_scaled: bool = False
    whole: "Quantity | None" = field(default=None, repr=False)
    """The date or the other number of which this is one group of digits."""

    @property
    def span(self) -> tuple[int, int]:
        """Return where it starts and ends, or where the number does that it is a part of."""
        return self.whole.span if self.whole else (self.start, self.end)

    @property
    def says_much(self) -> bool:
        """Return False for 0 and 1, which are also articles and pronouns."""
        return self.kind in ("month", "weekday") or not self.values <= _OFTEN_IMPLIED


class SideQuantities:
    """The quantities of one side of a pair, with their units and links."""

    def __init__(self, pair: AlignedRow, side: int) -> None:
        self.pair, self.side = pair, side
        self.text = pair.prose[side]
        self.language = pair.batch.likeliest_langs[side][pair.index]
        self.folded = fold(self.text)
        self.has_digits = _DIGIT.search(self.text) is not None
        self._range_units: dict[Quantity, set[MeasureUnit]] = {}
        self._units: dict[Quantity, tuple[set[MeasureUnit], tuple[int, int]]] = {}
        self.in_digits = self._read_all_digits()
        self.in_words = self._read_all_words()
        self.all = [*self.in_digits, *self.in_words]

    def _read_all_digits(self) -> list[Quantity]:
        """Return the numbers that are written in digits, in order."""
        quantities: list[Quantity] = []
        for number in read_digits(self.text) if self.has_digits else ():
            if quantities and number.start < quantities[-1].end:
                continue
            quantity = self._with_scale(number)
            if not quantities or not self._join(quantities[-1], quantity):
                quantities.append(quantity)
        return quantities

    def _with_scale(self, number: Number) -> Quantity:
        """Return a number as a quantity, multiplied by any words such as 'million' beside it."""
        start, end, values, _ = number
        if tenths := _TENTHS.match(self.text, end):
            return Quantity("digits", start, tenths.end(), values | _percentages(values, tenths))
        for _ in range(_MAX_SCALE_WORDS):
            factors, scale_end = self._scale_after(end)
            if not factors:
                break
            scaled = frozenset(value * factor for value in values for factor in factors)
            if end == number.end and self._is_unit(number, scale_end):
                return Quantity("digits", start, end, values | scaled)  # 5m may be either.
            values, end = scaled, scale_end
        if end == number.end:  # Some languages put the word first.
            table = scale_words(self.language)
            factors, _ = table.match_before(self.folded, start - 1, _MAX_SCALE_WORD_LENGTH)
            if not factors and (particle := _PARTICLE.match(self.text, end)):
                factors, _ = table.match(self.folded, particle.end())
            values |= {value * factor for value in values for factor in factors}
        return Quantity("digits", start, end, values, is_scaled=end > number.end)

    def _scale_after(self, offset: int) -> tuple[set[int], int]:
        """Return the factors that a word such as 'million' at an offset may mean, and its end."""
        start = len(self.folded) - len(self.folded[offset:].lstrip(" "))
        factors, end = scale_words(self.language).match(self.folded, start)
        powers, guessed_end = guess_scale(self.text, offset)
        if factors and end >= guessed_end:
            return factors, end
        return {10**power for power in powers}, guessed_end

    def _is_unit(self, number: Number, scale_end: int) -> bool:
        """Return True if what seems to scale a number may be its unit, as in '5 milligrams'."""
        if currency_before(self.text, number.start, self.language)[0]:
            return False
        return unit_after(self.text, self.folded, number.end, self.language)[1] >= scale_end

    def _join(self, first: Quantity, second: Quantity) -> bool:
        """Make one number of '2 million 300 thousand', and return True if that was done.

        In a range such as '3 to 5 million', the first number gets the second's scale as a reading.
        """
        gap = self.text[first.end : second.start]
        if not first.values or not second.values:
            return False
        if first.is_scaled and not gap.strip() and max(second.values) < min(first.values):
            first.values = frozenset(one + other for one in first.values for other in second.values)
            first.end = second.end
            return True
        if second.is_scaled and not first.is_scaled and len(gap) <= _MAX_RANGE_GAP:
            factors, _ = self._scale_after(
                read_digits(self.text[second.start :])[0].end + second.start
            )
            first.values |= {value * factor for value in first.values for factor in factors}
        return False

    def _read_all_words(self) -> list[Quantity]:
        """Return the months, the weekdays and the numbers that are written in words."""
        by_word = list(map(quantity_starts(self.language), self.pair.words_in_prose(self.side)))
        starts = [
            self.pair.offsets(self.side)[index][0] + start
            for index in compress(range(len(by_word)), by_word)
            for start in by_word[index]
        ]
        quantities: list[Quantity] = []
        for start in starts[:_MAX_WORDS_READ]:
            taken = [*self.in_digits, *quantities[-1:]]
            if not any(other.start <= start < other.end for other in taken):
                quantities += list(self._read_words(start))[:1]
        return quantities

    def _read_words(self, start: int) -> Iterator[Quantity]:
        """Yield what the words at an offset may be, the likeliest first."""
        names, end = date_names(self.language).match(self.folded, start)
        number = read_number_words(self.folded, start, self.language)
        if not names and self._is_near_digits(start):
            names, end = short_date_names(self.language).match(self.folded, start)
        if names and (number is None or end > number[1]):
            kind = min(names)[0]
            yield Quantity(kind, start, end, frozenset(Decimal(value) for _, value in names))
        ranks, end = ordinal_words(self.language).match(self.folded, start)
        if ranks and (number is None or end > number[1]):
            yield Quantity("ordinal", start, end, frozenset(map(Decimal, ranks)))
        if number:
            yield self._with_tenths(start, *number)

    def _with_tenths(self, start: int, value: Decimal, end: int) -> Quantity:
        """Return a number in words as a quantity, which is also a percentage in 三成 and 八五折."""
        second_digit = read_number_words(self.folded, end, self.language) if value < 10 else None
        if second_digit and self.text.startswith("折", second_digit[1]):
            value, end = 10 * value + second_digit[0], second_digit[1]
        values = frozenset({value})
        if tenths := _TENTHS.match(self.text, end):
            values |= _percentages(values, tenths)
        return Quantity("words", start, end, values)

    def _is_near_digits(self, start: int) -> bool:
        """Return True if digits are close to an offset, as they are to 'Mar' in '3 Mar'."""
        return self.has_digits and bool(_DIGIT.search(self.text, max(start - 2, 0), start + 6))

    def parts(self, quantity: Quantity) -> list[Quantity]:
        """Return the groups of digits in a number, such as the day, month and year of a date."""
        groups = digit_groups(self.text, quantity.start, quantity.end)
        if len(groups) < 2:
            return [quantity]
        return [Quantity("digits", *group[:3], whole=quantity) for group in groups]

    def units(self, quantity: Quantity) -> set[MeasureUnit]:
        """Return the units and currencies that a quantity may have."""
        return self._read_unit(quantity)[0]

    def is_share(self, quantity: Quantity) -> bool:
        """Return True for a percentage or the like, whichever side its sign or its word is on."""
        start, end = quantity.start, quantity.end
        units = self.units(quantity) | unit_before(self.folded, start, self.language)[0]
        return bool(
            any(unit.dimension == SHARE for unit in units)
            or _PERCENT_BEFORE.search(self.text, max(start - 2, 0), start)
            or _TENTHS.search(self.text, start, end)
        )

    def span_with_unit(self, quantity: Quantity) -> tuple[int, int]:
        """Return where a quantity starts and ends, with its unit or currency."""
        return quantity.span if quantity.whole else self._read_unit(quantity)[1]

    def _read_unit(self, quantity: Quantity) -> tuple[set[MeasureUnit], tuple[int, int]]:
        """Return a quantity's possible units, and the span of the two together."""
        if quantity not in self._units:
            start, end = quantity.start, quantity.end
            units: set[MeasureUnit] = set()
            if quantity.kind in ("digits", "words") and not _NO_UNIT.match(self.text, end):
                units, start = currency_before(self.text, start, self.language)
                if not units and names_unit_first(self.language):
                    units, start = unit_before(self.folded, start, self.language)
                elif not units:
                    units, end = unit_after(self.text, self.folded, end, self.language)
            self._units[quantity] = units, (start, end)
        return self._units[quantity]

    def range_units(self, quantity: Quantity) -> set[MeasureUnit]:
        """Return a quantity's units, or those of the next one in a range such as '3 to 5 miles'."""
        if quantity not in self._range_units:
            ends = (other for other in self.all if 0 < other.start - quantity.end <= _MAX_RANGE_GAP)
            self._range_units[quantity] = self.units(quantity).union(*map(self.units, ends))
        return self._range_units[quantity]

    def words_in(self, span: tuple[int, int]) -> range:
        """Return the indices of the words that overlap a span."""
        offsets = self.pair.offsets(self.side)
        first = bisect_right(offsets, span[0], key=itemgetter(1))
        return range(first, bisect_left(offsets, span[1], key=itemgetter(0)))

    def partners(self, span: tuple[int, int]) -> list[tuple[int, int]]:
        """Return the spans of the other side's words that a span is linked to, the surest first."""
        words, other_offsets = self.words_in(span), self.pair.offsets(1 - self.side)
        links = [
            link
            for link in self.pair.links
            if link[self.side] in words and link.probability >= _MIN_LINK_PROBABILITY
        ]
        links.sort(key=lambda link: -link.probability)
        return [other_offsets[link.source if self.side else link.target] for link in links]

    def is_linked(self, span: tuple[int, int], other_span: tuple[int, int]) -> bool:
        """Return True if a word in a span of this side is linked to one in a span of the other."""
        return any(
            start < other_span[1] and other_span[0] < end for start, end in self.partners(span)
        )


def _percentages(values: frozenset[Decimal], tenths: re.Match[str]) -> set[Decimal]:
    """Return the percentages that a number of tenths may mean, as 3割 means 30."""
    hundredths = int(tenths["hundredths"] or 0)
    shares = {value * 10 + hundredths if value <= 10 else value for value in values}
    return shares | {100 - share for share in shares if tenths["price"]}
