"""Open input files and turn their bytes into text. Every reader of text decodes it here.

A file may be compressed, and the path '-' means standard input. The encoding is the one that the
user names, and is never guessed. But UTF-8 text is refused under any other name, since most older
encodings would turn it into nonsense without an error.
"""

import codecs
import glob
import io
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TypeVar

from shiftalign.errors import ShiftalignError
from shiftalign.formats.binary_files import N_SIGNATURE_BYTES, may_be_utf16, why_not_text
from shiftalign.formats.compression import COMPRESSION, compression_of, reading_errors
from shiftalign.text.words import MAX_CHARACTERS, is_text

Item = TypeVar("Item")

# These limits are judgements: far past any real file, and small enough for a laptop's memory.
MAX_COPIED_CHARACTERS = 50_000_000
"""The longest line that is kept when it is too long to align and is only to be written back."""
MAX_DOCUMENT_BYTES = 50_000_000
"""The largest document that is read whole."""
_PEEKED_CHARACTERS = 50_000
_N_LINES_TO_TELL_UTF8 = 100
_BLOCK_BYTES = 1 << 16
_ENCODING_ADVICE = "if the whole file is in another, name that, as in"

JOINING_ADVICE = "Join other shards into one file with cat, which works on compressed ones too"

ONE_ENCODING = "NAME"
"""The form of `encoding` for a file that is read alone. One of two has, say, 'utf-8,NAME'."""

BYTE_ORDER_MARK = "\ufeff"
# These are the first bytes of a zip archive, a PDF, an old Office document and RTF.
_BINARY_SIGNATURES = (b"PK\x03\x04", b"%PDF-", b"\xd0\xcf\x11\xe0", b"{\\rtf")


def display_name(path: str) -> str:
    """Return an input's name for messages: its path, or 'standard input' for '-'."""
    return "standard input" if path == "-" else path


def plain_suffix(path: str) -> str:
    """Return a file's suffix in lower case, looking past compression: '.tsv' for a.TSV.gz."""
    name = Path(path.lower())
    return (name.with_suffix("") if name.suffix in COMPRESSION else name).suffix


def is_pipe(path: str) -> bool:
    """Return True if the path can be read only once: it is standard input, a pipe or a device."""
    try:
        mode = Path(path).stat().st_mode
    except OSError:
        return path == "-"
    return path == "-" or not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


def encoding_argument(encoding_form: str, encoding: str) -> str:
    """Return the argument that gives one file this encoding, and leaves any other file's alone."""
    return f"`encoding='{encoding_form.replace(ONE_ENCODING, encoding)}'`"


def cause_of(error: Exception) -> str:
    """Return an error's cause in words, without an operating system's error number or path."""
    return getattr(error, "strerror", None) or str(error)


@contextmanager
def open_input(path: str) -> Iterator[io.BufferedReader]:
    """Open a file or standard input for reading bytes, and decompress it if it is compressed."""
    if path == "-" and sys.stdin is None:
        raise ShiftalignError("cannot read standard input: it is closed")
    try:
        with ExitStack() as stack:
            file: Any = (
                sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
            )
            if not hasattr(file, "peek"):  # A program has replaced standard input.
                file = io.BufferedReader(file)
                stack.callback(file.detach)
            if compression := compression_of(file.peek(N_SIGNATURE_BYTES)):
                file = stack.enter_context(compression(file, "rb"))
            yield file
    except reading_errors() as error:
        cause = cause_of(error)
        if isinstance(error, FileNotFoundError) and _matches_other_files(path):
            cause = f"a pattern is read only for Parquet and Arrow. {JOINING_ADVICE}"
        raise ShiftalignError(f"cannot read {display_name(path)}: {cause}") from error


def _matches_other_files(path: str) -> bool:
    """Return True if a path is a pattern, such as 'train-*.jsonl', that some file matches."""
    return any(match != path for match in glob.iglob(path, recursive=True))  # noqa: PTH207


