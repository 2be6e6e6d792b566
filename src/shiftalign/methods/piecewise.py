"""What the paper's baselines share: each scores, for a written piece, every piece that was read."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from shiftalign.engines.ops import Array
from shiftalign.methods.attention import cut, tie_final_marks, vocabularies_of
from shiftalign.methods.scores import Direction, Grid, Scorer, Scores, word_starts
from shiftalign.models.directed import DirectedModel
from shiftalign.text.words import Pair

Sentences = Sequence[Sequence[int]]
Explainer = Callable[[Sentences, Sentences], Sequence[Array]]
"""From sentences in their frames, read and written, to [step, read place] for each.

Step k explains written id k + 1. Higher is more important. Padding may follow on either axis.
"""

_SHARPNESS = 2.0
_FLOOR = 0.02  # So that one direction cannot rule a link out.


class Piecewise:
    def __init__(
        self,
        explainers: Mapping[DirectedModel, Explainer],
        *,
        final_punctuation: bool = False,
        frame_is_null: bool = False,
        power: int = 1,
    ) -> None:
        """With `frame_is_null`, a piece that prefers the end of the sentence gets no link.

        Scores are raised to `power`, where they are too flat to outweigh the HMM's word order.
        """
        self._explainers, self._power = explainers, power
        self._final_punctuation, self._frame_is_null = final_punctuation, frame_is_null
        self.vocabularies = [vocabularies_of(translator) for translator in explainers]
        self.capacity = min(translator.capacity for translator in explainers)

    def scorer(self, window: Sequence[Pair]) -> Scorer:
        return self._score

    def _score(self, pairs: Sequence[Pair]) -> list[Scores]:
        grids: list[dict[Direction, Grid]] = [{} for _ in pairs]
        for translator, explain in self._explainers.items():
            pieces = cut(translator, pairs)
            read, written = translator.framed(pieces)
            with translator.backbone.engine.guarded():
                explained = explain(read, written)
            for k, steps in enumerate(explained):
                rows, columns = translator.text_of(read[k], written[k])
                values = self._log_shares(steps[rows][:-1, : len(read[k])], columns)
                translator.backbone.check_finite(np.exp(values))
                grid = Grid(values.T, *map(word_starts, pieces[k]))
                if self._final_punctuation:
                    tie_final_marks(grid, *pairs[k][:: -1 if translator.reverse else 1])
                grids[k][translator.direction] = grid.transposed() if translator.reverse else grid
        return [
            Scores(pair, found, _words(list(found.values())))
            for pair, found in zip(pairs, grids, strict=True)
        ]

    def _log_shares(self, steps: Array, columns: slice) -> Array:
        """Where no piece has a positive score, the highest still wins."""
        text = steps[:, columns].astype(np.float64)
        top = text.max(1, keepdims=True)
        positive = np.where(top > 0, text, text - text.min(1, keepdims=True)).clip(0) + 1e-30
        positive = (positive / positive.max(1, keepdims=True)) ** self._power + 1e-300
        values = np.log(positive / positive.sum(1, keepdims=True))
        if self._frame_is_null:
            values[steps.max(1) > top[:, 0]] = -np.inf
        return values


def _words(grids: Sequence[Grid]) -> Array:
    return _SHARPNESS * np.log(np.exp([grid.by_words() for grid in grids]) + _FLOOR).mean(0)
