"""A pair as it was given, split into words. Each kind adds what it knows to the pair's result."""

import re
from dataclasses import replace
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.links.alignment import Alignment
from shiftalign.text.numbers import differing_numbers
from shiftalign.text.segments import Offsets, joined_words, segment, words_at
from shiftalign.text.words import Pair, Sentence, looks_raw, split

_INNER_BREAK = re.compile(r"[^\s][\r\n][^\s]")


class RawPair(NamedTuple):
    """The words that were found in two raw texts, and where they stand."""

    words: Pair
    source_offsets: Offsets
    target_offsets: Offsets

    @classmethod
    def of(cls, source: Sentence, target: Sentence, segmenter: str = "icu") -> "RawPair":
        if not isinstance(source, str) or not isinstance(target, str):
            raise ShiftalignError(f"raw text is a string, not {(source, target)!r:.60}")
        first, second = segment(source, segmenter), segment(target, segmenter)
        return cls(Pair(words_at(source, first), words_at(target, second)), first, second)

    def locate(self, alignment: Alignment) -> Alignment:
        return replace(
            alignment, source_offsets=self.source_offsets, target_offsets=self.target_offsets
        )


class TokenisedPair(NamedTuple):
    """Words that were split on spaces, with a warning if the text looked raw."""

    words: Pair
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, source: Sentence, target: Sentence) -> "TokenisedPair":
        words, warnings = Pair(split(source), split(target)), []
        if looks_raw(source, words.source) or looks_raw(target, words.target):
            warnings.append(
                "marks stick to words, so the text seems not to be tokenised; if so, use --raw"
            )
        if _has_inner_break(source) or _has_inner_break(target):
            warnings.append("a line break stands between letters, and does not part words")
        return cls(words, tuple(warnings))

    def locate(self, alignment: Alignment) -> Alignment:
        if not self.warnings or alignment.error:
            return alignment
        return replace(alignment, warnings=alignment.warnings + self.warnings)


def with_number_warning(alignment: Alignment) -> Alignment:
    """Links cannot tell 2 tablets from 6, and so neither can the score."""
    if alignment.error:
        return alignment
    sides = (
        (alignment.source, alignment.source_offsets),
        (alignment.target, alignment.target_offsets),
    )
    warning = differing_numbers(*(joined_words(*side) for side in sides))
    return replace(alignment, warnings=(*alignment.warnings, warning)) if warning else alignment


def _has_inner_break(sentence: Sentence) -> bool:
    if not isinstance(sentence, str) or not ("\n" in sentence or "\r" in sentence):
        return False  # Far sooner than the search would say so.
    return bool(_INNER_BREAK.search(sentence))
