"""Compare the quantities of a source and its target, and put the differences into words."""

from collections.abc import Iterator
from itertools import product

from shiftalign.checks.aligned_row import SIDE_NAMES, AlignedRow
from shiftalign.checks.finding import Finding, Severity, quoted
from shiftalign.checks.numbers.equivalents import day_halves, have_same_value, is_restated
from shiftalign.checks.numbers.numerals import can_spell, is_spelled_in
from shiftalign.checks.numbers.order import Match, count_same_thing, find_reversed_dates, find_swaps
from shiftalign.checks.numbers.quantities import Quantity, SideQuantities
from shiftalign.checks.numbers.units import CURRENCY, DURATION, UNITS, units_clash

_OFTEN_IMPLIED = {0, 1}  # A translation may say 'no' or 'a' for these.
_MAX_QUANTITIES = 40  # A judgement. Past it, as in a table, only the digits are compared.
_MAX_LISTED = 5

_Span = tuple[int, int]


def find_number_errors(pair: AlignedRow) -> list[Finding]:
    """Report the numbers, units and dates that the target changes, swaps, loses or adds."""
    source, target = SideQuantities(pair, 0), SideQuantities(pair, 1)
    if not source.has_digits and not target.has_digits:
        is_worth_reading = any(_says_much(quantity) for quantity in source.in_words)
        if not is_worth_reading:
            return []
    return list(dict.fromkeys(_NumberComparison(source, target).findings()))


def _says_much(quantity: Quantity) -> bool:
    """Return False for 0 and 1, which are also articles and pronouns."""
    return quantity.kind in ("month", "weekday") or not quantity.values <= _OFTEN_IMPLIED


def _are_opposite(first: Quantity, second: Quantity) -> bool:
    """Return True if two quantities differ only in their sign."""
    return any(-value in second.values for value in first.values)


