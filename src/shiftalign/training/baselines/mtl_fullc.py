"""Train Mtl-Fullc: every weight, to translate and to align at once."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shiftalign.backbones.directed import DirectedModel
from shiftalign.backbones.torch_model import TorchModel
from shiftalign.decoding.scores import Direction
from shiftalign.methods.attention import AttentionScorer
from shiftalign.methods.baselines.mtl_fullc import supervised_head
from shiftalign.methods.baselines.naive_att import UNSHIFTED
from shiftalign.methods.heads import Layers
from shiftalign.runtime.ops import Array
from shiftalign.training.baselines.task import LossTask, as_modules, on_device
from shiftalign.training.data.tokenised import Batch, link_loss
from shiftalign.training.stages import Stages, TrainedModule

_LABEL_SMOOTHING = 0.1


def train(stages: Stages) -> dict[Direction, TrainedModule]:
    """With given labels, such as GIZA++'s, this is Mtl-Fullc-GZ."""
    frozen, settings = stages.tokenised.models, stages.run.config.module
    layers = {
        direction: settings.layer or Layers.penultimate(model.decoder).layers[0]
        for direction, model in frozen.items()
    }
    labels = stages.given
    if labels is None:
        sources = {frozen[direction]: Layers((layer,)) for direction, layer in layers.items()}
        labels = stages.label(AttentionScorer(sources, UNSHIFTED), "Naive-Att")
    weights = {direction: _all_weights(model) for direction, model in frozen.items()}
    models = {k: TorchModel(frozen[k], own, settings.dropout) for k, own in weights.items()}

    def loss(batch: Batch, pairs: Array, rng: np.random.Generator) -> Tensor:
        model = models[batch.direction]
        read, written = batch.read.sentences(), batch.written.sentences()
        inputs = model.inputs(read, written)
        memory = model.encode(inputs)
        translation = functional.cross_entropy(
            model.logits(model.decode(inputs, memory)[-1]),
            model.tensor([k for ids in written for k in (*ids[1:], model.generation.end_ids[0])]),
            reduction="sum",
            label_smoothing=_LABEL_SMOOTHING,
        )
        head = supervised_head(model, read, written, layers[batch.direction], memory)
        alignment = link_loss((head + 1e-9).log(), batch.labelled(labels, pairs, shifted=False))
        return translation + settings.alignment_weight * alignment

    title = "Learning to translate and align"
    stages.fit(LossTask("module", title, weights, loss, stages.tokenised, stages.held_out), labels)
    return as_modules(weights, layers)


def _all_weights(directed: DirectedModel) -> dict[str, Tensor]:
    backbone = directed.backbone
    arrays = {
        k: backbone.weights[k] for k in sorted(backbone.weights) if k.endswith((".weight", ".bias"))
    }
    arrays |= {f"{name}.table": table.whole() for name, table in sorted(backbone.tables.items())}
    return on_device({name: torch.tensor(x) for name, x in arrays.items()}, backbone.engine.device)
