"""Carry links over to another segmentation of the same text."""

from itertools import count, product

from shiftalign.errors import ShiftalignError
from shiftalign.links.aer import Gold
from shiftalign.text.words import Pair, Words


def remap(links: Gold, old: Pair, new: Pair) -> Gold:
    """Two new words are linked if they share characters with two old words that were."""
    sources, targets = map(_overlaps, old, new, Pair._fields)
    sure, possible = (
        frozenset(cell for i, j in cells for cell in product(sources[i], targets[j]))
        for cells in links
    )
    return Gold(sure, possible)


def _overlaps(old: Words, new: Words, side: str) -> list[set[int]]:
    before, after = (
        [(char, k) for k, word in enumerate(words) for char in word.casefold() if _shows(char)]
        for words in (old, new)
    )
    first, second = ("".join(char for char, _ in characters) for characters in (before, after))
    if first != second:
        k = next(k for k in count() if first[k : k + 1] != second[k : k + 1])
        raise ShiftalignError(
            f"the {side} differs in more than spaces and letter case: {first[k : k + 20]!r} "
            f"against {second[k : k + 20]!r}"
        )
    found: list[set[int]] = [set() for _ in old]
    for (_, i), (_, j) in zip(before, after, strict=True):
        found[i].add(j)
    return found


def _shows(char: str) -> bool:
    return char.isprintable() and not char.isspace()
