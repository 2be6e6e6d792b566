"""Compile functions with numba, and keep the machine code on disk."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event

from shiftalign.errors import logger_for
from shiftalign.formats.write_errors import WriteError, writing_to

log = logger_for(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCE_PATTERNS = ("runtime/*.py", "methods/counts/*.py")
# A source file counts if it has any of these. The last is a constant that kernels import.
_SIGNS_OF_COMPILED_CODE = (b"numba", b"shiftalign.runtime.kernels", b"N_KEYS")
_ADVICE = (
    "Every run will spend half a minute compiling, unless you set NUMBA_CACHE_DIR to a writable "
    "folder with room"
)


def _sources_digest() -> str:
    """Return a hash of all the source files that compiled code is made from."""
    package, digest = Path(__file__).parent.parent, hashlib.sha256()
    for pattern in _SOURCE_PATTERNS:
        for path in sorted(package.glob(pattern)):
            source = path.read_bytes()
            if any(sign in source for sign in _SIGNS_OF_COMPILED_CODE):
                digest.update(source)
    return digest.hexdigest()[:12]


_SOURCES_DIGEST = _sources_digest()


class _CompilingNotice(event.Listener):
    """Tells the user once why a first run is slow. Code that is loaded from disk sends no event."""

    has_logged = False
    can_be_kept = True
    """Whether there is a folder to which the machine code can be written."""

    def on_start(self, numba_event: Any) -> None:
        """Log the notice when numba starts to compile the first of this package's kernels."""
        is_our_kernel = _SOURCES_DIGEST in numba_event.data["dispatcher"].py_func.__qualname__
        if is_our_kernel and not self.has_logged:
            self.has_logged = True
            if self.can_be_kept:
                log.info("Compiling for this processor, which takes about half a minute, once.")
            else:
                log.warning("no folder for compiled code can be written. %s", _ADVICE)

    def on_end(self, numba_event: Any) -> None:
        """Do nothing when a compilation ends. numba requires a listener to have this method."""


_NOTICE = _CompilingNotice()
event.register("numba:compile", _NOTICE)


class _KernelCache(caching.FunctionCache):
    """numba's cache of one function's machine code, in which a failed write does not end a run."""

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        """Return the code that is stored for a signature, or None.

        numba would first import all that it can compile, which takes half a second. Kernels that
        allocate no memory need none of that to run.
        """
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, target_context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Store compiled code on disk. If that fails, as on a full disk, log one warning."""
        try:
            with writing_to(self.cache_path, _ADVICE):
                super().save_overload(signature, compiled)
        except WriteError as error:
            if _NOTICE.can_be_kept:
                _NOTICE.can_be_kept = False
                log.warning("%s", error)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache its machine code on disk.

    The function runs without the interpreter's lock, so threads can share work. It cannot allocate
    memory, so its caller passes in all the arrays that it writes.
    """
    # numba notices a change to a kernel's own file, but not to those of the functions it calls.
    function.__qualname__ += f"_{_SOURCES_DIGEST}"
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    compiled = numba.njit(**options)(function)
    try:
        compiled._cache = _KernelCache(function)  # noqa: SLF001 (as numba's `cache=True` does)
    except RuntimeError:  # There is no folder that the cache could be written to.
        _NOTICE.can_be_kept = False
    return cast(Function, compiled)


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call, and that allocates no memory.

    It is inlined. Otherwise the run that compiles a kernel would call another copy of it than the
    runs that load the kernel do, and the two copies may round differently.
    """
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(error_model="numpy", forceinline=True, **options)(function))
