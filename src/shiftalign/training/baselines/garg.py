"""Train Mtl-Fullc: every weight, to translate and to align at once."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shiftalign.engines.ops import Array
from shiftalign.methods.attention import Attention, Extraction
from shiftalign.methods.heads import Layers
from shiftalign.methods.mtl_fullc import supervised_head
from shiftalign.models.directed import DirectedModel
from shiftalign.models.torch_model import TorchModel
from shiftalign.training.baselines.task import Fitted, Parameters, on_device
from shiftalign.training.sentences import Batch, link_loss
from shiftalign.training.stages import Stages

_ALIGNMENT_WEIGHT = 0.05
_LABEL_SMOOTHING = 0.1


def mtl_fullc(stages: Stages) -> Parameters:
    """With given labels, such as GIZA++'s, this is Mtl-Fullc-GZ."""
    translators, dropout = stages.sentences.translators, stages.run.config.module.dropout
    naive = {t: Layers((stages.layers[k],)) for k, t in translators.items()}
    labels = stages.given or stages.label(Attention(dict(naive), Extraction(False)), "Naive-Att")
    weights = {k: _all_weights(translator) for k, translator in translators.items()}
    models = {k: TorchModel(translators[k], own, dropout) for k, own in weights.items()}

    def loss(batch: Batch, pairs: Array, rng: np.random.Generator) -> Tensor:
        model, read, written = (
            models[batch.direction],
            batch.read.sentences(),
            batch.written.sentences(),
        )
        inputs = model.inputs(read, written)
        memory = model.encode(inputs)
        translation = functional.cross_entropy(
            model.logits(model.decode(inputs, memory)[-1]),
            model.tensor([k for ids in written for k in (*ids[1:], model.writing.end_ids[0])]),
            reduction="sum",
            label_smoothing=_LABEL_SMOOTHING,
        )
        head = supervised_head(model, read, written, stages.layers[batch.direction], memory)
        alignment = link_loss((head + 1e-9).log(), batch.labelled(labels, pairs, shifted=False))
        return translation + _ALIGNMENT_WEIGHT * alignment

    title = "Learning to translate and align"
    stages.fit(Fitted("module", title, weights, loss, stages.sentences, stages.held_out), labels)
    return weights


def _all_weights(translator: DirectedModel) -> dict[str, Tensor]:
    backbone = translator.backbone
    arrays = {
        k: backbone.weights[k] for k in sorted(backbone.weights) if k.endswith((".weight", ".bias"))
    }
    arrays |= {f"{name}.table": table.whole() for name, table in sorted(backbone.tables.items())}
    return on_device({name: torch.tensor(x) for name, x in arrays.items()}, backbone.engine.device)
