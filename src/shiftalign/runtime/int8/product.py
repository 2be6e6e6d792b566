"""The parts of an int8 linear layer's machine code that are the same for every instruction set.

A *step* is four consecutive inputs, which one instruction multiplies by the weights of 8 or 16
outputs. A *panel* is a few such vectors of outputs, and a *tile* is six rows of inputs. The sums of
one tile and one panel stay in registers. Every rounding is the one that ONNX Runtime makes in
`Graph.linear`, in the same order, so that every bit of the result is the same.
"""

import ctypes
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir

from shiftalign.runtime.int8.builder import FLOAT, INDEX, INT8, INT32, Builder
from shiftalign.runtime.ops import Array

STEP_INPUTS = 4
TILE_ROWS = 6

_QUANTIZED_AT_ONCE = 16
_CACHED_WEIGHT_BYTES = 200_000  # A judgement: these stay in a core's own cache for all the rows.
_CACHE_LINE_BYTES = 64


class PackedLayer(NamedTuple):
    """An int8 linear layer, with its weights in the order in which the machine code reads them."""

    product: "Product"
    """The code that it was packed for."""
    n_inputs: int
    n_outputs: int
    panels: Array
    scale_and_bias: Array
    """[2, outputs] of float32."""


class Product(ABC):
    """Compiles and runs int8 linear layers with one instruction set. Threads may share it."""

    features: tuple[str, ...]
    """LLVM's names of the processor features that the code needs."""
    vector_size: int
    """How many 32-bit numbers a register holds."""
    panel_vectors: int

    def __init__(self) -> None:
        module = ir.Module()
        self._write_functions(module)
        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
            features=",".join(f"+{feature}" for feature in self.features), jit=True
        )
        self._compiler = binding.create_mcjit_compiler(binding.parse_assembly(str(module)), machine)
        self._compiler.finalize_object()
        self._functions: dict[str, Callable[..., None]] = {
            function.name: ctypes.CFUNCTYPE(None, *[ctypes.c_uint64] * len(function.args))(
                self._compiler.get_function_address(function.name)
            )
            for function in module.functions
            if not function.is_declaration
        }

    def pack(self, weight: Array, scale: Array, bias: Array | None) -> PackedLayer | None:
        """Pack a layer whose int8 `weight` is [outputs, inputs], or return None if it cannot be."""
        n_outputs, n_inputs = weight.shape
        if n_outputs % self.vector_size or n_inputs % _QUANTIZED_AT_ONCE or not weight.size:
            return None
        if (rows := self._encode_weights(weight)) is None:
            return None
        vectors = np.ascontiguousarray(rows).view(np.uint32)
        vectors = vectors.reshape(-1, self.vector_size, vectors.shape[1])
        if n_missing := -len(vectors) % self.panel_vectors:
            vectors = np.concatenate([vectors, *[vectors[-1:]] * n_missing])
        by_panel = vectors.reshape(-1, self.panel_vectors * self.vector_size, vectors.shape[2]).mT
        panels = aligned_array(by_panel.shape, np.uint32)
        panels[:] = by_panel
        scale_and_bias = np.empty((2, n_outputs), np.float32)
        scale_and_bias[0], scale_and_bias[1] = scale, -0.0 if bias is None else bias
        return PackedLayer(self, n_inputs, n_outputs, panels, scale_and_bias)

    def apply(self, layers: Sequence[PackedLayer], x: Array) -> list[Array]:
        """Apply each layer to the same [rows, inputs], and return each one's [rows, outputs]."""
        n_rows, n_inputs = x.shape
        if any(layer.n_inputs != n_inputs for layer in layers):
            raise ValueError(f"a linear layer does not take {n_inputs} inputs")
        outputs = [aligned_array((n_rows, layer.n_outputs), np.float32) for layer in layers]
        if not n_rows:
            return outputs
        levels, row_scales = np.empty(x.shape, np.uint8), np.empty(n_rows, np.float32)
        x = np.ascontiguousarray(x, np.float32)
        self._call("quantize", x, levels, row_scales, n_rows, n_inputs // _QUANTIZED_AT_ONCE)
        sizes = n_rows, -(-n_rows // TILE_ROWS), n_inputs // STEP_INPUTS
        inputs = self._encode_inputs(levels, sizes)
        for layer, output in zip(layers, outputs, strict=True):
            arrays = inputs, row_scales, layer.panels, layer.scale_and_bias, output
            n_vectors = layer.n_outputs // self.vector_size
            panels_at_once = max(1, _CACHED_WEIGHT_BYTES // layer.panels[0].nbytes)
            self._call("multiply", *arrays, *sizes, n_vectors, len(layer.panels), panels_at_once)
        return outputs

    def _call(self, name: str, *arguments: Array | int) -> None:
        """Call a compiled function, which runs without the interpreter's lock."""
        self._functions[name](*(x if isinstance(x, int) else x.ctypes.data for x in arguments))

    @abstractmethod
    def _encode_weights(self, weight: Array) -> Array | None:
        """Return the bytes that `_write_sums` reads for each output, or None if there are none."""

    def _encode_inputs(self, levels: Array, sizes: tuple[int, int, int]) -> Array:
        """Return the bytes that `_write_sums` reads. `sizes` counts rows, tiles and steps."""
        return levels

    @abstractmethod
    def _write_sums(
        self, code: Builder, inputs: Any, tile: Any, panels: Any, panel: Any, sizes: Sequence[Any]
    ) -> list[list[Any]]:
        """Write the product of a tile and a panel, and return its vectors of int32 for each row."""

    def _write_functions(self, module: Any) -> None:
        """Write all the functions that `_call` can call."""
        _write_quantize(module)
        self._write_multiply(module)

    def _write_multiply(self, module: Any) -> None:
        """Write the function that multiplies every tile by every panel, and scales the results.

        It takes a block of panels at a time, which stays in the cache while all the tiles pass.
        """
        code = Builder(module, "multiply", n_pointers=5, n_integers=6)
        inputs, row_scales, panels, scale, output, *sizes = code.function.args[:8]
        n_rows, n_tiles, _, n_vectors, n_panels, panels_at_once = code.function.args[5:]
        floats, block = ir.VectorType(FLOAT, self.vector_size), [INDEX(0)]
        bias = code.at(scale, floats, n_vectors)
        with code.repeat(block, until=n_panels):
            first_panel = block[0]
            block[0] = end_panel = code.minimum(code.add(first_panel, panels_at_once), n_panels)
            with code.loop(INDEX(0), n_tiles) as tile, code.loop(first_panel, end_panel) as panel:
                sums = self._write_sums(code, inputs, tile, panels, panel, sizes)
                rows = code.group_members(tile, TILE_ROWS, n_rows)
                vectors = code.group_members(panel, self.panel_vectors, n_vectors)
                for row, row_sums in zip(rows, sums, strict=True):
                    row_scale = code.broadcast(code.read(row_scales, FLOAT, row), self.vector_size)
                    row_output = code.at(output, floats, code.mul(row, n_vectors))
                    for vector, integers in zip(vectors, row_sums, strict=True):
                        y = code.sitofp(integers, floats)
                        y = code.fmul(code.fmul(y, code.read(scale, floats, vector)), row_scale)
                        code.write(
                            row_output, vector, code.fadd(y, code.read(bias, floats, vector))
                        )
        code.ret_void()


def _write_quantize(module: Any) -> None:
    """Write the function that rounds each row to bytes on its own scale, with 128 for 0."""
    code = Builder(module, "quantize", n_pointers=3, n_integers=2)
    x, levels, row_scales, n_rows, n_vectors = code.function.args
    size = _QUANTIZED_AT_ONCE
    floats, ints, bytes_ = (ir.VectorType(kind, size) for kind in (FLOAT, INT32, INT8))
    with code.loop(INDEX(0), n_rows) as row:
        first = code.mul(row, n_vectors)
        end = code.add(first, n_vectors)
        # Without its sign, a float's bits sort as an integer does, and NaN comes last.
        largest = [code.bitcast(floats(1e-20), ints)]
        with code.loop(first, end, largest) as index:
            magnitudes = code.and_(code.read(x, ints, index), ints(2**31 - 1))
            largest[0] = code.intrinsic(f"smax.v{size}i32", ints, largest[0], magnitudes)
        top = code.intrinsic(f"vector.reduce.smax.v{size}i32", INT32, largest[0])
        row_scale = code.fmul(code.bitcast(top, FLOAT), FLOAT(1 / 127))
        code.write(row_scales, row, row_scale)
        divisor = code.broadcast(row_scale, size)
        with code.loop(first, end) as index:
            # Floats from 2²³ to 2²⁴ are whole numbers, so this sum has the level in its last byte.
            scaled = code.fdiv(code.read(x, floats, index), divisor)
            rounded = code.bitcast(code.fadd(scaled, floats(2.0**23 + 128)), ints)
            code.write(levels, index, code.trunc(rounded, bytes_))
    code.ret_void()


def aligned_array(shape: tuple[int, ...], dtype: type[np.generic]) -> Array:
    """Return an unset array that starts at a cache line, so that no SIMD vector straddles two."""
    n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(n_bytes + _CACHE_LINE_BYTES, np.uint8)
    return np.ndarray(shape, dtype, memory, offset=-memory.ctypes.data % _CACHE_LINE_BYTES)
