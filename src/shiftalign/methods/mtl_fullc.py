"""Mtl-Fullc (Garg et al. 2019): a head that was trained to align, together with the whole model,
and is read in a pass whose decoder sees all of the target."""

import torch
from torch import Tensor

from shiftalign.engines.ops import Array, Weights
from shiftalign.engines.torch_engine import one_thread
from shiftalign.models.directed import DirectedModel
from shiftalign.models.torch_model import Sentences, TorchModel


def supervised_head(
    model: TorchModel, read: Sentences, written: Sentences, layer: int, memory: Tensor | None = None
) -> Tensor:
    """[pair, step, read place]"""
    inputs = model.inputs(read, written, causal=False)
    attention = model.attention(inputs, model.encode(inputs) if memory is None else memory, layer)
    return attention[:, 0, : max(map(len, written)), : max(map(len, read))]


class MtlFullc:
    def __init__(self, translator: DirectedModel, weights: Weights, layer: int) -> None:
        device, self._layer = translator.backbone.engine.device, layer
        changed = {name: torch.as_tensor(x, device=device) for name, x in weights.items()}
        self._model = TorchModel(translator, changed)

    def __call__(self, read: Sentences, written: Sentences) -> list[Array]:
        with one_thread():
            return list(supervised_head(self._model, read, written, self._layer).cpu().numpy())
