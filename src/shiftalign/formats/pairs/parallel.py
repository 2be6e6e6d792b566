"""Read sentence pairs from two files of plain text, line for line."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Any

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.files import display_name
from shiftalign.formats.headings import ID_HEADING, Headings
from shiftalign.formats.json_lines import starts_json_lines
from shiftalign.formats.pairs.delimited import BARS
from shiftalign.formats.pairs.leading_lines import (
    have_ids_before_tabs,
    header_row,
    refuse_ids_among_words,
)
from shiftalign.formats.plain_lines import lines_of_one_side, plain_lines
from shiftalign.formats.records import InputFile, Original, Row
from shiftalign.formats.spreadsheets import SheetRow, unquoted_cell
from shiftalign.reporting import counted
from shiftalign.text.words import MAX_CHARACTERS, is_text

log = logger_for(__name__)

PARALLEL = "parallel"
"""The name of this file type, as a row's original records it."""
_N_SAMPLE_LINES = 50  # A judgement: enough to show ids, and the languages under a header.
_ENDED = object()


def read(source: InputFile, target: InputFile) -> Iterator[Row]:
    """Yield a pair for each line of two files, or for the column of each that `columns` picks.

    A header gives a row with no sides, and ids before the sentences are an error.
    """
    rows = pairs_of_whole_lines(source, target)
    if source.columns:
        columns = _parse_columns(source.columns)
        rows = (_pair_in_columns(row, columns, source.raw) for row in rows)
    sample = list(islice(rows, _N_SAMPLE_LINES if source.may_read_ahead else 1))
    _check_first_pairs([row for row in sample if not row.error], source, target)
    if sample and _starts_with_header(sample, source):
        sample[0] = header_row(sample[0].texts, 1, sample[0].original)
    yield from chain(sample, rows)


def pairs_of_whole_lines(source_file: InputFile, target_file: InputFile) -> Iterator[Row]:
    """Yield each line of one file and the same line of the other as a pair, whatever they hold.

    The pairs keep their original lines only if `source_file.is_copied` is set.
    """
    sources, targets = _lines_of_side(source_file), _lines_of_side(target_file)
    lines: Iterator[tuple[Any, Any]] = zip_longest(sources, targets, fillvalue=_ENDED)
    for number, (source, target) in enumerate(lines, 1):
        if source is _ENDED or target is _ENDED:
            fewer, more = number - 1, number + sum(1 for _ in lines)
            counts = (fewer, more) if source is _ENDED else (more, fewer)
            raise unequal_lengths((source_file.path, target_file.path), counts)
        original = Original(PARALLEL, source, second=target) if source_file.is_copied else None
        if source and target and is_text(source) and is_text(target):
            source, target, error = source.rstrip("\r\n"), target.rstrip("\r\n"), None
            if "\r" in source and "\r" in target:
                error = "both sides hold a CR, as if lines ended in CR alone; use LF or CRLF"
                source = target = ""
            yield Row(source, target, error, original=original)
        elif error := source_file.why_unreadable(source, MAX_CHARACTERS):
            yield Row(error=f"the source is {error}", original=original)
        else:
            error = target_file.why_unreadable(target, MAX_CHARACTERS)
            yield Row(error=f"the target is {error}", original=original)


def unequal_lengths(paths: Sequence[str], counts: Sequence[int]) -> ShiftalignError:
    """Return the error for two parallel files that have these different numbers of lines."""
    first, second = (
        f"{display_name(path)} has {counted(n, 'line')}"
        for path, n in zip(paths, counts, strict=True)
    )
    return ShiftalignError(f"{first} but {second}")


def _lines_of_side(file: InputFile) -> Iterator[str | None]:
    """Yield the lines of one of the two files, with their endings, or None for one too long."""
    with file.open() as text:
        lines = text.lines(file.longest(MAX_CHARACTERS))
        if file.columns:
            yield from plain_lines(lines, file.name)
        else:
            yield from lines_of_one_side(lines, file.name, is_parallel=True)


def _parse_columns(columns: str) -> tuple[int, int]:
    """Return the tab-separated column to read in each file, counted from 0."""
    numbers = re.fullmatch(r" *([1-9]\d{0,4}) *, *([1-9]\d{0,4}) *", columns)
    if not numbers:
        raise ShiftalignError(
            f"with two files, `columns` takes a column's number in each, as in 2,2; not {columns!r}"
        )
    return int(numbers[1]) - 1, int(numbers[2]) - 1


def _pair_in_columns(row: Row, columns: tuple[int, int], raw: bool) -> Row:
    """Return the pair in one column of each line. A first column before it holds the pair's id."""
    if row.error:
        return row
    lines = [SheetRow(0, text.split("\t")) for text in row.texts]
    ids = [line.cell(0).strip() for line, column in zip(lines, columns, strict=True) if column]
    if len(set(ids)) > 1:
        error = f"the source has the id {ids[0]:.40}, but the target has {ids[1]:.40}"
        return Row(error=error, original=row.original)
    source, target = (
        unquoted_cell(line.cell(column), raw) for line, column in zip(lines, columns, strict=True)
    )
    return Row(source, target, id=ids[0] if ids else "", original=row.original)


def _starts_with_header(sample: Sequence[Row], file: InputFile) -> bool:
    """Return True if the first line of each file is its heading, such as 'English' or 'source'."""
    rows = [SheetRow(number, row.texts) for number, row in enumerate(sample, 1)]
    if rows[0].n_filled < 2:
        return False
    has_id_heading = bool(ID_HEADING.fullmatch(sample[0].id))
    return has_id_heading or Headings(rows[0], file, rows).is_header(is_first_row=True)


def _check_first_pairs(rows: Sequence[Row], source: InputFile, target: InputFile) -> None:
    """Refuse JSONL and leading ids, and warn if the source's file seems to hold both sides."""
    if not rows:
        return
    sources, targets = ([row.texts[side] for row in rows] for side in (0, 1))
    if starts_json_lines(sources[0]) and starts_json_lines(targets[0]):
        raise ShiftalignError(
            f"{source.name} seems to be JSONL, and is not read as lines of text. Give one file "
            "whose records have both 'source' and 'target'"
        )
    source_column, target_column = (
        2 if have_ids_before_tabs(texts) else 1 for texts in (sources, targets)
    )
    if 2 in (source_column, target_column):
        raise ShiftalignError(
            f"{source.name if source_column == 2 else target.name}, line 1: each line starts with "
            "an id, which would be counted as a word. Give "
            f"`columns='{source_column},{target_column}'` to read the text after the tab"
        )
    refuse_ids_among_words(sources, targets, source.name)
    refuse_ids_among_words(targets, sources, target.name)
    if f" {BARS} " in sources[0]:
        log.warning(
            "%s, line 1: with a second file, '%s' is a word. If this file holds both "
            "sides, give it alone, and name the output with `output`",
            source.name,
            BARS,
        )
