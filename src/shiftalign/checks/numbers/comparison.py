"""Compare the quantities of a source and its target, and put the differences into words."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import product

from shiftalign.checks.aligned_row import SIDE_NAMES, AlignedRow
from shiftalign.checks.finding import Finding, Severity
from shiftalign.checks.numbers.calendars import converted_spans
from shiftalign.checks.numbers.equivalents import have_same_value, is_restated
from shiftalign.checks.numbers.kept_numbers import find_changed_units, find_misplaced
from shiftalign.checks.numbers.matching import QuantityMatching
from shiftalign.checks.numbers.numerals import can_spell, is_spelled_in
from shiftalign.checks.numbers.order import count_same_thing
from shiftalign.checks.numbers.quantities import Quantity, SideQuantities
from shiftalign.checks.numbers.units import CURRENCY, DURATION, UNITS, units_clash
from shiftalign.checks.numbers.wording import describe_difference, quote_spans
from shiftalign.text.numbers import read_digits, unmatched_numbers

_MAX_NUMBERS = 40  # A judgement. Past it, as in a table, only the digits are compared.
_MAX_PARTICLE_BYTES = 3  # A judgement. So short a word, such as 'for', is no part of a number.
_DIGIT = re.compile(r"\d")
_JOINED_BY_SLASH = re.compile(r"(?<![\d/])\d{1,3}(?:/\d{1,3})+(?![\d/])")  # A year makes it a date.


def find_number_errors(pair: AlignedRow) -> list[Finding]:
    """Report the numbers, units and dates that the target changes, swaps, loses or adds."""
    if any(map(_has_many_numbers, pair.prose)):
        return _compare_digits_only(pair)
    source, target = SideQuantities(pair, 0), SideQuantities(pair, 1)
    has_digits = source.has_digits or target.has_digits
    if not has_digits and not any(quantity.says_much for quantity in source.in_words):
        return []
    matching = QuantityMatching(source, target)
    of_matches = list(find_misplaced(matching)) or find_changed_units(matching)
    return list(dict.fromkeys([*of_matches, *_NumberComparison(matching).findings()]))


def _has_many_numbers(text: str) -> bool:
    """Return True if a text has too many numbers to compare one by one."""
    return len(_DIGIT.findall(text)) > _MAX_NUMBERS and len(read_digits(text)) > _MAX_NUMBERS


def _compare_digits_only(pair: AlignedRow) -> list[Finding]:
    """Report the numbers of a long table or list if each side has some that the other lacks."""
    source_spans, target_spans = (
        [(number.start, number.end) for number in numbers]
        for numbers in unmatched_numbers(*pair.prose)
    )
    if not source_spans or not target_spans:
        return []
    return [describe_difference(pair, "number", "error", source_spans, target_spans)]


def _are_opposite(first: Quantity, second: Quantity) -> bool:
    """Return True if two quantities differ only in their sign."""
    return any(-value in second.values for value in first.values)


def _is_next_rank(first: Quantity, second: Quantity) -> bool:
    """Return True for ordinals that differ by one, as floors do from one country to another."""
    differences = {abs(one - other) for one, other in product(first.values, second.values)}
    return "ordinal" in (first.kind, second.kind) and 1 in differences


class _NumberComparison:
    """Judges the quantities of two sides that are left over once the rest are matched."""

    def __init__(self, matching: QuantityMatching) -> None:
        self.source, self.target = self.sides = matching.source, matching.target
        self.pair = self.source.pair
        self.matches, self.unmatched = matching.matches, matching.unmatched

    def findings(self) -> Iterator[Finding]:
        """Yield a finding for each difference."""
        if not any(self.unmatched):
            return
        self.unmatched = [self._unexplained(side) for side in (0, 1)]
        yield from self._linked_differences()
        yield from self._unpaired(
            [
                [number for number in self._new_digits(side) if not self._is_said(number, side)]
                for side in (0, 1)
            ]
        )

    def _unexplained(self, side: int) -> list[Quantity]:
        """Return a side's unmatched quantities, less those that the other side restates."""
        this_side, other = self.sides[side], self.sides[1 - side]
        rivals = self.unmatched[1 - side]
        converted = converted_spans(this_side, other) if rivals and self.unmatched[side] else set()
        return [
            quantity
            for quantity in self.unmatched[side]
            if quantity.kind == "digits"
            or (rivals and quantity.says_much)  # Words are never called lost.
            if quantity.span not in converted and not self._is_zero_minutes(quantity)
            if self._is_repeat(quantity, side)
            or not is_restated(quantity, this_side, other, rivals)
        ]

    @staticmethod
    def _is_zero_minutes(quantity: Quantity) -> bool:
        """Return True for the 00 of 10:00."""
        return quantity.values <= {0} and quantity.end - quantity.start == 2

    def _is_repeat(self, quantity: Quantity, side: int) -> bool:
        """Return True if the other side has this value too, though less often."""
        return any(have_same_value(quantity, match[1 - side]) for match in self.matches)

    def _linked_differences(self) -> Iterator[Finding]:
        """Yield a finding for each two unmatched quantities that are linked, and remove them."""
        sources, targets = self.unmatched
        for correspond in (_are_opposite, self._are_linked, self._count_same_thing):
            for quantity, rival in product(list(sources), list(targets)):
                are_free = quantity in sources and rival in targets
                are_repeats = self._is_repeat(quantity, 0) and self._is_repeat(rival, 1)
                if are_free and not are_repeats and correspond(quantity, rival):
                    yield from self._judge_difference(quantity, rival)
                    sources.remove(quantity)
                    targets.remove(rival)

    def _are_linked(self, quantity: Quantity, rival: Quantity) -> bool:
        """Return True if a quantity of the source is linked to one of the target."""
        return self.source.is_linked(quantity.span, rival.span)

    def _count_same_thing(self, quantity: Quantity, rival: Quantity) -> bool:
        """Return True if two quantities share a unit, or if the words beside them are linked."""
        units = self.source.units(quantity) & self.target.units(rival)
        shares_unit = bool(units - {UNITS["hour"]})  # Languages tell the time in different ways.
        return shares_unit or count_same_thing((quantity, rival), self.source, self.target)

    def _judge_difference(self, quantity: Quantity, rival: Quantity) -> Iterator[Finding]:
        """Yield a finding for two quantities that stand for each other, but differ in value."""
        source, target = self.sides
        kinds = {quantity.kind, rival.kind}
        check, is_sure, advice = "number", kinds == {"digits"}, ""
        spans = [quantity.span], [rival.span]
        if kinds & {"month", "weekday"}:
            if len(kinds) > 1 and kinds != {"month", "digits"}:
                return
            check, is_sure = "date", max(quantity.values | rival.values) <= 12
        elif _are_opposite(quantity, rival):
            yield from self._changed_sign(quantity, rival)
            return
        elif units_clash(source.units(quantity), target.units(rival)):
            dimensions = {unit.dimension for unit in source.units(quantity)}
            check, advice = "unit", "Check the conversion."
            is_sure &= dimensions.isdisjoint({CURRENCY, DURATION})
            spans = [source.span_with_unit(quantity)], [target.span_with_unit(rival)]
        elif not is_sure:
            if not self._is_read_whole(quantity, rival):
                return
            is_sure = self._count_same_thing(quantity, rival) and not _is_next_rank(quantity, rival)
        yield describe_difference(
            self.pair, check, "error" if is_sure else "warning", *spans, advice
        )

    def _is_read_whole(self, quantity: Quantity, rival: Quantity) -> bool:
        """Return False if a number is linked to more words than were read, as in 'two dozen'."""
        for number, other, side in ((quantity, rival, 0), (rival, quantity, 1)):
            start, end = self.sides[1 - side].span_with_unit(other)
            text = self.sides[1 - side].text
            for word_start, word_end in self.sides[side].partners(number.span):
                is_beside = 0 <= max(word_start - end, start - word_end) <= 1
                if is_beside and len(text[word_start:word_end].encode()) > _MAX_PARTICLE_BYTES:
                    return False
        return True

    def _changed_sign(self, quantity: Quantity, rival: Quantity) -> Iterator[Finding]:
        """Yield a finding for a minus sign that only one side has, unless a word stands for it."""
        side = int(max(rival.values) < 0)
        this_side, other = self.sides[side], self.sides[1 - side]
        spans = [quantity.span, rival.span]
        start, end = spans[side]
        sign = max(this_side.text.rfind(char, 0, start) for char in "-−")
        spans[side] = max(sign, 0), end
        is_word = any(
            other.text[start].isalpha() for start, _ in this_side.partners((sign, sign + 1))
        )
        if is_word or is_spelled_in(Decimal(0), other.folded, other.language):
            return
        negative = quote_spans(self.pair, side, [spans[side]])
        message = f"The {SIDE_NAMES[1 - side]} lacks the minus sign of {negative}."
        may_be_dash = (sign == 0 or side == 1) and not this_side.units((quantity, rival)[side])
        yield Finding(
            "number", "warning" if may_be_dash else "error", message, (spans[0],), (spans[1],)
        )

    def _new_digits(self, side: int) -> list[Quantity]:
        """Return a side's unmatched numbers in digits whose values the other side lacks."""
        return [
            quantity
            for quantity in self.unmatched[side]
            if quantity.kind == "digits" and not self._is_repeat(quantity, side)
        ]

    def _is_said(self, quantity: Quantity, side: int) -> bool:
        """Return True if a number is best linked to a word with no digits, as 12 is to 'dozen'."""
        partners = self.sides[side].partners(quantity.span)
        taken = {match[1 - side].span for match in self.matches}
        is_free = partners and partners[0] not in taken
        word = self.sides[1 - side].text[slice(*partners[0])] if is_free else ""
        return any(map(str.isalpha, word)) and not any(map(str.isdecimal, word))

    def _may_be_idiom(self, span: tuple[int, int]) -> bool:
        """Return True for a part of the likes of 24/7, if the target has only words for it all."""
        for joined in _JOINED_BY_SLASH.finditer(self.source.text):
            if joined.start() <= span[0] < joined.end():
                parts = [part for part in self.source.all if part.start in range(*joined.span())]
                source_words, target_words = map(self.pair.prose_words, (0, 1))
                has_words_instead = len(target_words) > len(source_words) or any(
                    self._is_said(part, 0) for part in parts
                )
                return has_words_instead and not any(self._is_repeat(part, 0) for part in parts)
        return False

    def _unpaired(self, numbers: list[list[Quantity]]) -> Iterator[Finding]:
        """Yield a finding for the numbers in digits that are left on one side or on both."""
        if all(numbers):
            if len(numbers[0]) == len(numbers[1]) == 1:
                yield from self._judge_difference(numbers[0][0], numbers[1][0])
            else:
                source_spans, target_spans = (
                    [number.span for number in listed] for listed in numbers
                )
                yield describe_difference(self.pair, "number", "error", source_spans, target_spans)
            return
        side = int(not numbers[0])
        spans = tuple(dict.fromkeys(number.span for number in numbers[side] if number.says_much))
        if spans and side:
            message = f"The target adds {quote_spans(self.pair, 1, spans)}, which the source lacks."
            yield Finding("number", "warning", message, target_spans=spans)
        elif spans:
            # Without rules for the target's language, the number may be there in words.
            is_sure = can_spell(self.target.language) and not all(map(self._may_be_idiom, spans))
            severity: Severity = "error" if is_sure else "warning"
            yield Finding(
                "number", severity, f"The target lacks {quote_spans(self.pair, 0, spans)}.", spans
            )
