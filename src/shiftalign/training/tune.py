"""Fit a link head to a user's own gold links, so that it follows their conventions."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch

from shiftalign.engines.engine import Engine
from shiftalign.engines.ops import Weights
from shiftalign.errors import ShiftalignError
from shiftalign.formats.aligned import Labelled
from shiftalign.methods.similarity import Similarity
from shiftalign.models.backbone import Backbone
from shiftalign.models.head_folder import LinkHead
from shiftalign.setup.loading import load_model
from shiftalign.setup.similarity import find_head, find_reading, vector_layer
from shiftalign.training import link_head
from shiftalign.training.examples import Example, check_conventions, encode

MIN_PAIRS = 10
_HELD_OUT = 0.15
_MAX_HELD_OUT = 200
_CELLS_SEEN = 1_500_000  # Small sets get more passes, to come near this.
_EPOCHS = (3, 12)
_LEARNING_RATE = 3e-3


@dataclass(frozen=True)
class Tuned:
    head: LinkHead
    n_trained: int
    n_held_out: int
    aer_before: float
    aer_after: float


def tune(
    labelled: Sequence[Labelled],
    model: str,
    engine: Engine,
    *,
    fast: bool,
    progress: Callable[[int, int], None] | None = None,
) -> Tuned:
    """Goes on from the model's head if it has one; otherwise the HMM decoder is the 'before'."""
    loaded = load_model(model, engine)
    if loaded.translates:
        raise ShiftalignError(f"--gold fits a head to an encoder; {model} is a translation model")
    backbone = loaded.backbone
    start = find_head(backbone, loaded.head, fast=fast)
    head = replace(start, encoder=backbone.name) if start else _blank_head(backbone)
    examples = encode(labelled, Similarity(backbone, head.reading, head.vector_layer), engine)
    if len(examples) < MIN_PAIRS:
        raise ShiftalignError(
            f"tuning needs at least {MIN_PAIRS} distinct pairs with links, and has {len(examples)}"
        )
    check_conventions(examples)
    random.Random(0).shuffle(examples)
    n_held_out = min(round(_HELD_OUT * len(examples)), _MAX_HELD_OUT)
    held_out, trained = examples[:n_held_out], examples[n_held_out:]

    if start:
        weights, before = start.weights, link_head.predict(start.weights, held_out, engine)
    else:
        weights = link_head.initial_weights(examples[0].features, link_head.Design())
        before = [example.hmm_probabilities for example in held_out]
    n_cells = sum(math.prod(example.shape) for example in trained)
    n_epochs = min(max(round(_CELLS_SEEN / n_cells), _EPOCHS[0]), _EPOCHS[1])
    torch.set_num_threads(min(engine.threads, 4))  # The steps are too small to share further.

    def fit(epochs: list[list[Example]], rate: float) -> Weights:
        return link_head.fit(
            weights, epochs, learning_rate=rate, device=engine.device, progress=progress
        )

    # A head that starts from nothing has more to learn.
    weights = fit([trained] * (n_epochs if start else 2 * n_epochs), _LEARNING_RATE)
    after = link_head.predict(weights, held_out, engine)
    # Gold is scarce: once they have measured the gain, the held-out pairs are learned from too.
    weights = fit([trained + held_out * 3], _LEARNING_RATE / 2)
    rates = (link_head.error_rate(found, held_out) for found in (before, after))
    return Tuned(replace(head, weights=weights), len(trained), n_held_out, *rates)


def _blank_head(encoder: Backbone) -> LinkHead:
    reading = find_reading(encoder, None)
    return LinkHead(encoder.name, encoder.spec.fingerprint, reading, vector_layer(reading), {})
