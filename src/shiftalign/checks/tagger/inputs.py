"""Compare the words of a pair in LaBSE's upper layers, and give what the tagger reads of them.

The aligner's own encoder will not do. It stops at layer 6, and was trained to link a word to its
counterpart even if that is its opposite. Layers 10 and 11 of the plain encoder tell them apart.

The shipped tagger was fitted to exactly these numbers. In shapes, n and m count the source and the
target words.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shiftalign.backbones.encoder import Encoded
from shiftalign.decoding.hmm import posteriors
from shiftalign.decoding.scores import pool_max
from shiftalign.runtime.ops import Array
from shiftalign.text.words import Words

LAYERS = (6, 8, 10, 11)
"""The layers of the encoder that are read."""
_LINKING_LAYERS = [0, 1]  # These index LAYERS, as do the next two.
_CENTRED_LAYERS = [2, 3]
_VECTOR_LAYERS = [0, 2, 3]
_SHARPNESS = 34.0  # It scales cosines for the HMM, as in the similarity method.

_COSINE_NAMES = [
    *(f"word_cosine_at_layer_{layer}" for layer in LAYERS),
    *(f"closest_subword_cosine_at_layer_{layer}" for layer in LAYERS),
    *(f"centred_cosine_at_layer_{LAYERS[index]}" for index in _CENTRED_LAYERS),
]
FEATURE_NAMES = [
    *(
        f"{measure}_{cosine}"
        for measure in ("best", "linked", "margin_of", "sentence_mean_of_best")
        for cosine in _COSINE_NAMES
    ),
    *(f"least_matched_subword_at_layer_{layer}" for layer in LAYERS),
    *(f"sentence_cosine_at_layer_{layer}" for layer in LAYERS),
    "best_link_probability",
    "best_mutual_link_probability",
    "log_of_fertility",
    "is_on_both_sides",
    "log_of_length_ratio",
    "log_of_sentence_length",
    "position",
    "log_of_subword_count",
    "is_punctuation",
    "has_digit",
    "is_capitalised",
]
"""The name of each number that describes a word."""


@dataclass(frozen=True)
class EncodedSentence:
    """A sentence with its states in the encoder's `LAYERS`. Every word has a subword."""

    words: Words
    encoded: Encoded

    @cached_property
    def subword_vectors(self) -> Array:
        """Return each subword's state at unit length, as [layers, subwords, width]."""
        return _at_unit_length(self.encoded.states)

    @cached_property
    def word_vectors(self) -> Array:
        """Return the mean of each word's subwords at unit length, as [layers, words, width]."""
        return _at_unit_length(self.encoded.averaging @ self.subword_vectors)

    @cached_property
    def centred_vectors(self) -> Array:
        """Return the top layers' word vectors, less what the whole sentence has in common."""
        vectors = self.word_vectors[_CENTRED_LAYERS]
        return _at_unit_length(vectors - vectors.sum(1, keepdims=True) / (len(self.words) + 1))

    @cached_property
    def sentence_vectors(self) -> Array:
        """Return the mean of all subwords at unit length, as [layers, width]."""
        return _at_unit_length(self.subword_vectors.mean(1))

    @property
    def joined_vectors(self) -> Array:
        """Return each word's vectors of several layers end to end, as [words, layers * width]."""
        return np.concatenate(self.word_vectors[_VECTOR_LAYERS], axis=1)

    @cached_property
    def spelling_features(self) -> Array:
        """Return the last features of `FEATURE_NAMES`, which need no other side."""
        n_words = len(self.words)
        rows = [
            (
                np.log(n_words),
                (index + 0.5) / n_words,
                np.log(n_subwords),
                not any(map(str.isalnum, word)),
                any(map(str.isdecimal, word)),
                word[0].isupper(),
            )
            for index, (word, n_subwords) in enumerate(
                zip(self.words, self.encoded.sizes, strict=True)
            )
        ]
        return np.array(rows, np.float32)


@dataclass(frozen=True)
class ComparedPair:
    """What the tagger reads of one pair. In a row for each word, the source's words come first."""

    features: Array
    """[n + m, features]: the numbers that `FEATURE_NAMES` names."""
    vectors: Array
    """[n + m, components]: the principal components of each word's states."""
    source_choices: Array
    """[n, m]: for each source word, the probability that each target word translates it."""
    target_choices: Array
    """[m, n]: the same for each target word."""
    link_cosines: Array
    """[n, m]: the similarities from which those probabilities were computed."""

    @property
    def link_probabilities(self) -> Array:
        """Return each link's probability as the mean of the two directions, as [n, m]."""
        return (self.source_choices + self.target_choices.T) / 2

    def reversed(self) -> "ComparedPair":
        """Return the same comparison with the source and the target exchanged."""
        n_source = len(self.source_choices)
        return ComparedPair(
            np.roll(self.features, -n_source, axis=0),
            np.roll(self.vectors, -n_source, axis=0),
            self.target_choices,
            self.source_choices,
            self.link_cosines.T,
        )


