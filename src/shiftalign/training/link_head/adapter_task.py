"""Train low-rank adapters of the encoder together with its link head."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shiftalign.backbones.adapters import PrunedWeights, float_matrix
from shiftalign.backbones.backbone import Backbone
from shiftalign.backbones.transformer import named_outputs
from shiftalign.decoding.head_inputs import Features, features
from shiftalign.decoding.head_network import one_way
from shiftalign.folders.head_folder import LinkHead
from shiftalign.methods.similarity import SimilarityScorer
from shiftalign.runtime.arrays import on_host
from shiftalign.runtime.ops import Weights
from shiftalign.runtime.torch_engine import TorchOps
from shiftalign.training.link_head.examples import Labels
from shiftalign.training.link_head.int8 import Int8Linear
from shiftalign.training.link_head.task import cross_entropy, head_ops, is_hidden_matrix
from shiftalign.training.loop.task import Task, Validation

_RANK = 32
_BATCH_PAIRS, _BATCH_CELLS = 8, 16_000
_DROPOUT, _VECTOR_DROPOUT = 0.1, 0.3

Linear = Callable[[Tensor], Tensor]
Watcher = Callable[[str, Tensor], None]
"""Is shown each linear layer's name and input."""


def first_adapters(encoder: Backbone, n_layers: int, seed: int) -> Weights:
    """They change nothing yet."""
    rng, adapters = np.random.default_rng(seed), {}
    layers = tuple(f"encoder.{layer}." for layer in range(1, n_layers + 1))
    for key in encoder.weights:
        name, _, part = key.rpartition(".")
        if name.startswith(layers) and part == "weight" and not name.endswith("norm"):
            n_outputs, n_inputs = encoder.weights[key].shape
            adapters[f"{name}.in"] = rng.uniform(-1, 1, (_RANK, n_inputs)) / np.sqrt(n_inputs)
            adapters[f"{name}.out"] = np.zeros((n_outputs, _RANK))
    return {name: array.astype(np.float32) for name, array in adapters.items()}


class _AdaptedOps(TorchOps):
    """Its dropout has its own generator, so threads can share a batch and a seed repeats."""

    def __init__(
        self,
        weights: Mapping[str, Tensor],
        linears: Mapping[str, Linear],
        rng: np.random.Generator | None,
        watcher: Watcher | None,
    ) -> None:
        super().__init__(weights)
        self._linears, self._rng, self._watcher = linears, rng, watcher

    def linear(self, x: Tensor, name: str) -> Tensor:
        if self._watcher:
            self._watcher(name, x)
        narrow = x @ self._weights[f"{name}.in"].T
        return self._linears[name](x).addmm_(narrow, self._weights[f"{name}.out"].T)

    def dropout(self, x: Tensor, share: float = _DROPOUT) -> Tensor:
        if self._rng is None or not share:
            return x
        draws = np.frombuffer(self._rng.bytes(x.numel()), np.uint8).reshape(x.shape)
        kept = (draws >= 256 * share) * np.float32(1 / (1 - share))
        return x * torch.as_tensor(kept, device=x.device)


