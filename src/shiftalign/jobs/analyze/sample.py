"""The pairs that an analysis runs on."""

from collections.abc import Sequence
from typing import NamedTuple

from shiftalign.backbones.directed import DirectedModel
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.links.aer import Gold
from shiftalign.text.pieces import prepare_pair
from shiftalign.text.words import Pair

log = logger_for(__name__)

MAX_SAMPLE_PIECES = 256


class Sample(NamedTuple):
    """Pairs, with their gold links if there are any."""

    pairs: list[Pair]
    gold: list[Gold] | None


def usable(sample: Sample, models: Sequence[DirectedModel]) -> Sample:
    """Without the words that the models cannot see, and the pairs that they cannot take whole."""
    vocabularies = [model.vocabularies for model in models]
    capacity = min(MAX_SAMPLE_PIECES, *(directed.capacity for directed in models))
    prepared_pairs = {
        k: prepare_pair(pair, vocabularies, capacity) for k, pair in enumerate(sample.pairs)
    }
    whole = {k: prepared for k, prepared in prepared_pairs.items() if len(prepared.spans) == 1}
    if not whole:
        raise ShiftalignError(f"no pair has two sides of 1 to {capacity} pieces")
    if left_out := sorted(prepared_pairs.keys() - whole.keys()):
        log.warning(
            "left out %d of %d pairs as empty, malformed or over %d pieces; the first is pair %d",
            len(left_out),
            len(prepared_pairs),
            capacity,
            left_out[0] + 1,
        )
    golds = sample.gold and [sample.gold[k].within(*p.spans[0].sides) for k, p in whole.items()]
    return Sample([prepared.parts[0] for prepared in whole.values()], golds)
