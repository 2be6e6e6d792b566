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
from shiftalign.runtime.simd import VECTOR_SIZE, broadcast, load, maximum, store

SIZE_STEP = 2 * VECTOR_SIZE
"""The width of a head must be a multiple of this."""

_Matrix = tuple[Array, int, int]


def attend(queries: Tensor, keys_values: Tensor, bias: Array, n_heads: int, width: int) -> Tensor:
    """Return the output of all heads, as [sentences * queries, width].

    Args:
        queries: A [sentences * queries, columns] tensor whose first `width` columns are queries.
        keys_values: A tensor whose last columns are keys and then values. It may be `queries`.
        bias: What `score_bias` returned for the batch.
        n_heads: The number of heads.
        width: The width of all heads together.
    """
    return _Attention.apply(queries, keys_values, bias, n_heads, width)


def score_bias(is_visible: Array) -> Array:
    """Turn a [sentences, queries, keys] mask of what a query may see into a bias for `attend`."""
    padding = (0, 0), (0, 0), (0, -is_visible.shape[1] % SIZE_STEP)
    bias = np.where(is_visible.transpose(0, 2, 1), np.float32(0), np.float32(MASKED))
    return np.ascontiguousarray(np.pad(bias, padding))


class _Attention(torch.autograd.Function):
    """Multi-head attention, whose forward and backward passes are one kernel each."""

    @staticmethod
    def forward(
        context: Any, queries: Tensor, keys_values: Tensor, bias: Array, n_heads: int, width: int
    ) -> Tensor:
        """Return the heads' outputs, and keep their attention weights for the gradients."""
        n_sentences, n_keys, n_padded_queries = bias.shape
        weights = queries.new_empty(n_sentences, n_heads, n_keys, n_padded_queries).numpy()
        outputs = queries.new_empty(len(queries), width)
        transposed = np.zeros((width // n_heads, n_padded_queries), np.float32)
        context.is_self_attention = queries is keys_values
        context.arrays = queries.detach().numpy(), keys_values.detach().numpy(), weights, transposed
        _forward(*context.arrays, bias, outputs.numpy())
        return outputs

    @staticmethod
    def backward(context: Any, *output_gradients: Tensor) -> tuple[Tensor | None, ...]:
        """Return the gradients of the queries and of the keys and values, or one for them all."""
        queries, keys_values, weights, _ = context.arrays
        gradient, is_self_attention = output_gradients[0].contiguous(), context.is_self_attention
        for_queries = gradient.new_empty(queries.shape)
        for_keys_values = (
            for_queries if is_self_attention else gradient.new_empty(keys_values.shape)
        )
        gradients = gradient.numpy(), for_queries.numpy(), for_keys_values.numpy()
        _backward(*context.arrays, np.empty_like(weights[0, 0]), *gradients)
        return for_queries, None if is_self_attention else for_keys_values, None, None, None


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
    has the number of rows of `left`, of its columns, and of the columns of `right`.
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
    values = matrix[0].flat
    for row in range(n_rows):
        for column in range(len(transposed)):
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
    weights: Array,
    transposed: Array,
    bias: Array,
    outputs: Array,
) -> None:
    """Write each head's attention weights and its output. `transposed` is room to work in."""
    n_sentences, n_heads, n_keys, n_padded = weights.shape
    n_queries, width, head_width = len(queries) // n_sentences, outputs.shape[1], len(transposed)
    scale, size = np.float32(1 / math.sqrt(head_width)), n_keys * n_padded
    for sentence in range(n_sentences):
        for head in range(n_heads):
            row, column = sentence * n_queries, head * head_width
            value_column = keys_values.shape[1] - width + column
            keys = _head(keys_values, sentence * n_keys, value_column - width)
            start = (sentence * n_heads + head) * size
            query_columns = _transpose(_head(queries, row, column), n_queries, transposed)
            sizes = n_keys, head_width, n_padded
            _multiply(keys, 1, query_columns, (weights, start, n_padded), sizes)
            for first in range(start, start + n_queries, VECTOR_SIZE):
                highest, total = broadcast(MASKED), broadcast(0)
                for offset in range(first, start + size, n_padded):
                    masks = load(bias, sentence * size + offset - start)
                    scores = load(weights, offset) * scale + masks
                    store(weights, offset, scores)
                    highest = maximum(highest, scores)
                for offset in range(first, start + size, n_padded):
                    powers = _exp(load(weights, offset) - highest)
                    store(weights, offset, powers)
                    total += powers
                inverse = broadcast(1) / total
                for offset in range(first, start + size, n_padded):
                    store(weights, offset, load(weights, offset) * inverse)
            values = _head(keys_values, sentence * n_keys, value_column)
            sizes = n_queries, n_keys, head_width
            _multiply((weights, start, 1), n_padded, values, _head(outputs, row, column), sizes)


@kernel
def _backward(
    queries: Array,
    keys_values: Array,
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
    n_sentences, n_heads, n_keys, n_padded = weights.shape
    n_queries, width = len(queries) // n_sentences, for_outputs.shape[1]
    head_width = len(transposed)
    scale, size = np.float32(1 / math.sqrt(head_width)), n_keys * n_padded
    for sentence in range(n_sentences):
        for head in range(n_heads):
            row, key_row, column = sentence * n_queries, sentence * n_keys, head * head_width
            value_column = keys_values.shape[1] - width + column
            key_column, start = value_column - width, (sentence * n_heads + head) * size
            gradient, by_key = _head(for_outputs, row, column), _head(for_scores, 0, 0)
            values = _head(keys_values, key_row, value_column)
            gradient_columns = _transpose(gradient, n_queries, transposed)
            _multiply(values, 1, gradient_columns, by_key, (n_keys, head_width, n_padded))
            for first in range(0, n_queries, VECTOR_SIZE):
                mean = broadcast(0)
                for offset in range(first, size, n_padded):
                    mean += load(weights, start + offset) * load(for_scores, offset)
                for offset in range(first, size, n_padded):
                    centred = (load(for_scores, offset) - mean) * scale
                    store(for_scores, offset, centred * load(weights, start + offset))
            sizes = n_keys, n_queries, head_width
            result = _head(for_keys_values, key_row, value_column)
            _multiply((weights, start, n_padded), 1, gradient, result, sizes)
            result = _head(for_keys_values, key_row, key_column)
            _multiply(by_key, 1, _head(queries, row, column), result, sizes)
            keys, result = _head(keys_values, key_row, key_column), _head(for_queries, row, column)
            _multiply((for_scores, 0, 1), n_padded, keys, result, (n_queries, n_keys, head_width))
