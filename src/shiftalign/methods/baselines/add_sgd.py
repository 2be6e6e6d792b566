"""AddSGD (Zenkel et al. 2019): the alignment layer's attention, improved for each pair by a few
steps of gradient descent towards predicting its target."""

import torch

from shiftalign.backbones.directed import DirectedModel, IdBatch
from shiftalign.backbones.torch_model import TorchModel
from shiftalign.methods.baselines import alignment_layer as layer
from shiftalign.methods.baselines.importance import Explainer, ImportanceMethod
from shiftalign.runtime.ops import Array, Weights
from shiftalign.runtime.torch_engine import one_thread

N_STEPS = 3
STEP_SIZE = 0.03


class AddSgd(ImportanceMethod):
    """Reads the alignment layers of a folder that was trained for it."""

    def explainer(self, model: DirectedModel) -> Explainer:
        return OptimisedAttention(model, self.directions.weights(model, layer.WEIGHTS))


class OptimisedAttention:
    """Starts from the layer's attention, and descends on the attention itself."""

    def __init__(self, directed: DirectedModel, weights: Weights) -> None:
        self._model = TorchModel(directed)
        self._weights = {name: self._model.tensor(x) for name, x in weights.items()}

    def __call__(self, read: IdBatch, written: IdBatch) -> list[Array]:
        with one_thread(), torch.enable_grad():
            states = layer.FrozenStates.of(self._model, read, written)
            attention = layer.attention_logits(self._weights, states).softmax(
                2
            )  # [pair, step, read]
            values = layer.values(self._weights, states)
            for _ in range(N_STEPS):
                attention.requires_grad_()
                loss = layer.prediction_loss(self._model, attention, values, states.following)
                (gradient,) = torch.autograd.grad(loss, attention)
                attention = (attention.detach() - STEP_SIZE * gradient).relu() * states.present
        return list(attention.cpu().numpy())
