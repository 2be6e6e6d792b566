"""Judge from a pair's links whether it is a translation, and if one side says more.

Each judgement is a logistic regression on a few measures of how much text is linked. No measure
names a word or a language. `recipes/filtering.py` fits the weights. Every measure and judgement
is an array, with a value for each pair of a batch.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy import log, log1p, sqrt

from shiftalign import characters
from shiftalign.links.batch import AlignmentBatch, SideWords
from shiftalign.runtime.ops import Array
from shiftalign.text.word_cache import word_cache
from shiftalign.weights import ModelName
from shiftalign.weights.regression import shipped_regressions

# These are judgements, and the regressions are fitted with them.
_LETTERS_PER_CHARACTER = [
    (characters.HAN, 2.6),
    (characters.HANGUL | characters.ETHIOPIC, 2.2),
    (characters.KATAKANA | characters.HEBREW | characters.ARABIC, 1.25),
    (characters.HIRAGANA, 0.3),  # It mostly spells grammar.
]
"""How many Latin letters say about as much as one character of each script."""
_FUNCTION_WORD_LETTERS = 3
_SENTENCE_ENDS = frozenset(characters.COMMON_SENTENCE_ENDS)

# These are judgements, which are applied after the regressions.
_MIN_SENTENCE_WORDS, _MIN_SENTENCE_LETTERS = 4, 12  # A shorter text is a label.
_MATCHING_LABEL_STRENGTH = 0.2  # Two labels with this mean link strength surely match.
_MOSTLY_LINKED_SHARE = 0.7
_CLEAR_SURPLUS = 0.8


class UnlinkedRuns(NamedTuple):
    """Holds each sentence's run of words in which unlinked text most outweighs linked text."""

    first_word: Array
    last_word: Array
    excess: Array
    """Its unlinked length less its linked length, in letters. It is never below 0."""
    edge_excess: Array
    """The same amount for the best run that starts or ends the sentence."""


class SideCoverage:
    """Measures how much of one side of each pair is linked.

    Lengths are in Latin letters or their equivalent, and punctuation has no length.

    Args:
        words: The side's words.
        lengths: The length of each word.
        strengths: How strongly each word is linked, from 0 to 1.
        probabilities: The probability of each word's best link.
    """

    def __init__(
        self, words: SideWords, lengths: Array, strengths: Array, probabilities: Array
    ) -> None:
        self.length = words.sum(lengths)
        self.n_words = words.sum(lengths >= 1)
        self.linked_length = words.sum(lengths * strengths)
        self.probable_length = words.sum(lengths * probabilities)
        content_lengths = (lengths - _FUNCTION_WORD_LETTERS).clip(min=0)
        self.unlinked_content = words.sum(content_lengths * (1 - strengths))
        """The unlinked length, without the first few letters of each word."""
        real_words = np.flatnonzero(lengths)
        pair_indices = words.pair_indices[real_words]
        self.first_word_strength, self.last_word_strength = (
            np.bincount(pair_indices, strengths[real_words] * (steps != 0), len(words.sizes))
            for steps in (np.diff(pair_indices, prepend=-1), np.diff(pair_indices, append=-1))
        )
        n_following = (words.starts + words.sizes - 1)[words.pair_indices] - np.arange(len(lengths))
        ends_sentence = words.map(_SENTENCE_ENDS.__contains__, bool)
        self.n_inner_sentence_ends = words.sum(ends_sentence & (n_following >= 2))
        self.ends_in_punctuation = words.sum((n_following == 0) & (lengths == 0)) > 0
        self.is_label = (self.n_words < _MIN_SENTENCE_WORDS) | (self.length < _MIN_SENTENCE_LETTERS)
        """A text as short as a button's label is often translated by its purpose, not its words."""
        self.unlinked_run = _find_unlinked_runs(words, lengths, strengths)


def _find_unlinked_runs(words: SideWords, lengths: Array, strengths: Array) -> UnlinkedRuns:
    """Find the runs of words in which unlinked text most outweighs linked, by Kadane's method."""
    n_pairs = len(words.sizes)
    runs = UnlinkedRuns(*np.zeros((2, n_pairs), np.intp), *np.zeros((2, n_pairs)))
    for (pairs, gains), (_, word_lengths) in zip(
        words.in_rows(lengths * (1 - 2 * strengths)), words.in_rows(lengths), strict=True
    ):
        totals = np.pad(gains, ((0, 0), (1, 0))).cumsum(axis=1)  # Column k sums k words.
        lowest_totals = np.minimum.accumulate(totals, axis=1)
        excesses = np.where(word_lengths > 0, totals[:, 1:] - lowest_totals[:, :-1], -np.inf)
        runs.last_word[pairs] = last_words = excesses.argmax(axis=1)
        columns = np.arange(totals.shape[1])
        may_start = (totals == lowest_totals) & (columns <= last_words[:, None])
        runs.first_word[pairs] = (columns * may_start).max(axis=1)
        runs.excess[pairs] = excesses.max(axis=1, initial=0)
        final_excess = totals[:, -1] - lowest_totals[:, -1]
        runs.edge_excess[pairs] = np.maximum(totals.max(axis=1), final_excess)
    return runs


@word_cache
def _length_in_letters(word: str) -> float:
    """Return about how many Latin letters would say as much as a word, or 0 for punctuation."""
    if not any(map(str.isalnum, word)):
        return 0.0
    extra = sum((letters - 1) * script.count(word) for script, letters in _LETTERS_PER_CHARACTER)
    return len(word) + extra


