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

from shiftalign.engines.ops import MASKED
from shiftalign.models.torch_model import Sentences, TorchModel, padded

Parameters = Mapping[str, Tensor]


@dataclass(frozen=True)
class Seen:
    """What the frozen model makes of a batch. Step k is the one that predicts written id k + 1."""

    keys: Tensor
    """[pair, read place, width]"""
    queries: Tensor
    """[pair, step, width]"""
    following: Tensor
    """[pair, step]: the id to predict, or -1 if it is no piece of the text."""
    following_vectors: Tensor
    present: Tensor
    """[pair, 1, read place]"""

    @classmethod
    @torch.no_grad()
    def of(cls, model: TorchModel, read: Sentences, written: Sentences) -> "Seen":
        inputs, n_given = model.inputs(read, written), len(model.translator.frame.decoder_start)
        memory = model.encode(inputs)
        keys = _standard(memory) + _standard(model.word_vectors("encoder", read))
        following = [k for ids in written for k in (*[-1] * (n_given - 1), *ids[n_given:], -1)]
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


def attention_logits(weights: Parameters, seen: Seen, queries: Tensor | None = None) -> Tensor:
    """[pair, step, read place]"""
    queries = (seen.queries if queries is None else queries) @ weights["query"].T
    logits = queries @ (seen.keys @ weights["key"].T).mT * queries.shape[2] ** -0.5
    return logits.masked_fill(~seen.present, MASKED)


def values(weights: Parameters, seen: Seen) -> Tensor:
    return seen.keys @ weights["value"].T


def prediction_loss(
    model: TorchModel, attention: Tensor, values: Tensor, following: Tensor
) -> Tensor:
    """Summed over the pieces."""
    logits = model.logits((attention @ values)[following >= 0])
    return functional.cross_entropy(logits, following[following >= 0], reduction="sum")


def _standard(states: Tensor) -> Tensor:
    return functional.layer_norm(states, states.shape[-1:])
