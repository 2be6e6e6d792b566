"""`shiftalign compat atools`"""

from collections.abc import Iterable, Iterator
from itertools import zip_longest

import click

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import checked_lines, display_name
from shiftalign.formats.links.lines import MAX_LINE_CHARACTERS
from shiftalign.formats.links.pharaoh import parse_pharaoh
from shiftalign.formats.outputs import open_output
from shiftalign.links import aer
from shiftalign.links.alignment import Cell, pharaoh, transpose
from shiftalign.links.symmetrize import RULES, symmetrize
from shiftalign.text.words import MAX_WORDS

Cells = frozenset[Cell]

_OF_ONE = ("convert", "display", "invert")
_OF_TWO = ("fmeasure", *(rule for rule in RULES if "strict" not in rule))


@click.command()
@click.option("-i", "--input_1", "first", required=True, metavar="FILE", help="Links, or '-'.")
@click.option("-j", "--input_2", "second", metavar="FILE", help="With two '-', lines alternate.")
@click.option("-c", "--command", required=True, type=click.Choice(_OF_ONE + _OF_TWO))
@click.option(
    "-o", "--outfile", default="-", metavar="FILE", help="Not in atools. [standard output]"
)
def atools(first: str, second: str | None, command: str, outfile: str) -> None:
    """Merge, invert, draw or score links, as fast_align's atools does."""
    if (second is None) != (command in _OF_ONE):
        raise ShiftalignError(f"{command} {'takes no' if second else 'needs a'} second file, -j")
    lines: Iterable[str]
    if second is None:
        act = {"convert": pharaoh, "invert": lambda k: pharaoh(transpose(k)), "display": _grid}
        lines = map(act[command], _read(first))
    elif command == "fmeasure":
        lines = _measures(_both(first, second))
    else:
        lines = (pharaoh(symmetrize(a, b, command)) for a, b in _both(first, second))
    with open_output(outfile, [first, second or first], "pharaoh") as file:
        for line in lines:
            file.write(line + "\n")
            if first == "-":
                file.flush()


def _read(path: str) -> Iterator[Cells]:
    for number, line in checked_lines(path, MAX_LINE_CHARACTERS):
        try:
            links = parse_pharaoh(line.rpartition(" |||")[2])
            if links.sure != links.possible:
                raise ShiftalignError("atools has no possible links; 'shiftalign score' reads them")
        except ShiftalignError as error:
            raise ShiftalignError(f"{display_name(path)}, line {number}: {error}") from error
        yield links.sure


def _both(first: str, second: str) -> Iterator[tuple[Cells, Cells]]:
    ahead = _read(first)
    pairs = zip_longest(ahead, ahead if first == second == "-" else _read(second))
    for n_whole, (a, b) in enumerate(pairs):
        if a is None or b is None:
            short, long = ("-i", "-j") if a is None else ("-j", "-i")
            raise ShiftalignError(f"{short} ends after {n_whole} lines, but {long} goes on")
        yield a, b


def _measures(pairs: Iterable[tuple[Cells, Cells]]) -> list[str]:
    total = aer.Counts(0, 0, 0, 0)
    for found, right in pairs:
        counts = aer.count(found, aer.Gold(right, right))
        total = aer.Counts(*map(sum, zip(total, counts, strict=True)))
    quality = aer.quality([total])
    measures = {"P": quality.precision, "R": quality.recall, "F": quality.f1}
    return [f"{name}: {value / 100:g}" for name, value in measures.items()]


def _grid(cells: Cells) -> str:
    n_rows, n_columns = (max((cell[k] for cell in cells), default=-1) + 1 for k in (0, 1))
    if max(n_rows, n_columns) > MAX_WORDS:
        raise ShiftalignError(f"display draws at most {MAX_WORDS:,} words a side")
    edge = " " + "".join(str(j % 10) for j in range(n_columns))
    rows = []
    for i in range(n_rows):
        marks = "".join("*" if (i, j) in cells else "." for j in range(n_columns))
        rows.append(f"{i % 10}{marks}{i % 10}")
    return "\n".join([edge, *rows, edge, "", pharaoh(cells)])