def measure_coverage(batch: AlignmentBatch) -> tuple[SideCoverage, SideCoverage]:
    """Measure how much of each source, and how much of each target, is linked.

    A word whose partner has a stronger link to another word gets only part of its link's strength.
    """
    lengths = [words.map(_length_in_letters, float) for words in batch.sides]
    source_words, target_words = batch.linked_words
    joins_real_words = (lengths[0][source_words] > 0) & (lengths[1][target_words] > 0)
    probabilities = batch.links.probabilities * joins_real_words
    strengths = probabilities * batch.links.similarities

    def measure(side: int) -> SideCoverage:
        """Measure the sources (0) or the targets (1)."""
        partners_best = batch.best_of_links(1 - side, strengths)[batch.linked_words[1 - side]]
        return SideCoverage(
            batch.sides[side],
            lengths[side],
            batch.best_of_links(side, strengths**2 / (partners_best + 1e-9)),
            batch.best_of_links(side, probabilities),
        )

    return measure(0), measure(1)


def mismatch_features(source: SideCoverage, target: SideCoverage) -> dict[str, Array]:
    """Return the named features that tell if two sides are unrelated, whichever comes first."""
    pair_length = source.length + target.length + 5
    features = {
        "bias": np.ones(len(pair_length)),
        "length": log(pair_length),
        "shortness": 20 / pair_length,  # It lets the effect of length level off in short pairs.
        "length ratio": abs(log((source.length + 5) / (target.length + 5))),
        "linked": log1p((source.linked_length + target.linked_length) / 5),
    }
    sides = source, target
    values_by_side = {
        "linked share": [sqrt(side.linked_length / (side.length + 2)) for side in sides],
        "probable share": [sqrt(side.probable_length / (side.length + 2)) for side in sides],
        "lost content": [log1p(side.unlinked_content / 3) for side in sides],
        "run at an end": [log1p(side.unlinked_run.edge_excess / 5) for side in sides],
    }
    for name, values in values_by_side.items():
        features[f"lesser {name}"], features[f"greater {name}"] = (
            np.minimum(*values),
            np.maximum(*values),
        )
    return features


def surplus_features(suspect: SideCoverage, other: SideCoverage) -> dict[str, Array]:
    """Return the named features that tell if the suspect side has text that the other lacks."""
    # People often leave out a final stop, so it only counts if the word before it is unlinked too.
    other_lacks_stop = suspect.ends_in_punctuation & ~other.ends_in_punctuation
    features = {
        "bias": np.ones(len(suspect.length)),
        "length": log(suspect.length + other.length + 5),
        "length ratio": log((suspect.length + 5) / (other.length + 5)),
        "word ratio": log((suspect.n_words + 1) / (other.n_words + 1)),
        "more sentences": suspect.n_inner_sentence_ends > other.n_inner_sentence_ends,
        "other is cut short": other_lacks_stop * (1 - suspect.last_word_strength),
        "suspect run": log1p(suspect.unlinked_run.excess / 5),
        "suspect first word": suspect.first_word_strength,
    }
    for name, side in ("suspect", suspect), ("other", other):
        features |= {
            f"{name} linked share": side.linked_length / (side.length + 2),
            f"{name} probable share": side.probable_length / (side.length + 2),
            f"{name} lost content": log1p(side.unlinked_content / 3),
            f"{name} run share": side.unlinked_run.excess / (side.length + 5),
            f"{name} run at an end": log1p(side.unlinked_run.edge_excess / 5),
            f"{name} last word": side.last_word_strength,
        }
    # An unlinked end is better evidence where the rest of the pair is well linked.
    features["run at an end by other share"] = (
        features["suspect run at an end"] * features["other probable share"]
    )
    return features


class Adequacy:
    """Says how strongly each pair is suspected of being unrelated, or of saying more on one side.

    Args:
        batch: The alignments of the raw texts, with their weak links too.
        model: The model whose weights suit those links. 'default' serves for any neural model.
    """

    def __init__(self, batch: AlignmentBatch, model: ModelName) -> None:
        self._sides = source, target = measure_coverage(batch)
        self.mismatch = np.where(
            source.is_label & target.is_label,  # The regression was fitted only to sentences.
            (1 - batch.mean_link_strengths() / _MATCHING_LABEL_STRENGTH).clip(min=0),
            _predict(f"{model} mismatch", mismatch_features(source, target)),
        )
        """The suspicion, from 0 to 1, that the sides are no translation of each other."""
        self.surplus = [
            _predict(f"{model} surplus", surplus_features(side, other)) * ~side.is_label
            for side, other in ((source, target), (target, source))
        ]
        """The suspicion that the source, and that the target, has text which the other lacks."""
        says_less = (
            (side.linked_length > _MOSTLY_LINKED_SHARE * side.length) & (surplus > _CLEAR_SURPLUS)
            for side, surplus in zip(self._sides, reversed(self.surplus), strict=True)
        )
        self.is_partial_translation = np.logical_or(*says_less)
        """Whether one side is nearly all linked, and the other clearly says more."""

    def unlinked_words(self, index: int, side: int) -> tuple[int, int]:
        """Return the first and last of the least linked words of a source (0) or a target (1)."""
        runs = self._sides[side].unlinked_run
        return int(runs.first_word[index]), int(runs.last_word[index])


def _predict(regression_name: str, features: Mapping[str, Array]) -> Array:
    """Return the probabilities that a shipped logistic regression gives to these features."""
    weights = shipped_regressions("filtering")[regression_name].weights_for(features)
    logits = sum(weight * values for weight, values in zip(weights, features.values(), strict=True))
    return (1 + np.tanh(logits / 2)) / 2  # This is the logistic function, which cannot overflow.
