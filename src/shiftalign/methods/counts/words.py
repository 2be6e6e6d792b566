"""What the counts know of a word: its keys, its spelling and its kind.

Links are counted under three keys: the word in lower case, and two stems that its other forms
share. Saved counts were made with exactly these rules.
"""

import re
import unicodedata
from collections.abc import Sequence
from itertools import chain, repeat

import numpy as np
from anyascii import anyascii

from shiftalign.runtime.ops import Array

N_KEYS = 3
WORD = np.dtype(
    [
        ("keys", "<i4", (N_KEYS,)),
        ("length", "u1"),
        ("is_mark", "u1"),
        ("has_digit", "u1"),
        ("is_capital", "u1"),
        ("bigrams", "<u8", (2,)),  # The letter pairs of its Latin spelling, hashed to 128 bits.
    ],
    align=True,
)

_LONGEST = 40  # Characters of a word that its spelling is taken from.
_ACCENT = re.compile("[\u0300-\u036f]")
_LETTER_OR_DIGIT, _DIGIT = re.compile(r"[^\W_]"), re.compile(r"\d")
_CHUNK = 20_000


class Vocabulary:
    """One side's words and keys. Both count from 1, and 0 stands for all that are unknown."""

    unknown_id = 0

    def __init__(self, words: Sequence[str], keys: Sequence[str], records: Array) -> None:
        self.words = words
        self.numbers = {word: number for number, word in enumerate(words, 1)}
        self.keys = {key: number for number, key in enumerate(keys, 1)}
        self.records = records
        """[words + 1] of `WORD`"""

    @classmethod
    def of(cls, words: Sequence[str]) -> "Vocabulary":
        vocabulary = cls(words, (), np.zeros(len(words) + 1, WORD))
        for start in range(0, len(words), _CHUNK):
            records = vocabulary._describe(words[start : start + _CHUNK], add_keys=True)
            vocabulary.records[1 + start : 1 + start + _CHUNK] = records
        return vocabulary

    def ids(self, word: str) -> tuple[int, ...]:
        """As a `WordTokenizer`, for which each word is one piece."""
        return (self.numbers.get(word) or self.keys.get("0" + _lower(word), self.unknown_id),)

    def count(self, words: Sequence[str]) -> int:
        return len(words)

    def records_of(self, numbers: Array) -> Array:
        """NumPy takes plain rows several times faster than records."""
        rows = self.records.view(np.uint64).reshape(len(self.records), -1)
        return rows.take(numbers, axis=0).view(WORD)[:, 0]

    def look_up(self, sentences: Sequence[Sequence[str]]) -> Array:
        """[words] of `WORD`, end to end. A new word may still have a known stem."""
        words = list(chain.from_iterable(sentences))
        numbers = np.fromiter(map(self.numbers.get, words, repeat(0)), np.int32, len(words))
        records, new = self.records_of(numbers), np.flatnonzero(numbers == 0)
        if len(new):
            records[new] = self._describe([words[k] for k in new], add_keys=False)
        return records

    def _describe(self, words: Sequence[str], *, add_keys: bool) -> Array:
        lower = [_lower(word) for word in words]
        bare = [_without_accents(word[:_LONGEST]) for word in lower]
        latin = [word if word.isascii() else anyascii(word).lower()[:_LONGEST] for word in bare]
        keys = list(chain.from_iterable(map(_keys, lower, bare)))
        if add_keys:
            for key in keys:
                self.keys.setdefault(key, len(self.keys) + 1)
        records = np.zeros(len(words), WORD)
        records["keys"] = np.reshape(list(map(self.keys.get, keys, repeat(0))), (-1, N_KEYS))
        records["length"] = [max(len(word), 1) for word in latin]
        records["is_mark"] = [not _LETTER_OR_DIGIT.search(word) for word in bare]
        records["has_digit"] = [bool(_DIGIT.search(word)) for word in bare]
        records["is_capital"] = [word[:1].isupper() for word in words]
        records["bigrams"] = _bigram_bits([a or b for a, b in zip(latin, bare, strict=True)])
        return records


def _lower(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold()


def _without_accents(word: str) -> str:
    return word if word.isascii() else _ACCENT.sub("", unicodedata.normalize("NFD", word))


def _keys(lower: str, bare: str) -> tuple[str, str, str]:
    """Each starts with its level. One Han character says as much as several letters."""
    longer, shorter = (2, 1) if "\u3400" <= bare[:1] <= "\u9fff" else (5, 3)
    return "0" + lower, "1" + bare[:longer], "2" + bare[:shorter]


def _bigram_bits(spellings: Sequence[str]) -> Array:
    """[words, 2]. The space at either end counts as a letter."""
    text = " " + " ".join(spellings) + " "
    letters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.uint64)
    mixed = (letters[:-1] * 0x10001F + letters[1:]) * 0x9E3779B97F4A7C15
    places = (mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9 >> 57
    bits = np.zeros((len(places), 2), np.uint64)
    bits[np.arange(len(places)), places >> 6] = np.uint64(1) << (places & 63)
    return np.bitwise_or.reduceat(bits, np.cumsum([0, *(len(k) + 1 for k in spellings[:-1])]))
