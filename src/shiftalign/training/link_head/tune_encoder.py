"""Fit adapters of the encoder, and its link head, to a user's own gold links."""

import random
from collections.abc import Sequence
from dataclasses import replace

from shiftalign.backbones.backbone import Backbone
from shiftalign.errors import logger_for
from shiftalign.folders.head_folder import LinkHead
from shiftalign.methods.similarity import SimilarityScorer
from shiftalign.runtime.ops import Weights
from shiftalign.training.config import RunConfig
from shiftalign.training.gold import MIN_PAIRS, split_held_out
from shiftalign.training.link_head.adapter_task import AdapterTask, first_adapters, small_batches
from shiftalign.training.link_head.examples import Example, encode, error_rate, predict
from shiftalign.training.link_head.weights import (
    UNSEEN_TEMPERATURE,
    HeadConfig,
    initial_weights,
    tempered,
)
from shiftalign.training.loop.listed import fit_on_batches
from shiftalign.training.loop.run import Run
from shiftalign.training.request import GoldResult

log = logger_for(__name__)

_PAIRS_SEEN = 5000  # Small sets get more passes, to come near this.
_MIN_PASSES, _MAX_PASSES = 2, 5
_FEWEST_PAIRS_SEEN = 300  # Whatever the passes, or the warm-up would be most of the run.
_PAIRS_SEEN_BEFORE_GIVING_UP = 1500
_POOR_AER = 30  # Past this there is a language to learn, and not only conventions.
_LEARNING_RATE, _PACE = 1e-3, 0.5
_DRAWN_BACK = 0.25
_FIRST_TIME_SHARE, _ONLY_TIME_SHARE = 0.8, 0.95


def fit_with_encoder(
    run: Run[RunConfig], encoder: Backbone, head: LinkHead, examples: Sequence[Example]
) -> tuple[LinkHead, GoldResult]:
    """`encoder` has no adapters. If the held-out pairs fare worse, `head` comes back as it is."""
    trained, held_out, is_unseen = _split(examples, head)
    seed, engine = run.config.seed, run.processes.engine
    rng = random.Random(seed)

    def fitted(
        name: str,
        title: str,
        start: LinkHead,
        passes: Sequence[Sequence[Example]],
        rate: float,
        share: float,
    ) -> LinkHead:
        task = AdapterTask(name, title, encoder, start, _PACE)
        batches = [batch for own in passes for batch in small_batches([k.labels for k in own], rng)]
        fit_on_batches(run, task, batches, rate, share, shares_batches=True)
        return task.result()

    def finished(new: LinkHead) -> LinkHead:
        return tempered(new if is_unseen else _drawn_back(new, first), UNSEEN_TEMPERATURE)

    if head.weights:
        before = error_rate(predict(head.weights, held_out, engine), held_out)
    else:
        before = error_rate([example.hmm_probabilities for example in held_out], held_out)
    first = replace(
        head,
        weights=head.weights or initial_weights(examples[0].features, HeadConfig(), seed),
        adapters=head.adapters or first_adapters(encoder, max(head.config.layers), seed),
    )
    n_passes = _n_passes(len(trained), before)
    rate = _LEARNING_RATE if head.weights else 2 * _LEARNING_RATE
    share = _FIRST_TIME_SHARE if is_unseen else _ONLY_TIME_SHARE
    log.info("Training the encoder on %d pairs.", len(trained))
    new = fitted("encoder", "Training", first, [trained] * n_passes, rate, share)
    after = _error_rate(encoder, finished(new), held_out)
    n_more = _PAIRS_SEEN_BEFORE_GIVING_UP // len(trained) - n_passes
    if after >= before and is_unseen and n_more > 0:
        # Little gold gets few updates, which is usually best, but is too few for an odd convention.
        new = fitted("encoder-longer", "Training longer", new, [trained] * n_more, rate, share)
        after = _error_rate(encoder, finished(new), held_out)
    result = GoldResult(len(trained), len(held_out), before, after, is_unseen=is_unseen)
    if after > before and head.weights:
        return head, result._replace(is_unchanged=True)
    if is_unseen:
        # Gold is scarce: once they have measured the gain, the held-out pairs are learned from too.
        last = [rng.sample(trained, min(len(trained), 3 * len(held_out))) + held_out * 3]
        new = fitted("encoder-final", "Adding the held-out pairs", new, last, rate / 2, 1)
    return finished(new), result


def _n_passes(n_pairs: int, aer_before: float) -> int:
    n_passes = min(max(round(_PAIRS_SEEN / n_pairs), _MIN_PASSES), _MAX_PASSES)
    n_passes = max(n_passes, _FEWEST_PAIRS_SEEN // n_pairs)
    return 2 * n_passes if aer_before > _POOR_AER else n_passes


def _drawn_back(new: LinkHead, first: LinkHead) -> LinkHead:
    """Part of the way to where it began. Gold that is learned twice is fitted too closely."""

    def between(end: Weights, start: Weights) -> Weights:
        return {k: (x + _DRAWN_BACK * (start[k] - x)).astype(x.dtype) for k, x in end.items()}

    weights, adapters = between(new.weights, first.weights), between(new.adapters, first.adapters)
    return replace(new, weights=weights, adapters=adapters)


def _split(
    examples: Sequence[Example], head: LinkHead
) -> tuple[list[Example], list[Example], bool]:
    """Those to learn from, those to judge by, and whether neither model will have seen the latter.

    Adapters learn their gold almost by heart. So on pairs that only the old model had learned, it
    would always win. If it has learned nearly all, the new one learns all too before it is judged.
    """
    known = [example for example in examples if head.has_learned(example.pair)]
    fresh = [example for example in examples if not head.has_learned(example.pair)]
    if len(fresh) < MIN_PAIRS:
        return list(examples), split_held_out(examples)[1], False
    trained, held_out = split_held_out(fresh)
    return known + trained, held_out, True


def _error_rate(encoder: Backbone, head: LinkHead, examples: Sequence[Example]) -> float:
    """With the adapters merged, as `align` will run them."""
    scorer = SimilarityScorer(encoder.adapted(head.adapters), head.config, head.vector_layer)
    encoded = encode([(own.pair, own.gold) for own in examples], scorer, encoder.engine)
    return error_rate(predict(head.weights, encoded, encoder.engine), encoded)
