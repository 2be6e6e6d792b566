"""Keep rows for a second reading, without holding them all in memory."""

import marshal
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import reason
from shiftalign.formats.records import Row

_IN_MEMORY_BYTES = 50_000_000
_CHUNK_ROWS = 1024


class Spool:
    """A pipe can be read only once, and a file might change between two readings."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._sizes: list[int] = []
        self.n_rows = 0

    def record(self, rows: Iterable[Row]) -> Iterator[Row]:
        rows = iter(rows)
        while chunk := list(islice(rows, _CHUNK_ROWS)):
            data = marshal.dumps([(k.source, k.target, k.error, k.id, k.line) for k in chunk])
            try:
                self._sizes.append(self._file.write(data))
                self._file.flush()
            except OSError as error:
                raise ShiftalignError(
                    f"cannot keep the input in {tempfile.gettempdir()}: {reason(error)}. Set "
                    "TMPDIR to a folder with room for it"
                ) from error
            self.n_rows += len(chunk)
            yield from chunk

    def replay(self) -> Iterator[Row]:
        """With only what aligning needs of each."""
        self._file.seek(0)
        for size in self._sizes:
            for source, target, error, row_id, line in marshal.loads(self._file.read(size)):
                yield Row(source, target, error, row_id, line=line)


@contextmanager
def spooled() -> Iterator[Spool]:
    with tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES) as file:
        yield Spool(file)
