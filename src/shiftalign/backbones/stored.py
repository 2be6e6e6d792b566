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

_CHECKSUMS_FILE = "checksums.json"
_WEIGHTS_FILE = "weights.safetensors"
# These two are judgements that bound memory, and change no result.
_ROWS_AT_ONCE = 4096
_MAX_CACHED_ROWS = 8192


def write_checksums(folder: Path) -> None:
    """Write checksums.json for a folder that has just been converted."""
    small_files = [
        path for path in folder.iterdir() if path.name != _WEIGHTS_FILE and path.suffix != ".table"
    ]
    with safe_open(folder / _WEIGHTS_FILE, "numpy") as file:
        weights = {name: _array_crc(file.get_tensor(name)) for name in file.offset_keys()}
    checksums = {
        "files": {path.name: zlib.crc32(path.read_bytes()) for path in small_files},
        "weights": weights,
    }
    text = json.dumps(checksums)
    (folder / _CHECKSUMS_FILE).write_text(
        f"[{zlib.crc32(text.encode())}, {text}]", encoding="utf-8"
    )


def row_checksums(rows: Array) -> Array:
    """Return the CRC-32 of each row of an embedding table, as its NAME.rows file holds them."""
    return np.array([zlib.crc32(row) for row in rows], "<u4")


def _array_crc(array: Array) -> int:
    """Return the CRC-32 of an array's type, shape and values."""
    return zlib.crc32(array.data, zlib.crc32(f"{array.dtype} {array.shape}".encode()))


class ConvertedFolder:
    """An open converted model. Small files are checked at once, and arrays when they are read."""

    def __init__(self, path: Path, model_name: str) -> None:
        self.path = path
        self.report_damage = partial(_damage_reported, path, model_name)
        with self.report_damage():
            stored_crc, checksums = json.loads((path / _CHECKSUMS_FILE).read_bytes())
            if zlib.crc32(json.dumps(checksums).encode()) != stored_crc:
                raise ValueError(f"{_CHECKSUMS_FILE} has changed")
            self.small_file_names: Collection[str] = checksums["files"].keys()
            """The names of all the files but the weights and the embedding tables."""
            for name, crc in checksums["files"].items():
                if zlib.crc32((path / name).read_bytes()) != crc:
                    raise ValueError(f"{name} has changed")
            self.weights = StoredWeights(self, checksums["weights"])
            sides = [
                name.removesuffix(".rows")
                for name in self.small_file_names
                if name.endswith(".rows")
            ]
            self.tables = {side: EmbeddingTable(self, side) for side in sides}

    def close(self) -> None:
        """Close the embedding tables, since Windows cannot move a folder that has an open file."""
        for table in self.tables.values():
            table.close()


@contextmanager
def _damage_reported(path: Path, model_name: str) -> Iterator[None]:
    """Turn any failure to read a converted folder into an error that says to delete it."""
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
    """A converted model's weights by name. Each is read from disk and checked on every access."""

    def __init__(self, folder: ConvertedFolder, checksums: Mapping[str, int]) -> None:
        self._path, self._checksums = folder.path / _WEIGHTS_FILE, checksums
        self._report_damage = folder.report_damage
        with safe_open(self._path, "numpy") as file:
            if set(file.keys()) != checksums.keys():
                raise ValueError(f"{_WEIGHTS_FILE} has changed")

    def __getitem__(self, name: str) -> Array:
        if name not in self._checksums:
            raise KeyError(name)
        # The file is opened each time, so that its mapped pages do not stay in memory.
        with self._report_damage(), safe_open(self._path, "numpy") as file:
            array = file.get_tensor(name)
            if _array_crc(array) != self._checksums[name]:
                raise ValueError(f"{_WEIGHTS_FILE} has changed")
        return array

    def __contains__(self, name: object) -> bool:
        return name in self._checksums

    def __iter__(self) -> Iterator[str]:
        return iter(self._checksums)

    def __len__(self) -> int:
        return len(self._checksums)


class EmbeddingTable:
    """An embedding table whose rows are read from disk on demand, with some thousands cached.

    The table is most of a multilingual model. If it were memory-mapped, a long corpus would
    gradually pull all of it into memory.
    """

    def __init__(self, folder: ConvertedFolder, side: str) -> None:
        path, self._report_damage = folder.path / f"{side}.table", folder.report_damage
        self._checksums = np.fromfile(path.with_suffix(".rows"), "<u4")
        header = np.load(path, mmap_mode="r")
        self.n_rows, self._width = header.shape
        self._name, self._dtype, self._offset = path.name, header.dtype, header.offset
        if self.n_rows != len(self._checksums) or self._dtype.str not in ("<f2", "<f4"):
            raise ValueError(f"{path.name} has changed")
        self._row_bytes = self._width * self._dtype.itemsize
        self._cached_rows: dict[int, bytes] = {}
        self._file, self._lock = path.open("rb", buffering=0), ForkSafeLock()
        self.close = weakref.finalize(self, self._file.close)

    def whole(self) -> Array:
        """Read the entire table, as float32 [rows, width]."""
        rows = np.empty((self.n_rows, self._width), np.float32)
        for start in range(0, self.n_rows, _ROWS_AT_ONCE):
            ids = np.arange(start, min(start + _ROWS_AT_ONCE, self.n_rows))
            with self._report_damage():
                rows[ids] = self._parse_checked_rows(self._read_rows(start, len(ids)), ids)
        return rows

    def __getitem__(self, ids: Array) -> Array:
        """Return the embeddings of subword ids, as float32 [ids, width]."""
        with self._report_damage():
            data = bytearray().join(map(self._row_data, ids.tolist()))
        return np.frombuffer(data, np.float32).reshape(len(ids), self._width)

    def _row_data(self, number: int) -> bytes:
        """Return one row's float32 bytes from the cache, or else read it and check its CRC."""
        if (data := self._cached_rows.get(number)) is None:
            data = self._read_rows(number, 1)
            if zlib.crc32(data) != self._checksums[number]:
                raise ValueError(f"{self._name} has changed")
            if len(self._cached_rows) >= _MAX_CACHED_ROWS:
                self._cached_rows.clear()
            data = np.frombuffer(data, self._dtype).astype(np.float32).tobytes()
            self._cached_rows[number] = data
        return data

    def _read_rows(self, first_row: int, n_rows: int) -> bytes:
        """Read the bytes of consecutive rows from the file, safely across threads and forks."""
        start, size = self._offset + first_row * self._row_bytes, n_rows * self._row_bytes
        if hasattr(os, "pread"):  # Forked processes share the file's position, so it is not used.
            return os.pread(self._file.fileno(), size, start)
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)

    def _parse_checked_rows(self, data: bytes, ids: Array) -> Array:
        """Turn the bytes of the rows `ids` into an array, and raise ValueError if a CRC differs."""
        rows = np.frombuffer(data, self._dtype).reshape(len(ids), self._width)
        if not np.array_equal(row_checksums(rows), self._checksums[ids]):
            raise ValueError(f"{self._name} has changed")
        return rows
