"""Hold the words and links of many pairs in arrays, for work that is too slow a pair at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from shiftalign.links.alignment import Alignment, Link, link_weight
from shiftalign.text.words import Pair, Words

_make_link = partial(tuple.__new__, Link)  # This is twice as fast as Link's own constructor.


class LinkArrays(NamedTuple):
    """The links of many pairs, end to end."""

    cells: NDArray[Any]
    """[links, side]: the index of each link's word in its source and in its target."""
    probabilities: NDArray[Any]
    """[links]: each link's probability."""
    similarities: NDArray[Any]
    """[links]: how alike each link's two words are, or 1 if the method cannot tell."""
    starts: NDArray[Any]
    """[pairs + 1]: where each pair's links start."""


class SideWords:
    """The words of one side of many pairs, end to end, with a number for each distinct word."""

    def __init__(self, sentences: Sequence[Words]) -> None:
        self.sizes = np.fromiter(map(len, sentences), np.intp, len(sentences))
        """[pairs]: how many words each sentence has."""
        self.starts = np.cumsum(self.sizes) - self.sizes
        """[pairs]: where each sentence's words start."""
        self.pair_indices = np.repeat(np.arange(len(sentences)), self.sizes)
        """[words]: the pair that each word is in."""
        numbers: dict[str, int] = defaultdict(count().__next__)
        self.numbers = np.fromiter(
            map(numbers.__getitem__, chain.from_iterable(sentences)), np.intp, self.sizes.sum()
        )
        """[words]: the index of each word in `distinct`."""
        self.distinct = list(numbers)

    def map(self, function: Callable[[str], Any], dtype: DTypeLike) -> NDArray[Any]:
        """Return a function's result for every word. It is called once for each distinct one."""
        results = np.fromiter(map(function, self.distinct), dtype, len(self.distinct))
        return results[self.numbers]

    def in_rows(self, values: NDArray[Any]) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
        """Yield the indices of sentences of similar length, and a row of their words' values each.

        The rows are padded with zeros. A sentence with no words is left out.
        """
        size_classes = np.frexp(self.sizes)[1]
        for size_class in np.unique(size_classes[self.sizes > 0]):
            indices = np.flatnonzero(size_classes == size_class)
            columns = np.arange(self.sizes[indices].max())
            is_word = columns < self.sizes[indices, None]
            yield indices, values[(self.starts[indices, None] + columns) * is_word] * is_word

    def sum(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return each sentence's total of values, given one for every word."""
        return np.bincount(self.pair_indices, values, len(self.sizes))


@dataclass(frozen=True)
class AlignmentBatch:
    """The alignments of many pairs. Side 0 is the source, and side 1 the target."""

    pairs: Sequence[Pair]
    errors: Sequence[str | None]
    """Why each pair was not aligned, or None if it was."""
    links: LinkArrays
    originals: Sequence[Alignment] = ()
    """The alignments that the batch was made from, if it was."""

    @classmethod
    def of(cls, alignments: Sequence[Alignment]) -> "AlignmentBatch":
        """Return the batch that holds these alignments."""
        links = np.array([link for item in alignments for link in item.links]).reshape(-1, 3)
        arrays = LinkArrays(
            cells=links[:, :2].astype(np.intp),
            probabilities=links[:, 2],
            similarities=np.array([s for item in alignments for s in item.link_similarities]),
            starts=np.cumsum([0, *(len(item.links) for item in alignments)]),
        )
        pairs = [Pair(item.source, item.target) for item in alignments]
        return cls(pairs, [item.error for item in alignments], arrays, alignments)

    def alignment(self, index: int) -> Alignment:
        """Return the alignment of the pair at this index."""
        if self.originals:
            return self.originals[index]
        of_pair = slice(*self.links.starts[index : index + 2].tolist())
        columns = (
            *self.links.cells[of_pair].T.tolist(),
            self.links.probabilities[of_pair].tolist(),
        )
        links = tuple(map(_make_link, zip(*columns, strict=True)))
        return Alignment(*self.pairs[index], links, self.errors[index])

    @cached_property
    def sides(self) -> list[SideWords]:
        """Return the words of all the sources, and of all the targets."""
        return [SideWords([pair[side] for pair in self.pairs]) for side in (0, 1)]

    @cached_property
    def linked_words(self) -> list[NDArray[Any]]:
        """Return for both sides the index of each link's word, among all the words of that side."""
        n_links = np.diff(self.links.starts)
        return [
            np.repeat(words.starts, n_links) + self.links.cells[:, side]
            for side, words in enumerate(self.sides)
        ]

    def best_of_links(self, side: int, values: NDArray[Any]) -> NDArray[Any]:
        """Return for each word of a side the highest value that any of its links has, or 0."""
        best = np.zeros(len(self.sides[side].numbers))
        # Without a view, this takes ten times as long for values that come from unpickled arrays.
        np.maximum.at(best, self.linked_words[side], np.asarray(values, float).view(float))
        return best

    def scores(self) -> NDArray[Any]:
        """Return each pair's `Alignment.score`."""
        strengths = self.links.probabilities * link_weight(self.links.similarities)
        totals = []
        for side, words in enumerate(self.sides):
            lengths = words.map(len, float)
            linked_length = words.sum(lengths * self.best_of_links(side, strengths))
            totals.append(linked_length / words.sum(lengths).clip(min=1) * words.sizes)
        return self._per_word(*totals)

    def mean_link_strengths(self) -> NDArray[Any]:
        """Return each pair's `Alignment.mean_link_strength`."""
        strengths = self.links.probabilities * self.links.similarities
        return self._per_word(
            *(self.sides[side].sum(self.best_of_links(side, strengths)) for side in (0, 1))
        )

    def _per_word(self, source_totals: NDArray[Any], target_totals: NDArray[Any]) -> NDArray[Any]:
        """Return the sum of each pair's two totals, divided by its number of words."""
        source, target = self.sides
        return (source_totals + target_totals) / (source.sizes + target.sizes).clip(min=1)
