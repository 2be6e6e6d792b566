"""Notice that a model does not know an input's languages. docs/models.md has the evidence.

There are two signs. Its links are weak in nearly all pairs. Or an encoder's vocabulary lacks a
side's shortest words, which are the commonest in any language: so it is with one that only looks
like another that the encoder knows, as Ancient Greek does.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from shiftalign.links.alignment import Alignment, likeness_of
from shiftalign.text.pieces import Tokenizers, WordTokenizer
from shiftalign.text.words import Pair, Words

SURE = 0.5
"""Only links above this count, so that a lower threshold changes no verdict."""

# What three quarters of the pairs' scores stay below, if a language is unknown.
_LOW_FOR_ENCODER = {"learned": 0.25, "hmm": 0.42}  # By decoder.
_LOW_FOR_COUNTS = 0.3
_FEWEST_PAIRS, _FEWEST_WORDS = 30, 4
_SHORT_WORD = range(2, 5)  # Letters.
_FEWEST_SHORT_WORDS, _FEWEST_DISTINCT = 100, 30
_MOST_SPLIT = 0.35


class LanguageCheck(ABC):
    """Decides once, as soon as it has seen enough of one input."""

    def __init__(self) -> None:
        self._scores: dict[Pair, float] = {}
        self.has_decided = False

    def warning(self, alignments: Iterable[Alignment]) -> str | None:
        """Only if these are the pairs that settle it."""
        if self.has_decided:
            return None
        for each in alignments:
            if not each.error and min(len(each.source), len(each.target)) >= _FEWEST_WORDS:
                self._scores[Pair(each.source, each.target)] = _sure_score(each)
        if len(self._scores) < _FEWEST_PAIRS:
            return None
        scores, self._scores, self.has_decided = self._scores, {}, True
        return self._judge(scores)

    @abstractmethod
    def _judge(self, scores: Mapping[Pair, float]) -> str | None: ...


class EncoderCheck(LanguageCheck):
    """`decoder` is None if its scores tell nothing."""

    def __init__(self, name: str, tokenizers: Tokenizers, decoder: str | None) -> None:
        super().__init__()
        self._name, self._tokenizers = name, tokenizers
        self._low_score = _LOW_FOR_ENCODER.get(decoder or "", 0.0)

    def _judge(self, scores: Mapping[Pair, float]) -> str | None:
        advice = (
            "Many links will be wrong or missing. --method counts learns any language from the "
            f"input itself; add --model {self._name} if that knows a related one"
        )
        for k, side in enumerate(Pair._fields):
            if _lacks_short_words(self._tokenizers[k], [pair[k] for pair in scores]):
                return f"the model does not seem to know the language of the {side}. {advice}"
        if _upper_quartile(scores) < self._low_score:
            return (
                "the model does not seem to know one of these languages, unless the two sides are "
                f"not translations line for line. {advice}"
            )
        return None


class CountsCheck(LanguageCheck):
    """For counts with its head. Without it, even unrelated words are linked by their places."""

    def _judge(self, scores: Mapping[Pair, float]) -> str | None:
        if _upper_quartile(scores) >= _LOW_FOR_COUNTS:
            return None
        return (
            "hardly any words of the first pairs could be linked. Check that the two sides are "
            "translations line for line, and that what was counted has enough text like them"
        )


def _sure_score(alignment: Alignment) -> float:
    weighed = zip(alignment.links, likeness_of(alignment), strict=True)
    sure = {link: likeness for link, likeness in weighed if link.probability > SURE}
    return replace(alignment, links=tuple(sure), _likeness=tuple(sure.values())).score


def _upper_quartile(scores: Mapping[Pair, float]) -> float:
    return float(np.quantile(list(scores.values()), 0.75))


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
