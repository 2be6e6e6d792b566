"""Read a Parquet or Arrow file, or all the shards of one table, a few rows at a time."""

import base64
import json
import math
import os
import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet

from shiftalign.errors import ShiftalignError
from shiftalign.formats.binary_files import (
    ARROW_FILE,
    ARROW_STREAM,
    N_SIGNATURE_BYTES,
    why_not_text,
)
from shiftalign.formats.columnar.metadata import RangeIndex, range_index_of
from shiftalign.formats.compression import compression_of
from shiftalign.formats.files import cause_of, is_pipe, open_input
from shiftalign.formats.json_lines import Record
from shiftalign.formats.scratch import append, scratch_file
from shiftalign.formats.shards import partition_values, shard_paths

# These sizes are judgements: large enough to hide the cost of a call, and small for any memory.
_BATCH_ROWS = 2048
_BATCH_BYTES = 8_000_000
_BUFFER_BYTES = 1 << 20

_MAY_HOLD_TEXT = re.compile(r"string|arrow\.json|^null$")  # This matches the name of a type.

UNDECODABLE = object()
"""Stands for a value whose text is not valid UTF-8."""


class StoredTable:
    """A table on disk, which can be read any number of times.

    Args:
        path: A Parquet or Arrow file, a folder of shards, or a pattern for some.
    """

    def __init__(self, path: str) -> None:
        self.path, self.shards = path, shard_paths(path)
        schema = None
        for shard in self.shards:
            with _open_shard(shard) as reader:
                shard_schema = getattr(reader, "schema_arrow", None) or reader.schema
            for name in partition_values(shard, path):
                if name not in shard_schema.names:
                    shard_schema = shard_schema.append(pa.field(name, pa.string()))
            schema = self._united(schema, shard_schema, shard)
        self.schema: pa.Schema = schema
        """Every column that any shard has, with the first shard's metadata."""

    def _united(self, schema: pa.Schema | None, shard_schema: pa.Schema, shard: str) -> pa.Schema:
        """Return a schema that holds the columns of the earlier shards and of one more."""
        if repeated := [name for name in shard_schema.names if shard_schema.names.count(name) > 1]:
            raise ShiftalignError(f"{shard} has two columns named {repeated[0]}. Rename one")
        if schema is None:
            return shard_schema
        try:
            return pa.unify_schemas([schema, shard_schema], promote_options="permissive")
        except pa.ArrowException as error:
            raise ShiftalignError(
                f"{shard} does not have the same columns as {self.shards[0]}: {error}"
            ) from error

    def count(self) -> int:
        """Return the number of rows."""
        n_rows = 0
        for shard in self.shards:
            with _open_shard(shard) as reader:
                if isinstance(reader, pa.parquet.ParquetFile):
                    n_rows += reader.metadata.num_rows
                else:
                    n_rows += sum(map(len, _batches_of(reader, [])))
        return n_rows

    def range_index(self) -> RangeIndex | None:
        """Return the index that pandas gives the table, if it wrote one and stored no column."""
        if (index := range_index_of(self.schema)) is None:
            return None
        n_rows = self.count()  # pandas numbers the rows of shards afresh, as one range misfits.
        return index if len(index.labels) == n_rows else RangeIndex(None, range(n_rows))

    def batches(self, names: Collection[str] | None = None) -> Iterator[pa.RecordBatch]:
        """Yield all the rows in small batches, with only the named columns if any are given."""
        schema = self.schema
        if names is not None:
            schema = pa.schema([field for field in schema if field.name in names])
        for shard in self.shards:
            constants = partition_values(shard, self.path)
            with _open_shard(shard) as reader:
                for batch in _batches_of(reader, schema.names):
                    columns = [_column(batch, field, constants) for field in schema]
                    yield pa.RecordBatch.from_arrays(columns, schema=schema)

    def text_records(self) -> Iterator[Record]:
        """Yield each row with its columns of text, and with False in each of the others."""
        names = [field.name for field in self.schema if _MAY_HOLD_TEXT.search(str(field.type))]
        others = dict.fromkeys(self.schema.names, False)
        for record in self.records(names or self.schema.names[:1]):
            yield others | record if names else others

    def records(self, names: Collection[str] | None = None) -> Iterator[Record]:
        """Yield each row as a dictionary of JSON's types, with the columns that `batches` gives."""
        for batch in self.batches(names):
            keys = batch.schema.names
            for values in zip(*map(_plain_values, batch.columns), strict=True):
                yield dict(zip(keys, values, strict=True))


