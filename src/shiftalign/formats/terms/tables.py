"""Terms in the rows of a TSV or CSV file or an Excel workbook, with or without a header."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.columns import with_layout
from shiftalign.formats.records import InputFile
from shiftalign.formats.spreadsheets import SheetRow, delimited_rows, table_line
from shiftalign.formats.terms.tbx import is_rejected
from shiftalign.formats.workbooks import workbook_bytes, workbook_rows
from shiftalign.text.terms import Entry, term_key

log = logger_for(__name__)


def read(file: InputFile) -> Iterator[Entry]:
    with file.open() as text:
        delimiter, rows = delimited_rows(text, file)
        yield from _entries(rows, file, delimiter)


def read_xlsx(file: InputFile) -> Iterator[Entry]:
    return _entries(workbook_rows(file), file, None)


def write_tabs(entries: Iterable[Entry], langs: tuple[str, str] | None) -> Iterator[str]:
    return (table_line(cells, "\t") for cells in _table(entries))


def write_commas(entries: Iterable[Entry], langs: tuple[str, str] | None) -> Iterator[str]:
    return (table_line(cells, ",") for cells in _table(entries))


def write_xlsx(entries: Iterable[Entry], langs: tuple[str, str] | None) -> Iterator[bytes]:
    yield workbook_bytes(_table(entries))


def _entries(rows: Iterator[SheetRow], file: InputFile, delimiter: str | None) -> Iterator[Entry]:
    layout, rows = with_layout(_readable(rows, file), file, first_two=True)
    body = [row for row in rows if row.n_filled and not layout.is_heading(row)]
    if body and not any(row.n_filled > 1 for row in body) and not layout.header:
        raise ShiftalignError(
            f"{file.name}, line {body[0].line}: a row needs a term and its translation, with a "
            "tab, semicolon or comma between them"
        )
    names = [cell.strip().lower() for cell in layout.header.cells] if layout.header else []
    statuses = [k for k, name in enumerate(names) if name in ("status", "usage")]
    if "count" in names:  # A lexicon has several targets for a word. The commonest is kept.
        body.sort(key=lambda row: _count(row, names.index("count"), file), reverse=True)
    untranslated, seen = [], set()
    for row in body:
        place = f"{file.name}, line {row.line}"
        if delimiter in (",", ";") and row.width > layout.width:
            raise ShiftalignError(
                f"{place}: {len(row.cells)} cells, where the table has {layout.width} columns. "
                f"Wrap a term that holds {delimiter!r} in quotation marks"
            )
        source, target = row.cell(layout.source), row.cell(layout.target)
        if any(is_rejected(row.cell(k)) for k in statuses):
            continue
        if not source.strip() or not target.strip():
            untranslated.append(row.line)
        elif "count" not in names or term_key(source) not in seen:
            seen.add(term_key(source))
            yield Entry(source, target, place, tuple(layout.other_cells(row).items()))
    if untranslated:
        others = f" ({len(untranslated):,} rows are like this)" if len(untranslated) > 1 else ""
        log.warning(
            "%s, line %d: skipped, as it lacks a term or a translation%s",
            file.name,
            min(untranslated),
            others,
        )


def _readable(rows: Iterator[SheetRow], file: InputFile) -> Iterator[SheetRow]:
    for row in rows:
        if row.error:
            raise ShiftalignError(f"{file.name}, line {row.line}: {row.error}")
        yield row


def _count(row: SheetRow, column: int, file: InputFile) -> int:
    digits = re.sub(r"[\s,.']", "", row.cell(column))
    if not digits.isdecimal():
        raise ShiftalignError(f"{file.name}, line {row.line}: the count is not a whole number")
    return int(digits[:18])


def _table(entries: Iterable[Entry]) -> Iterator[list[str]]:
    """A header, and a row for each entry. All must have the same extra columns."""
    entries = iter(entries)
    first = list(islice(entries, 1))
    other_columns = [name for name, _ in first[0].extra] if first else []
    yield ["source", "target", *other_columns]
    for source, target, _, extra in chain(first, entries):
        yield [source, target, *(value for _, value in extra)]