def first_bytes(path: str) -> bytes:
    """Return the start of a file's content, or b'' if it is a pipe or cannot be read."""
    with suppress(ShiftalignError):
        if not is_pipe(path):
            with open_input(path) as stream:
                return stream.read(N_SIGNATURE_BYTES)
    return b""


@contextmanager
def as_text(file: Any, encoding: str) -> Iterator[io.TextIOWrapper]:
    """Wrap a binary file to read or write text, and leave the file open afterwards.

    Only LF ends a line, as for `wc` and `paste`. A byte that cannot be decoded becomes a lone
    surrogate, so that a reader can report its line and go on.
    """
    try:
        text = io.TextIOWrapper(file, encoding, errors="surrogateescape", newline="\n")
    except (LookupError, ValueError) as error:
        raise ShiftalignError(f"{encoding!r} is not a text encoding") from error
    try:
        yield text
    finally:
        if not file.closed:
            text.detach()


class OpenText:
    """An open text file, or a pipe, whose first line can be looked at before it is read.

    Args:
        file: The file, at its start.
        name: What messages call it.
        encoding: The encoding that it is being decoded from.
        encoding_form: How `encoding` would name another encoding for it, as in `ONE_ENCODING`.
        start: Its first bytes.
    """

    def __init__(
        self, file: IO[str], name: str, encoding: str, encoding_form: str, start: bytes
    ) -> None:
        self._file, self._name = file, name
        first_line = file.readline(_PEEKED_CHARACTERS)
        if first_line.startswith("PK\x03\x04"):
            raise ShiftalignError(
                f"{name} is a workbook, an Office document or a zip archive, and is not read here. "
                "Save its sentences as text. A corpus or a glossary may be one file named .xlsx"
            )
        if "\0" in first_line:
            raise _nul_error(f"{name}, line 1", start, encoding, encoding_form)
        self._is_first_whole = first_line.endswith("\n") or len(first_line) < _PEEKED_CHARACTERS
        self.byte_order_mark = BYTE_ORDER_MARK if first_line.startswith(BYTE_ORDER_MARK) else ""
        """The byte order mark that was taken off the first line, or '' if there was none."""
        self.first_line = without_byte_order_mark(first_line)
        """The first line with its ending, or only its start if it is very long."""

    def lines(self, max_characters: int) -> Iterator[str | None]:
        """Yield each line with its ending, or None for a line that is over the limit.

        A line that is over the limit is never held in memory whole.
        """
        line, size = self.first_line, max_characters + len("\r\n")
        if not self._is_first_whole and len(line) < size:
            line += self._file.readline(size - len(line))
        if "\r" in line.rstrip("\r\n"):
            # The CR is a stray character if other lines follow. If none do, CR ends the lines.
            following = self._line_after(line, size)
            if len(line.rstrip("\r\n")) > max_characters or not following.strip():
                raise ShiftalignError(
                    f"{self._name}: lines end in CR alone. Save it with LF or CRLF endings"
                )
            yield line
            line = following
        read_line = self._file.readline
        while line:
            if len(line) <= max_characters:  # Nearly every line takes this quick path.
                yield line
                line = read_line(size)
            else:
                yield line if len(line.rstrip("\r\n")) <= max_characters else None
                line = self._line_after(line, size)

    def count_lines(self) -> int:
        """Read the whole file, and return the number of lines that `lines` would yield."""
        lines = self.lines(MAX_CHARACTERS)
        first_lines = list(islice(lines, 2))  # These show whether lines end in CR alone.
        if not all(line and line.endswith("\n") for line in first_lines):
            return len(first_lines) + sum(1 for _ in lines)
        n_lines, ending = len(first_lines), "\n"
        while block := self._file.read(_BLOCK_BYTES):
            n_lines, ending = n_lines + block.count("\n"), block[-1]
        return n_lines + (ending != "\n")

    def _line_after(self, line: str, size: int) -> str:
        """Skip the unread rest of `line`, and return up to `size` characters of the next line."""
        while len(line) >= size and not line.endswith("\n"):
            line = self._file.readline(size)
        return self._file.readline(size)


