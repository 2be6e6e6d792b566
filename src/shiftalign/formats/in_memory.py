"""Read the pairs or the results that a Python program holds, in a table or one by one.

No library of tables is imported. Each is known by the methods that it has.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from itertools import chain, dropwhile, tee
from typing import Any, TypeAlias

from shiftalign.errors import ShiftalignError
from shiftalign.formats.json_lines import Record
from shiftalign.formats.key_choice import TooFewTextFields, choose_keys
from shiftalign.formats.keyed import SideKeys
from shiftalign.formats.records import InputFile
from shiftalign.text.arguments import to_builtin

Batch: TypeAlias = Iterable[Any]
"""Some (source, target) pairs or dictionaries, a dictionary of columns, a `datasets` dataset, or a
table of pandas, polars or pyarrow."""

_NO_SIDES = SideKeys(("",), ("",))
_N_ARROW_ROWS = 1024  # A judgement. So many rows of an Arrow table are converted at once.


def pairs_in(
    batch: Batch,
    langs: tuple[str, str] | None,
    columns: str | Sequence[str] | None,
    *,
    may_read_ahead: bool = True,
) -> Iterator[Any]:
    """Yield a batch's (source, target) pairs. In a table or a dictionary, a missing side is ''.

    Items that are not dictionaries are yielded as they are, for the caller to check.

    Args:
        batch: The pairs in any form.
        langs: The two languages to take, where the fields are named for languages.
        columns: The names of the source's and the target's fields.
        may_read_ahead: False if each pair must be answered before the next is read.
    """
    items, first_items = tee(items_in(batch, "pair"))
    if may_read_ahead:
        first_items = dropwhile(_is_missing, first_items)
    first = next(first_items, None)
    if not isinstance(first, Mapping):
        if columns and first is not None:
            raise ShiftalignError(f"`columns` is for tables and dictionaries, not {first!r:.60}")
        del first_items  # Otherwise `tee` would keep every item for it.
        yield from items
        return
    file = InputFile(
        "the batch", langs=langs, columns=_as_argument(columns), may_read_ahead=may_read_ahead
    )
    keys = _keys_of(chain([first], first_items), file)
    del first_items
    for item in items:
        if isinstance(item, Mapping):
            names = keys.source[0], keys.target[0], "language"
            yield keys.sides(_plain_record(item, names))
        else:
            yield ("", "") if _is_missing(item) else item


def items_in(batch: Batch, noun: str) -> Iterator[Any]:
    """Return a table's rows as dictionaries, or else a batch's own items, which are `noun`s."""
    table: Any = batch
    if isinstance(batch, Mapping):
        return _rows_of_columns(batch)
    if hasattr(table, "itertuples"):  # It is from pandas.
        names = list(map(str, table.columns))
        if len(set(names)) < len(names):
            raise ShiftalignError(f"two of the columns have the same name: {names!r:.200}")
        rows = table.itertuples(index=False, name=None)
        return (dict(zip(names, row, strict=True)) for row in rows)
    if hasattr(table, "iter_rows") and hasattr(table, "get_columns"):  # It is from polars.
        return table.iter_rows(named=True)
    if hasattr(table, "to_pylist") and hasattr(table, "slice"):  # It is from pyarrow.
        starts = range(0, len(table), _N_ARROW_ROWS)
        return chain.from_iterable(
            table.slice(start, _N_ARROW_ROWS).to_pylist() for start in starts
        )
    if hasattr(table, "with_format"):  # It is from `datasets`, and may be set to give tensors.
        return iter(table.with_format(None))
    if not isinstance(batch, Iterable):
        raise ShiftalignError(f"give a list of {noun}s, not {batch!r:.60}")
    return iter(batch)


def _rows_of_columns(columns: Mapping[Any, Any]) -> Iterator[Record]:
    """Return the rows of a dictionary that has a list of values for each column."""
    if any(hasattr(value, "with_format") for value in columns.values()):
        raise ShiftalignError(f"give one of the dataset's splits: {', '.join(columns)}")
    is_one_row = type(columns).__name__ == "LazyRow"  # `datasets.map` gives this unless batched.
    if is_one_row or not all(map(_is_column, columns.values())):
        raise ShiftalignError(
            "a dictionary needs a list for each column. For one row, give [row]; in "
            "`datasets.map`, give batched=True"
        )
    lengths = {str(name): len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise ShiftalignError(f"the columns differ in length: {lengths!r:.200}")
    rows = zip(*(items_in(column, "value") for column in columns.values()), strict=True)
    return (dict(zip(lengths, row, strict=True)) for row in rows)


def _is_column(value: object) -> bool:
    """Return True if a value can be a column: it is a list or an array, and not one text."""
    is_sequence = isinstance(value, Sized) and isinstance(value, Iterable)
    return is_sequence and not isinstance(value, str | bytes | Mapping)


def _keys_of(items: Iterable[Any], file: InputFile) -> SideKeys:
    """Return the keys of the sides. Rows whose text is missing may get keys that find nothing."""
    records, same_records = tee(
        _plain_record(item, item) for item in items if isinstance(item, Mapping)
    )
    try:
        return choose_keys(records, file)
    except TooFewTextFields:
        # One batch of a dataset may have only rows with no translation, and must not stop the rest.
        if all(value is not None for value in next(same_records).values()):
            raise
    return _NO_SIDES


def _plain_record(item: Mapping[Any, Any], names: Iterable[Any]) -> Record:
    """Return the named fields of a dictionary in Python's own types, with None if missing."""
    return {str(name): _plain(item[name]) for name in names if name in item}


def _plain(value: Any) -> Any:
    """Return a value without NumPy's types, and with None for pandas's missing values."""
    if type(value) is str:
        return value
    if isinstance(value, Mapping):
        return {key: None if _is_missing(item) else to_builtin(item) for key, item in value.items()}
    return None if _is_missing(value) else to_builtin(value)


def _is_missing(value: object) -> bool:
    """Return True for None, NaN and pandas's NA."""
    is_nan = isinstance(value, float) and value != value
    return value is None or is_nan or type(value).__name__ == "NAType"


def _as_argument(columns: str | Sequence[str] | None) -> str | None:
    """Return `columns` as it is written on the command line, as in 'en,de'."""
    if columns is None or isinstance(columns, str):
        return columns
    return ",".join(map(str, columns)) if isinstance(columns, Iterable) else str(columns)
