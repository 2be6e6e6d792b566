"""Notice that an encoder does not know an input's languages. docs/models.md has the evidence.

There are two signs. Its links are weak in nearly all pairs. Or its vocabulary lacks a side's
shortest words, which are the commonest in any language: so it is with one that only looks like
another that the encoder knows, as Ancient Greek does.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from shiftalign.links.alignment import Alignment
from shiftalign.text.pieces import Tokenizers, WordTokenizer
from shiftalign.text.words import Pair, Words

LOW_SCORES = {"learned": 0.25, "hmm": 0.42}
"""By decoder: what three quarters of the pairs stay below, if a language is unknown."""

_FEWEST_PAIRS, _FEWEST_WORDS = 30, 4
_SHORT_WORD = range(2, 5)  # Letters.
_FEWEST_SHORT_WORDS, _FEWEST_DISTINCT = 100, 30
_MOST_SPLIT = 0.35


class LanguageCheck:
    """Decides once, as soon as it has seen enough of one input."""

    def __init__(self, tokenizers: Tokenizers, low_score: float) -> None:
        self._tokenizers, self._low_score = tokenizers, low_score
        self._scores: dict[Pair, float] = {}
        self._has_decided = False

    def doubt(self, alignments: Iterable[Alignment]) -> str | None:
        """The sign of an unknown language, if these are the pairs that settle it."""
        if self._has_decided:
            return None
        for each in alignments:
            if not each.error and min(len(each.source), len(each.target)) >= _FEWEST_WORDS:
                self._scores[Pair(each.source, each.target)] = each.score
        if len(self._scores) < _FEWEST_PAIRS:
            return None
        scores, self._scores, self._has_decided = self._scores, {}, True
        for k, side in enumerate(Pair._fields):
            if _lacks_short_words(self._tokenizers[k], [pair[k] for pair in scores]):
                return f"the model does not seem to know the language of the {side}"
        if np.quantile(list(scores.values()), 0.75) < self._low_score:
            return (
                "the model does not seem to know one of these languages, unless the two sides are "
                "not translations line for line"
            )
        return None


def _lacks_short_words(tokenizer: WordTokenizer, sentences: Sequence[Words]) -> bool:
    """Only words in lower case count. That leaves out names, and scripts whose letters say more."""
    short = [
        word
        for words in sentences
        for word in words
        if len(word) in _SHORT_WORD and word.isalpha() and word.islower()
    ]
    # A few units or file types in a text of another script say nothing of its language.
    fewest = max(_FEWEST_SHORT_WORDS, sum(map(len, sentences)) / 10)
    if len(short) < fewest or len(set(short)) < _FEWEST_DISTINCT:
        return False
    return sum(len(tokenizer.ids(word)) > 1 for word in short) > _MOST_SPLIT * len(short)
