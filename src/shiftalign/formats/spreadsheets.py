"""Read the rows of CSV and TSV files, with the csv module's grammar."""

import csv
import re
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import chain, islice, takewhile, tee
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.cells import unescape_formula, unescape_working_formula
from shiftalign.formats.files import OpenText, plain_suffix
from shiftalign.formats.records import InputFile
from shiftalign.text.words import MAX_CHARACTERS

DELIMITERS = ("\t", ";", ",")
"""What may divide a table's cells. The comma is last, as it is the likeliest to be in text."""
_EXCEL_HINT = re.compile(r"sep=(.)\r?\n")
_N_SAMPLE_LINES = 20  # A judgement: enough to outvote a few title rows.
_MAX_CELL_LINES = 100  # A judgement. It bounds the search for a closing quotation mark in TSV.
# This is a quoted cell as RFC 4180 defines it: the quotation marks inside it are doubled.
_QUOTED_CELL = re.compile(r'"([^"]*+(?:""[^"]*+)*+)"')
# A quotation mark with a space after it is a word of tokenised text, and opens no cell.
_TSV_CELL = re.compile(r'(?:^|\t)("(?! )[^"]*+(?:""[^"]*+)*+"(?=\t|$)|[^\t]*)')
_QUOTED_CELL_IN_LINE = re.compile(rf"(?<![^\t;,\n]) *{_QUOTED_CELL.pattern}")


class SheetRow(NamedTuple):
    """One row of a CSV file, a TSV file or a workbook."""

    line: int
    """The line on which the row starts, counted from 1."""
    cells: Sequence[str]
    text: str | None = ""
    """The row as a text file had it, or None if it was too long to keep."""
    error: str | None = None

    @property
    def width(self) -> int:
        """Return the number of cells up to the last one that is not blank."""
        return max((k for k, cell in enumerate(self.cells, 1) if cell.strip()), default=0)

    @property
    def n_filled(self) -> int:
        """Return the number of cells that are not blank."""
        return sum(1 for cell in self.cells if cell.strip())

    def cell(self, column: int) -> str:
        """Return the cell in a column, counted from 0, or '' if the row ends before it."""
        return self.cells[column] if column < len(self.cells) else ""


def delimited_rows(text: OpenText, file: InputFile) -> tuple[str, Iterator[SheetRow]]:
    """Return a CSV file's delimiter (a tab, a semicolon or a comma) and its rows."""
    delimiter, lines = with_delimiter(text, file, DELIMITERS)
    return delimiter, csv_rows(lines, delimiter, file)


def with_delimiter(
    text: OpenText, file: InputFile, candidates: Sequence[str]
) -> tuple[str, Iterator[str | None]]:
    """Return the candidate that splits most of a table's first lines, and all of its lines.

    The earlier candidate wins a tie. A line that is too long to read is None.
    """
    lines = text.lines(file.longest(MAX_CHARACTERS))
    if excel_hint := _EXCEL_HINT.fullmatch(text.first_line):
        return excel_hint[1], lines
    sample = list(islice(lines, _N_SAMPLE_LINES if file.may_read_ahead else 1))
    unquoted_lines = _QUOTED_CELL_IN_LINE.sub("", "".join(filter(None, sample))).split("\n")
    n_lines_split = {mark: sum(mark in line for line in unquoted_lines) for mark in candidates}
    if plain_suffix(file.path) == ".tsv" and n_lines_split["\t"]:
        delimiter = "\t"
    elif any(n_lines_split.values()):
        delimiter = max(candidates, key=n_lines_split.__getitem__)
    else:
        delimiter = "\t" if plain_suffix(file.path) == ".tsv" else ","
    return delimiter, chain(sample, lines)


