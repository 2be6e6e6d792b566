"""Gold links as training examples for a link head."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass

import numpy as np

from shiftalign.decoding.decoder import above
from shiftalign.decoding.head_inputs import Features, features, hmm_probabilities
from shiftalign.decoding.link_head import LinkHeadNetwork
from shiftalign.decoding.scores import Scores
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.aligned import Labelled
from shiftalign.links import aer
from shiftalign.links.aer import Gold
from shiftalign.links.alignment import Cell
from shiftalign.links.conventions import N_SAMPLE_PAIRS, mismatch
from shiftalign.methods.base import Scorer
from shiftalign.pipeline.windows import map_scores, windows
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Array, Weights
from shiftalign.text.pieces import prepare_pair
from shiftalign.text.words import Pair, refusal

log = logger_for(__name__)

MAX_WORDS = 128


@dataclass(frozen=True)
class Example:
    """A pair with its gold, as the frozen encoder sees it."""

    pair: Pair
    features: Features
    gold: Gold

    @property
    def shape(self) -> tuple[int, ...]:
        return self.features["cells.shared"].shape[:2]

    @property
    def hmm_probabilities(self) -> Array:
        return hmm_probabilities(self.features)

    def targets(self) -> tuple[Array, Array]:
        """[n, m] each: which cells are sure links, and which count. Possible links do not."""
        sure, counted = np.zeros(self.shape, np.float32), np.ones(self.shape, np.float32)
        for cell in self.gold.possible:
            sure[cell] = counted[cell] = cell in self.gold.sure
        return sure, counted


def distinct_labelled(labelled: Iterable[Labelled]) -> dict[Pair, Gold]:
    """Pairs that cannot be learned from are counted and reported."""
    golds: dict[Pair, Gold] = {}
    left_out: Counter[str] = Counter()
    for pair, gold in labelled:
        if refusal(pair) or not gold.sure:
            left_out["empty or with no sure link"] += 1
        elif max(map(len, pair)) > MAX_WORDS:
            left_out[f"over {MAX_WORDS} words"] += 1
        else:
            # Or it could be both learned from and held out. The later links are the corrected ones.
            if pair in golds:
                left_out["repeated further on"] += 1
            golds[pair] = gold
    if left_out:
        log.info("Pairs left out: %s.", ", ".join(f"{n} {why}" for why, n in left_out.items()))
    return golds


def encode(labelled: Iterable[Labelled], scorer: Scorer, engine: Engine) -> list[Example]:
    """Run the frozen encoder once."""
    golds = distinct_labelled(labelled)
    examples = []
    for window in windows(golds):
        prepared_pairs = [
            prepare_pair(pair, scorer.vocabularies, scorer.capacity) for pair in window
        ]
        prepared_pairs = [prepared for prepared in prepared_pairs if len(prepared.spans) == 1]
        found = map_scores(_compact_features, prepared_pairs, scorer, engine)
        examples += [
            Example(part, found[part], golds[prepared.pair].within(*prepared.spans[0].sides))
            for prepared in prepared_pairs
            for part in prepared.parts
        ]
    if len(examples) < len(golds):
        log.info("Pairs left out: %d beyond the model.", len(golds) - len(examples))
    return examples


def check_conventions(found: Sequence[Set[Cell]], golds: Sequence[Gold]) -> None:
    """A head would learn gold that is read the wrong way as readily as any other."""
    off = mismatch(found[:N_SAMPLE_PAIRS], [gold.possible for gold in golds])
    if off.swapped or off.second_from_one:
        problem = "be target first; see --swap" if off.swapped else "count from 1; see --gold-base"
        raise ShiftalignError(f"as they are read, the gold links seem to {problem}")


def _compact_features(batch: Sequence[Scores]) -> list[Features]:
    return [
        {name: array.astype(np.float16, order="C") for name, array in pair.items()}
        for pair in features(batch)
    ]


def predict(weights: Weights, examples: Sequence[Example], engine: Engine) -> list[Array]:
    """Each example's probabilities, from the same code that aligns."""
    head = LinkHeadNetwork(weights, engine)
    found = engine.in_batches(
        lambda numbers: head.probabilities([examples[k].features for k in numbers]),
        {k: 2 * max(example.shape) for k, example in enumerate(examples)},
    )
    return [found[k] for k in range(len(examples))]


def error_rate(probabilities: Sequence[Array], examples: Sequence[Example]) -> float:
    """AER, in percent."""
    pairs = zip(probabilities, examples, strict=True)
    return aer.quality(aer.count(above(p, 0.5).keys(), e.gold) for p, e in pairs).aer


def gold_digest(labelled: Iterable[Labelled]) -> str:
    """Of the words and links, whatever files they came from."""
    digest = hashlib.sha256()
    for pair, gold in labelled:
        digest.update(json.dumps([pair, sorted(gold.sure), sorted(gold.possible)]).encode())
    return digest.hexdigest()
