"""Turn sentence pairs into UTF-8 with the place of each word, which compiled code can read."""

from collections.abc import Sequence
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from shiftalign.runtime.kernels import kernel, subroutine
from shiftalign.runtime.ops import Array
from shiftalign.runtime.raw_memory import CHUNK_BYTES, load_chunk
from shiftalign.text.words import (
    MAX_CHARACTERS,
    MAX_WORDS,
    Sentence,
    SentencePair,
    as_pair,
    why_unalignable,
)

_SPACE, _TAB, _LINE_FEED = b" \t\n"


class EncodedWords(NamedTuple):
    """A list of words, each of which is a slice of one array of bytes."""

    text: Array
    """[bytes]: UTF-8, with at least `CHUNK_BYTES` to spare after the last word."""
    spans: Array
    """[words, 2]: where each word starts and stops in `text`."""
    hashes: Array
    """[words]: a 64-bit hash of each word."""

    @classmethod
    def at(cls, text: Array, spans: Array) -> "EncodedWords":
        """Return the words that have these spans in a text."""
        words = cls(text, spans, np.empty(len(spans), np.uint64))
        _hash_words(words)
        return words

    @classmethod
    def of(cls, words: Sequence[str]) -> "EncodedWords":
        """Encode these words, which may hold any characters but lone surrogates."""
        encoded = list(map(str.encode, words))
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        stops = np.cumsum(lengths)
        return cls.at(_padded_array(b"".join(encoded)), np.stack([stops - lengths, stops], axis=1))

    def take(self, indices: Array) -> "EncodedWords":
        """Return the words at these indices."""
        return EncodedWords(self.text, self.spans.take(indices, axis=0), self.hashes[indices])

    def decoded(self) -> list[str]:
        """Return the words as strings."""
        text = self.text.data
        return [str(text[start:stop], "utf-8") for start, stop in self.spans.tolist()]


class EncodedPairs(NamedTuple):
    """Holds the pairs of a batch that can be aligned, with each side's words end to end."""

    sides: tuple[EncodedWords, EncodedWords]
    sizes: Array
    """[pairs, side]: the number of words in each sentence."""
    indices: Array
    """[pairs]: each pair's index among all that were given."""

    @classmethod
    def of(cls, pairs: Sequence[SentencePair]) -> "EncodedPairs":
        """Split pairs as `as_pair` does, and leave out those that `why_unalignable` refuses."""
        source, target = (_split_sentences([pair[side] for pair in pairs]) for side in (0, 1))
        if source is None or target is None:
            return cls._of_any_sentences(pairs)
        sizes = np.stack([source[1], target[1]], axis=1)
        all_pairs = cls((source[0], target[0]), sizes, np.arange(len(pairs)))
        return all_pairs.where((sizes.min(axis=1) > 0) & (sizes.max(axis=1) <= MAX_WORDS))

    @classmethod
    def _of_any_sentences(cls, pairs: Sequence[SentencePair]) -> "EncodedPairs":
        """Do the work of `of` in Python, which also takes lists of words and unusual strings."""
        split_pairs = list(map(as_pair, pairs))
        is_alignable = [not why_unalignable(pair) for pair in split_pairs]
        alignable = list(compress(split_pairs, is_alignable))
        source, target = (
            EncodedWords.of(list(chain.from_iterable(pair[side] for pair in alignable)))
            for side in (0, 1)
        )
        sizes = np.fromiter(map(len, chain.from_iterable(alignable)), np.int64).reshape(-1, 2)
        return cls((source, target), sizes, np.flatnonzero(is_alignable))

    def where(self, is_kept: Array) -> "EncodedPairs":
        """Return the pairs for which a mask is true."""
        if is_kept.all():
            return self
        source, target = (
            words.take(np.flatnonzero(np.repeat(is_kept, sizes)))
            for words, sizes in zip(self.sides, self.sizes.T, strict=True)
        )
        return EncodedPairs((source, target), self.sizes[is_kept], self.indices[is_kept])

    def swapped(self) -> "EncodedPairs":
        """Return the pairs with their source and target exchanged."""
        return EncodedPairs(self.sides[::-1], self.sizes[:, ::-1].copy(), self.indices)

    def hashes(self) -> Array:
        """Return a 64-bit hash of each pair's words, which depends on nothing else."""
        hashes = np.zeros(len(self.sizes), np.uint64)
        for words, sizes in zip(self.sides, self.sizes.T, strict=True):
            _hash_sentences(words.hashes, sizes.copy(), hashes)
        return hashes


