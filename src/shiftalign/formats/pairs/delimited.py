"""A pair on each line: 'source ||| target', or tab-separated columns.

One file may have both. The two types differ in what they write, and in what a line that holds both
separators is first taken for. With more than two columns, the file is read as a table.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.columns import N_SAMPLE_ROWS, Layout, find_layout
from shiftalign.formats.headers import AmbiguousColumnsError, is_header
from shiftalign.formats.pairs.sheet_rows import in_cell, table_rows
from shiftalign.formats.pairs.tabs import tabbed_rows
from shiftalign.formats.plain_lines import plain_lines
from shiftalign.formats.records import InputFile, Original, Row
from shiftalign.formats.spreadsheets import SheetRow, lightly_guarded
from shiftalign.text.words import MAX_CHARACTERS

log = logger_for(__name__)

BARS = "|||"
_LEADING_ID = re.compile(r"\d+\t|<s snum=\d+>")


def read_bars(file: InputFile) -> Iterator[Row]:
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
    with file.open() as text:
        rows = tabbed_rows(plain_lines(text.lines(file.longest(MAX_CHARACTERS)), file.name), file)
        start = list(islice(rows, N_SAMPLE_ROWS if file.may_read_ahead else 1))
        rows = chain(start, rows)
        if layout := _table_layout(start, file, tabbed):
            yield from table_rows(layout, rows, file, file_type)
            return
        for row in rows:
            line = (row.text or "").rstrip("\r\n")
            # A line with both separators follows the last line that had only one.
            if (BARS in line) != ("\t" in line) and line.strip():
                tabbed = "\t" in line
            if row.line == 1 and not tabbed and starts_with_id(line):
                warn_of_ids(file.name)
            if row.line == 1 and tabbed and is_header(row, file):
                log.warning(
                    "%s, line 1: this seems to be a header, and is aligned like any other line. "
                    "To read it as one, name its columns with --columns",
                    file.name,
                )
            sides = _sides(row, tabbed, file.raw)
            original = Original(file_type, row.text)
            if isinstance(sides, str):
                yield Row(error=sides, original=original, line=row.line)
            else:
                yield Row(sides[0], sides[1], original=original, line=row.line)


def _table_layout(start: Sequence[SheetRow], file: InputFile, tabbed: bool) -> Layout | None:
    """None for lines of two sides and nothing else, each of which is a pair."""
    sample = [row for row in start if row.n_filled and not row.error]
    tabbed_sample = [row for row in sample if len(row.cells) > 1]
    if file.columns:
        return find_layout(sample, file)
    if not tabbed_sample or (not tabbed and all(BARS in (row.text or "") for row in tabbed_sample)):
        return None
    n_wide = sum(row.width > 2 for row in tabbed_sample)
    is_counted = all(row.cells[0].strip().isdecimal() for row in tabbed_sample[1:] or tabbed_sample)
    if 2 * n_wide < len(tabbed_sample) and not is_counted:
        return None
    if 2 * len(tabbed_sample) < len(sample):
        return None
    # Editors drop tabs at the end of a line, so the widest rows show how many columns there are.
    width = max(row.width for row in tabbed_sample)
    sample = [row._replace(cells=[*row.cells, *[""] * (width - len(row.cells))]) for row in sample]
    try:
        layout = find_layout(sample, file)
    except AmbiguousColumnsError:
        if is_counted or 2 * n_wide > len(tabbed_sample):
            raise
        return None
    return layout if n_wide else None


def _sides(row: SheetRow, tabbed: bool, raw: bool) -> Sequence[str] | str:
    """The source and the target, or what is wrong with the line."""
    line = (row.text or "").rstrip("\r\n")
    if row.error or not line.strip():
        return row.error or "the line is empty"
    if tabbed:
        if row.width > 2:
            return f"{row.width} tab-separated columns, where 2 are expected; see --columns"
        sides = [in_cell(cell, raw=raw) if "\n" in cell else cell for cell in row.cells[:2]]
    else:
        sides = line.split(BARS)
        if len(sides) > 2 or BARS + "|" in line:
            return f"more than one '{BARS}'; give such text as two files"
        sides = [sides[0].removesuffix(" "), *(side.removeprefix(" ") for side in sides[1:])]
    if len(sides) < 2:
        return f"no '{BARS}' or tab between source and target, and no second file"
    return sides


def _cell(text: str) -> str:
    text = lightly_guarded(on_one_line(text))
    if '"' not in text:
        return text
    return '"' + text.replace('"', '""') + '"'
