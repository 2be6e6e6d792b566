"""What a link head sees of a pair, in torch, so that its loss can reach the encoder.

It is `methods/similarity.py` and `decoding/head_inputs.py` over again. A test holds them together.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shiftalign.decoding.head_inputs import Features
from shiftalign.decoding.hmm import posteriors
from shiftalign.folders.head_folder import LinkHead


class Sentence(NamedTuple):
    """As `Encoded`."""

    sizes: Tensor
    states: Tensor
    """[layers from 0, pieces, width]"""
    attention: Tensor
    """[heads of every layer, pieces, pieces]"""

    @property
    def membership(self) -> Tensor:
        return torch.eye(len(self.sizes), device=self.sizes.device).repeat_interleave(self.sizes, 1)

    @property
    def averaging(self) -> Tensor:
        return self.membership / self.sizes[:, None]


def pair_features(
    source: Sentence, target: Sentence, head: LinkHead, fixed: Features
) -> dict[str, Tensor]:
    """`fixed` are its features under any encoder, and give what only the spelling decides."""
    device, sides = source.states.device, (source, target)
    cosines = _pool_max(_cosines(source.states, target.states), source.sizes, target.sizes)
    top = _cosines(*(_centred(side.averaging @ side.states[-1:]) for side in sides))
    cosines = torch.cat([cosines, top])  # [channels, n, m]
    forward, reverse = (
        torch.tensor(k, dtype=torch.float32, device=device) for k in _hmm(sides, head)
    )
    surface = torch.tensor(fixed["cells.shared"][..., -2:], dtype=torch.float32, device=device)
    channels = {
        "cells.shared": [(cosines - 0.4) * 4, surface.permute(2, 0, 1)],
        "cells.source": [*_ranking(cosines, 2), reverse[None] * 2],
        "cells.target": [*_ranking(cosines, 1), forward[None] * 2],
    }
    found = {name: torch.cat(parts).permute(1, 2, 0) for name, parts in channels.items()}
    for name, side in zip(("source", "target"), sides, strict=True):
        vectors = side.averaging @ side.states[head.vector_layer]
        attention = side.averaging @ side.attention @ side.membership.T
        found[f"{name}.vectors"] = vectors / (2 * vectors.std(1, correction=0, keepdim=True) + 1e-6)
        found[f"{name}.facts"] = torch.tensor(
            fixed[f"{name}.facts"], dtype=torch.float32, device=device
        )
        # The root's slope is endless at 0.
        found[f"{name}.attention"] = (attention + 1e-8).sqrt().permute(1, 2, 0) * 4
    return found


def padded(batch: Sequence[Mapping[str, Tensor]]) -> dict[str, Tensor]:
    """Stacked, with zeros past each one's end."""
    found = {}
    for name in batch[0]:
        shape = np.max([pair[name].shape for pair in batch], axis=0)
        margins = (
            [int(k) for n in (shape - pair[name].shape)[::-1] for k in (0, n)] for pair in batch
        )
        found[name] = torch.stack(
            list(map(functional.pad, (pair[name] for pair in batch), margins))
        )
    return found


@torch.no_grad()
def _hmm(sides: Sequence[Sentence], head: LinkHead) -> tuple[np.ndarray, np.ndarray]:
    source, target = sides
    a, b = (side.states[list(head.config.layers)] for side in sides)
    if head.config.centred:
        a, b = _centred(a), _centred(b)
    whole = _cosines(source.averaging @ a, target.averaging @ b)
    words = (_pool_max(_cosines(a, b), source.sizes, target.sizes) + whole).mean(0) / 2
    return posteriors([head.config.sharpness * words.cpu().numpy()])[0]


def _ranking(cosines: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    return (cosines * 30).softmax(axis) * 2, (cosines - cosines.amax(axis, keepdim=True)) * 4 + 1


def _centred(states: Tensor) -> Tensor:
    return states - states.sum(1, keepdim=True) / (states.shape[1] + 1)


def _cosines(a: Tensor, b: Tensor) -> Tensor:
    return functional.normalize(a, dim=-1) @ functional.normalize(b, dim=-1).mT


def _pool_max(values: Tensor, source_sizes: Tensor, target_sizes: Tensor) -> Tensor:
    """[layers, pieces, pieces] to [layers, words, words]."""
    for sizes in source_sizes, target_sizes:
        steps = torch.arange(int(sizes.max()), device=sizes.device)
        pieces = (sizes.cumsum(0) - sizes)[:, None] + torch.minimum(steps, sizes[:, None] - 1)
        values = values[:, pieces].amax(2).mT
    return values
