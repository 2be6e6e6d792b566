"""Write output files. A file appears only when it is whole, and never in place of an input.

All output passes through here, so that a failed write ends alike in every command.
"""

import io
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.compression import COMPRESSION
from shiftalign.formats.output_names import check_name as check_name
from shiftalign.formats.overwriting import overwrite_all
from shiftalign.formats.scratch import scratch_file
from shiftalign.formats.streams import check_not_input, is_stream as is_stream, open_stream
from shiftalign.formats.unwritable import Replacements, counting_in, writable
from shiftalign.formats.write_errors import write_fully, writing_to, writing_to_temporary_folder


class _CheckedWriter(io.RawIOBase):
    """A binary file whose every write is either whole, or an error that names the output.

    Args:
        file: The file that takes the bytes.
        guard: It returns the context that turns the system's error into a `WriteError`.
    """

    def __init__(self, file: IO[bytes], guard: Callable[[], AbstractContextManager[None]]) -> None:
        self._file, self._guard = file, guard

    def writable(self) -> bool:
        """Return True, since the file is open for writing."""
        return True

    def isatty(self) -> bool:
        """Return True if the bytes go to a terminal."""
        return self._file.isatty()

    def write(self, data: Any) -> int:
        """Write all the bytes, and return their number."""
        with self._guard():
            write_fully(self._file, data)
            self._file.flush()
        return memoryview(data).nbytes


class OutputFile(io.TextIOWrapper):
    """An open output, which takes text as UTF-8. Bytes may be written to its `buffer`."""

    def __init__(self, file: Any) -> None:
        super().__init__(file, "utf-8", newline="\n", write_through=True)
        self.replacements = Replacements()
        """The characters that could not be written as they were."""

    def write(self, text: str) -> int:
        """Write text, with U+FFFD in place of any undecodable byte or lone surrogate."""
        if not text.isascii():
            with counting_in(self.replacements):
                text = writable(text)
        return super().write(text)


class OutputGroup:
    """The outputs of one run. No file replaces an earlier one until all of them are whole.

    Args:
        open_files: It closes the outputs, once everything has been written.
        until_done: It holds locks and temporary files, until the outputs have been put in place.
        in_place: Whether a file that already exists is overwritten, and not replaced by another.
    """

    def __init__(self, open_files: ExitStack, until_done: ExitStack, *, in_place: bool) -> None:
        self._open_files, self._until_done, self._in_place = open_files, until_done, in_place
        self._destinations: set[str] = set()
        self._renames: list[tuple[str, Path, Path]] = []  # Each has a name, and paths from and to.
        self._overwrites: list[tuple[str, IO[bytes]]] = []  # Each has a path, and its new content.

    def open(self, path: str, inputs: Sequence[str], content: str) -> OutputFile:
        """Open one more output, which is closed with the group. See `open_output`."""
        check_name(path, content)
        name = "standard output" if path == "-" else path
        destination = path if path == "-" else os.path.realpath(path)
        if destination in self._destinations and destination != os.devnull:
            raise ShiftalignError(f"two outputs would go to {name}")
        self._destinations.add(destination)
        with writing_to(name):
            writer = self._open_destination(path, name, inputs)
        enter = self._open_files.enter_context
        binary = enter(_closing(io.BufferedWriter(writer)))
        if compression := COMPRESSION.get(Path(path).suffix.lower()):
            binary = enter(_closing(compression(binary, "wb")))
        file: OutputFile = enter(_closing(OutputFile(binary)))
        self._open_files.callback(file.replacements.warn, name)
        enter(counting_in(file.replacements))
        return file

    def put_in_place(self) -> None:
        """Give each output its finished content. `output_group` calls this at its end."""
        overwrite_all(self._overwrites)
        for name, partial, final in self._renames:
            with writing_to(name):
                replace_file(partial, final)

    def _open_destination(self, path: str, name: str, inputs: Sequence[str]) -> _CheckedWriter:
        """Open where an output's bytes go: a stream, a temporary file, or PATH.partial."""
        if is_stream(path):
            file = self._open_files.enter_context(open_stream(path, inputs))
        elif self._in_place and Path(path).is_file():
            check_not_input(Path(path), inputs)
            Path(path).open("r+b").close()  # A read-only file is thus refused before the work.
            file = self._until_done.enter_context(scratch_file())
            self._overwrites.append((path, file))
            return _CheckedWriter(file, writing_to_temporary_folder)
        else:
            final, partial = self._until_done.enter_context(claim_output(path, inputs))
            file = self._open_files.enter_context(_open_partial(partial, name))
            self._renames.append((name, partial, final))
        return _CheckedWriter(file, lambda: writing_to(name))


