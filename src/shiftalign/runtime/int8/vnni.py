"""An int8 product for AVX-512 with VNNI, where one instruction multiplies and adds a whole step.

ONNX Runtime has that instruction too. What this code saves is its other passes over the inputs and
the outputs: to find each row's range, to copy the rows, to scale them and to add the bias.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir

from shiftalign.runtime.int8.builder import INDEX, INT32, Builder
from shiftalign.runtime.int8.product import TILE_ROWS, Product
from shiftalign.runtime.ops import Array

_INTS = ir.VectorType(INT32, 16)


class VnniProduct(Product):
    """Multiplies with AVX-512 VNNI. A tile and a panel fill 24 of its 32 registers."""

    features: tuple[str, ...] = ("avx512f", "avx512bw", "avx512vnni")
    vector_size, panel_vectors = 16, 4

    def _encode_weights(self, weight: Array) -> Array:
        """Put before each output's weights the int32 that cancels the 128 in every input."""
        first_sums = weight.sum(1, np.int32, keepdims=True) * np.int32(-128)
        return np.concatenate([first_sums.view(np.int8), weight], 1)

    def _write_sums(
        self, code: Builder, inputs: Any, tile: Any, panels: Any, panel: Any, sizes: Sequence[Any]
    ) -> list[list[Any]]:
        """Write the product of a tile and a panel, and return its vectors of int32 for each row."""
        (n_rows, _, n_steps), width = sizes, self.panel_vectors
        rows = code.group_members(tile, TILE_ROWS, n_rows)
        row_inputs = [code.at(inputs, INT32, code.mul(row, n_steps)) for row in rows]
        panel_step = ir.ArrayType(_INTS, width)
        first_sums = code.at(panels, panel_step, code.mul(panel, code.add(n_steps, INDEX(1))))
        sums = [code.read(first_sums, _INTS, INDEX(vector)) for vector in range(width)] * TILE_ROWS
        with code.loop(INDEX(0), n_steps, sums) as step:
            step_weights = code.at(first_sums, panel_step, code.add(step, INDEX(1)))
            weights = [code.read(step_weights, _INTS, INDEX(vector)) for vector in range(width)]
            for row, pointer in enumerate(row_inputs):
                step_inputs = code.broadcast(code.read(pointer, INT32, step), self.vector_size)
                for index, vector in enumerate(weights, row * width):
                    sums[index] = self._add_products(code, sums[index], step_inputs, vector)
        return [sums[row * width : (row + 1) * width] for row in range(TILE_ROWS)]

    def _add_products(self, code: Builder, sums: Any, unsigned: Any, signed: Any) -> Any:
        """Add to each 32-bit sum the products of the four bytes that each factor has there."""
        return code.intrinsic("x86.avx512.vpdpbusd.512", _INTS, sums, unsigned, signed)
