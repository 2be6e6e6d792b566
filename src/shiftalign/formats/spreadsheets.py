"""Rows of TSV and CSV files as spreadsheets save them, and cells that are safe to open in one."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import checked_lines, plain_suffix

_MAX_LINE_CHARACTERS = 100_000
_N_SAMPLE_LINES = 20
_QUOTED = re.compile(r'(?<![^\t;,\n]) *"(?:[^"]|"")*+"')
_FORMULA = re.compile("'*[=+@＝＋＠－-]")


class Table(NamedTuple):
    """A TSV or CSV file that is being read."""

    delimiter: str
    rows: Iterator[tuple[int, list[str]]]
    """Those that hold any text, each with the number of its first line."""


def read_table(path: str) -> Table:
    lines = (line + "\n" for _, line in checked_lines(path, _MAX_LINE_CHARACTERS))
    sample = list(islice(lines, _N_SAMPLE_LINES))
    if sample and (declared := re.fullmatch(r"sep=(.)\n", sample[0])):  # A hint for Excel.
        delimiter, sample[0] = declared[1], "\n"
    else:
        delimiter = _delimiter(sample, plain_suffix(path))
    return Table(delimiter, _rows(path, chain(sample, lines), delimiter))


def _delimiter(sample: list[str], suffix: str) -> str:
    """The one that splits most lines. Commas lose a tie, since text holds them most often."""
    unquoted = _QUOTED.sub("", "".join(sample)).split("\n")
    n_split = {mark: sum(mark in line for line in unquoted) for mark in "\t;,"}
    return "\t" if suffix == ".tsv" and n_split["\t"] else max(n_split, key=n_split.__getitem__)


def _rows(path: str, lines: Iterator[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader, number = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True), 1
    try:
        for row in reader:
            if "".join(row).strip():
                yield number, row
            number = reader.line_num + 1
    except csv.Error as error:
        raise ShiftalignError(
            f"{path}, line {number}: {error}. A cell that starts with a quotation mark must be "
            "wrapped in them whole, with those inside it doubled"
        ) from error


def guarded(cell: str) -> str:
    """With an apostrophe in front if a spreadsheet would run it as a formula."""
    return "'" + cell if _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def table_line(cells: Iterable[str], delimiter: str) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter, lineterminator="\n").writerow(map(guarded, cells))
    return line.getvalue()
