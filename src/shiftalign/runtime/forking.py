"""What a process must not inherit as it is, when it is forked from one that has loaded a model."""

import os
import threading
import weakref

_FIRST_PROCESS = os.getpid()


class ForkSafeLock:
    """A child gets a free one. A thread that held it in the parent is not there to release it."""

    def __init__(self) -> None:
        self.renew()
        _LOCKS.add(self)

    def renew(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()


def is_forked() -> bool:
    """If so, OpenMP's threads are gone, and a library that waited for them would hang."""
    return os.getpid() != _FIRST_PROCESS


def _renew_locks() -> None:
    for lock in list(_LOCKS):
        lock.renew()


_LOCKS: weakref.WeakSet[ForkSafeLock] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_locks)
