"""Files to write. One appears only when it is whole, and never in place of an input."""

import errno
import io
import os
import re
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import COMPRESSION, as_text, is_pipe, plain_suffix, reason

_DESCRIPTOR_FOLDER = re.compile(r"/dev/fd|/proc/(\d+)(?:/task/\d+)?/fd")
_MAX_LINKS_FOLLOWED = 40
_PROMISES = {
    ".jsonl": ("jsonl", "json"),
    ".ndjson": ("jsonl", "json"),
    ".json": ("json", "jsonl"),
    ".xml": ("xml", "tbx", "svg"),
    ".html": ("html", "xml"),
    ".htm": ("html", "xml"),
    **{f".{name}": (name,) for name in ("csv", "tmx", "tbx", "xlsx", "svg", "png", "pdf", "conll")},
    **dict.fromkeys([".xlf", ".xliff", ".sdlxliff", ".mxliff", ".mqxliff"], ("xliff",)),
    **dict.fromkeys([".po", ".pot"], ("po",)),
    **dict.fromkeys(
        ".srt .vtt .xls .ods .doc .docx .odt .rtf .jpg "  # noqa: SIM905
        ".jpeg .gif .parquet .arrow .npy .npz .pkl .yaml .yml .zip .tar .tgz .7z .zst".split(),
        (),
    ),
}
"""What a file with each suffix may hold. Any other suffix promises nothing."""


@contextmanager
def open_output(
    path: str, inputs: Sequence[str], content: str, encoding: str = "utf-8"
) -> Iterator[io.TextIOWrapper]:
    """A file is written as NAME.partial and takes its name only once it is whole.

    `content` names the type of file that is to be written, such as 'pharaoh'.
    """
    check_name(path, content)
    name = "standard output" if path == "-" else path
    try:
        with ExitStack() as stack:
            if is_stream(path):
                stream = _open_stream(stack, path, inputs)
            else:
                final, partial = stack.enter_context(claimed(path, inputs))
                stack.enter_context(_finishing(partial, final))
                stream = stack.enter_context(partial.open("wb"))
            if compression := COMPRESSION.get(Path(path).suffix.lower()):
                stream = stack.enter_context(compression(stream, "wb"))
            yield stack.enter_context(as_text(stream, encoding))
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ShiftalignError(f"cannot write {name}: {reason(error)}") from error


def write_all(file: io.TextIOWrapper, pieces: Iterable[str | bytes]) -> None:
    """What a file type's writer yields."""
    for piece in pieces:
        if isinstance(piece, bytes):
            file.buffer.write(piece)
        else:
            file.write(piece)


def echo(text: str) -> None:
    """A line on standard output."""
    with open_output("-", (), "text") as file:
        file.write(text + "\n")


def check_name(path: str, content: str) -> None:
    suffix = plain_suffix(path)
    if content not in _PROMISES.get(suffix, [content]):
        raise ShiftalignError(
            f"the name {path} promises {suffix[1:].upper()}, but the output would be {content}. "
            "Give it another name, or see --help for the formats that there are"
        )


def is_stream(path: str) -> bool:
    """An open descriptor by any name, a pipe or a device. These are written in place."""
    return _descriptor(path) is not None or is_pipe(path) or _descriptor_link(path) is not None


@contextmanager
def claimed(path: str, inputs: Sequence[str]) -> Iterator[tuple[Path, Path]]:
    """Where a file will be, and where it is until it is whole. No other run may write either."""
    if not path or path.endswith(("/", os.sep)) or Path(path).is_dir():
        raise ShiftalignError(f"cannot write {path or repr(path)}: name a file, not a folder")
    final = Path(os.path.realpath(path))
    partial = final.with_name(final.name + ".partial")
    for written in final, partial:
        _check_not_input(written, inputs)
    with locked(partial.with_name(partial.name + ".lock"), path):
        try:
            yield final, partial
        finally:
            with suppress(OSError):
                if not partial.stat().st_size:
                    partial.unlink()


@contextmanager
def locked(lock_path: Path, name: str) -> Iterator[None]:
    """Refuses at once if another run holds the lock. Its file is removed afterwards."""
    from filelock import FileLock, Timeout

    lock_path.parent.stat()  # The lock would make a missing folder.
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(lock_path, timeout=0))
        except Timeout as error:
            raise ShiftalignError(f"another run is writing {name}") from error
        try:
            yield
        finally:
            with suppress(OSError):
                lock_path.unlink()


def replace_file(partial: Path, final: Path) -> None:
    """A file that only its owner could read stays so."""
    with suppress(OSError):
        shutil.copymode(final, partial)
    partial.replace(final)


def compressed(path: str, data: bytes) -> bytes:
    """As the name asks. Such streams can be joined end to end."""
    if not (compression := COMPRESSION.get(Path(path).suffix.lower())):
        return data
    buffer = io.BytesIO()
    with compression(buffer, "wb") as file:
        file.write(data)
    return buffer.getvalue()


@contextmanager
def _finishing(partial: Path, final: Path) -> Iterator[None]:
    yield
    replace_file(partial, final)


def _open_stream(stack: ExitStack, path: str, inputs: Sequence[str]) -> Any:
    descriptor = _descriptor(path)
    _check_not_input(Path(path) if descriptor is None else descriptor, inputs)
    if descriptor == 1:
        if sys.stdout is None:
            raise OSError(errno.EBADF, "it is closed")
        return sys.stdout.buffer
    if descriptor is None:
        return stack.enter_context(Path(path).open("ab"))
    # Opened again by its name, it would have a position of its own, and overwrite other lines.
    return stack.enter_context(os.fdopen(descriptor, "wb", closefd=False))


def _descriptor(path: str) -> int | None:
    """The one of this process that the name stands for, if any."""
    if path == "-":
        return 1
    link = _descriptor_link(path)
    if link and link.parent in (Path("/dev/fd"), Path(os.path.realpath("/proc/self/fd"))):
        return int(link.name)
    return next((number for number in (1, 2) if _same_file(Path(path), number)), None)


def _descriptor_link(path: str) -> Path | None:
    """Such as /proc/7/fd/1, if the name leads there."""
    name = Path(path)
    for _ in range(_MAX_LINKS_FOLLOWED):
        name = Path(os.path.realpath(name.parent)) / name.name
        if name.name.isdecimal() and _DESCRIPTOR_FOLDER.fullmatch(name.parent.as_posix()):
            return name
        if not os.path.islink(name):  # noqa: PTH114  Path's own raises for a name that is too long.
            break
        name = name.parent / name.readlink()
    return None


def _check_not_input(output: Path | int, inputs: Sequence[str]) -> None:
    for given in inputs:
        if _same_file(output, 0 if given == "-" else Path(given)):
            name = "the file on standard input" if given == "-" else given
            raise ShiftalignError(f"{name} is also an input, and would be overwritten")


def _same_file(first: Path | int, second: Path | int) -> bool:
    """Only for ordinary files. Each is a path or a descriptor."""
    try:
        a, b = os.stat(first), os.stat(second)  # noqa: PTH116
    except OSError:
        return False
    return stat.S_ISREG(a.st_mode) and os.path.samestat(a, b)


def follow_umask(folder: Path) -> None:
    """Give each file the access of its folder, since safetensors makes its files private."""
    mode = folder.stat().st_mode & 0o666
    with suppress(OSError):  # Some file systems have no modes.
        for path in filter(Path.is_file, folder.rglob("*")):
            path.chmod(mode)
