"""Read a pair on each line: 'source ||| target', or two columns with a tab between.

One file may mix the two. They differ only in how they first read a line that has both separators.
A file with more than two tab-separated columns is read as a table.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from shiftalign.errors import ShiftalignError
from shiftalign.formats.columns import (
    ID_CELL,
    Layout,
    find_header,
    find_layout,
    sample_rows,
    warn_if_like_header,
)
from shiftalign.formats.headings import Headings
from shiftalign.formats.pairs.leading_lines import (
    header_row,
    refuse_ids_among_words,
)
from shiftalign.formats.pairs.sheet_rows import pairs_of_table, sentence_in_cell
from shiftalign.formats.plain_lines import plain_lines
from shiftalign.formats.records import InputFile, Original, Row
from shiftalign.formats.spreadsheets import SheetRow, tab_separated_rows, unquoted_cell
from shiftalign.text.words import MAX_CHARACTERS

BARS = "|||"
_TAB_OR_BARS = re.compile(r"\t| ?\|\|\| ?")


def read_bars(file: InputFile) -> Iterator[Row]:
    """Yield the pairs of a text file, whose lines are expected to be 'source ||| target'."""
    with file.open() as text:
        yield from pairs_of_lines(text.lines(file.longest(MAX_CHARACTERS)), file, "text")


def read_tabs(file: InputFile) -> Iterator[Row]:
    """Yield the pairs of a TSV file."""
    with file.open() as text:
        yield from pairs_of_lines(text.lines(file.longest(MAX_CHARACTERS)), file, "tsv")


def pairs_of_lines(lines: Iterator[str | None], file: InputFile, file_type: str) -> Iterator[Row]:
    """Yield the pairs of a 'text' or 'tsv' file, either as a table or one from each line."""
    sample, rows = sample_rows(tab_separated_rows(plain_lines(lines, file.name), file), file)
    # Bars are only text in a row that tabs divide into an id and two sides.
    n_barred = sum(BARS in (row.text or "") and row.width <= 2 for row in sample)
    is_barred = 2 * n_barred > len(sample)
    if is_barred and file.columns:
        sample, rows = list(map(_split_at_bars_too, sample)), map(_split_at_bars_too, rows)
    elif is_barred:
        _refuse_id_column(sample, file)
    if layout := _table_layout(sample, file, file_type):
        yield from pairs_of_table(layout, rows, file, file_type)
        return
    first_pairs = [pair for pair in _pair_for_each_line(sample, file, file_type) if not pair.error]
    sides = [SheetRow(pair.line or 0, pair.texts) for pair in first_pairs]
    sources, targets = ([row.cell(column) for row in sides] for column in (0, 1))
    refuse_ids_among_words(sources, targets, file.name)
    pairs = _pair_for_each_line(rows, file, file_type)
    if headings := find_header(sides, file):
        pairs = _under_header(pairs, headings)
    elif not is_barred:
        warn_if_like_header(sides, file)
    yield from pairs


def _split_at_bars_too(row: SheetRow) -> SheetRow:
    """Return a row whose cells are divided by '|||' as well as by tabs."""
    if row.error:
        return row
    return row._replace(cells=_TAB_OR_BARS.split((row.text or "").rstrip("\r\n")))


def _refuse_id_column(sample: Sequence[SheetRow], file: InputFile) -> None:
    """Raise an error if lines of 'source ||| target' start with an id and a tab or more bars."""
    rows = map(_split_at_bars_too, sample)
    n_with_id = sum(row.width > 2 and bool(ID_CELL.fullmatch(row.cells[0].strip())) for row in rows)
    if 2 * n_with_id > len(sample):
        raise ShiftalignError(
            f"{file.name}, line {sample[0].line}: each line starts with an id, which would be "
            "counted as a word. Give `columns='2,3'` to read what follows it"
        )


def _table_layout(sample: Sequence[SheetRow], file: InputFile, file_type: str) -> Layout | None:
    """Return the layout of a file that is a table, or None if each line is simply two sides."""
    if file.columns:
        return find_layout(sample, file)
    tabbed = [row for row in sample if len(row.cells) > 1]
    if file_type != "tsv" and all(BARS in (row.text or "") for row in tabbed):
        return None
    if 2 * len(tabbed) < len(sample) or not tabbed or not _has_other_columns(tabbed, file):
        return None
    # Editors drop tabs at the end of a line, so the widest row shows how many columns there are.
    width = max(row.width for row in tabbed)
    padded = [row._replace(cells=[*row.cells, *[""] * (width - len(row.cells))]) for row in sample]
    layout = find_layout(padded, file)  # This also refuses two columns of which one is ids.
    return layout if width > 2 else None


def _has_other_columns(rows: Sequence[SheetRow], file: InputFile) -> bool:
    """Return True if tab-separated rows start with ids, are mostly wide, or have a wide header."""
    has_ids = all(ID_CELL.fullmatch(row.cells[0].strip()) for row in rows[1:] or rows)
    if has_ids or 2 * sum(row.width > 2 for row in rows) > len(rows):
        return True
    return rows[0].width > 2 and Headings(rows[0], file, rows).is_header(is_first_row=True)


def _under_header(pairs: Iterable[Row], headings: Headings) -> Iterator[Row]:
    """Yield the pairs with their sides in the order that the header gives, and mark the header."""
    source, target = headings.sides() or (0, 1)
    langs = headings.languages_of(source, target)
    for pair in pairs:
        sides = pair.source, pair.target
        if sides == headings.row.cells:  # Files that were joined each bring their header.
            yield header_row(pair.texts, pair.line or 0, pair.original)
        else:
            yield pair._replace(
                source=sides[source], target=sides[target], langs=langs, columns=(source, target)
            )


def _pair_for_each_line(rows: Iterable[SheetRow], file: InputFile, file_type: str) -> Iterator[Row]:
    """Yield one pair for every line. A malformed line gives an empty pair with an error."""
    is_tabbed = file_type == "tsv"
    for row in rows:
        line = (row.text or "").rstrip("\r\n")
        # A line with both separators is read like the last line that had only one.
        if (BARS in line) != ("\t" in line) and line.strip():
            is_tabbed = "\t" in line
        original = Original(file_type, row.text)
        if error := _line_error(row, line, is_tabbed):
            yield Row(error=error, original=original, line=row.line)
        elif is_tabbed:
            source, target = row.cells[:2]
            if "\n" in line:
                source, target = (sentence_in_cell(cell, raw=file.raw) for cell in (source, target))
            yield Row(source, target, original=original, line=row.line)
        else:
            yield Row(*_sides_around_bars(line), original=original, line=row.line)


def _sides_around_bars(line: str) -> tuple[str, str]:
    """Split 'source ||| target', and undo the quoting of a spreadsheet that has saved the line."""
    if '""' in line:
        cells = unquoted_cell(line, raw=False).split(BARS)
        source, target = (_without_doubled_quotes(cell) for cell in cells)
    else:
        source, target = line.split(BARS)
    return source.removesuffix(" "), target.removeprefix(" ")


def _without_doubled_quotes(side: str) -> str:
    """Unquote a side that is wrapped in quotation marks and has doubled ones inside."""
    return unquoted_cell(side, raw=False) if '""' in side[1:-1] else side


def _line_error(row: SheetRow, line: str, is_tabbed: bool) -> str | None:
    """Return why a line is not one source and one target, or None if it is."""
    if row.error or not line.strip():
        return row.error or "the line is empty"
    if ("\t" if is_tabbed else BARS) not in line:
        hint = ". If it is CSV, name it .csv" if re.search(r"[,;]\S", line) else ""
        return f"no '{BARS}' or tab between source and target, and no second file{hint}"
    if is_tabbed and len(row.cells) > 2 and row.width > 2:
        return f"{row.width} tab-separated columns, where 2 are expected; see `columns`"
    if not is_tabbed and (line.count(BARS) > 1 or BARS + "|" in line):
        return f"more than one '{BARS}'; give such text as two files"
    return None
