"""Rows in, lines of output out. A shard's lines depend on no other shard but the first."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

from shiftalign.formats.json_lines import Record
from shiftalign.formats.records import LinkRecord, Row
from shiftalign.formats.table import LinkType, file_types
from shiftalign.links.alignment import Alignment
from shiftalign.pipeline.aligner import Aligner, pipeline_of
from shiftalign.pipeline.subwords import SubwordSplitter
from shiftalign.pipeline.windows import WINDOW_PAIRS
from shiftalign.text.words import Sentence

_SHARD_CHARACTERS = 1_000_000


class Line(NamedTuple):
    """One pair's output, with what is to be reported about it."""

    text: str
    error: str | None
    warnings: tuple[str, ...]


DoneShard = tuple[list[Row], list[Line]]


@dataclass(frozen=True)
class AlignJob:
    """All that a process on any machine must know to write the same lines."""

    arguments: Mapping[str, Any]
    """Of `Aligner`."""
    raw: bool
    format_name: str
    """Of a file type that holds links."""
    splitter: SubwordSplitter | None = None


def shards(rows: Iterable[Row], *, one_each: bool = False) -> Iterator[list[Row]]:
    """Each is given as soon as it is full, and where it ends depends only on its own rows."""
    shard, n_characters = [], 0
    for row in rows:
        shard.append(row)
        n_characters += _n_characters(row.source) + _n_characters(row.target)
        if one_each or len(shard) == WINDOW_PAIRS or n_characters >= _SHARD_CHARACTERS:
            yield shard
            shard, n_characters = [], 0
    if shard:
        yield shard


def _n_characters(sentence: Sentence) -> int:
    return len(sentence) if isinstance(sentence, str) else sum(map(len, sentence))


class Worker:
    """Loads the model once, and turns shards of rows into lines of output."""

    def __init__(self, job: AlignJob) -> None:
        pipeline = pipeline_of(Aligner(**job.arguments))
        self._job, self._session = job, pipeline.session()
        self._split = job.splitter.compile() if job.splitter else None
        self._file_type = file_types(LinkType)[job.format_name]
        self.identity = pipeline.identity
        """Workers that share it give the same lines."""

    def prepare(self, rows: Sequence[Row]) -> None:
        """Settle what is chosen on the input, or learned from it."""
        if self._split:
            rows = [self._split(row).row for row in rows]
        self._session.start_with(((row.source, row.target) for row in rows), raw=self._job.raw)

    def align(self, rows: Sequence[Row]) -> list[Line]:
        if self._split is None:
            results = self._results(rows)
            return [self._line(row, result) for row, result in zip(rows, results, strict=True)]
        split_rows = [self._split(row) for row in rows]
        results = self._results([split.row for split in split_rows])
        return [
            self._line(split.row, split.spread(result), result.score)
            for split, result in zip(split_rows, results, strict=True)
        ]

    def map(self, shards: Iterable[list[Row]]) -> Iterator[DoneShard]:
        return ((rows, self.align(rows)) for rows in shards)

    def _results(self, rows: Sequence[Row]) -> Iterator[Alignment]:
        windows = self._session.align(((row.source, row.target) for row in rows), raw=self._job.raw)
        for row, result in zip(rows, chain.from_iterable(windows), strict=True):
            yield replace(result, error=row.error) if row.error else result

    def _line(self, row: Row, result: Alignment, score: float | None = None) -> Line:
        """`score` stands in for the result's own."""
        extra: Record = {}
        if score is not None:
            extra["score"] = round(score, 4)
        if result.source_offsets is not None:
            extra |= {"source_text": row.source, "target_text": row.target}
        if row.id:
            extra["id"] = row.id
        text = "".join(self._file_type.write([LinkRecord.of(result, extra)]))
        return Line(text, result.error, result.warnings)
