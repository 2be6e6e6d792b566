"""The result of aligning one pair."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

Cell = tuple[int, int]
"""A source index and a target index, both from 0."""


class Link(NamedTuple):
    """A source word and a target word that correspond. Indices count from 0."""

    source: int
    target: int
    probability: float


@dataclass(frozen=True)
class Alignment:
    """One pair's words and links. `str()` gives the links in Pharaoh format."""

    source: tuple[str, ...]
    target: tuple[str, ...]
    links: tuple[Link, ...] = ()
    """Sorted by source word, then target word."""
    error: str | None = None
    """Why the pair was not aligned. None if it was, even when no link was found."""
    warnings: tuple[str, ...] = ()
    """Reasons to trust the links less."""
    source_offsets: tuple[tuple[int, int], ...] | None = None
    """For raw text: where each word starts and ends in it, in code points."""
    target_offsets: tuple[tuple[int, int], ...] | None = None
    _likeness: tuple[float, ...] = field(default=(), repr=False, compare=False, kw_only=True)
    """For each link. In a very short pair a word has no rivals, so any link is probable."""

    @property
    def score(self) -> float:
        """From 0 to 1: the mean, over all words, of the strength of each word's best link."""
        source, target = [0.0] * len(self.source), [0.0] * len(self.target)
        for (i, j, probability), likeness in zip(self.links, likeness_of(self), strict=False):
            source[i] = max(source[i], probability * likeness)
            target[j] = max(target[j], probability * likeness)
        return (sum(source) + sum(target)) / (len(source) + len(target) or 1)

    @property
    def source_unaligned(self) -> list[int]:
        """The indices of the source words that have no link."""
        return [i for i, partners in enumerate(self.by_source()) if not partners]

    @property
    def target_unaligned(self) -> list[int]:
        return [j for j, partners in enumerate(self.by_target()) if not partners]

    @property
    def source_coverage(self) -> float:
        """The share of the source's words that have a link."""
        return len({link.source for link in self.links}) / (len(self.source) or 1)

    @property
    def target_coverage(self) -> float:
        return len({link.target for link in self.links}) / (len(self.target) or 1)

    def by_source(self) -> list[list[int]]:
        """For each source word, the target words that it is linked to."""
        return _group(((i, j) for i, j, _ in self.links), len(self.source))

    def by_target(self) -> list[list[int]]:
        """For each target word, the source words that it is linked to."""
        return _group(((j, i) for i, j, _ in self.links), len(self.target))

    def __str__(self) -> str:
        return " ".join([f"{i}-{j}" for i, j, _ in sorted(self.links)])

    def _repr_html_(self) -> str | None:
        """None leaves a notebook to show plain text."""
        from shiftalign.links.grid import as_svg
        from shiftalign.links.scene import MAX_SHOWN_WORDS, Scene

        if self.error or max(len(self.source), len(self.target)) > MAX_SHOWN_WORDS:
            return None
        links = {(i, j): probability for i, j, probability in self.links}
        return as_svg(Scene(self.source, self.target, {"links": links}, None))


class Line(NamedTuple):
    """One pair's output, with what is to be reported about it."""

    text: str
    error: str | None
    warnings: tuple[str, ...]


def likeness_of(alignment: Alignment) -> tuple[float, ...]:
    """For each link. As a member of `Alignment`, it would be public for good."""
    given = alignment._likeness  # noqa: SLF001
    return given + (1.0,) * (len(alignment.links) - len(given))


def pharaoh(cells: Iterable[Cell]) -> str:
    return " ".join(f"{i}-{j}" for i, j in sorted(cells))


def transpose(cells: Iterable[Cell]) -> frozenset[Cell]:
    return frozenset((j, i) for i, j in cells)


def _group(cells: Iterable[Cell], n_words: int) -> list[list[int]]:
    groups: list[list[int]] = [[] for _ in range(n_words)]
    for word, partner in cells:
        groups[word].append(partner)
    return groups
