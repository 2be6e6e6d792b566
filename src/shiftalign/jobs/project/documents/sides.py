"""Lay out the paragraphs of a document and of its translation, and find their beads in them."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.links.alignment import Bead
from shiftalign.text.passages import Passage

PairPassages = Callable[[Sequence[Passage], Sequence[Passage]], Sequence[Bead]]
"""A function that pairs the sentences of two documents, given their passages."""

_TYPOGRAPHY = str.maketrans("‘’“”–−‑\u03bc", "''\"\"---\u00b5")


class DocumentSide:
    """The paragraphs of one document, as one text with a line feed after each.

    Args:
        running: The paragraphs of the running text, in order.
        asides: The texts that have no place in that order, such as a title or alt text.
    """

    def __init__(self, running: Sequence[Passage], asides: Sequence[Passage]) -> None:
        self.passages = [*running, *asides]
        self.n_running = len(running)
        self.text = "".join(f"{passage.text}\n" for passage in self.passages)
        self.starts = [0, *accumulate(len(passage.text) + 1 for passage in self.passages)]
        """The offset of each paragraph, followed by the length of the text."""

    def span(self, paragraphs: range) -> range:
        """Return the offsets of the characters of a run of paragraphs, without white space."""
        return self.trimmed(range(self.starts[paragraphs.start], self.starts[paragraphs.stop]))

    def text_of(self, span: range) -> str:
        """Return the characters at these offsets."""
        return self.text[span.start : span.stop]

    def trimmed(self, span: range) -> range:
        """Return a span without the white space at its ends."""
        text = self.text_of(span)
        start = span.start + len(text) - len(text.lstrip())
        return range(start, start + len(text.strip()))

    def paragraph_at(self, offset: int) -> int:
        """Return the index of the paragraph that holds an offset."""
        return bisect_right(self.starts, offset) - 1

    def paragraphs_in(self, span: range) -> range:
        """Return the indices of the paragraphs that a span touches."""
        if not span:
            return range(0)
        return range(self.paragraph_at(span.start), self.paragraph_at(span.stop - 1) + 1)

    def locate(self, texts: Sequence[str], position: int = 0) -> Iterator[range]:
        """Yield the span of each of these texts, which follow each other from a position on."""
        for text in texts:
            n_visible = len("".join(text.split()))
            match = _visible_characters(n_visible).match(self.text, position)
            if not match or squeezed(match[0]) != squeezed(text):
                raise ShiftalignError(f"the pairing changed the text {text!r:.60}")
            yield self.trimmed(range(*match.span()))
            position = match.end()


class Piece(NamedTuple):
    """A stretch of the source and the stretch that translates it. Either may be empty."""

    source: range
    target: range
    confidence: float


def find_bead_spans(
    source: DocumentSide, target: DocumentSide, pair_passages: PairPassages
) -> list[Piece]:
    """Pair the sentences of both running texts, and return each bead as a piece, in order."""
    beads = pair_passages(source.passages[: source.n_running], target.passages[: target.n_running])
    source_spans = source.locate([bead.source_text for bead in beads])
    target_spans = target.locate([bead.target_text for bead in beads])
    return list(map(Piece, source_spans, target_spans, (bead.confidence for bead in beads)))


def folded(text: str) -> str:
    """Return text of the same length without typographic differences, such as raised digits."""
    return text if text.isascii() else "".join(map(_fold_character, text))


def squeezed(text: str) -> str:
    """Return the `folded` text without its white space, for telling whether two texts are equal."""
    return "".join(folded(text).split())


@cache
def _fold_character(character: str) -> str:
    """Return the plainest form of a character that is still one character."""
    plain = unicodedata.normalize("NFKC", character)
    return (plain if len(plain) == 1 else character).translate(_TYPOGRAPHY)


@cache
def _visible_characters(n_characters: int) -> re.Pattern[str]:
    """Return a pattern for so many characters that are not white space, with any between them."""
    return re.compile(rf"(?:\s*+\S){{{n_characters}}}+")
