"""Add one model's scores to another's."""

from collections.abc import Sequence
from dataclasses import replace

from shiftalign.methods.scores import Grid, Method, Scorer, Scores
from shiftalign.text.words import Pair

ATTENTION_WEIGHT = 0.5
"""Beside an encoder."""
STATISTICAL_WEIGHT = 0.5


class Fusion:
    def __init__(self, first: Method, second: Method, weight: float) -> None:
        """`weight` is on the second. Only the first may have a link head's evidence."""
        self._first, self._second, self._weight = first, second, weight
        self.vocabularies = [*first.vocabularies, *second.vocabularies]
        self.capacity = min(first.capacity, second.capacity)

    def scorer(self, window: Sequence[Pair]) -> Scorer:
        first, second = self._first.scorer(window), self._second.scorer(window)
        return lambda pairs: list(map(self._add, first(pairs), second(pairs)))

    def _add(self, first: Scores, second: Scores) -> Scores:
        """The two models cut words differently, so from here on a word is one piece."""
        words = first.words + self._weight * second.words
        grid = Grid.of_words(words)
        return replace(first, pieces={"forward": grid, "reverse": grid}, words=words)
