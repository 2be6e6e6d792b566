"""A pair on each line: 'source ||| target', or two tab-separated columns.

One file may have both. The two types differ in what they write, and in what a line that holds both
separators is first taken for.
"""

import logging
import re
from collections.abc import Iterable, Iterator

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import display_name, plain_suffix, read_lines_with_endings, unreadable
from shiftalign.formats.records import InputFile, Original, Row
from shiftalign.text.words import MAX_CHARACTERS

log = logging.getLogger(__name__)

BARS = "|||"
_LEADING_ID = re.compile(r"\d+\t|<s snum=\d+>")
# A spreadsheet wraps some cells in quotation marks, and doubles those inside. An opening mark
# with a space after it is a word of tokenised text, which never has two marks together.
_QUOTED_CELL = re.compile(r'"(?:(?! )|(?=[^"]*""))([^"]*(?:""[^"]*)*)"')


def read_bars(file: InputFile) -> Iterator[Row]:
    if plain_suffix(file.path) == ".xlsx":
        raise ShiftalignError(f"{file.path}: save a spreadsheet as tab-separated text")
    return _read(file, "text", tabbed=False)


def read_tabs(file: InputFile) -> Iterator[Row]:
    return _read(file, "tsv", tabbed=True)


def write_bars(rows: Iterable[Row], langs: tuple[str, str] | None) -> Iterator[str]:
    for row in rows:
        if (original := row.as_read_from("text")) is not None:
            yield original
        elif any(BARS in text for text in row.texts):
            raise ShiftalignError(f"a sentence holds '{BARS}', so write TSV or JSONL")
        else:
            yield f" {BARS} ".join(map(on_one_line, row.texts)) + "\n"


def write_tabs(rows: Iterable[Row], langs: tuple[str, str] | None) -> Iterator[str]:
    for row in rows:
        original = row.as_read_from("tsv")
        yield "\t".join(map(_cell, row.texts)) + "\n" if original is None else original


def on_one_line(text: str) -> str:
    return re.sub("[\t\r\n]", " ", text)


def starts_with_id(line: str) -> bool:
    return bool(_LEADING_ID.match(line))


def warn_of_ids(name: str) -> None:
    log.warning(
        "%s, line 1: this seems to start with a sentence id, which is counted as a word. "
        "Remove ids, or every index will be off",
        name,
    )


def _read(file: InputFile, file_type: str, *, tabbed: bool) -> Iterator[Row]:
    cell_is_open = False
    lines = read_lines_with_endings(file.path, file.encoding, MAX_CHARACTERS)
    for number, whole_line in enumerate(lines, 1):
        original = Original(file_type, whole_line)
        if error := unreadable(whole_line, file.encoding, MAX_CHARACTERS):
            yield Row(error=error, original=original)
            continue
        assert whole_line is not None
        line = whole_line.rstrip("\r\n")
        # A line with both separators follows the last line that had only one.
        if (BARS in line) != ("\t" in line) and line.strip():
            tabbed = "\t" in line
        if number == 1 and not tabbed:
            _check_first_line(line, file.path)
        first_cell = line.partition("\t")[0]
        has_odd_quote = first_cell.count('"') % 2 == 1
        if cell_is_open and has_odd_quote and first_cell.endswith('"') and "\t" in line:
            row = Row(error="a quoted cell runs over several lines; take out its line breaks")
        else:
            row = _split(line, tabbed, file.raw)
        yield Row(row.source, row.target, row.error, original=original)
        opens_cell = has_odd_quote and line.startswith('"')
        cell_is_open = "\t" not in line and (cell_is_open or opens_cell)


def _check_first_line(line: str, path: str) -> None:
    if plain_suffix(path) == ".csv" and BARS not in line:
        raise ShiftalignError(f"{path}: CSV is not read. Save it as tab-separated text")
    if starts_with_id(line):
        warn_of_ids(display_name(path))


def _split(line: str, tabbed: bool, raw: bool) -> Row:
    if not line.strip():
        return Row(error="the line is empty")
    if tabbed:
        cells = line.split("\t")
        while len(cells) > 2 and not cells[-1].strip():
            cells.pop()
        if len(cells) > 2:
            return Row(error=f"{len(cells)} tab-separated columns, where 2 are expected")
        # Raw text may be a quotation. Saved by a spreadsheet, its marks would be doubled.
        cells = [cell if raw and '""' not in cell else _unquote(cell) for cell in cells]
    else:
        cells = line.split(BARS)
        if len(cells) > 2 or BARS + "|" in line:
            return Row(error=f"more than one '{BARS}'; give such text as two files")
        cells = [cells[0].removesuffix(" "), *(cell.removeprefix(" ") for cell in cells[1:])]
    if len(cells) < 2:
        return Row(error=f"no '{BARS}' or tab between source and target, and no second file")
    return Row(cells[0], cells[1])


def _unquote(cell: str) -> str:
    quoted = _QUOTED_CELL.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _cell(text: str) -> str:
    text = on_one_line(text)
    if '"' not in text:
        return text
    return '"' + text.replace('"', '""') + '"'
