"""Call functions in other Python processes, so that work in pure Python can use more cores.

`multiprocessing` is not used: forking is unsafe beside threads, and spawning would run the user's
script again unless that guards its main code.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

Result = TypeVar("Result")

_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # One call's arguments are tens of thousands of objects.


class WorkerProcesses:
    """Calls each function in another process once any is ready, and until then in this one.

    A function must have no side effects, so that it makes no difference where it runs. If a process
    cannot be started, or ends, its calls are made here. Threads may share this object.
    """

    def __init__(self) -> None:
        self._started: list[subprocess.Popen[bytes]] = []
        self._free: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        self._is_any_ready = False

    def start_one(self, prepare: Callable[[], object]) -> None:
        """Start a process and return at once. It is ready when it has called `prepare`."""
        if not sys.executable or getattr(sys, "frozen", False):  # There is no plain interpreter.
            return
        with suppress(OSError):
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            )
            self._started.append(process)
            request = pickle.dumps((prepare, ()))
            threading.Thread(target=self._ask, args=(process, request), daemon=True).start()

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Return what a function gives for these arguments. All must be picklable."""
        if self._is_any_ready:
            request = pickle.dumps((function, arguments))
            if reply := self._ask(self._free.get(), request):
                return pickle.loads(reply)
        return function(*arguments)  # If it failed in another process, it raises its error here.

    def _ask(self, process: subprocess.Popen[bytes], request: bytes) -> bytes | None:
        """Send a pickled call, and return its pickled result, or None if the process has ended."""
        assert process.stdin and process.stdout
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            return None
        finally:  # One that has ended is put back too, so that no thread waits for it in vain.
            self._free.put(process)
            self._is_any_ready = True

    def close(self) -> None:
        """End all the processes."""
        for process in self._started:
            with suppress(OSError), process:  # Leaving this closes its pipes, and waits for it.
                process.kill()


def serve() -> None:
    """Answer the calls on standard input until it closes, as it also does if the caller dies."""
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    with suppress(EOFError):
        while True:
            function, arguments = pickle.loads(pickle.load(requests))
            pickle.dump(pickle.dumps(function(*arguments)), replies)
            replies.flush()
