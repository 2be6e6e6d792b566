"""The tables of positions that a model computes, and does not store."""

import math

import numpy as np

from shiftalign.runtime.ops import Array


def marian_sinusoids(n_positions: int, width: int) -> Array:
    """[positions, width]: all the sines, and then all the cosines."""
    angles = np.arange(n_positions)[:, None] / 10000 ** (2 * (np.arange(width) // 2) / width)
    return np.hstack([np.sin(angles[:, 0::2]), np.cos(angles[:, 1::2])], dtype=np.float32)


def fairseq_sinusoids(n_positions: int, width: int) -> Array:
    """As Marian's, but the longest wavelength is reached exactly, and sums are in float32."""
    half = width // 2
    rates = np.exp(np.arange(half, dtype=np.float32) * np.float32(-math.log(10000) / (half - 1)))
    angles = np.arange(n_positions, dtype=np.float32)[:, None] * rates
    return np.pad(np.hstack([np.sin(angles), np.cos(angles)]), ((0, 0), (0, width % 2)))


def t5_buckets(distances: Array, n_buckets: int, max_distance: int, *, causal: bool) -> Array:
    """The row of T5's bias for each key position minus query position.

    Half of the rows are for one distance each. The rest are for ranges that grow geometrically.
    """
    if causal:
        first, sizes = np.zeros_like(distances), np.maximum(-distances, 0)
    else:
        n_buckets //= 2
        first, sizes = np.where(distances > 0, n_buckets, 0), np.abs(distances)
    n_exact = n_buckets // 2
    # Rounded to float32 at each step, as in training: some distances lie on a bucket's very edge.
    growth = np.log(np.maximum(sizes, 1) / n_exact).astype(np.float32)
    steps = growth / np.float32(math.log(max_distance / n_exact)) * np.float32(n_buckets - n_exact)
    ranged = np.minimum(n_exact + steps.astype(np.int64), n_buckets - 1)
    return first + np.where(sizes < n_exact, sizes, ranged)
