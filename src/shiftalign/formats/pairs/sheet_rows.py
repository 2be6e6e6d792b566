"""From a table's rows to pairs, whatever its file type."""

from collections.abc import Iterable, Iterator

from shiftalign.formats.columns import Layout
from shiftalign.formats.records import InputFile, Original, Row
from shiftalign.formats.spreadsheets import SheetRow


def table_rows(
    layout: Layout, rows: Iterable[SheetRow], file: InputFile, file_type: str | None
) -> Iterator[Row]:
    """Titles and the header give no pair. Nor do blank rows, unless they lie between others.

    `file_type` is None if the file is not text, and so has no originals.
    """
    before = ""
    last: Row | None = None
    held: list[tuple[str, int]] = []  # Blank rows, in runs of equal ones: there may be a million.
    for row in rows:
        if layout.is_heading(row) or (last is None and not row.n_filled and not row.error):
            before += row.text or ""
        elif not row.n_filled and not row.error:
            n_before = held.pop()[1] if held and held[-1][0] == row.text else 0
            held.append((row.text or "", n_before + 1))
        else:
            if last and file.may_read_ahead:
                yield last
            texts = [text for text, n in held for _ in range(n)]
            for line, text in enumerate(texts, row.line - len(texts)):
                original = Original(file_type, text) if file_type else None
                yield Row(error="the line is empty", original=original, line=line)
            original = Original(file_type, row.text, before) if file_type else None
            last, before, held = _pair(layout, row, file)._replace(original=original), "", []
            if not file.may_read_ahead:
                yield last
    if last and file.may_read_ahead:
        after = "".join(text * n for text, n in held)
        yield last._replace(original=last.original._replace(after=after) if last.original else None)


def _pair(layout: Layout, row: SheetRow, file: InputFile) -> Row:
    row_id = "" if layout.id is None or row.error else row.cell(layout.id).strip()
    error = row.error
    if row.width > layout.width:
        error = (
            f"{row.width} cells, where the table has {layout.width} columns; a cell that holds the "
            "delimiter must be wrapped in quotation marks"
        )
    if error:
        return Row(error=error, id=row_id, line=row.line)
    source, target = (in_cell(row.cell(k), raw=file.raw) for k in (layout.source, layout.target))
    return Row(source, target, id=row_id, extra=layout.other_cells(row) or None, line=row.line)


def in_cell(text: str, *, raw: bool) -> str:
    """In tokenised text, a line break parts words as a space does."""
    return text if raw else text.replace("\r", " ").replace("\n", " ")
