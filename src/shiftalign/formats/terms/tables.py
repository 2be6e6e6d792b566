"""Read and write glossaries as TSV, CSV or Excel tables, with or without a header."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.cells import table_line
from shiftalign.formats.columns import Layout, with_layout
from shiftalign.formats.records import InputFile
from shiftalign.formats.spreadsheets import SheetRow, delimited_rows
from shiftalign.formats.terms.usage import read_usage
from shiftalign.formats.workbooks import workbook_rows
from shiftalign.formats.xlsx.new import workbook_bytes
from shiftalign.text.languages import language_named, same_base
from shiftalign.text.terms import Entry, lexicon_key

log = logger_for(__name__)

_GROUPED_NUMBER = re.compile(r"\d{1,3}(?:[\s,.'’]\d{2,3})*[\s,.'’]\d{3}")
_DECIMAL_NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?")
_SOURCE_HEADINGS = ("source", "term", "word", "phrase")
_TARGET_HEADINGS = ("target", "translation", "meaning")
_OTHER_HEADINGS = (
    "count",
    "frequency",
    "definition",
    "description",
    "note",
    "comment",
    "status",
    "translatable",
    "forbidden",
)

_NUMERIC_HEADINGS = ("count", "p_target_given_source", "p_source_given_target")


def read(file: InputFile) -> Iterator[Entry]:
    """Yield the glossary entries of a TSV or CSV file."""
    with file.open() as text:
        delimiter, rows = delimited_rows(text, file)
        yield from _read_entries(rows, file, delimiter)


def read_xlsx(file: InputFile) -> Iterator[Entry]:
    """Yield the glossary entries of an Excel workbook."""
    return _read_entries(workbook_rows(file), file, None)


def write_tabs(entries: Iterable[Entry], langs: tuple[str, str] | None) -> Iterator[str]:
    """Yield the lines of a TSV glossary with a header. A table does not name its `langs`."""
    return (table_line(cells, "\t") for cells in _table_rows(entries))


def write_commas(entries: Iterable[Entry], langs: tuple[str, str] | None) -> Iterator[str]:
    """Yield the lines of a CSV glossary with a header. A table does not name its `langs`."""
    return (table_line(cells, ",") for cells in _table_rows(entries))


def write_xlsx(entries: Iterable[Entry], langs: tuple[str, str] | None) -> Iterator[bytes]:
    """Yield the bytes of an Excel glossary with a header. A table does not name its `langs`."""
    yield workbook_bytes(_with_numbers(iter(_table_rows(entries))))


def _with_numbers(rows: Iterator[Sequence[str]]) -> Iterator[Sequence[str | float]]:
    """Yield a header and its rows, with a lexicon's counts and probabilities as numbers."""
    headings = next(rows, ())
    yield headings
    columns = {index for index, heading in enumerate(headings) if heading in _NUMERIC_HEADINGS}
    for row in rows:
        yield [_as_number(cell) if index in columns else cell for index, cell in enumerate(row)]


def _as_number(cell: str) -> str | float:
    """Return the number that a cell spells, or else the cell."""
    if not re.fullmatch(r"[0-9]{1,15}(\.[0-9]+)?", cell):
        return cell
    return float(cell) if "." in cell else int(cell)


def _read_entries(
    rows: Iterator[SheetRow], file: InputFile, delimiter: str | None
) -> Iterator[Entry]:
    """Yield an entry for each row that has a term and a translation, or a term that is to be kept.

    A table with a column of counts is a lexicon, in which each term's commonest translation is
    preferred, and the others are admitted.
    """
    layout, rows = with_layout(_raise_if_unreadable(rows, file), file, first_two=True)
    filled_rows = [row for row in rows if row.n_filled]
    layout = _with_glossary_header(layout, filled_rows, file)
    body = _body_rows(filled_rows, layout, file)
    usage_columns = _usage_columns(layout)
    count_column = _count_column(layout)
    if count_column is not None:
        body.sort(key=lambda row: _parse_count(row, count_column, file), reverse=True)
    incomplete_lines = []
    seen_terms = set()
    for row in body:
        location = f"{file.name}, line {row.line}"
        if delimiter in (",", ";") and row.width > layout.width:
            raise ShiftalignError(
                f"{location}: {len(row.cells)} cells, where the table has {layout.width} columns. "
                f"Wrap a term that holds {delimiter!r} in quotation marks"
            )
        usage = read_usage((name, row.cell(column)) for name, column in usage_columns.items())
        source = row.cell(layout.source).strip()
        target = source if usage.is_untranslatable else row.cell(layout.target).strip()
        entry = Entry(source, target, location, (), usage.is_case_sensitive, usage.is_rejected)
        if not source or not target:
            incomplete_lines.append(row.line)
        elif count_column is None or usage.is_rejected:
            yield entry
        else:
            yield entry._replace(is_admitted=lexicon_key(source) in seen_terms)
            seen_terms.add(lexicon_key(source))
    if incomplete_lines:
        _warn_of_incomplete_rows(incomplete_lines, file)


