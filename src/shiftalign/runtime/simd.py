"""SIMD vectors of float32 for numba kernels, which LLVM maps to any processor's registers.

A sentence has some twenty words, and a compiler does not vectorise such short loops by itself.
Vectors take + - * and /, with one another or with a number on the right. An offset counts elements
from the start of a contiguous array, whatever its shape, and is not checked.

Most functions here are numba intrinsics. numba calls one with the types of its arguments, after a
typing context that kernels do not pass. It returns its signature and a function that emits its
LLVM code.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

VECTOR_SIZE = 8
"""The number of float32 in a vector, which is what a 256-bit AVX register holds."""

_FLOAT32, _INT32, _INT64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)
# This makes two vectors from the sixteen elements of two others, numbered from 0 to 15.
_INTERLEAVED = (0, 8, 1, 9, 2, 10, 3, 11), (4, 12, 5, 13, 6, 14, 7, 15)


class VectorType(types.Type):
    """numba's type for a SIMD vector of `size` float32."""

    def __init__(self, size: int) -> None:
        super().__init__(f"float32x{size}")
        self.size = size


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    """Tells numba to hold a SIMD vector as an LLVM vector."""

    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT32, vector.size))


def emit_pointer(
    context: Any, builder: Any, array_type: Any, array: Any, offset: Any, pointee_type: Any
) -> Any:
    """Emit LLVM code for a pointer to a `pointee_type` that starts at `offset` in an array."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), pointee_type.as_pointer())


def emit_broadcast(builder: Any, value: Any, size: int) -> Any:
    """Emit LLVM code for a vector of `size` copies of a number."""
    zeros = ir.Constant(ir.VectorType(value.type, size), None)
    with_value_first = builder.insert_element(zeros, value, _INT32(0))
    always_first = ir.Constant(ir.VectorType(_INT32, size), None)
    return builder.shuffle_vector(with_value_first, zeros, always_first)


def emit_shuffle(builder: Any, first: Any, second: Any, order: tuple[int, ...]) -> Any:
    """Emit LLVM code for a vector of the elements that `order` picks from two joined vectors."""
    picks = ir.Constant(ir.VectorType(_INT32, VECTOR_SIZE), order)
    return builder.shuffle_vector(first, second, picks)


def emit_call(builder: Any, name: str, result_type: Any, *arguments: Any, **flags: Any) -> Any:
    """Emit a call of the built-in LLVM function that has this name."""
    signature = ir.FunctionType(result_type, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, arguments, **flags)


def make_loader(size: int) -> Any:
    """Return a function `load(array, offset)` with which kernels read vectors of `size` float32."""

    @intrinsic
    def load(_typing: Any, array: Any, offset: Any) -> Any:
        """Read the vector that starts at `offset` in a float32 array."""

        def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            """Emit an unaligned vector load."""
            array_value, offset_value = arguments
            vector_type = ir.VectorType(_FLOAT32, size)
            pointer = emit_pointer(context, builder, array, array_value, offset_value, vector_type)
            return builder.load(pointer, align=4)

        assert array.dtype == types.float32 and array.layout == "C"
        return VectorType(size)(array, types.intp), emit

    return load


load = make_loader(VECTOR_SIZE)


@intrinsic
def store(_typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write a SIMD vector into a float32 array, starting at `offset`."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        """Emit an unaligned vector store."""
        array_value, offset_value, elements = arguments
        pointer = emit_pointer(context, builder, array, array_value, offset_value, elements.type)
        builder.store(elements, pointer, align=4)

    assert array.dtype == types.float32 and array.layout == "C"
    return types.none(array, types.intp, vector), emit


@intrinsic
def store_maximum(_typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Raise the numbers of an array from `offset` on to at least those of a SIMD vector.

    LLVM would turn `store` and `maximum` into a masked store, which is slow on AMD's processors.
    """

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        """Emit a load, a maximum that need not heed NaN, and a store."""
        array_value, offset_value, elements = arguments
        pointer = emit_pointer(context, builder, array, array_value, offset_value, elements.type)
        name, stored = f"llvm.maxnum.v{vector.size}f32", builder.load(pointer, align=4)
        larger = emit_call(builder, name, stored.type, stored, elements, fastmath=["nnan", "nsz"])
        builder.store(larger, pointer, align=4)

    assert array.dtype == types.float32 and array.layout == "C"
    return types.none(array, types.intp, vector), emit


@intrinsic
def broadcast(_typing: Any, number: Any) -> Any:
    """Return a SIMD vector that has the number in every element."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        """Emit the code that copies the number into a vector."""
        return emit_broadcast(builder, arguments[0], VECTOR_SIZE)

    return VectorType(VECTOR_SIZE)(types.float32), emit


@intrinsic
def sum_elements(_typing: Any, vector: Any) -> Any:
    """Return the sum of a SIMD vector's elements."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        """Emit a sum that LLVM may add up in any order."""
        name = f"llvm.vector.reduce.fadd.v{vector.size}f32"
        start = _FLOAT32(-0.0)
        return emit_call(builder, name, _FLOAT32, start, arguments[0], fastmath=["reassoc"])

    return types.float32(vector), emit


