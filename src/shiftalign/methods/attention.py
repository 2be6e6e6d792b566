"""From a translation model's attention to score matrices, for any method that reads it.

A model *reads* one side of a pair and *writes* the other. In reverse, it reads the target.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shiftalign.backbones.directed import AttentionReader, DirectedModel
from shiftalign.decoding.scores import Direction, PieceScores, Scores, word_starts
from shiftalign.methods.base import BatchScorer
from shiftalign.methods.heads import AttentionSource
from shiftalign.runtime.ops import Array
from shiftalign.text.words import Pair, Words, is_punctuation

_SHARPNESS = 2.0  # Attention is flatter than the HMM's emissions should be.


@dataclass(frozen=True)
class Extraction:
    """How the attention of the decoder's steps becomes the scores of the written pieces."""

    rows: Callable[[Array], Array]
    """From [..., steps, read pieces] to [..., written pieces, read pieces]."""
    final_punctuation: bool = True
    """Whether `tie_final_marks` applies."""


@dataclass(frozen=True)
class PairAttention:
    """One pair's attention in one direction."""

    pair: Pair
    reverse: bool
    attention: dict[int, Array]
    """By layer: [heads, steps, read pieces]. There is one more step than written pieces."""
    read_starts: Array
    """[read words]: each word's first piece."""
    written_starts: Array

    @property
    def direction(self) -> Direction:
        return "reverse" if self.reverse else "forward"

    def grid(self, source: AttentionSource, extraction: Extraction) -> PieceScores:
        values = extraction.rows(source.log_scores(self.attention))  # [written, read]
        grid = PieceScores(values.T, self.read_starts, self.written_starts)
        if extraction.final_punctuation:
            read, written = self.pair.swapped() if self.reverse else self.pair
            tie_final_marks(grid, read, written)
        return grid.transposed() if self.reverse else grid

    def scores(self, source: AttentionSource, extraction: Extraction) -> Scores:
        return _merge(self.pair, {self.direction: self.grid(source, extraction)}, source.hmm_floor)


def tie_final_marks(grid: PieceScores, read: Words, written: Words) -> None:
    """A closing mark soaks up attention, so only the other side's closing mark may take it.

    The authors' code has this rule, and the paper does not. `grid` is [read, written].
    """
    values, row, column = grid.values, grid.source_starts[-1], grid.target_starts[-1]
    if is_punctuation(read[-1]):
        values[row:] = -np.inf
        if is_punctuation(written[-1]):
            values[:, column:] = -np.inf
            values[row:, column:] = 0


def attend(reader: AttentionReader, pairs: Sequence[Pair]) -> list[PairAttention]:
    pieces, reverse = reader.model.piece_ids(pairs), reader.model.reverse
    return [
        PairAttention(pair, reverse, attention, word_starts(read), word_starts(written))
        for pair, attention, (read, written) in zip(pairs, reader(pieces), pieces, strict=True)
    ]


class AttentionScorer:
    """Scores pairs by the attention of one direction's model, or of both."""

    def __init__(
        self, sources: Mapping[DirectedModel, AttentionSource], extraction: Extraction
    ) -> None:
        self.sources, self._extraction = sources, extraction
        self._readers = [(source.reader(model), source) for model, source in sources.items()]
        self._floor = max(source.hmm_floor for source in sources.values())
        self.vocabularies = [model.vocabularies for model in sources]
        self.capacity = min(model.capacity for model in sources)

    def for_window(self, window: Sequence[Pair]) -> BatchScorer:
        return self._score

    def _score(self, pairs: Sequence[Pair]) -> list[Scores]:
        grids: list[dict[Direction, PieceScores]] = [{} for _ in pairs]
        for reader, source in self._readers:
            for own, attended in zip(grids, attend(reader, pairs), strict=True):
                own[attended.direction] = attended.grid(source, self._extraction)
        return [_merge(pair, own, self._floor) for pair, own in zip(pairs, grids, strict=True)]


def _merge(pair: Pair, grids: dict[Direction, PieceScores], floor: float) -> Scores:
    words = np.array([grid.by_words() for grid in grids.values()])  # [directions, source, target]
    if floor:
        words = np.where(np.isfinite(words), np.log(np.exp(words) + floor), words)
    return Scores(pair, grids, _SHARPNESS * words.mean(0))
