"""Short vectors of float32 for kernels, which LLVM maps to any processor's SIMD registers.

A sentence has some twenty words, and a compiler does not vectorise loops so short by itself.
Vectors take + - * and /, with one another or with a number on the right. Places count from the
start of a contiguous array, whatever its shape, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_jitable, register_model

LANES = 8

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_GOLDEN = 2654435761  # 2³² over the golden ratio, which spreads neighbouring keys evenly.
# Ways to make two vectors from the sixteen lanes of two others.
_PAIRWISE = (0, 2, 8, 10, 4, 6, 12, 14), (1, 3, 9, 11, 5, 7, 13, 15)
_HALVES = (0, 1, 2, 3, 8, 9, 10, 11), (4, 5, 6, 7, 12, 13, 14, 15)
_INTERLEAVED = (0, 8, 1, 9, 2, 10, 3, 11), (4, 12, 5, 13, 6, 14, 7, 15)


class _Vector(types.Type):
    """numba's type for one."""

    def __init__(self, n_lanes: int) -> None:
        super().__init__(f"float32x{n_lanes}")
        self.n_lanes = n_lanes


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    """It is held as an LLVM vector."""

    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.n_lanes))


def _address(context: Any, builder: Any, array_type: Any, array: Any, place: Any, of: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [place]), of.as_pointer())


def _spread(builder: Any, value: Any, n_lanes: int) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, n_lanes), None)
    first = builder.insert_element(empty, value, _INT(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT, n_lanes), None))


def _shuffle(builder: Any, first: Any, second: Any, order: tuple[int, ...]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, LANES), order))


def _call(builder: Any, name: str, result: Any, *arguments: Any, **flags: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, arguments, **flags)


def loader(n_lanes: int) -> Any:
    """Gives `load(array, place)`, for vectors of this size."""

    @intrinsic
    def load(_: Any, array: Any, place: Any) -> Any:
        def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
            vector = ir.VectorType(_FLOAT, n_lanes)
            return builder.load(
                _address(context, builder, array, values[0], values[1], vector), align=4
            )

        assert array.dtype == types.float32 and array.layout == "C"
        return _Vector(n_lanes)(array, types.intp), build

    return load


load = loader(LANES)


