"""The target side's pieces as text: where words start, how a term is cut, and the translation."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from shiftalign.backbones.vocabulary import WORD_MARKER, Vocabulary
from shiftalign.jobs.translate.beam import Hypothesis
from shiftalign.text.words import is_unspaced

_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
_LINE_BREAK = re.compile(r"[^\S \xa0\u202f\u3000]")


class TermPieces(NamedTuple):
    """A term's target, and its pieces after a space and straight after a mark, as in l'eau."""

    text: str
    spaced: tuple[int, ...]
    attached: tuple[int, ...]


class TargetPieces:
    """What the search needs to know of the target's vocabulary."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._pieces = vocabulary, vocabulary.pieces
        self.breaks = [k for k, piece in self._pieces.items() if not _joins(piece[0])]
        """The pieces that do not lengthen the word before them."""
        self.wordlike = frozenset(
            k for k, piece in self._pieces.items() if any(map(str.isalnum, piece))
        ) | {vocabulary.unknown_id}

    def spell(self, text: str) -> TermPieces:
        spaced = self._vocabulary.tokenise(text).ids or [self._vocabulary.unknown_id]
        after = self._vocabulary.tokenise(f"'{text}")
        attached = [k for k, (_, end) in zip(after.ids, after.offsets, strict=True) if end > 1]
        return TermPieces(text, tuple(spaced), tuple(attached or spaced))

    def in_place_of(self, ids: Sequence[int], term: TermPieces) -> tuple[int, ...]:
        """The term's pieces if they take the place of the last of `ids`. None fit inside a word."""
        piece = self._pieces.get(ids[-1], "")
        if len(ids) == 1 or piece.startswith(WORD_MARKER):
            return term.spaced
        before = self._pieces.get(ids[-2], "a")
        return () if _joins(before[-1]) and _joins(term.text[0]) else term.attached

    def text(
        self, hypothesis: Hypothesis, terms: Sequence[TermPieces]
    ) -> tuple[str, dict[int, int]]:
        """With where each placed term starts. A term is written whole and as it was given.

        Its pieces would not do: they may be lowercased, unknown, or cut off by the length limit.
        """
        text, starts, done, ids = "", {}, 0, hypothesis.ids
        for term, start, end in hypothesis.placed:
            text += self._decode(ids[done:start])
            if (
                ids[start] == terms[term].spaced[0]
                and self._decode(ids[start : start + 1])[:1] == " "
            ):
                text = text.rstrip(" ") + " "
            text = text.lstrip()
            starts[term], done = len(text), end
            text += terms[term].text
        return (text + self._decode(ids[done:])).strip(), starts

    def n_unknown(self, hypothesis: Hypothesis) -> int:
        """Pieces outside terms that have no text."""
        in_terms = {k for _, start, end in hypothesis.placed for k in range(start, end)}
        return sum(
            piece == self._vocabulary.unknown_id and k not in in_terms
            for k, piece in enumerate(hypothesis.ids)
        )

    def _decode(self, ids: Sequence[int]) -> str:
        parts = []
        pieces = (self._pieces.get(k, "") for k in ids)
        for are_bytes, run in groupby(pieces, lambda piece: bool(_BYTE.fullmatch(piece))):
            text = "".join(run)
            if are_bytes:
                text = bytes.fromhex("".join(_BYTE.findall(text))).decode(errors="replace")
            parts.append(text.replace(WORD_MARKER, " "))
        return _LINE_BREAK.sub(" ", "".join(parts))


def _joins(char: str) -> bool:
    """Whether it makes one word with a letter beside it."""
    return (char.isalnum() and not is_unspaced(char)) or unicodedata.category(char)[0] == "M"
