"""The pairs that an analysis runs on."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.links.aer import Gold
from shiftalign.methods.attention import vocabularies_of
from shiftalign.models.directed import DirectedModel
from shiftalign.pipeline import plan
from shiftalign.text.words import Pair

log = logging.getLogger(__name__)

MAX_PIECES = 256


class Sample(NamedTuple):
    pairs: list[Pair]
    gold: list[Gold] | None


def usable(sample: Sample, translators: Sequence[DirectedModel]) -> Sample:
    """Without the words that the models cannot see, and the pairs that they cannot take whole."""
    vocabularies = list(map(vocabularies_of, translators))
    capacity = min(MAX_PIECES, *(translator.capacity for translator in translators))
    plans = {k: plan(pair, vocabularies, capacity) for k, pair in enumerate(sample.pairs)}
    whole = {k: planned for k, planned in plans.items() if len(planned.spans) == 1}
    if not whole:
        raise ShiftalignError(f"no pair has two sides of 1 to {capacity} pieces")
    if left_out := sorted(plans.keys() - whole.keys()):
        log.warning(
            "left out %d of %d pairs as empty, malformed or over %d pieces; the first is pair %d",
            *(len(left_out), len(plans), capacity, left_out[0] + 1),
        )
    golds = sample.gold and [sample.gold[k].within(*p.spans[0].sides) for k, p in whole.items()]
    return Sample([planned.parts[0] for planned in whole.values()], golds)
