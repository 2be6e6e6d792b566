"""Gold links as training examples for a link head."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from shiftalign.decoding.decoder import above
from shiftalign.decoding.head_inputs import Features, features, hmm_probabilities
from shiftalign.engines.engine import Engine
from shiftalign.engines.ops import Array
from shiftalign.errors import ShiftalignError
from shiftalign.formats.aligned import Labelled
from shiftalign.links.aer import Gold
from shiftalign.links.conventions import N_SAMPLE_PAIRS, mismatch
from shiftalign.methods.scores import Method, Scores
from shiftalign.pipeline import plan, score_and, windows
from shiftalign.text.words import Pair

log = logging.getLogger(__name__)

MAX_WORDS = 128


@dataclass(frozen=True)
class Example:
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


def encode(labelled: Iterable[Labelled], method: Method, engine: Engine) -> list[Example]:
    """Run the frozen encoder once. Pairs that cannot be learned from are counted and reported."""
    golds: dict[Pair, Gold] = {}
    left_out: Counter[str] = Counter()
    for pair, gold in labelled:
        if not all(pair) or not gold.sure:
            left_out["empty or with no sure link"] += 1
        elif max(map(len, pair)) > MAX_WORDS:
            left_out[f"over {MAX_WORDS} words"] += 1
        else:
            # Or it could be both learned from and held out. The later links are the corrected ones.
            left_out["repeated further on"] += pair in golds
            golds[pair] = gold
    examples = []
    for window in windows(golds):
        plans = [plan(pair, method.vocabularies, method.capacity) for pair in window]
        plans = [planned for planned in plans if len(planned.spans) == 1]
        left_out["beyond the model"] += len(window) - len(plans)
        found = score_and(_compact_features, plans, method, engine)
        examples += [
            Example(part, found[part], golds[planned.pair].within(*planned.spans[0].sides))
            for planned in plans
            for part in planned.parts
        ]
    if reasons := [f"{n} {reason}" for reason, n in left_out.items() if n]:
        log.info("Pairs left out: %s.", ", ".join(reasons))
    return examples


def check_conventions(examples: Sequence[Example]) -> None:
    """A head would learn gold that is read the wrong way as readily as any other."""
    found = [above(e.hmm_probabilities, 0.5).keys() for e in examples[:N_SAMPLE_PAIRS]]
    off = mismatch(found, [example.gold.possible for example in examples])
    if off.swapped or off.second_from_one:
        problem = "be target first; see --swap" if off.swapped else "count from 1; see --gold-base"
        raise ShiftalignError(f"as they are read, the gold links seem to {problem}")


def _compact_features(batch: Sequence[Scores]) -> list[Features]:
    return [
        {name: array.astype(np.float16, order="C") for name, array in pair.items()}
        for pair in features(batch)
    ]
