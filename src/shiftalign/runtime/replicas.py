"""Work that copies of one object can share, if each hears of all the results."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol


class Replica(Protocol):
    """It is pickled to make a copy."""

    def work(self, tasks: Sequence[Any]) -> list[Any]:
        """One result for each task. Changes nothing, so any copy gives the same."""

    def absorb(self, tasks: Sequence[Any], results: Sequence[Any]) -> None: ...


Replicate = Callable[[Replica], AbstractContextManager[Replica]]
"""Gives a stand-in that spreads the work, and keeps the original up to date."""
