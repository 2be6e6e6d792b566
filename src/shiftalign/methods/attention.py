"""Shift-Att, Naive-Att and Shift-AET (Chen et al. 2020).

Naive-Att reads a target piece's attention at the step that predicts it. Shift-Att reads it one
step later, when the piece is the decoder's input and so can tell the attention what to look for.
Shift-AET reads, at that same step, a module that was trained on Shift-Att's links.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shiftalign.engines.ops import Array
from shiftalign.methods.heads import Choice, Module
from shiftalign.methods.scores import Direction, Grid, Scorer, Scores, word_starts
from shiftalign.models.directed import AttentionReader, DirectedModel, Pieces
from shiftalign.models.pieces import Vocabulary
from shiftalign.text.words import Pair, Words, is_punctuation

_SHARPNESS = 2.0  # Attention is flatter than the HMM's emissions should be.
# A module is sure even of a word that has no partner. This much doubt is added for the HMM.
_MODULE_FLOOR = 0.1


@dataclass(frozen=True)
class Extraction:
    shifted: bool = True
    final_punctuation: bool = True


@dataclass(frozen=True)
class Attended:
    """One pair as one translation model saw it: `read` is the side that it translated from."""

    pair: Pair
    reverse: bool
    attention: dict[int, Array]
    read_starts: Array
    written_starts: Array

    @property
    def direction(self) -> Direction:
        return "reverse" if self.reverse else "forward"

    def grid(self, choice: Choice, extraction: Extraction) -> Grid:
        steps = choice.log_scores(self.attention)
        values = (steps[1:] if extraction.shifted else steps[:-1]).T  # [read, written]
        grid = Grid(values, self.read_starts, self.written_starts)
        if extraction.final_punctuation:
            tie_final_marks(grid, *self.pair[:: -1 if self.reverse else 1])
        return grid.transposed() if self.reverse else grid

    def scores(self, choice: Choice, extraction: Extraction) -> Scores:
        return _merge(self.pair, {self.direction: self.grid(choice, extraction)})


def tie_final_marks(grid: Grid, read: Words, written: Words) -> None:
    """A closing mark soaks up attention, so only the other side's closing mark may take it.

    The authors' code has this rule, and the paper does not. `grid` is [read, written].
    """
    values, row, column = grid.values, grid.source_starts[-1], grid.target_starts[-1]
    if is_punctuation(read[-1]):
        values[row:] = -np.inf
        if is_punctuation(written[-1]):
            values[:, column:] = -np.inf
            values[row:, column:] = 0


def cut(translator: DirectedModel, pairs: Sequence[Pair]) -> list[tuple[Pieces, Pieces]]:
    """What the model reads of each pair, and what it writes."""
    backbone = translator.backbone
    return [
        (
            [backbone.source_vocabulary.ids(word) for word in read],
            [backbone.target_vocabulary.ids(word) for word in written],
        )
        for read, written in (pair[::-1] if translator.reverse else pair for pair in pairs)
    ]


def attend(reader: AttentionReader, pairs: Sequence[Pair]) -> list[Attended]:
    pieces, reverse = cut(reader.translator, pairs), reader.translator.reverse
    return [
        Attended(pair, reverse, attention, word_starts(read), word_starts(written))
        for pair, attention, (read, written) in zip(pairs, reader(pieces), pieces, strict=True)
    ]


def vocabularies_of(translator: DirectedModel) -> tuple[Vocabulary, Vocabulary]:
    read, written = translator.backbone.source_vocabulary, translator.backbone.target_vocabulary
    return (written, read) if translator.reverse else (read, written)


class Attention:
    def __init__(self, choices: dict[DirectedModel, Choice], extraction: Extraction) -> None:
        """`choices` has one direction or both."""
        self.choices = choices
        self._readers = [
            (AttentionReader(t, c.layers, c.weights if isinstance(c, Module) else None), c)
            for t, c in choices.items()
        ]
        self._extraction = extraction
        self._softened = any(isinstance(choice, Module) for choice in choices.values())
        self.vocabularies = [vocabularies_of(translator) for translator in choices]
        self.capacity = min(translator.capacity for translator in choices)

    def scorer(self, window: Sequence[Pair]) -> Scorer:
        return self._score

    def _score(self, pairs: Sequence[Pair]) -> list[Scores]:
        grids: list[dict[Direction, Grid]] = [{} for _ in pairs]
        for reader, choice in self._readers:
            for found, attended in zip(grids, attend(reader, pairs), strict=True):
                found[attended.direction] = attended.grid(choice, self._extraction)
        return [_merge(*both, softened=self._softened) for both in zip(pairs, grids, strict=True)]


def _merge(pair: Pair, grids: dict[Direction, Grid], *, softened: bool = False) -> Scores:
    words = np.array([grid.by_words() for grid in grids.values()])
    if softened:
        words = np.where(np.isfinite(words), np.log(np.exp(words) + _MODULE_FLOOR), words)
    return Scores(pair, grids, _SHARPNESS * words.mean(0))
