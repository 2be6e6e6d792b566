"""The alignment layer of Zenkel et al. (2019), on which AddSGD and BAO are built.

One attention head sits on a frozen model. Its query is the decoder's output, and its keys and
values come from each source piece's embedding added to its encoder state. What it attends to must
predict the next piece alone, with no path around it. That prediction goes through the model's own
frozen output layer, so that no matrix the size of the vocabulary has to be learned.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from shiftalign.backbones.directed import IdBatch
from shiftalign.backbones.torch_model import TorchModel, padded
from shiftalign.runtime.ops import MASKED

Parameters = Mapping[str, Tensor]

WEIGHTS = ("query", "key", "value")
"""Each is [width, width]."""


@dataclass(frozen=True)
class FrozenStates:
    """What the frozen model makes of a batch. Step k is the one that predicts written id k + 1."""

    keys: Tensor
    """[pair, read place, width]"""
    queries: Tensor
    """[pair, step, width]"""
    following: Tensor
    """[pair, step]: the id to predict, or -1 if it is no piece of the text."""
    following_vectors: Tensor
    """[pair, step, width]: its embedding."""
    present: Tensor
    """[pair, 1, read place]"""

    @classmethod
    @torch.no_grad()
    def of(cls, model: TorchModel, read: IdBatch, written: IdBatch) -> "FrozenStates":
        inputs, n_given = (
            model.inputs(read, written),
            len(model.directed.special_tokens.decoder_start),
        )
        memory = model.encode(inputs)
        keys = _standard(memory) + _standard(model.word_vectors("encoder", read))
        following = []
        for ids in written:
            following += [-1] * (n_given - 1) + list(ids[n_given:]) + [-1]
        vectors = padded(_standard(inputs["decoder.embedded"]), written).roll(-1, 1)
        return cls(
            padded(keys, read),
            padded(_standard(model.decode(inputs, memory)[-1]), written),
            padded(model.tensor(following), written, -1),
            vectors,
            padded(torch.ones_like(keys[:, 0]), read)[:, None] > 0,
        )


def first_weights(width: int, names: tuple[str, ...]) -> dict[str, Tensor]:
    return {
        name: torch.nn.init.xavier_uniform_(torch.empty(width, width), 0.5**0.5) for name in names
    }


def attention_logits(
    weights: Parameters, states: FrozenStates, queries: Tensor | None = None
) -> Tensor:
    """[pair, step, read place]"""
    queries = (states.queries if queries is None else queries) @ weights["query"].T
    logits = queries @ (states.keys @ weights["key"].T).mT * queries.shape[2] ** -0.5
    return logits.masked_fill(~states.present, MASKED)


def values(weights: Parameters, states: FrozenStates) -> Tensor:
    return states.keys @ weights["value"].T


def prediction_loss(
    model: TorchModel, attention: Tensor, values: Tensor, following: Tensor
) -> Tensor:
    """Summed over the pieces."""
    logits = model.logits((attention @ values)[following >= 0])
    return functional.cross_entropy(logits, following[following >= 0], reduction="sum")


def _standard(states: Tensor) -> Tensor:
    return functional.layer_norm(states, states.shape[-1:])
