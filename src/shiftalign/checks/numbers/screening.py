"""Tell from a sentence's words alone whether, and where, it may have a quantity."""

import re
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from shiftalign.characters import HAN
from shiftalign.checks.aligned_batch import AlignedBatch
from shiftalign.checks.numbers.cldr import fold
from shiftalign.checks.numbers.dates import date_names, short_date_names
from shiftalign.checks.numbers.numerals import number_words, ordinal_words, read_number_words
from shiftalign.checks.numbers.units import unit_tables
from shiftalign.runtime.ops import Array
from shiftalign.text.word_cache import word_cache

_HAN_CHARACTER = re.compile(f"[{HAN}]")
_MAX_LANGUAGES_REMEMBERED = 32  # A judgement, which bounds memory in a file of many languages.


def screen_numbers(batch: AlignedBatch) -> Array:
    """Return for each pair whether it may have digits, or quantities in words on both sides."""
    n_with_digits = sum(words.sum(words.map(_has_digit, bool)) for words in batch.alignments.sides)
    are_suspect = (n_with_digits > 0) | ~np.all(batch.are_plain, axis=0)
    indices = np.flatnonzero(~are_suspect).tolist()
    for side, languages in enumerate(batch.likeliest_langs):
        indices = [
            index
            for index in indices
            if any(map(quantity_starts(languages[index]), batch.alignments.pairs[index][side]))
        ]
    are_suspect[indices] = True
    return are_suspect


def load_number_tables(language: str) -> None:
    """Build now the tables of a language's numbers and units, which are else built when needed."""
    quantity_starts(language)
    unit_tables(language)


@word_cache
def _has_digit(word: str) -> bool:
    """Return True if a word has a digit of any script."""
    return any(map(str.isdecimal, word))


@lru_cache(maxsize=_MAX_LANGUAGES_REMEMBERED)
def quantity_starts(language: str) -> Callable[[str], tuple[int, ...]]:
    """Return a function from a word to the offsets in it at which a quantity in words may start."""
    tables = date_names(language), short_date_names(language), ordinal_words(language)
    first_words = number_words(language).first_words.union(*(table.first_words for table in tables))

    def find_starts(word: str) -> tuple[int, ...]:
        """Return where a number, a month or a weekday starts, which may go on in later words."""
        folded = fold(word)
        # A Chinese word may be cut wrongly, and hide a number's start.
        starts = 0, *(match.start() for match in _HAN_CHARACTER.finditer(word, 1))
        return tuple(
            start
            for start in starts
            if folded[start:] in first_words
            or read_number_words(folded, start, language)
            or any(table.match(folded, start)[0] for table in tables)
        )

    return word_cache(find_starts)
