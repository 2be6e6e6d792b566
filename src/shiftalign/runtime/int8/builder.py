"""Write functions in LLVM's intermediate language, with loops and arrays.

numba would spare us this, but it takes half a second to load, and LLVM alone takes a tenth.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

BIT, INT8, INT16, INT32, INDEX = (ir.IntType(bits) for bits in (1, 8, 16, 32, 64))
FLOAT = ir.FloatType()


class Builder(ir.IRBuilder):  # type: ignore[misc]
    """Writes one function, whose arguments are some pointers and then some integers."""

    def __init__(self, module: Any, name: str, n_pointers: int, n_integers: int) -> None:
        arguments = [INT8.as_pointer()] * n_pointers + [INDEX] * n_integers
        function = ir.Function(module, ir.FunctionType(ir.VoidType(), arguments), name)
        super().__init__(function.append_basic_block())

    @contextmanager
    def repeat(self, carried: list[Any], until: Any) -> Iterator[None]:
        """Repeat the block's code, at least once, until `carried[0]` has reached a number.

        The values that the block leaves in the list `carried` pass on to the next round.
        """
        before, body = self.block, self.append_basic_block()
        self.branch(body)
        self.position_at_end(body)
        first_values, variables = list(carried), [self.phi(value.type) for value in carried]
        carried[:] = variables
        yield
        for variable, first, following in zip(variables, first_values, carried, strict=True):
            variable.add_incoming(first, before)
            variable.add_incoming(following, self.block)
        after = self.append_basic_block()
        self.cbranch(self.icmp_signed("<", carried[0], until), body, after)
        self.position_at_end(after)

    @contextmanager
    def loop(self, start: Any, stop: Any, carried: list[Any] | None = None) -> Iterator[Any]:
        """Repeat the block's code as `repeat` does, for each index from `start` up to `stop`."""
        carried = carried or []
        values = [start, *carried]
        with self.repeat(values, until=stop):
            index, carried[:] = values[0], values[1:]
            yield index
            values[:] = self.add(index, INDEX(1)), *carried

    def at(self, pointer: Any, element_type: Any, index: Any) -> Any:
        """Return a pointer to one element of an array of this type."""
        return self.gep(self.bitcast(pointer, element_type.as_pointer()), [index])

    def read(self, pointer: Any, element_type: Any, index: Any) -> Any:
        """Return one element of an array of this type."""
        return self.load(self.at(pointer, element_type, index), align=1)

    def write(self, pointer: Any, index: Any, value: Any) -> None:
        """Set one element of an array of the value's type."""
        self.store(value, self.at(pointer, value.type, index), align=1)

    def broadcast(self, value: Any, size: int) -> Any:
        """Return a SIMD vector of `size` copies of a number."""
        zeros, always_first = (ir.VectorType(kind, size)(None) for kind in (value.type, INT32))
        return self.shuffle_vector(self.insert_element(zeros, value, INT32(0)), zeros, always_first)

    def intrinsic(self, name: str, result_type: Any, *arguments: Any) -> Any:
        """Call one of LLVM's built-in functions."""
        signature = ir.FunctionType(result_type, [argument.type for argument in arguments])
        return self.call(self.module.declare_intrinsic(f"llvm.{name}", (), signature), arguments)

    def minimum(self, first: Any, second: Any) -> Any:
        """Return the smaller of two indices."""
        return self.intrinsic("smin.i64", INDEX, first, second)

    def group_members(self, group: Any, size: int, n_items: Any) -> list[Any]:
        """Return the indices in one group of `size` items. The last repeats its last item."""
        first, last = self.mul(group, INDEX(size)), self.sub(n_items, INDEX(1))
        return [self.minimum(self.add(first, INDEX(offset)), last) for offset in range(size)]
