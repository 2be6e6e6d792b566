"""Turn results into columns that have the same types whatever their rows hold."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol, TypedDict, get_args, get_type_hints, is_typeddict

from shiftalign.errors import ShiftalignError


class GroupRecord(TypedDict):
    """A `Group` as plain values. Its spans are empty unless the text was raw."""

    source: list[int]
    target: list[int]
    source_spans: list[list[int]]
    target_spans: list[list[int]]


class AlignmentRecord(TypedDict):
    """An `Alignment` as plain values. These are also the columns that `align` adds to Parquet."""

    source_words: list[str]
    target_words: list[str]
    links: list[list[int]]
    probabilities: list[float]
    score: float
    source_coverage: float
    target_coverage: float
    source_unaligned: list[int]
    target_unaligned: list[int]
    source_offsets: list[list[int]]
    target_offsets: list[list[int]]
    groups: list[GroupRecord]
    error: str
    warnings: str


class HasRecord(Protocol):
    """A result whose `to_dict` is annotated as returning a `TypedDict`."""

    def to_dict(self) -> Mapping[str, Any]:
        """Return the result as a dictionary of plain values."""


class TypedColumn(list[Any]):
    """A list that tells pyarrow the type of its items, which empty items would not show."""

    def __init__(self, values: Iterable[Any] = (), item_type: Any = None) -> None:
        super().__init__(values)
        self._item_type = item_type

    def __arrow_array__(self, type: Any = None) -> Any:
        """Return the list as an Arrow array. pyarrow calls this, as for `datasets.map`."""
        import pyarrow

        return pyarrow.array(list(self), type or arrow_type(self._item_type))


class NoResults(list[Any]):
    """The results of a batch with no pairs, from which `to_columns` can still tell the columns."""

    def __init__(self, kind: type[HasRecord]) -> None:
        super().__init__()
        self.kind = kind


def to_columns(results: Iterable[HasRecord], *, prefix: str = "") -> dict[str, list[Any]]:
    """Turn a batch's results into a list for each key of their `to_dict`.

    This is what `datasets.map(batched=True)` and `DataFrame.assign` take. The columns have the
    same types in every batch, even in one that has no links, no findings or no pairs.

    Args:
        results: What `align_batch` or a `check_batch` returned.
        prefix: Text to put before each name, so that a column such as `score` is not replaced.

    Returns:
        Each column by its name.
    """
    kind = results.kind if isinstance(results, NoResults) else None
    results = list(results) if isinstance(results, Iterable) else [results]
    kind = type(results[0]) if results else kind
    if kind is None:
        return {}
    if not kind.__module__.startswith("shiftalign.") or not hasattr(kind, "to_dict"):
        raise ShiftalignError(f"give the results of a batch, not {results[0]!r:.60}")
    if any(type(result) is not kind for result in results):
        raise ShiftalignError(f"every result must be of one kind, as the first is: {kind.__name__}")
    records = [result.to_dict() for result in results]
    item_types = get_type_hints(get_type_hints(kind.to_dict)["return"])
    return {
        prefix + name: TypedColumn((record[name] for record in records), item_type)
        for name, item_type in item_types.items()
    }


def arrow_type(annotation: Any) -> Any:
    """Return the Arrow type for bool, int, float or str, or for lists and TypedDicts of those."""
    import pyarrow as pa

    if is_typeddict(annotation):
        fields = get_type_hints(annotation).items()
        return pa.struct([(name, arrow_type(field_type)) for name, field_type in fields])
    if item_types := get_args(annotation):
        return pa.list_(arrow_type(item_types[0]))
    return {bool: pa.bool_(), int: pa.int32(), float: pa.float64(), str: pa.string()}[annotation]


def as_lists(spans: Iterable[Iterable[int]] | None) -> list[list[int]]:
    """Return tuples of integers as lists. None gives an empty list."""
    return list(map(list, spans or ()))
