"""Lines from and to files: compressed or plain, or the standard streams as '-'."""

import bz2
import gzip
import io
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TypeVar

from shiftalign.errors import ShiftalignError
from shiftalign.text.words import MAX_CHARACTERS, is_text

Item = TypeVar("Item")

_COMPRESSION: dict[str, Callable[..., Any]] = {
    # No name or time in the header, so that the same links give the same bytes.
    ".gz": lambda file, mode: gzip.GzipFile("", mode, fileobj=file, mtime=0),
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
}


def display_name(path: str) -> str:
    return "standard input" if path == "-" else path


def plain_suffix(path: str) -> str:
    """The file's suffix, looking past that of compression."""
    name = Path(path.lower())
    return (name.with_suffix("") if name.suffix in _COMPRESSION else name).suffix


@contextmanager
def _open_bytes(path: str, mode: str, stored_at: Path) -> Iterator[Any]:
    with ExitStack() as stack:
        if path == "-":
            file: Any = (sys.stdin if mode == "rb" else sys.stdout).buffer
        else:
            file = stack.enter_context(stored_at.open(mode))
        if compression := _COMPRESSION.get(Path(path).suffix.lower()):
            file = stack.enter_context(compression(file, mode))
        yield file


@contextmanager
def _as_text(file: Any, encoding: str) -> Iterator[io.TextIOWrapper]:
    # Only LF ends a line, as for wc and paste. Bad bytes are kept for the reader to report.
    text = io.TextIOWrapper(file, encoding, errors="surrogateescape", newline="\n")
    try:
        yield text
    finally:
        if not file.closed:
            text.detach()


@contextmanager
def open_input(path: str) -> Iterator[IO[bytes]]:
    try:
        with _open_bytes(path, "rb", Path(path)) as file:
            yield file
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise ShiftalignError(f"cannot read {display_name(path)}: {reason(error)}") from error


def read_lines(path: str, encoding: str, max_characters: int) -> Iterator[str | None]:
    """Each line without its ending, or None for one that is too long."""
    for line in read_lines_with_endings(path, encoding, max_characters):
        yield None if line is None else line.rstrip("\r\n")


def read_lines_with_endings(path: str, encoding: str, max_characters: int) -> Iterator[str | None]:
    """None stands for a line that is too long, which is never held whole."""
    name = display_name(path)
    try:
        with open_input(path) as stream, _as_text(stream, encoding) as file:
            line = file.readline(max_characters + 2)
            _check_first_line(line, name, encoding)
            line = line.removeprefix("\ufeff")
            while line:
                yield line if len(line.rstrip("\r\n")) <= max_characters else None
                while len(line) > max_characters and not line.endswith("\n"):
                    line = file.readline(max_characters + 2)
                line = file.readline(max_characters + 2)
    except LookupError as error:
        raise ShiftalignError(f"{encoding!r} is not a text encoding") from error
    except UnicodeError as error:
        raise ShiftalignError(f"{name} is not {encoding} text: {error}") from error


def unreadable(line: str | None, encoding: str, max_characters: int) -> str | None:
    """What is wrong with a line from `read_lines`, if anything."""
    if line is None:
        return f"too long: the limit is {max_characters:,} characters a line"
    if not is_text(line):
        return f"not valid {encoding}; if the whole file is in another, pass --encoding"
    return None


def checked_lines(
    path: str, max_characters: int, encoding: str = "utf-8"
) -> Iterator[tuple[int, str]]:
    """Numbered from 1, for a file in which a bad line cannot be passed over."""
    name = display_name(path)
    for number, line in enumerate(read_lines(path, encoding, max_characters), 1):
        yield number, checked_line(line, f"{name}, line {number}", encoding, max_characters)


def checked_line(line: str | None, place: str, encoding: str, max_characters: int) -> str:
    if line is None:
        raise ShiftalignError(f"{place}: over {max_characters:,} characters")
    if not (line.isascii() or is_text(line)):
        raise ShiftalignError(f"{place}: not valid {encoding}. Save the file as UTF-8")
    return line


def count_lines(path: str, encoding: str) -> int | None:
    """None for a pipe, which cannot be read twice."""
    if path == "-" or not Path(path).is_file():
        return None
    return sum(1 for _ in read_lines(path, encoding, MAX_CHARACTERS))


def started(items: Iterator[Item]) -> Iterator[Item]:
    """Reads the first now, so that a bad file fails before any model is fetched."""
    return chain(list(islice(items, 1)), items)


def _check_first_line(line: str, name: str, encoding: str) -> None:
    if "\0" in line:
        raise ShiftalignError(
            f"{name}, line 1: this is not {encoding} text, as it holds NUL bytes. It may be "
            "UTF-16, or compressed without .gz, .bz2 or .xz in its name. Save it as UTF-8. "
            "For sentences, --encoding utf-16 also does"
        )
    if not line.endswith("\n") and "\r" in line.rstrip("\r"):
        raise ShiftalignError(f"{name}: lines end in CR alone. Save it with LF or CRLF endings")


@contextmanager
def open_output(path: str, inputs: Sequence[str]) -> Iterator[io.TextIOWrapper]:
    """UTF-8 output. A file is written as NAME.partial and takes its name only once it is whole."""
    in_place = is_stream(path)
    final, partial = (Path(path), Path(path)) if in_place else destination(path, inputs)
    try:
        with _open_bytes(path, "wb", partial) as stream, _as_text(stream, "utf-8") as file:
            yield file
        if not in_place:
            partial.replace(final)
    except BrokenPipeError:
        raise
    except OSError as error:
        name = "standard output" if path == "-" else path
        raise ShiftalignError(f"cannot write {name}: {reason(error)}") from error
    finally:
        if not in_place:
            remove_if_empty(partial)


def is_stream(path: str) -> bool:
    """Standard output, a pipe or a device, which is written in place."""
    return path == "-" or (os.path.exists(path) and not Path(path).is_file())  # noqa: PTH110


def destination(path: str, inputs: Sequence[str]) -> tuple[Path, Path]:
    """Where a file will be, and where it is until it is whole."""
    if not path or path.endswith(("/", os.sep)):
        raise ShiftalignError(f"cannot write {path or repr(path)}: name a file, not a folder")
    final = Path(os.path.realpath(path))
    partial = final.with_name(final.name + ".partial")
    for given in inputs:
        if Path(os.path.realpath(given)) in (final, partial):
            raise ShiftalignError(f"{given} is also an input, and would be overwritten")
    return final, partial


def remove_if_empty(path: Path) -> None:
    with suppress(OSError):
        if not path.stat().st_size:
            path.unlink()


def compressed(path: str, data: bytes) -> bytes:
    """As the name asks. Such streams can be joined end to end."""
    if not (compression := _COMPRESSION.get(Path(path).suffix.lower())):
        return data
    buffer = io.BytesIO()
    with compression(buffer, "wb") as file:
        file.write(data)
    return buffer.getvalue()


def reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
