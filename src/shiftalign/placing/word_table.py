"""Describe the words of one text, and the gaps between them, by features that suit any language."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from shiftalign.characters import (
    CLAUSE_ENDS,
    SENTENCE_ENDS,
    TRAILING_PUNCTUATION,
    ends_with_opener,
    is_quote,
    is_same_punctuation,
    needs_no_space,
)
from shiftalign.placing.contexts import ContextWeights, Event, context_keys
from shiftalign.placing.scorer import Features
from shiftalign.runtime.ops import Array
from shiftalign.segments.scanner import SpanKind, protected_kind
from shiftalign.text.segmenter import Offsets
from shiftalign.text.words import Words

PADDING = 2
"""How far outside a text a feature may look. Word j is at index j + PADDING of a padded array."""

_MARKUP_KINDS = (SpanKind.CHARACTER, SpanKind.TAG, SpanKind.STYLE, SpanKind.SYNTAX)
_CLOSER_OF_BRACKET = dict(zip("([{（［「『【《〈«“", ")]}）］」』】》〉»”", strict=True))
_OPENER_OF_BRACKET = {closer: opener for opener, closer in _CLOSER_OF_BRACKET.items()}
_STOPS = frozenset(CLAUSE_ENDS + SENTENCE_ENDS)
_WORD_FEATURES = (
    "is outside the text",
    "is punctuation",
    "is a stop",
    "is a quotation mark",
    "is a round bracket",
    "is a square bracket",
    "has a digit",
    "is in upper case",
    "is in lower case",
    "is in an unspaced script",
    "log of bytes",
)
_GAP_FEATURES = ("has no space", "is a space in unspaced text", "is within one script")


class WordTable:
    """Holds the features of a text's words and gaps.

    Args:
        words: The text's words.
        spaces: The white space at each gap, or None if the text was tokenised and that is lost.
        contexts: The weights that say what the text around a gap suggests.
    """

    def __init__(
        self, words: Words, spaces: Sequence[str] | None, contexts: ContextWeights
    ) -> None:
        self.words, self.contexts, self.is_tokenised = words, contexts, spaces is None
        self.spaces = usual_spaces(words) if spaces is None else spaces
        self._padded = ("",) * PADDING + words + ("",) * PADDING
        self.casefolded = tuple(word.casefold() for word in words)
        self._log_odds: dict[Event, Array] = {}

    def word_at(self, index: int) -> str:
        """Return a word, or '' for an index just outside the text."""
        return self._padded[index + PADDING]

    def word_features(self, indices: Array | int) -> Features:
        """Describe the words at these indices, which may lie just outside the text."""
        return dict(zip(_WORD_FEATURES, self._word_rows[indices + PADDING].T, strict=True))

    def gap_features(self, gaps: Array | int) -> Features:
        """Describe the spacing at these gaps."""
        return dict(zip(_GAP_FEATURES, self._gap_rows[gaps].T, strict=True))

    def event_features(self, event: Event, gaps: Array | int) -> Features:
        """Say how strongly the text around these gaps suggests an event, such as a missing word."""
        if event not in self._log_odds:
            self._log_odds[event] = self.contexts.log_odds(event, self._keys)
        total, by_left, by_right = self._log_odds[event]
        return {
            event: total[gaps],
            f"{event}, behind the likeliest gap": total.max() - total[gaps],
            f"{event}, by the left word": by_left[gaps],
            f"{event}, by the right word": by_right[gaps],
        }

    def is_same_word(self, indices: Array, word: str) -> Array:
        """Return whether each of these words is `word` in any case, or is the same punctuation."""
        casefolded = word.casefold()
        return np.array(
            [
                candidate.casefold() == casefolded or is_same_punctuation(candidate, word)
                for candidate in map(self.word_at, indices.tolist())
            ]
        )

    def count_between(self, feature: str, starts: Array | int, ends: Array | int) -> Array:
        """Add up one feature of the words from each start to each end."""
        totals = self._word_totals[:, _WORD_FEATURES.index(feature)]
        return totals[ends + PADDING - 1] - totals[starts + PADDING - 1]

    @cached_property
    def character_counts(self) -> Array:
        """Return how many characters the words before each gap have."""
        return np.cumsum([0, *map(len, self.words)])

    @cached_property
    def brackets(self) -> Array:
        """Return the text's `bracket_pairs`, with shape [pairs, 2]."""
        return np.array(bracket_pairs(self.words), int).reshape(-1, 2)

    @cached_property
    def _keys(self) -> list[tuple[str, ...]]:
        """Return the context keys of each gap."""
        return context_keys(self.words, self.spaces)

    @cached_property
    def _word_rows(self) -> Array:
        """Return the features of the padded words, with shape [padded words, word features]."""
        return np.array(list(map(_describe_word, self._padded)), np.float32)

    @cached_property
    def _word_totals(self) -> Array:
        """Return the running totals of `_word_rows`."""
        return self._word_rows.cumsum(0)

    @cached_property
    def _gap_rows(self) -> Array:
        """Return the features of the gaps, with shape [gaps, gap features]."""
        rows = np.zeros((len(self.spaces), len(_GAP_FEATURES)), np.float32)
        for gap, (left, right) in enumerate(pairwise(self.words), 1):
            space, before, after = self.spaces[gap], left[-1:], right[:1]
            rows[gap] = (
                not space,
                bool(space) and (needs_no_space(before) or needs_no_space(after)),
                before.isalnum() and _script_of(before) == _script_of(after),
            )
        return rows


