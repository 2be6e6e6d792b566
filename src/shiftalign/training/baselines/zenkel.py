"""Train AddSGD's alignment layer, and BAO-Guided's three stages."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from shiftalign.decoding.decoder import Found
from shiftalign.engines.ops import MASKED, Array
from shiftalign.methods import alignment_layer as layer
from shiftalign.methods import bao
from shiftalign.methods.scores import Direction, Scores
from shiftalign.models.torch_model import TorchModel
from shiftalign.training.baselines.task import Fitted, Parameters, on_device
from shiftalign.training.sentences import Batch, link_loss
from shiftalign.training.stages import Stages

_LOGIT_DROPOUT = 0.1
_CONTIGUITY = 1.0
_LAYER_SHARE = 0.45  # Of BAO's time.


def add_sgd(stages: Stages) -> Parameters:
    return _alignment_layers(stages, _models(stages), contiguous=False)


def bao_guided(stages: Stages) -> Parameters:
    models = _models(stages)
    labels = stages.given
    if labels is None:
        layers = _alignment_layers(stages, models, contiguous=True)
        optimised = bao.Bidirectional({models[k]: weights for k, weights in layers.items()})
        labels = stages.label(optimised, "BAO", _largest_cells)
    weights = _first_weights(stages, models, bao.GUIDED_WEIGHTS)

    def loss(batch: Batch, pairs: Array, rng: np.random.Generator) -> Tensor:
        targets = batch.labelled(labels, pairs, shifted=False)
        # A piece with no link is pointed at the end of the source.
        unlinked = np.roll(batch.written.words >= 0, -1, 1) & ~targets.any(2)
        rows, steps = np.nonzero(unlinked)
        targets[rows, steps, (batch.read.ids >= 0).sum(1)[rows] - 1] = 1
        logits = bao.guided_logits(weights[batch.direction], _seen(models, batch))
        return link_loss(logits.log_softmax(2), targets)

    title = "Training the guided layer"
    stages.fit(Fitted("module", title, weights, loss, stages.sentences, stages.held_out), labels)
    return weights


def _alignment_layers(
    stages: Stages, models: dict[Direction, TorchModel], *, contiguous: bool
) -> Parameters:
    weights = _first_weights(stages, models, ("query", "key", "value"))

    def loss(batch: Batch, pairs: Array, rng: np.random.Generator) -> Tensor:
        model, own, seen = models[batch.direction], weights[batch.direction], _seen(models, batch)
        logits = layer.attention_logits(own, seen)
        if contiguous:
            logits = logits + model.tensor(rng.random(logits.shape) < _LOGIT_DROPOUT) * (MASKED / 2)
        attention = logits.softmax(2)
        total = layer.prediction_loss(model, attention, layer.values(own, seen), seen.following)
        if contiguous:
            total = total + _CONTIGUITY * bao.contiguity_loss(attention, seen.following >= 0)
        return total

    name, title = "layer" if contiguous else "module", "Training the alignment layer"
    task = Fitted(name, title, weights, loss, stages.sentences, stages.held_out)
    stages.fit(task, share=_LAYER_SHARE if contiguous else 1)
    return {k: {name: x.detach() for name, x in own.items()} for k, own in weights.items()}


def _models(stages: Stages) -> dict[Direction, TorchModel]:
    return {k: TorchModel(translator) for k, translator in stages.sentences.translators.items()}


def _first_weights(
    stages: Stages, models: dict[Direction, TorchModel], names: tuple[str, ...]
) -> Parameters:
    stages.seed()
    return {
        k: on_device(
            layer.first_weights(model.word_vectors("encoder", [[0]]).shape[1], names), model.device
        )
        for k, model in models.items()
    }


def _seen(models: dict[Direction, TorchModel], batch: Batch) -> layer.Seen:
    return layer.Seen.of(models[batch.direction], batch.read.sentences(), batch.written.sentences())


def _largest_cells(batch: Sequence[Scores]) -> list[Found]:
    """As many as the shorter side has pieces."""
    found = []
    for values in (scores.pieces["forward"].values for scores in batch):
        largest = np.argsort(-values, axis=None, kind="stable")[: min(values.shape)]
        found.append({divmod(k, values.shape[1]): 1.0 for k in largest.tolist()})
    return found
