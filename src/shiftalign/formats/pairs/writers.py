"""Write sentence pairs as lines of text, TSV, JSONL, CSV or an Excel workbook."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.cells import escape_working_formula, on_one_line, quote_cell, table_line
from shiftalign.formats.json_lines import as_json_line
from shiftalign.formats.kept_fields import renamed
from shiftalign.formats.pairs.delimited import BARS
from shiftalign.formats.records import Row
from shiftalign.formats.scratch import scratch
from shiftalign.formats.xlsx.new import workbook_bytes

_OWN_FIELDS = "id", "source", "target"


def write_bars(rows: Iterable[Row], langs: tuple[str, str] | None) -> Iterator[str]:
    """Yield a line of 'source ||| target' for each pair."""
    for row in rows:
        if any(BARS in text for text in row.texts):
            raise ShiftalignError(f"a sentence holds '{BARS}', so write TSV or JSONL")
        yield f" {BARS} ".join(map(on_one_line, row.texts)) + "\n"


def write_tabs(rows: Iterable[Row], langs: tuple[str, str] | None) -> Iterator[str]:
    """Yield a line of two-column TSV for each pair."""
    for row in rows:
        yield "\t".join(map(_as_cell, row.texts)) + "\n"


def write_jsonl(rows: Iterable[Row], langs: tuple[str, str] | None) -> Iterator[str]:
    """Yield a line of JSON for each pair."""
    for row in rows:
        yield as_json_line(record_of(row)) + "\n"


def write_csv(rows: Iterable[Row], langs: tuple[str, str] | None) -> Iterator[str]:
    """Yield the lines of a CSV file, with a header and a row for each pair."""
    return (table_line(cells, ",") for cells in _new_table(rows))


def write_xlsx(rows: Iterable[Row], langs: tuple[str, str] | None) -> Iterator[bytes]:
    """Yield the bytes of a new workbook, with a header and a row for each pair."""
    yield workbook_bytes(_new_table(rows))


def _new_table(rows: Iterable[Row]) -> Iterator[list[str]]:
    """Yield a header with every field that any row has, and then the cells of each row."""
    headings = dict.fromkeys(_OWN_FIELDS)
    with scratch() as records:
        for row in rows:
            fields = fields_of(row) | dict(zip(("source", "target"), row.texts, strict=True))
            headings |= dict.fromkeys(fields)
            records.add(fields)
        if len(records):
            yield list(headings)
        for fields in records:
            yield [_as_text(fields.get(heading)) for heading in headings]


def record_of(row: Row) -> Mapping[str, Any]:
    """Return the fields of a pair's own record if it has one, and else those of `fields_of`."""
    return row.record or fields_of(row)


def fields_of(row: Row) -> dict[str, Any]:
    """Return a pair's id if it has one, its sides, and then its other fields, by name.

    Another field whose name is taken gets a number: a column 'source' becomes 'source_2'.
    """
    others = dict(row.extra or {})
    has_id_field = not row.id or str(others.get("id")) == row.id  # That one keeps its type.
    row_id = others.pop("id", None) if has_id_field else row.id
    fields: dict[str, Any] = {} if row_id is None else {"id": row_id}
    return fields | {"source": row.source, "target": row.target} | renamed(others, _OWN_FIELDS)


def _as_text(value: object) -> str:
    """Return a field as a cell's text. A value that is not a string is spelled as JSON."""
    if value is None:
        return ""
    return value if isinstance(value, str) else as_json_line(value)


def _as_cell(text: str) -> str:
    """Return a sentence as a TSV cell: on one line, and quoted if it holds a quotation mark."""
    text = escape_working_formula(on_one_line(text))
    return quote_cell(text) if '"' in text else text
