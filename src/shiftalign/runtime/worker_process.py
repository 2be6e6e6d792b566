"""Call functions in a second Python process, so that work in pure Python can use a second core.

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
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

Result = TypeVar("Result")

_PIPE_BYTES = 1 << 20  # This is the most that Linux allows by default. Other systems ignore it.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # One call's arguments are tens of thousands of objects.


class WorkerProcess:
    """Calls functions in another process once that is ready, and until then in this one.

    A function must have no side effects, so that it makes no difference where it runs. If the
    process cannot be started, or ends, all calls are made here. Threads may share it.
    """

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._is_ready = False
        self._sending, self._receiving = threading.Lock(), threading.Lock()

    def start(self, prepare: Callable[[], object]) -> None:
        """Start the process and return at once. It is ready when it has called `prepare`."""
        if not sys.executable or getattr(sys, "frozen", False):  # There is no plain interpreter.
            return
        with suppress(OSError):
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                pipesize=_PIPE_BYTES,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            )
            request = pickle.dumps((prepare, ()))
            threading.Thread(target=self._exchange, args=[request], daemon=True).start()

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Return what a function gives for these arguments. All must be picklable."""
        if self._is_ready and (reply := self._exchange(pickle.dumps((function, arguments)))):
            return pickle.loads(reply)
        return function(*arguments)  # If it failed in the other process, it raises its error here.

    def _exchange(self, request: bytes) -> bytes | None:
        """Send a pickled call, and return its pickled result, or None if the process has ended."""
        assert self._process and self._process.stdin and self._process.stdout
        reply = None
        with (
            suppress(OSError, EOFError, ValueError, pickle.UnpicklingError),
            ExitStack() as until_answered,
        ):
            # The next call is sent while this one runs. Replies are read in the order of sending.
            with self._sending:
                pickle.dump(request, self._process.stdin)
                self._process.stdin.flush()
                until_answered.enter_context(self._receiving)
            reply = pickle.load(self._process.stdout)
        self._is_ready = reply is not None
        return reply

    def close(self) -> None:
        """End the process, if it was started."""
        if self._process:
            self._process.kill()
            with self._sending, self._receiving, suppress(OSError), self._process:
                self._is_ready = False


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
