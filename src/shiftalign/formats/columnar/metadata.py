"""Keep what stays true of the metadata that pandas, `datasets` and Spark store with a table."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain, count
from types import MappingProxyType
from typing import NamedTuple

import pyarrow as pa

from shiftalign.formats.json_lines import Record

# Spark and Avro trust these lists of columns over the file's own, and would hide any new ones.
_LISTS_OF_COLUMNS = (
    b"org.apache.spark.sql.parquet.row.metadata",
    b"parquet.avro.schema",
    b"avro.schema",
)
_ABOUT_STORAGE = (b"ARROW:schema", b"content_defined_chunking")


class RangeIndex(NamedTuple):
    """An index of evenly spaced numbers, which pandas keeps in its metadata and in no column."""

    name: str | None
    labels: range


def range_index_of(schema: pa.Schema) -> RangeIndex | None:
    """Return the index that pandas's metadata describes as a range, or None if there is none."""
    with suppress(ValueError, LookupError, TypeError):
        (index,) = schema.pandas_metadata["index_columns"]
        name = None if index["name"] is None else str(index["name"])
        if isinstance(schema.pandas_metadata["columns"], list):
            return RangeIndex(name, range(index["start"], index["stop"], index["step"]))
    return None


def with_index_column(schema: pa.Schema, index_name: str | None) -> pa.Schema:
    """Return a schema with a last column of integers, which pandas reads as the index."""
    names = chain([index_name], (f"__index_level_{level}__" for level in count()))
    field_name = next(name for name in names if name and name not in schema.names)
    types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
    metadata = schema.pandas_metadata | {"index_columns": [field_name]}
    metadata["columns"].append({"name": index_name, "field_name": field_name} | types)
    schema = schema.append(pa.field(field_name, pa.int64()))
    return schema.with_metadata(schema.metadata | {b"pandas": json.dumps(metadata)})


def changed_schema(
    schema: pa.Schema,
    *,
    keeps_row_numbers: bool,
    new_names: Mapping[str, str] = MappingProxyType({}),
    new_fields: Iterable[pa.Field] = (),
) -> pa.Schema:
    """Return the schema for a changed copy of a table.

    Args:
        schema: The table's schema.
        keeps_row_numbers: Whether the copy has exactly the rows of the file with this metadata.
        new_names: The new name of each column that is renamed.
        new_fields: The columns that are added after the others.
    """
    fields = [field.with_name(new_names.get(field.name, field.name)) for field in schema]
    fields += new_fields
    stale_keys = _ABOUT_STORAGE + (_LISTS_OF_COLUMNS if len(fields) > len(schema) else ())
    metadata = {}
    for key, value in (schema.metadata or {}).items():
        try:
            if key == b"pandas":
                value = json.dumps(_for_pandas(json.loads(value), new_names, keeps_row_numbers))
            elif key == b"huggingface":
                value = json.dumps(_for_datasets(json.loads(value), new_names))
        except (ValueError, LookupError, TypeError, AttributeError):
            continue  # Its own library could not read it either.
        if key not in stale_keys:
            metadata[key] = value
    return pa.schema(fields, metadata)


def _for_pandas(metadata: Record, new_names: Mapping[str, str], keeps_row_numbers: bool) -> Record:
    """Rename columns in pandas's metadata, and drop an index of row numbers if those change."""
    for column in metadata["columns"]:
        if new_name := new_names.get(column["field_name"]):
            column.update(name=new_name, field_name=new_name)
    metadata["index_columns"] = [
        new_names.get(index, index) if isinstance(index, str) else index
        for index in metadata["index_columns"]
        if keeps_row_numbers or isinstance(index, str)
    ]
    for labels in metadata.get("column_indexes", ()):  # New names are text, if old ones are not.
        if labels["pandas_type"].startswith("int"):
            labels.update(pandas_type="unicode", numpy_type="object")
    return metadata


def _for_datasets(metadata: Record, new_names: Mapping[str, str]) -> Record:
    """Return only the features from the metadata of `datasets`, since its fingerprint is stale."""
    features = metadata["info"]["features"].items()
    return {"info": {"features": {new_names.get(name, name): kind for name, kind in features}}}
