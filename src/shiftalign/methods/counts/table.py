"""How often each source key was linked to each target key: a hash table for every source key.

A bucket is one cache line, of eight target keys and their counts. There is no probing: a row
whose bucket is full moves to twice the room. So a look-up is one read and no branch.
"""

from typing import NamedTuple

import numpy as np

from shiftalign.runtime.kernels import kernel, subroutine
from shiftalign.runtime.lanes import LANES, bucket_of
from shiftalign.runtime.ops import Array

_BUCKET = 2 * LANES


class Table(NamedTuple):
    """Key 0 stands for any that is unknown, and never has a count."""

    rows: Array
    """[source keys, 2]: each row's first bucket, and its number of buckets. All rows start at
    bucket 0, which stays empty."""
    buckets: Array
    """[buckets, 16] of int32. The second half of each holds float32."""
    n_used: Array
    """[1]: how many buckets have been given out."""


def empty_table(n_source_keys: int) -> Table:
    rows = np.tile(np.array([0, 1], np.int32), (n_source_keys, 1))
    return Table(rows, _aligned_buckets(4 * n_source_keys), np.ones(1, np.int64))


def with_added(table: Table, keys: Array, counts: Array) -> Table:
    """`keys` is [entries, 2]. Only the table that is returned may be used afterwards."""
    while True:
        n_added = _add(table, table.buckets.view(np.float32), keys, counts)
        if n_added == len(counts):
            return table
        keys, counts = keys[n_added:], counts[n_added:]
        larger = _aligned_buckets(2 * len(table.buckets))
        _move(table, larger)
        table = table._replace(buckets=larger)


def entries(table: Table) -> tuple[Array, Array]:
    """What `with_added` would make this table from."""
    first, sizes = table.rows.T
    sources = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    buckets = table.buckets[
        np.repeat(first - np.cumsum(sizes) + sizes, sizes) + np.arange(len(sources))
    ]
    counts = buckets[:, LANES:].view(np.float32)
    places, lanes = np.nonzero(counts > 0)
    return np.stack([sources[places], buckets[places, lanes]], axis=1), counts[places, lanes]


def _aligned_buckets(n: int) -> Array:
    numbers = np.zeros((n + 1) * _BUCKET, np.int32)
    skipped = -numbers.ctypes.data % 64 // 4
    return numbers[skipped : skipped + n * _BUCKET].reshape(n, _BUCKET)


@kernel
def _move(table: Table, buckets: Array) -> None:
    """Packs the rows into `buckets`, without the room that they have outgrown."""
    n_used = 1
    for key in range(len(table.rows)):
        row = table.rows[key]
        if row[0]:
            for k in range(row[1]):
                for lane in range(_BUCKET):
                    buckets[n_used + k, lane] = table.buckets[row[0] + k, lane]
            row[0] = n_used
            n_used += row[1]
    table.n_used[0] = n_used


@kernel
def _add(table: Table, values: Array, keys: Array, counts: Array) -> int:
    """Gives how many were added before the room ran out. `values` is the buckets, as float32."""
    rows, buckets = table.rows, table.buckets
    for k in range(len(counts)):
        source, target = keys[k, 0], keys[k, 1]
        while True:
            bucket = bucket_of(target, rows[source, 0], rows[source, 1])
            lane = _lane_for(buckets, bucket, target)
            if bucket and lane >= 0:
                break
            if not _grow(table, source):
                return k
        buckets[bucket, lane] = target
        values[bucket, LANES + lane] = max(values[bucket, LANES + lane] + counts[k], 0)
    return len(counts)


@subroutine
def _lane_for(buckets: Array, bucket: int, key: int) -> int:
    """The key's own, or else one whose count is 0, or else -1."""
    for lane in range(LANES):
        if buckets[bucket, lane] == key:
            return lane
    for lane in range(LANES):
        if buckets[bucket, LANES + lane] == 0:
            return lane
    return -1


@subroutine
def _grow(table: Table, source_key: int) -> bool:
    """Each bucket's keys part between two new ones, so neither can overflow."""
    buckets, new_first = table.buckets, table.n_used[0]
    first, n_buckets = table.rows[source_key, 0], table.rows[source_key, 1]
    n_new = 2 * n_buckets if first else 1
    if new_first + n_new > len(buckets):
        return False
    for old in range(first, first + n_buckets):
        for lane in range(LANES):
            if buckets[old, LANES + lane]:
                new = bucket_of(buckets[old, lane], new_first, n_new)
                free = _lane_for(buckets, new, buckets[old, lane])
                buckets[new, free] = buckets[old, lane]
                buckets[new, LANES + free] = buckets[old, LANES + lane]
    table.rows[source_key, 0], table.rows[source_key, 1] = new_first, n_new
    table.n_used[0] += n_new
    return True
