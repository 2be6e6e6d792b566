"""Turn the journal that `align` keeps, with a line for each pair, into a Parquet file."""

import json
from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa

from shiftalign.formats.columnar.metadata import changed_schema
from shiftalign.formats.columnar.reading import StoredTable
from shiftalign.formats.columnar.writing import (
    InferredColumns,
    batch_of_json,
    beside_batches,
    in_lists,
    table_bytes,
)
from shiftalign.formats.json_lines import Record
from shiftalign.formats.kept_fields import free_names, warn_of_new_names
from shiftalign.links.result_columns import AlignmentRecord, arrow_type


def parquet_of_journal(
    read_journal: Callable[[], Iterable[bytes]], table_path: str | None
) -> Iterator[bytes]:
    """Yield the bytes of a Parquet file with the input's columns, and then those of the results.

    Args:
        read_journal: It returns the journal's lines, each time from the first.
        table_path: The input, if that is a stored table. Otherwise the journal has its fields.
    """
    if table_path:
        table = StoredTable(table_path)
        input_schema, is_one_file = table.schema, len(table.shards) == 1
        parts = beside_batches(table, read_journal())
    else:
        columns = InferredColumns(map(_input_fields, read_journal()))
        input_schema, is_one_file = columns.schema, True
        parts = (
            (columns.batch(map(_input_fields, lines)), lines) for lines in in_lists(read_journal())
        )
    results = pa.schema(arrow_type(AlignmentRecord))
    new_names = free_names(input_schema.names, [*results.names, "possible", "checked"])
    warn_of_new_names(new_names)
    schema = changed_schema(
        input_schema, keeps_row_numbers=is_one_file, new_names=new_names, new_fields=results
    )

    def whole_batches() -> Iterator[pa.RecordBatch]:
        """Yield each batch of the input with its results beside it."""
        for batch, lines in parts:
            added = batch_of_json([line.partition(b"\t")[2] for line in lines], results)
            yield pa.RecordBatch.from_arrays(batch.columns + added.columns, schema=schema)

    return table_bytes("parquet", schema, whole_batches())


def _input_fields(line: bytes) -> Record:
    """Return the fields of the input that a line of the journal holds."""
    return json.loads(line.partition(b"\t")[0])
