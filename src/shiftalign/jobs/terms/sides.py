"""One side of an aligned pair, as terms are read from it."""

import unicodedata
from typing import NamedTuple

from shiftalign.links.alignment import Alignment
from shiftalign.text.segments import Offsets
from shiftalign.text.words import Words


class Side(NamedTuple):
    """Its words, and for each the words of the other side that it is linked to."""

    words: Words
    offsets: Offsets | None
    partners: list[list[int]]

    def text(self, start: int = 0, end: int | None = None) -> str:
        """Of these words. Raw text has a space only where it had one."""
        places = range(start, len(self.words) if end is None else end)
        spaced = (f" {self.words[k]}" if self.is_spaced(k) else self.words[k] for k in places)
        return "".join(spaced).strip()

    def is_spaced(self, k: int) -> bool:
        """Whether a space stands before this word."""
        return not self.offsets or not k or self.offsets[k - 1][1] < self.offsets[k][0]


def sides_of(alignment: Alignment) -> tuple[Side, Side]:
    return (
        Side(alignment.source, alignment.source_offsets, alignment.by_source()),
        Side(alignment.target, alignment.target_offsets, alignment.by_target()),
    )


def folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower().replace("’", "'")
