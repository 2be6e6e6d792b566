"""Read and write sentence pairs as Parquet or Arrow. pyarrow is imported only once it is needed."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from shiftalign.errors import ShiftalignError, missing_extra
from shiftalign.formats.json_lines import as_json_line
from shiftalign.formats.key_choice import choose_keys
from shiftalign.formats.keyed import WORD_KEYS
from shiftalign.formats.pairs.writers import record_of
from shiftalign.formats.records import InputFile, Original, Row
from shiftalign.formats.scratch import scratch

if TYPE_CHECKING:
    from shiftalign.formats.columnar.reading import StoredTable

_FIELDS_THAT_JOBS_READ = ("id", "context", "langs")
_KEYS_BY_COLUMN = {
    "links": "links",
    "possible": "possible",
    "checked": "checked",
    "source_words": "source",
    "target_words": "target",
}
"""The key that a line of links in JSONL has for each column."""
_RESULTS_THAT_JOBS_READ = (*_KEYS_BY_COLUMN, "score", "source_offsets", "target_offsets")
_ORIGINAL = Original("parquet", "\n")  # A copy reads the table again, and needs no row's text.


def require_pyarrow() -> None:
    """Raise an error that names the extra to install, unless pyarrow is there."""
    if find_spec("pyarrow") is None:
        raise missing_extra("Parquet and Arrow are read and written with pyarrow, which", "parquet")


def open_table(path: str) -> "StoredTable":
    """Open a Parquet or Arrow file, or the shards of one table."""
    require_pyarrow()
    from shiftalign.formats.columnar.reading import StoredTable

    return StoredTable(path)


def read(file: InputFile) -> Iterator[Row]:
    """Yield a pair for each row of a table. Columns that the caller has no use for are not read."""
    table = open_table(file.path)
    from shiftalign.formats.columnar.reading import UNDECODABLE

    keys = choose_keys(table.text_records(), replace(file, may_read_ahead=True))
    names = [keys.source[0], keys.target[0], "language", *_FIELDS_THAT_JOBS_READ]
    if file.reads_aligned_words and WORD_KEYS[0] in table.schema.names:
        names += _RESULTS_THAT_JOBS_READ
    index = table.range_index() if file.keeps_records else None
    records = table.records(None if file.is_copied or file.keeps_records else names)
    for position, record in enumerate(records):
        if index and index.name:
            record.setdefault(index.name, index.labels[position])
        error = None
        if UNDECODABLE in record.values():
            name = next(name for name, value in record.items() if value is UNDECODABLE)
            error = f"'{name}' is not valid UTF-8"
            record = {key: None if value is UNDECODABLE else value for key, value in record.items()}
        row = keys.row(record, raw=file.raw)
        yield row._replace(
            error=error or row.error,
            original=_ORIGINAL,
            record=record if file.keeps_records else None,
        )


def link_lines(path: str) -> Iterator[str]:
    """Yield each row's `links` as a line: in Pharaoh format if they are text, and else as JSON."""
    table = open_table(path)
    if "links" not in table.schema.names:
        raise ShiftalignError(
            f"{path} has no column named links. It has {', '.join(table.schema.names):.200}"
        )
    is_text = str(table.schema.field("links").type) in ("string", "large_string", "string_view")
    for record in table.records(_KEYS_BY_COLUMN):
        if is_text:
            yield record["links"] or ""
        else:
            record["links"] = record["links"] or []
            yield as_json_line({_KEYS_BY_COLUMN[name]: value for name, value in record.items()})


def write(file_type: str, rows: Iterable[Row], langs: tuple[str, str] | None) -> Iterator[bytes]:
    """Yield the bytes of a new 'parquet', 'arrow' or 'feather' file, with a row for each pair."""
    require_pyarrow()
    from shiftalign.formats.columnar.writing import new_table_bytes

    with scratch() as lines:
        for row in rows:
            lines.add(as_json_line(record_of(row)))
        yield from new_table_bytes(file_type, lines)