@dataclass(frozen=True)
class PrincipalComponents:
    """Reduces word vectors to their principal components."""

    matrix: Array
    """[components, layers * width]."""
    bias: Array

    def __call__(self, sentence: EncodedSentence) -> Array:
        """Return the components of each word of a sentence, as [words, components]."""
        return sentence.joined_vectors @ self.matrix.T + self.bias


def compare_pairs(
    pairs: Sequence[tuple[EncodedSentence, EncodedSentence]], project: PrincipalComponents
) -> list[ComparedPair]:
    """Link the words of each pair, and describe how well each word is matched."""
    all_cosines = [_Cosines.between(source, target) for source, target in pairs]
    all_posteriors = posteriors([_SHARPNESS * cosines.for_linking for cosines in all_cosines])
    compared = []
    for (source, target), cosines, (forward, reverse) in zip(
        pairs, all_cosines, all_posteriors, strict=True
    ):
        source_choices, target_choices = reverse.astype(np.float32), forward.T.astype(np.float32)
        features = (
            _describe_words(source, target, cosines, source_choices, target_choices),
            _describe_words(target, source, cosines.transposed(), target_choices, source_choices),
        )
        compared.append(
            ComparedPair(
                np.concatenate(features, dtype=np.float32),
                np.concatenate([project(source), project(target)]),
                source_choices,
                target_choices,
                cosines.for_linking,
            )
        )
    return compared


@dataclass(frozen=True)
class _Cosines:
    """The cosines between the words, and between the subwords, of two sentences."""

    words: Array
    """[cosines, n, m], in the order of `_COSINE_NAMES`."""
    subwords: Array
    """[layers, subwords of one side, subwords of the other]."""

    @classmethod
    def between(cls, source: EncodedSentence, target: EncodedSentence) -> "_Cosines":
        """Compute all the cosines of one pair."""
        subwords = source.subword_vectors @ target.subword_vectors.mT
        kinds = (
            source.word_vectors @ target.word_vectors.mT,
            pool_max(subwords, source.encoded.starts, target.encoded.starts),
            source.centred_vectors @ target.centred_vectors.mT,
        )
        return cls(np.concatenate(kinds), subwords)

    @cached_property
    def for_linking(self) -> Array:
        """Return the mean of the middle layers' cosines, which link words best, as [n, m]."""
        by_kind = self.words[: 2 * len(LAYERS)].reshape(2, len(LAYERS), *self.words.shape[1:])
        return by_kind[:, _LINKING_LAYERS].mean((0, 1))

    def transposed(self) -> "_Cosines":
        """Return the same cosines as the other side sees them."""
        return _Cosines(self.words.mT, self.subwords.mT)


def _describe_words(
    sentence: EncodedSentence,
    other: EncodedSentence,
    cosines: _Cosines,
    choices: Array,
    others_choices: Array,
) -> Array:
    """Return the features of one side's words, as [words, features].

    `choices` is this side's distribution over the other's words, and `others_choices` the reverse.
    """
    best = cosines.words.max(2)
    # A word whose closest partner is much closer to another word has no partner of its own.
    partners_best = np.take_along_axis(cosines.words.max(1), cosines.words.argmax(2), axis=1)
    folded_other = set(map(str.casefold, other.words))
    rows = [
        *best,
        *(cosines.words * choices).sum(2),
        *(best - partners_best),
        *best.mean(1),
        *np.minimum.reduceat(cosines.subwords.max(2), sentence.encoded.starts, axis=1),
        *(sentence.sentence_vectors * other.sentence_vectors).sum(1),
        choices.max(1),
        (choices * others_choices.T).max(1),
        np.log(others_choices.sum(0) + 0.05),
        np.array([word.casefold() in folded_other for word in sentence.words]),
        np.log(sentence.encoded.sizes.sum() / other.encoded.sizes.sum()),
    ]
    comparing_features = np.empty((len(rows), len(sentence.words)), np.float32)
    for index, row in enumerate(rows):
        comparing_features[index] = row  # A single number is the same for every word.
    return np.concatenate([comparing_features.T, sentence.spelling_features], axis=1)


def _at_unit_length(vectors: Array) -> Array:
    """Scale vectors, which lie along the last axis, to a length of 1."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
