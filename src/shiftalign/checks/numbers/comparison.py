"""Compare the quantities of a source and its target, and put the differences into words."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import product

from shiftalign.checks.aligned_row import SIDE_NAMES, AlignedRow
from shiftalign.checks.finding import Finding, Severity
from shiftalign.checks.numbers.calendars import converted_spans
from shiftalign.checks.numbers.dates import halves_of_day
from shiftalign.checks.numbers.equivalents import day_halves, have_same_value, is_restated
from shiftalign.checks.numbers.numerals import can_spell, is_spelled_in
from shiftalign.checks.numbers.order import Match, count_same_thing, find_reversed_dates, find_swaps
from shiftalign.checks.numbers.quantities import Quantity, SideQuantities
from shiftalign.checks.numbers.units import CURRENCY, DURATION, UNITS, units_clash
from shiftalign.checks.numbers.wording import describe_difference, quote_spans
from shiftalign.text.numbers import read_digits, unmatched_numbers

_OFTEN_IMPLIED = {0, 1}  # A translation may say 'no' or 'a' for these.
_MAX_NUMBERS = 40  # A judgement. Past it, as in a table, only the digits are compared.
_MAX_PARTICLE_BYTES = 3  # A judgement. So short a word, such as 'for', is no part of a number.
_DIGIT = re.compile(r"\d")
_JOINED_BY_SLASH = re.compile(r"(?<![\d/])\d{1,3}(?:/\d{1,3})+(?![\d/])")  # A year makes it a date.


def find_number_errors(pair: AlignedRow) -> list[Finding]:
    """Report the numbers, units and dates that the target changes, swaps, loses or adds."""
    if any(map(_has_many_numbers, pair.prose)):
        return _compare_digits_only(pair)
    source, target = SideQuantities(pair, 0), SideQuantities(pair, 1)
    if not source.has_digits and not target.has_digits and not any(map(_says_much, source.all)):
        return []
    return list(dict.fromkeys(_NumberComparison(source, target).findings()))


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


def _says_much(quantity: Quantity) -> bool:
    """Return False for 0 and 1, which are also articles and pronouns."""
    return quantity.kind in ("month", "weekday") or not quantity.values <= _OFTEN_IMPLIED


def _are_opposite(first: Quantity, second: Quantity) -> bool:
    """Return True if two quantities differ only in their sign."""
    return any(-value in second.values for value in first.values)


def _is_next_rank(first: Quantity, second: Quantity) -> bool:
    """Return True for ordinals that differ by one, as floors do from one country to another."""
    differences = {abs(one - other) for one, other in product(first.values, second.values)}
    return "ordinal" in (first.kind, second.kind) and 1 in differences


def _is_share_for_amount(
    first: Quantity, first_side: SideQuantities, second: Quantity, second_side: SideQuantities
) -> bool:
    """Return True if the first quantity is a percentage, and the second has another unit."""
    is_amount = bool(second_side.units(second)) and not second_side.is_share(second)
    has_same_unit = not first_side.units(first).isdisjoint(second_side.units(second))
    return is_amount and not has_same_unit and _says_much(first) and first_side.is_share(first)


class _NumberComparison:
    """Matches the quantities of two sides one to one, and judges those that are left over."""

    def __init__(self, source: SideQuantities, target: SideQuantities) -> None:
        self.source, self.target = self.sides = source, target
        self.pair = source.pair
        self.matches: list[Match] = []
        self.unmatched = [list(source.all), list(target.all)]
        self._match()
        self.unmatched = [self._split_unmatched(0), self._split_unmatched(1)]
        self._match()

    def _match(self) -> None:
        """Move quantities of the same value from `unmatched` to `matches`, like kinds first."""
        sources, targets = self.unmatched
        for needs_same_kind in (True, False):
            for quantity in list(sources):
                for rival in targets:
                    is_wanted = rival.kind == quantity.kind or not needs_same_kind
                    if is_wanted and (
                        have_same_value(quantity, rival) or self._is_same_text(quantity, rival)
                    ):
                        self.matches.append((quantity, rival))
                        sources.remove(quantity)
                        targets.remove(rival)
                        break

    def _is_same_text(self, quantity: Quantity, rival: Quantity) -> bool:
        """Return True for a version number or a date that both sides write alike."""
        if quantity.values:
            return False
        return self.source.text[slice(*quantity.span)] == self.target.text[slice(*rival.span)]

    def _split_unmatched(self, side: int) -> list[Quantity]:
        """Return a side's unmatched quantities, with each date or time split into its parts.

        A number stays whole if the other side has a like one, because 1.5 is not 5.1.
        """
        this_side, other = self.sides[side], self.sides[1 - side]
        rivals = [other.parts(rival) for rival in self.unmatched[1 - side]]
        rival_sizes = {len(parts) for parts in rivals if (parts[0].whole or parts[0]).values}
        rival_values = {value for parts in rivals for part in parts for value in part.values}
        split = []
        for quantity in self.unmatched[side]:
            parts = this_side.parts(quantity)
            shares_part = any(part.values & rival_values for part in parts)
            is_one_number = quantity.is_scaled or len(parts) in rival_sizes or not shares_part
            split += [quantity] if quantity.values and is_one_number else parts
        return split

    def findings(self) -> Iterator[Finding]:
        """Yield a finding for each difference."""
        yield from list(self._misplaced()) or self._changed_units()
        self.unmatched = [self._unexplained(side) for side in (0, 1)]
        yield from self._linked_differences()
        yield from self._unpaired(
            [
                [number for number in self._new_digits(side) if not self._is_said(number, side)]
                for side in (0, 1)
            ]
        )

    def _misplaced(self) -> Iterator[Finding]:
        """Yield a finding for each two numbers that have changed places."""
        for first, second in find_swaps(self.matches, self.source, self.target):
            source_spans, target_spans = (
                tuple(sorted((first[side].span, second[side].span))) for side in (0, 1)
            )
            message = f"The target swaps the numbers {quote_spans(self.pair, 0, source_spans)}."
            yield Finding("number", "error", message, source_spans, target_spans)
        for source_span, target_span in find_reversed_dates(self.source, self.target):
            advice = "Its day and month are the wrong way round."
            yield describe_difference(
                self.pair, "date", "error", [source_span], [target_span], advice
            )

    def _changed_units(self) -> Iterator[Finding]:
        """Yield a finding for each number that is kept, with another unit or half of the day."""
        source, target = self.sides
        for quantity, rival in self.matches:
            if quantity.kind != "digits" and not _says_much(quantity):
                continue
            if self._has_other_unit(quantity, 0) and self._has_other_unit(rival, 1):
                are_digits = quantity.kind == rival.kind == "digits"
                if are_digits or source.is_linked(quantity.span, rival.span):
                    spans = [source.span_with_unit(quantity)], [target.span_with_unit(rival)]
                    yield describe_difference(self.pair, "unit", "error", *spans)
            elif (
                quantity.kind == rival.kind == "digits"
                and 1 <= max(quantity.values, default=0) < 12
            ):
                halves = day_halves(quantity, source)
                if len(halves) == 1 and day_halves(rival, target) == {not min(halves)}:
                    time = quote_spans(self.pair, 0, [quantity.span])
                    message = f"The time {time} is before noon on one side, and after on the other."
                    # With both halves in the text, a word may belong to another time.
                    is_sure = (
                        halves_of_day(source.folded, 0, len(source.text), source.language) == halves
                    )
                    severity: Severity = "error" if is_sure else "warning"
                    yield Finding("date", severity, message, (quantity.span,), (rival.span,))

    def _has_other_unit(self, quantity: Quantity, side: int) -> bool:
        """Return True if the other side has this number only with a unit that cannot be its own."""
        this_side, other = self.sides[side], self.sides[1 - side]
        rivals = [rival for rival in other.all if have_same_value(quantity, rival)]
        return bool(rivals) and all(
            units_clash(this_side.units(quantity), other.units(rival))
            or _is_share_for_amount(quantity, this_side, rival, other)
            or _is_share_for_amount(rival, other, quantity, this_side)
            for rival in rivals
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
            or (rivals and _says_much(quantity))  # Words are never called lost.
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
        spans = tuple(dict.fromkeys(number.span for number in numbers[side] if _says_much(number)))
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
