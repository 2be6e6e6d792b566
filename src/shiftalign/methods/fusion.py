"""Add a translation model's attention scores to an encoder's similarities."""

from collections.abc import Sequence

from shiftalign.methods.scores import Grid, Method, Scorer, Scores
from shiftalign.text.words import Pair

_ATTENTION_WEIGHT = 0.5


class Fusion:
    def __init__(self, similarity: Method, attention: Method) -> None:
        self._similarity, self._attention = similarity, attention
        self.vocabularies = [*similarity.vocabularies, *attention.vocabularies]
        self.capacity = min(similarity.capacity, attention.capacity)

    def scorer(self, window: Sequence[Pair]) -> Scorer:
        first, second = self._similarity.scorer(window), self._attention.scorer(window)
        return lambda pairs: list(map(_add, first(pairs), second(pairs)))


def _add(similarity: Scores, attention: Scores) -> Scores:
    """The two models cut words differently, so from here on a word is one piece."""
    words = similarity.words + _ATTENTION_WEIGHT * attention.words
    grid = Grid.of_words(words)
    return Scores(similarity.pair, {"forward": grid, "reverse": grid}, words, similarity.evidence)
