"""This recipe fits both passes of `pair` by maximum likelihood, and writes pairing.json.

It learns from the development documents, Text+Berg and MAC. Each pass is a conditional random
field over the paths through two documents. `sentence_ends.py` and `mismatches.py` fit the file's
other two models.
"""

import json
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recipes.mismatches import fit_mismatches
from recipes.regression import fit, load_fitting_model
from recipes.sentence_ends import fit_sentence_ends
from shiftalign.jobs.pair import second_pass
from shiftalign.pairing import first_pass
from shiftalign.pairing.band import Band
from shiftalign.pairing.features import bead_features
from shiftalign.pairing.search import SHAPES, Lattice, log_partition, posteriors, sum_within_beads
from shiftalign.pipeline.pipeline import Pipeline
from shiftalign.runtime.ops import Array
from shiftalign.text.passages import DocumentSentence
from shiftalign.weights.regression import save_regressions

GoldBead = tuple[tuple[int, ...], ...]
"""The indices of a bead's source lines, and those of its target lines."""

GOLD_LANGUAGES = {"textberg": ("de", "fr"), "mac": ("zh", "en")}
"""The name of each gold set, with the suffixes of its source and target files."""

# These are judgements.
_SET_WEIGHTS = {"textberg": 2, "mac": 1}  # Text+Berg has one document, and MAC has six.
_OMITTED_SHARE = 1 / 15  # The gold has few gaps, so each document also gets a copy with omissions.
_OMISSIONS_WEIGHT = 0.15
_PENALTY = 0.25
_MIN_SPREAD = 0.3
_MAX_ITERATIONS = 100
_RULED_OUT = -300.0  # This score is low enough to rule a step out, and yet finite.

_SECOND_PASS_FEATURES = second_pass.BEAD_FEATURES + second_pass.GAP_FEATURES


class GoldDocuments(NamedTuple):
    """This is a document and its translation, with the beads that people gave them."""

    sentences: list[list[str]]
    """The source's sentences and the target's."""
    beads: list[GoldBead]
    weight: float
    """How much they count in the likelihood."""


@dataclass(frozen=True)
class LatticeFeatures:
    """This holds the features of every bead and gap in the band of two documents."""

    band: Band
    fixed_scores: Array
    """The part of each bead's score that no weight changes, [nodes, shapes]."""
    beads: Array
    """Each bead's features, [nodes, shapes, features]."""
    gaps: list[Array]
    """The features of the source's gaps and of the target's, each [sentences, features]."""

    def lattice(self, weights: Array) -> Lattice:
        """Return the scores that these weights, [features], give to every bead and gap."""
        weights = weights.astype(np.float32)
        source_gaps, target_gaps = (features @ weights for features in self.gaps)
        beads = self.beads @ weights + self.fixed_scores
        return Lattice(self.band, beads, source_gaps, target_gaps, first_pass.GAP_OPENING)

    def expected_features(self, lattice: Lattice) -> Array:
        """Return the mean feature sums, [features], of paths that are drawn from a lattice."""
        probabilities = posteriors(lattice)
        return (
            np.tensordot(probabilities.beads, self.beads)
            + probabilities.source_gaps @ self.gaps[0]
            + probabilities.target_gaps @ self.gaps[1]
        )


class PairingExample:
    """This joins two documents' features with the scores that rule out all but the gold's paths."""

    def __init__(self, features: LatticeFeatures, gold: GoldDocuments) -> None:
        self.features, self.gold = features, gold
        is_constrained = [np.zeros(len(side)) for side in gold.sentences]
        self._gap_penalties = [np.zeros(len(side)) for side in gold.sentences]
        gold_cells = []
        for bead, cell in _reachable_beads(gold.beads, features):
            for side, indices in enumerate(bead):
                is_constrained[side][list(indices)] = 1
                self._gap_penalties[side][list(indices)] = _RULED_OUT if cell else 0
            if cell:
                gold_cells.append(cell)
        n_source, n_target = sum_within_beads(features.band, *is_constrained)
        self._bead_penalties = np.float32(_RULED_OUT) * (n_source + n_target > 0)
        for cell in gold_cells:
            self._bead_penalties[cell] = 0

    def gold_bead_features(self) -> Array:
        """Return the features, [beads, features], of the weighted beads that the gold allows."""
        return self.features.beads[(self._bead_penalties == 0) & (self.features.fixed_scores == 0)]

    def loss(self, weights: Array) -> tuple[float, Array]:
        """Return the negative log likelihood of the gold under these weights, and its gradient."""
        all_paths = self.features.lattice(weights)
        gold_paths = Lattice(
            all_paths.band,
            all_paths.beads + self._bead_penalties,
            all_paths.source_gaps + self._gap_penalties[0],
            all_paths.target_gaps + self._gap_penalties[1],
            all_paths.gap_opening,
        )
        expected = self.features.expected_features
        loss = log_partition(all_paths) - log_partition(gold_paths)
        return loss, expected(all_paths) - expected(gold_paths)


