"""Read sentence pairs from one file of any type, or from two parallel files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import (
    count_lines,
    display_name,
    is_about_encoding,
    is_pipe,
    open_input,
    plain_suffix,
)
from shiftalign.formats.pairs import parallel
from shiftalign.formats.pairs.columnar import open_table
from shiftalign.formats.records import InputFile, Row, input_files
from shiftalign.formats.table import PairType, columnar_type, type_of_file, type_of_pairs
from shiftalign.links.pairs import RawPair
from shiftalign.text.unspaced import unspaced_side, why_unspaced
from shiftalign.text.words import MAX_CHARACTERS, Pair, split

_N_ROWS_CHECKED = 500  # A judgement: enough to get past front matter, and less than one shard.
# These are judgements. With more undecodable rows than both allow, the file has another encoding.
_MAX_STRAY_ROWS, _MAX_STRAY_SHARE = 4, 0.1


@dataclass(frozen=True)
class Bitext:
    """A parallel corpus on disk. Iterating over it reads the files, and yields a row for each pair.

    Args:
        path: The file, or the source's file if there are two. '-' is standard input.
        target_path: The target's file, if there are two.
        encoding: The encoding of text files, or one for each of two, as in 'utf-8,cp1252'.
        raw: Whether the text is untokenised. If not, the text of TMX, XLIFF and PO, which always
            is, comes back split into words.
        langs: The two languages to take, where the file names its languages.
        segmenter: The library that finds the words of raw text.
        columns: Two numbers or headings, such as '2,3', that pick a table's source and target.
            With two files, they are the number of a tab-separated column in each.
        may_read_ahead: False if each line must be answered before the next is read.
        is_copied: Whether rows are to be written back, even those that are too long to align.
        may_be_raw: Whether the caller copes with untokenised text although `raw` is False. If not,
            a file of Chinese, say, without spaces between its words is an error.
        encoding_form: As for `InputFile`, where `encoding` also names another corpus's encoding.
        reads_fuzzy: Whether a fuzzy PO entry is a pair like any other.
        keeps_records: Whether each row of JSONL or Parquet is to have its `record`.
        reads_aligned_words: Whether a file from `align` gives the words that its links count, in
            place of its texts. With `raw`, it gives the texts all the same.
    """

    path: str
    target_path: str | None = None
    encoding: str = "utf-8"
    raw: bool = False
    langs: tuple[str, str] | None = None
    segmenter: str = "icu"
    columns: str | None = None
    may_read_ahead: bool = True
    is_copied: bool = False
    may_be_raw: bool = False
    encoding_form: str | None = None
    reads_fuzzy: bool = False
    keeps_records: bool = False
    reads_aligned_words: bool = False

    @cached_property
    def file_type(self) -> PairType:
        """Return the first file's type, by its content if Parquet or Arrow, and else by name."""
        by_content = None if self.target_path else columnar_type(self.path)
        return by_content or type_of_file(PairType, self.path)

    @property
    def is_columnar(self) -> bool:
        """Return True if the corpus is a Parquet or Arrow file, or the shards of one table."""
        return self.target_path is None and self.file_type.signature is not None

    @property
    def is_memory(self) -> bool:
        """Return True if the file is a translation memory or catalogue: TMX, XLIFF or PO."""
        return self.target_path is None and self.file_type.is_memory

    @property
    def unit(self) -> str:
        """Return the word that messages use for one record of the file, such as 'line' or 'row'."""
        return "line" if self.target_path else self.file_type.unit

    @property
    def paths(self) -> list[str]:
        """Return the corpus's one or two paths."""
        return [self.path] if self.target_path is None else [self.path, self.target_path]

    @property
    def files(self) -> list[InputFile]:
        """Return the one or two files, each with its own encoding and what its reader must know."""
        return [
            replace(
                file,
                raw=self.raw,
                langs=self.langs,
                columns=self.columns,
                may_read_ahead=self.may_read_ahead,
                is_copied=self.is_copied,
                reads_fuzzy=self.reads_fuzzy,
                keeps_records=self.keeps_records,
                reads_aligned_words=self.reads_aligned_words and not self.raw,
                encoding_form=self.encoding_form or file.encoding_form,
            )
            for file in input_files(self.paths, self.encoding)
        ]

    @property
    def name(self) -> str:
        """Return the names of the files, for messages."""
        return " and ".join(map(display_name, self.paths))

    def words(self, row: Row) -> Pair:
        """Return the words of a row's two sides. Raw text is tokenised, and other text is split."""
        if self.raw:
            return RawPair.words_of(row.source, row.target, self.segmenter)
        return Pair(split(row.source), split(row.target))

    def count(self) -> int | None:
        """Return the number of lines or units, or None for a pipe or a workbook.

        Two files with different numbers of lines raise an error.
        """
        if self.is_memory:
            return sum(1 for _ in self) if Path(self.path).is_file() else None
        if self.is_columnar:
            return open_table(self.path).count()
        if self.unit != "line":
            return None
        counts = [count_lines(file.path, file.encoding, file.encoding_form) for file in self.files]
        if counts[0] is None or counts[-1] is None:
            return None
        if counts[0] != counts[-1]:
            raise parallel.unequal_lengths(self.paths, [counts[0], counts[-1]])
        return counts[0]

    def check_readable(self) -> None:
        """Raise an error now if a file is missing or is not text. A pipe is left unread."""
        for file in self.files:
            if is_pipe(file.path):
                continue
            if self.is_memory or self.is_columnar:
                next(iter(self), None)
            elif self.unit != "line":
                with open_input(file.path):
                    pass
            else:
                with file.open() as text:
                    next(text.lines(MAX_CHARACTERS), None)

    def __iter__(self) -> Iterator[Row]:
        rows = self._read()
        if self.is_memory:
            return rows
        if self.may_read_ahead:
            return self._with_first_rows_checked(rows)
        return map(_fail_if_unspaced, rows) if self._needs_spaces else rows

    @property
    def _needs_spaces(self) -> bool:
        """Return True if the text is to be split into words at its spaces."""
        return not (self.raw or self.may_be_raw or self.is_copied)

    def _with_first_rows_checked(self, rows: Iterator[Row]) -> Iterator[Row]:
        """Yield the rows, unless the first few show that the whole file would be misread."""
        first_rows = list(islice(rows, _N_ROWS_CHECKED))
        self._refuse_other_encoding(first_rows)
        if self._needs_spaces:
            self._refuse_unspaced(first_rows)
        yield from chain(first_rows, rows)

    def _refuse_other_encoding(self, rows: Sequence[Row]) -> None:
        """Raise the first error about the encoding, if too many rows have one for stray bytes."""
        numbers = [k for k, row in enumerate(rows, 1) if is_about_encoding(row.error)]
        if len(numbers) > max(_MAX_STRAY_ROWS, _MAX_STRAY_SHARE * len(rows)):
            row = rows[numbers[0] - 1]
            raise ShiftalignError(f"{self.name}, line {row.line or numbers[0]}: {row.error}")

    def _refuse_unspaced(self, rows: Sequence[Row]) -> None:
        """Raise an error if most of the rows have no spaces between the words of a side."""
        pairs = [(row.source, row.target) for row in rows if row.source and row.target]
        sides = [side for pair in pairs if (side := unspaced_side(*pair))]
        if 2 * len(sides) > len(pairs):
            raise ShiftalignError(f"{self.name}: in most {self.unit}s, {why_unspaced(sides[0])}")

    def _read(self) -> Iterator[Row]:
        """Check the arguments, and return the rows that the reader of the files' type gives."""
        if self.paths == ["-", "-"]:
            raise ShiftalignError("only one of the two files can be standard input")
        is_table = self.file_type.has_columns
        if self.target_path:
            is_table = all(
                type_of_file(PairType, path).name in ("text", "tsv") for path in self.paths
            )
        if self.columns and not is_table:
            raise ShiftalignError(
                f"`columns` is for one table, such as CSV, or two TSV files, not {self.name}"
            )
        if plain_suffix(self.path) in (".xls", ".ods", ".numbers"):
            raise ShiftalignError(f"{self.path}: save this spreadsheet as xlsx or CSV")
        if self.target_path is not None:
            return parallel.read(*self.files)
        (file,) = self.files
        if not self.file_type.suffixes:
            return self._read_by_first_line(file)
        rows = self.file_type.read(file)
        return map(self._split_into_words, rows) if self.is_memory and not self.raw else rows

    def _read_by_first_line(self, file: InputFile) -> Iterator[Row]:
        """Yield the rows of a file whose name does not give its type, going by its first line."""
        with file.open() as text:
            yield from type_of_pairs(text.first_line).read(replace(file, opened=text))

    def _split_into_words(self, row: Row) -> Row:
        """Return the row with its raw text replaced by words, and without its inline codes."""
        source, target = RawPair.of(row.source, row.target, self.segmenter).words
        return row._replace(source=source, target=target, source_segment=None, target_segment=None)


def _fail_if_unspaced(row: Row) -> Row:
    """Return the row, or an empty one with an error if a side has no spaces between its words."""
    side = unspaced_side(row.source, row.target)
    return row._replace(source="", target="", error=why_unspaced(side)) if side else row
