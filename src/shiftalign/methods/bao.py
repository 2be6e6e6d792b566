"""BAO, bidirectional attention optimisation, and the guided layer that learns from its links
(Zenkel et al. 2020)."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shiftalign.engines.ops import MASKED, Array, Weights
from shiftalign.engines.torch_engine import one_thread
from shiftalign.methods import alignment_layer as layer
from shiftalign.methods.attention import cut, vocabularies_of
from shiftalign.methods.scores import Grid, Scorer, Scores, word_starts
from shiftalign.models.directed import DirectedModel
from shiftalign.models.torch_model import Sentences, TorchModel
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


class Bidirectional:
    """For each pair, one matrix of logits is fitted to both directions' alignment layers."""

    def __init__(self, layers: Mapping[TorchModel, layer.Parameters]) -> None:
        """Forward first. The two must cut words alike."""
        self._layers = layers
        self.vocabularies = [vocabularies_of(model.translator) for model in layers]
        self.capacity = min(model.translator.capacity for model in layers)

    def scorer(self, window: Sequence[Pair]) -> Scorer:
        return self._score

    def _score(self, pairs: Sequence[Pair]) -> list[Scores]:
        with one_thread(), torch.enable_grad():
            products = self._optimised(pairs).cpu().numpy()
        found = []
        pieces = cut(next(iter(self._layers)).translator, pairs)
        for pair, cells, (source, target) in zip(pairs, products, pieces, strict=True):
            values = np.log(cells[: sum(map(len, target)), : sum(map(len, source))].T + 1e-30)
            grid = Grid(values, word_starts(source), word_starts(target))
            found.append(Scores(pair, {"forward": grid}, grid.by_words()))
        return found

    def _optimised(self, pairs: Sequence[Pair]) -> Tensor:
        """[pair, target piece, source piece]: the product of the two directions' attention."""
        models, (ahead, back) = list(self._layers), [self._read(k, pairs) for k in self._layers]
        present = (ahead[2] >= 0)[:, :, None] & (back[2] >= 0)[:, None, :]
        logits = ((ahead[0] + back[0].mT) / 2).masked_fill(~present, MASKED)
        for _ in range(N_STEPS):
            logits.requires_grad_()
            forward, reverse = logits.softmax(2), logits.softmax(1).mT
            loss = (
                layer.prediction_loss(models[0], forward, *ahead[1:])
                + layer.prediction_loss(models[1], reverse, *back[1:])
                + CONTIGUITY * contiguity_loss(forward, ahead[2] >= 0)
            )
            logits = logits.detach() - STEP_SIZE * torch.autograd.grad(loss, logits)[0]
        return logits.softmax(2) * logits.softmax(1)

    @torch.no_grad()
    def _read(self, model: TorchModel, pairs: Sequence[Pair]) -> tuple[Tensor, Tensor, Tensor]:
        """Logits, values and following ids, over the text's pieces alone."""
        read, written = model.translator.framed(cut(model.translator, pairs))
        steps, places = model.translator.text_of(max(read, key=len), max(written, key=len))
        seen, steps = layer.Seen.of(model, read, written), slice(steps.start, -1)
        logits = layer.attention_logits(self._layers[model], seen)[:, steps, places]
        return logits, layer.values(self._layers[model], seen)[:, places], seen.following[:, steps]


def guided_logits(weights: layer.Parameters, seen: layer.Seen) -> Tensor:
    """As the alignment layer's, after a self-attention that sees the whole target."""
    x = seen.queries + seen.following_vectors
    query, key, value = (x @ weights[f"self.{role}"].T for role in ("query", "key", "value"))
    mixed = functional.scaled_dot_product_attention(
        query, key, value, (seen.following >= 0)[:, None]
    )
    return layer.attention_logits(weights, seen, x + mixed)


class BaoGuided:
    def __init__(self, translator: DirectedModel, weights: Weights) -> None:
        self._model = TorchModel(translator)
        self._weights = {name: self._model.tensor(x) for name, x in weights.items()}

    def __call__(self, read: Sentences, written: Sentences) -> list[Array]:
        with one_thread():
            seen = layer.Seen.of(self._model, read, written)
            return list(guided_logits(self._weights, seen).softmax(2).cpu().numpy())
