"""Do arithmetic on NumPy arrays and torch tensors alike, on whichever device holds them.

These functions call only what NumPy and torch share, and write into no tensor, so that gradients
can pass through them.
"""

import sys
from collections.abc import Sequence
from types import ModuleType

import numpy as np
from numpy.typing import DTypeLike

from shiftalign.runtime.ops import Array, Tensor


def library_of(x: Tensor) -> ModuleType:
    """Return the module that a tensor belongs to: numpy or torch."""
    return np if isinstance(x, np.ndarray) else sys.modules["torch"]


def to_device_of(x: Tensor, array: Array) -> Tensor:
    """Convert an array to a tensor of the same library as `x`, on the same device."""
    return library_of(x).asarray(array, device=x.device)


def to_numpy(x: Tensor) -> Array:
    """Return a tensor as a NumPy array, copying it from its device if need be."""
    return x if isinstance(x, np.ndarray) else x.detach().cpu().numpy()


def rows(x: Tensor, numbers: Tensor) -> Tensor:
    """Return `x[numbers]`, by the call whose forward and backward passes are quickest."""
    if isinstance(x, np.ndarray):
        return x.take(numbers, axis=0)
    return x.index_select(0, numbers.flatten()).unflatten(0, numbers.shape)


def contiguous(x: Tensor) -> Tensor:
    """Return a tensor whose elements lie in memory in the order of its axes."""
    return np.ascontiguousarray(x) if isinstance(x, np.ndarray) else x.contiguous()


def softmax(x: Tensor, axis: int) -> Tensor:
    """Return the softmax of an array or a tensor along one axis."""
    if not isinstance(x, np.ndarray):
        return x.softmax(axis)
    weights = np.exp(x - x.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)


def norms(x: Tensor) -> Tensor:
    """Return the Euclidean norms along the last axis.

    A norm is never quite 0, so a vector of padding can be divided by it.
    """
    return (library_of(x).linalg.vecdot(x, x) + 1e-12) ** 0.5


def pad(arrays: Sequence[Array], dtype: DTypeLike = np.float32) -> Array:
    """Stack arrays of unequal shapes into one, with zeros past the end of each."""
    shape = np.max([array.shape for array in arrays], axis=0)
    stacked = np.zeros((len(arrays), *shape), dtype)
    for row, array in zip(stacked, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return stacked


def padded_to(x: Tensor, axis: int, size: int) -> Tensor:
    """Append zeros to one axis of a tensor until that axis has this size."""
    if x.shape[axis] == size:
        return x
    shape, library = list(x.shape), library_of(x)
    shape[axis] = size - shape[axis]
    return library.concatenate([x, library.zeros(shape, dtype=x.dtype, device=x.device)], axis)


def token_mask(lengths: Sequence[int] | Array) -> Array:
    """Return a [batch, longest length] mask that is True for tokens and False for padding."""
    return np.arange(max(lengths)) < np.array(lengths)[:, None]
