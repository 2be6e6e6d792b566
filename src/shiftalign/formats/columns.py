"""Settle which columns of a table hold its source, its target and its ids."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.headers import ID_HEADING, AmbiguousColumnsError, find_header, named_by_flag
from shiftalign.formats.records import InputFile
from shiftalign.formats.spreadsheets import SheetRow

log = logger_for(__name__)

N_SAMPLE_ROWS = 50
_ID = re.compile(r"(?=.*[\d_]|.*[a-z]\.[a-z])[\w.:/#+-]+|-?\d+,\d+", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """Where things are in a table. Columns count from 0."""

    source: int
    target: int
    width: int
    """How many columns it has."""
    id: int | None = None
    header: SheetRow | None = None
    """Rows above it are titles."""

    def is_heading(self, row: SheetRow) -> bool:
        return self.header is not None and row.line <= self.header.line

    def other_cells(self, row: SheetRow) -> dict[str, str]:
        """By heading, or by number from 1."""
        others = (k for k in range(self.width) if k not in (self.source, self.target, self.id))
        return {
            (self.header.cell(k) if self.header else "") or str(k + 1): row.cell(k) for k in others
        }


def with_layout(
    rows: Iterator[SheetRow], file: InputFile, *, first_two: bool = False
) -> tuple[Layout, Iterator[SheetRow]]:
    """The layout that the first rows show, and all the rows again.

    With `first_two`, a table with no header and several columns of text is not ambiguous.
    """
    start, sample = [], []
    for row in rows:
        start.append(row)
        if row.n_filled and not row.error:
            sample.append(row)
        if len(sample) == (N_SAMPLE_ROWS if file.may_read_ahead else 1) or len(start) > 10_000:
            break
    return find_layout(sample, file, first_two=first_two), chain(start, rows)


def find_layout(sample: Sequence[SheetRow], file: InputFile, *, first_two: bool = False) -> Layout:
    """`sample` has no blank rows."""
    if not sample:
        return Layout(0, 1, 2)
    header, sides = named_by_flag(sample, file) if file.columns else find_header(sample, file)
    body = [row for row in sample if header is None or row.line > header.line]
    for title in sample[: len(sample) - len(body) - 1] if header else ():
        if title.n_filled > 1:
            log.warning(
                "%s, line %d: taken for a title, since the header follows", file.name, title.line
            )
    widths = Counter(len(row.cells) for row in body if row.n_filled > 1)
    # Without a header, the commonest. A row with more cells may have a delimiter in its text.
    width = len(header.cells) if header else max(widths, key=widths.__getitem__, default=2)
    whole = [row for row in body if row.n_filled > 1 and row.width <= width] or body
    filled = [k for k in range(width) if any(row.cell(k).strip() for row in whole)]
    ids = [k for k in filled if _holds_ids(row.cell(k) for row in whole)]
    if not file.columns:
        _refuse_ids_as_a_side(sample, filled, file)
    if sides is None:
        sides = _unnamed_sides(filled, ids, whole, file, first_two)
    named_ids = [k for k in range(width) if header and ID_HEADING.fullmatch(header.cell(k).strip())]
    leading_ids = [k for k in ids if k < min(sides)]
    id_column = next((k for k in [*named_ids, *leading_ids] if k not in sides), None)
    return Layout(*sides, max(width, max(sides) + 1), id_column, header)


def _holds_ids(cells: Iterable[str]) -> bool:
    """Or scores, or dates."""
    return all(_ID.fullmatch(cell.strip()) for cell in cells if cell.strip())


def _refuse_ids_as_a_side(sample: Sequence[SheetRow], filled: list[int], file: InputFile) -> None:
    """As in an export that has not been translated yet."""
    rows = [row for row in sample if row.n_filled > 1]
    if len(filled) != 2 or not rows:
        return
    has_heading = bool(ID_HEADING.fullmatch(rows[0].cell(filled[0]).strip()))
    first, second = ([row.cell(k).strip() for row in rows[has_heading:]] for k in filled)
    if not first or not _holds_ids(first) or _holds_ids(second):
        return
    is_counted = len(first) > 1 and all(map(str.isdecimal, first))
    if has_heading or is_counted or len(rows[0].cells) > 2:
        raise ShiftalignError(
            f"{file.name}, line {rows[0].line}: column {filled[0] + 1} seems to hold ids, so only "
            "one column holds text. If they are text too, give --columns"
        )


def _unnamed_sides(
    filled: list[int], ids: list[int], rows: Sequence[SheetRow], file: InputFile, first_two: bool
) -> tuple[int, int]:
    place = f"{file.name}, line {rows[0].line}" if rows else file.name
    texts = [k for k in filled if k not in ids]
    if len(filled) < 2:
        return 0, 1
    if len(filled) == 2:
        return filled[0], filled[1]
    if len(texts) == 2:
        return texts[0], texts[1]
    if first_two:
        first, second = (texts if len(texts) > 2 else filled)[:2]
        log.warning(
            "%s has no header that names its columns, so %d and %d are read. --columns picks "
            "others",
            file.name,
            first + 1,
            second + 1,
        )
        return first, second
    raise AmbiguousColumnsError(
        f"{place}: there are {len(filled)} columns, and no header says which two to read. Pick "
        f"them with --columns, as in --columns {filled[-2] + 1},{filled[-1] + 1}"
    )
