"""Rows of an Excel workbook, read and written with openpyxl."""

import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.files import open_input
from shiftalign.formats.records import InputFile
from shiftalign.formats.spreadsheets import SheetRow

log = logger_for(__name__)

MAX_HELD_BYTES = 500_000_000
"""Of a workbook, and of each unpacked part but its sheets. All its distinct texts are one part."""


def workbook_rows(file: InputFile) -> Iterator[SheetRow]:
    """Of the first visible sheet that holds anything. A formula gives its last value."""
    import openpyxl

    with open_input(file.path) as stream:
        data = io.BytesIO(stream.read(MAX_HELD_BYTES + 1))
    with _reading(file.name):
        parts = [k for k in zipfile.ZipFile(data).infolist() if "worksheets/" not in k.filename]
        if max(len(data.getbuffer()), *(part.file_size for part in parts)) > MAX_HELD_BYTES:
            raise ShiftalignError(
                f"{file.name} holds over {MAX_HELD_BYTES:,} bytes. Save it as CSV"
            )
        with warnings.catch_warnings(action="ignore"):  # Of styles and extensions that it skips.
            workbook = openpyxl.load_workbook(data, read_only=True, data_only=True)
        visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        sheets = [sheet for sheet in visible if any(row.n_filled for row in _rows(sheet))]
        if len(sheets) > 1:
            others = ", ".join(sheet.title for sheet in sheets[1:])
            log.warning(
                "%s: only the sheet %s is read, and not %s. To read another, move it to the front",
                file.name,
                sheets[0].title,
                others,
            )
        if sheets:
            yield from _rows(sheets[0])


def workbook_bytes(rows: Iterable[Sequence[str]]) -> bytes:
    """Every cell is text, even one that starts as a formula does."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    workbook, file = Workbook(write_only=True), io.BytesIO()
    sheet = workbook.create_sheet()
    for row in rows:
        cells = [WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", text)) for text in row]
        for cell in cells:
            cell.data_type = "s"
        sheet.append(cells)
    workbook.save(file)
    return file.getvalue()


def _rows(sheet: Any) -> Iterator[SheetRow]:
    sheet.reset_dimensions()  # Some programs write wrong ones, and rows past them would be lost.
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        yield SheetRow(number, [_as_text(value) for value in values])


def _as_text(value: object) -> str:
    from openpyxl.utils.escape import unescape

    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).removesuffix(" 00:00:00")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except ShiftalignError:
        raise
    except Exception as error:  # A damaged workbook fails in the zip, the XML or openpyxl itself.
        cause = str(error).partition("\n")[0][:200]
        raise ShiftalignError(
            f"{name} is not a whole xlsx workbook, or has a password: {cause}"
        ) from error