@contextmanager
def output_group(*, in_place: bool = False) -> Iterator[OutputGroup]:
    """Provide a group to open outputs in. If the block or any write fails, none is put in place.

    With `in_place`, a file that exists is overwritten at the end, so that a program which holds it
    open reads the new content. Otherwise a new file takes its name, which a crash cannot tear.
    """
    with ExitStack() as until_done:
        with ExitStack() as open_files:
            group = OutputGroup(open_files, until_done, in_place=in_place)
            yield group
        group.put_in_place()


@contextmanager
def open_output(path: str, inputs: Sequence[str], content: str) -> Iterator[OutputFile]:
    """Open an output to write text. A file is NAME.partial until the block ends without an error.

    Args:
        path: The file, or '-' for standard output. A suffix such as .gz compresses it.
        inputs: The paths that this run reads, which are refused as the output.
        content: The format to be written, such as 'pharaoh'. The name must not promise another.
    """
    with output_group() as group:
        yield group.open(path, inputs, content)


def write_all(file: OutputFile, chunks: Iterable[str | bytes]) -> None:
    """Write the chunks of text or bytes that a file type's writer yields."""
    with counting_in(file.replacements):
        for chunk in chunks:
            if isinstance(chunk, bytes):
                file.buffer.write(chunk)
            else:
                file.write(chunk)


def refuse_terminal(file: OutputFile, content: str) -> None:
    """Raise an error if an output in a binary format, such as 'parquet', is a terminal."""
    if file.isatty():
        raise ShiftalignError(
            f"the output is {content}, which a terminal cannot show. Name a file as `output`"
        )


def echo(text: str) -> None:
    """Write one line to standard output, in UTF-8."""
    with open_output("-", (), "text") as file:
        file.write(text + "\n")


@contextmanager
def claim_output(path: str, inputs: Sequence[str]) -> Iterator[tuple[Path, Path]]:
    """Lock an output against other runs, and check that it is none of the inputs.

    Yields:
        The output's final path, and the path to write until it is whole.
    """
    if not path or path.endswith(("/", os.sep)) or Path(path).is_dir():
        raise ShiftalignError(f"cannot write {path or repr(path)}: name a file, not a folder")
    final = Path(os.path.realpath(path))
    partial = final.with_name(final.name + ".partial")
    for written in final, partial:
        check_not_input(written, inputs)
    with locked(partial.with_name(partial.name + ".lock"), path):
        try:
            yield final, partial
        finally:
            with suppress(OSError):
                if not partial.stat().st_size:
                    partial.unlink()


@contextmanager
def locked(lock_path: Path, name: str) -> Iterator[None]:
    """Hold a lock file, and remove it afterwards. Fail at once if another run is writing `name`."""
    from filelock import FileLock, Timeout

    lock_path.parent.stat()  # Fail if the folder is missing, as the lock would create it.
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
    """Move a finished file to its final path, with the permissions of any file that it replaces."""
    with suppress(OSError):
        shutil.copymode(final, partial)
    partial.replace(final)


def compressed(path: str, data: bytes) -> bytes:
    """Compress bytes as the path's suffix asks, if it does. Results can be joined end to end."""
    if not (compression := COMPRESSION.get(Path(path).suffix.lower())):
        return data
    buffer = io.BytesIO()
    with compression(buffer, "wb") as file:
        file.write(data)
    return buffer.getvalue()


@contextmanager
def _open_partial(path: Path, output_name: str) -> Iterator[IO[bytes]]:
    """Open an unfinished file with no buffer, and at the end make sure that it is on the disk."""
    with _closing(path.open("wb", buffering=0)) as file:
        yield file
        with writing_to(output_name):  # A network disk may say only now that it is full.
            os.fsync(file)
            file.close()


@contextmanager
def _closing(file: Any) -> Iterator[Any]:
    """Close a file after the block. If the block fails, a failure to close does not hide why."""
    try:
        yield file
    except BaseException:
        with suppress(OSError, ShiftalignError):
            file.close()
        raise
    file.close()


def follow_umask(folder: Path) -> None:
    """Give each file in a folder the folder's permissions, as safetensors makes files private."""
    mode = folder.stat().st_mode & 0o666
    with suppress(OSError):  # Some file systems have no modes.
        for path in filter(Path.is_file, folder.rglob("*")):
            path.chmod(mode)
