"""Train BAO-Guided: alignment layers, then BAO's links from them, then a layer on those links."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from shiftalign.decoding.decoder import LinkProbabilities
from shiftalign.decoding.scores import Direction, Scores
from shiftalign.methods.baselines import bao_guided as bao
from shiftalign.runtime.ops import Array
from shiftalign.training.baselines.alignment_layer import (
    first_parameters,
    frozen_states,
    torch_models,
    train_alignment_layers,
)
from shiftalign.training.baselines.task import LossTask, as_modules
from shiftalign.training.data.tokenised import Batch, link_loss
from shiftalign.training.stages import Stages, TrainedModule

_LAYER_SHARE = 0.45  # Of BAO's time.


def train(stages: Stages) -> dict[Direction, TrainedModule]:
    models = torch_models(stages)
    labels = stages.given
    if labels is None:
        layers = train_alignment_layers(stages, models, "layer", _LAYER_SHARE, contiguous=True)
        optimised = bao.Bidirectional({models[k]: weights for k, weights in layers.items()})
        labels = stages.label(optimised, "BAO", _largest_cells)
    weights = first_parameters(stages, models, bao.GUIDED_WEIGHTS)

    def loss(batch: Batch, pairs: Array, rng: np.random.Generator) -> Tensor:
        targets = batch.labelled(labels, pairs, shifted=False)
        # A piece with no link is pointed at the end of the source.
        unlinked = np.roll(batch.written.words >= 0, -1, 1) & ~targets.any(2)
        rows, steps = np.nonzero(unlinked)
        targets[rows, steps, (batch.read.ids >= 0).sum(1)[rows] - 1] = 1
        logits = bao.guided_logits(weights[batch.direction], frozen_states(models, batch))
        return link_loss(logits.log_softmax(2), targets)

    title = "Training the guided layer"
    stages.fit(LossTask("module", title, weights, loss, stages.tokenised, stages.held_out), labels)
    return as_modules(weights, stages.layers)


def _largest_cells(batch: Sequence[Scores]) -> list[LinkProbabilities]:
    """As many as the shorter side has pieces."""
    found = []
    for values in (scores.pieces["forward"].values for scores in batch):
        largest = np.argsort(-values, axis=None, kind="stable")[: min(values.shape)]
        found.append({divmod(k, values.shape[1]): 1.0 for k in largest.tolist()})
    return found