@contextmanager
def open_text(path: str, encoding: str, encoding_form: str = ONE_ENCODING) -> Iterator[OpenText]:
    """Open a file or standard input to read its lines. Refuse one that is plainly not text."""
    with open_input(path) as stream, _decoding(stream, path, encoding) as file:
        start = stream.peek(N_SIGNATURE_BYTES)
        if message := why_not_text(start, display_name(path)):
            raise ShiftalignError(message)
        _refuse_misnamed_utf8(_blocks_ahead(path, stream), path, encoding, encoding_form)
        yield OpenText(file, display_name(path), encoding, encoding_form, start)


def _nul_error(place: str, start: bytes, encoding: str, encoding_form: str) -> ShiftalignError:
    """Return the error for text with a NUL in it. `start` is the first bytes of its file."""
    advice = "It seems to be a binary file of a type that is not read"
    if may_be_utf16(start):
        argument = encoding_argument(encoding_form, "utf-16")
        advice = f"It may be UTF-16. Save it as UTF-8. For sentences, {argument} also does"
    return ShiftalignError(f"{place}: this is not {encoding} text, as it holds NUL bytes. {advice}")


def _blocks_ahead(path: str, stream: Any) -> Iterator[bytes]:
    """Yield an input's bytes without using up its open stream. A pipe shows only its first few."""
    if not is_pipe(path):
        with open_input(path) as second_stream:
            yield from iter(partial(second_stream.read, _BLOCK_BYTES), b"")
    elif hasattr(stream, "peek"):
        yield stream.peek(_BLOCK_BYTES)


def _refuse_misnamed_utf8(
    blocks: Iterable[bytes], path: str, encoding: str, encoding_form: str
) -> None:
    """Raise an error if a file is to be read in another encoding, and its bytes are UTF-8."""
    if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig") and _are_utf8(blocks):
        raise ShiftalignError(
            f"{display_name(path)} is not {encoding} text but UTF-8, and would be garbled. Give "
            f"{encoding_argument(encoding_form, 'utf-8')}"
        )


def has_utf8_text(path: str) -> bool:
    """Return True if a file has text outside ASCII, and that is UTF-8. A pipe gives False."""
    return _are_utf8(_blocks_ahead(path, None))


def _are_utf8(blocks: Iterable[bytes]) -> bool:
    """Return True if most of the first characters outside ASCII are valid UTF-8.

    In text of another encoding, few of them are valid by chance.
    """
    lines = (line for block in blocks if not block.isascii() for line in block.split(b"\n"))
    sample = islice((line for line in lines if not line.isascii()), _N_LINES_TO_TELL_UTF8)
    text = b"\n".join(sample).decode(errors="replace")
    n_invalid = text.count("\ufffd")
    n_valid = len(text) - len(text.encode("ascii", errors="ignore")) - n_invalid
    return n_valid > n_invalid


@contextmanager
def _decoding(stream: IO[bytes], path: str, encoding: str) -> Iterator[IO[str]]:
    """Read a binary stream as text, and name the file in the error if its codec gives up."""
    try:
        with as_text(stream, encoding) as file:
            yield file
    except UnicodeError as error:
        raise ShiftalignError(f"{display_name(path)} is not {encoding} text: {error}") from error


def without_byte_order_mark(line: str) -> str:
    """Return the line without a leading byte order mark. In joined files, any line may have one."""
    return line.lstrip(BYTE_ORDER_MARK)


def read_lines(path: str, encoding: str, max_characters: int) -> Iterator[str | None]:
    """Yield each line of a file without its ending, or None for a line that is over the limit."""
    with open_text(path, encoding) as text:
        for line in text.lines(max_characters):
            yield None if line is None else line.rstrip("\r\n")


def why_unreadable(
    line: str | None, encoding: str, max_characters: int, encoding_form: str = ONE_ENCODING
) -> str | None:
    """Return a message if a line was too long (it is then None) or undecodable, and else None."""
    if line is None:
        return f"too long: the limit is {max_characters:,} characters a line"
    return None if is_text(line) else _undecodable(encoding, encoding_form)


def is_about_encoding(error: str | None) -> bool:
    """Return True if a line's error says that its bytes are not valid in its file's encoding."""
    return _ENCODING_ADVICE in (error or "")


