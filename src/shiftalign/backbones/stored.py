"""Read a converted model's arrays only as they are needed, and check each against its CRC.

Checking a whole multilingual model would take longer than aligning a small file, and most of its
embedding table is never read.
"""

import json
import os
import weakref
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tokenize import TokenError

import numpy as np
from safetensors import SafetensorError, safe_open

from shiftalign.errors import ShiftalignError
from shiftalign.runtime.forking import ForkSafeLock
from shiftalign.runtime.ops import Array

_CHECKSUMS = "checksums.json"
_WEIGHTS = "weights.safetensors"
_ROWS_AT_ONCE = 4096
_REMEMBERED_ROWS = 8192


def seal(folder: Path) -> None:
    """Write the checksums of a folder that has just been converted."""
    small = [path for path in folder.iterdir() if path.name != _WEIGHTS and path.suffix != ".table"]
    with safe_open(folder / _WEIGHTS, "numpy") as file:
        weights = {name: _crc(file.get_tensor(name)) for name in file.offset_keys()}
    checksums = {
        "files": {path.name: zlib.crc32(path.read_bytes()) for path in small},
        "weights": weights,
    }
    text = json.dumps(checksums)
    (folder / _CHECKSUMS).write_text(f"[{zlib.crc32(text.encode())}, {text}]", encoding="utf-8")


def row_checksums(rows: Array) -> Array:
    """[rows], for a table's NAME.rows file."""
    return np.array([zlib.crc32(row) for row in rows], "<u4")


def _crc(array: Array) -> int:
    return zlib.crc32(array.data, zlib.crc32(f"{array.dtype} {array.shape}".encode()))


class ConvertedFolder:
    """Its small files are checked now, and its arrays when they are read."""

    def __init__(self, path: Path, model_name: str) -> None:
        self.path, self.reading = path, partial(_reporting_damage, path, model_name)
        with self.reading():
            own_crc, checksums = json.loads((path / _CHECKSUMS).read_bytes())
            if zlib.crc32(json.dumps(checksums).encode()) != own_crc:
                raise ValueError(f"{_CHECKSUMS} has changed")
            self.names: Collection[str] = checksums["files"].keys()
            """Of the small files."""
            for name, crc in checksums["files"].items():
                if zlib.crc32((path / name).read_bytes()) != crc:
                    raise ValueError(f"{name} has changed")
            self.weights = StoredWeights(self, checksums["weights"])
            sides = [name.removesuffix(".rows") for name in self.names if name.endswith(".rows")]
            self.tables = {side: EmbeddingTable(self, side) for side in sides}

    def close(self) -> None:
        """Windows cannot rename or delete a folder that has an open file."""
        for table in self.tables.values():
            table.close()


@contextmanager
def _reporting_damage(path: Path, model_name: str) -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        ValueError,
        TypeError,
        EOFError,
        SafetensorError,
        TokenError,
        SyntaxError,
    ) as error:
        raise ShiftalignError(
            f"the converted copy of {model_name} is damaged ({error}). Delete {path} and run again"
        ) from error


class StoredWeights(Mapping[str, Array]):
    """A safetensors file, as a mapping."""

    def __init__(self, folder: ConvertedFolder, checksums: Mapping[str, int]) -> None:
        self._path, self._reading, self._checksums = (
            folder.path / _WEIGHTS,
            folder.reading,
            checksums,
        )
        with safe_open(self._path, "numpy") as file:
            if set(file.keys()) != checksums.keys():
                raise ValueError(f"{_WEIGHTS} has changed")

    def __getitem__(self, name: str) -> Array:
        if name not in self._checksums:
            raise KeyError(name)
        # Opened each time, so that the mapped pages do not stay in memory beside the copy.
        with self._reading(), safe_open(self._path, "numpy") as file:
            array = file.get_tensor(name)
            if _crc(array) != self._checksums[name]:
                raise ValueError(f"{_WEIGHTS} has changed")
        return array

    def __contains__(self, name: object) -> bool:
        return name in self._checksums

    def __iter__(self) -> Iterator[str]:
        return iter(self._checksums)

    def __len__(self) -> int:
        return len(self._checksums)


class EmbeddingTable:
    """Rows are read from disk as they are needed, and some thousands are remembered.

    The table is most of a multilingual model. Mapped, it would creep into memory over a corpus.
    """

    def __init__(self, folder: ConvertedFolder, side: str) -> None:
        path, self._reading = folder.path / f"{side}.table", folder.reading
        self._checksums = np.fromfile(path.with_suffix(".rows"), "<u4")
        header = np.load(path, mmap_mode="r")
        self.n_rows, self._width = header.shape
        self._name, self._dtype, self._offset = path.name, header.dtype, header.offset
        if self.n_rows != len(self._checksums) or self._dtype.str not in ("<f2", "<f4"):
            raise ValueError(f"{path.name} has changed")
        self._row_bytes = self._width * self._dtype.itemsize
        self._remembered: dict[int, bytes] = {}
        self._file, self._lock = path.open("rb", buffering=0), ForkSafeLock()
        self.close = weakref.finalize(self, self._file.close)

    def whole(self) -> Array:
        """[rows, width]"""
        rows = np.empty((self.n_rows, self._width), np.float32)
        for start in range(0, self.n_rows, _ROWS_AT_ONCE):
            ids = np.arange(start, min(start + _ROWS_AT_ONCE, self.n_rows))
            with self._reading():
                rows[ids] = self._checked(self._read(start, len(ids)), ids)
        return rows

    def __getitem__(self, ids: Array) -> Array:
        """[ids, width]"""
        with self._reading():
            data = b"".join(map(self._row, ids.tolist()))
        return np.frombuffer(data, self._dtype).reshape(len(ids), self._width).astype(np.float32)

    def _row(self, number: int) -> bytes:
        if (data := self._remembered.get(number)) is None:
            data = self._read(number, 1)
            if zlib.crc32(data) != self._checksums[number]:
                raise ValueError(f"{self._name} has changed")
            if len(self._remembered) >= _REMEMBERED_ROWS:
                self._remembered.clear()
            self._remembered[number] = data
        return data

    def _read(self, first_row: int, n_rows: int) -> bytes:
        start, size = self._offset + first_row * self._row_bytes, n_rows * self._row_bytes
        if hasattr(os, "pread"):  # Forked processes share the file's position, so it is not used.
            return os.pread(self._file.fileno(), size, start)
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)

    def _checked(self, data: bytes, ids: Array) -> Array:
        rows = np.frombuffer(data, self._dtype).reshape(len(ids), self._width)
        if not np.array_equal(row_checksums(rows), self._checksums[ids]):
            raise ValueError(f"{self._name} has changed")
        return rows
