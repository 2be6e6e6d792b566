"""Sentence pairs from one file ('source ||| target', TSV, JSONL, TMX or XLIFF) or from two."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import count_lines, display_name, plain_suffix, read_lines, unreadable
from shiftalign.formats.jsonl import read_records
from shiftalign.formats.memories import TMX_SUFFIXES, XLIFF_SUFFIXES, read_tmx, read_xliff
from shiftalign.links.pairs import RawPair
from shiftalign.text.words import MAX_CHARACTERS, Pair, Sentence, split

log = logging.getLogger(__name__)

_BARS = "|||"
_LEADING_ID = re.compile(r"\d+\t|<s snum=\d+>")
# A spreadsheet wraps some cells in quotation marks, and doubles those inside. An opening mark
# with a space after it is a word of tokenised text, which never has two marks together.
_QUOTED_CELL = re.compile(r'"(?:(?! )|(?=[^"]*""))([^"]*(?:""[^"]*)*)"')


class Row(NamedTuple):
    """One input line. If it is malformed, `error` says how and both sides are empty."""

    source: Sentence = ""
    target: Sentence = ""
    error: str | None = None
    id: str = ""


@dataclass(frozen=True)
class Bitext:
    path: str
    target_path: str | None = None
    encoding: str = "utf-8"
    raw: bool = False
    """Whether the reader wants untokenised text. If not, that of TMX and XLIFF is segmented."""
    langs: tuple[str, str] | None = None
    """Which to take from TMX."""
    segmenter: str = "icu"

    @property
    def is_memory(self) -> bool:
        suffixes = TMX_SUFFIXES + XLIFF_SUFFIXES
        return self.target_path is None and plain_suffix(self.path) in suffixes

    @property
    def unit(self) -> str:
        """What holds a pair, for messages."""
        return "unit" if self.is_memory else "line"

    def words(self, row: Row) -> Pair:
        if self.raw:
            return RawPair.of(row.source, row.target, self.segmenter).words
        return Pair(split(row.source), split(row.target))

    @property
    def paths(self) -> list[str]:
        return [self.path] if self.target_path is None else [self.path, self.target_path]

    @property
    def name(self) -> str:
        return " and ".join(map(display_name, self.paths))

    def count(self) -> int | None:
        """The number of lines, or None for a pipe. Unequal files are refused."""
        if self.is_memory:
            return sum(1 for _ in self) if Path(self.path).is_file() else None
        counts = [n for path in self.paths if (n := count_lines(path, self.encoding)) is not None]
        if len(counts) < len(self.paths):
            return None
        if counts[0] != counts[-1]:
            raise self._unequal(*counts)
        return counts[0]

    def check_readable(self) -> None:
        """Fail now on a file that is missing or is no text. A pipe is left unread."""
        for path in self.paths:
            if path != "-" and (
                Path(path).is_file() or Path(path).is_dir() or not Path(path).exists()
            ):
                next(iter(self) if self.is_memory else self._lines(path), None)

    def __iter__(self) -> Iterator[Row]:
        if self.paths == ["-", "-"]:
            raise ShiftalignError("only one of the two files can be standard input")
        if self.target_path is not None:
            return self._parallel(self.target_path)
        if self.is_memory:
            return self._memory()
        if plain_suffix(self.path) == ".xlsx":
            raise ShiftalignError(f"{self.path}: save a spreadsheet as tab-separated text")
        return self._records() if plain_suffix(self.path) == ".jsonl" else self._joint()

    def _memory(self) -> Iterator[Row]:
        is_tmx = plain_suffix(self.path) in TMX_SUFFIXES
        for unit in (read_tmx if is_tmx else read_xliff)(self.path, self.langs):
            source, target = unit[:2] if self.raw else RawPair.of(*unit[:2], self.segmenter).words
            yield Row(source, target, unit.error, unit.id)

    def _records(self) -> Iterator[Row]:
        for _, record in read_records(self.path, self.encoding):
            fields = record if isinstance(record, dict) else {}
            sides = [fields.get(side) for side in Pair._fields]
            if self.raw:
                sides = [fields.get(f"{side}_text", fields.get(side)) for side in Pair._fields]
            if record is None:
                yield Row(error="the line is empty")
            elif all(isinstance(side, str) or (not self.raw and _is_words(side)) for side in sides):
                yield Row(*sides)  # type: ignore[arg-type]
            else:
                kinds = "a string" if self.raw else "a string or a list of words"
                yield Row(error=f"a record needs 'source' and 'target', each {kinds}")

    def _lines(self, path: str) -> Iterator[str | None]:
        return read_lines(path, self.encoding, MAX_CHARACTERS)

    def _joint(self) -> Iterator[Row]:
        # A line with both separators follows the last line that had only one.
        tabbed, cell_is_open = plain_suffix(self.path) == ".tsv", False
        for number, line in enumerate(self._lines(self.path), 1):
            if error := self._unreadable(line):
                yield Row(error=error)
                continue
            assert line is not None
            if (_BARS in line) != ("\t" in line) and line.strip():
                tabbed = "\t" in line
            if (
                number == 1
                and plain_suffix(self.path) == ".csv"
                and not tabbed
                and _BARS not in line
            ):
                raise ShiftalignError(
                    f"{self.path}: CSV is not read. Save it as tab-separated text"
                )
            if number == 1 and not tabbed and _LEADING_ID.match(line):
                self._warn_of_ids()
            first_cell = line.partition("\t")[0]
            odd = first_cell.count('"') % 2 == 1
            if cell_is_open and odd and first_cell.endswith('"') and "\t" in line:
                yield Row(error="a quoted cell runs over several lines; take out its line breaks")
            else:
                yield _split(line, tabbed, self.raw)
            cell_is_open = "\t" not in line and (cell_is_open or (odd and line.startswith('"')))

    def _parallel(self, target_path: str) -> Iterator[Row]:
        # Each line is wrapped, since None stands for one that is too long.
        lines = zip_longest(zip(self._lines(self.path)), zip(self._lines(target_path)))
        for number, (first, second) in enumerate(lines, 1):
            if first is None or second is None:
                short, long = number - 1, number + sum(1 for _ in lines)
                raise self._unequal(*((short, long) if first is None else (long, short)))
            (source,), (target,) = first, second
            if error := self._unreadable(source) or self._unreadable(target):
                yield Row(error=error)
                continue
            assert source is not None and target is not None
            if number == 1 and _LEADING_ID.match(source) and _LEADING_ID.match(target):
                self._warn_of_ids()
            if number == 1 and f" {_BARS} " in source:
                log.warning(
                    "%s, line 1: with a second file, '%s' is a word. If this file holds both "
                    "sides, give it alone, and name the output with -o",
                    display_name(self.path),
                    _BARS,
                )
            yield Row(source, target)

    def _unreadable(self, line: str | None) -> str | None:
        return unreadable(line, self.encoding, MAX_CHARACTERS)

    def _unequal(self, *counts: int) -> ShiftalignError:
        first, second = (
            f"{display_name(path)} has {n} line{'s' * (n != 1)}"
            for path, n in zip(self.paths, counts, strict=True)
        )
        return ShiftalignError(f"{first} but {second}")

    def _warn_of_ids(self) -> None:
        log.warning(
            "%s, line 1: this seems to start with a sentence id, which is counted as a word. "
            "Remove ids, or every index will be off",
            self.name,
        )


def _is_words(side: object) -> bool:
    return isinstance(side, list) and all(isinstance(word, str) for word in side)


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
        cells = line.split(_BARS)
        if len(cells) > 2 or _BARS + "|" in line:
            return Row(error=f"more than one '{_BARS}'; give such text as two files")
        cells = [cells[0].removesuffix(" "), *(cell.removeprefix(" ") for cell in cells[1:])]
    if len(cells) < 2:
        return Row(error=f"no '{_BARS}' or tab between source and target, and no second file")
    return Row(cells[0], cells[1])


def _unquote(cell: str) -> str:
    quoted = _QUOTED_CELL.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell
