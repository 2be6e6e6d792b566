"""Choose the columns of a table that hold its source, its target and its ids.

The first of these rules that applies decides:

1. The `columns` argument gives two numbers or two headings.
2. A header names the two languages in `langs`, or a source and a target, or just two languages.
3. Exactly two columns hold text rather than ids or numbers.

If none applies, the table is refused with a message that asks for `columns`.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.headings import ID_HEADING, Headings, could_be_heading
from shiftalign.formats.records import InputFile
from shiftalign.formats.spreadsheets import SheetRow

log = logger_for(__name__)

# These limits are judgements: ample for real tables, and cheap on a file that is no table.
_N_SAMPLE_ROWS = 50
_MAX_ROWS_READ_AHEAD = 10_000
_MAX_TITLE_ROWS = 8
_MIN_TELLING_ROWS = 3

_KEY_HEADING = re.compile(
    r"(?:\w+[ _-])?key|name|(?:string|resource|message)[ _-]id", re.IGNORECASE
)
# This matches a number, a date or a key such as menu.open, and never an ordinary word.
ID_CELL = re.compile(r"(?=.*[\d_]|.*[a-z]\.[a-z])[\w.:/#+-]+|-?\d+,\d+", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """The columns that hold a table's source, target and ids, counted from 0."""

    source: int
    target: int
    width: int
    """How many columns the table has."""
    id: int | None = None
    header: SheetRow | None = None
    langs: tuple[str, str] | None = None
    """The languages of the source and the target, if the header names both."""

    def is_heading(self, row: SheetRow) -> bool:
        """Return True if the row is the header, or a title above the header."""
        return self.header is not None and row.line <= self.header.line

    @property
    def has_keys(self) -> bool:
        """Return True if the ids are a program's keys, under which one text may well recur."""
        if self.header is None or self.id is None:
            return False
        return bool(_KEY_HEADING.fullmatch(self.header.cell(self.id).strip()))

    def other_cells(self, row: SheetRow) -> dict[str, str]:
        """Return the row's remaining cells by their heading, or else by their number from 1."""
        cells = {}
        for column in range(self.width):
            if column not in (self.source, self.target, self.id):
                heading = self.header.cell(column) if self.header else ""
                cells[heading or str(column + 1)] = row.cell(column)
        return cells


def sample_rows(
    rows: Iterator[SheetRow], file: InputFile
) -> tuple[list[SheetRow], Iterator[SheetRow]]:
    """Return a table's first readable rows that are not blank, and an iterator over all rows."""
    n_wanted = _N_SAMPLE_ROWS if file.may_read_ahead else 1
    first_rows, sample = [], []
    for row in rows:
        first_rows.append(row)
        if row.n_filled and not row.error:
            sample.append(row)
        if len(sample) == n_wanted or len(first_rows) > _MAX_ROWS_READ_AHEAD:
            break
    return sample, chain(first_rows, rows)


def with_layout(
    rows: Iterator[SheetRow], file: InputFile, *, first_two: bool = False
) -> tuple[Layout, Iterator[SheetRow]]:
    """Return the layout that a table's first rows show, and an iterator over all of its rows.

    `first_two` has the meaning that it has for `find_layout`.
    """
    sample, rows = sample_rows(rows, file)
    return find_layout(sample, file, first_two=first_two), rows


def find_layout(sample: Sequence[SheetRow], file: InputFile, *, first_two: bool = False) -> Layout:
    """Work out which columns hold a table's source, target and ids.

    Args:
        sample: The table's first rows, without the blank ones.
        file: The file, with the `columns` and `langs` that the user gave.
        first_two: Whether to take the first two columns of text, with a warning, where there are
            more and no header. Otherwise that is an error.
    """
    if not sample:
        return Layout(0, 1, 2)
    header, sides = _requested_sides(sample, file) if file.columns else _named_sides(sample, file)
    body, width = _body_and_width(sample, header)
    columns = _filled_columns(body, width)
    id_columns = [column for column, cells in columns.items() if _are_ids(cells)]
    if not file.columns and len(columns) == 2:
        _refuse_ids_as_source([header, *body] if header else body, list(columns), file)
    source, target = sides or _text_columns(list(columns), id_columns, body, file, first_two)
    id_column = _id_column(header, id_columns, (source, target))
    if not header and not file.columns:
        warn_if_like_header(sample, file)
    langs = Headings(header, file, sample).languages_of(source, target) if header else None
    return Layout(source, target, max(width, source + 1, target + 1), id_column, header, langs)


