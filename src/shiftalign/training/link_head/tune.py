"""Fit a link head to a user's own gold links, so that it follows their conventions."""

import hashlib
import math
from dataclasses import replace

import safetensors.numpy

from shiftalign.backbones.backbone import Backbone
from shiftalign.decoding.decoder import above
from shiftalign.errors import ShiftalignError
from shiftalign.folders import head_folder
from shiftalign.folders.head_folder import LinkHead
from shiftalign.methods.models import open_model
from shiftalign.methods.similarity import SimilarityScorer, default_config, find_head, load_encoder
from shiftalign.methods.table import ModelKind
from shiftalign.runtime.ops import Weights
from shiftalign.training.config import RunConfig
from shiftalign.training.gold import check_enough, request_config, split_held_out
from shiftalign.training.link_head.examples import (
    Example,
    check_conventions,
    encode,
    error_rate,
    gold_digest,
    predict,
)
from shiftalign.training.link_head.task import HeadTask, fit_head
from shiftalign.training.link_head.tune_encoder import fit_with_encoder
from shiftalign.training.link_head.weights import HeadConfig, initial_weights, vector_layer
from shiftalign.training.loop.run import Run, running
from shiftalign.training.request import GoldRequest, GoldResult

_CELLS_SEEN = 1_500_000  # Small sets get more passes, to come near this.
_MIN_PASSES, _MAX_PASSES = 3, 12
_LEARNING_RATE = 3e-3
_FIRST_TIME_SHARE = 0.8


def tune(request: GoldRequest) -> GoldResult | None:
    """Goes on from the model's head if it has one. None in all but the main process."""
    encoder, head = _load(request)
    start = safetensors.numpy.save({**head.weights, **head.adapters})
    first_weights = hashlib.sha256(start).hexdigest()
    identity: dict[str, object] = {
        "--gold": gold_digest(request.labelled),
        "--model": [head.digest, first_weights],
    }
    if request.trains_encoder and not encoder.is_converted:
        raise ShiftalignError(
            f"--train-encoder is for BERT and XLM-R, and {encoder.name} is neither"
        )
    if request.trains_encoder:
        identity["--train-encoder"] = True
    with running(request, request_config(request), identity, is_short=True) as run:
        run.monitor.show("Encoding the gold")
        scorer = SimilarityScorer(encoder.adapted(head.adapters), head.config, head.vector_layer)
        examples = encode(request.labelled, scorer, encoder.engine)
        check_enough(len(examples))
        found = [above(example.hmm_probabilities, 0.5).keys() for example in examples]
        check_conventions(found, [example.gold for example in examples])
        if request.trains_encoder:
            head, result = fit_with_encoder(run, encoder, head, examples)
        else:
            weights, result = _fit(run, head.weights, examples)
            head = replace(head, weights=weights)
        if not result.is_unchanged:
            head = head.having_learned(example.pair for example in examples)
        if run.processes.is_main:
            head_folder.write(head, run.workspace.model)
    return result if run.processes.is_main else None


def _load(request: GoldRequest) -> tuple[Backbone, LinkHead]:
    """If the encoder has no head yet, it gets one with no weights."""
    model = open_model(request.model, request.engine)
    if model.kind is not ModelKind.ENCODER:
        raise ShiftalignError(
            f"--gold fits a head to an encoder; {model.name} is {model.kind.value}"
        )
    encoder, own_head = load_encoder(model, request.engine)
    if head := find_head(encoder, own_head, fast=request.fast):
        return encoder, replace(head, encoder=encoder.name, digest=encoder.config.digest)
    config = default_config(encoder, None)
    return encoder, LinkHead.for_encoder(encoder, config, vector_layer(config), {})


def _fit(
    run: Run[RunConfig], weights: Weights, examples: list[Example]
) -> tuple[Weights, GoldResult]:
    engine = run.processes.engine
    trained, held_out = split_held_out(examples)
    n_cells = sum(math.prod(example.shape) for example in trained)
    n_passes = min(max(round(_CELLS_SEEN / n_cells), _MIN_PASSES), _MAX_PASSES)
    if weights:
        before = predict(weights, held_out, engine)
    else:
        before = [example.hmm_probabilities for example in held_out]
        weights = initial_weights(examples[0].features, HeadConfig(), run.config.seed)
        n_passes *= 2  # A head that starts from nothing has more to learn.

    task = HeadTask("head", "Tuning", weights, held_out, engine.device)
    weights = fit_head(run, task, [trained] * n_passes, _LEARNING_RATE, _FIRST_TIME_SHARE)
    after = predict(weights, held_out, engine)
    # Gold is scarce: once they have measured the gain, the held-out pairs are learned from too.
    task = HeadTask("final", "Adding the held-out pairs", weights, (), engine.device)
    weights = fit_head(run, task, [trained + held_out * 3], _LEARNING_RATE / 2)
    rates = error_rate(before, held_out), error_rate(after, held_out)
    return weights, GoldResult(len(trained), len(held_out), *rates)
