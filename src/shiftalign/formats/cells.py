"""Spell the cells of CSV and TSV files, so that a spreadsheet takes each for one cell of text."""

import re
from collections.abc import Iterable

from shiftalign.formats.unwritable import writable

# This is more than the csv module quotes, since readers differ: some end a line at CR, skip spaces
# after the delimiter, or try other delimiters.
_NEEDS_QUOTES_IN_TSV = re.compile('["\t\r\n]|^[ \ufeff]')
_NEEDS_QUOTES_IN_CSV = re.compile('["\t\r\n,;]|^[ \ufeff]')
# A spreadsheet may run any cell that starts in one of these ways.
_POSSIBLE_FORMULA = re.compile(r"'*\s*[=+@＝＋＠－-]")
# This leaves out what only looks like a formula, such as -5 or a dash before speech.
_WORKING_FORMULA = re.compile(r"'*(?:=|[+@-](?:[\d.$A-Z]*\d[-+*/^&]|.{0,200}(?:\w\(|\|\S)))")


def table_line(cells: Iterable[str | float], delimiter: str) -> str:
    """Format cells as one line of CSV or TSV, with its ending and with formulas escaped.

    A float gets three decimals.
    """
    needs_quotes = _NEEDS_QUOTES_IN_TSV if delimiter == "\t" else _NEEDS_QUOTES_IN_CSV
    written = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    texts = (escape_formula(writable(cell, "CSV")) for cell in written)
    quoted = (quote_cell(text) if needs_quotes.search(text) else text for text in texts)
    return delimiter.join(quoted) + "\n"


def on_one_line(text: str) -> str:
    """Return a text as it can stand in a line of pairs, with spaces for tabs and line breaks."""
    return re.sub("[\t\r\n]", " ", writable(text, "CSV"))


def quote_cell(text: str) -> str:
    """Wrap a text in quotation marks, and double those inside it."""
    return '"' + text.replace('"', '""') + '"'


def escape_formula(cell: str) -> str:
    """Put an apostrophe before any cell that a spreadsheet might run as a formula."""
    return "'" + cell if _POSSIBLE_FORMULA.match(cell) else cell


def unescape_formula(cell: str) -> str:
    """Remove the apostrophe that `escape_formula` put before a cell."""
    return cell[1:] if cell.startswith("'") and _POSSIBLE_FORMULA.match(cell) else cell


def escape_working_formula(cell: str) -> str:
    """Put an apostrophe before a cell that is clearly a spreadsheet formula.

    This is for corpora, which mostly go to programs, so it leaves -5 and '- Hello' as they are.
    """
    return "'" + cell if _WORKING_FORMULA.match(cell) else cell


def unescape_working_formula(cell: str) -> str:
    """Remove the apostrophe that `escape_working_formula` put before a cell."""
    return cell[1:] if cell.startswith("'") and _WORKING_FORMULA.match(cell) else cell
