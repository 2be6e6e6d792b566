"""Mtl-Fullc (Garg et al. 2019): a head that was trained to align, together with the whole model,
and is read in a pass whose decoder sees all of the target."""

import torch
from torch import Tensor

from shiftalign.backbones.directed import DirectedModel, IdBatch
from shiftalign.backbones.torch_model import TorchModel
from shiftalign.methods.baselines.importance import Explainer, ImportanceMethod
from shiftalign.runtime.ops import Array, Weights
from shiftalign.runtime.torch_engine import one_thread


def supervised_head(
    model: TorchModel, read: IdBatch, written: IdBatch, layer: int, memory: Tensor | None = None
) -> Tensor:
    """[pair, step, read place]: a decoder layer's first head. `memory` saves encoding again."""
    inputs = model.inputs(read, written, causal=False)
    attention = model.attention(inputs, model.encode(inputs) if memory is None else memory, layer)
    return attention[:, 0, : max(map(len, written)), : max(map(len, read))]


class MtlFullc(ImportanceMethod):
    """Reads a folder whose weights stand in for all those of the translation model."""

    ties_final_marks = True

    def explainer(self, model: DirectedModel) -> Explainer:
        trained = self.directions.trained[model]
        return FullContextHead(model, trained.module, trained.module_layer)


class FullContextHead:
    """The supervised head's attention, in a pass with no causal mask."""

    def __init__(self, directed: DirectedModel, weights: Weights, layer: int) -> None:
        device, self._layer = directed.backbone.engine.device, layer
        changed = {name: torch.as_tensor(x, device=device) for name, x in weights.items()}
        self._model = TorchModel(directed, changed)

    def __call__(self, read: IdBatch, written: IdBatch) -> list[Array]:
        with one_thread():
            return list(supervised_head(self._model, read, written, self._layer).cpu().numpy())
