"""Lower the confidence of the beads whose two sides are no translation of each other.

The search tells only how a bead compares with its rivals, so a wrong sentence between two right
pairs seems sure. Aligning the words of every bead would double the time. So a bead is aligned only
if its subwords' vectors leave a doubt, and a regression then reads both the vectors and the links.
`recipes/mismatches.py` fits it.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from statistics import median
from typing import NamedTuple

import numpy as np

from shiftalign.adequacy import measure_coverage, mismatch_features
from shiftalign.pairing.band import unit_vectors
from shiftalign.pairing.features import EncodedDocument
from shiftalign.pairing.search import PathStep
from shiftalign.pipeline.pipeline import Pipeline
from shiftalign.text.sentences import join_texts
from shiftalign.weights.regression import shipped_regressions

# Hardly any unrelated pair of n subwords reaches a similarity of the first plus the second over n.
_CLEAR_SIMILARITY, _SHORT_PAIR_MARGIN = 0.39, 2.0
# These are judgements, and the weights are fitted with them.
_MIN_USUAL_SIMILARITY = 0.35  # Two unrelated documents must not pass for a free translation.
_PRIOR_SIMILARITIES = [0.5] * 5  # These stand in for the beads that a short document lacks.


class _Likeness(NamedTuple):
    """How alike the subwords' vectors are on the two sides of a bead."""

    lesser: float
    """The mean cosine of each subword with its best match, on the side where that is lower."""
    greater: float
    """The same mean on the other side."""
    of_sums: float
    """The cosine of the two sides' sums."""
    n_subwords: int


def discount_mismatches(
    path: Sequence[PathStep], source: EncodedDocument, target: EncodedDocument, pipeline: Pipeline
) -> list[PathStep]:
    """Multiply each bead's probability by the chance that its sides translate each other."""
    regression = shipped_regressions("pairing")["mismatch"]
    chances = {
        step: (1 - math.tanh(regression.score(features) / 2)) / 2
        for step, features in suspect_beads(path, source, target, pipeline)
    }
    return [step._replace(probability=step.probability * chances.get(step, 1)) for step in path]


def suspect_beads(
    path: Sequence[PathStep], source: EncodedDocument, target: EncodedDocument, pipeline: Pipeline
) -> Iterator[tuple[PathStep, dict[str, float]]]:
    """Yield each bead whose vectors do not show it to be a translation, with its named features."""
    likenesses = {
        step: _measure_likeness(step, source, target)
        for step in path
        if step.source and step.target
    }
    usual = median([likeness.lesser for likeness in likenesses.values()] + _PRIOR_SIMILARITIES)
    suspects = [
        step
        for step, likeness in likenesses.items()
        if likeness.lesser < _CLEAR_SIMILARITY + _SHORT_PAIR_MARGIN / likeness.n_subwords
    ]
    texts = [(_text_of(step.source, source), _text_of(step.target, target)) for step in suspects]
    # The suspects are no fair sample, so they must not start a warning of an unknown language.
    session = pipeline.session(weak_links=True, on_doubt=lambda doubt: None)
    alignments = chain.from_iterable(session.align(texts, raw=True))
    n_all_subwords = source.vectors.starts[-1] + target.vectors.starts[-1]
    for step, alignment in zip(suspects, alignments, strict=True):
        if alignment.error:  # A bead that is too long to align keeps its probability.
            continue
        likeness = likenesses[step]
        features = mismatch_features(*measure_coverage(alignment)) | {
            "lesser similarity": likeness.lesser,
            "greater similarity": likeness.greater,
            "similarity of sums": likeness.of_sums,
            "usual similarity": max(usual, _MIN_USUAL_SIMILARITY),
            "shortness": likeness.n_subwords**-0.5,
            "share of the documents": likeness.n_subwords / n_all_subwords,
        }
        yield step, features


def _measure_likeness(
    step: PathStep, source: EncodedDocument, target: EncodedDocument
) -> _Likeness:
    """Compare the vectors of a bead's source subwords with those of its target subwords."""
    source_subwords = source.vectors.subwords(step.source.start, step.source.stop)
    target_subwords = target.vectors.subwords(step.target.start, step.target.stop)
    cosines = source_subwords @ target_subwords.T
    lesser, greater = sorted(float(cosines.max(axis).mean()) for axis in (0, 1))
    sums = unit_vectors(np.stack([source_subwords.sum(0), target_subwords.sum(0)]))
    return _Likeness(lesser, greater, float(sums[0] @ sums[1]), sum(cosines.shape))


def _text_of(indices: range, document: EncodedDocument) -> str:
    """Return the joined text of a run of a document's sentences."""
    return join_texts(document.sentences[index].text for index in indices)