def find_header(sample: Sequence[SheetRow], file: InputFile) -> Headings | None:
    """Return the headings of the header among a table's first rows, or None if it has none."""
    candidates = [row for row in sample[: _MAX_TITLE_ROWS + 1] if row.n_filled > 1]
    for position, row in enumerate(candidates):
        headings = Headings(row, file, sample)
        if headings.is_header(is_first_row=position == 0):
            return headings
    return None


def warn_if_like_header(sample: Sequence[SheetRow], file: InputFile) -> None:
    """Warn if a first row that is read as a pair has short labels, over rows of sentences.

    Such a row may as well be a title with its translation, so it is not left out.
    """
    if len(sample) <= _MIN_TELLING_ROWS or sample[0].n_filled < 2:
        return
    words = [cell.casefold().split() for cell in sample[0].cells if cell.strip()]
    # Headings of several words have one in common, as in 'Text in English' and 'Text in French'.
    are_phrases = max(map(len, words)) > 2 and len(set(chain(*words))) == sum(map(len, words))
    if are_phrases or sample[0].cells == sample[1].cells:
        return
    is_short = [all(map(could_be_heading, row.cells)) for row in sample]
    if is_short[0] and 4 * sum(is_short[1:]) < len(sample):
        log.warning(
            "%s, line %d: this may be a header, but is read as a pair. If it is one, give its "
            "headings as `columns`",
            file.name,
            sample[0].line,
        )


def _named_sides(
    sample: Sequence[SheetRow], file: InputFile
) -> tuple[SheetRow | None, tuple[int, int] | None]:
    """Return the header row, if any, and the source and target columns, if it names them."""
    if headings := find_header(sample, file):
        above = [row for row in sample if row.line < headings.row.line]
        _warn_of_titles([row for row in above if row.n_filled > 1], file)
        return headings.row, headings.sides()
    return None, None


def two_column_names(columns: str) -> list[str]:
    """Return the two headings or numbers in the argument `columns`, or raise an error."""
    names = [name.strip() for name in columns.split(",")]
    if len(names) != 2 or not all(names) or names[0].casefold() == names[1].casefold():
        raise ShiftalignError(
            f"`columns` takes two different headings or numbers, as in 2,3; not {columns!r}"
        )
    return names


def _requested_sides(
    sample: Sequence[SheetRow], file: InputFile
) -> tuple[SheetRow | None, tuple[int, int]]:
    """Return the header row, if any, and the source and target columns that `columns` names."""
    names = two_column_names(file.columns or "")
    candidates = [row for row in sample[: _MAX_TITLE_ROWS + 1] if row.n_filled > 1] or sample
    if all(re.fullmatch(r"\d{1,5}", name) for name in names):
        first = candidates[0]
        has_header = first.n_filled > 1 and Headings(first, file, sample).is_header(
            is_first_row=True
        )
        header = first if has_header else None
        return header, _numbered_columns(int(names[0]), int(names[1]), sample, file)
    for position, row in enumerate(candidates):
        headings = Headings(row, file, sample)
        sources, targets = map(headings.columns_named, names)
        if sources and targets:
            _warn_of_titles(candidates[:position], file)
            return row, headings.one_column_each(sources, targets)
    raise ShiftalignError(
        f"`columns={file.columns!r}`: {file.name} has no such headings, and numbers count from 1. "
        f"It starts with: {', '.join(candidates[0].cells):.200}"
    )


def _numbered_columns(
    source: int, target: int, sample: Sequence[SheetRow], file: InputFile
) -> tuple[int, int]:
    """Check two column numbers that count from 1, and return them counted from 0."""
    width = max(len(row.cells) for row in sample)
    if source == target or not (1 <= source <= width and 1 <= target <= width):
        hint = ". CSV is known by its name, so it cannot be piped" if width == 1 else ""
        raise ShiftalignError(
            f"`columns={file.columns!r}`: {file.name} has columns 1 to {width}{hint}"
        )
    return source - 1, target - 1


