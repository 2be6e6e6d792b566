"""Train the alignment layer that AddSGD and BAO are built on."""

import numpy as np
from torch import Tensor

from shiftalign.backbones.torch_model import TorchModel
from shiftalign.decoding.scores import Direction
from shiftalign.methods.baselines import alignment_layer as layer
from shiftalign.methods.baselines.bao_guided import CONTIGUITY, contiguity_loss
from shiftalign.runtime.ops import MASKED, Array
from shiftalign.training.baselines.task import LossTask, Parameters, on_device
from shiftalign.training.data.tokenised import Batch
from shiftalign.training.stages import Stages

_LOGIT_DROPOUT = 0.1


def train_alignment_layers(
    stages: Stages,
    models: dict[Direction, TorchModel],
    name: str,
    time_share: float = 1,
    *,
    contiguous: bool = False,
) -> Parameters:
    """`contiguous` adds the dropout and the loss of Zenkel et al. (2020)."""
    weights = first_parameters(stages, models, layer.WEIGHTS)

    def loss(batch: Batch, pairs: Array, rng: np.random.Generator) -> Tensor:
        model, own = models[batch.direction], weights[batch.direction]
        states = frozen_states(models, batch)
        logits = layer.attention_logits(own, states)
        if contiguous:
            logits = logits + model.tensor(rng.random(logits.shape) < _LOGIT_DROPOUT) * (MASKED / 2)
        attention = logits.softmax(2)
        total = layer.prediction_loss(model, attention, layer.values(own, states), states.following)
        if contiguous:
            total = total + CONTIGUITY * contiguity_loss(attention, states.following >= 0)
        return total

    title = "Training the alignment layer"
    task = LossTask(name, title, weights, loss, stages.tokenised, stages.held_out)
    stages.fit(task, share=time_share)
    return {k: {name: x.detach() for name, x in own.items()} for k, own in weights.items()}


def torch_models(stages: Stages) -> dict[Direction, TorchModel]:
    return {k: TorchModel(directed) for k, directed in stages.tokenised.models.items()}


def first_parameters(
    stages: Stages, models: dict[Direction, TorchModel], names: tuple[str, ...]
) -> Parameters:
    stages.seed()
    weights = {}
    for direction, model in models.items():
        width = model.word_vectors("encoder", [[0]]).shape[1]
        weights[direction] = on_device(layer.first_weights(width, names), model.device)
    return weights


def frozen_states(models: dict[Direction, TorchModel], batch: Batch) -> layer.FrozenStates:
    return layer.FrozenStates.of(
        models[batch.direction], batch.read.sentences(), batch.written.sentences()
    )
