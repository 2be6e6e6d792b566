"""What the loop needs of anything that is to be trained: batches, a loss, and what to save."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from torch import Tensor

Part = TypeVar("Part")
Part_co = TypeVar("Part_co", covariant=True)


class Batches(Protocol[Part_co]):
    """Endless: one epoch after another. A batch follows from its number, so none is ever saved."""

    @property
    def per_epoch(self) -> int: ...

    def parts(self, number: int, n_parts: int) -> Sequence[Part_co]:
        """A batch, in about this many parts for threads and processes to share."""


class Validation(NamedTuple):
    """What a task measures on its held-out data."""

    losses: Mapping[str, float]
    """By network."""
    agreement: float | None = None
    """Of the two directions' links, in percent, if there are two."""


class Task(ABC, Generic[Part]):
    """Weights to be trained, and their loss."""

    name: str
    """Of its checkpoint and its logs. Each task of a run has its own."""
    title: str
    """For progress lines."""
    parameters: dict[str, Tensor]
    """What is trained and saved. A name starts with that of its network and a dot."""
    hidden: list[str]
    """The names of the hidden layers' matrices, which Muon can step."""
    settings_table: str | None = "module"
    """Where a user sets its learning rate, if anywhere."""
    loss_divisor: float | None = None
    """For an update's summed loss, in place of its tokens, so that a small batch counts less."""

    @abstractmethod
    def loss(self, part: Part, rng: np.random.Generator) -> tuple[Tensor, int]:
        """Its sum over the target's tokens, and their number. Threads call this at once."""

    @abstractmethod
    def validate(self) -> Validation: ...
