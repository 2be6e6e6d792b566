"""What a picture shows."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from shiftalign.links.aer import Gold, count, quality
from shiftalign.links.alignment import Cell
from shiftalign.text.words import Words

MAX_SHOWN_WORDS = 300
_MAX_SHOWN_CHARACTERS = 30
# These would drive a terminal, turn the text around them, or make XML invalid.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Scene:
    """One pair's words, one or more systems' links, and any gold."""

    source: Words
    target: Words
    systems: Mapping[str, Mapping[Cell, float]]
    """Each one's links, with their probabilities."""
    gold: Gold | None

    def title(self, name: str) -> str:
        if self.gold is None:
            return shown(name)
        counts = count(self.systems[name].keys(), self.gold)
        return f"{shown(name)} (AER {quality([counts]).aer:.1f})"

    def is_wrong(self, cell: Cell) -> bool:
        return self.gold is not None and cell not in self.gold.possible


def shown(word: str) -> str:
    """Safe to draw, and not too long."""
    word = _UNSAFE.sub("\ufffd", word)
    return word if len(word) <= _MAX_SHOWN_CHARACTERS else word[: _MAX_SHOWN_CHARACTERS - 1] + "…"


def is_right_to_left(word: str) -> bool:
    return any(unicodedata.bidirectional(char) in ("R", "AL") for char in word)
