"""Write a new Excel workbook with one sheet of text and numbers.

openpyxl is not used, since it does not escape text such as _x0020_, cuts long cells without a word,
and stamps the time into the file.
"""

import io
import re
from collections.abc import Iterable, Sequence
from itertools import count
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.unwritable import writable
from shiftalign.formats.xml import DECLARATION, escaped

log = logger_for(__name__)

# These are Excel's limits. It counts a cell's length in UTF-16 units.
MAX_ROWS, MAX_COLUMNS, MAX_CELL_LENGTH = 1_048_576, 16_384, 32_767

_RowNumbers = tuple[float | None, ...]
"""The number in each cell of a row, with None for a cell of text."""

_STARTS_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")  # Excel reads _x0020_ as a space.
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_FIXED_PARTS = {
    "[Content_Types].xml": (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        '<Default Extension="xml" ContentType="application/xml"/>'
        f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
        f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.worksheet+xml"/>'
        f'<Override PartName="/xl/sharedStrings.xml" ContentType="{_TYPE}.sharedStrings+xml"/>'
        f'<Override PartName="/xl/styles.xml" ContentType="{_TYPE}.styles+xml"/></Types>'
    ),
    "_rels/.rels": (
        f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
        f'<Relationship Id="rId1" Type="{_RELATION}/officeDocument" Target="xl/workbook.xml"/>'
        "</Relationships>"
    ),
    "xl/workbook.xml": (
        f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATION}">'
        '<sheets><sheet name="Sheet" sheetId="1" r:id="rId1"/></sheets></workbook>'
    ),
    "xl/_rels/workbook.xml.rels": (
        f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">'
        f'<Relationship Id="rId1" Type="{_RELATION}/worksheet" Target="worksheets/sheet1.xml"/>'
        f'<Relationship Id="rId2" Type="{_RELATION}/sharedStrings" Target="sharedStrings.xml"/>'
        f'<Relationship Id="rId3" Type="{_RELATION}/styles" Target="styles.xml"/></Relationships>'
    ),
    "xl/styles.xml": (
        f'<styleSheet xmlns="{_MAIN}">'
        '<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>'
        '<fills count="2"><fill><patternFill patternType="none"/></fill>'
        '<fill><patternFill patternType="gray125"/></fill></fills>'
        '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
        '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>'
        '</cellStyleXfs><cellXfs count="1">'
        '<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs>'
        '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
        "</styleSheet>"
    ),
}


def workbook_bytes(rows: Iterable[Sequence[str | float]]) -> bytes:
    """Return an xlsx file of one sheet. Every string is text, even one that looks like a formula.

    A text that is too long for a cell is cut, with a warning.
    """
    file = io.BytesIO()
    with ZipFile(file, "w") as archive:
        for name, content in _FIXED_PARTS.items():
            archive.writestr(new_part(name), DECLARATION + content)
        with archive.open(new_part("xl/sharedStrings.xml"), "w") as part:
            numbers = _write_strings(rows, part)
        with archive.open(new_part("xl/worksheets/sheet1.xml"), "w") as part:
            _write_sheet(numbers, part)
    return file.getvalue()


def new_part(name: str) -> ZipInfo:
    """Return the zip entry for a part. It has no date, so the same cells give the same bytes."""
    entry = ZipInfo(name)
    entry.compress_type = ZIP_DEFLATED
    return entry


def _write_strings(rows: Iterable[Sequence[str | float]], part: IO[bytes]) -> list[_RowNumbers]:
    """Write every string in order, and return what else the sheet needs to know of each row."""
    numbers: list[_RowNumbers] = []
    cut_rows = []
    part.write(f'{DECLARATION}<sst xmlns="{_MAIN}">'.encode())
    for number, row in enumerate(rows, 1):
        if number > MAX_ROWS or len(row) > MAX_COLUMNS:
            raise ShiftalignError(
                f"a workbook holds {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns at most, so "
                "write CSV or JSONL"
            )
        texts = [writable(text, "xlsx") for text in row if isinstance(text, str)]
        cells = [_cut_to_cell(text) for text in texts]
        if cells != texts:
            cut_rows.append(number)
        part.write("".join(map(_string_item, cells)).encode())
        numbers.append(tuple(None if isinstance(cell, str) else cell for cell in row))
    part.write(b"</sst>")
    if cut_rows:
        log.warning(
            "a workbook's cell holds %s characters at most, so a text in row %d was cut (such rows "
            "in all: %d). CSV and JSONL keep it whole",
            f"{MAX_CELL_LENGTH:,}",
            cut_rows[0],
            len(cut_rows),
        )
    return numbers


def _cut_to_cell(text: str) -> str:
    """Return as much of a text as a cell holds, without cutting a character in two."""
    return text.encode("utf-16-le")[: 2 * MAX_CELL_LENGTH].decode("utf-16-le", errors="ignore")


def _string_item(text: str) -> str:
    """Return a cell's text as an item of the workbook's table of strings."""
    content = escaped(_STARTS_ESCAPE.sub("_x005F_", text))
    return f'<si><t xml:space="preserve">{content}</t></si>'


def _write_sheet(rows: Sequence[_RowNumbers], part: IO[bytes]) -> None:
    """Write a sheet whose cells of text refer, in order, to the items of the table of strings."""
    from openpyxl.utils import get_column_letter

    last_cell = f"{get_column_letter(max([1, *map(len, rows)]))}{len(rows) or 1}"
    part.write(
        f'{DECLARATION}<worksheet xmlns="{_MAIN}"><dimension ref="A1:{last_cell}"/>'
        "<sheetData>".encode()
    )
    string_indices = count()
    for number, row in enumerate(rows, 1):
        cells = ""
        for column, amount in enumerate(row, 1):
            kind, value = ("s", next(string_indices)) if amount is None else ("n", amount)
            cells += f'<c r="{get_column_letter(column)}{number}" t="{kind}"><v>{value}</v></c>'
        part.write(f'<row r="{number}">{cells}</row>'.encode())
    part.write(b"</sheetData></worksheet>")
