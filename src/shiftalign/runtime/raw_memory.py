"""Read bytes eight at a time in numba kernels, and lay arrays out for the processor's cache.

`simd.py` explains how an intrinsic is written.
"""

import ctypes
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from shiftalign.runtime.ops import Array
from shiftalign.runtime.simd import emit_call, emit_pointer

CHUNK_BYTES = 8
"""The number of bytes that `load_chunk` reads."""
_CACHE_LINE_BYTES = 64  # As on x86-64 processors.
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


def aligned(
    allocate: Callable[..., Array], shape: tuple[int, ...], dtype: type = np.float32
) -> Array:
    """Return an array from `np.empty` or `np.zeros` that starts where a cache line does.

    A SIMD vector that lies across two cache lines takes twice as long to read.
    """
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    memory = allocate(n_bytes + _CACHE_LINE_BYTES, np.uint8)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(memory.data)) % _CACHE_LINE_BYTES
    return np.ndarray(shape, dtype, memory.data, start)


@intrinsic
def load_chunk(_typing: Any, text: Any, start: Any, stop: Any) -> Any:
    """Return up to the first `CHUNK_BYTES` of `text[start:stop]` in the high bits of an integer.

    The slice must not be empty, and the array must have `CHUNK_BYTES` from `start` on.
    """

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        """Emit one load, and a shift that drops the bytes from `stop` on."""
        text_value, start_value, stop_value = arguments
        pointer = emit_pointer(context, builder, text, text_value, start_value, _INT64)
        n_spare = builder.sub(builder.add(start_value, _INT64(CHUNK_BYTES)), stop_value)
        n_dropped = emit_call(builder, "llvm.smax.i64", _INT64, n_spare, _INT64(0))
        return builder.shl(builder.load(pointer, align=1), builder.mul(n_dropped, _INT64(8)))

    assert text.dtype == types.uint8 and text.layout == "C"
    return types.uint64(text, types.int64, types.int64), emit


@intrinsic
def prefetch(_typing: Any, array: Any, offset: Any) -> Any:
    """Start to bring the element at `offset` of a contiguous array into the cache."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        """Emit a prefetch of data that is to be read, into every level of the cache."""
        array_value, offset_value = arguments
        pointer = emit_pointer(context, builder, array, array_value, offset_value, ir.IntType(8))
        is_write, locality, is_data = _INT32(0), _INT32(3), _INT32(1)
        emit_call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, is_write, locality, is_data)

    return types.none(array, types.intp), emit
