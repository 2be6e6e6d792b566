"""Fit a pair to a model: count its subwords, and cut a long pair into overlapping windows."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import ceil
from typing import Protocol

from shiftalign.text.words import Pair, Words, looks_unsegmented, why_unalignable

WINDOW_SUBWORDS = 256
"""The most subwords on a side of one window. Models align 256 better than the 512 they take."""


@dataclass(frozen=True)
class PairWindow:
    """A window on some of a pair's words, which are aligned as if they were a pair of their own."""

    source: Sequence[int]
    """The indices of the window's source words in the whole sentence."""
    target: Sequence[int]
    number: int = 0
    """The window's position among the pair's `n_windows` windows, from 0."""
    n_windows: int = 1
    source_places: Sequence[float] = ()
    """How far through the whole sentence each of the window's source words lies, from 0 to 1."""
    target_places: Sequence[float] = ()

    @property
    def sides(self) -> tuple[Sequence[int], Sequence[int]]:
        """Return the indices of the window's source words and of its target words."""
        return self.source, self.target

    def owns(self, i: int, j: int) -> bool:
        """Return True if this window, and no other, decides the link between its words i and j."""
        if self.n_windows == 1:
            return True
        middle = (self.source_places[i] + self.target_places[j]) / 2
        return int(middle * self.n_windows) == self.number


def split_into_windows(
    source_sizes: Sequence[int], target_sizes: Sequence[int], capacity: int
) -> list[PairWindow]:
    """Cut a pair into overlapping windows of at most `capacity` subwords a side.

    Each window decides the links in about a third of what it sees, so a link can lie some way off
    the diagonal. A pair that fits is one window.

    Args:
        source_sizes: Each source word's number of subwords. A word with none is in no window.
        target_sizes: The same for the target.
        capacity: The limit. Unless the whole pair fits, no word may have over a third of it.
    """
    longest = max(sum(source_sizes), sum(target_sizes))
    if longest <= capacity:
        source = [i for i, size in enumerate(source_sizes) if size]
        target = [j for j, size in enumerate(target_sizes) if size]
        return [PairWindow(source, target)]
    n_windows = ceil(3 * longest / capacity)
    windows = []
    for number in range(n_windows):
        centre = (number + 0.5) / n_windows
        source, source_places = _words_around(source_sizes, centre, capacity)
        target, target_places = _words_around(target_sizes, centre, capacity)
        windows.append(PairWindow(source, target, number, n_windows, source_places, target_places))
    return windows


def _words_around(
    sizes: Sequence[int], centre: float, capacity: int
) -> tuple[list[int], list[float]]:
    """Return the words that fit in `capacity` subwords around a point of a sentence.

    Returns:
        The words' indices, and how far through the sentence each lies. Like `centre`, that is a
        number from 0 to 1.
    """
    edges = [0, *accumulate(sizes)]
    total = edges[-1]
    start = max(0, min(round(centre * total - capacity / 2), total - capacity))
    first, last = bisect_left(edges, start), bisect_right(edges, start + capacity) - 1
    words = [k for k in range(first, last) if sizes[k]]
    return words, [(edges[word] + edges[word + 1]) / (2 * total) for word in words]


MANY_UNKNOWN = 0.3  # A judgement: the share of a side's words that earns a warning if unknown.


class WordTokenizer(Protocol):
    """A tokenizer that cuts one side's words into subwords, each word on its own."""

    @property
    def unknown_id(self) -> int:
        """Return the id of the subword that stands for unknown text."""

    @property
    def ids(self) -> Callable[[str], tuple[int, ...]]:
        """Return a function that gives a word's subword ids, or none if the word is invisible."""

    def count(self, words: Words) -> int:
        """Return the number of subwords in a sentence."""


Tokenizers = tuple[WordTokenizer, WordTokenizer]
"""The source's tokenizer and the target's."""


