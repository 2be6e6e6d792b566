"""Gold links as training examples for a link head."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shiftalign.backbones.backbone import Backbone
from shiftalign.decoding.decoder import above
from shiftalign.decoding.head_inputs import Features, features, hmm_probabilities, presence
from shiftalign.decoding.link_head import LinkHeadNetwork
from shiftalign.decoding.scores import Scores
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.folders.head_folder import LinkHead
from shiftalign.formats.aligned import Labelled
from shiftalign.links import aer
from shiftalign.links.aer import Gold
from shiftalign.links.alignment import Cell
from shiftalign.links.conventions import N_SAMPLE_PAIRS, mismatch
from shiftalign.methods.base import Scorer
from shiftalign.methods.similarity import SimilarityScorer
from shiftalign.pipeline.windows import map_scores, windows
from shiftalign.runtime.arrays import on_host, pad
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Array, Weights
from shiftalign.text.pieces import PreparedPair, prepare_pair
from shiftalign.text.words import Pair, refusal

log = logger_for(__name__)

MAX_WORDS = 128


class Labels(NamedTuple):
    """A pair, and what a head should say of it."""

    pair: Pair
    wanted: Array
    """[n, m]: each cell's probability."""
    counted: Array
    """[n, m]: whether the cell counts. Possible links do not."""

    @classmethod
    def of_gold(cls, pair: Pair, gold: Gold) -> "Labels":
        shape = len(pair.source), len(pair.target)
        sure, counted = np.zeros(shape, bool), np.ones(shape, bool)
        for cell in gold.possible:
            sure[cell] = counted[cell] = cell in gold.sure
        return cls(pair, sure, counted)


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

    @property
    def labels(self) -> Labels:
        return Labels.of_gold(self.pair, self.gold)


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
        prepared_pairs = _uncut(window, scorer)
        found = map_scores(_compact_features, prepared_pairs, scorer, engine)
        for prepared in prepared_pairs:
            part, gold = _as_seen(prepared, golds[prepared.pair])
            examples.append(Example(part, found[part], gold))
    if len(examples) < len(golds):
        log.info("Pairs left out: %d beyond the model.", len(golds) - len(examples))
    return examples


def labels_of(labelled: Iterable[Labelled], scorer: Scorer) -> list[Labels]:
    """Of the pairs that can be learned from."""
    golds = distinct_labelled(labelled)
    return [Labels.of_gold(*_as_seen(k, golds[k.pair])) for k in _uncut(golds, scorer)]


def model_labels(encoder: Backbone, head: LinkHead, pairs: Iterable[Pair]) -> list[Labels]:
    """The probabilities that a head and its adapters give. `encoder` has no adapters."""
    scorer = SimilarityScorer(encoder.adapted(head.adapters), head.config, head.vector_layer)
    network, labels = LinkHeadNetwork(head.weights, encoder.engine), []
    for window in windows(pairs):
        found = map_scores(network, _uncut(window, scorer), scorer, encoder.engine)
        labels += [
            Labels(part, cells.astype(np.float16), np.ones(cells.shape, bool))
            for part, cells in found.items()
        ]
    return labels


def _uncut(pairs: Iterable[Pair], scorer: Scorer) -> list[PreparedPair]:
    """Those that the model takes whole."""
    prepared_pairs = (prepare_pair(pair, scorer.vocabularies, scorer.capacity) for pair in pairs)
    return [prepared for prepared in prepared_pairs if len(prepared.spans) == 1]


def _as_seen(prepared: PreparedPair, gold: Gold) -> Labelled:
    """Without the words that the model cannot see."""
    return prepared.parts[0], gold.within(*prepared.spans[0].sides)


def check_conventions(found: Sequence[Set[Cell]], golds: Sequence[Gold]) -> None:
    """A head would learn gold that is read the wrong way as readily as any other."""
    off = mismatch(found[:N_SAMPLE_PAIRS], [gold.possible for gold in golds])
    if off.swapped or off.second_from_one:
        problem = "be target first; see --swap" if off.swapped else "count from 1; see --gold-base"
        raise ShiftalignError(f"as they are read, the gold links seem to {problem}")


def _compact_features(batch: Sequence[Scores]) -> list[Features]:
    """Each pair's own, on the host, without padding."""
    padded = {name: on_host(x) for name, x in features(batch).items()}
    found = []
    for k, scores in enumerate(batch):
        n, m = scores.words.shape
        own = {f"cells.{part}": np.s_[k, :n, :m] for part in ("shared", "source", "target")}
        for side, length in ("source", n), ("target", m):
            own[f"{side}.vectors"] = own[f"{side}.facts"] = np.s_[k, :length, :]
            own[f"{side}.attention"] = np.s_[k, :length, :length]
        found.append({name: padded[name][part].astype(np.float16) for name, part in own.items()})
    return found


def batch_inputs(examples: Sequence[Example]) -> Features:
    names = examples[0].features
    padded = {name: pad([example.features[name] for example in examples]) for name in names}
    return padded | presence([example.shape for example in examples])


def predict(weights: Weights, examples: Sequence[Example], engine: Engine) -> list[Array]:
    """Each example's probabilities, from the same code that aligns."""
    head = LinkHeadNetwork(weights, engine)

    def probabilities(numbers: Sequence[int]) -> list[Array]:
        batch = [examples[k] for k in numbers]
        return head.probabilities(batch_inputs(batch), [example.shape for example in batch])

    sizes = {k: 2 * max(example.shape) for k, example in enumerate(examples)}
    found = engine.in_batches(probabilities, sizes)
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