@contextmanager
def _open_shard(path: str) -> Iterator[Any]:
    """Open one file with the reader that its first bytes call for, and report any damage."""
    if is_pipe(path):
        raise ShiftalignError(f"{path} is a pipe, but Parquet and Arrow are read only from files")
    with open_input(path) as stream, ExitStack() as stack:
        start = stream.peek(N_SIGNATURE_BYTES)
        if _is_compressed(path):  # A reader starts at the end, which only a plain file allows.
            file = stack.enter_context(_unpacked(stream))
        else:  # With a file of Python's, pyarrow's threads would need the GIL.
            file = stack.enter_context(pa.OSFile(os.fsencode(path)))
        is_parquet = start.startswith(b"PAR1")
        try:
            if is_parquet:
                yield pa.parquet.ParquetFile(
                    file,
                    buffer_size=_BUFFER_BYTES,
                    pre_buffer=False,
                    page_checksum_verification=True,
                )
            elif ARROW_FILE.match(start):
                yield pa.ipc.open_file(file)
            elif ARROW_STREAM.match(start):
                yield pa.ipc.open_stream(file)
            else:
                raise ShiftalignError(why_not_text(start, path) or _why_not_table(start, path))
        except (pa.ArrowException, OSError, UnicodeError) as error:
            cause = cause_of(error).partition("\n")[0][:200]
            raise ShiftalignError(
                f"{path} is not a whole {'Parquet' if is_parquet else 'Arrow'} file, and may have "
                f"been cut short. Copy or download it again. pyarrow says: {cause}"
            ) from error


def _why_not_table(first_bytes: bytes, path: str) -> str:
    """Return the message for a file that is named as Parquet or Arrow, and is neither."""
    if not first_bytes:
        return f"{path} is empty, and so is not Parquet or Arrow"
    start = first_bytes[:40].decode(errors="replace")
    return (
        f"{path} is not Parquet or Arrow, as it starts with {start!r}. Give it the suffix of its "
        "own type, or download it again"
    )


def _is_compressed(path: str) -> bool:
    """Return True if a whole file has been compressed, as by gzip."""
    with Path(path).open("rb") as file:
        return compression_of(file.read(N_SIGNATURE_BYTES)) is not None


@contextmanager
def _unpacked(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    """Provide a temporary copy of a stream's bytes, at its start."""
    with scratch_file() as file:
        while block := stream.read(_BUFFER_BYTES):
            append(file, block)
        file.seek(0)
        yield file


def _batches_of(reader: Any, names: list[str]) -> Iterator[pa.RecordBatch]:
    """Yield an open file's rows in small batches, which have at least the named columns."""
    if isinstance(reader, pa.parquet.ParquetFile):
        present = [name for name in names if name in reader.schema_arrow.names]
        for index in range(reader.num_row_groups):
            group = reader.metadata.row_group(index)
            n_rows = _rows_per_batch(group.num_rows, group.total_byte_size)
            yield from reader.iter_batches(n_rows, [index], present, use_threads=False)
        return
    if isinstance(reader, pa.ipc.RecordBatchFileReader):
        reader = map(reader.get_batch, range(reader.num_record_batches))
    for batch in reader:
        batch.validate()
        n_rows = _rows_per_batch(len(batch), batch.get_total_buffer_size())
        yield from (batch.slice(start, n_rows) for start in range(0, len(batch), n_rows))


def _rows_per_batch(n_rows: int, n_bytes: int) -> int:
    """Return how many rows to take at once from a part of a file that has this size."""
    return max(1, min(_BATCH_ROWS, _BATCH_BYTES * n_rows // max(n_bytes, 1)))


def _column(batch: pa.RecordBatch, field: pa.Field, constants: dict[str, str]) -> pa.Array:
    """Return a batch's column with the whole table's type. One that its shard lacks is null."""
    if field.name in batch.schema.names:
        column = batch.column(field.name)
    else:
        column = pa.repeat(constants.get(field.name), len(batch))
    return column if column.type == field.type else column.cast(field.type)


def _plain_values(column: pa.Array) -> list[Any]:
    """Return a column's values in JSON's types. A time or a decimal is text, and bytes base64."""
    if pa.types.is_temporal(column.type) and not pa.types.is_interval(column.type):
        column = column.cast(pa.string())  # Python's own types have no room for nanoseconds.
    try:
        values = column.to_pylist()
    except UnicodeDecodeError:
        values = list(map(_decoded_value, column))
    if getattr(column.type, "extension_name", None) == "arrow.json":
        return list(map(_parsed_json, values))
    return values if _is_plain(column.type) else list(map(_plain_value, values))


def _decoded_value(scalar: pa.Scalar) -> Any:
    """Return a scalar's value, or `UNDECODABLE` if it has text that is not UTF-8."""
    try:
        return scalar.as_py()
    except UnicodeDecodeError:
        return UNDECODABLE


def _parsed_json(text: Any) -> Any:
    """Return the value of a cell in a column of JSON. One that is not JSON is left as it is."""
    try:
        return json.loads(text)
    except (TypeError, ValueError, RecursionError):
        return text


def _is_plain(data_type: pa.DataType) -> bool:
    """Return True if a type's values are only strings, integers and booleans, however nested."""
    if data_type.num_fields:
        return all(_is_plain(data_type.field(k).type) for k in range(data_type.num_fields))
    return pa.types.is_integer(data_type) or str(data_type) in ("bool", "string", "large_string")


def _plain_value(value: Any) -> Any:
    """Return any value from pyarrow in JSON's types. NaN and infinity, which it lacks, are None."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or value is UNDECODABLE or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {key: _plain_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain_value, value))
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
