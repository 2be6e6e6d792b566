"""Find the rows of a table in a plain translation, and give each cell a paragraph."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from shiftalign.formats.documents import plain
from shiftalign.formats.documents.blocks import Block, Kind
from shiftalign.jobs.project.documents.labels import is_label
from shiftalign.jobs.project.documents.sides import squeezed
from shiftalign.text.passages import Passage

_BAR = re.compile(r"(?<!\S)\||\|(?!\S)|｜")
_TAB = re.compile(r"\t+")
_TABLE_RULE = re.compile(r"(?=.*[-=]{2})[\s:|+=-]+")


def paragraphs_and_cells(lines: Sequence[str], source: Sequence[Block]) -> list[Passage]:
    """Return the paragraphs of a plain translation of these blocks, with one for each cell."""
    has_table = any(block.kind is Kind.CELL for block in source)
    cells = _find_cells(lines, source) if has_table else {}
    prose = plain.paragraphs(["" if index in cells else line for index, line in enumerate(lines)])
    passages = [*prose, *(cell for row in cells.values() for cell in row)]
    return sorted(passages, key=lambda passage: int(passage.place.removeprefix("line ")))


def _find_cells(lines: Sequence[str], source: Sequence[Block]) -> dict[int, list[Passage]]:
    """Return the cells of each line that is a table's row, by the line's index.

    Rows are two or more lines together that bars, or tabs, cut into the same number of parts.
    Lines do not count if the source has them, or if its own text is cut into that many parts.
    """
    source_texts = {squeezed(block.segment.text) for block in source}
    prose = [block.segment for block in source if block.kind is not Kind.CODE]
    bar_widths = {len(_split_row(segment.text, _BAR)) for segment in prose}
    tab_widths = {1 + sum(code.tag_name == "tab" for code in segment.codes) for segment in prose}
    cells: dict[int, list[Passage]] = {}
    for separator, source_widths in (_TAB, tab_widths), (_BAR, bar_widths):
        parts_of = {
            index: [line] if squeezed(line) in source_texts else _split_row(line, separator)
            for index, line in enumerate(lines)
            if line.strip()
        }
        for index in _row_indices(parts_of, {1, *source_widths}):
            parts = [] if _TABLE_RULE.fullmatch(lines[index]) else parts_of[index]
            cells[index] = [Passage(part, f"line {index + 1}") for part in parts if part]
    return cells


def _split_row(line: str, separator: re.Pattern[str]) -> list[str]:
    """Return the parts of a line between separators, not counting a bar at either end."""
    return [part.strip() for part in separator.split(line.strip().strip("|"))]


def _row_indices(parts_of: dict[int, list[str]], excluded_widths: set[int]) -> Iterator[int]:
    """Yield the indices of the lines that make tables, given each line's parts by its index."""
    for width, run in groupby(parts_of, lambda index: len(parts_of[index])):
        indices = list(run)
        is_list = width == 2 and all(is_label(parts_of[index][0]) for index in indices)
        if len(indices) > 1 and width not in excluded_widths and not is_list:
            yield from indices
