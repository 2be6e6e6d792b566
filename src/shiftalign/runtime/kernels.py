"""Compile functions with numba, and keep the machine code on disk."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from shiftalign.errors import logger_for

log = logger_for(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])


def _sources_digest() -> str:
    package, digest = Path(__file__).parent.parent, hashlib.sha256()
    for pattern in ("runtime/lanes.py", "runtime/kernels.py", "methods/counts/*.py"):
        for path in sorted(package.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


_DIGEST = _sources_digest()


class _CompilingNotice(event.Listener):
    """Says why a first run is slow. numba tells it nothing of what it finds on disk."""

    has_spoken = False

    def on_start(self, started: Any) -> None:
        if not self.has_spoken and _DIGEST in started.data["dispatcher"].py_func.__qualname__:
            self.has_spoken = True
            log.info("Compiling for this processor, which takes about half a minute, once.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompilingNotice())


def kernel(function: Function) -> Function:
    """For what Python calls. It runs without the interpreter's lock, so threads can share work.

    Its caller allocates all arrays.
    """
    # numba notices a change to a kernel's own file, but not to those of the functions it calls.
    function.__qualname__ += f"_{_DIGEST}"
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # There is no folder that the cache could be written to.
        compiled = numba.njit(**options)(function)
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """For what only kernels call. It may allocate nothing, and so counts no references."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))
