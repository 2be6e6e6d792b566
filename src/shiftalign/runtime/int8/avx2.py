"""An exact int8 product for AVX2, which multiplies half as often as the usual one.

AVX2 multiplies bytes into 16-bit sums of two. The usual code widens each of those to 32 bits, which
takes a second multiplication. This code adds up a *run* of steps in 16 bits, and widens only their
total. Weights lie within ±64, so a total cannot overflow while the magnitudes of its inputs add up
to less than 512. A run ends just before they would not, which is after some twenty steps in LaBSE.

The instruction wants one unsigned factor, so 64 is added to every weight. Each total starts at -64
times the sum of its inputs, which cancels that. It may wrap around on the way, which does no harm.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir

from shiftalign.runtime.int8.builder import BIT, INDEX, INT8, INT16, INT32, Builder
from shiftalign.runtime.int8.product import TILE_ROWS, Product, aligned_array
from shiftalign.runtime.ops import Array

_MAX_WEIGHT = 64
_MAX_RUN_MAGNITUDE = (2**15 - 1) // _MAX_WEIGHT
_BYTES, _SHORTS, _INTS = ir.VectorType(INT8, 32), ir.VectorType(INT16, 16), ir.VectorType(INT32, 8)
_RUN_END = INDEX(3)  # The last quarter of a run's vector holds the step before which it stops.


class Avx2Product(Product):
    """Multiplies with AVX2. A tile and a panel fill twelve of its sixteen registers.

    The inputs are encoded as [tiles, 2, steps] vectors, with four bytes for each row. First comes a
    vector of signed inputs for each step, and then a vector of starting totals for each run.
    """

    features = ("avx2",)
    vector_size, panel_vectors = 8, 2

    def _encode_weights(self, weight: Array) -> Array | None:
        """Return the weights plus 64, or None if any is too large for this method."""
        unsigned = weight.view(np.uint8) + np.uint8(_MAX_WEIGHT)
        return unsigned if unsigned.max() <= 2 * _MAX_WEIGHT else None

    def _encode_inputs(self, levels: Array, sizes: tuple[int, int, int]) -> Array:
        """Return each tile's steps and runs."""
        _, n_tiles, n_steps = sizes
        tiles = aligned_array((n_tiles, 2, n_steps, self.vector_size), np.uint32)
        self._call("split_into_runs", levels, tiles, *sizes)
        return tiles

    def _write_functions(self, module: Any) -> None:
        """Write the usual functions, and the one that encodes the inputs."""
        super()._write_functions(module)
        _write_split_into_runs(module)

    def _write_sums(
        self, code: Builder, inputs: Any, tile: Any, panels: Any, panel: Any, sizes: Sequence[Any]
    ) -> list[list[Any]]:
        """Write the product of a tile and a panel, and return its vectors of int32 for each row."""
        n_steps, panel_step = sizes[2], ir.ArrayType(_BYTES, self.panel_vectors)
        steps, runs = _steps_and_runs(code, inputs, tile, n_steps)
        panel_steps = code.at(panels, panel_step, code.mul(panel, n_steps))
        cells = [(row, vector) for row in range(TILE_ROWS) for vector in range(self.panel_vectors)]
        with code.goto_entry_block():  # No registers are left for the 32-bit sums.
            sums = {cell: code.alloca(_INTS) for cell in cells}
        for pointer in sums.values():
            code.store(_INTS(0), pointer)
        position = [INDEX(0), INDEX(0)]
        with code.repeat(position, until=n_steps):
            first_step, run_number = position
            run = code.at(runs, _SHORTS, run_number)
            end_step = code.read(run, INDEX, _RUN_END)
            totals = [code.bitcast(_read_row(code, run, row), _SHORTS) for row, _ in cells]
            with code.loop(first_step, end_step, totals) as step:
                step_inputs = code.at(steps, _BYTES, step)
                step_weights = code.at(panel_steps, panel_step, step)
                for index, (row, vector) in enumerate(cells):
                    weights = code.read(step_weights, _BYTES, INDEX(vector))
                    products = _multiply_bytes(code, weights, _read_row(code, step_inputs, row))
                    totals[index] = code.add(totals[index], products)
            for pointer, total in zip(sums.values(), totals, strict=True):
                widened = code.intrinsic("x86.avx2.pmadd.wd", _INTS, total, _SHORTS(1))
                code.store(code.add(code.load(pointer), widened), pointer)
            position[:] = end_step, code.add(run_number, INDEX(1))
        vectors = range(self.panel_vectors)
        return [[code.load(sums[row, vector]) for vector in vectors] for row in range(TILE_ROWS)]


def _write_split_into_runs(module: Any) -> None:
    """Write the function that turns rows of bytes, in which 128 means 0, into steps and runs."""
    code = Builder(module, "split_into_runs", n_pointers=2, n_integers=3)
    levels, tiles, n_rows, n_tiles, n_steps = code.function.args
    with code.loop(INDEX(0), n_tiles) as tile:
        row_starts = [code.mul(row, n_steps) for row in code.group_members(tile, TILE_ROWS, n_rows)]
        steps, runs = _steps_and_runs(code, tiles, tile, n_steps)
        carried = [INDEX(0), _SHORTS(0), _SHORTS(0)]
        with code.loop(INDEX(0), n_steps, carried) as step:
            run, run_magnitudes, first_totals = carried
            inputs = code.bitcast(_BYTES(128), _INTS)
            for row, row_start in enumerate(row_starts):
                four_inputs = code.read(levels, INT32, code.add(row_start, step))
                inputs = code.insert_element(inputs, four_inputs, INT32(row))
            inputs = code.sub(code.bitcast(inputs, _BYTES), _BYTES(128))
            code.write(steps, step, inputs)

            absolute = code.intrinsic("abs.v32i8", _BYTES, inputs, BIT(0))
            magnitudes = _multiply_bytes(code, absolute, _BYTES(1))
            run_magnitudes = code.add(run_magnitudes, magnitudes)
            overflows = code.icmp_signed(">", run_magnitudes, _SHORTS(_MAX_RUN_MAGNITUDE))
            is_new_run = code.icmp_unsigned("!=", code.bitcast(overflows, INT16), INT16(0))
            run = code.add(run, code.zext(is_new_run, INDEX))
            first_totals = code.sub(
                code.select(is_new_run, _SHORTS(0), first_totals),
                _multiply_bytes(code, _BYTES(_MAX_WEIGHT), inputs),
            )
            code.write(runs, run, first_totals)
            code.write(code.at(runs, _SHORTS, run), _RUN_END, code.add(step, INDEX(1)))
            carried[:] = run, code.select(is_new_run, magnitudes, run_magnitudes), first_totals
    code.ret_void()


def _steps_and_runs(code: Builder, tiles: Any, tile: Any, n_steps: Any) -> tuple[Any, Any]:
    """Return pointers to the first step and the first run of one tile."""
    steps = code.at(tiles, _BYTES, code.mul(code.mul(tile, n_steps), INDEX(2)))
    return steps, code.at(steps, _BYTES, n_steps)


def _read_row(code: Builder, vector: Any, row: int) -> Any:
    """Return a vector of copies of the four bytes that a step or a run has for one row."""
    return code.broadcast(code.read(vector, INT32, INDEX(row)), _INTS.count)


def _multiply_bytes(code: Builder, unsigned: Any, signed: Any) -> Any:
    """Multiply two vectors of bytes, and return the 16-bit sum of each two products."""
    factors = code.bitcast(unsigned, _BYTES), code.bitcast(signed, _BYTES)
    return code.intrinsic("x86.avx2.pmadd.ub.sw", _SHORTS, *factors)
