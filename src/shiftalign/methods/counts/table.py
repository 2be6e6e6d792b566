"""A sparse table of how often each source key was linked to each target key.

Each source key has a row, which is a hash table of its own. A bucket is one cache line, with eight
slots for target keys and their counts. There is no probing: a row whose bucket is full moves to
twice as many buckets. So a look-up takes one read and no branch.
"""

from typing import NamedTuple

import numpy as np

from shiftalign.runtime.kernels import kernel, subroutine
from shiftalign.runtime.ops import Array
from shiftalign.runtime.raw_memory import aligned, prefetch
from shiftalign.runtime.simd import VECTOR_SIZE, lowest_set_bit, mask_equal
from shiftalign.runtime.simd_hashing import bucket_of

_N_SLOTS = VECTOR_SIZE
_BUCKET_SIZE = 2 * _N_SLOTS  # The keys, and then their counts.
_PREFETCH_ENTRIES = 16  # A judgement: adding so many entries takes as long as one read of memory.
_CHUNK_ROWS = 500  # Rows are listed so many at a time, only to bound the memory.


class CountTable(NamedTuple):
    """The link counts of pairs of keys. Key 0 stands for unknown keys, and never has a count."""

    rows: Array
    """[source keys, 2]: each row's first bucket, and its number of buckets. An empty row points to
    bucket 0, which stays empty."""
    buckets: Array
    """[buckets, 16] of int32. The second half of each bucket holds the bits of float32 counts."""
    n_used: Array
    """[1]: how many buckets have been given out to rows."""

    @property
    def n_bytes(self) -> int:
        """Return the memory that the buckets take. Those not yet given out take none."""
        return int(self.n_used[0]) * _BUCKET_SIZE * self.buckets.itemsize


def empty_table(n_source_keys: int) -> CountTable:
    """Make a table with an empty row for each source key."""
    rows = np.tile(np.array([0, 1], np.int32), (n_source_keys, 1))
    return CountTable(rows, _allocate_buckets(4 * n_source_keys), np.ones(1, np.int64))


def add_counts(table: CountTable, keys: Array, counts: Array) -> CountTable:
    """Add [entries] counts under the pairs of keys in [entries, side]. No sum goes below 0.

    The table may have to grow, so only the one that is returned may be used afterwards.
    """
    while True:
        n_added = _add_until_full(table, table.buckets.view(np.float32), keys, counts)
        if n_added == len(counts):
            return table
        keys, counts = keys[n_added:], counts[n_added:]
        more_buckets = _allocate_buckets(2 * len(table.buckets))
        _move_rows(table, more_buckets)
        table = table._replace(buckets=more_buckets)


def entries(table: CountTable) -> tuple[Array, Array]:
    """Return the pairs of keys that have a count, as [entries, side], and their counts."""
    chunks = [_entries_of_rows(table, first) for first in range(0, len(table.rows), _CHUNK_ROWS)]
    keys, counts = map(np.concatenate, zip(*chunks, strict=True))
    return keys, counts


def _entries_of_rows(table: CountTable, first_key: int) -> tuple[Array, Array]:
    """Return the `entries` of `_CHUNK_ROWS` rows, from that of the source key `first_key` on."""
    first_buckets, n_buckets = table.rows[first_key : first_key + _CHUNK_ROWS].T
    # List the buckets row by row, each with its row's source key.
    source_keys = np.repeat(first_key + np.arange(len(n_buckets), dtype=np.int32), n_buckets)
    starts_in_list = np.cumsum(n_buckets) - n_buckets
    shifts = np.repeat(first_buckets - starts_in_list, n_buckets)
    buckets = table.buckets[np.arange(len(source_keys)) + shifts]
    counts = buckets[:, _N_SLOTS:].view(np.float32)
    used_buckets, used_slots = np.nonzero(counts > 0)
    keys = np.stack([source_keys[used_buckets], buckets[used_buckets, used_slots]], axis=1)
    return keys, counts[used_buckets, used_slots]


def _allocate_buckets(n_buckets: int) -> Array:
    """Make empty buckets, of which each starts where a cache line does."""
    return aligned(np.zeros, (n_buckets, _BUCKET_SIZE), np.int32)


@kernel
def _move_rows(table: CountTable, new_buckets: Array) -> None:
    """Copy the table's rows to `new_buckets` without gaps, and point the rows there."""
    n_used = 1
    for key in range(len(table.rows)):
        row = table.rows[key]
        first_bucket, n_buckets = row[0], row[1]
        if first_bucket:
            for k in range(n_buckets):
                for column in range(_BUCKET_SIZE):
                    new_buckets[n_used + k, column] = table.buckets[first_bucket + k, column]
            row[0] = n_used
            n_used += n_buckets
    table.n_used[0] = n_used


@kernel
def _add_until_full(table: CountTable, float_buckets: Array, keys: Array, counts: Array) -> int:
    """Add counts to the table until it runs out of buckets, and return how many were added.

    `float_buckets` is the table's buckets, viewed as float32.
    """
    rows, buckets = table.rows, table.buckets
    for k in range(len(counts)):
        later = min(k + _PREFETCH_ENTRIES, len(counts) - 1)
        later_row = rows[keys[later, 0]]
        prefetch(buckets, _BUCKET_SIZE * bucket_of(keys[later, 1], later_row[0], later_row[1]))
        source_key, target_key = keys[k, 0], keys[k, 1]
        while True:
            bucket = bucket_of(target_key, rows[source_key, 0], rows[source_key, 1])
            slot = _find_slot(buckets, bucket, target_key)
            if bucket and slot >= 0:
                break
            if not _grow_row(table, source_key):
                return k
        buckets[bucket, slot] = target_key
        column = _N_SLOTS + slot
        float_buckets[bucket, column] = max(float_buckets[bucket, column] + counts[k], 0)
    return len(counts)


@subroutine
def _find_slot(buckets: Array, bucket: int, key: int) -> int:
    """Return the slot of a bucket that holds the key, or else a free slot, or else -1."""
    start = bucket * _BUCKET_SIZE
    choices = mask_equal(buckets, start, key) or mask_equal(buckets, start + _N_SLOTS, 0)
    return lowest_set_bit(choices) if choices else -1


@subroutine
def _grow_row(table: CountTable, source_key: int) -> bool:
    """Move a row to twice as many buckets. Return False if the table has too few left.

    Each old bucket's keys are divided between two new buckets, so neither can overflow.
    """
    buckets, new_first = table.buckets, table.n_used[0]
    old_first, n_old = table.rows[source_key, 0], table.rows[source_key, 1]
    n_new = 2 * n_old if old_first else 1
    if new_first + n_new > len(buckets):
        return False
    for old_bucket in range(old_first, old_first + n_old):
        for slot in range(_N_SLOTS):
            key, count_bits = buckets[old_bucket, slot], buckets[old_bucket, _N_SLOTS + slot]
            if count_bits:
                new_bucket = bucket_of(key, new_first, n_new)
                new_slot = _find_slot(buckets, new_bucket, key)
                buckets[new_bucket, new_slot] = key
                buckets[new_bucket, _N_SLOTS + new_slot] = count_bits
    table.rows[source_key, 0], table.rows[source_key, 1] = new_first, n_new
    table.n_used[0] += n_new
    return True
