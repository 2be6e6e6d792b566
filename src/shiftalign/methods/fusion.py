"""Add one model's scores to another's, word by word."""

from collections.abc import Sequence
from dataclasses import replace

from shiftalign.decoding.scores import PieceScores, Scores
from shiftalign.methods.base import BatchScorer, Scorer
from shiftalign.text.words import Pair

SECOND_WEIGHT = 0.5


class FusionScorer:
    """The first scorer's log scores plus `SECOND_WEIGHT` times the second's.

    Only the first may have a link head's evidence.
    """

    def __init__(self, first: Scorer, second: Scorer) -> None:
        self._first, self._second = first, second
        self.vocabularies = [*first.vocabularies, *second.vocabularies]
        self.capacity = min(first.capacity, second.capacity)

    def for_window(self, window: Sequence[Pair]) -> BatchScorer:
        first, second = self._first.for_window(window), self._second.for_window(window)
        return lambda pairs: list(map(_add, first(pairs), second(pairs)))


def _add(first: Scores, second: Scores) -> Scores:
    """The two models cut words differently, so from here on a word is one piece."""
    words = first.words + SECOND_WEIGHT * second.words
    grid = PieceScores.of_words(words)
    return replace(first, pieces={"forward": grid, "reverse": grid}, words=words)
