"""Fit a link head to examples. The encoder is frozen, and has already been run."""

import random
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shiftalign.decoding.head_network import is_mirrored, one_way
from shiftalign.runtime.arrays import pad
from shiftalign.runtime.ops import Array, Weights
from shiftalign.runtime.torch_engine import TorchOps
from shiftalign.training.config import RunConfig
from shiftalign.training.link_head.examples import Example, Labels, batch_inputs
from shiftalign.training.link_head.weights import N_RIVALRIES
from shiftalign.training.loop.listed import fit_on_batches
from shiftalign.training.loop.run import Run
from shiftalign.training.loop.task import Task, Validation

_BATCH_CELLS = 8000
_BATCH_PAIRS = 24
# Half of each word vector is hidden at each step. Otherwise the head learns the training
# languages' words by heart, and does worse on other languages.
_VECTOR_DROPOUT = 0.5


class HeadTask(Task[Sequence[Example]]):
    """Binary cross-entropy over the cells of the grid."""

    loss_divisor = 200  # About the links in a full batch.
    settings_table = None

    def __init__(
        self, name: str, title: str, weights: Weights, held_out: Sequence[Example], device: str
    ) -> None:
        self.name, self.title, self._held_out, self._device = name, title, held_out, device
        self._weights = {
            key: torch.tensor(array, device=device, requires_grad=True)
            for key, array in weights.items()
        }
        self.parameters = {f"head.{key}": x for key, x in self._weights.items()}
        self.hidden = [
            f"head.{key}" for key, x in self._weights.items() if is_hidden_matrix(key, x)
        ]

    def loss(self, part: Sequence[Example], rng: np.random.Generator) -> tuple[Tensor, int]:
        inputs = batch_inputs(part)
        for name in ("source.vectors", "target.vectors"):
            kept = rng.random(inputs[name].shape, np.float32) >= _VECTOR_DROPOUT
            inputs[name] *= kept / np.float32(1 - _VECTOR_DROPOUT)
        return self._cross_entropy(part, inputs, flipped=rng.random() < 0.5)

    def validate(self) -> Validation:
        total, n_words = 0.0, 0
        for example in self._held_out:
            loss, n = self._cross_entropy([example], batch_inputs([example]), flipped=False)
            total, n_words = total + loss.item(), n_words + n
        return Validation({"head": total / n_words} if n_words else {})

    def weights(self) -> Weights:
        return {name: x.detach().cpu().numpy() for name, x in self._weights.items()}

    def _cross_entropy(
        self, examples: Sequence[Example], inputs: Mapping[str, Array], *, flipped: bool
    ) -> tuple[Tensor, int]:
        tensors = {name: torch.as_tensor(x, device=self._device) for name, x in inputs.items()}
        logits = one_way(head_ops(self._weights), tensors, flipped=flipped)
        return cross_entropy(logits, [example.labels for example in examples])


def head_ops(weights: Mapping[str, Tensor]) -> TorchOps:
    """A mirrored head's convolutions get symmetric gradients, and so stay symmetric."""
    if not is_mirrored(TorchOps(weights)):
        return TorchOps(weights)
    return TorchOps({name: (x + x.mT) / 2 if x.ndim == 4 else x for name, x in weights.items()})


def cross_entropy(logits: Tensor, batch: Sequence[Labels]) -> tuple[Tensor, int]:
    """Its sum over [pairs, n, m, 1], and the number of target words."""
    wanted = torch.as_tensor(pad([labels.wanted for labels in batch]), device=logits.device)
    counted = torch.as_tensor(pad([labels.counted for labels in batch]), device=logits.device)
    loss = functional.binary_cross_entropy_with_logits(
        logits[..., 0], wanted, counted, reduction="sum"
    )
    return loss, sum(len(labels.pair.target) for labels in batch)


def fit_head(
    run: Run[RunConfig],
    task: HeadTask,
    passes: Sequence[Sequence[Example]],
    learning_rate: float,
    time_share: float = 1,
) -> Weights:
    """`passes` lists the examples of each pass."""
    rng = random.Random(run.config.seed)
    batches = [batch for examples in passes for batch in _shuffled_batches(examples, rng)]
    fit_on_batches(run, task, batches, learning_rate, time_share)
    return task.weights()


def is_hidden_matrix(name: str, weight: Tensor) -> bool:
    wide = weight.ndim > 1 and min(weight.shape[:2]) > N_RIVALRIES
    return wide and name.startswith(("block", "cells"))


def _shuffled_batches(examples: Sequence[Example], rng: random.Random) -> list[list[Example]]:
    batches: list[list[Example]] = []
    for example in sorted(examples, key=lambda e: max(e.shape) * rng.uniform(0.9, 1.1)):
        room = min(_BATCH_PAIRS, _BATCH_CELLS // max(example.shape) ** 2)
        if not batches or len(batches[-1]) >= room:
            batches.append([])
        batches[-1].append(example)
    return rng.sample(batches, len(batches))
