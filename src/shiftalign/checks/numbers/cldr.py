"""Ask ICU how a language writes something, and find such phrases in a text.

ICU holds Unicode's locale data, CLDR. No list of a language's words is kept here.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import Generic, TypeVar

from icu4py.messageformat import MessageFormat

from shiftalign.characters import HANGUL, UNSPACED
from shiftalign.text.word_cache import word_cache

Meaning = TypeVar("Meaning")

_JOINS_NEXT_WORD = UNSPACED | HANGUL  # A Korean particle follows its word with no space.
# Writers do not keep these characters apart.
_VARIANTS = dict(zip("İ’\xa0\u202f-‑ёأإآیک", "i'    еااايك", strict=True))
_VARIANT = re.compile(f"[{re.escape(''.join(_VARIANTS))}]")
_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u061c]")
_SHORT_LENGTHS = 2, 1
# These are judgements.
_MIN_INFLECTED_LENGTH = 4
_MAX_ENDING_LENGTH = 10


def format_each(pattern: str, locale: str, values: Iterable[float | datetime]) -> list[str]:
    """Return each value formatted by an ICU message pattern, whose argument is named x."""
    message = MessageFormat(pattern, f"{locale}{';' if '@' in locale else '@'}numbers=latn")
    return [_INVISIBLE.sub("", message.format({"x": value})) for value in values]


def words_around_number(pattern: str, locale: str, values: Iterable[float]) -> set[str]:
    """Return what a pattern puts before or after these numbers, such as {'mile', 'miles'}."""
    texts = format_each(pattern, locale, values)
    return {max(re.split(r"\d+(?:[.,]\d+)?", text), key=len).strip() for text in texts} - {""}


def fold(text: str) -> str:
    """Return a text in lower case and with hyphens as spaces. Its length stays the same."""
    return _VARIANT.sub(lambda match: _VARIANTS[match[0]], text).lower()


def is_word_boundary(text: str, offset: int) -> bool:
    """Return True if a word may start or end at this offset of a text."""
    if not 0 < offset < len(text):
        return True
    return not (_needs_space(text[offset - 1]) and _needs_space(text[offset]))


@word_cache
def _needs_space(char: str) -> bool:
    """Return True for a letter or a mark of a script that puts spaces between its words."""
    return char not in _JOINS_NEXT_WORD and unicodedata.category(char)[0] in "LM"


class PhraseTable(Generic[Meaning]):
    """A table of phrases, each with all its meanings, that can be looked for in a text.

    Args:
        entries: Each phrase with one of its meanings.
        is_inflected: Whether a long phrase also matches with another ending.
    """

    def __init__(self, entries: Iterable[tuple[str, Meaning]], is_inflected: bool = False) -> None:
        self._meanings: dict[str, set[Meaning]] = defaultdict(set)
        self._stem_meanings: dict[str, set[Meaning]] = defaultdict(set)
        for phrase, meaning in entries:
            self._meanings[phrase].add(meaning)
            if is_inflected and len(phrase) >= _MIN_INFLECTED_LENGTH:
                stem = phrase[: max(len(phrase) - 1, _MIN_INFLECTED_LENGTH)]
                self._stem_meanings[stem].add(meaning)
        lengths: dict[str, set[int]] = defaultdict(set)
        for phrase in (*self._meanings, *self._stem_meanings):
            lengths[phrase[:3]].add(len(phrase))
        self._lengths = {
            start: sorted({*sizes, *_SHORT_LENGTHS}, reverse=True)
            for start, sizes in lengths.items()
        }
        """The lengths, longest first, that a phrase may have where three characters stand."""
        self._last_characters = {phrase[-1:] for phrase in self._meanings}

    def __bool__(self) -> bool:
        return bool(self._meanings)

    @cached_property
    def first_words(self) -> frozenset[str]:
        """Return every start of a phrase that ends where a word may end, inside that phrase."""
        return frozenset(
            phrase[:end]
            for phrase in (*self._meanings, *self._stem_meanings)
            for end in range(1, len(phrase))
            if is_word_boundary(phrase, end)
        )

    def match(self, text: str, start: int, in_compound: bool = False) -> tuple[set[Meaning], int]:
        """Return the meanings and the end of the longest phrase at an offset, or set() and `start`.

        The phrase must end where a word does, unless `in_compound` is True.
        """
        for length in self._lengths.get(text[start : start + 3], _SHORT_LENGTHS):
            phrase = text[start : start + length]
            end = start + len(phrase)
            if phrase in self._meanings and (in_compound or is_word_boundary(text, end)):
                return self._meanings[phrase], end
            if phrase in self._stem_meanings:
                for word_end in range(end, end + _MAX_ENDING_LENGTH + 1):
                    if is_word_boundary(text, word_end):
                        return self._stem_meanings[phrase], word_end
        return set(), start

    def match_before(self, text: str, end: int, max_length: int) -> tuple[set[Meaning], int]:
        """Return the meanings and the start of the longest phrase that ends at an offset."""
        if text[end - 1 : end] not in self._last_characters:
            return set(), end
        for start in range(max(end - max_length, 0), end):
            if text[start:end] in self._meanings and is_word_boundary(text, start):
                return self._meanings[text[start:end]], start
        return set(), end
