"""Train AddSGD's alignment layer. It learns from no links."""

from shiftalign.decoding.scores import Direction
from shiftalign.training.baselines.alignment_layer import torch_models, train_alignment_layers
from shiftalign.training.baselines.task import as_modules
from shiftalign.training.stages import Stages, TrainedModule


def train(stages: Stages) -> dict[Direction, TrainedModule]:
    weights = train_alignment_layers(stages, torch_models(stages), "module")
    return as_modules(weights, stages.layers)
