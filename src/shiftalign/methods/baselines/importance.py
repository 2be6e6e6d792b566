"""What the paper's baselines share: each scores, for a written piece, every piece that was read."""

from abc import abstractmethod
from collections.abc import Callable, Sequence

import numpy as np

from shiftalign.backbones.directed import DirectedModel, IdBatch
from shiftalign.decoding.scores import Direction, PieceScores, Scores, word_starts
from shiftalign.methods.attention import tie_final_marks
from shiftalign.methods.base import BatchScorer, LoadedMethod, MethodRequest, Scorer
from shiftalign.methods.directions import directions_for
from shiftalign.runtime.ops import Array
from shiftalign.text.words import Pair

Explainer = Callable[[IdBatch, IdBatch], Sequence[Array]]
"""From sentences with their special tokens, read and written, to [step, read place] for each.

Step k explains written id k + 1. Higher is more important. Padding may follow on either axis.
"""

_SHARPNESS = 2.0
_FLOOR = 0.02  # So that one direction cannot rule a link out.


class ImportanceMethod(LoadedMethod):
    """A method that is given by its `explainer`, and is its own scorer."""

    ties_final_marks = False
    """Whether the attention methods' rule for closing marks applies, if it is not turned off."""
    end_is_null = False
    """Whether a piece that prefers the end of the sentence gets no link."""
    power = 1
    """Scores are raised to this, where they are too flat to outweigh the HMM's word order."""

    def __init__(self, request: MethodRequest) -> None:
        self.directions = directions_for(request)
        self.backbones = self.directions.backbones
        self.description = self.directions.describe(request.method.name)
        self._final_punctuation = self.ties_final_marks and request.settings.final_punctuation
        self._explainers = {model: self.explainer(model) for model in self.directions.models}
        self.vocabularies = [model.vocabularies for model in self._explainers]
        self.capacity = min(model.capacity for model in self._explainers)

    @abstractmethod
    def explainer(self, model: DirectedModel) -> Explainer: ...

    def scorer(self, first_pairs: Sequence[Pair]) -> Scorer:
        self.directions.check_sides(first_pairs)
        return self

    def for_window(self, window: Sequence[Pair]) -> BatchScorer:
        return self._score

    def _score(self, pairs: Sequence[Pair]) -> list[Scores]:
        grids: list[dict[Direction, PieceScores]] = [{} for _ in pairs]
        for directed, explain in self._explainers.items():
            pieces = directed.piece_ids(pairs)
            read, written = directed.with_special_tokens(pieces)
            with directed.backbone.engine.guarded():
                explained = explain(read, written)
            for k, steps in enumerate(explained):
                rows, columns = directed.text_of(read[k], written[k])
                values = self._log_shares(steps[rows][:-1, : len(read[k])], columns)
                directed.backbone.check_finite(np.exp(values))
                grid = PieceScores(values.T, *map(word_starts, pieces[k]))
                if self._final_punctuation:
                    as_read = pairs[k].swapped() if directed.reverse else pairs[k]
                    tie_final_marks(grid, as_read.source, as_read.target)
                grids[k][directed.direction] = grid.transposed() if directed.reverse else grid
        return [
            Scores(pair, found, _words(list(found.values())))
            for pair, found in zip(pairs, grids, strict=True)
        ]

    def _log_shares(self, steps: Array, columns: slice) -> Array:
        """From [written pieces, read places] to log shares of the text's `columns`.

        Where no piece has a positive score, the highest still wins.
        """
        text = steps[:, columns].astype(np.float64)
        top = text.max(1, keepdims=True)
        positive = np.where(top > 0, text, text - text.min(1, keepdims=True)).clip(0) + 1e-30
        positive = (positive / positive.max(1, keepdims=True)) ** self.power + 1e-300
        values = np.log(positive / positive.sum(1, keepdims=True))
        if self.end_is_null:
            values[steps.max(1) > top[:, 0]] = -np.inf
        return values


def _words(grids: Sequence[PieceScores]) -> Array:
    return _SHARPNESS * np.log(np.exp([grid.by_words() for grid in grids]) + _FLOOR).mean(0)
