"""Read any number of pairs once, and keep as word numbers a sample that fits in a budget.

A pair is kept if the hash of its words is below a cut-off, which falls whenever the sample is too
large. So every distinct pair has the same chance wherever it stands, the input may be a pipe of
unknown length, and the sample depends on nothing but the pairs and the budget.
"""

from array import array
from collections.abc import Sequence

import numpy as np

from shiftalign.methods.counts.encoded import EncodedPairs
from shiftalign.methods.counts.index import WordIndex
from shiftalign.runtime.kernels import kernel
from shiftalign.runtime.ops import Array
from shiftalign.runtime.ragged import Ragged
from shiftalign.text.words import SentencePair

# These say how much memory a sample takes while it is learned from, apart from its links' counts.
_BYTES_PER_PAIR = 80  # Its place, its fingerprint, and where its words and its links lie.
_BYTES_PER_WORD = 4
_BYTES_PER_DISTINCT_WORD = 200  # Its record and its keys, with their hash tables and statistics.
_COPIES_OF_SPELLING = 3  # As a word, as a key, and while an array grows.

_CUTOFF_FACTOR = 0.9  # A judgement: little of the budget goes unused, and few passes are needed.
# A sample may grow by this factor past its budget while pairs still come, since nothing is counted
# yet. Otherwise a full one would be searched for repeated pairs after every batch.
_SLACK = 1.25
_MAX_HASH = 2**64 - 1


class PairSample:
    """Collects all the pairs that can be aligned or, if they exceed `max_bytes`, a random part."""

    def __init__(self, max_bytes: float) -> None:
        self._max_bytes, self._cutoff = max_bytes, _MAX_HASH
        self._hashes, self._positions = array("Q"), array("q")
        self.sides = _NumberedSide(), _NumberedSide()
        self.n_read = 0
        """The number of pairs that were offered, including those that cannot be aligned."""

    @property
    def positions(self) -> Array:
        """Return the index of each pair of the sample among all that were offered."""
        return np.asarray(self._positions)

    @property
    def is_partial(self) -> bool:
        """Return True if some distinct pairs were left out for lack of memory."""
        return self._cutoff < _MAX_HASH

    @property
    def n_bytes(self) -> int:
        """Return about how much memory the sample takes while it is learned from."""
        return _BYTES_PER_PAIR * len(self._hashes) + sum(side.n_bytes for side in self.sides)

    def add(self, pairs: Sequence[SentencePair]) -> None:
        """Offer the next pairs of the input."""
        encoded = EncodedPairs.of(pairs)
        hashes = encoded.hashes()
        is_kept = hashes <= self._cutoff
        encoded = encoded.where(is_kept)
        self._hashes.frombytes(hashes[is_kept].tobytes())
        self._positions.frombytes((self.n_read + encoded.indices).tobytes())
        self.n_read += len(pairs)
        for side, words, sizes in zip(self.sides, encoded.sides, encoded.sizes.T, strict=True):
            side.numbers.frombytes(side.words.add(words).tobytes())
            side.sizes.frombytes(sizes.tobytes())
        if self.n_bytes > _SLACK * self._max_bytes:
            self.fit_budget()

    def fit_budget(self) -> None:
        """Bring the sample within its budget: drop repeated pairs, and then lower the cut-off."""
        if self.n_bytes > self._max_bytes:
            is_first_copy = np.zeros(len(self._hashes), bool)
            is_first_copy[np.unique(np.asarray(self._hashes), return_index=True)[1]] = True
            self._keep(is_first_copy)
        while self.n_bytes > self._max_bytes:
            self._cutoff = int(_CUTOFF_FACTOR * self._cutoff)
            self._keep(np.asarray(self._hashes) <= self._cutoff)

    def _keep(self, is_kept: Array) -> None:
        """Drop the pairs for which a mask is false."""
        for side in self.sides:
            side.keep(is_kept)
        _keep_items(self._hashes, is_kept)
        _keep_items(self._positions, is_kept)


class _NumberedSide:
    """The sentences of one side of a sample, with its words numbered as they first appear."""

    def __init__(self) -> None:
        self.words = WordIndex()
        # The standard library's arrays grow and shrink without being copied, unlike NumPy's.
        self.numbers, self.sizes = array("i"), array("q")

    @property
    def n_bytes(self) -> int:
        """Return about how much memory the side takes while it is learned from."""
        return (
            _BYTES_PER_WORD * len(self.numbers)
            + _BYTES_PER_DISTINCT_WORD * len(self.words)
            + _COPIES_OF_SPELLING * self.words.n_bytes
        )

    def sentences(self) -> Ragged:
        """Return the word numbers, with a row for each sentence."""
        return Ragged.of_sizes(np.asarray(self.numbers), np.asarray(self.sizes))

    def keep(self, is_kept: Array) -> None:
        """Drop the sentences for which a mask is false, and number the remaining words anew."""
        new_numbers, old_numbers = np.zeros((2, len(self.words) + 1), np.int32)
        n_words, n_distinct = _keep_sentences(
            np.asarray(self.numbers), np.asarray(self.sizes), is_kept, new_numbers, old_numbers
        )
        del self.numbers[n_words:]
        _keep_items(self.sizes, is_kept)
        kept_words = self.words.words_of(old_numbers[:n_distinct])
        self.words = WordIndex()
        self.words.add(kept_words)


def _keep_items(items: "array[int]", is_kept: Array) -> None:
    """Delete the items of an array for which a mask is false."""
    items[:] = array(items.typecode, np.asarray(items)[is_kept].tobytes())


@kernel
def _keep_sentences(
    numbers: Array, sizes: Array, is_kept: Array, new_numbers: Array, old_numbers: Array
) -> tuple[int, int]:
    """Move the kept sentences to the start of `numbers`, and number their words as they appear.

    `new_numbers` must be zeros. `old_numbers` receives the old number of each distinct word.

    Returns:
        The number of words that are kept, and how many of them are distinct.
    """
    start = n_words = n_distinct = 0
    for sentence in range(len(sizes)):
        if is_kept[sentence]:
            for old_number in numbers[start : start + sizes[sentence]]:
                if not new_numbers[old_number]:
                    old_numbers[n_distinct] = old_number
                    n_distinct += 1
                    new_numbers[old_number] = n_distinct
                numbers[n_words] = new_numbers[old_number]
                n_words += 1
        start += sizes[sentence]
    return n_words, n_distinct