def _undecodable(encoding: str, encoding_form: str) -> str:
    """Return the message for a line with bytes that its file's encoding does not allow."""
    example = encoding_argument(encoding_form, "cp1252")
    return f"not valid {encoding}; {_ENCODING_ADVICE} {example}"


def checked_lines(
    path: str, max_characters: int, encoding: str = "utf-8"
) -> Iterator[tuple[int, str]]:
    """Yield each line's number, from 1, and its text. Raise an error at an unreadable line."""
    name = display_name(path)
    for number, line in enumerate(read_lines(path, encoding, max_characters), 1):
        yield number, checked_line(line, f"{name}, line {number}", encoding, max_characters)


def checked_line(line: str | None, place: str, encoding: str, max_characters: int) -> str:
    """Return the line, or raise an error that names `place` if it was too long or undecodable."""
    if line is None:
        raise ShiftalignError(f"{place}: over {max_characters:,} characters")
    if not is_text(line):
        raise ShiftalignError(f"{place}: not valid {encoding}. Save the file as UTF-8")
    return line


def count_lines(path: str, encoding: str, encoding_form: str = ONE_ENCODING) -> int | None:
    """Return the number of lines in a file, or None for a pipe, which cannot be read twice."""
    if path == "-" or not Path(path).is_file():
        return None
    with open_text(path, encoding, encoding_form) as text:
        return text.count_lines()


def with_first_read(items: Iterator[Item]) -> Iterator[Item]:
    """Return the same items, but read the first now, so that a bad file fails at once."""
    return chain(list(islice(items, 1)), items)


def read_document_bytes(path: str) -> bytes:
    """Return all the bytes of a document, unless it is over `MAX_DOCUMENT_BYTES`."""
    with open_input(path) as stream:
        data = stream.read(MAX_DOCUMENT_BYTES + 1)
    check_document_size(path, len(data))
    return data


def check_document_size(path: str, n_bytes: int) -> None:
    """Raise an error if a document of this size is too large to be read whole."""
    if n_bytes > MAX_DOCUMENT_BYTES:
        raise ShiftalignError(
            f"{display_name(path)} holds over {MAX_DOCUMENT_BYTES:,} bytes. Pair it in parts, "
            "such as chapters"
        )


def read_document_text(path: str, encoding: str, encoding_form: str = ONE_ENCODING) -> str:
    """Return all the text of a document, with LF for each line ending. Refuse undecodable bytes."""
    return decode_document(read_document_bytes(path), path, encoding, encoding_form)


def decode_document(data: bytes, path: str, encoding: str, encoding_form: str) -> str:
    """Return the text of a document's bytes, as `read_document_text` does."""
    name = display_name(path)
    if data.startswith(_BINARY_SIGNATURES):
        raise ShiftalignError(
            f"{name} is a PDF, RTF or Office document or a zip archive, and is not read as "
            "text. Save it as DOCX, HTML or plain text, under that suffix"
        )
    if message := why_not_text(data, name):
        raise ShiftalignError(message)
    with _decoding(io.BytesIO(data), path, encoding) as file:
        _refuse_misnamed_utf8([data], path, encoding, encoding_form)
        text = without_byte_order_mark(file.read())
    text = text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")
    for number, line in enumerate(text.split("\n"), 1):
        if not is_text(line):
            raise ShiftalignError(f"{name}, line {number}: {_undecodable(encoding, encoding_form)}")
        if "\0" in line:
            raise _nul_error(f"{name}, line {number}", data, encoding, encoding_form)
    return text


@contextmanager
def reporting_damage(name: str, kind: str) -> Iterator[None]:
    """Turn any error from reading a zipped file into one that says it is not a whole `kind`."""
    try:
        yield
    except ShiftalignError:
        raise
    except Exception as error:  # A damaged file fails in the zip, the XML or the library itself.
        cause = str(error).partition("\n")[0][:200]
        raise ShiftalignError(
            f"{name} is not a whole {kind}, or has a password: {cause}"
        ) from error
