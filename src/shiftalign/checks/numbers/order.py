"""Find numbers that are all there, but in each other's places."""

import re
from collections.abc import Iterator
from itertools import combinations

from shiftalign.checks.numbers.dates import writes_day_first
from shiftalign.checks.numbers.equivalents import have_same_value
from shiftalign.checks.numbers.quantities import Quantity, SideQuantities

_NUMERIC_DATE = re.compile(r"(?<![\d./-])(\d\d?)([./-])(\d\d?)\2\d{4}(?!\d)")
_MAX_DAY_GAP = 4  # This many characters may stand between a day and the name of its month.

Match = tuple[Quantity, Quantity]
"""A quantity of the source, and the one of the target that has its value."""


def find_swaps(
    matches: list[Match], source: SideQuantities, target: SideQuantities
) -> Iterator[tuple[Match, Match]]:
    """Yield each two numbers that the target gives to each other's words.

    In 'take 2 tablets every 8 hours', the word after 2 should be linked to a neighbour of the
    target's 2. Two numbers are swapped if the neighbour of each is linked to that of the other.
    """
    unique = [
        match
        for match in matches
        if match[0].kind == match[1].kind == "digits"
        and sum(have_same_value(match[0], other) for other in source.in_digits) == 1
        and not _is_in_date(match[0], source)
        and not _is_in_date(match[1], target)
    ]
    for first, second in combinations(unique, 2):
        for step in (1, -1):
            crossings = [
                _crossing(match, rival, step, source, target)
                for match, rival in ((first, second), (second, first))
            ]
            if all(crossings) and max(crossings) == 2:
                yield first, second
                break


def _is_in_date(number: Quantity, side: SideQuantities) -> bool:
    """Return True for a day or a year beside a month's name. Languages order those differently."""
    return any(
        name.kind == "month"
        and max(number.start - name.end, name.start - number.end) <= _MAX_DAY_GAP
        for name in side.in_words
    )


def _crossing(
    own: Match, rival: Match, step: int, source: SideQuantities, target: SideQuantities
) -> int:
    """Return how strongly a source number's neighbour has moved to a rival number in the target.

    `step` is 1 for the word after a number, and -1 for the word before. The result is 0 if it has
    not moved, 1 if it now stands between the two numbers, and 2 if it is only beside the rival.
    """
    neighbour = _neighbour(own[0], step, source)
    rival_neighbour = _neighbour(rival[1], step, target)
    if not neighbour or not rival_neighbour or not source.is_linked(neighbour, rival_neighbour):
        return 0
    own_neighbours = (_neighbour(own[1], direction, target) for direction in (1, -1))
    return 1 if any(span and source.is_linked(neighbour, span) for span in own_neighbours) else 2


def _neighbour(quantity: Quantity, step: int, side: SideQuantities) -> tuple[int, int] | None:
    """Return the span of the word just after or before a number, or None if that is no word."""
    words, offsets = side.words_in(quantity.span), side.pair.offsets(side.side)
    index = (max(words) if step > 0 else min(words)) + step if words else -1
    if 0 <= index < len(offsets) and side.text[slice(*offsets[index])] == "-":
        index += step
    is_word = 0 <= index < len(offsets) and side.text[offsets[index][0]].isalpha()
    return offsets[index] if is_word else None


def count_same_thing(match: Match, source: SideQuantities, target: SideQuantities) -> bool:
    """Return True if the word after one of two numbers is linked to a neighbour of the other."""
    for (quantity, rival), side, other in ((match, source, target), (match[::-1], target, source)):
        noun = _neighbour(quantity, 1, side)
        is_long = noun is not None and len(side.text[slice(*noun)].encode()) > 3
        neighbours = (_neighbour(rival, step, other) for step in (1, -1))
        if noun and is_long and any(span and side.is_linked(noun, span) for span in neighbours):
            return True
    return False


def find_reversed_dates(
    named: SideQuantities, numeric: SideQuantities
) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """Yield the spans of a date such as 'March 4', and of 03.04.2024 where that means 3 April."""
    for date in _NUMERIC_DATE.finditer(numeric.text):
        day, month = int(date[1]), int(date[3])
        if day == month or month > 12 or not writes_day_first(numeric.language):
            continue
        months = [quantity for quantity in named.in_words if quantity.kind == "month"]
        if any(month in name.values for name in months):
            continue
        for name in (name for name in months if day in name.values):
            for number in named.in_digits:
                gap = max(number.start - name.end, name.start - number.end)
                if month in number.values and gap <= _MAX_DAY_GAP:
                    yield (min(name.start, number.start), max(name.end, number.end)), date.span()
