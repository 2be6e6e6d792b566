"""Multiply float32 matrices in 16-bit integers, which x86 processors do at up to twice the speed.

Each row of the left factor and each column of the right one is scaled to a norm just under 2¹⁵,
and rounded. By the Cauchy-Schwarz inequality their dot product then fits in 32 bits. The error is
about a tenth of bfloat16's.

The processor's instruction (pmaddwd) works on *pairs*: two int16 in 32 bits. Here element k of a
row or column is paired with the one that is half its length further on. Pairs and their sums are
kept in float32 arrays and vectors, whose bits are only copied.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from shiftalign.runtime.kernels import kernel, subroutine
from shiftalign.runtime.ops import Array
from shiftalign.runtime.simd import (
    VECTOR_SIZE,
    make_loader,
    square_root,
    store,
    sum_elements,
    transpose_tile,
)
from shiftalign.training.loop import muon

# What numba compiles for, which is this processor unless NUMBA_CPU_NAME says otherwise.
_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
IS_FAST = "+avx2" in _FEATURES
"""Whether this processor multiplies int16 faster than float32."""
HAS_BFLOAT16 = "+avx512bf16" in _FEATURES or "+bf16" in _FEATURES
"""Whether this processor has instructions for products in bfloat16, which may be faster still."""
SIZE_STEP = 32
"""The number of columns of every matrix must be a multiple of this."""

_VECTOR = 16 if "+avx512bw" in _FEATURES else 8
_PANEL = 2 * _VECTOR  # The product is computed in tiles of four rows and this many columns.
_BLOCK_ROWS = 32  # So many rows of the left factor stay in the cache while the panels pass by.
_NORM = np.float32(32000)
_TINY = np.float32(1e-30)  # Keeps a norm of zero from being divided by.
_ZEROS = np.zeros(_VECTOR, np.float32)
_load = make_loader(_VECTOR)


class Quantised(NamedTuple):
    """The rows or the columns of a matrix as pairs of int16, with the scale of each."""

    pairs: Array
    """Rows are [row, pair, 1], and columns are in panels, as [panel, pair, column of the panel]."""
    scales: Array


def quantise_rows(matrix: Array) -> Quantised:
    """Quantise the rows of a contiguous matrix, to be the left factor of a product."""
    n_rows, n_columns = matrix.shape
    rows = Quantised(_empty(n_rows, n_columns // 2, 1), _empty(n_rows))
    _quantise_rows(matrix, rows)
    return rows


def quantise_columns(matrix: Array) -> Quantised:
    """Quantise the columns of a contiguous matrix, to be either factor of a product."""
    n_rows, n_columns = matrix.shape
    columns = Quantised(_empty(n_columns // _PANEL, (n_rows + 1) // 2, _PANEL), _empty(n_columns))
    _quantise_columns(matrix, columns)
    return columns


def as_columns(rows: Quantised) -> Quantised:
    """Rearrange the quantised rows of a matrix into the quantised columns of its transpose."""
    panels = rows.pairs.reshape(-1, _PANEL, rows.pairs.shape[1]).transpose(0, 2, 1)
    columns = Quantised(_empty(*panels.shape), rows.scales)
    columns.pairs[:] = panels
    return columns


def dot_products(left: Quantised, columns: Quantised, bias: Array | None = None) -> Array:
    """Return the dot product of each row or column in `left` with each column, plus its bias."""
    result = _empty(len(left.scales), len(columns.scales))
    bias = np.zeros_like(columns.scales) if bias is None else bias
    _multiply(left, columns, bias, result, False)
    return result


def orthogonalise(matrices: torch.Tensor) -> torch.Tensor:
    """Do what `muon.orthogonalise` does, in int16 if the sizes suit it and torch has one thread."""
    _, n_short, n_long = matrices.shape
    if n_short % SIZE_STEP or n_long % SIZE_STEP or torch.get_num_threads() > 1:
        return muon.orthogonalise(matrices)
    tall = muon.normalise(matrices).mT.contiguous()
    blank, blank_square = np.zeros((n_long, n_short), np.float32), np.eye(n_short, dtype=np.float32)
    quantised = quantise_rows(blank), quantise_columns(blank), quantise_columns(blank_square)
    squares = _empty(n_short, n_short), _empty(n_short, n_short)
    for matrix in tall.numpy():
        for _ in range(muon.N_STEPS):
            _newton_schulz_step(matrix, muon.COEFFICIENTS, *quantised, *squares, blank[0])
    return tall.mT


def _empty(*shape: int) -> Array:
    """Return an uninitialised float32 array that starts on a cache line, as torch's arrays do."""
    return torch.empty(shape, dtype=torch.float32).numpy()