def _split_sentences(sentences: Sequence[Sentence]) -> tuple[EncodedWords, Array] | None:
    """Do what `_split_strings` does, also for tuples of words if none is empty or has a space."""
    if set(map(type, sentences)) != {tuple}:
        return _split_strings(sentences)
    strings, sizes = list(map(" ".join, sentences)), np.fromiter(map(len, sentences), np.int64)
    text = "".join(strings)
    if "\t" in text or text.count(" ") != (sizes - 1).clip(min=0).sum():
        return None
    split = _split_strings(strings)
    return split if split and np.array_equal(split[1], sizes) else None


def _split_strings(sentences: Sequence[Sentence]) -> tuple[EncodedWords, Array] | None:
    """Split strings at spaces and tabs, and return all their words and the number in each.

    The result is None if any sentence is a list, is too long, or holds a line break or a surrogate.
    """
    try:
        lines = "\n".join([*sentences, ""]).encode()  # type: ignore[list-item]
    except (TypeError, UnicodeError):
        return None
    has_line_break = b"\r" in lines or lines.count(b"\n") != len(sentences)
    if has_line_break or max(map(len, sentences), default=0) > MAX_CHARACTERS:
        return None
    text = _padded_array(lines)
    edges, starts = np.empty(len(text), np.int64), np.zeros(len(sentences) + 1, np.int64)
    _find_words(text[: len(lines)], edges, starts)
    return EncodedWords.at(text, edges[: 2 * starts[-1]].reshape(-1, 2)), np.diff(starts)


def _padded_array(data: bytes) -> Array:
    """Return bytes as a writable array, with `CHUNK_BYTES` zeros after them."""
    return np.frombuffer(bytearray().join([data, bytes(CHUNK_BYTES)]), np.uint8)


@kernel
def _find_words(text: Array, edges: Array, starts: Array) -> None:
    """Find the words of a text, each of whose lines ends with a line feed.

    Args:
        text: The UTF-8 bytes.
        edges: Receives the start and the stop of each word, in turn.
        starts: [lines + 1]: receives the index of each line's first word.
    """
    n_edges, n_lines, was_in_word = 0, 0, False
    for position in range(len(text)):
        byte = text[position]
        is_in_word = (byte != _SPACE) & (byte != _TAB) & (byte != _LINE_FEED)
        # To save a branch, every position is written, and the next overwrites one that is no edge.
        edges[np.uint64(n_edges)] = position
        n_edges += is_in_word != was_in_word
        was_in_word = is_in_word
        if byte == _LINE_FEED:
            n_lines += 1
            starts[n_lines] = n_edges // 2


@subroutine
def mix(hashed: np.uint64, value: np.uint64) -> np.uint64:
    """Return a 64-bit hash with one more value mixed in. Saved counts depend on this exact hash."""
    hashed = (hashed ^ value) * np.uint64(0x9E3779B97F4A7C15)  # This is 2⁶⁴ over the golden ratio.
    return hashed ^ (hashed >> np.uint64(29))


@kernel
def _hash_words(words: EncodedWords) -> None:
    """Fill `words.hashes`."""
    for k in range(len(words.hashes)):
        position, stop = words.spans[k, 0], words.spans[k, 1]
        hashed = np.uint64(stop - position)
        while position < stop:
            chunk = load_chunk(words.text, position, stop)
            # A short chunk has only high bits, which a product would not spread to the low ones.
            hashed = mix(hashed, chunk ^ (chunk >> np.uint64(32)))
            position += CHUNK_BYTES
        words.hashes[k] = mix(hashed, np.uint64(0))


@kernel
def _hash_sentences(word_hashes: Array, sizes: Array, hashes: Array) -> None:
    """Mix each sentence's words, and their number, into its item of `hashes`."""
    first_word = 0
    for sentence in range(len(sizes)):
        hashed = mix(hashes[sentence], np.uint64(sizes[sentence]))
        for k in range(first_word, first_word + sizes[sentence]):
            hashed = mix(hashed, word_hashes[k])
        hashes[sentence] = hashed
        first_word += sizes[sentence]
