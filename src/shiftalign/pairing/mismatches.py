"""Lower the probability of the beads whose two sides are no translation of each other.

The search tells only how a bead compares with its rivals, so a wrong sentence between two right
pairs seems sure. A logistic regression, which `recipes/mismatches.py` fits, judges each bead by
the vectors that are already there. Word links would double the time, and catch hardly more.
"""

import math
from collections.abc import Sequence
from statistics import median

import numpy as np

from shiftalign.pairing.band import unit_vectors
from shiftalign.pairing.search import PathStep
from shiftalign.pairing.vectors import DocumentVectors
from shiftalign.weights.regression import shipped_regressions

# These are judgements, and the weights are fitted with them.
_MIN_USUAL_SIMILARITY = 0.35  # Two unrelated documents must not pass for a free translation.
_PRIOR_SIMILARITIES = [0.55] * 3  # These stand in for the beads that a short document lacks.
_MAX_SUBWORDS = 1000  # Of a longer side, only the start is read.


def discount_mismatches(
    path: Sequence[PathStep], source: DocumentVectors, target: DocumentVectors
) -> list[PathStep]:
    """Multiply each bead's probability by the chance that its sides translate each other."""
    regression = shipped_regressions("pairing")["mismatch"]
    chances = {
        step: (1 - math.tanh(regression.score(features) / 2)) / 2
        for step, features in mismatch_features(path, source, target).items()
    }
    return [step._replace(probability=step.probability * chances.get(step, 1)) for step in path]


def mismatch_features(
    path: Sequence[PathStep], source: DocumentVectors, target: DocumentVectors
) -> dict[PathStep, dict[str, float]]:
    """Return the named features of each bead of a path that has two sides.

    A free translation is unlike its source throughout, so the documents' usual bead counts too.
    """
    by_step = {
        step: _bead_features(step, source, target) for step in path if step.source and step.target
    }
    similarities = [features["lesser similarity"] for features in by_step.values()]
    usual = max(median(similarities + _PRIOR_SIMILARITIES), _MIN_USUAL_SIMILARITY)
    return {step: features | {"usual similarity": usual} for step, features in by_step.items()}


def _bead_features(
    step: PathStep, source: DocumentVectors, target: DocumentVectors
) -> dict[str, float]:
    """Compare the vectors of a bead's source subwords with those of its target subwords."""
    source_subwords = source.subwords(step.source.start, step.source.stop)[:_MAX_SUBWORDS]
    target_subwords = target.subwords(step.target.start, step.target.stop)[:_MAX_SUBWORDS]
    cosines = source_subwords @ target_subwords.T
    best_cosines = [cosines.max(axis) for axis in (0, 1)]
    lesser, greater = sorted(float(side.mean()) for side in best_cosines)
    ranked = np.sort(np.concatenate(best_cosines))
    n_subwords, shortness = len(ranked), len(ranked) ** -0.5
    sums = unit_vectors(np.stack([source_subwords.sum(0), target_subwords.sum(0)]))
    similarity_of_sums = float(sums[0] @ sums[1])
    # Centring a short document on its own mean makes any two of its sentences look alike.
    share = n_subwords / (source.starts[-1] + target.starts[-1])
    return {
        "bias": 1.0,
        "lesser similarity": lesser,
        "greater similarity": greater,
        "lower half of similarities": float(ranked[: n_subwords // 2].mean()),
        "similarity of sums": similarity_of_sums,
        "shortness": shortness,
        "shortness and similarity": shortness * similarity_of_sums,
        "length ratio": abs(math.log((len(source_subwords) + 2) / (len(target_subwords) + 2))),
        "share of the documents": math.sqrt(share),
    }