def _reachable_beads(
    gold_beads: Sequence[GoldBead], features: LatticeFeatures
) -> Iterator[tuple[GoldBead, tuple[int, int] | None]]:
    """Yield each gold bead that the search could make, with its node and shape, or None for a gap.

    A bead cannot be made if it skips a line, is out of order, is too large or leaves the band.
    """
    last_lines, shapes = [-1, -1], SHAPES.tolist()
    for bead in gold_beads:
        sides = list(zip(bead, last_lines, strict=True))
        if not all(_is_next_run(indices, last_line) for indices, last_line in sides):
            continue
        cell = None
        if all(bead):
            shape = [len(indices) for indices in bead]
            node = int(features.band.node_at(*(np.array(indices[-1] + 1) for indices in bead)))
            if shape not in shapes or node < 0:
                continue
            cell = node, shapes.index(shape)
            if features.fixed_scores[cell] == -np.inf:
                continue
        last_lines = [indices[-1] if indices else last_line for indices, last_line in sides]
        yield bead, cell


def _is_next_run(indices: tuple[int, ...], last_line: int) -> bool:
    """Return True if there are no indices, or if they are consecutive and follow `last_line`."""
    if not indices:
        return True
    return indices[0] > last_line and indices == tuple(range(indices[0], indices[-1] + 1))


def gold_files(data: Path, split: str, name: str) -> Iterator[tuple[list[Path], list[GoldBead]]]:
    """Yield the source and target paths, and the gold beads, of each document in one gold set."""
    for gold_path in sorted(data.glob(f"documents/{split}/{name}*.gold")):
        beads = [
            tuple(tuple(json.loads(side)) for side in line.split(":"))
            for line in gold_path.read_text("utf-8").splitlines()
        ]
        yield [gold_path.with_suffix(f".{code}") for code in GOLD_LANGUAGES[name]], beads


def read_development_gold(data: Path) -> Iterator[GoldDocuments]:
    """Yield every pair of development documents, with its gold beads."""
    for name, weight in _SET_WEIGHTS.items():
        for paths, beads in gold_files(data, "dev", name):
            lines = (path.read_text("utf-8").split("\n")[:-1] for path in paths)
            yield GoldDocuments([[line.strip() for line in side] for side in lines], beads, weight)


def with_omissions(gold: GoldDocuments, seed: int) -> GoldDocuments:
    """Return a copy of gold documents in which one side of a few random beads is deleted."""
    rng = random.Random(seed)
    deleted: list[set[int]] = [set(), set()]
    beads: list[GoldBead] = []
    for bead in gold.beads:
        if not all(bead) or rng.random() >= _OMITTED_SHARE:
            beads.append(bead)
            continue
        side = rng.randrange(2)
        deleted[side].update(bead[side])
        beads += [((), (index,)) if side == 0 else ((index,), ()) for index in bead[1 - side]]
    kept = [sorted(set(range(len(gold.sentences[side]))) - deleted[side]) for side in (0, 1)]
    return GoldDocuments(
        [[gold.sentences[side][index] for index in kept[side]] for side in (0, 1)],
        [tuple(tuple(map(kept[side].index, bead[side])) for side in (0, 1)) for bead in beads],
        _OMISSIONS_WEIGHT * gold.weight,
    )


