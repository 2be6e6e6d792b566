"""Read a converted model's arrays only as they are needed."""

import threading
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from safetensors import safe_open

from shiftalign.runtime.ops import Array


class StoredWeights(Mapping[str, Array]):
    """A safetensors file, as a mapping."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with safe_open(path, "numpy") as file:
            self._names = frozenset(file.keys())

    def __getitem__(self, name: str) -> Array:
        if name not in self._names:
            raise KeyError(name)
        # Opened each time, so that the mapped pages do not stay in memory beside the copy.
        with safe_open(self._path, "numpy") as file:
            return file.get_tensor(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class EmbeddingTable:
    """Rows are read from disk for each batch.

    The table is most of a multilingual model. Mapped, it would creep into memory over a corpus.
    """

    def __init__(self, path: Path) -> None:
        header = np.load(path, mmap_mode="r")
        self.n_rows, self._width = header.shape
        self._dtype, self._offset = header.dtype, header.offset
        self._file = path.open("rb", buffering=0)
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def whole(self) -> Array:
        with self._lock:
            self._file.seek(self._offset)
            rows = np.fromfile(self._file, self._dtype)
        return rows.reshape(self.n_rows, self._width).astype(np.float32, copy=False)

    def __getitem__(self, ids: Array) -> Array:
        distinct, places = np.unique(ids, return_inverse=True)
        rows = np.empty((len(distinct), self._width), self._dtype)
        with self._lock:
            for row, k in zip(rows, distinct.tolist(), strict=True):
                self._file.seek(self._offset + k * row.nbytes)
                self._file.readinto(row.data)
        return rows.astype(np.float32)[places]
