"""Arguments as Python programs really pass them: from NumPy, pandas and empty cells."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from shiftalign.errors import ShiftalignError

Item = TypeVar("Item")
Checked = TypeVar("Checked")

_MAX_DEPTH = 4


def plain(value: Any, depth: int = _MAX_DEPTH) -> Any:
    """With NumPy's scalars and arrays, at any usual depth, as Python's own types."""
    if type(value) in (str, int) or not depth:
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        items = [plain(item, depth - 1) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, Mapping):
        return {plain(key, 1): plain(item, depth - 1) for key, item in value.items()}
    return value


def whole_number(name: str, value: Any, most: int | None = None) -> int:
    """Of at least 1."""
    number = plain(value)
    if isinstance(number, float) and number.is_integer():
        number = int(number)
    if not isinstance(number, int) or number < 1 or (most is not None and number > most):
        wanted = "must be at least 1" if most is None else f"is a number from 1 to {most}"
        raise ShiftalignError(f"{name} {wanted}, not {number!r:.40}")
    return number


def yes_or_no(name: str, value: Any) -> bool:
    """NaN would otherwise count as yes."""
    value = plain(value)
    if isinstance(value, float) and value not in (0, 1):
        raise ShiftalignError(f"{name} is True or False, not {value!r}")
    return bool(value)


def optional_text(name: str, value: Any) -> str | None:
    value = plain(value)
    if value is not None and not isinstance(value, str):
        raise ShiftalignError(f"{name} is a string, not {value!r:.40}")
    return value


def each_checked(
    check: Callable[[Item], Checked], items: Iterable[Item], noun: str
) -> Iterator[Checked]:
    """An error names its item's place."""
    if not isinstance(items, Iterable):
        raise ShiftalignError(f"give a list of {noun}s, not {items!r:.60}")
    for index, item in enumerate(items):
        try:
            checked = check(item)
        except ShiftalignError as error:
            raise ShiftalignError(f"{noun} {index + 1} (index {index}): {error}") from error
        yield checked
