"""Scores from a statistical aligner: its best alignment each way, and its translation tables."""

from collections.abc import Sequence

import numpy as np

from shiftalign.engines.ops import Array
from shiftalign.methods.scores import Grid, Scorer, Scores
from shiftalign.models.statistical import MAX_WORDS, StatisticalModel
from shiftalign.text.words import Pair

_FLOOR = 5e-3  # Under this, a translation probability says nothing more.
_MIN_UNKNOWN = 8  # Fewer unknown words are no sign that the sides are swapped.
_BEST = 1.0  # For each direction whose best alignment has the link.


class Statistical:
    def __init__(self, model: StatisticalModel) -> None:
        self._model = model
        self.vocabularies, self.capacity = [model.words], MAX_WORDS[model.method]

    def fits_better_swapped(self, pairs: Sequence[Pair]) -> bool:
        own, crossed = (
            sum(
                side.unknown_id in side.ids(word)
                for pair in pairs
                for side, words in zip(self._model.words, pair[::step], strict=True)
                for word in words
            )
            for step in (1, -1)
        )
        return own >= max(_MIN_UNKNOWN, 3 * crossed)

    def scorer(self, window: Sequence[Pair]) -> Scorer:
        return self._score

    def _score(self, pairs: Sequence[Pair]) -> list[Scores]:
        ahead, back = (self._model.read(pairs, reverse=reverse) for reverse in (False, True))
        return [
            Scores(
                pair,
                {"forward": _only(forward), "reverse": _only(reverse.T)},
                np.log((first + _FLOOR) * (second.T + _FLOOR)) / 2
                + _BEST * (1.0 * forward + reverse.T),
            )
            for pair, (forward, first), (reverse, second) in zip(pairs, ahead, back, strict=True)
        ]


def _only(cells: Array) -> Grid:
    """A word that chose NULL is left with no choice."""
    return Grid.of_words(np.where(cells, 0.0, -np.inf))
