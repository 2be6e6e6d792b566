"""Write a line of links for each row of a bitext. This is the body of `Aligner.align_file`."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from shiftalign.errors import REWORDING, ShiftalignError
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.json_lines import Record
from shiftalign.formats.kept_fields import fields_beside_links, warn_of_new_names_in
from shiftalign.formats.outputs import is_stream
from shiftalign.formats.records import LinkRecord, Row
from shiftalign.formats.table import LinkType, PairType, file_types, type_of_file
from shiftalign.links.alignment import Alignment, Line
from shiftalign.pipeline.bitexts import FileProgress, count_rows, start_reading
from shiftalign.pipeline.parquet_output import PARQUET, journal_line, parquet_output
from shiftalign.pipeline.pipeline import Session
from shiftalign.pipeline.resuming import ResumableOutput, StreamOutput, resumable, streamed
from shiftalign.pipeline.runs import check_ray, resume_settings, start_run
from shiftalign.pipeline.spec import AlignerSpec, PipelineSource
from shiftalign.pipeline.subwords import SubwordSplitter
from shiftalign.pipeline.workers import FinishedShard, ShardTask
from shiftalign.reporting import LineReport
from shiftalign.text.words import Sentence

_DIGEST_CHARACTERS = 16  # Checkpoints store this much of the hash of a SentencePiece model.


class AlignSummary(NamedTuple):
    """Counts the pairs of a file that was aligned, with those of any run that it resumed."""

    n_pairs: int
    """The number of pairs in the input, which is also the number of lines in the output."""
    n_failed: int
    """The number of pairs that could not be aligned, and so have no links."""
    n_doubtful: int
    """The number of pairs that were aligned with a warning."""


@dataclass(frozen=True, kw_only=True)
class AlignRequest:
    """Holds the arguments of `Aligner.align_file`, with the input opened and paths as strings."""

    bitext: Bitext
    output: str
    format: str | None
    strict: bool
    line_buffered: bool
    resume: bool
    ray: str | None
    workers: int | None
    spm: Sequence[str]
    pieces: bool


def write_links(
    aligner: PipelineSource, request: AlignRequest, progress: FileProgress | None
) -> AlignSummary:
    """Check the request and the start of the input, then align every row and write its links."""
    _check_request(aligner.spec, request)
    format_name = _choose_format(request)
    bitext = replace(request.bitext, keeps_records=_repeats_fields(format_name, request.bitext))
    splitter = SubwordSplitter.read(request.spm) if request.spm or request.pieces else None
    task = _LinkTask(bitext.raw, format_name, splitter, REWORDING.get(), bitext.keeps_records)
    total = count_rows(bitext, needs_total=progress is not None)
    rows = start_reading(bitext)
    if format_name == "jsonl":
        rows = warn_of_new_names_in(rows)
    report = LineReport(bitext.name, "aligned", strict=request.strict, unit=bitext.unit)
    with (
        _open_output(aligner.spec, request, task) as output,
        start_run(
            aligner,
            task,
            rows,
            ray=request.ray,
            workers=request.workers,
            line_buffered=request.line_buffered,
            whole_rows=bitext.keeps_records,
            progress=progress,
        ) as run,
    ):
        run = replace(run, rows=output.choose_run(run.rows, run.identity))
        report.resume_from(*output.begin(run.rows))
        total = run.n_rows or total
        if progress:
            progress("Aligning", report.n_lines, total)
        for shard in run.finished_shards():
            _write_shard(shard, output, report)
            if progress:
                progress("Aligning", report.n_lines, total)
        report.close()
    return AlignSummary(report.n_lines, report.n_failed, report.n_doubtful)


@dataclass(frozen=True)
class _LinkTask(ShardTask):
    """Turns each row into a line of links."""

    raw: bool
    format_name: str
    splitter: SubwordSplitter | None
    """It is set if the links are to be between SentencePiece pieces, and not between words."""
    reword: Callable[[str], str]
    """It rewords a message for the user. Other threads and processes do not share `REWORDING`."""
    repeats_fields: bool = False
    """Whether a line also holds the fields of its row."""

    def sentence_pairs(self, rows: Iterable[Row]) -> Iterator[tuple[Sentence, Sentence]]:
        """Yield the source and target of each row, with any pieces joined into words."""
        if splitter := self.splitter:
            rows = (splitter.split_row(row).text_row for row in rows)
        return super().sentence_pairs(rows)

    def lines(self, session: Session, rows: Sequence[Row]) -> list[Line]:
        """Align the rows, and return a line of links for each."""
        if self.splitter:
            return self._subword_lines(session, rows, self.splitter)
        if self.format_name == "pharaoh" and not self.raw:
            lines = session.pharaoh([(row.source, row.target) for row in rows])
            if lines is not None:
                return [
                    line._replace(error=row.error) if row.error else line
                    for row, line in zip(rows, lines, strict=True)
                ]
        alignments = self._align_rows(session, rows)
        return [self._line(row, result) for row, result in zip(rows, alignments, strict=True)]

    def _subword_lines(
        self, session: Session, rows: Sequence[Row], splitter: SubwordSplitter
    ) -> list[Line]:
        """Align the rows' words, and return lines of links between those words' pieces."""
        split_rows = [splitter.split_row(row) for row in rows]
        alignments = self._align_rows(session, [split.text_row for split in split_rows])
        return [
            self._line(split.text_row, split.link_pieces(of_words), of_words.score)
            for split, of_words in zip(split_rows, alignments, strict=True)
        ]

    def _align_rows(self, session: Session, rows: Sequence[Row]) -> Iterator[Alignment]:
        """Yield each row's alignment, which takes over the row's error if it has one."""
        windows = session.align(((row.source, row.target) for row in rows), raw=self.raw)
        for row, alignment in zip(rows, chain.from_iterable(windows), strict=True):
            yield replace(alignment, error=row.error) if row.error else alignment

    def _line(self, row: Row, alignment: Alignment, score: float | None = None) -> Line:
        """Format a row's alignment as a line. `score`, if given, replaces the alignment's score."""
        if alignment.error or alignment.warnings:
            error = alignment.error and self.reword(alignment.error)
            warnings = tuple(map(self.reword, alignment.warnings))
            alignment = replace(alignment, error=error, warnings=warnings)
        if self.format_name == PARQUET:
            text = journal_line(alignment, score, row if self.repeats_fields else None)
            return Line(text, alignment.error, alignment.warnings)
        extra_fields: Record = {}
        if score is not None:
            extra_fields["score"] = round(score, 4)
        if alignment.source_offsets is not None:
            extra_fields |= {"source_text": row.source, "target_text": row.target}
        if row.id:
            extra_fields["id"] = row.id
        if row.record:
            extra_fields |= fields_beside_links(row)
        text = "".join(self._file_type.write([LinkRecord.of(alignment, extra_fields)]))
        return Line(text, alignment.error, alignment.warnings)

    @cached_property
    def _file_type(self) -> LinkType:
        """Return the row of the table of file types that writes this format."""
        return file_types(LinkType)[self.format_name]


def _check_request(spec: AlignerSpec, request: AlignRequest) -> None:
    """Raise an error if the arguments contradict each other."""
    check_ray(spec, request.ray, request.workers)
    if request.resume and is_stream(request.output):
        raise ShiftalignError("`resume` needs a file to go on with, as `output`")
    if request.line_buffered and _choose_format(request) == PARQUET:
        raise ShiftalignError(
            "`line_buffered` does not go with Parquet, which is written at the end"
        )
    if request.ray and request.line_buffered:
        raise ShiftalignError("`line_buffered` does not go with `ray`")
    method = spec.settings.method
    if request.line_buffered and method and method.links_itself and spec.learns_from_input:
        raise ShiftalignError(
            f"{method.as_argument} reads all its input first. For `line_buffered`, give as "
            "`model` a folder from 'train'"
        )
    if request.spm and request.pieces:
        raise ShiftalignError("give `spm` for text, or `pieces` for pieces, not both")


def _choose_format(request: AlignRequest) -> str:
    """Return the name of the output's format: the caller's, or else one that suits the request."""
    if request.format is not None:
        names = [name for name, row in file_types(LinkType).items() if row.has_line_per_pair]
        names.append(PARQUET)
        if request.format not in names:
            raise ShiftalignError(f"`format` is one of {', '.join(names)}; not {request.format!r}")
        return request.format
    if type_of_file(PairType, request.output).name == PARQUET:
        return PARQUET
    if request.bitext.raw and not (request.spm or request.pieces):
        return "jsonl"  # The links of raw text mean nothing without the words that were found.
    return type_of_file(LinkType, request.output).name


def _repeats_fields(format_name: str, bitext: Bitext) -> bool:
    """Return True if each line holds its row's fields. Parquet takes a table's from the table."""
    return not bitext.is_columnar if format_name == PARQUET else format_name == "jsonl"


def _open_output(
    spec: AlignerSpec, request: AlignRequest, task: _LinkTask
) -> AbstractContextManager[ResumableOutput | StreamOutput]:
    """Open the output: as a stream, or as a file with a checkpoint of these arguments."""
    paths = request.bitext.paths
    if is_stream(request.output) and task.format_name != PARQUET:
        return streamed(request.output, [*paths, *request.spm], task.format_name)
    spm_models = task.splitter.models if task.splitter else ()
    spm_digests = [hashlib.sha256(model).hexdigest()[:_DIGEST_CHARACTERS] for model in spm_models]
    settings = resume_settings(spec, request.bitext) | {
        "format": task.format_name,
        "line_buffered": request.line_buffered,
        "pieces": request.pieces,
        "spm": " and ".join(spm_digests) or None,
    }
    if task.format_name == PARQUET:
        return parquet_output(
            request.output, request.bitext, request.spm, settings, resume=request.resume
        )
    return resumable(request.output, paths, request.spm, settings, resume=request.resume)


def _write_shard(
    shard: FinishedShard, output: ResumableOutput | StreamOutput, report: LineReport
) -> None:
    """Report a shard's bad lines, and write it. A strict run writes those before the first."""
    texts = []
    try:
        for row, line in zip(shard.rows, shard.lines, strict=True):
            if row.headings:
                report.count_header(row.line or 1)
            else:
                report.check(row.line, line.error, line.warnings)
            texts.append(line.text)
    except ShiftalignError:
        output.write("".join(texts))
        raise
    output.commit(shard.rows, "".join(texts), report.n_failed, report.n_doubtful)
