"""Pair each branch of a translation's ICU plurals with one of the source's."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.text.choices import Branch, Choice, choices, starts_choice
from shiftalign.text.codes import Atom, Coded, codes_of, with_objects

_FOLDED = "{choice}"  # A whole plural is one word of the text around it.


class Piece(NamedTuple):
    """A source and its translation, neither of which holds a plural."""

    source: Coded
    target: str
    offsets: Sequence[int]
    """Where each character of `target` is in the whole translation, and then its end."""


def pieces(source: Coded, target: str, start: int = 0) -> Iterator[Piece]:
    """Those with codes. A branch that the source lacks, such as `few`, takes those of `other`."""
    if not codes_of(source):
        return
    own, others = choices(with_objects(source)), choices(target)
    if not own and starts_choice(with_objects(source)):
        raise ShiftalignError("the source's ICU plural is broken")
    if not own and not others:
        yield Piece(source, target, range(start, start + len(target) + 1))
    elif not others and "{" not in target:  # The translation needs no plural.
        yield from pieces(_as_other(source, own), target, start)
    elif not own and others[0][2:4] == (0, len(target)):  # Only the translation needs one.
        for _, first, last in others[0].branches:
            yield from pieces(source, target[first:last], start + first)
    elif sorted(choice.name for choice in own) != sorted(choice.name for choice in others):
        raise ShiftalignError("the translation's ICU plurals are broken, or are not the source's")
    else:
        yield from _folded(source, own, target, others, start)
        unused = list(own)
        for other in others:
            choice = next(choice for choice in unused if choice.name == other.name)
            unused.remove(choice)
            for key, first, last in other.branches:
                branch = _branch(choice, key)
                yield from pieces(
                    source[branch.start : branch.end], target[first:last], start + first
                )


def _branch(choice: Choice, key: str) -> Branch:
    by_key = {branch.key: branch for branch in choice.branches}
    same = {"one": "=1", "=1": "one", "zero": "=0", "=0": "zero"}.get(key, "")
    return by_key.get(key) or by_key.get(same) or by_key.get("other") or choice.branches[-1]


def _as_other(source: Coded, own: Sequence[Choice]) -> list[Atom]:
    atoms = list(source)
    for choice in reversed(own):
        branch = _branch(choice, "other")
        atoms[choice.start : choice.end] = source[branch.start : branch.end]
    return atoms


def _folded(
    source: Coded, own: Sequence[Choice], target: str, others: Sequence[Choice], start: int
) -> Iterator[Piece]:
    atoms, offsets = list(source), list(range(start, start + len(target) + 1))
    for choice in reversed(own):
        n_inside = sum(len(codes_of(source[first:last])) for _, first, last in choice.branches)
        if len(codes_of(source[choice.start : choice.end])) > n_inside:
            raise ShiftalignError("a code stands in the syntax of an ICU plural")
        atoms[choice.start : choice.end] = _FOLDED
    for choice in reversed(others):
        target = target[: choice.start] + _FOLDED + target[choice.end :]
        offsets[choice.start : choice.end] = [offsets[choice.start]] * len(_FOLDED)
    if codes_of(atoms):
        yield Piece(atoms, target, offsets)
