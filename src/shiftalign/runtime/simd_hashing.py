"""Look up a whole SIMD vector of keys in a hash table, in numba kernels.

`simd.py` explains how an intrinsic is written.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_jitable

from shiftalign.runtime.simd import (
    VECTOR_SIZE,
    VectorType,
    emit_broadcast,
    emit_pointer,
    emit_shuffle,
)

_FLOAT32, _INT32, _INT64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)
# Knuth's multiplicative hash: a prime near 2³² over the golden ratio spreads close keys evenly.
_HASH_MULTIPLIER = 2654435761
# Each of these makes two vectors from the sixteen elements of two others, numbered from 0 to 15.
_EVENS_AND_ODDS = (0, 2, 8, 10, 4, 6, 12, 14), (1, 3, 9, 11, 5, 7, 13, 15)
_HALVES = (0, 1, 2, 3, 8, 9, 10, 11), (4, 5, 6, 7, 12, 13, 14, 15)


@register_jitable
def hash_key(key: int) -> int:
    """Return a 32-bit hash of a key."""
    return (key * _HASH_MULTIPLIER) & 0xFFFFFFFF


@register_jitable
def bucket_of(key: int, first_bucket: int, n_buckets: int) -> int:
    """Return the bucket that a key hashes to, among `n_buckets` that start at `first_bucket`."""
    return first_bucket + ((hash_key(key) * n_buckets) >> 32)


@intrinsic
def look_up_keys(
    _typing: Any,
    buckets: Any,
    first_bucket: Any,
    n_buckets: Any,
    keys: Any,
    hashes: Any,
    offset: Any,
) -> Any:
    """Return a SIMD vector of the values that a hash table has for the keys from `offset` on.

    Each key is sought only in the bucket that `bucket_of` gives, and has the value 0 if it is not
    there. A bucket is `VECTOR_SIZE` int32 keys and then as many float32 values. `hashes` has the
    `hash_key` of each key.
    """

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        """Emit the look-ups of all the keys, without a branch."""
        buckets_value, first, size, keys_value, hashes_value, offset_value = arguments
        half_bucket = ir.VectorType(_INT32, VECTOR_SIZE)
        whole_bucket = ir.ArrayType(half_bucket, 2)
        row_start = builder.mul(first, _INT64(2 * VECTOR_SIZE))
        row = emit_pointer(context, builder, buckets, buckets_value, row_start, whole_bucket)
        first_key = emit_pointer(context, builder, keys, keys_value, offset_value, _INT32)
        first_hash = emit_pointer(context, builder, hashes, hashes_value, offset_value, _INT64)
        matches = []  # For each key, its bucket's values, with 0 for those of other keys.
        for index in range(VECTOR_SIZE):
            key = builder.load(builder.gep(first_key, [_INT32(index)]))
            hashed = builder.load(builder.gep(first_hash, [_INT32(index)]))
            bucket = builder.lshr(builder.mul(hashed, size), _INT64(32))
            bucket_keys, values = (
                builder.load(builder.gep(row, [bucket, _INT32(half)]), align=4) for half in (0, 1)
            )
            copies = emit_broadcast(builder, key, VECTOR_SIZE)
            is_key = builder.icmp_signed("==", bucket_keys, copies)
            matches.append(builder.select(is_key, values, ir.Constant(values.type, None)))
        # Three rounds of ORs leave one vector, whose element k is the one match in vector k.
        for orders in _EVENS_AND_ODDS, _EVENS_AND_ODDS, _HALVES:
            matches = [
                builder.or_(*(emit_shuffle(builder, even, odd, order) for order in orders))
                for even, odd in zip(matches[::2], matches[1::2], strict=True)
            ]
        return builder.bitcast(matches[0], ir.VectorType(_FLOAT32, VECTOR_SIZE))

    assert buckets.dtype == keys.dtype == types.int32 and hashes.dtype == types.int64
    assert buckets.layout == keys.layout == hashes.layout == "C"
    argument_types = buckets, types.int64, types.int64, keys, hashes, types.intp
    return VectorType(VECTOR_SIZE)(*argument_types), emit
