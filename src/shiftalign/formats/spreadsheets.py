"""Rows of CSV and TSV files as spreadsheets save them, and cells that are safe to open in one."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import OpenText, plain_suffix, unreadable
from shiftalign.formats.records import InputFile
from shiftalign.text.words import MAX_CHARACTERS

_N_SAMPLE_LINES = 20
_QUOTED = re.compile(r'(?<![^\t;,\n]) *"(?:[^"]|"")*+"')
_FORMULA = re.compile("'*[=+@＝＋＠－-]")
_WORKING_FORMULA = re.compile(r"'*(?:=|[+@-](?:[\d.$A-Z]*\d[-+*/^&]|.{0,200}(?:\w\(|\|\S)))")


class SheetRow(NamedTuple):
    """One row of a table, of any file type."""

    line: int
    """Where it starts, from 1."""
    cells: Sequence[str]
    text: str | None = ""
    """As it was read, if the file is text. None if it was too long to be held."""
    error: str | None = None

    @property
    def width(self) -> int:
        """Up to its last cell that holds anything."""
        return max((k for k, cell in enumerate(self.cells, 1) if cell.strip()), default=0)

    @property
    def n_filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def delimited_rows(text: OpenText, file: InputFile) -> tuple[str, Iterator[SheetRow]]:
    """The delimiter, which is a tab, a semicolon or a comma, and the rows."""
    lines = text.lines(file.longest(MAX_CHARACTERS))
    sample = list(islice(lines, _N_SAMPLE_LINES if file.may_read_ahead else 1))
    declared = re.fullmatch(r"sep=(.)\r?\n", text.first_line)  # A hint for Excel.
    delimiter = declared[1] if declared else _delimiter("".join(filter(None, sample)), file.path)
    rows = _rows(chain(sample, lines), delimiter, file)
    if declared:
        return delimiter, chain([next(rows)._replace(cells=())], rows)
    return delimiter, rows


def _delimiter(sample: str, path: str) -> str:
    """The one that splits most lines. Commas lose a tie, since text holds them most often."""
    unquoted = _QUOTED.sub("", sample).split("\n")
    n_split = {mark: sum(mark in line for line in unquoted) for mark in "\t;,"}
    if plain_suffix(path) == ".tsv" and n_split["\t"]:
        return "\t"
    return max(n_split, key=n_split.__getitem__)


def _rows(lines: Iterator[str | None], delimiter: str, file: InputFile) -> Iterator[SheetRow]:
    own_lines: list[str | None] = []

    def noted() -> Iterator[str]:
        for line in lines:
            own_lines.append(line)
            yield "\n" if line is None else line

    reader = csv.reader(noted(), delimiter=delimiter, strict=True, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            whole = None if None in own_lines else "".join(filter(None, own_lines))
            error = unreadable(whole, file.encoding, MAX_CHARACTERS)
            yield SheetRow(number, [unguarded(cell) for cell in cells], whole, error)
            number = reader.line_num + 1
            own_lines.clear()
    except csv.Error as error:
        if "new-line" in str(error):
            advice = "Lines must end in LF or CRLF, and not in CR alone"
        else:
            advice = (
                "A cell that starts with a quotation mark must be wrapped in them whole, with "
                "those inside it doubled"
            )
        cause = str(error).partition(" - ")[0]
        raise ShiftalignError(f"{file.name}, line {number}: {cause}. {advice}") from error


def guarded(cell: str) -> str:
    """With an apostrophe in front if a spreadsheet would run it as a formula."""
    return "'" + cell if _FORMULA.match(cell) else cell


def lightly_guarded(cell: str) -> str:
    """For a corpus, which mostly goes to programs: a dash before speech or a number stays bare."""
    return "'" + cell if _WORKING_FORMULA.match(cell) else cell


def lightly_unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _WORKING_FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def table_line(cells: Iterable[str], delimiter: str) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter, lineterminator="\n").writerow(map(guarded, cells))
    return line.getvalue()
