"""Copy some of a corpus's records to another file, unchanged or converted to that file's type."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.compression import COMPRESSION
from shiftalign.formats.files import BYTE_ORDER_MARK, is_pipe, open_input, plain_suffix
from shiftalign.formats.localisation.xliff_subset import write_subset
from shiftalign.formats.outputs import OutputFile, OutputGroup, refuse_terminal, write_all
from shiftalign.formats.pairs.delimited import BARS
from shiftalign.formats.pairs.writers import write_tabs
from shiftalign.formats.records import Exemption, InputFile, Original, Row
from shiftalign.formats.scratch import Scratch, scratch
from shiftalign.formats.table import PairType, type_of_file
from shiftalign.formats.unwritable import counting_in, writable
from shiftalign.formats.xlsx.copy import workbook_without_rows

log = logger_for(__name__)

_DELIMITED_TYPES = ("text", "tsv")  # A file of either type may hold the other's lines.


class Copy(Protocol):
    """An output file that is shown every row of the input in order, and keeps the wanted ones."""

    def add(self, row: Row, *, is_wanted: bool) -> None:
        """Write the row if it is wanted. What surrounds it, such as a header, is always written."""

    def flush(self) -> None:
        """Pass what has been written so far on to the file, if the file's type allows that."""


def output_paths_for(names: Sequence[str], bitext: Bitext, argument: str) -> list[str]:
    """Return the output paths that a user's names stand for.

    For two parallel files, one name may be the stem of two: 'kept' gives kept.en and kept.de, and
    'kept.gz' gives kept.en.gz and kept.de.gz. An error refers to the names as `argument`.
    """
    if len(names) > len(bitext.paths):
        raise ShiftalignError(f"{argument} is given once, or once for each of two parallel files")
    if len(names) != 1 or not bitext.target_path or is_pipe(names[0]):
        return list(names)
    if type_of_file(PairType, names[0]).suffixes or plain_suffix(names[0]) == ".txt":
        return list(names)
    suffixes = [plain_suffix(path) for path in bitext.paths]
    if suffixes[0] == suffixes[1] or not all(suffixes):
        suffixes = [f".{language}" for language in bitext.langs or ("source", "target")]
    last_suffix = Path(names[0]).suffix
    compression = last_suffix if last_suffix.lower() in COMPRESSION else ""
    return [names[0].removesuffix(compression) + suffix + compression for suffix in suffixes]


def needs_records(paths: Sequence[str], bitext: Bitext) -> bool:
    """Return True if an output may convert JSONL to Parquet or Arrow, or those to JSONL."""
    output_types = [type_of_file(PairType, path) for path in paths]
    if bitext.is_columnar:
        return any(output_type.name == "jsonl" for output_type in output_types)
    return any(output_type.signature for output_type in output_types)


@contextmanager
def open_copy(
    group: OutputGroup, paths: Sequence[str], bitext: Bitext, input_type: str
) -> Iterator[Copy]:
    """Open one output, or one for each of two parallel files, to take rows of the corpus.

    Rows are copied byte for byte, or cell for cell, unless the output's suffix names a file type
    other than `input_type`, which is that of the rows' originals.
    """
    output_type = _output_type(paths, bitext)
    if bitext.is_columnar and output_type.signature:
        yield from _columnar_copy(group, paths[0], bitext, output_type.name)
        return
    has_file_per_input = len(paths) == len(bitext.paths)
    is_same_type = len(paths) == 2 or _is_same_type(output_type, bitext, input_type)
    content = output_type.name if output_type.suffixes or bitext.target_path else input_type
    can_read_again = not is_pipe(bitext.path)
    if not (has_file_per_input and is_same_type) or (content == "xlsx" and not can_read_again):
        yield from _converted_copy(group, paths[0], bitext, output_type)
        return
    files = [group.open(path, bitext.paths, content) for path in paths]
    if content == "xlsx":
        workbook = _WorkbookCopy()
        yield workbook
        data = workbook_without_rows(bitext.path, workbook.unwanted_rows, plain_suffix(paths[0]))
        write_all(files[0], [data])
    elif input_type == "xliff" and can_read_again:
        subset = _XliffCopy()
        yield subset
        write_all(files[0], write_subset(bitext.path, subset.are_wanted))
    else:
        yield _VerbatimCopy(files, bitext)


