"""Try a placeholder in a gap, by reading the translation with a stand-in word in that gap.

An encoder reads the trial and its source, and the more alike they are, the likelier the gap is.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from shiftalign.backbones.encoder import Encoded, Encoder
from shiftalign.pipeline.pipeline import Pipeline
from shiftalign.runtime.ops import Array
from shiftalign.text.words import Pair, Words

_TRIAL_LAYER = 8  # It was chosen on the odd-numbered units of the localisation benchmark.
_MAX_TRIAL_SUBWORDS = 128  # A judgement, which limits the time that one segment takes.

TRIAL_FEATURES = (
    "cosine of the two stand-ins",
    "sum of best word cosines",
    "sum of best word cosines over root length",
    "sentence cosine",
    "sentence cosine times root length",
)
"""The features that `trial_features` gives. The length is the source's, in words."""


class Trial(NamedTuple):
    """A trial is a source and its translation with a stand-in word in one candidate gap."""

    source: Words
    target: Words
    source_word: int
    """The index of the stand-in in the source."""
    target_word: int
    """The index of the stand-in in the target."""


def load_trial_encoder(pipeline: Pipeline) -> Encoder:
    """Return the encoder that reads trials: the pipeline's own, without its adapters."""
    assert pipeline.encoder is not None
    return pipeline.states((min(_TRIAL_LAYER, pipeline.encoder.config.encoder.n_layers),))


def can_encode(pair: Pair, encoder: Encoder) -> bool:
    """Return True if both sides are short enough for trials, and each word has a subword."""
    vocabulary = encoder.backbone.source_vocabulary
    return all(
        all(map(vocabulary.ids, words)) and vocabulary.count(words) <= _MAX_TRIAL_SUBWORDS
        for words in pair
    )


def trial_features(trials: Iterable[Trial], encoder: Encoder) -> Mapping[Trial, Array]:
    """Encode the trials in batches, and return each one's similarity as [`TRIAL_FEATURES`]."""

    def compare_batch(batch: Sequence[Trial]) -> list[Array]:
        """Return the features of a batch of trials, encoding each sentence only once."""
        sentences = list(
            dict.fromkeys(words for trial in batch for words in (trial.source, trial.target))
        )
        encoded = dict(zip(sentences, encoder(sentences), strict=True))
        return [
            _similarities(trial, encoded[trial.source], encoded[trial.target]) for trial in batch
        ]

    vocabulary = encoder.backbone.source_vocabulary
    sizes = {trial: vocabulary.count(trial.target) for trial in trials}
    return encoder.backbone.engine.in_batches(compare_batch, sizes)


def _similarities(trial: Trial, source: Encoded, target: Encoded) -> Array:
    """Return how alike a trial's two encoded sentences are, as [`TRIAL_FEATURES`]."""
    source_words = _unit_vectors(source.averaging @ source.states)  # [layers, words, width]
    target_words = _unit_vectors(target.averaging @ target.states)
    cosines = source_words @ target_words.mT  # [layers, source words, target words]
    best_cosines = cosines.max(1).sum(1) + cosines.max(2).sum(1)
    sentence_cosine = np.vecdot(
        _unit_vectors(source.states.mean(1)), _unit_vectors(target.states.mean(1))
    )
    root_length = np.sqrt(len(trial.source))
    return np.concatenate(
        [
            cosines[:, trial.source_word, trial.target_word],
            best_cosines,
            best_cosines / root_length,
            sentence_cosine,
            sentence_cosine * root_length,
        ]
    )


def _unit_vectors(vectors: Array) -> Array:
    """Scale the vectors along the last axis to length 1."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