def _warn_of_titles(titles: Sequence[SheetRow], file: InputFile) -> None:
    """Warn of rows above the header that have several cells, since they might have been pairs."""
    for row in titles:
        log.warning("%s, line %d: taken for a title, since the header follows", file.name, row.line)


def _body_and_width(
    sample: Sequence[SheetRow], header: SheetRow | None
) -> tuple[list[SheetRow], int]:
    """Return the well-formed rows below the header, and the table's number of columns."""
    body = [row for row in sample if row.n_filled > 1 and (not header or row.line > header.line)]
    width = len(header.cells) if header else _commonest_width(body)
    # A row with more cells than that has a delimiter in its text, and says nothing of the columns.
    return [row for row in body if row.width <= width], width


def _commonest_width(rows: Sequence[SheetRow]) -> int:
    """Return the number of cells that most rows have, or 2 if there are no rows."""
    widths = Counter(len(row.cells) for row in rows)
    return widths.most_common(1)[0][0] if widths else 2


def _filled_columns(rows: Sequence[SheetRow], width: int) -> dict[int, list[str]]:
    """Map each column that holds anything to its cells that are not blank."""
    columns = {}
    for column in range(width):
        if cells := [cell for row in rows if (cell := row.cell(column).strip())]:
            columns[column] = cells
    return columns


def _are_ids(cells: Sequence[str]) -> bool:
    """Return True if every cell is a key, a number or a date rather than text."""
    return all(ID_CELL.fullmatch(cell) for cell in cells)


def _refuse_ids_as_source(rows: Sequence[SheetRow], columns: list[int], file: InputFile) -> None:
    """Raise an error if two columns are ids and text, as in an export with no translations yet.

    A term such as CO2 looks like an id too. So the column must also be headed as ids, or be a run
    of numbers, or stand beside an empty column that awaits the translations.
    """
    has_id_heading = bool(ID_HEADING.fullmatch(rows[0].cell(columns[0]).strip()))
    body = rows[1:] if has_id_heading else rows
    first, second = ([row.cell(column).strip() for row in body] for column in columns)
    if not first or not _are_ids(first) or _are_ids(second):
        return
    is_numbered = len(first) > 1 and all(map(str.isdecimal, first))
    stems = {re.sub(r"\d+", "", key) for key in first}
    is_series = len(first) >= _MIN_TELLING_ROWS and len(stems) == 1  # An example is s1, s2, s3.
    if has_id_heading or is_numbered or is_series or len(rows[0].cells) > 2:
        raise ShiftalignError(
            f"{file.name}, line {rows[0].line}: column {columns[0] + 1} seems to hold ids, so only "
            "one column holds text. If they are text too, give `columns`"
        )


def _text_columns(
    columns: list[int],
    id_columns: list[int],
    body: Sequence[SheetRow],
    file: InputFile,
    first_two: bool,
) -> tuple[int, int]:
    """Return the two of a table's filled columns that hold text, where no header names them."""
    if len(columns) < 2:
        return 0, 1
    texts = [column for column in columns if column not in id_columns]
    candidates = texts if len(texts) >= 2 else columns
    source, target = candidates[:2]
    if len(candidates) > 2 and not first_two:
        raise ShiftalignError(
            f"{file.name}, line {body[0].line}: there are {len(columns)} columns, and no header "
            "says which two to read. Pick them, as in "
            f"`columns='{columns[-2] + 1},{columns[-1] + 1}'`"
        )
    if len(candidates) > 2:
        message = "%s has no header that names its columns, so %d and %d are read"
        log.warning(f"{message}. `columns` picks others", file.name, source + 1, target + 1)
    return source, target


def _id_column(
    header: SheetRow | None, id_columns: list[int], sides: tuple[int, int]
) -> int | None:
    """Return the column that is headed as ids, or else one of ids that precedes both sides."""
    for column, heading in enumerate(header.cells if header else ()):
        if ID_HEADING.fullmatch(heading.strip()) and column not in sides:
            return column
    return next((column for column in id_columns if column < min(sides)), None)
