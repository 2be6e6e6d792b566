"""Fit adapters of the encoder, and its link head, to a user's own gold links."""

import random
from collections.abc import Sequence
from dataclasses import replace

from shiftalign.backbones.backbone import Backbone
from shiftalign.folders.head_folder import LinkHead
from shiftalign.methods.similarity import SimilarityScorer
from shiftalign.training.config import RunConfig
from shiftalign.training.gold import split_held_out
from shiftalign.training.link_head.adapter_task import AdapterTask, first_adapters, small_batches
from shiftalign.training.link_head.examples import Example, encode, error_rate, predict
from shiftalign.training.link_head.weights import HeadConfig, initial_weights
from shiftalign.training.loop.listed import fit_on_batches
from shiftalign.training.loop.run import Run
from shiftalign.training.request import GoldResult

_PAIRS_SEEN = 5000  # Small sets get more passes, to come near this.
_MIN_PASSES, _MAX_PASSES = 2, 10
_FEWEST_PAIRS_SEEN = 800  # Whatever the passes, or the warm-up would be most of the run.
_LEARNING_RATE = 2e-3
_FIRST_TIME_SHARE = 0.8


def fit_with_encoder(
    run: Run[RunConfig], encoder: Backbone, head: LinkHead, examples: Sequence[Example]
) -> tuple[LinkHead, GoldResult]:
    """`encoder` has no adapters. If the held-out pairs fare worse, `head` comes back as it is."""
    trained, held_out = split_held_out(examples)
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
        task = AdapterTask(name, title, encoder, start)
        batches = [batch for own in passes for batch in small_batches([k.labels for k in own], rng)]
        fit_on_batches(run, task, batches, rate, share, shares_batches=True)
        return task.result()

    if head.weights:
        before = error_rate(predict(head.weights, held_out, engine), held_out)
    else:
        before = error_rate([example.hmm_probabilities for example in held_out], held_out)
    new = replace(
        head,
        weights=head.weights or initial_weights(examples[0].features, HeadConfig(), seed),
        adapters=head.adapters or first_adapters(encoder, max(head.config.layers), seed),
    )
    n_passes = min(max(round(_PAIRS_SEEN / len(trained)), _MIN_PASSES), _MAX_PASSES)
    n_passes = max(n_passes, _FEWEST_PAIRS_SEEN // len(trained))
    new = fitted(
        "encoder", "Training", new, [trained] * n_passes, _LEARNING_RATE, _FIRST_TIME_SHARE
    )
    result = GoldResult(len(trained), len(held_out), before, _error_rate(encoder, new, held_out))
    if result.aer_after > before and head.weights:
        return head, result._replace(is_unchanged=True)
    # Gold is scarce: once they have measured the gain, the held-out pairs are learned from too.
    last = [rng.sample(trained, min(len(trained), 3 * len(held_out))) + held_out * 3]
    return fitted(
        "encoder-final", "Adding the held-out pairs", new, last, _LEARNING_RATE / 4, 1
    ), result


def _error_rate(encoder: Backbone, head: LinkHead, examples: Sequence[Example]) -> float:
    """With the adapters merged, as `align` will run them."""
    scorer = SimilarityScorer(encoder.adapted(head.adapters), head.config, head.vector_layer)
    encoded = encode([(own.pair, own.gold) for own in examples], scorer, encoder.engine)
    return error_rate(predict(head.weights, encoded, encoder.engine), encoded)
