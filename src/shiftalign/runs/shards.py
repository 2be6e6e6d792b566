"""Rows in, lines of output out. A shard's lines depend on no other shard but the first."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from shiftalign.aligner import Aligner
from shiftalign.formats.bitext import Row
from shiftalign.formats.jsonl import as_line
from shiftalign.links.alignment import Alignment
from shiftalign.pipeline import WINDOW_PAIRS
from shiftalign.records import alignment_record
from shiftalign.runs.subwords import Cutting

_SHARD_CHARACTERS = 1_000_000


class Line(NamedTuple):
    text: str
    error: str | None
    warnings: tuple[str, ...]


Done = tuple[list[Row], list[Line]]


@dataclass(frozen=True)
class Job:
    """All that a process on any machine must know to write the same lines."""

    arguments: Mapping[str, Any]
    """Of `Aligner`."""
    raw: bool
    as_json: bool
    cutting: Cutting | None = None


def shards(rows: Iterable[Row], *, one_each: bool = False) -> Iterator[list[Row]]:
    """Each is given as soon as it is full, and where it ends depends only on its own rows."""
    shard, n_characters = [], 0
    for row in rows:
        shard.append(row)
        n_characters += sum(len(k) if isinstance(k, str) else sum(map(len, k)) for k in row[:2])
        if one_each or len(shard) == WINDOW_PAIRS or n_characters >= _SHARD_CHARACTERS:
            yield shard
            shard, n_characters = [], 0
    if shard:
        yield shard


class Worker:
    def __init__(self, job: Job) -> None:
        self._job, self._aligner = job, Aligner(**job.arguments)
        self._cut = job.cutting.cutter() if job.cutting else None

    @property
    def identity(self) -> list[str]:
        """The weights and arithmetic. Workers that share it give the same lines."""
        return self._aligner._identity

    def prepare(self, rows: Sequence[Row]) -> None:
        """Settle what is chosen on the input, or learned from it."""
        if self._cut:
            rows = [self._cut(row).row for row in rows]
        self._stream = self._aligner._prepared([row[:2] for row in rows], raw=self._job.raw)

    def align(self, rows: Sequence[Row]) -> list[Line]:
        if self._cut is None:
            return [self._line(*both) for both in zip(rows, self._results(rows), strict=True)]
        cuts = list(map(self._cut, rows))
        results = self._results([cut.row for cut in cuts])
        return [
            self._line(cut.row, cut.spread(result), result.score)
            for cut, result in zip(cuts, results, strict=True)
        ]

    def map(self, many: Iterable[list[Row]]) -> Iterator[Done]:
        return ((rows, self.align(rows)) for rows in many)

    def _results(self, rows: Sequence[Row]) -> Iterator[Alignment]:
        for row, result in zip(rows, self._stream(row[:2] for row in rows), strict=True):
            yield replace(result, error=row.error) if row.error else result

    def _line(self, row: Row, result: Alignment, score: float | None = None) -> Line:
        if not self._job.as_json:
            return Line(str(result), result.error, result.warnings)
        record = alignment_record(result)
        if score is not None:
            record["score"] = round(score, 4)
        if result.source_offsets is not None:
            record |= {"source_text": row.source, "target_text": row.target}
        record |= {"id": row.id} if row.id else {}
        return Line(as_line(record), result.error, result.warnings)
