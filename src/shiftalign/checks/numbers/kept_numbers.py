"""Find the numbers that a target keeps, but with another place, unit or half of the day."""

from collections.abc import Iterator

from shiftalign.checks.finding import Finding, Severity
from shiftalign.checks.numbers.dates import halves_of_day
from shiftalign.checks.numbers.equivalents import day_halves, have_same_value
from shiftalign.checks.numbers.matching import QuantityMatching
from shiftalign.checks.numbers.order import find_reversed_dates, find_swaps
from shiftalign.checks.numbers.quantities import Quantity, SideQuantities
from shiftalign.checks.numbers.units import units_clash
from shiftalign.checks.numbers.wording import describe_difference, quote_spans


def find_misplaced(matching: QuantityMatching) -> Iterator[Finding]:
    """Yield a finding for each two numbers that have changed places."""
    source, target = matching.sides
    for first, second in find_swaps(matching.matches, source, target):
        source_spans, target_spans = (
            tuple(sorted((first[side].span, second[side].span))) for side in (0, 1)
        )
        message = f"The target swaps the numbers {quote_spans(source.pair, 0, source_spans)}."
        yield Finding("number", "error", message, source_spans, target_spans)
    for source_span, target_span in find_reversed_dates(source, target):
        advice = "Its day and month are the wrong way round."
        yield describe_difference(
            source.pair, "date", "error", [source_span], [target_span], advice
        )


def find_changed_units(matching: QuantityMatching) -> Iterator[Finding]:
    """Yield a finding for each number that is kept, with another unit or half of the day."""
    source, target = matching.sides
    for quantity, rival in matching.matches:
        if quantity.kind != "digits" and not quantity.says_much:
            continue
        if _has_other_unit(quantity, source, target) and _has_other_unit(rival, target, source):
            are_digits = quantity.kind == rival.kind == "digits"
            if are_digits or source.is_linked(quantity.span, rival.span):
                spans = [source.span_with_unit(quantity)], [target.span_with_unit(rival)]
                yield describe_difference(source.pair, "unit", "error", *spans)
        elif quantity.kind == rival.kind == "digits" and 1 <= max(quantity.values, default=0) < 12:
            halves = day_halves(quantity, source)
            if len(halves) == 1 and day_halves(rival, target) == {not min(halves)}:
                time = quote_spans(source.pair, 0, [quantity.span])
                message = f"The time {time} is before noon on one side, and after on the other."
                # With both halves in the text, a word may belong to another time.
                is_sure = (
                    halves_of_day(source.folded, 0, len(source.text), source.language) == halves
                )
                severity: Severity = "error" if is_sure else "warning"
                yield Finding("date", severity, message, (quantity.span,), (rival.span,))


def _has_other_unit(quantity: Quantity, this_side: SideQuantities, other: SideQuantities) -> bool:
    """Return True if the other side has this number only with a unit that cannot be its own."""
    rivals = [rival for rival in other.all if have_same_value(quantity, rival)]
    return bool(rivals) and all(
        units_clash(this_side.units(quantity), other.units(rival))
        or _is_share_for_amount(quantity, this_side, rival, other)
        or _is_share_for_amount(rival, other, quantity, this_side)
        for rival in rivals
    )


def _is_share_for_amount(
    first: Quantity, first_side: SideQuantities, second: Quantity, second_side: SideQuantities
) -> bool:
    """Return True if the first quantity is a percentage, and the second has another unit."""
    is_amount = bool(second_side.units(second)) and not second_side.is_share(second)
    has_same_unit = not first_side.units(first).isdisjoint(second_side.units(second))
    return is_amount and not has_same_unit and first.says_much and first_side.is_share(first)