@dataclass(frozen=True)
class PreparedPair:
    """A pair with the windows of it that a model will see, or the reason why there are none."""

    pair: Pair
    windows: Sequence[PairWindow] = ()
    error: str | None = None
    warnings: tuple[str, ...] = ()

    @property
    def parts(self) -> list[Pair]:
        """Return each window's words as a pair of their own."""
        source, target = self.pair
        return [
            Pair(tuple(source[i] for i in window.source), tuple(target[j] for j in window.target))
            for window in self.windows
        ]


def prepare_pair(pair: Pair, vocabularies: Sequence[Tokenizers], capacity: int) -> PreparedPair:
    """Check that a model can align a pair, and cut the pair into windows if it is too long.

    Args:
        pair: The words of both sides.
        vocabularies: The source and target tokenizers of each model that will see the pair.
        capacity: The most subwords that the models take on a side.
    """
    if error := why_unalignable(pair):
        return PreparedPair(pair, error=error)
    sizes, unknown = [], []
    for k, (side, words) in enumerate(zip(Pair._fields, pair, strict=True)):
        side_sizes, n_unknown = _count_subwords(
            words, {tokenizers[k] for tokenizers in vocabularies}
        )
        if not any(side_sizes):
            return PreparedPair(
                pair, error=f"the {side} has only characters that the model cannot see"
            )
        sizes.append(side_sizes)
        unknown.append(n_unknown)
    warnings = list(word_warnings(pair, unknown))
    if (longest := max(map(sum, sizes))) > capacity:
        warnings.append(
            f"a side has {longest:,} subwords and the model takes {capacity}, so the pair was "
            "aligned in overlapping windows; links far from the diagonal are missed"
        )
        capacity = min(capacity, WINDOW_SUBWORDS)
        if (widest := max(map(max, sizes))) > capacity // 3:
            return PreparedPair(pair, error=f"too long: one word has {widest:,} subwords")
    return PreparedPair(
        pair, split_into_windows(sizes[0], sizes[1], capacity), warnings=tuple(warnings)
    )


def word_warnings(pair: Pair, n_unknown: Sequence[int]) -> tuple[str, ...]:
    """Return warnings for a side that seems not to be split, or has many unknown words.

    `n_unknown` says how many words of the source, and of the target, the model does not know.
    """
    if not any(n_unknown) and len(pair.source) > 1 and len(pair.target) > 1:
        return ()  # Nearly every pair takes this quick path.
    warnings = []
    for k, side in enumerate(Pair._fields):
        if looks_unsegmented(pair[k], pair[1 - k]):
            warnings.append(
                f"the {side} is a single word; if it is not split by plain spaces, use `raw=True`"
            )
        if n_unknown[k] >= MANY_UNKNOWN * len(pair[k]):
            share = n_unknown[k] / len(pair[k])
            warnings.append(f"{share:.0%} of the {side}'s words are unknown to the model")
    return tuple(warnings)


def _count_subwords(words: Words, tokenizers: set[WordTokenizer]) -> tuple[list[int], int]:
    """Return each word's number of subwords, and how many words hold an unknown subword.

    A word's number is the largest that any tokenizer gives, or 0 if one of them cannot see it.
    """
    sizes_by_tokenizer, unknown = [], set()
    for tokenizer in tokenizers:
        word_ids = [tokenizer.ids(word) for word in words]
        sizes_by_tokenizer.append([len(ids) for ids in word_ids])
        unknown |= {k for k, ids in enumerate(word_ids) if tokenizer.unknown_id in ids}
    sizes = [0 if 0 in counts else max(counts) for counts in zip(*sizes_by_tokenizer, strict=True)]
    return sizes, len(unknown)


def subword_counts(pairs: Sequence[Pair], vocabularies: Tokenizers) -> dict[Pair, int]:
    """Map each pair to the number of subwords on its two sides together."""
    source, target = vocabularies
    return {pair: source.count(pair.source) + target.count(pair.target) for pair in pairs}
