"""This recipe fits the regressions of `shiftalign/adequacy.py`, and writes filtering.json.

They learn from people's translations, some of which are damaged on purpose. The links of each
model are strong and weak in their own way, so each model gets its own weights.
"""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recipes.counts import using_heads_in
from recipes.damage import (
    CleanPair,
    damage_pairs,
    drop_final_stops,
    read_hansards,
    read_pair_file,
    read_testament,
    short_pairs,
)
from recipes.regression import FittingModel, fit_logistic, load_fitting_model
from shiftalign.adequacy import SideCoverage, measure_coverage, mismatch_features, surplus_features
from shiftalign.links.batch import AlignmentBatch
from shiftalign.runtime.ops import Array
from shiftalign.weights import WEIGHTS_FOLDER, ModelName
from shiftalign.weights.regression import Regression, save_regressions

_MODELS: tuple[ModelName, ...] = ("default", "counts with head", "counts fast")
_GOLD_SETS = ("en-cs", "en-sv", "ja-en", "ro-en")  # Only their text is read, and not their links.

# These were chosen on development corpora.
_DAMAGE_WEIGHTS = {"mismatch": 2.0, "spliced": 0.5, "missing": 3.0, "added": 1.0}
"""How much an example of each kind counts, whatever its length. Every spliced pair is short and
half linked, so a high weight for them would teach that short, free translations are mismatches."""

# These are judgements.
_CLEAN_PER_DAMAGED = 4  # A corpus's clean pairs together weigh at most so many times `n_each`.
_DROPPED_STOP_SHARE = 0.3
_SMALL_CORPUS_PAIRS = 24


class TrainingCorpus(NamedTuple):
    """A training corpus is clean pairs, with the number that get each kind of damage."""

    pairs: list[CleanPair]
    n_each: int


def training_corpora(data: Path, model: ModelName) -> list[TrainingCorpus]:
    """Return the corpora that a model's regressions learn from.

    The counts method learns from each corpus itself, so it gets fewer and larger ones. Every
    model gets a corpus of short pairs, since only there are both sides of a mismatch short.
    """
    gold = {name: read_pair_file(data / f"gold/train/{name}.txt") for name in _GOLD_SETS}
    hansards = read_hansards(data, 0, 60_000)
    if model != "default":
        return [
            TrainingCorpus(hansards[:40_000], 700),
            TrainingCorpus(hansards[50_000:55_000], 250),
            TrainingCorpus(_swap_sides(short_pairs(hansards, 10)), 400),
            TrainingCorpus(gold["en-cs"], 200),
            TrainingCorpus(gold["en-sv"], 80),
            TrainingCorpus(read_testament(data, ["en", "lv"], 0, 3000), 200),
            TrainingCorpus(read_testament(data, ["en", "gu"], 0, 3000), 200),
        ]
    return [
        TrainingCorpus(hansards[::100], 80),
        TrainingCorpus(_swap_sides(short_pairs(hansards, 10)[::12]), 140),
        TrainingCorpus(gold["en-cs"][::4], 80),
        TrainingCorpus(short_pairs(gold["en-cs"], 12), 75),
        TrainingCorpus(gold["en-sv"][:500], 70),
        TrainingCorpus(_swap_sides(gold["ja-en"][:500]), 70),
        TrainingCorpus(gold["ro-en"], 30),
        TrainingCorpus(read_testament(data, ["en", "lv"], 0, 400), 55),
        TrainingCorpus(read_testament(data, ["en", "gu"], 400, 700), 40),
    ]


def _swap_sides(pairs: Sequence[CleanPair]) -> list[CleanPair]:
    """Return the pairs with source and target exchanged."""
    return [CleanPair(pair.target, pair.source) for pair in pairs]


def _measure_damaged(
    corpora: Sequence[TrainingCorpus], model: FittingModel
) -> tuple[Array, Array, SideCoverage, SideCoverage]:
    """Damage and align corpora, and return each pair's kind, its weight and its sides' coverage."""
    kinds, weights, alignments = [], [], []
    for corpus in corpora:
        pairs = damage_pairs(corpus.pairs, list(_DAMAGE_WEIGHTS), corpus.n_each)
        pairs = drop_final_stops(pairs, _DROPPED_STOP_SHARE)
        n_clean = sum(pair.kind == "clean" for pair in pairs)
        clean_weight = min(1, _CLEAN_PER_DAMAGED * corpus.n_each / n_clean)
        session = model.aligner.pipeline.session(weak_links=True)
        windows = session.align([(pair.source, pair.target) for pair in pairs], raw=True)
        for pair, alignment in zip(pairs, chain.from_iterable(windows), strict=True):
            if not alignment.error:
                kinds.append(pair.kind)
                weights.append(_DAMAGE_WEIGHTS.get(pair.kind, clean_weight))
                alignments.append(alignment)
    return np.array(kinds), np.array(weights), *measure_coverage(AlignmentBatch.of(alignments))


def fit_regressions(
    corpora: Sequence[TrainingCorpus], model: FittingModel
) -> dict[str, Regression]:
    """Fit one model's regressions for mismatch and for surplus, and return them by stored name."""
    kinds, weights, source, target = _measure_damaged(corpora, model)
    mismatch = _fit(
        mismatch_features(source, target),
        kinds != "clean",
        weights * np.isin(kinds, ("clean", "mismatch", "spliced")),
    )
    of_source, of_target = surplus_features(source, target), surplus_features(target, source)
    surplus = _fit(
        {name: np.concatenate([of_source[name], of_target[name]]) for name in of_source},
        np.concatenate([kinds == "missing", kinds == "added"]),
        np.tile(weights * np.isin(kinds, ("clean", "missing", "added")), 2),
    )
    return {
        f"{model.name} mismatch": model.regression(mismatch),
        f"{model.name} surplus": model.regression(surplus),
    }


def _fit(named_features: dict[str, Array], is_damaged: Array, weights: Array) -> dict[str, float]:
    """Fit a logistic regression to the pairs' features. A pair whose weight is 0 is left out."""
    features = np.column_stack(list(named_features.values()))
    return fit_logistic(features, is_damaged, weights, list(named_features))


def build(data: Path, output: Path, *, small: bool = False) -> None:
    """Fit every model's regressions, and write `filtering.json` into the folder `output`.

    Args:
        data: The folder of public data.
        output: The folder of weights. The regressions are fitted to the models that it holds.
        small: Read only a few pairs of one corpus, for a test.
    """
    regressions: dict[str, Regression] = {}
    with using_heads_in(output if (output / "counts").is_dir() else WEIGHTS_FOLDER):
        for name in _MODELS:
            corpora = training_corpora(data, name)
            if small:
                largest = max((corpus.pairs for corpus in corpora), key=len)
                corpora = [TrainingCorpus(largest[:_SMALL_CORPUS_PAIRS], 3)]
            regressions |= fit_regressions(corpora, load_fitting_model(name, output))
    save_regressions(output / "filtering.json", regressions)
