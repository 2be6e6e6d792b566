"""Keep rows for a method that must read them twice."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from shiftalign.formats.records import Row
from shiftalign.formats.scratch import Scratch, scratch


class Spool:
    """A pipe can be read only once, and a file might change between two readings."""

    def __init__(self, kept: Scratch, whole: bool) -> None:
        self._kept, self._whole = kept, whole

    @property
    def n_rows(self) -> int:
        return len(self._kept)

    def record(self, rows: Iterable[Row]) -> Iterator[Row]:
        add = self._kept.add
        for row in rows:
            add(row if self._whole else (row.source, row.target, row.error, row.id, row.line))
            yield row

    def replay(self) -> Iterator[Row]:
        if self._whole:
            return iter(self._kept)
        return (
            Row(source, target, error, name, line=line)
            for source, target, error, name, line in self._kept
        )


@contextmanager
def spooled(*, whole: bool = False) -> Iterator[Spool]:
    """Unless it is `whole`, a row comes back with only what aligning needs."""
    with scratch() as kept:
        yield Spool(kept, whole)
