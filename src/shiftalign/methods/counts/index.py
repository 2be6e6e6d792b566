"""Number distinct words with a hash table that compiled code can search.

It takes a quarter of the memory of a dictionary of strings, and needs no string for each word.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from shiftalign.methods.counts.encoded import EncodedWords
from shiftalign.runtime.kernels import kernel, subroutine
from shiftalign.runtime.ops import Array
from shiftalign.runtime.raw_memory import CHUNK_BYTES, load_chunk

_CHUNK_WORDS = 20_000  # Words are handled so many at a time, only to bound the memory.


class WordIndex:
    """Numbers distinct words from 1, in the order in which they were first added."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self._n_words = 0
        self._text = np.zeros(CHUNK_BYTES, np.uint8)
        self._stops = np.zeros(1, np.int64)  # Word k is `text[stops[k - 1] : stops[k]]`.
        self._slots = np.zeros(1, np.int32)  # Each holds a word's number, or 0 if it is free.
        words = iter(words)
        while chunk := list(islice(words, _CHUNK_WORDS)):
            self.add(EncodedWords.of(chunk))

    def __len__(self) -> int:
        return self._n_words

    def __iter__(self) -> Iterator[str]:
        for words in self.chunks():
            yield from words

    @property
    def n_bytes(self) -> int:
        """Return the length of all the words in UTF-8."""
        return int(self._stops[self._n_words])

    def chunks(self) -> Iterator[list[str]]:
        """Yield all the words in order, as lists of a bounded length."""
        for first in range(1, self._n_words + 1, _CHUNK_WORDS):
            numbers = np.arange(first, min(first + _CHUNK_WORDS, self._n_words + 1))
            yield self.words_of(numbers).decoded()

    def words_of(self, numbers: Array) -> EncodedWords:
        """Return the words that have these numbers."""
        spans = np.stack([self._stops[numbers - 1], self._stops[numbers]], axis=1)
        return EncodedWords.at(self._text, spans)

    def find(self, words: EncodedWords) -> Array:
        """Return each word's number, or 0 for a word that was never added."""
        numbers = np.empty(len(words.spans), np.int32)
        _number_words(self._text, self._stops, self._slots, -1, words, numbers)
        return numbers

    def add(self, words: EncodedWords) -> Array:
        """Return each word's number, and give each new word the next one."""
        numbers = self.find(words)
        new_indices = np.flatnonzero(numbers == 0)
        new_words, new_numbers = words.take(new_indices), np.empty(len(new_indices), np.int32)
        self._make_room(len(new_indices), int(np.diff(new_words.spans).sum()))
        arrays = self._text, self._stops, self._slots
        self._n_words = _number_words(*arrays, self._n_words, new_words, new_numbers)
        numbers[new_indices] = new_numbers
        return numbers

    def _make_room(self, n_words: int, n_bytes: int) -> None:
        """Enlarge the arrays, if they lack room for so many more words and bytes."""
        n_words += self._n_words
        self._text = _with_room(self._text, self.n_bytes + n_bytes + CHUNK_BYTES)
        self._stops = _with_room(self._stops, n_words + 1)
        if 2 * n_words >= len(self._slots):  # A fuller table would be slow to search.
            self._slots = np.zeros(2 << n_words.bit_length(), np.int32)
            numbers = np.arange(1, self._n_words + 1, dtype=np.int32)
            _number_words(self._text, self._stops, self._slots, 0, self.words_of(numbers), numbers)


def _with_room(array: Array, size: int) -> Array:
    """Return the array if it has `size` items, and otherwise a copy with half as many to spare."""
    if len(array) >= size:
        return array
    larger = np.zeros(size + size // 2, array.dtype)
    larger[: len(array)] = array
    return larger


@kernel
def _number_words(
    text: Array, stops: Array, slots: Array, n_known: int, words: EncodedWords, numbers: Array
) -> int:
    """Write each word's number in an index to `numbers`, and return the index's number of words.

    A new word is added after the `n_known` that the index has. If `n_known` is -1, it gets 0.
    """
    last_slot = len(slots) - 1  # The number of slots is a power of 2, so this is also a bit mask.
    for k in range(len(numbers)):
        start, stop = words.spans[k, 0], words.spans[k, 1]
        slot = np.int64(words.hashes[k]) & last_slot
        while slots[slot]:
            known_start, known_stop = stops[slots[slot] - 1], stops[slots[slot]]
            is_as_long = known_stop - known_start == stop - start
            if is_as_long and _are_same(words.text, start, text, known_start, stop - start):
                break
            slot = (slot + 1) & last_slot
        if not slots[slot] and n_known >= 0:
            for offset in range(stop - start):
                text[stops[n_known] + offset] = words.text[start + offset]
            n_known += 1
            stops[n_known] = stops[n_known - 1] + stop - start
            slots[slot] = n_known
        numbers[k] = slots[slot]
    return n_known


@subroutine
def _are_same(text: Array, start: int, other_text: Array, other_start: int, length: int) -> bool:
    """Return True if two arrays have the same `length` bytes, each from its own start."""
    offset = 0
    while offset < length:
        chunk = load_chunk(text, start + offset, start + length)
        if chunk != load_chunk(other_text, other_start + offset, other_start + length):
            return False
        offset += CHUNK_BYTES
    return True
