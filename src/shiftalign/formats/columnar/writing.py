"""Write Parquet and Arrow files a part at a time: new tables, and stored ones that have changed."""

import io
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.json
import pyarrow.parquet

from shiftalign.errors import ShiftalignError
from shiftalign.formats.columnar.metadata import changed_schema, with_index_column
from shiftalign.formats.columnar.reading import StoredTable
from shiftalign.formats.json_lines import Record, as_json_line

# These sizes are judgements: a row group is held in memory whole, by its readers too.
_ROW_GROUP_BYTES = 32_000_000
_BATCH_ROWS = 2048

_WRITERS: dict[str, Callable[[Any, pa.Schema], Any]] = {
    "parquet": lambda sink, schema: pa.parquet.ParquetWriter(sink, schema, compression="zstd"),
    "arrow": pa.ipc.new_stream,
    "feather": pa.ipc.new_file,
}
_CONVERSION_ERRORS = (pa.ArrowException, OverflowError)


def table_bytes(
    file_type: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> Iterator[bytes]:
    """Yield the bytes of a 'parquet', 'arrow' or 'feather' file that holds these batches."""
    sink = io.BytesIO()
    stored_schema = _for_parquet(schema) if file_type == "parquet" else schema

    def take_bytes() -> bytes:
        """Return what has been written since the last call."""
        data = sink.getvalue()
        sink.seek(0)
        sink.truncate()
        return data

    try:
        with _WRITERS[file_type](sink, stored_schema) as writer:
            for group in _row_groups(batches):
                table = pa.Table.from_batches(group, schema)
                writer.write_table(table if stored_schema == schema else table.cast(stored_schema))
                yield take_bytes()
    except _CONVERSION_ERRORS as error:
        raise ShiftalignError(f"these columns cannot be written as {file_type}: {error}") from error
    yield take_bytes()


def _for_parquet(schema: pa.Schema) -> pa.Schema:
    """Return a schema without categories of string views, which polars has and Parquet refuses."""
    for index, field in enumerate(schema):
        if pa.types.is_dictionary(field.type) and field.type.value_type == pa.string_view():
            data_type = pa.dictionary(field.type.index_type, pa.large_string(), field.type.ordered)
            schema = schema.set(index, field.with_type(data_type))
    return schema


def check_writable(file_type: str, path: str) -> None:
    """Raise an error now if a stored table has a column that this type of file cannot hold."""
    table = StoredTable(path)
    for _ in table_bytes(file_type, table.schema, islice(table.batches(), 1)):
        pass


def _row_groups(batches: Iterable[pa.RecordBatch]) -> Iterator[list[pa.RecordBatch]]:
    """Gather batches into lists that are large enough to compress well."""
    group, n_bytes = [], 0
    for batch in filter(len, batches):
        group.append(batch)
        n_bytes += batch.get_total_buffer_size()
        if n_bytes >= _ROW_GROUP_BYTES:
            yield group
            group, n_bytes = [], 0
    if group:
        yield group


def subset_bytes(file_type: str, path: str, are_wanted: Iterable[bool]) -> Iterator[bytes]:
    """Yield the bytes of a file with the wanted rows of a stored table, and all of its columns.

    An index that pandas stored as a range becomes a column, so that each row keeps its label.
    """
    table = StoredTable(path)
    schema = changed_schema(table.schema, keeps_row_numbers=False)
    index = table.range_index() if b"pandas" in (schema.metadata or ()) else None
    if index:
        schema = with_index_column(schema, index.name)

    def wanted_batches() -> Iterator[pa.RecordBatch]:
        """Yield the wanted rows of each batch, with their labels if the index is a range."""
        labels = iter(index.labels if index else ())
        for batch, mask in beside_batches(table, are_wanted):
            added = [pa.array(islice(labels, len(batch)), pa.int64())] if index else []
            yield _wanted_rows(
                pa.RecordBatch.from_arrays(batch.columns + added, schema=schema), mask
            )

    return table_bytes(file_type, schema, wanted_batches())


def _wanted_rows(batch: pa.RecordBatch, are_wanted: list[bool]) -> pa.RecordBatch:
    """Return those of a batch's rows that are wanted."""
    try:
        return batch.filter(pa.array(are_wanted, pa.bool_()))
    except pa.ArrowNotImplementedError:  # pyarrow cannot filter the string views of polars.
        rows = [batch.slice(index, 1) for index, is_wanted in enumerate(are_wanted) if is_wanted]
        return pa.concat_batches(rows or [batch.slice(0, 0)])


def beside_batches(
    table: StoredTable, items: Iterable[Any]
) -> Iterator[tuple[pa.RecordBatch, list[Any]]]:
    """Read a table again, and yield each batch with the items that were made for its rows."""
    items, has_enough = iter(items), True
    for batch in table.batches():
        batch_items = list(islice(items, len(batch)))
        if not (has_enough := len(batch_items) == len(batch)):
            break
        yield batch, batch_items
    if not has_enough or next(items, None) is not None:
        raise ShiftalignError(f"{table.path} changed while it was being read")


def batch_of_json(lines: list[bytes], schema: pa.Schema) -> pa.RecordBatch:
    """Parse lines of JSON, each with its line ending, into a batch with this schema."""
    data = b"".join(lines)
    reading = pa.json.ReadOptions(use_threads=False, block_size=len(data) + 1)
    table = pa.json.read_json(
        pa.BufferReader(data), reading, pa.json.ParseOptions(explicit_schema=schema)
    )
    return table.combine_chunks().to_batches()[0]


def in_lists(items: Iterable[Any]) -> Iterator[list[Any]]:
    """Yield the items in lists of the size of a batch."""
    items = iter(items)
    while some_items := list(islice(items, _BATCH_ROWS)):
        yield some_items


class InferredColumns:
    """The columns that can hold some records of JSON's types, whatever keys each record has.

    A key whose values have no type in common gets a column of text, with the values as JSON.

    Args:
        records: All the records, which are read once.
    """

    def __init__(self, records: Iterable[Record]) -> None:
        types: dict[str, pa.DataType | None] = {}
        for batch in in_lists(records):
            for name in dict.fromkeys(name for record in batch for name in record):
                values = [record.get(name) for record in batch]
                types[name] = _widened(types.get(name, pa.null()), values)
        self._mixed_names = {name for name, data_type in types.items() if data_type is None}
        sides = {"source": pa.string(), "target": pa.string()}
        self.schema = pa.schema(
            types | dict.fromkeys(self._mixed_names, pa.string()) if types else sides
        )

    def batch(self, records: Iterable[Mapping[str, Any]]) -> pa.RecordBatch:
        """Return some of the records as a batch."""
        rows = [
            {**record, **{name: _as_text(record.get(name)) for name in self._mixed_names}}
            for record in records
        ]
        return pa.RecordBatch.from_pylist(rows, self.schema)


def _widened(data_type: pa.DataType | None, values: list[Any]) -> pa.DataType | None:
    """Return a type for the earlier values and these, or None if Parquet has no such type."""
    with suppress(*_CONVERSION_ERRORS):
        if data_type is not None:
            schemas = [pa.schema({"values": kind}) for kind in (data_type, pa.array(values).type)]
            united = pa.unify_schemas(schemas, promote_options="permissive").types[0]
            return None if "struct<>" in str(united) else united
    return None


def _as_text(value: object) -> str | None:
    """Return a string or None as it is, and any other value as JSON."""
    return value if value is None or isinstance(value, str) else as_json_line(value)


def new_table_bytes(file_type: str, json_lines: Iterable[str]) -> Iterator[bytes]:
    """Yield the bytes of a file with a row for each line of JSON. The lines are read twice."""
    columns = InferredColumns(map(json.loads, json_lines))
    batches = map(columns.batch, in_lists(map(json.loads, json_lines)))
    return table_bytes(file_type, columns.schema, batches)