def _output_type(paths: Sequence[str], bitext: Bitext) -> PairType:
    """Return the file type that the first output's suffix names, or else that of a lone input."""
    output_type = type_of_file(PairType, paths[0])
    if output_type.unit == "row" and len(paths) == 2:
        raise ShiftalignError(f"{paths[0]} holds both sides, so name no second output")
    wants_lines = bitext.is_columnar and plain_suffix(paths[0]) == ".txt"
    is_settled = output_type.suffixes or bitext.target_path or wants_lines
    return output_type if is_settled else bitext.file_type


def _columnar_copy(group: OutputGroup, path: str, bitext: Bitext, file_type: str) -> Iterator[Copy]:
    """Open an output for rows of a Parquet or Arrow table, yield it once, and then write it."""
    from shiftalign.formats.columnar.writing import check_writable, subset_bytes

    if (file_type, bitext.file_type.name) == ("arrow", "feather"):
        file_type = "feather"  # Files in both of Arrow's formats are named .arrow.
    file = group.open(path, bitext.paths, file_type)
    refuse_terminal(file, file_type)
    check_writable(file_type, bitext.path)
    with scratch() as are_wanted:
        yield _ColumnarCopy(are_wanted)
        write_all(file, subset_bytes(file_type, bitext.path, are_wanted))


def _converted_copy(
    group: OutputGroup, path: str, bitext: Bitext, file_type: PairType
) -> Iterator[Copy]:
    """Open an output of another file type than the input's, yield it once, and then finish it."""
    if bitext.is_memory:
        log.warning("%s is of another type, so it gets no inline codes or notes", path)
    next(file_type.write([], bitext.langs), None)  # A writer that lacks `langs` fails now.
    file = group.open(path, bitext.paths, file_type.name)
    if file_type.name in (*_DELIMITED_TYPES, "jsonl"):
        yield _LineByLineCopy(file, file_type)
        return
    with scratch() as rows:
        yield _DeferredCopy(rows)
        write_all(file, file_type.write(rows, bitext.langs))


def for_other_file_type(row: Row) -> Row:
    """Return a row without its original and its inline codes, to be written as another file type.

    A malformed record has no sides, so its original lines take their place.
    """
    is_malformed = row.error and not row.is_exempt
    if is_malformed and row.original and not row.source and not row.target:
        source, target = row.original.text or "", row.original.second or ""
        row = row._replace(source=source.strip(), target=target.strip())
    return row._replace(original=None, source_segment=None, target_segment=None)


def _is_same_type(output_type: PairType, bitext: Bitext, input_type: str) -> bool:
    """Return True if an output of this type can hold the input's records as they are."""
    if output_type.name in _DELIMITED_TYPES and input_type in _DELIMITED_TYPES:
        return True
    is_named_alike = output_type is bitext.file_type and not bitext.target_path
    return is_named_alike or output_type.name == input_type


class _VerbatimCopy:
    """Writes each row's original text to one file, or to two parallel files."""

    def __init__(self, files: Sequence[OutputFile], bitext: Bitext) -> None:
        self._files, self._inputs, self._is_memory = files, bitext.files, bitext.is_memory
        self._encoders: dict[int, codecs.IncrementalEncoder] = {}

    def add(self, row: Row, *, is_wanted: bool) -> None:
        """Write the row's original if it is wanted, and otherwise only what surrounds it."""
        assert row.original is not None
        original = row.original if is_wanted or row.headings else _surroundings(row.original)
        texts = (
            original.whole(),
            Original("", original.second, original.before, original.after).whole(),
        )
        for index, file in enumerate(self._files):
            if texts[index]:
                if index not in self._encoders:
                    self._begin(index, original)
                file.buffer.write(self._encode(index, texts[index]))

    def _encode(self, index: int, text: str) -> bytes:
        """Return a text's bytes for one file. An undecodable byte is put back where it can be."""
        try:
            return self._encoders[index].encode(text)
        except UnicodeEncodeError:  # UTF-16 and UTF-32 have no room for a single byte.
            with counting_in(self._files[index].replacements):
                return self._encoders[index].encode(writable(text))

    def _begin(self, index: int, original: Original) -> None:
        """Give one file the encoding and the byte order mark of its input."""
        if self._is_memory:  # Such a file names its encoding, and its originals include any mark.
            encoding, mark = original.encoding or self._inputs[index].encoding, b""
        else:
            encoding, mark = exact_encoding(self._inputs[index])
        self._encoders[index] = codecs.getincrementalencoder(encoding)("surrogateescape")
        self._files[index].buffer.write(mark)

    def flush(self) -> None:
        """Flush every file."""
        for file in self._files:
            file.flush()