@intrinsic
def _round_to_pairs(_typing: Any, first: Any, second: Any) -> Any:
    """Round two SIMD vectors to int16, and return them as one vector of pairs."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        """Emit the rounding, and put the second numbers in the upper 16 bits."""
        floats, integers = arguments[0].type, ir.VectorType(ir.IntType(32), _VECTOR)
        # Adding 1.5 · 2²³ leaves the rounded number in the lowest bits of a float32.
        low, high = (
            builder.bitcast(builder.fadd(x, floats([1.5 * 2**23] * _VECTOR)), integers)
            for x in arguments
        )
        low = builder.and_(low, integers([0xFFFF] * _VECTOR))
        high = builder.shl(high, integers([16] * _VECTOR))
        return builder.bitcast(builder.or_(low, high), floats)

    return first(first, second), emit


@intrinsic
def _add_products(_typing: Any, sums: Any, pair: Any, pairs: Any) -> Any:
    """Add to a vector of int32 sums the dot product of one pair with each of a vector of pairs."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        """Emit pmaddwd and an addition, which LLVM fuses if the processor has VNNI."""
        sums_value, pair_value, pairs_value = arguments
        floats, integers = sums_value.type, ir.VectorType(ir.IntType(32), _VECTOR)
        halves = ir.VectorType(ir.IntType(16), 2 * _VECTOR)
        copies = builder.insert_element(floats(None), pair_value, ir.IntType(32)(0))
        copies = builder.shuffle_vector(copies, copies, integers(None))
        name = "llvm.x86.avx2.pmadd.wd" if _VECTOR == 8 else "llvm.x86.avx512.pmaddw.d.512"
        pmaddwd = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(integers, [halves, halves]), name
        )
        products = builder.call(
            pmaddwd, [builder.bitcast(x, halves) for x in (copies, pairs_value)]
        )
        return builder.bitcast(builder.add(builder.bitcast(sums_value, integers), products), floats)

    return sums(sums, types.float32, pairs), emit


@intrinsic
def _to_floats(_typing: Any, sums: Any) -> Any:
    """Convert a SIMD vector of int32 sums to float32."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        """Emit the conversion."""
        integers = builder.bitcast(arguments[0], ir.VectorType(ir.IntType(32), _VECTOR))
        return builder.sitofp(integers, arguments[0].type)

    return sums(sums), emit


@kernel
def _quantise_rows(matrix: Array, rows: Quantised) -> None:
    """Write the pairs and the scale of each row of a matrix."""
    (n_rows, n_columns), (pairs, scales) = matrix.shape, rows
    half = n_columns // 2
    for row in range(n_rows):
        start, squares = row * n_columns, _load(_ZEROS, 0)
        for k in range(0, half, _VECTOR):
            first, second = _load(matrix, start + k), _load(matrix, start + half + k)
            squares += first * first + second * second
        scales[row] = np.sqrt(sum_elements(squares) + _TINY) / _NORM
        factor = np.float32(1) / scales[row]
        for k in range(0, half, _VECTOR):
            first, second = _load(matrix, start + k), _load(matrix, start + half + k)
            store(pairs, row * half + k, _round_to_pairs(first * factor, second * factor))


@kernel
def _quantise_columns(matrix: Array, columns: Quantised) -> None:
    """Write the pairs and the scale of each column of a matrix. An odd row is paired with zeros."""
    (n_rows, n_columns), (pairs, scales) = matrix.shape, columns
    half, zeros = pairs.shape[1], _load(_ZEROS, 0)
    for column in range(0, n_columns, _VECTOR):
        store(scales, column, zeros + _TINY)
    for row in range(n_rows):
        for column in range(0, n_columns, _VECTOR):
            values = _load(matrix, row * n_columns + column)
            store(scales, column, _load(scales, column) + values * values)
    for column in range(0, n_columns, _VECTOR):  # For now, `scales` holds their inverses.
        store(scales, column, (zeros + _NORM) / square_root(_load(scales, column)))
    for row in range(half):
        for panel in range(len(pairs)):
            for offset in range(0, _PANEL, _VECTOR):
                column = panel * _PANEL + offset
                factors, second = _load(scales, column), zeros
                first = _load(matrix, row * n_columns + column) * factors
                if row + half < n_rows:
                    second = _load(matrix, (row + half) * n_columns + column) * factors
                store(pairs, (panel * half + row) * _PANEL + offset, _round_to_pairs(first, second))
    for column in range(0, n_columns, _VECTOR):
        store(scales, column, (zeros + np.float32(1)) / _load(scales, column))


@subroutine
def _add_to_row(sums: Any, pair: float, panel_pairs: Any) -> Any:
    """Add one pair's products to the two vectors of sums that make up a row of a tile."""
    return (
        _add_products(sums[0], pair, panel_pairs[0]),
        _add_products(sums[1], pair, panel_pairs[1]),
    )


