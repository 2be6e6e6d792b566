"""Keep things for a second reading, without holding them all in memory."""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import reason

_IN_MEMORY_BYTES = 20_000_000
_CHUNK_ITEMS = 1024


class Scratch:
    """A list that is added to, and then read from its start."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._n_chunks = file, 0
        self._chunk: list[Any] = []

    def add(self, item: Any) -> None:
        self._chunk.append(item)
        if len(self._chunk) == _CHUNK_ITEMS:
            append(self._file, pickle.dumps(self._chunk))
            self._chunk, self._n_chunks = [], self._n_chunks + 1

    def __iter__(self) -> Iterator[Any]:
        self._file.seek(0)
        for _ in range(self._n_chunks):
            yield from pickle.load(self._file)
        yield from self._chunk

    def __len__(self) -> int:
        return self._n_chunks * _CHUNK_ITEMS + len(self._chunk)


def scratch_file() -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES)


def append(file: IO[bytes], data: bytes) -> None:
    """To a `scratch_file`."""
    try:
        file.write(data)
        file.flush()
    except OSError as error:
        raise ShiftalignError(
            f"cannot keep the input in {tempfile.gettempdir()}: {reason(error)}. Set TMPDIR to a "
            "folder with room for it"
        ) from error


@contextmanager
def scratch() -> Iterator[Scratch]:
    with scratch_file() as file:
        yield Scratch(file)
