"""What the counts method knows of a word: its keys, its spelling and its kind.

Links are counted under three keys: the word in lower case, and two stems that its other forms
share. Saved counts were made with exactly these rules, so none of them may change.
"""

import re
import unicodedata
from collections.abc import Sequence
from itertools import chain

import numpy as np
from anyascii import anyascii

from shiftalign.characters import BASIC_PLANE_HAN
from shiftalign.methods.counts.encoded import EncodedWords
from shiftalign.methods.counts.index import WordIndex
from shiftalign.runtime.ops import Array

N_KEYS = 3
WORD = np.dtype(
    [
        ("keys", "<i4", (N_KEYS,)),  # Of the word, its longer stem and its shorter stem.
        ("length", "u1"),  # Of its spelling in Latin letters.
        ("is_punctuation", "u1"),
        ("has_digit", "u1"),
        ("is_capitalised", "u1"),
        ("bigrams", "<u8", (2,)),  # The letter pairs of that spelling, hashed to a set of 128 bits.
    ],
    align=True,
)
"""The record that describes one word to compiled code."""

_STEM_LENGTHS = (5, 3)
_HAN_STEM_LENGTHS = (2, 1)  # One Han character says as much as several letters.
_MAX_SPELLING_LENGTH = 40  # A judgement. The rest of a longer word is ignored.
_ACCENT = re.compile("[\u0300-\u036f]")  # Unicode's block of combining diacritical marks.
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_DIGIT = re.compile(r"\d")


class CountsVocabulary:
    """Numbers the words and the keys of one side from 1. The number 0 stands for unknown ones."""

    def __init__(self, words: WordIndex, keys: WordIndex, records: Array) -> None:
        self.words, self.keys = words, keys
        self.records = records
        """[1 + words]: the `WORD` record of each word, by its number."""

    @classmethod
    def of(cls, words: WordIndex) -> "CountsVocabulary":
        """Build the vocabulary of these words, and number their keys as they first appear."""
        vocabulary, start = cls(words, WordIndex(), np.zeros(len(words) + 1, WORD)), 1
        for chunk in words.chunks():
            records = vocabulary._describe(chunk, add_keys=True)
            vocabulary.records[start : start + len(chunk)] = records
            start += len(chunk)
        return vocabulary

    def key_of(self, word: str) -> int:
        """Return the key of a whole word, which is 0 if the word is new in any letter case."""
        return int(self.keys.find(EncodedWords.of(["0" + _fold_case(word)]))[0])

    def look_up(self, words: EncodedWords) -> Array:
        """Return the `WORD` record of each word.

        A word that is not in the vocabulary still gets the keys of any stems that are.
        """
        numbers = self.words.find(words)
        # NumPy takes plain rows several times faster than records.
        rows = self.records.view(np.uint64).reshape(len(self.records), -1)
        records = rows.take(numbers, axis=0).view(WORD)[:, 0]
        unknown = np.flatnonzero(numbers == 0)
        if len(unknown):
            records[unknown] = self._describe(words.take(unknown).decoded(), add_keys=False)
        return records

    def _describe(self, words: Sequence[str], *, add_keys: bool) -> Array:
        """Make a `WORD` record for each word. A new key is numbered if `add_keys`, or else is 0."""
        folded = [_fold_case(word) for word in words]
        unaccented = [_without_accents(word[:_MAX_SPELLING_LENGTH]) for word in folded]
        romanised = [
            word if word.isascii() else anyascii(word).lower()[:_MAX_SPELLING_LENGTH]
            for word in unaccented
        ]
        keys = EncodedWords.of(list(chain.from_iterable(map(_key_strings, folded, unaccented))))
        key_numbers = self.keys.add(keys) if add_keys else self.keys.find(keys)
        records = np.zeros(len(words), WORD)
        records["keys"] = key_numbers.reshape(-1, N_KEYS)
        records["length"] = [len(word) or 1 for word in romanised]
        # Most words are all letters, which is quicker to tell than to search them.
        records["is_punctuation"] = [
            not (word.isalpha() or _LETTER_OR_DIGIT.search(word)) for word in unaccented
        ]
        records["has_digit"] = [
            not word.isalpha() and bool(_DIGIT.search(word)) for word in unaccented
        ]
        records["is_capitalised"] = [word[:1].isupper() for word in words]
        spellings = [latin or word for latin, word in zip(romanised, unaccented, strict=True)]
        records["bigrams"] = _bigram_bits(spellings)
        return records


def _fold_case(word: str) -> str:
    """Return the word in lower case and in Unicode's compatibility form, NFKC."""
    return unicodedata.normalize("NFKC", word).casefold()


def _without_accents(word: str) -> str:
    """Return the word with the accents taken off its letters."""
    return word if word.isascii() else _ACCENT.sub("", unicodedata.normalize("NFD", word))


def _key_strings(folded: str, unaccented: str) -> tuple[str, str, str]:
    """Return a word's three keys, for itself and its two stems. Each starts with its level."""
    is_han = not unaccented.isascii() and unaccented in BASIC_PLANE_HAN
    longer, shorter = _HAN_STEM_LENGTHS if is_han else _STEM_LENGTHS
    return "0" + folded, "1" + unaccented[:longer], "2" + unaccented[:shorter]


def _bigram_bits(spellings: Sequence[str]) -> Array:
    """Hash each spelling's letter pairs to a set of 128 bits, as [words, 2] of uint64.

    The space at either end of a word counts as a letter.
    """
    text = " " + " ".join(spellings) + " "
    letters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.uint64)
    # The two large multipliers are those of the SplitMix64 generator.
    hashed = (letters[:-1] * 0x10001F + letters[1:]) * 0x9E3779B97F4A7C15
    bit_numbers = ((hashed ^ (hashed >> 29)) * 0xBF58476D1CE4E5B9) >> 57  # From 0 to 127.
    bits = np.zeros((len(bit_numbers), 2), np.uint64)
    bits[np.arange(len(bit_numbers)), bit_numbers >> 6] = np.uint64(1) << (bit_numbers & 63)
    first_bigrams = np.cumsum([0, *(len(spelling) + 1 for spelling in spellings[:-1])])
    return np.bitwise_or.reduceat(bits, first_bigrams)