@intrinsic
def square_root(_typing: Any, vector: Any) -> Any:
    """Return the square root of each element of a SIMD vector."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        """Emit a call of LLVM's square root."""
        return emit_call(builder, f"llvm.sqrt.v{vector.size}f32", arguments[0].type, arguments[0])

    return vector(vector), emit


@intrinsic
def mask_equal(_typing: Any, keys: Any, offset: Any, key: Any) -> Any:
    """Return an integer whose bit k is set if `keys[offset + k]` is `key`, for a vector of keys."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        """Emit a load and a comparison, and pack its results into bits."""
        keys_value, offset_value, key_value = arguments
        copies = emit_broadcast(builder, key_value, VECTOR_SIZE)
        pointer = emit_pointer(context, builder, keys, keys_value, offset_value, copies.type)
        is_key = builder.icmp_signed("==", builder.load(pointer, align=4), copies)
        return builder.zext(builder.bitcast(is_key, ir.IntType(VECTOR_SIZE)), _INT64)

    assert keys.dtype == types.int32 and keys.layout == "C"
    return types.int64(keys, types.intp, types.int32), emit


@intrinsic
def transpose_tile(_typing: Any, rows: Any, width: Any, columns: Any, height: Any) -> Any:
    """Write the transpose of the 8 × 8 tile at the start of `rows` to the start of `columns`.

    Both arrays are flat. The tile's rows lie `width` apart in the one, and `height` in the other.
    """

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        """Emit eight loads, three rounds of interleaving, and eight stores."""
        rows_value, width_value, columns_value, height_value = arguments
        vector_type = ir.VectorType(_FLOAT32, VECTOR_SIZE)
        tile = []
        for k in range(VECTOR_SIZE):
            offset = builder.mul(width_value, width_value.type(k))
            pointer = emit_pointer(context, builder, rows, rows_value, offset, vector_type)
            tile.append(builder.load(pointer, align=4))
        for _round in range(3):
            tile = [
                emit_shuffle(builder, upper, lower, order)
                for upper, lower in zip(tile[:4], tile[4:], strict=True)
                for order in _INTERLEAVED
            ]
        for k, vector in enumerate(tile):
            offset = builder.mul(height_value, height_value.type(k))
            pointer = emit_pointer(context, builder, columns, columns_value, offset, vector_type)
            builder.store(vector, pointer, align=4)

    return types.none(rows, types.intp, columns, types.intp), emit


@intrinsic
def mask_above(_typing: Any, vector: Any, threshold: Any) -> Any:
    """Return an integer whose bit k is set if element k of a SIMD vector is above the threshold."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        """Emit a comparison, and pack its results into bits."""
        thresholds = emit_broadcast(builder, arguments[1], VECTOR_SIZE)
        is_above = builder.fcmp_ordered(">", arguments[0], thresholds)
        return builder.zext(builder.bitcast(is_above, ir.IntType(VECTOR_SIZE)), _INT64)

    return types.int64(vector, types.float32), emit


@intrinsic
def lowest_set_bit(_typing: Any, bits: Any) -> Any:
    """Return the index of the lowest bit that is set in an integer, which must not be 0."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        """Emit the instruction that counts trailing zeros."""
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), emit


@intrinsic
def count_bits(_typing: Any, bits: Any) -> Any:
    """Return the number of bits that are set in a 64-bit integer."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        """Emit the instruction that counts set bits."""
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


def _elementwise(emit_operation: Callable[[Any, Any, Any], Any]) -> Any:
    """Return an intrinsic of a SIMD vector and a second vector or number.

    `emit_operation(builder, left, right)` emits its LLVM code for two vectors.
    """

    @intrinsic
    def apply(_typing: Any, vector: Any, other: Any) -> Any:
        """Combine each element of a SIMD vector with that of another vector, or with a number."""
        is_vector = isinstance(other, VectorType)

        def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            """Emit the operation, after making a vector of a number."""
            left, right = arguments
            if not is_vector:
                right = emit_broadcast(builder, right, vector.size)
            return emit_operation(builder, left, right)

        return vector(vector, vector if is_vector else types.float32), emit

    return apply


maximum = _elementwise(
    lambda builder, left, right: builder.select(builder.fcmp_ordered(">", left, right), left, right)
)
"""Return the greater of each element of a SIMD vector and that of another vector, or a number."""


def _overload_operators(operators: tuple[Any, ...], instruction: str) -> None:
    """Make Python's operators work on SIMD vectors in kernels, as the named LLVM instruction."""
    # The flag lets a product and a sum become one fused instruction.
    apply = _elementwise(
        lambda builder, left, right: getattr(builder, instruction)(left, right, flags=["contract"])
    )

    def implementation_for(vector: Any, other: Any) -> Any:
        """Return the operator's code for these types, or None if the left one is not a vector."""

        def implementation(vector: Any, other: Any) -> Any:
            """Apply the operator. numba needs this signature to equal the outer function's."""
            return apply(vector, other)

        return implementation if isinstance(vector, VectorType) else None

    for python_operator in operators:
        overload(python_operator)(implementation_for)


_overload_operators((operator.add, operator.iadd), "fadd")
_overload_operators((operator.sub, operator.isub), "fsub")
_overload_operators((operator.mul, operator.imul), "fmul")
_overload_operators((operator.truediv,), "fdiv")
