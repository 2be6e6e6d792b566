"""Turn the rows of a table into sentence pairs, whether it is CSV, wide TSV or a workbook."""

import sys
from collections.abc import Iterable, Iterator

from shiftalign.formats.columns import Layout
from shiftalign.formats.pairs.leading_lines import header_row
from shiftalign.formats.records import InputFile, Original, Row
from shiftalign.formats.spreadsheets import SheetRow


def pairs_of_table(
    layout: Layout, rows: Iterable[SheetRow], file: InputFile, file_type: str | None
) -> Iterator[Row]:
    """Yield a pair for each row of a table's body, and an error for a blank row between others.

    So that a writer can give the file back, the first pair's original also keeps the titles and
    the header, and the last pair's keeps the blank rows at the end. If `file_type` is None, the
    pairs have no originals.
    """
    heading_text = ""
    previous: Row | None = None  # A pair waits here until we know whether it is the last.
    blank_texts: list[str] = []
    for row in rows:
        is_blank = not row.n_filled and not row.error
        if layout.is_heading(row) or (is_blank and previous is None):
            heading_text += row.text or ""
        elif is_blank:
            blank_texts.append(sys.intern(row.text or ""))  # A sheet may end in a million.
        else:
            if previous and file.may_read_ahead:
                yield previous
            yield from _blank_rows(blank_texts, row.line, file_type)
            original = Original(file_type, row.text, heading_text) if file_type else None
            previous = _pair_of_row(layout, row, file.raw)._replace(original=original)
            heading_text, blank_texts = "", []
            if not file.may_read_ahead:
                yield previous
    if previous and file.may_read_ahead:
        original = previous.original and previous.original._replace(after="".join(blank_texts))
        yield previous._replace(original=original)


def _blank_rows(texts: list[str], next_line: int, file_type: str | None) -> Iterator[Row]:
    """Yield an empty pair with an error for each of the blank rows just before `next_line`."""
    for line, text in enumerate(texts, next_line - len(texts)):
        original = Original(file_type, text) if file_type else None
        yield Row(error="the line is empty", original=original, line=line)


def _pair_of_row(layout: Layout, row: SheetRow, raw: bool) -> Row:
    """Return the pair that one row of a table holds, or an empty one that says what is wrong."""
    row_id = "" if layout.id is None or row.error else row.cell(layout.id).strip()
    error = row.error
    if row.width > layout.width:
        error = (
            f"{row.width} cells, where the table has {layout.width} columns; a cell that holds the "
            "delimiter must be wrapped in quotation marks"
        )
    if error:
        return Row(error=error, id=row_id, line=row.line)
    source = sentence_in_cell(row.cell(layout.source), raw=raw)
    target = sentence_in_cell(row.cell(layout.target), raw=raw)
    if layout.header and row.cells == layout.header.cells:  # Joined files each bring their header.
        return header_row((source, target), row.line, None)._replace(id=row_id)
    return Row(
        source,
        target,
        id=row_id,
        extra=layout.other_cells(row) or None,
        line=row.line,
        langs=layout.langs,
        context=row_id if layout.has_keys else "",
        columns=(layout.source, layout.target),
    )


def sentence_in_cell(cell: str, *, raw: bool) -> str:
    """Return a cell's sentence. In tokenised text, each line break becomes a space."""
    return cell if raw else cell.replace("\r", " ").replace("\n", " ")
