"""Give the HMMs' posteriors as score matrices, for decoders other than the head."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from shiftalign.decoding.scores import Direction, Scores, SubwordScores
from shiftalign.methods.base import BatchScorer
from shiftalign.methods.counts.agreement import posteriors
from shiftalign.methods.counts.model import CountsModel
from shiftalign.methods.counts.words import CountsVocabulary
from shiftalign.runtime.ops import Array
from shiftalign.text.words import MAX_WORDS, Pair

_CACHED_WORDS = 50_000  # A judgement: nearly all the words of running text are among so many.


class CountsScorer:
    """Scores pairs with a corpus's counts. The arguments are those of `CountsLinker`."""

    capacity = MAX_WORDS

    def __init__(self, model: CountsModel, *, is_swapped: bool, warns_of_unknown: bool) -> None:
        self._model, self._is_swapped = model, is_swapped
        source, target = (
            _CountsTokenizer(vocabulary if warns_of_unknown else None)
            for vocabulary in model.vocabularies
        )
        self.vocabularies = [(target, source) if is_swapped else (source, target)]

    def for_window(self, window: Sequence[Pair]) -> BatchScorer:
        """Return a function that scores any batch of pairs. The window needs no preparing."""
        return lambda pairs: list(map(self._score, pairs))

    def _score(self, pair: Pair) -> Scores:
        """Run both HMMs on one pair, and return their log posteriors."""
        block = self._model.block([pair.swapped() if self._is_swapped else pair])
        reverse, forward = posteriors(self._model.counts, block)
        if self._is_swapped:
            reverse, forward = forward.T, reverse.T
        by_direction: dict[Direction, SubwordScores] = {
            "forward": _argmax_scores(forward, 0),
            "reverse": _argmax_scores(reverse, 1),
        }
        return Scores(pair, by_direction, np.log(forward * reverse + 1e-4) / 2)


class _CountsTokenizer:
    """A tokenizer for which each word is one subword. With no vocabulary, it knows every word."""

    unknown_id = 0

    def __init__(self, vocabulary: CountsVocabulary | None) -> None:
        self.ids = lru_cache(_CACHED_WORDS)(
            lambda word: (vocabulary.key_of(word) if vocabulary else 1,)
        )

    def count(self, words: Sequence[str]) -> int:
        """Return the number of subwords in a sentence, which is one for each word."""
        return len(words)


def _argmax_scores(posteriors: Array, axis: int) -> SubwordScores:
    """Return the log of one HMM's [source, target] posteriors, whose words pick along `axis`.

    A word whose best choice is to pick no word gets minus infinity throughout, and so no link.
    """
    null_posteriors = 1 - posteriors.sum(axis, keepdims=True)
    is_linked = posteriors.max(axis, keepdims=True) > null_posteriors
    return SubwordScores.of_words(np.where(is_linked, np.log(posteriors + 1e-30), -np.inf))
