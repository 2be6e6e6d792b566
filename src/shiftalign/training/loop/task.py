"""Define what the training loop needs: batches, a loss, and the parameters to save."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from torch import Tensor

Part = TypeVar("Part")
Part_co = TypeVar("Part_co", covariant=True)


class Batches(Protocol[Part_co]):
    """An endless series of batches, one epoch after another.

    A batch follows from its number, so a checkpoint need not hold any.
    """

    @property
    def per_epoch(self) -> int:
        """Return the number of batches in one epoch."""

    def parts(self, number: int, n_parts: int) -> Sequence[Part_co]:
        """Return the batch of this number in about `n_parts` parts, for threads and processes."""


class Validation(NamedTuple):
    """What a task measures on its held-out data."""

    losses: Mapping[str, float]
    """The mean loss of each network, by the network's name."""
    agreement: float | None = None
    """The percentage of links on which the two directions agree, if there are two."""


class Task(ABC, Generic[Part]):
    """Parameters to be trained, with their loss and their validation."""

    name: str
    """The name of the task's checkpoint and logs, which no other task of the run has."""
    title: str
    """What progress lines call the task."""
    parameters: dict[str, Tensor]
    """What is trained and saved. A name starts with that of its network and a dot."""
    hidden: list[str]
    """The names of the hidden layers' matrices, which Muon can step."""
    orthogonalise: Callable[[Tensor], Tensor] | None = None
    """What Muon calls in place of its own `orthogonalise`, if the task has a faster one."""
    settings_table: str | None = "module"
    """The table of the settings file in which a user sets the learning rate, if there is one."""
    loss_divisor: float | None = None
    """What divides an update's loss in place of its tokens, so that a small batch counts less."""

    @abstractmethod
    def loss(self, part: Part, rng: np.random.Generator) -> tuple[Tensor, int]:
        """Return the summed loss of a part of a batch, and the number of tokens that it sums over.

        Several threads may call this at once.
        """

    @abstractmethod
    def validate(self) -> Validation:
        """Measure the present weights on the held-out data."""