class _LineByLineCopy:
    """Converts rows to a file type that has a line for each pair and nothing around them."""

    def __init__(self, file: OutputFile, file_type: PairType) -> None:
        self._file, self._file_type = file, file_type

    def add(self, row: Row, *, is_wanted: bool) -> None:
        """Write a wanted row as a line. A tab divides its sides if one of them has ||| in it."""
        if is_wanted and not _is_no_pair(row):
            needs_tab = self._file_type.name == "text" and any(BARS in text for text in row.texts)
            write = write_tabs if needs_tab else self._file_type.write
            write_all(self._file, write([for_other_file_type(row)], None))

    def flush(self) -> None:
        """Flush the file."""
        self._file.flush()


class _DeferredCopy:
    """Stores rows in a temporary file, for a writer that must be given all of them at once."""

    def __init__(self, rows: Scratch) -> None:
        self._rows = rows

    def add(self, row: Row, *, is_wanted: bool) -> None:
        """Store the row if it is wanted."""
        if is_wanted and not _is_no_pair(row):
            self._rows.add(for_other_file_type(row))

    def flush(self) -> None:
        """Do nothing, since the file is written only at the end."""


class _ColumnarCopy:
    """Notes whether each row of a Parquet or Arrow table is wanted, in a temporary file."""

    def __init__(self, are_wanted: Scratch) -> None:
        self._are_wanted = are_wanted

    def add(self, row: Row, *, is_wanted: bool) -> None:
        """Note whether the row is wanted."""
        self._are_wanted.add(is_wanted)

    def flush(self) -> None:
        """Do nothing, since the file is written only at the end."""


class _WorkbookCopy:
    """Notes the numbers of the rows that a copy of a workbook is to lack."""

    def __init__(self) -> None:
        self.unwanted_rows: list[int] = []

    def add(self, row: Row, *, is_wanted: bool) -> None:
        """Note the row's number, unless it is wanted."""
        assert row.line is not None
        if not is_wanted:
            self.unwanted_rows.append(row.line)

    def flush(self) -> None:
        """Do nothing, since the file is written only at the end."""


class _XliffCopy:
    """Notes whether each unit of an XLIFF file is wanted, since a later one may refer to it."""

    def __init__(self) -> None:
        self.are_wanted: list[bool] = []

    def add(self, row: Row, *, is_wanted: bool) -> None:
        """Note whether the row's unit is wanted, if the row is that unit's first."""
        assert row.original is not None
        if row.original.text:
            self.are_wanted.append(is_wanted)

    def flush(self) -> None:
        """Do nothing, since the file is written only at the end."""


def exact_encoding(file: InputFile) -> tuple[str, bytes]:
    """Return a file's encoding with its byte order spelled out, and its byte order mark or b''.

    A copy should keep the mark, since Excel knows by it that a CSV file is UTF-8.
    """
    encoding = codecs.lookup(file.encoding).name
    if is_pipe(file.path) or not encoding.startswith(("utf-8", "utf-16", "utf-32")):
        return encoding, b""
    with open_input(file.path) as stream:
        start = stream.read(len(codecs.BOM_UTF32))
    encoding = encoding.removesuffix("-sig")
    is_order_unknown = encoding in ("utf-16", "utf-32")
    for exact in (f"{encoding}-le", f"{encoding}-be") if is_order_unknown else (encoding,):
        if start.startswith(mark := BYTE_ORDER_MARK.encode(exact)):
            return exact, mark
    return encoding, b""


def _is_no_pair(row: Row) -> bool:
    """Return True for a unit that was not judged and has no translation, and so is no pair."""
    lacks_side = not all(text.strip() for text in row.texts)
    return row.exemption is Exemption.UNTRANSLATED or (row.is_exempt and lacks_side)


def _surroundings(original: Original) -> Original:
    """Return an original without the record itself, and without mere white space before it."""
    before = original.before if original.before.strip() else ""
    return original._replace(before=before, text="", second="")
