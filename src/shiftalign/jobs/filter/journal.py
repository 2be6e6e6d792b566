"""The verdicts so far, from which a run that was killed writes its outputs again."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from shiftalign.formats.records import Row
from shiftalign.jobs.filter.judging import verdict_of
from shiftalign.jobs.filter.sorting import Sorter
from shiftalign.pipeline.resuming import Output, resumable

SUFFIX = ".verdicts"


@contextmanager
def open_journal(
    kept: str, inputs: Sequence[str], settings: Mapping[str, Any], *, resume: bool
) -> Iterator[Output]:
    """It lies beside the kept pairs, and is gone once they are whole."""
    name = kept + SUFFIX
    with resumable(name, inputs, (), {**settings, "format": "verdicts"}, resume=resume) as journal:
        yield journal
    Path(name).unlink()


def replay(journal: Output, rows: Iterator[Row], identity: Sequence[str], sorter: Sorter) -> None:
    """Reads past the rows that are done, and sorts them as before."""

    def sorted_again() -> Iterator[Row]:
        with journal.partial.open(encoding="utf-8") as lines:
            for line, row in zip(islice(lines, journal.done.n_rows), rows, strict=False):
                sorter.add(row, verdict_of(line))
                yield row

    journal.begin(sorted_again(), identity)