def first_pass_example(gold: GoldDocuments, pipeline: Pipeline) -> PairingExample:
    """Encode two gold documents, and compute the first pass's features for them."""
    names = first_pass.FEATURE_NAMES
    source, target = ([*map(DocumentSentence, side)] for side in gold.sentences)
    with first_pass.encode_documents(source, target, pipeline) as documents:
        anchors, band = first_pass.find_band(*documents)
        beads = np.zeros((band.n_nodes, len(SHAPES), len(names)), np.float32)
        for name, values in bead_features(*documents, anchors, band):
            beads[:, :, names.index(name)] += values
    fixed_scores = np.where(np.isfinite(beads).all(2), 0, -np.inf).astype(np.float32)
    gaps = [np.tile(np.array(names) == "gap", (len(side), 1)) for side in gold.sentences]
    features = LatticeFeatures(band, fixed_scores, np.nan_to_num(beads, neginf=0), gaps)
    return PairingExample(features, gold)


def second_pass_example(
    example: PairingExample, first_weights: Mapping[str, float], pipeline: Pipeline
) -> PairingExample:
    """Run the first pass on its example with these weights, and compute the second's features."""
    weights = np.array([first_weights[name] for name in first_pass.FEATURE_NAMES])
    lattice = example.features.lattice(weights)
    evidence = second_pass.gather_link_evidence(lattice, example.gold.sentences, pipeline)
    n_bead_features = len(second_pass.BEAD_FEATURES)
    beads = np.zeros((*lattice.beads.shape, len(_SECOND_PASS_FEATURES)), np.float32)
    beads[(*evidence.doubtful_beads, slice(n_bead_features))] = evidence.bead_features
    evidence.fixed_scores[evidence.doubtful_beads] = 0
    for node, shape in evidence.unaligned_beads:
        beads[node, shape, _SECOND_PASS_FEATURES.index("unlinked")] = SHAPES[shape].sum()
    gaps = [np.pad(features, ((0, 0), (n_bead_features, 0))) for features in evidence.gap_features]
    features = LatticeFeatures(lattice.band, evidence.fixed_scores, beads, gaps)
    return PairingExample(features, example.gold)


def fit_pass(
    examples: Sequence[PairingExample], names: Sequence[str], max_iterations: int = _MAX_ITERATIONS
) -> dict[str, float]:
    """Return the weights, by feature name, under which the examples' gold is most likely."""

    def loss(weights: Array) -> tuple[float, Array]:
        """Return the weighted sum of the examples' losses, and its gradient."""
        total, total_gradient = 0.0, np.zeros(len(names))
        for example in examples:
            value, gradient = example.loss(weights)
            total += example.gold.weight * value
            total_gradient += example.gold.weight * gradient
        return total, total_gradient

    gold_features = examples[0].gold_bead_features()
    spreads = gold_features.std(0) if len(gold_features) else np.zeros(len(names))
    is_gap_feature = examples[0].features.gaps[0].any(0)
    scales = np.where(is_gap_feature, 1.0, spreads + _MIN_SPREAD)
    return fit(loss, names, scales, _PENALTY, max_iterations)


def build(data: Path, output: Path, *, small: bool = False) -> None:
    """Fit all four models, and write `pairing.json` into the folder `output`.

    Args:
        data: The folder of public data.
        output: The folder of weights. If it holds a default model, the passes are fitted to that.
        small: Take only a few steps of each fit, for a test.
    """
    model = load_fitting_model("default", output)
    pipeline, n_iterations = model.aligner.pipeline, 3 if small else _MAX_ITERATIONS
    documents = list(read_development_gold(data))
    whole = [first_pass_example(gold, pipeline) for gold in documents]
    thinned = [
        first_pass_example(with_omissions(gold, seed=2 * k + 1), pipeline)
        for k, gold in enumerate(documents)
    ]
    first_weights = fit_pass(whole + thinned, first_pass.FEATURE_NAMES, n_iterations)
    examples = [second_pass_example(example, first_weights, pipeline) for example in whole]
    second_weights = fit_pass(examples, _SECOND_PASS_FEATURES, n_iterations)
    encoder = load_fitting_model("encoder", output)
    regressions = {
        "sentence ends": encoder.regression(fit_sentence_ends(data)),
        "first pass": encoder.regression(first_weights),
        "second pass": model.regression(second_weights),
        "mismatch": encoder.regression(fit_mismatches(data, pipeline, small=small)),
    }
    save_regressions(output / "pairing.json", regressions)
