"""Say what the text around a gap suggests, before any link is looked at.

A word is likely to be missing in `Write to .`, and a span is unlikely to end inside `16 000`. Each
such event has a logistic regression over the words and characters beside a gap, which was fitted to
many languages at once. No language needs to be named, and unknown words count for nothing.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from shiftalign.characters import UNSPACED, is_quote
from shiftalign.runtime.ops import Array
from shiftalign.text.words import Words

Event = Literal["missing word", "missing number", "span start", "span end"]
Side = Literal["start", "end"]
"""One of the two edges of a span."""

TEMPLATES = (
    "left word",
    "left ending",
    "right word",
    "right ending",
    "left word and right shape",
    "left shape and right word",
    "both words",
    "both characters",
    "both shapes",
)
"""What each of a gap's keys is made of. In a shape, a letter shows only its case or its kind."""
_LEFT_TEMPLATES, _RIGHT_TEMPLATES = slice(0, 2), slice(2, 4)
MAX_AFFIX_CHARACTERS = 5
"""The length of the longest beginning or ending that a span may leave out. It is a judgement."""
_NUMBER = re.compile(r"\d[\d.,]*")
_FIRST_WORD = re.compile(r"\(?[\w'’]+")


@dataclass(frozen=True)
class ContextWeights:
    """This is what was learned from marked-up text alone, with no source and no links."""

    events: Mapping[Event, Mapping[str, Mapping[str, float]]]
    """For each event and each of `TEMPLATES`, the weight of each key."""
    affixes: Mapping[Side, Mapping[str, float]]
    """How often a span leaves out each beginning of its first word, or ending of its last."""
    placeholder_suffixes: Sequence[str]
    """The words that follow a placeholder with no space, such as particles and units."""

    def log_odds(self, event: Event, keys: Sequence[Sequence[str]]) -> Array:
        """Score each gap for an event, given the gaps' `context_keys`.

        The result has shape [3, gaps]. Its rows are the total, and the parts of it that come from
        the left word alone and from the right word alone.
        """
        tables = [self.events[event][template] for template in TEMPLATES]
        weights = np.array(
            [[table.get(key, 0) for table, key in zip(tables, row, strict=True)] for row in keys],
            np.float32,
        )
        parts = weights, weights[:, _LEFT_TEMPLATES], weights[:, _RIGHT_TEMPLATES]
        return np.array([part.sum(1) for part in parts])

    def affix_shares(self, word: str, side: Side) -> dict[int, float]:
        """Return how often a span's edge leaves out so many characters of a word like this one."""
        shares = self.affixes[side]
        return {len(affix): shares[affix] for affix in affixes_of(word, side) if affix in shares}

    def starts_with_suffix(self, text: str) -> bool:
        """Return True if the text's first word is written straight after a placeholder."""
        return first_word(text) in self.placeholder_suffixes


def context_keys(words: Words, spaces: Sequence[str]) -> list[tuple[str, ...]]:
    """Return each gap's key for each of `TEMPLATES`, given the white space at each gap.

    A key is the text around the gap, in lower case, with a bar in the gap.
    """
    forms = ["", *map(_word_form, words), ""]
    shapes = ["", *map(_word_shape, words), ""]
    space_forms = ["", *map(_space_form, spaces), ""]
    shapes += [""]  # Index -1 then also lies outside the text.
    keys: list[tuple[str, ...]] = []
    for gap in range(len(words) + 1):
        left, right, bar = forms[gap], forms[gap + 1], space_forms[gap + 1] + "|"
        left_shape, right_shape = shapes[gap], shapes[gap + 1]
        # Whether a quotation mark opens or closes shows in what stands on its other side.
        far_left = "" if left[-1:].isalnum() else (shapes[gap - 1] + space_forms[gap])[-1:]
        far_right = "" if right[:1].isalnum() else (space_forms[gap + 2] + shapes[gap + 2])[:1]
        keys.append(
            (
                left + bar,
                left[-2:] + bar,
                bar + right,
                bar + right[-2:],
                left + bar + right_shape,
                left_shape + bar + right,
                left + bar + right,
                left[-1:] + bar + right[:1],
                far_left + left_shape + bar + right_shape + far_right,
            )
        )
    return keys


def affixes_of(word: str, side: Side) -> Iterator[str]:
    """Yield the short beginnings or endings of a word, which a span might leave out."""
    for length in range(1, min(MAX_AFFIX_CHARACTERS, len(word) - 1) + 1):
        yield word[:length] if side == "start" else word[-length:]


def first_word(text: str) -> str:
    """Return the word that starts a text, with any bracket before it, or else ''."""
    word = _FIRST_WORD.match(text)
    return word[0] if word else ""


@lru_cache(maxsize=4096)
def _word_form(word: str) -> str:
    """Return a word in lower case, with each number as 0, or as 000 or 0000 if it is that long."""
    return _NUMBER.sub(
        lambda number: "0" * len(number[0]) if len(number[0]) in (3, 4) else "0", word.lower()
    )


@lru_cache(maxsize=4096)
def _word_shape(word: str) -> str:
    """Return one character for the kind of a word: its case or script, 0, or its punctuation."""
    first = word[:1]
    if first.isalpha():
        return "A" if first.isupper() else "a" if first.islower() else "xu"[first in UNSPACED]
    return "0" if first.isdigit() else '"' if is_quote(first) else first


def _space_form(space: str) -> str:
    """Return white space as a line feed, or else as no, one or two spaces."""
    return "\n" if "\n" in space else " " * min(len(space), 2)