@kernel
def _multiply(
    left: Quantised, columns: Quantised, bias: Array, result: Array, is_symmetric: bool
) -> None:
    """Write the product of quantised matrices, plus a bias for each column, to `result`.

    Of a result that `is_symmetric`, only the tiles on and above the diagonal are written.
    """
    n_rows, n_columns = result.shape
    (panels, scales), (n_pairs, pair_step) = columns, left.pairs.shape[1:]
    row_step = n_pairs if pair_step == 1 else 1
    left_pairs, zeros = left.pairs.flat, _load(_ZEROS, 0)
    for block in range(0, n_rows, _BLOCK_ROWS):
        for column in range(0, n_columns, _PANEL):
            end = min(block + _BLOCK_ROWS, column + _PANEL if is_symmetric else n_rows)
            for top in range(block, end, 4):
                last = min(3, n_rows - 1 - top)  # A tile repeats the last row to fill itself up.
                row1, row2, row3 = min(1, last) * row_step, min(2, last) * row_step, last * row_step
                place = 0 if pair_step == 1 else top % _PANEL  # Within a panel of `left`.
                start = (top - place) * n_pairs + place
                sums0 = sums1 = sums2 = sums3 = zeros, zeros
                for k in range(n_pairs):
                    row0, offset = start + k * pair_step, column * n_pairs + k * _PANEL
                    panel_pairs = _load(panels, offset), _load(panels, offset + _VECTOR)
                    sums0 = _add_to_row(sums0, left_pairs[row0], panel_pairs)
                    sums1 = _add_to_row(sums1, left_pairs[row0 + row1], panel_pairs)
                    sums2 = _add_to_row(sums2, left_pairs[row0 + row2], panel_pairs)
                    sums3 = _add_to_row(sums3, left_pairs[row0 + row3], panel_pairs)
                tile = sums0, sums1, sums2, sums3
                for index in range(4):
                    row = top + min(index, last)
                    for half in range(2):
                        offset = column + half * _VECTOR
                        values = _to_floats(tile[index][half]) * _load(scales, offset)
                        values = values * left.scales[row] + _load(bias, offset)
                        store(result, row * n_columns + offset, values)


@subroutine
def _mirror(square: Array) -> None:
    """Copy the tiles above the diagonal of a square matrix to their places below it."""
    for row in range(0, len(square), VECTOR_SIZE):
        for column in range(0, row, VECTOR_SIZE):
            transpose_tile(square[column, row:], len(square), square[row, column:], len(square))


@kernel
def _newton_schulz_step(
    matrix: Array,
    coefficients: tuple[float, float, float],
    rows: Quantised,
    columns: Quantised,
    square: Quantised,
    gram: Array,
    polynomial: Array,
    zeros: Array,
) -> None:
    """Replace a tall matrix X by X (a + bG + cG²), where G = XᵀX. The rest is room to work in."""
    a, b, c = coefficients
    _quantise_columns(matrix, columns)
    _multiply(columns, columns, zeros, gram, True)
    _mirror(gram)
    _quantise_columns(gram, square)
    _multiply(square, square, zeros, polynomial, True)
    _mirror(polynomial)
    for offset in range(0, gram.size, _VECTOR):
        store(polynomial, offset, _load(gram, offset) * b + _load(polynomial, offset) * c)
    for index in range(len(gram)):
        polynomial[index, index] += a
    _quantise_rows(matrix, rows)
    _quantise_columns(polynomial, square)
    _multiply(rows, square, zeros, matrix, False)
