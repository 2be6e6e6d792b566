"""Pairs in CSV files and Excel workbooks."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

from shiftalign.formats.columns import with_layout
from shiftalign.formats.json_lines import as_line
from shiftalign.formats.pairs import delimited
from shiftalign.formats.pairs.delimited import BARS
from shiftalign.formats.pairs.sheet_rows import table_rows
from shiftalign.formats.records import InputFile, Row
from shiftalign.formats.spreadsheets import delimited_rows, table_line
from shiftalign.formats.workbooks import workbook_bytes, workbook_rows


def read_csv(file: InputFile) -> Iterator[Row]:
    with file.open() as text:
        if BARS in text.first_line or "\t" in text.first_line:  # Only its name is CSV.
            yield from delimited.read_bars(replace(file, opened=text))
            return
        yield from table_rows(*with_layout(delimited_rows(text, file)[1], file), file, "csv")


def read_xlsx(file: InputFile) -> Iterator[Row]:
    """If the file `is_copied`, an original has the cells of each of its rows as a line of JSON."""
    if not file.is_copied:
        return table_rows(*with_layout(workbook_rows(file), file), file, None)
    rows = (row._replace(text=as_line(row.cells) + "\n") for row in workbook_rows(file))
    return table_rows(*with_layout(rows, file), file, "xlsx")


def write_csv(rows: Iterable[Row], langs: tuple[str, str] | None) -> Iterator[str]:
    for number, row in enumerate(rows):
        original = row.as_read_from("csv")
        if original is None and number == 0:
            yield table_line(_headings(row), ",")
        yield table_line(_cells(row), ",") if original is None else original


def write_xlsx(rows: Iterable[Row], langs: tuple[str, str] | None) -> Iterator[bytes]:
    """A new workbook. The styles of one that the rows came from are not kept."""
    rows = iter(rows)
    first = list(islice(rows, 1))
    if first and first[0].as_read_from("xlsx") is not None:
        texts = (row.as_read_from("xlsx") or "" for row in chain(first, rows))
        yield workbook_bytes(json.loads(line) for text in texts for line in text.splitlines())
    else:
        yield workbook_bytes(chain(map(_headings, first), map(_cells, chain(first, rows))))


def _headings(row: Row) -> list[str]:
    return ["id", "source", "target", *(row.extra or {})]


def _cells(row: Row) -> list[str]:
    return [row.id, *row.texts, *map(str, (row.extra or {}).values())]
