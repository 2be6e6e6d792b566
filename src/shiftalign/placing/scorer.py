"""Give each candidate place of a span or a code its probability of being the right one.

The scorer is a network with one hidden layer, which reads a candidate's named features. It has a
set of weights for each kind of place. A softmax over the candidates also has room for "none of
these", so its probabilities say how often a place is right. `recipes/placing.py` fits it.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
from safetensors.numpy import load_file

from shiftalign.errors import ShiftalignError
from shiftalign.placing.contexts import ContextWeights
from shiftalign.runtime.ops import Array
from shiftalign.weights import WEIGHTS_FOLDER

PlaceKind = Literal["run", "gap", "trial"]
"""A run of words for a span, a gap for a lone code, or a gap that an encoder has also tried."""

Features = dict[str, Array | float]
"""Each feature by name, with a value for each candidate or one value for them all."""

CONTEXTS_FILE, NETWORKS_FILE = "contexts.json", "networks.safetensors"


@dataclass(frozen=True)
class PlaceScorer:
    """Holds all that was learned about where spans and codes go."""

    contexts: ContextWeights
    weights: Mapping[str, Array]
    """The layers for each kind of place, under names such as 'run.hidden'."""
    feature_names: Mapping[str, Sequence[str]]
    """The features that are read for each kind of place, in the weights' order."""

    @classmethod
    def load(cls, folder: Path) -> "PlaceScorer":
        """Read the scorer that a recipe wrote to this folder."""
        return cls(
            ContextWeights(**json.loads((folder / CONTEXTS_FILE).read_bytes())),
            load_file(folder / NETWORKS_FILE),
            json.loads((folder / "provenance.json").read_bytes())["features"],
        )

    def log_probabilities(self, kind: PlaceKind, features: Features) -> Array:
        """Return the log of each candidate's probability. The rest is that none of them is right.

        Raises:
            ShiftalignError: These are not the features that were fitted.
        """
        if list(features) != self.feature_names[kind]:
            raise ShiftalignError(
                "the stored weights for placing were fitted to other features. "
                "Reinstall shiftalign, or run the weights' recipe again"
            )
        hidden, bias, output = (
            self.weights[f"{kind}.{layer}"] for layer in ("hidden", "bias", "output")
        )
        scores = np.maximum(feature_matrix(features) @ hidden + bias, 0) @ output
        return (scores - np.logaddexp.reduce(scores, initial=0)).astype(np.float64)


@cache
def shipped_scorer() -> PlaceScorer:
    """Return the scorer that ships with the package, reading it only once."""
    return PlaceScorer.load(WEIGHTS_FOLDER / "placing")


def feature_matrix(features: Features) -> Array:
    """Return the features as one matrix, with shape [candidates, features]."""
    n_candidates = max(
        len(values) for values in features.values() if isinstance(values, np.ndarray)
    )
    matrix = np.empty((len(features), n_candidates), np.float32)
    for row, values in enumerate(features.values()):
        matrix[row] = values
    return matrix.T


def with_bonus(log_probabilities: Array, bonus: Array) -> Array:
    """Add log odds to each candidate, and keep the probability that one of them is right."""
    raised = log_probabilities + bonus
    return raised - np.logaddexp.reduce(raised) + np.logaddexp.reduce(log_probabilities)


def with_prefix(prefix: str, features: Features) -> Features:
    """Return the same features with a prefix to each name, as in 'left word: is a number'."""
    return {f"{prefix}: {name}": values for name, values in features.items()}
