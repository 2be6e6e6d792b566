"""BAO, bidirectional attention optimisation, and the guided layer that learns from its links
(Zenkel et al. 2020)."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shiftalign.backbones.directed import DirectedModel, IdBatch
from shiftalign.backbones.torch_model import TorchModel
from shiftalign.decoding.scores import PieceScores, Scores, word_starts
from shiftalign.methods.base import BatchScorer
from shiftalign.methods.baselines import alignment_layer as layer
from shiftalign.methods.baselines.importance import Explainer, ImportanceMethod
from shiftalign.runtime.ops import MASKED, Array, Weights
from shiftalign.runtime.torch_engine import one_thread
from shiftalign.text.words import Pair

GUIDED_WEIGHTS = ("query", "key", "self.query", "self.key", "self.value")
N_STEPS = 10
STEP_SIZE = 0.1
CONTIGUITY = 1.0


def contiguity_loss(attention: Tensor, steps: Tensor) -> Tensor:
    """Low where each step's attention lies next to that of the following step."""
    attention = functional.pad(attention * steps[:, :, None], (0, 1, 0, 1))
    blurred = 2 * functional.avg_pool2d(attention, 2, 1)
    return -(blurred.amax(2)[steps] + 1e-9).log().sum()


class _LayerOutput(NamedTuple):
    """One direction's alignment layer, over the text's pieces alone."""

    logits: Tensor
    """[pair, written piece, read piece]"""
    values: Tensor
    """[pair, read piece, width]"""
    following: Tensor
    """[pair, written piece]: its id, or -1 for padding."""


class Bidirectional:
    """For each pair, one matrix of logits is fitted to both directions' alignment layers."""

    def __init__(self, layers: Mapping[TorchModel, layer.Parameters]) -> None:
        """Forward first. The two must cut words alike."""
        self._layers = layers
        self.vocabularies = [model.directed.vocabularies for model in layers]
        self.capacity = min(model.directed.capacity for model in layers)

    def for_window(self, window: Sequence[Pair]) -> BatchScorer:
        return self._score

    def _score(self, pairs: Sequence[Pair]) -> list[Scores]:
        with one_thread(), torch.enable_grad():
            products = self._optimised(pairs).cpu().numpy()
        found = []
        pieces = next(iter(self._layers)).directed.piece_ids(pairs)
        for pair, cells, (source, target) in zip(pairs, products, pieces, strict=True):
            values = np.log(cells[: sum(map(len, target)), : sum(map(len, source))].T + 1e-30)
            grid = PieceScores(values, word_starts(source), word_starts(target))
            found.append(Scores(pair, {"forward": grid}, grid.by_words()))
        return found

    def _optimised(self, pairs: Sequence[Pair]) -> Tensor:
        """[pair, target piece, source piece]: the product of the two directions' attention."""
        forward_model, reverse_model = self._layers
        ahead, back = self._read(forward_model, pairs), self._read(reverse_model, pairs)
        present = (ahead.following >= 0)[:, :, None] & (back.following >= 0)[:, None, :]
        logits = ((ahead.logits + back.logits.mT) / 2).masked_fill(~present, MASKED)
        for _ in range(N_STEPS):
            logits.requires_grad_()
            forward, reverse = logits.softmax(2), logits.softmax(1).mT
            loss = (
                layer.prediction_loss(forward_model, forward, ahead.values, ahead.following)
                + layer.prediction_loss(reverse_model, reverse, back.values, back.following)
                + CONTIGUITY * contiguity_loss(forward, ahead.following >= 0)
            )
            logits = logits.detach() - STEP_SIZE * torch.autograd.grad(loss, logits)[0]
        return logits.softmax(2) * logits.softmax(1)

    @torch.no_grad()
    def _read(self, model: TorchModel, pairs: Sequence[Pair]) -> _LayerOutput:
        read, written = model.directed.with_special_tokens(model.directed.piece_ids(pairs))
        steps, places = model.directed.text_of(max(read, key=len), max(written, key=len))
        states, steps = layer.FrozenStates.of(model, read, written), slice(steps.start, -1)
        logits = layer.attention_logits(self._layers[model], states)[:, steps, places]
        values = layer.values(self._layers[model], states)[:, places]
        return _LayerOutput(logits, values, states.following[:, steps])


def guided_logits(weights: layer.Parameters, states: layer.FrozenStates) -> Tensor:
    """As the alignment layer's, after a self-attention that sees the whole target."""
    x = states.queries + states.following_vectors
    query, key, value = (x @ weights[f"self.{role}"].T for role in ("query", "key", "value"))
    mixed = functional.scaled_dot_product_attention(
        query, key, value, (states.following >= 0)[:, None]
    )
    return layer.attention_logits(weights, states, x + mixed)


class BaoGuided(ImportanceMethod):
    """Reads the guided layers of a folder that was trained for it."""

    end_is_null = True

    def explainer(self, model: DirectedModel) -> Explainer:
        return GuidedLayer(model, self.directions.weights(model, GUIDED_WEIGHTS))


class GuidedLayer:
    """The attention of the layer that learned from BAO's links."""

    def __init__(self, directed: DirectedModel, weights: Weights) -> None:
        self._model = TorchModel(directed)
        self._weights = {name: self._model.tensor(x) for name, x in weights.items()}

    def __call__(self, read: IdBatch, written: IdBatch) -> list[Array]:
        with one_thread():
            states = layer.FrozenStates.of(self._model, read, written)
            return list(guided_logits(self._weights, states).softmax(2).cpu().numpy())