class AdapterTask(Task[Sequence[Labels]]):
    """The head's own loss. The encoder's weights stay as they are."""

    loss_divisor = 200  # As for the head alone.
    settings_table = None

    def __init__(
        self, name: str, title: str, encoder: Backbone, head: LinkHead, pace: float = 1
    ) -> None:
        """`encoder` has no adapters, and `head` has those to start from.

        `pace` is the adapters' learning rate, as a share of the head's.
        """
        self.name, self.title, self._head, self._pace = name, title, head, pace
        self._encoder = encoder.adapted(head.adapters)
        self._tensor = partial(torch.as_tensor, device=encoder.engine.device)
        low_rank = {
            name: x.astype(np.float32) / (pace if name.endswith(".out") else 1)
            for name, x in head.adapters.items()
            if name.endswith((".in", ".out"))
        }
        self._head_weights, self._adapters = (
            {name: self._tensor(x.copy()).requires_grad_() for name, x in own.items()}
            for own in (head.weights, low_rank)
        )
        self.parameters = {f"head.{k}": x for k, x in self._head_weights.items()}
        self.parameters |= {f"adapters.{k}": x for k, x in self._adapters.items()}
        self.hidden = [f"head.{k}" for k, x in self._head_weights.items() if is_hidden_matrix(k, x)]
        self.hidden += [f"adapters.{k}" for k in low_rank]
        frozen = PrunedWeights(encoder.weights, head.adapters)
        self._norms = {k: self._tensor(frozen[k]) for k in frozen if "norm." in k}
        names = [name.removesuffix(".in") for name in low_rank if name.endswith(".in")]
        self._linears = {name: self._frozen_linear(frozen, name) for name in names}

    def loss(
        self,
        part: Sequence[Labels],
        rng: np.random.Generator | None,
        watcher: Watcher | None = None,
    ) -> tuple[Tensor, int]:
        """With no `rng` there is no dropout."""
        inputs = self.features(part, rng, watcher)
        flipped = rng is not None and rng.random() < 0.5
        return cross_entropy(one_way(head_ops(self._head_weights), inputs, flipped=flipped), part)

    def validate(self) -> Validation:
        """The caller does, with the adapters merged."""
        return Validation({})

    def result(self) -> LinkHead:
        weights = {name: on_host(x) for name, x in self._head_weights.items()}
        adapters = {k: on_host(x).astype(np.float16) for k, x in self._low_rank().items()}
        return replace(self._head, weights=weights, adapters={**self._head.adapters, **adapters})

    def features(
        self,
        part: Sequence[Labels],
        rng: np.random.Generator | None,
        watcher: Watcher | None = None,
    ) -> Features:
        """The head's inputs, by the code that aligns."""
        ops = _AdaptedOps(self._norms | self._low_rank(), self._linears, rng, watcher)
        encoder, head, stack = self._encoder, self._head, self._encoder.config.encoder
        layers = range(max(head.config.layers) + 1)

        def run(ids: Sequence[Sequence[int]]) -> dict[str, Tensor]:
            inputs = encoder.inputs("encoder", stack, ids)[0]
            tensors = {name: self._tensor(x) for name, x in inputs.items()}
            return named_outputs(ops, tensors, stack, layers, attention=True)

        scorer = SimilarityScorer(encoder, head.config, head.vector_layer, run)
        found = features(scorer.score([labels.pair for labels in part], is_checked=False))
        for name in "source.vectors", "target.vectors":
            found[name] = ops.dropout(found[name], _VECTOR_DROPOUT)
        return found

    def _low_rank(self) -> dict[str, Tensor]:
        return {k: x * self._pace if k.endswith(".out") else x for k, x in self._adapters.items()}

    def _frozen_linear(self, weights: Weights, name: str) -> Linear:
        if f"{name}.scale" in weights:
            return Int8Linear(*(weights[f"{name}.{k}"] for k in ("weight", "scale", "bias")))
        weight, bias = map(self._tensor, (float_matrix(weights, name), weights[f"{name}.bias"]))
        return partial(functional.linear, weight=weight, bias=bias)


def small_batches(labelled: Sequence[Labels], rng: random.Random) -> list[list[Labels]]:
    """One pass, in batches of pairs of about one length. Long pairs go fewer to a batch."""
    batches: list[list[Labels]] = []
    for labels in sorted(labelled, key=lambda own: max(own.wanted.shape) * rng.uniform(0.8, 1.2)):
        room = min(_BATCH_PAIRS, 2 * max(1, _BATCH_CELLS // (2 * labels.wanted.size)))
        if not batches or len(batches[-1]) >= room:
            batches.append([])
        batches[-1].append(labels)
    return rng.sample(batches, len(batches))
