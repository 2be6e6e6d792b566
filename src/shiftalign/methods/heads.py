"""Which of a translation model's attention is read: whole layers, or single heads."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from shiftalign.backbones.config import StackConfig
from shiftalign.backbones.directed import AttentionReader, DirectedModel
from shiftalign.errors import ShiftalignError
from shiftalign.runtime.ops import Array, Weights

Head = tuple[int, int]
"""A layer and a head in it, both from 1."""

_HEAD = re.compile(r"\s*(\d{1,4})\.(\d{1,4})\s*")
_VETO_FLOOR = 3e-4  # Limits how far one head can rule a link out.


class AttentionSource(ABC):
    """Some attention heads of one model, and how their weights are averaged."""

    hmm_floor = 0.0
    """Added to every weight before the HMM reads it."""

    @property
    @abstractmethod
    def layers(self) -> tuple[int, ...]:
        """The decoder layers that must be run, from 1."""

    @abstractmethod
    def log_scores(self, attention: dict[int, Array]) -> Array:
        """From each layer's [heads, steps, read pieces] to [steps, read pieces]."""

    def added_weights(self, model: DirectedModel) -> Weights:
        """Those that it needs and the model lacks."""
        return {}

    def reader(self, model: DirectedModel) -> AttentionReader:
        return AttentionReader(model, self.layers)

    def check(self, stack: StackConfig, name: str) -> None:
        """Refuse what the model called `name` does not have."""
        for layer in self.layers:
            if not 1 <= layer <= stack.n_layers:
                raise ShiftalignError(f"{name} has layers 1 to {stack.n_layers}, not {layer}")


@dataclass(frozen=True)
class Layers(AttentionSource):
    """The mean of all heads' weights in these layers, as in the paper."""

    numbers: tuple[int, ...]

    @staticmethod
    def all(stack: StackConfig) -> "Layers":
        return Layers(tuple(range(1, stack.n_layers + 1)))

    @staticmethod
    def penultimate(stack: StackConfig) -> "Layers":
        return Layers((max(1, stack.n_layers - 1),))

    @property
    def layers(self) -> tuple[int, ...]:
        return self.numbers

    def log_scores(self, attention: dict[int, Array]) -> Array:
        mean = np.mean([attention[layer].mean(0) for layer in self.layers], axis=0)
        return np.log(mean + 1e-30)


@dataclass(frozen=True)
class Heads(AttentionSource):
    """The mean of single heads' weights. A few heads align better than any whole layer."""

    heads: tuple[Head, ...]
    geometric: bool = True
    """This mean favours links that all heads see. Heads trained as a mixture need the plain one."""

    @classmethod
    def parse(cls, text: str) -> "Heads":
        matches = [_HEAD.fullmatch(item) for item in text.split(",")]
        if not all(matches):
            raise ShiftalignError(
                f"--heads takes a list of LAYER.HEAD, both from 1, such as 2.8,3.7; not {text!r}"
            )
        return cls(tuple(sorted({(int(match[1]), int(match[2])) for match in matches if match})))

    @property
    def layers(self) -> tuple[int, ...]:
        return tuple(sorted({layer for layer, _ in self.heads}))

    def log_scores(self, attention: dict[int, Array]) -> Array:
        weights = np.stack([attention[layer][head - 1] for layer, head in self.heads])
        if self.geometric:
            return np.log(weights + _VETO_FLOOR).mean(0)
        return np.log(weights.mean(0) + 1e-30)

    def check(self, stack: StackConfig, name: str) -> None:
        super().check(stack, name)
        for _, head in self.heads:
            if not 1 <= head <= stack.n_heads:
                raise ShiftalignError(f"{name} has heads 1 to {stack.n_heads}, not {head}")

    def __str__(self) -> str:
        return ",".join(f"{layer}.{head}" for layer, head in self.heads)
