"""Arithmetic between networks, on whichever device holds the tensors.

Such code calls only the functions that numpy and torch share, and writes into no tensor, so that
gradients can pass through it.
"""

import sys
from collections.abc import Sequence
from types import ModuleType

import numpy as np
from numpy.typing import DTypeLike

from shiftalign.runtime.ops import Array, Tensor


def library_of(x: Tensor) -> ModuleType:
    """numpy or torch."""
    return np if isinstance(x, np.ndarray) else sys.modules["torch"]


def beside(x: Tensor, array: Array) -> Tensor:
    """The array, as a tensor on the device of `x`."""
    return library_of(x).asarray(array, device=x.device)


def on_host(x: Tensor) -> Array:
    return x if isinstance(x, np.ndarray) else x.detach().cpu().numpy()


def rows(x: Tensor, numbers: Tensor) -> Tensor:
    """`x[numbers]`, by the call that is quickest in each library, backward too."""
    if isinstance(x, np.ndarray):
        return x.take(numbers, axis=0)
    return x.index_select(0, numbers.flatten()).unflatten(0, numbers.shape)


def softmax(x: Tensor, axis: int) -> Tensor:
    if not isinstance(x, np.ndarray):
        return x.softmax(axis)
    weights = np.exp(x - x.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)


def norms(x: Tensor) -> Tensor:
    """Along the last axis. Never quite 0, so that padding can be divided by its own."""
    return (library_of(x).linalg.vecdot(x, x) + 1e-12) ** 0.5


def pad(arrays: Sequence[Array], dtype: DTypeLike = np.float32) -> Array:
    """Stack, with zeros past each array's end."""
    shape = np.max([array.shape for array in arrays], axis=0)
    stacked = np.zeros((len(arrays), *shape), dtype)
    for row, array in zip(stacked, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return stacked


def padded_to(x: Tensor, axis: int, size: int) -> Tensor:
    """With zeros past the end of one axis."""
    if x.shape[axis] == size:
        return x
    shape, xp = list(x.shape), library_of(x)
    shape[axis] = size - shape[axis]
    return xp.concatenate([x, xp.zeros(shape, dtype=x.dtype, device=x.device)], axis)


def present(lengths: Sequence[int] | Array) -> Array:
    """[batch, longest]: which places of a padded batch are real."""
    return np.arange(max(lengths)) < np.array(lengths)[:, None]