def _with_glossary_header(layout: Layout, rows: Sequence[SheetRow], file: InputFile) -> Layout:
    """Return the layout with the first row as its header, if that holds a glossary's headings.

    Raises:
        ShiftalignError: If a column that would be read as terms is headed as something else.
    """
    header = layout.header or next((row for row in rows if row.n_filled > 1), None)
    if header is None:
        return layout
    headings = [cell.strip().lower() for cell in header.cells]
    known_headings = {*_SOURCE_HEADINGS, *_TARGET_HEADINGS, *_OTHER_HEADINGS}
    n_known = len(known_headings.intersection(headings))
    language = language_named(headings[0], ()) or "und"
    names_language = any(same_base(language, code) for code in file.langs or ())
    if not layout.header and n_known + names_language < 2:
        return layout
    source = header.cell(layout.source).strip().lower()
    target = header.cell(layout.target).strip().lower()
    holds_no_terms = source in (*_TARGET_HEADINGS, *_OTHER_HEADINGS) or target in _OTHER_HEADINGS
    if holds_no_terms and not file.columns:
        raise ShiftalignError(
            f"{file.name}, line {header.line}: the columns {source!r} and {target!r} do not seem "
            "to be terms and their translations. Pick two with `columns`"
        )
    return replace(layout, header=header)


def _usage_columns(layout: Layout) -> dict[str, int]:
    """Map the name of each column that may describe the translation to its index.

    Some tools repeat such columns for each language. Then the one is taken that has the target's
    language in brackets, as 'Status [fr]' has, or else the first one after the target.
    """
    if not layout.header:
        return {}
    n_columns = len(layout.header.cells)
    target_heading = layout.header.cell(layout.target)
    columns: dict[str, int] = {}
    for column in *range(layout.target + 1, n_columns), *range(layout.target):
        name, bracket, language = layout.header.cell(column).strip().partition("[")
        if column != layout.source and bracket + language in target_heading:
            columns.setdefault(name, column)
    return columns


def _count_column(layout: Layout) -> int | None:
    """Return the column that is headed 'count', or None if the table is no lexicon."""
    headings = [cell.strip().lower() for cell in layout.header.cells] if layout.header else []
    if "count" not in headings or headings.index("count") in (layout.source, layout.target):
        return None
    return headings.index("count")


def _raise_if_unreadable(rows: Iterator[SheetRow], file: InputFile) -> Iterator[SheetRow]:
    """Yield the rows, and raise an error at the first one that could not be read."""
    for row in rows:
        if row.error:
            raise ShiftalignError(f"{file.name}, line {row.line}: {row.error}")
        yield row


def _body_rows(rows: Iterable[SheetRow], layout: Layout, file: InputFile) -> list[SheetRow]:
    """Return the rows below the header, or raise an error if the file is no table."""
    body = [row for row in rows if not layout.is_heading(row)]
    if body and not layout.header and all(row.n_filled == 1 for row in body):
        raise ShiftalignError(
            f"{file.name}, line {body[0].line}: a row needs a term and its translation, with a "
            "tab, semicolon or comma between them"
        )
    return body


def _parse_count(row: SheetRow, column: int, file: InputFile) -> float:
    """Return the count in a cell, as a spreadsheet may spell it: 1,200 or 1200.0 or 1.2E+03."""
    cell = row.cell(column).strip()
    if _GROUPED_NUMBER.fullmatch(cell):
        return float(re.sub(r"\D", "", cell))
    if _DECIMAL_NUMBER.fullmatch(cell):
        return float(cell.replace(",", "."))
    raise ShiftalignError(f"{file.name}, line {row.line}: the count is not a number")


def _warn_of_incomplete_rows(line_numbers: Sequence[int], file: InputFile) -> None:
    """Log one warning for all the rows that lack a term or a translation."""
    total = f" ({len(line_numbers):,} rows are like this)" if len(line_numbers) > 1 else ""
    log.warning(
        "%s, line %d: skipped, as it lacks a term or a translation%s",
        file.name,
        min(line_numbers),
        total,
    )


def _table_rows(entries: Iterable[Entry]) -> Iterator[list[str]]:
    """Yield the cells of a header, and then of each entry. All must have the same extra columns."""
    entries = iter(entries)
    first_entries = list(islice(entries, 1))
    extra_headings = [heading for entry in first_entries for heading, _ in entry.extra]
    yield ["source", "target", *extra_headings]
    for entry in chain(first_entries, entries):
        yield [entry.source, entry.target, *(value for _, value in entry.extra)]