class _NumberComparison:
    """Matches the quantities of two sides one to one, and judges those that are left over."""

    def __init__(self, source: SideQuantities, target: SideQuantities) -> None:
        self.source, self.target = self.sides = source, target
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
        own, other = self.sides[side], self.sides[1 - side]
        rivals = [other.parts(rival) for rival in self.unmatched[1 - side]]
        rival_sizes = {len(parts) for parts in rivals if (parts[0].whole or parts[0]).values}
        rival_values = {value for parts in rivals for part in parts for value in part.values}
        split = []
        for quantity in self.unmatched[side]:
            parts = own.parts(quantity)
            shares_part = any(part.values & rival_values for part in parts)
            is_one_number = quantity.is_scaled or len(parts) in rival_sizes or not shares_part
            split += [quantity] if quantity.values and is_one_number else parts
        return split

    def findings(self) -> Iterator[Finding]:
        """Yield a finding for each difference."""
        if max(len(side.all) for side in self.sides) > _MAX_QUANTITIES:
            yield from self._unpaired([self._new_digits(side) for side in (0, 1)])
            return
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
            message = f"The target swaps the numbers {self._quote(0, source_spans)}."
            yield Finding("number", "error", message, source_spans, target_spans)
        for source_span, target_span in find_reversed_dates(self.source, self.target):
            advice = "Its day and month are the wrong way round."
            yield self._difference("date", "error", [source_span], [target_span], advice)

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
                    yield self._difference("unit", "error", *spans)
            elif (
                quantity.kind == rival.kind == "digits"
                and 1 <= max(quantity.values, default=0) < 12
            ):
                halves = day_halves(quantity, source)
                if len(halves) == 1 and day_halves(rival, target) == {not min(halves)}:
                    advice = "One is before noon, and the other is after noon."
                    message = f"The time {self._quote(0, [quantity.span])} has changed. {advice}"
                    yield Finding("date", "error", message, (quantity.span,), (rival.span,))

    def _has_other_unit(self, quantity: Quantity, side: int) -> bool:
        """Return True if the other side has this number only with a unit that cannot be its own."""
        own, other = self.sides[side], self.sides[1 - side]
        rivals = [rival for rival in other.all if have_same_value(quantity, rival)]
        units = own.units(quantity)
        return bool(units and rivals) and all(
            units_clash(units, other.units(rival)) for rival in rivals
        )

    def _unexplained(self, side: int) -> list[Quantity]:
        """Return a side's unmatched quantities, less those that the other side restates."""
        own, other = self.sides[side], self.sides[1 - side]
        rivals = self.unmatched[1 - side]
        return [
            quantity
            for quantity in self.unmatched[side]
            if quantity.kind == "digits"
            or (rivals and _says_much(quantity))  # Words are never called lost.
            if not self._is_zero_minutes(quantity)
            if self._is_repeat(quantity, side) or not is_restated(quantity, own, other, rivals)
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
        """Return True if the words beside two quantities are linked, as they often are instead."""
        return count_same_thing((quantity, rival), self.source, self.target)

    def _judge_difference(self, quantity: Quantity, rival: Quantity) -> Iterator[Finding]:
        """Yield a finding for two quantities that stand for each other, but differ in value."""
        source, target = self.sides
        kinds = {quantity.kind, rival.kind}
        spans = [quantity.span], [rival.span]
        if kinds & {"month", "weekday"}:
            if len(kinds) == 1 or kinds == {"month", "digits"}:
                is_sure = len(kinds) == 1 or max(*quantity.values, *rival.values) <= 12
                yield self._difference("date", "error" if is_sure else "warning", *spans)
        elif _are_opposite(quantity, rival):
            yield from self._changed_sign(quantity, rival)
        elif units_clash(source.units(quantity), target.units(rival)):
            dimensions = {unit.dimension for unit in source.units(quantity)}
            is_sure = kinds == {"digits"} and dimensions.isdisjoint({CURRENCY, DURATION})
            spans = [source.span_with_unit(quantity)], [target.span_with_unit(rival)]
            advice = "Check the conversion."
            yield self._difference("unit", "error" if is_sure else "warning", *spans, advice)
        elif kinds == {"digits"}:
            yield self._difference("number", "error", *spans)
        elif self._is_read_whole(quantity, rival):
            # Languages count floors, centuries and birthdays from different starts.
            is_next_rank = "ordinal" in kinds and any(
                abs(one - other) == 1 for one, other in product(quantity.values, rival.values)
            )
            share_unit = bool(source.units(quantity) & target.units(rival) - {UNITS["hour"]})
            is_sure = (share_unit or self._count_same_thing(quantity, rival)) and not is_next_rank
            yield self._difference("number", "error" if is_sure else "warning", *spans)

    def _is_read_whole(self, quantity: Quantity, rival: Quantity) -> bool:
        """Return False if a number is linked to more words than were read, as in 'two dozen'."""
        for number, other, side in ((quantity, rival, 0), (rival, quantity, 1)):
            start, end = self.sides[1 - side].span_with_unit(other)
            text = self.sides[1 - side].text
            for word_start, word_end in self.sides[side].partners(number.span):
                is_beside = 0 <= max(word_start - end, start - word_end) <= 1
                if is_beside and text[word_start].isalnum():
                    return False
        return True

    def _changed_sign(self, quantity: Quantity, rival: Quantity) -> Iterator[Finding]:
        """Yield a finding for a minus sign that only one side has, unless a word stands for it."""
        side = int(max(rival.values) < 0)
        own, other = self.sides[side], self.sides[1 - side]
        spans = [quantity.span, rival.span]
        start, end = spans[side]
        sign = max(own.text.rfind(char, 0, start) for char in "-−")
        spans[side] = max(sign, 0), end
        is_word = any(other.text[start].isalpha() for start, _ in own.partners((sign, sign + 1)))
        if is_word or is_spelled_in(0 * max(rival.values).copy_abs(), other.folded, other.language):
            return
        negative = self._quote(side, [spans[side]])
        message = f"The {SIDE_NAMES[1 - side]} lacks the minus sign of {negative}."
        may_be_dash = (sign == 0 or side == 1) and not own.units((quantity, rival)[side])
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

    def _unpaired(self, numbers: list[list[Quantity]]) -> Iterator[Finding]:
        """Yield a finding for the numbers in digits that are left on one side or on both."""
        if all(numbers):
            if len(numbers[0]) == len(numbers[1]) == 1:
                yield from self._judge_difference(numbers[0][0], numbers[1][0])
            else:
                source_spans, target_spans = ([number.span for number in own] for own in numbers)
                yield self._difference("number", "error", source_spans, target_spans)
            return
        side = int(not numbers[0])
        spans = tuple(dict.fromkeys(number.span for number in numbers[side] if _says_much(number)))
        if spans and side:
            message = f"The target adds {self._quote(1, spans)}, which the source lacks."
            yield Finding("number", "warning", message, target_spans=spans)
        elif spans:
            # Without rules for the target's language, the number may be there in words.
            severity: Severity = "error" if can_spell(self.target.language) else "warning"
            yield Finding("number", severity, f"The target lacks {self._quote(0, spans)}.", spans)

    def _difference(
        self,
        check: str,
        severity: Severity,
        source_spans: list[_Span],
        target_spans: list[_Span],
        advice: str = "",
    ) -> Finding:
        """Return a finding that quotes what each side has, with any sentence of advice after it."""
        in_source, in_target = (
            tuple(dict.fromkeys(source_spans)),
            tuple(dict.fromkeys(target_spans)),
        )
        message = (
            f"The source has {self._quote(0, in_source)}, "
            f"but the target has {self._quote(1, in_target)}. {advice}"
        )
        return Finding(check, severity, message.strip(), in_source, in_target)

    def _quote(self, side: int, spans: "tuple[_Span, ...] | list[_Span]") -> str:
        """Return the first few of a side's spans as quotations, joined by 'and'."""
        text = self.source.pair.texts[side]
        return " and ".join(quoted(text[start:end]) for start, end in spans[:_MAX_LISTED])
