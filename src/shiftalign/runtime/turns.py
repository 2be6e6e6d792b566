"""Let calls that share an engine take turns, a batch at a time, and stop when abandoned."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


class AbandonedError(Exception):
    """Nobody waits for this call's result any more."""


class Cores:
    """A free core goes to the call that has had the fewest turns, so a small one is quick."""

    def __init__(self, n_cores: int) -> None:
        self._n_free, self._changed = n_cores, threading.Condition()
        self._waiting: list[Caller] = []

    @contextmanager
    def turn(self, caller: "Caller") -> Iterator[None]:
        with self._changed:
            self._waiting.append(caller)
            self._changed.wait_for(lambda: caller.is_abandoned or self._is_next(caller))
            self._waiting.remove(caller)
            self._changed.notify_all()
            if caller.is_abandoned:
                raise AbandonedError
            self._n_free -= 1
            caller.n_turns += 1
        try:
            yield
        finally:
            with self._changed:
                self._n_free += 1
                self._changed.notify_all()

    def abandon(self, caller: "Caller") -> None:
        with self._changed:
            caller.is_abandoned = True
            self._changed.notify_all()

    def _is_next(self, caller: "Caller") -> bool:
        return self._n_free > 0 and caller is min(self._waiting, key=lambda other: other.n_turns)


@dataclass(eq=False)
class Caller:
    """One call, such as a request to the server."""

    cores: Cores
    n_turns: int = 0
    is_abandoned: bool = False


CALLER: ContextVar[Caller | None] = ContextVar("caller", default=None)
"""If it is set, `Engine.in_batches` waits for a turn before each batch."""
