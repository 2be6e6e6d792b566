"""Notice when two sets of links count from different bases, or run in different directions."""

from collections.abc import Iterable, Sequence, Set
from itertools import product
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.links.aer import agreement
from shiftalign.links.alignment import Cell, transpose
from shiftalign.text.words import Pair

N_SAMPLE_PAIRS = 500
_CLEAR_GAIN = 5.0  # Points of agreement.

LinkSets = Sequence[Set[Cell]]


class Mismatch(NamedTuple):
    """How two sets of links would have to be reread to agree."""

    first_from_one: bool = False
    second_from_one: bool = False
    swapped: bool = False


def mismatch(first: LinkSets, second: LinkSets) -> Mismatch:
    """The rereading under which the two agree clearly better than as they are, if there is one."""
    first, second = first[:N_SAMPLE_PAIRS], second[:N_SAMPLE_PAIRS]
    best, to_beat = Mismatch(), agreement(first, second) + _CLEAR_GAIN
    bases = [(False, False)]
    if _never_zero(first):
        bases.append((True, False))
    if _never_zero(second):
        bases.append((False, True))
    for swapped, (lower_first, lower_second) in product((False, True), bases):
        a = _lowered(first) if lower_first else first
        b = _lowered(second) if lower_second else second
        agreed = agreement(map(transpose, a) if swapped else a, b)
        if agreed > to_beat:
            best, to_beat = Mismatch(lower_first, lower_second, swapped), agreed
    return best


def _never_zero(corpus: LinkSets) -> bool:
    return not any(0 in cell for cells in corpus for cell in cells)


def _lowered(corpus: LinkSets) -> LinkSets:
    return [{(i - 1, j - 1) for i, j in cells} for cells in corpus]


def check_inside(pair: Pair, cells: Iterable[Cell], place: str) -> None:
    for i, j in sorted(cells):
        if not (0 <= i < len(pair.source) and 0 <= j < len(pair.target)):
            raise ShiftalignError(
                f"{place}: the link {i}-{j} is outside sentences of {len(pair.source)} and "
                f"{len(pair.target)} words. Links must count from 0, source first"
            )