def csv_rows(lines: Iterator[str | None], delimiter: str, file: InputFile) -> Iterator[SheetRow]:
    """Parse lines as CSV, and keep each row's own text. Broken quoting is an error."""
    lines, originals = tee(lines)
    reader = csv.reader(
        (line or "\n" for line in lines), delimiter=delimiter, strict=True, skipinitialspace=True
    )
    n_lines_done = 0
    try:
        for cells in reader:
            row_lines = list(islice(originals, reader.line_num - n_lines_done))
            text = None if None in row_lines else "".join(filter(None, row_lines))
            error = file.why_unreadable(text, MAX_CHARACTERS)
            if not n_lines_done and _EXCEL_HINT.fullmatch(text or ""):
                cells = []
            yield SheetRow(
                n_lines_done + 1, [unescape_formula(cell) for cell in cells], text, error
            )
            n_lines_done = reader.line_num
    except csv.Error as error:
        if "new-line" in str(error):
            advice = "Lines must end in LF or CRLF, and not in CR alone"
        else:
            advice = (
                "A cell that starts with a quotation mark must be wrapped in them whole, with "
                "those inside it doubled"
            )
        cause = str(error).partition(" - ")[0]
        raise ShiftalignError(f"{file.name}, line {n_lines_done + 1}: {cause}. {advice}") from error


def tab_separated_rows(lines: Iterator[str | None], file: InputFile) -> Iterator[SheetRow]:
    """Split a corpus's lines at tabs, and undo the quoting of cells that a spreadsheet saved.

    Unlike in CSV, a quotation mark that breaks the grammar is text, because a sentence often
    opens a quotation and does not close it.
    """
    (lines,) = tee(lines, 1)  # Such an iterator can be copied, to look ahead.
    number, width = 1, 2
    for text in lines:
        n_lines = 1
        if text and '"' in text and file.may_read_ahead and _ends_inside_quoted_cell(text):
            n_lines = _count_row_lines(text, copy(lines), width)
            text += "".join(filter(None, islice(lines, n_lines - 1)))
        error = file.why_unreadable(text, MAX_CHARACTERS)
        cells = [] if error or text is None else _split_at_tabs(text.rstrip("\r\n"), width)
        if len(cells) > 1:
            width = len(cells)
        if text and ('"' in text or "\t'" in text or text[0] == "'"):  # Few lines are quoted.
            cells = [unquoted_cell(cell, file.raw) for cell in cells]
        yield SheetRow(number, cells, text, error)
        number += n_lines


def _split_at_tabs(text: str, usual_width: int) -> list[str]:
    """Split a TSV row into cells. If that makes too many, a tab in a quoted cell is text.

    `usual_width` is the number of cells in the row before.
    """
    cells = text.split("\t")
    if '"' not in text or len(cells) <= usual_width:
        return cells
    whole_cells = _TSV_CELL.findall(text)
    return whole_cells if len(whole_cells) >= usual_width else cells


def _ends_inside_quoted_cell(line: str) -> bool:
    """Return True if a TSV line's last cell opens a quotation mark that it does not close.

    A quotation mark with a space after it is a word of tokenised text, and opens nothing.
    """
    cell = line.rpartition("\t")[2]
    is_open = cell.startswith('"') and cell.count('"') % 2 == 1
    return is_open and not cell.startswith('" ') and "|||" not in line


def _count_row_lines(first: str, following: Iterator[str | None], usual_width: int) -> int:
    """Return how many lines make a TSV row whose quoted cell may go on past its first line."""
    readable = filter(None, takewhile(bool, islice(following, _MAX_CELL_LINES - 1)))
    reader = csv.reader(chain([first], readable), delimiter="\t", strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        return 1
    # Two whole rows that share a quotation would put a tab inside it, or make too many columns.
    n_tabs = first.count("\t")
    is_two_rows = len(cells) == 2 * n_tabs + 1 and len(cells) > usual_width
    if is_two_rows or len(cells) < 2 or any("\t" in cell for cell in cells):
        return 1
    return reader.line_num


def unquoted_cell(cell: str, raw: bool) -> str:
    """Return a TSV cell without the quotation marks or the apostrophe that protected it."""
    if cell.startswith('"') and (quoted := _QUOTED_CELL.fullmatch(cell)):
        # Raw text may be a quotation, and tokenised text may have the mark as its first word.
        may_be_text = (raw and "\n" not in cell) or cell.startswith('" ')
        if '""' in cell or not may_be_text:
            cell = quoted[1].replace('""', '"')
    return unescape_working_formula(cell)
