"""Compute attention and its gradients on a CPU, one head of one sentence at a time.

torch's kernels are made for long sequences. For sentences, they spend most of their time on
copies and on setting up tiny matrix products.

A matrix is passed as a tuple: its array, the offset of its first element, and the step from one
row to the next. Attention weights are kept as [key, query], so that a softmax runs down a column
and one SIMD vector serves eight queries.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from shiftalign.runtime.kernels import kernel, subroutine
from shiftalign.runtime.ops import MASKED, Array
from shiftalign.runtime.simd import VECTOR_SIZE, broadcast, load, maximum, store, transpose_tile

SIZE_STEP = 2 * VECTOR_SIZE
"""The width of a head must be a multiple of this."""

_Matrix = tuple[Array, int, int]


def attend(
    queries: Tensor, keys_values: Tensor, starts: Array, shape: tuple[int, int], *, causal: bool
) -> Tensor:
    """Return the output of all heads, as [subwords, width].

    Args:
        queries: A packed [subwords, columns] tensor, whose first columns are the queries.
        keys_values: A packed tensor whose last columns are keys and values. It may be `queries`.
        starts: Each sentence's first row in those two, and their ends, as [sentences + 1, 2].
        shape: The number of heads, and the width of one.
        causal: Whether a query sees no key that comes after it.
    """
    return _Attention.apply(queries, keys_values, starts, shape, causal)


class _Attention(torch.autograd.Function):
    """Multi-head attention, whose forward and backward passes are one kernel each."""

    @staticmethod
    def forward(
        context: Any,
        queries: Tensor,
        keys_values: Tensor,
        starts: Array,
        shape: tuple[int, int],
        causal: bool,
    ) -> Tensor:
        """Return the heads' outputs, and keep their attention weights for the gradients."""
        (n_heads, head_width), (n_queries, n_keys) = shape, np.diff(starts, axis=0).max(0).tolist()
        n_padded = n_queries + -n_queries % SIZE_STEP
        bias = np.tri(n_keys, n_padded, -1, np.float32) * np.float32(MASKED if causal else 0)
        weights = queries.new_empty(len(starts) - 1, n_heads, n_keys, n_padded).numpy()
        outputs = queries.new_empty(len(queries), n_heads * head_width)
        transposed = queries.new_zeros(head_width, n_padded).numpy()
        context.is_self_attention = queries is keys_values
        inputs = queries.detach().numpy(), keys_values.detach().numpy(), starts
        context.arrays = *inputs, weights, transposed
        _forward(*inputs, weights, transposed, bias, outputs.numpy())
        return outputs

    @staticmethod
    def backward(context: Any, *output_gradients: Tensor) -> tuple[Tensor | None, ...]:
        """Return the gradients of the queries and of the keys and values, or one for them all."""
        queries, keys_values, starts, weights, transposed = context.arrays
        gradient = output_gradients[0].contiguous()
        for_queries = gradient.new_empty(queries.shape)
        for_keys = for_queries
        if not context.is_self_attention:
            for_keys = gradient.new_empty(keys_values.shape)
        for_scores = gradient.new_empty(weights.shape[2:])
        gradients = (x.numpy() for x in (for_scores, gradient, for_queries, for_keys))
        _backward(queries, keys_values, starts, weights, transposed, *gradients)
        return for_queries, None if context.is_self_attention else for_keys, None, None, None


@subroutine
def _add_to_row(sums: Any, factor: float, vectors: Any) -> Any:
    """Add two vectors, times a number, to the two vectors of sums that make up a row of a tile."""
    return sums[0] + vectors[0] * factor, sums[1] + vectors[1] * factor


@subroutine
def _multiply(
    left: _Matrix, column_step: int, right: _Matrix, result: _Matrix, sizes: tuple[int, int, int]
) -> None:
    """Write the product of two matrices, in tiles of four rows and two vectors.

    `column_step` is the step between the columns of `left`, so that it can be a transpose. `sizes`
    has the number of rows of `left`, of its columns, and of the columns of `right`. The last is
    rounded up to whole tiles, for which `right` and `result` must have room.
    """
    n_rows, n_terms, n_columns = sizes
    factors, zeros = left[0].flat, broadcast(0)
    for top in range(0, n_rows, 4):
        last = min(3, n_rows - 1 - top)  # A tile repeats the last row to fill itself up.
        row1, row2, row3 = min(1, last) * left[2], min(2, last) * left[2], last * left[2]
        for column in range(0, n_columns, SIZE_STEP):
            sums0 = sums1 = sums2 = sums3 = zeros, zeros
            for k in range(n_terms):
                row0 = left[1] + top * left[2] + k * column_step
                offset = right[1] + k * right[2] + column
                vectors = load(right[0], offset), load(right[0], offset + VECTOR_SIZE)
                sums0 = _add_to_row(sums0, factors[row0], vectors)
                sums1 = _add_to_row(sums1, factors[row0 + row1], vectors)
                sums2 = _add_to_row(sums2, factors[row0 + row2], vectors)
                sums3 = _add_to_row(sums3, factors[row0 + row3], vectors)
            tile = sums0, sums1, sums2, sums3
            for index in range(4):
                offset = result[1] + (top + min(index, last)) * result[2] + column
                store(result[0], offset, tile[index][0])
                store(result[0], offset + VECTOR_SIZE, tile[index][1])


@subroutine
def _head(array: Array, row: int, column: int) -> _Matrix:
    """Return the matrix that starts at this row and column of an array."""
    return array, row * array.shape[1] + column, array.shape[1]


