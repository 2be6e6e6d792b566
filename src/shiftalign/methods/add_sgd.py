"""AddSGD (Zenkel et al. 2019): the alignment layer's attention, improved for each pair by a few
steps of gradient descent towards predicting its target."""

import torch

from shiftalign.engines.ops import Array, Weights
from shiftalign.engines.torch_engine import one_thread
from shiftalign.methods import alignment_layer as layer
from shiftalign.models.directed import DirectedModel
from shiftalign.models.torch_model import Sentences, TorchModel

N_STEPS = 3
STEP_SIZE = 0.03


class AddSgd:
    def __init__(self, translator: DirectedModel, weights: Weights) -> None:
        self._model = TorchModel(translator)
        self._weights = {name: self._model.tensor(x) for name, x in weights.items()}

    def __call__(self, read: Sentences, written: Sentences) -> list[Array]:
        with one_thread(), torch.enable_grad():
            seen = layer.Seen.of(self._model, read, written)
            attention = layer.attention_logits(self._weights, seen).softmax(2)
            values = layer.values(self._weights, seen)
            for _ in range(N_STEPS):
                attention.requires_grad_()
                loss = layer.prediction_loss(self._model, attention, values, seen.following)
                (gradient,) = torch.autograd.grad(loss, attention)
                attention = (attention.detach() - STEP_SIZE * gradient).relu() * seen.present
        return list(attention.cpu().numpy())