def spaces_between(text: str, offsets: Offsets) -> list[str]:
    """Return the white space at each gap between these words of a text, and at their two ends."""
    if not offsets:
        return [text]
    before, after = text[: offsets[0][0]], text[offsets[-1][1] :]
    between = (text[end:start] for (_, end), (start, _) in pairwise(offsets))
    return [
        before if before.isspace() else "",
        *("".join(filter(str.isspace, space)) for space in between),
        after if after.isspace() else "",
    ]


def usual_spaces(words: Words) -> list[str]:
    """Guess the white space at each gap of a tokenised text."""
    return [usual_space(left, right) for left, right in pairwise(["", *words, ""])]


def usual_space(left: str, right: str) -> str:
    """Return the space, if any, that usually stands between two words. An end of a text is ''."""
    if not left or not right or needs_no_space(left[-1]) or needs_no_space(right[0]):
        return ""
    return "" if right in TRAILING_PUNCTUATION + CLAUSE_ENDS or ends_with_opener(left) else " "


def bracket_pairs(words: Sequence[str]) -> list[tuple[int, int]]:
    """Return the word indices (opener, closer) of each matched pair of brackets or quotes."""
    pairs, openers = [], []
    for index, word in enumerate(words):
        if word in _CLOSER_OF_BRACKET:
            openers.append(index)
        elif openers and _OPENER_OF_BRACKET.get(word) == words[openers[-1]]:
            pairs.append((openers.pop(), index))
    return pairs


@lru_cache(maxsize=4096)
def _describe_word(word: str) -> tuple[float, ...]:
    """Return a word's value for each of `_WORD_FEATURES`. A tag counts as punctuation."""
    is_punctuation = not any(map(str.isalnum, word)) or protected_kind(word) in _MARKUP_KINDS
    return (
        not word,
        bool(word) and is_punctuation,
        word in _STOPS,
        is_quote(word),
        word in ("(", ")", "（", "）"),
        word in ("[", "]", "［", "］", "【", "】"),
        any(map(str.isdigit, word)),
        word[:1].isupper(),
        word[:1].islower(),
        needs_no_space(word),
        float(np.log1p(min(len(word.encode(errors="replace")), 20))),
    )


def _script_of(character: str) -> str:
    """Return the start of a character's Unicode name, which its whole script shares."""
    return unicodedata.name(character, "")[:3] if character else ""