@intrinsic
def store(_: Any, array: Any, place: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = _address(context, builder, array, values[0], values[1], values[2].type)
        builder.store(values[2], address, align=4)

    assert array.dtype == types.float32 and array.layout == "C"
    return types.none(array, types.intp, vector), build


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """The number in every lane."""

    def build(_context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _spread(builder, values[0], LANES)

    return _Vector(LANES)(types.float32), build


@intrinsic
def total(_: Any, vector: Any) -> Any:
    def build(_context: Any, builder: Any, _: Any, values: Any) -> Any:
        name = f"llvm.vector.reduce.fadd.v{vector.n_lanes}f32"
        return _call(builder, name, _FLOAT, _FLOAT(-0.0), values[0], fastmath=["reassoc"])

    return types.float32(vector), build


@intrinsic
def root(_: Any, vector: Any) -> Any:
    """The square root."""

    def build(_context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _call(builder, f"llvm.sqrt.v{vector.n_lanes}f32", values[0].type, values[0])

    return vector(vector), build


@intrinsic
def values_of_keys(_: Any, buckets: Any, first: Any, n_buckets: Any, keys: Any, place: Any) -> Any:
    """Look up `LANES` keys from `place` on, each in its bucket as `bucket_of` gives it.

    A bucket is `LANES` int32 keys and then as many float32 values. An absent key has the value 0.
    """

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        whole, found = ir.IntType(64), []
        rows = _address(context, builder, buckets, values[0], whole(0), ir.VectorType(_INT, LANES))
        wanted = _address(context, builder, keys, values[3], values[4], _INT)
        for lane in range(LANES):
            key = builder.load(builder.gep(wanted, [_INT(lane)]))
            mixed = builder.zext(builder.mul(key, _INT(_GOLDEN - 2**32)), whole)
            bucket = builder.add(values[1], builder.lshr(builder.mul(mixed, values[2]), whole(32)))
            start = builder.gep(rows, [builder.shl(bucket, whole(1))])
            own_keys = builder.load(start, align=4)
            numbers = builder.load(builder.gep(start, [_INT(1)]), align=4)
            same = builder.icmp_signed("==", own_keys, _spread(builder, key, LANES))
            kept = builder.select(same, numbers, ir.Constant(numbers.type, None))
            found.append(builder.bitcast(kept, ir.VectorType(_FLOAT, LANES)))
        for halves in _PAIRWISE, _PAIRWISE, _HALVES:  # Each vector's sum goes to its own lane.
            found = [
                builder.fadd(*(_shuffle(builder, a, b, order) for order in halves))
                for a, b in zip(found[::2], found[1::2], strict=True)
            ]
        return found[0]

    assert buckets.dtype == keys.dtype == types.int32 and buckets.layout == keys.layout == "C"
    return _Vector(LANES)(buckets, types.int64, types.int64, keys, types.intp), build


@register_jitable
def bucket_of(key: int, first: int, n_buckets: int) -> int:
    return first + ((key * _GOLDEN & 0xFFFFFFFF) * n_buckets >> 32)


@intrinsic
def transpose_tile(_: Any, rows: Any, width: Any, columns: Any, height: Any) -> Any:
    """The square at the start of `rows`, which are `width` apart, goes to that of `columns`."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> None:
        def address(array: Any, value: Any, step: Any, k: int) -> Any:
            place = builder.mul(step, step.type(k))
            return _address(context, builder, array, value, place, ir.VectorType(_FLOAT, LANES))

        tile = [builder.load(address(rows, values[0], values[1], k), align=4) for k in range(LANES)]
        for _round in range(3):
            pairs = zip(tile[:4], tile[4:], strict=True)
            tile = [_shuffle(builder, a, b, order) for a, b in pairs for order in _INTERLEAVED]
        for k, vector in enumerate(tile):
            builder.store(vector, address(columns, values[2], values[3], k), align=4)

    return types.none(rows, types.intp, columns, types.intp), build


@intrinsic
def lanes_above(_: Any, vector: Any, number: Any) -> Any:
    """A bit for each, from the lowest."""

    def build(_context: Any, builder: Any, _: Any, values: Any) -> Any:
        above = builder.fcmp_ordered(">", values[0], _spread(builder, values[1], LANES))
        return builder.zext(builder.bitcast(above, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(vector, types.float32), build


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """Its place."""

    def build(_context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.int64), build


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    def build(_context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.ctpop(values[0])

    return types.int64(types.uint64), build


def _lane_by_lane(combine: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def apply(_: Any, vector: Any, other: Any) -> Any:
        is_vector = isinstance(other, _Vector)

        def build(_context: Any, builder: Any, _: Any, values: Any) -> Any:
            second = values[1] if is_vector else _spread(builder, values[1], vector.n_lanes)
            return combine(builder, values[0], second)

        return vector(vector, vector if is_vector else types.float32), build

    return apply


maximum = _lane_by_lane(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def _define(symbols: tuple[Any, ...], instruction: str) -> None:
    # The flag lets a product and a sum become one instruction.
    apply = _lane_by_lane(
        lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"])
    )

    def choose(vector: Any, other: Any) -> Any:
        def run(vector: Any, other: Any) -> Any:
            return apply(vector, other)

        return run if isinstance(vector, _Vector) else None

    for symbol in symbols:
        overload(symbol)(choose)


_define((operator.add, operator.iadd), "fadd")
_define((operator.sub, operator.isub), "fsub")
_define((operator.mul, operator.imul), "fmul")
_define((operator.truediv,), "fdiv")