@subroutine
def _transpose(matrix: _Matrix, n_rows: int, transposed: Array) -> _Matrix:
    """Copy the first rows of a matrix into the columns of an array, and return that as a matrix."""
    values, (head_width, n_padded) = matrix[0].flat, transposed.shape
    n_in_tiles = n_rows - n_rows % VECTOR_SIZE
    for row in range(0, n_in_tiles, VECTOR_SIZE):
        for column in range(0, head_width, VECTOR_SIZE):
            tile = matrix[0][matrix[1] // matrix[2] + row, matrix[1] % matrix[2] + column :]
            transpose_tile(tile, matrix[2], transposed[column, row:], n_padded)
    for row in range(n_in_tiles, n_rows):
        for column in range(head_width):
            transposed[column, row] = values[matrix[1] + row * matrix[2] + column]
    return _head(transposed, 0, 0)


@subroutine
def _exp(x: Any) -> Any:
    """Return exp(x) for a vector that is at most 0, as the 32nd power of a Taylor series."""
    x, result = maximum(x, -32) * (1 / 32), broadcast(1)
    for order in range(7, 0, -1):
        result = result * (x * (1 / order)) + 1
    for _ in range(5):
        result = result * result
    return result


@kernel
def _forward(
    queries: Array,
    keys_values: Array,
    starts: Array,
    weights: Array,
    transposed: Array,
    bias: Array,
    outputs: Array,
) -> None:
    """Write each head's attention weights and its output. `transposed` is room to work in."""
    n_sentences, n_heads, max_keys, n_padded = weights.shape
    width, head_width = outputs.shape[1], len(transposed)
    scale = np.float32(1 / math.sqrt(head_width))
    for sentence in range(n_sentences):
        row, key_row = starts[sentence, 0], starts[sentence, 1]
        n_queries, n_keys = starts[sentence + 1, 0] - row, starts[sentence + 1, 1] - key_row
        for head in range(n_heads):
            column, start = head * head_width, (sentence * n_heads + head) * max_keys * n_padded
            value_column = keys_values.shape[1] - width + column
            keys = _head(keys_values, key_row, value_column - width)
            query_columns = _transpose(_head(queries, row, column), n_queries, transposed)
            sizes = n_keys, head_width, n_queries
            _multiply(keys, 1, query_columns, (weights, start, n_padded), sizes)
            for query in range(0, n_queries, VECTOR_SIZE):
                highest, total, first = broadcast(MASKED), broadcast(0), start + query
                for key in range(n_keys):
                    scores = load(weights, first + key * n_padded) * scale
                    scores += load(bias, query + key * n_padded)
                    store(weights, first + key * n_padded, scores)
                    highest = maximum(highest, scores)
                for key in range(n_keys):
                    powers = _exp(load(weights, first + key * n_padded) - highest)
                    store(weights, first + key * n_padded, powers)
                    total += powers
                inverse = broadcast(1) / total
                for key in range(n_keys):
                    offset = first + key * n_padded
                    store(weights, offset, load(weights, offset) * inverse)
            values, sizes = (
                _head(keys_values, key_row, value_column),
                (n_queries, n_keys, head_width),
            )
            _multiply((weights, start, 1), n_padded, values, _head(outputs, row, column), sizes)


@kernel
def _backward(
    queries: Array,
    keys_values: Array,
    starts: Array,
    weights: Array,
    transposed: Array,
    for_scores: Array,
    for_outputs: Array,
    for_queries: Array,
    for_keys_values: Array,
) -> None:
    """Write the gradients for the queries, keys and values, given those for the outputs.

    `transposed` and `for_scores` are room to work in.
    """
    n_sentences, n_heads, max_keys, n_padded = weights.shape
    width, head_width = for_outputs.shape[1], len(transposed)
    scale = np.float32(1 / math.sqrt(head_width))
    for sentence in range(n_sentences):
        row, key_row = starts[sentence, 0], starts[sentence, 1]
        n_queries, n_keys = starts[sentence + 1, 0] - row, starts[sentence + 1, 1] - key_row
        for head in range(n_heads):
            column, start = head * head_width, (sentence * n_heads + head) * max_keys * n_padded
            value_column = keys_values.shape[1] - width + column
            key_column = value_column - width
            gradient, by_key = _head(for_outputs, row, column), _head(for_scores, 0, 0)
            values = _head(keys_values, key_row, value_column)
            gradient_columns = _transpose(gradient, n_queries, transposed)
            _multiply(values, 1, gradient_columns, by_key, (n_keys, head_width, n_queries))
            for query in range(0, n_queries, VECTOR_SIZE):
                mean = broadcast(0)
                for key in range(n_keys):
                    offset = query + key * n_padded
                    mean += load(weights, start + offset) * load(for_scores, offset)
                for key in range(n_keys):
                    offset = query + key * n_padded
                    centred = (load(for_scores, offset) - mean) * scale
                    store(for_scores, offset, centred * load(weights, start + offset))
            sizes = n_keys, n_queries, head_width
            result = _head(for_keys_values, key_row, value_column)
            _multiply((weights, start, n_padded), 1, gradient, result, sizes)
            result = _head(for_keys_values, key_row, key_column)
            _multiply(by_key, 1, _head(queries, row, column), result, sizes)
            keys, result = _head(keys_values, key_row, key_column), _head(for_queries, row, column)
            _multiply((for_scores, 0, 1), n_padded, keys, result, (n_queries, n_keys, head_width))
