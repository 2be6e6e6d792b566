"""Split lines at tabs. A quotation mark is a spreadsheet's only where it can be nothing else.

The csv module would not do: in a corpus, a line often opens a quotation and does not close it.
"""

import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from shiftalign.formats.files import unreadable
from shiftalign.formats.records import InputFile
from shiftalign.formats.spreadsheets import SheetRow, lightly_unguarded
from shiftalign.text.words import MAX_CHARACTERS

_MAX_CELL_LINES = 100
# A spreadsheet wraps some cells in quotation marks, and doubles those inside. An opening mark
# with a space after it is a word of tokenised text, which never has two marks together.
_QUOTED_CELL = re.compile(r'"(?:(?! )|(?=[^"]*""))([^"]*+(?:""[^"]*+)*+)"')
_OPEN_CELL = re.compile(r'"(?! )[^"]*+(?:""[^"]*+)*+')


def tabbed_rows(lines: Iterator[str | None], file: InputFile) -> Iterator[SheetRow]:
    """A row has several lines only if a quoted cell runs over them."""
    ahead: deque[str | None] = deque()
    number, width = 1, 2
    while True:
        if not ahead:
            ahead.extend(islice(lines, 1))
        if not ahead:
            return
        n_lines = _row_length(ahead, lines, width) if file.may_read_ahead else 1
        own = [ahead.popleft() for _ in range(n_lines)]
        text = own[0] if n_lines == 1 else "".join(filter(None, own))
        if error := unreadable(text, file.encoding, MAX_CHARACTERS):
            yield SheetRow(number, (), text, error)
        else:
            cells = [lightly_unguarded(_unquoted(cell, file.raw)) for cell in _cells(text or "")]
            if len(cells) > 1:
                width = len(cells)
            yield SheetRow(number, cells, text)
        number += n_lines


def _row_length(ahead: deque[str | None], lines: Iterator[str | None], width: int) -> int:
    """How many of the lines `ahead` make the next row. More are read into it if need be."""
    text = ahead[0]
    if text is None or '"' not in text or "|||" in text:
        return 1
    n_lines, own_width = 1, len(_cells(text))
    while _OPEN_CELL.fullmatch(_cells(text)[-1]) and n_lines < _MAX_CELL_LINES:
        if n_lines == len(ahead):
            ahead.extend(islice(lines, 1))
        following = ahead[n_lines] if n_lines < len(ahead) else None
        if following is None or len(text) > MAX_CHARACTERS:
            return 1
        text, n_lines = text + following, n_lines + 1
    cells = _cells(text)
    if not all(_QUOTED_CELL.fullmatch(cell) for cell in cells if "\n" in cell):
        return 1
    # Two whole rows that share a quotation would have a tab inside it, or a column too many.
    is_two_rows = own_width > 1 and len(cells) == 2 * own_width - 1 and len(cells) > width
    return 1 if is_two_rows or len(cells) < 2 else n_lines


def _cells(text: str) -> list[str]:
    return text.rstrip("\r\n").split("\t")


def _unquoted(cell: str, raw: bool) -> str:
    """Raw text may be a quotation. Saved by a spreadsheet, its marks would be doubled."""
    if not cell.startswith('"') or (raw and '""' not in cell and "\n" not in cell):
        return cell
    quoted = _QUOTED_CELL.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell
