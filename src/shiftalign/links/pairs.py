"""Split an input pair into words, and add what the splitting showed to the pair's alignment."""

import re
from dataclasses import replace
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.links.alignment import Alignment
from shiftalign.text.numbers import differing_numbers
from shiftalign.text.segmenter import (
    Offsets,
    find_word_offsets,
    find_words,
    joined_words,
    tokenise,
    words_at,
)
from shiftalign.text.words import Pair, Sentence, SentencePair, looks_raw, may_look_raw, split

_INNER_BREAK = re.compile(r"[^\s][\r\n][^\s]")


class RawPair(NamedTuple):
    """The words that a segmenter found in two raw texts, with their places in those texts."""

    words: Pair
    source_offsets: Offsets
    target_offsets: Offsets

    @classmethod
    def of(cls, source: Sentence, target: Sentence, segmenter: str = "icu") -> "RawPair":
        """Segment two untokenised strings into words, with the segmenter of the given name."""
        texts = _checked_texts(source, target)
        source_offsets, target_offsets = (find_word_offsets(text, segmenter) for text in texts)
        words = Pair(words_at(texts[0], source_offsets), words_at(texts[1], target_offsets))
        return cls(words, source_offsets, target_offsets)

    @staticmethod
    def words_of(source: Sentence, target: Sentence, segmenter: str = "icu") -> Pair:
        """Return only the words that `of` finds, which takes half the time."""
        source, target = _checked_texts(source, target)
        return Pair(find_words(source, segmenter), find_words(target, segmenter))

    def locate(self, alignment: Alignment) -> Alignment:
        """Return the alignment with each word's start and end in the raw text added."""
        return replace(
            alignment, source_offsets=self.source_offsets, target_offsets=self.target_offsets
        )


def tokenise_pair(source: Sentence, target: Sentence, segmenter: str) -> SentencePair:
    """Return two untokenised strings as tokenised sentences, with the words of `RawPair.of`."""
    source, target = _checked_texts(source, target)
    return tokenise(source, segmenter), tokenise(target, segmenter)


def _checked_texts(source: Sentence, target: Sentence) -> tuple[str, str]:
    """Return the two sides of a raw pair, or raise an error unless both are strings."""
    if not isinstance(source, str) or not isinstance(target, str):
        raise ShiftalignError(f"raw text is a string, not {(source, target)!r:.60}")
    return source, target


class TokenisedPair(NamedTuple):
    """The words of a pair that was already tokenised, with warnings if it seems not to be."""

    words: Pair
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, source: Sentence, target: Sentence) -> "TokenisedPair":
        """Split two tokenised sentences on spaces, and note any sign that they are raw text."""
        words, warnings = Pair(split(source), split(target)), []
        if looks_raw(source, words.source) or looks_raw(target, words.target):
            warnings.append(
                "punctuation sticks to words, so the text seems not to be tokenised; "
                "if so, use `raw=True`"
            )
        if _has_inner_break(source) or _has_inner_break(target):
            warnings.append("a line break stands between letters, and does not part words")
        return cls(words, tuple(warnings))

    def locate(self, alignment: Alignment) -> Alignment:
        """Return the alignment with the warnings about tokenisation added, unless it failed."""
        if not self.warnings or alignment.error:
            return alignment
        return replace(alignment, warnings=alignment.warnings + self.warnings)


def is_plainly_tokenised(sentence: Sentence) -> bool:
    """Return True if a quick look shows that `TokenisedPair` has no warning about a sentence."""
    if not isinstance(sentence, str):
        return True
    return not (may_look_raw(sentence) or "\n" in sentence or "\r" in sentence)


def with_number_warning(alignment: Alignment) -> Alignment:
    """Return the alignment with a warning added if the numbers in its two sentences differ.

    The score cannot show this, because an aligner links "2 tablets" to "6 tablets" just as well.
    """
    if alignment.error:
        return alignment
    sides = (
        (alignment.source, alignment.source_offsets),
        (alignment.target, alignment.target_offsets),
    )
    warning = differing_numbers(*(joined_words(*side) for side in sides))
    return replace(alignment, warnings=(*alignment.warnings, warning)) if warning else alignment


def _has_inner_break(sentence: Sentence) -> bool:
    """Return True if a line break stands directly between two visible characters of a string."""
    if not isinstance(sentence, str) or not ("\n" in sentence or "\r" in sentence):
        return False  # This test is much quicker than the search below.
    return bool(_INNER_BREAK.search(sentence))
