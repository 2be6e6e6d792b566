"""Links over a user's own SentencePiece pieces. The pieces are joined into words, those are
aligned, and each piece gets the links of its word."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby, product
from pathlib import Path
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.records import Row
from shiftalign.links.alignment import Alignment, Cell, Link
from shiftalign.text.segments import Offsets
from shiftalign.text.words import Pair, Sentence, Words, refusal, split

_MARK = "▁"
_BYTE = re.compile("<0x[0-9A-F]{2}>")
_MAX_MODEL_BYTES = 100_000_000
_MAX_LINKS = 1_000_000


class JoinedPieces(NamedTuple):
    """A sentence in pieces, and the text that they spell."""

    pieces: Words
    text: str
    offsets: Offsets
    """Each piece's, in the text. The bytes of one character share its place."""

    @classmethod
    def of(cls, pieces: Words) -> "JoinedPieces":
        text, offsets = "", []
        for are_bytes, run in groupby(pieces, lambda piece: bool(_BYTE.fullmatch(piece))):
            own = list(run)
            parts = _characters(own) if are_bytes else [(piece, 1) for piece in own]
            for part, n_pieces in parts:
                offsets += [(len(text), len(text) + len(part))] * n_pieces
                text += part.replace(_MARK, " ")
        return cls(pieces, text, tuple(offsets))

    def by_word(self, words: Offsets | None) -> list[list[int]]:
        """Each word's pieces. One that is only a space goes with the word after it."""
        if words is None:
            words = tuple(word.span() for word in re.finditer("[^ \t]+", self.text.rstrip("\r\n")))
        starts, ends = [start for start, _ in words], [end for _, end in words]
        found: list[list[int]] = [[] for _ in words]
        for k, (start, end) in enumerate(self.offsets):
            first = bisect_right(ends, start)
            for own in found[first : max(bisect_left(starts, end), first + 1)]:
                own.append(k)
        return found


def _characters(pieces: Sequence[str]) -> list[tuple[str, int]]:
    """What byte pieces spell: each character, with its number of bytes."""
    text = bytes(int(piece[3:5], 16) for piece in pieces).decode(errors="surrogateescape")
    return [(char, len(char.encode(errors="surrogateescape"))) for char in text]


class SplitRow(NamedTuple):
    """A row whose sides are in the user's pieces."""

    row: Row
    """As text."""
    source: JoinedPieces = JoinedPieces((), "", ())
    target: JoinedPieces = JoinedPieces((), "", ())

    def spread(self, words: Alignment) -> Alignment:
        """From links between words to links between their pieces."""
        pieces = self.source.pieces, self.target.pieces
        rows = self.source.by_word(words.source_offsets)
        columns = self.target.by_word(words.target_offsets)
        if sum(len(rows[i]) * len(columns[j]) for i, j, _ in words.links) > _MAX_LINKS:
            return Alignment(*pieces, error=f"too long: over {_MAX_LINKS:,} links between pieces")
        best: dict[Cell, float] = {}
        for i, j, probability in words.links:
            for cell in product(rows[i], columns[j]):
                best[cell] = max(probability, best.get(cell, 0))
        links = tuple(Link(*cell, best[cell]) for cell in sorted(best))
        return Alignment(*pieces, links, words.error, words.warnings)


@dataclass(frozen=True)
class SubwordSplitter:
    """The SentencePiece models of --spm, in a form that can be sent to a worker."""

    models: tuple[bytes, ...] = ()
    """For both sides or for each. With none, the text is in pieces already."""

    @classmethod
    def read(cls, paths: Sequence[str]) -> "SubwordSplitter":
        if len(paths) > 2:
            raise ShiftalignError("--spm is given once, or once for each side")
        models = []
        for path in paths:
            try:
                with Path(path).open("rb") as file:
                    models.append(file.read(_MAX_MODEL_BYTES))
                _encoder(models[-1])("a")
            except OSError as error:
                raise ShiftalignError(f"cannot read {path}: {error.strerror}") from error
            except (RuntimeError, ValueError) as error:
                raise ShiftalignError(f"{path} is not a SentencePiece model") from error
        return cls(tuple(models))

    def compile(self) -> Callable[[Row], SplitRow]:
        encoders = [_encoder(model) for model in self.models] or [split]

        def split_row(row: Row) -> SplitRow:
            given = Pair(split(row.source), split(row.target))
            if error := row.error or _unfit(given, are_pieces=not self.models):
                return SplitRow(Row(error=error, id=row.id))
            source, target = (
                JoinedPieces.of(encoders[0](row.source)),
                JoinedPieces.of(encoders[-1](row.target)),
            )
            return SplitRow(Row(source.text, target.text, id=row.id), source, target)

        return split_row


def _unfit(pair: Pair, *, are_pieces: bool) -> str | None:
    if error := refusal(pair):
        return error
    if not are_pieces and all(words[0].startswith(_MARK) for words in pair):
        return "the text is in pieces already; give --pieces in place of --spm"
    if are_pieces and min(map(len, pair)) > 1 and _MARK not in "".join(pair.source + pair.target):
        return f"no piece has a {_MARK}; for text that is not in pieces, give --spm"
    return None


def _encoder(model: bytes) -> Callable[[Sentence], Words]:
    from sentencepiece import SentencePieceProcessor

    processor = SentencePieceProcessor(model_proto=model)
    return lambda text: tuple(
        processor.encode(text if isinstance(text, str) else " ".join(text), out_type=str)
    )
