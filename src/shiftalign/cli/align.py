"""`shiftalign align`"""

import hashlib
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from shiftalign.cli import options
from shiftalign.cli.aligning import (
    check_job_on_ray,
    prepared,
    rows_of,
    shared_settings,
    start_worker,
    take_bitext,
)
from shiftalign.cli.reporting import is_watched
from shiftalign.errors import ShiftalignError
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.outputs import is_stream
from shiftalign.formats.table import LinkType, PairType, file_types, type_of_file
from shiftalign.methods.settings import parse_method
from shiftalign.pipeline.resuming import Output, Stream, resumable, streamed
from shiftalign.pipeline.subwords import SubwordSplitter
from shiftalign.reporting import LineReport, progress_bar

if TYPE_CHECKING:
    from shiftalign.pipeline.shards import AlignJob, DoneShard


@click.command(epilog=f"Types of INPUT: {', '.join(file_types(PairType))}.")
@options.bitext
@options.raw
@options.output
@click.option(
    "--format",
    "format_name",
    type=click.Choice(
        [name for name, row in file_types(LinkType).items() if row.has_line_per_pair]
    ),
    help="[pharaoh; jsonl for raw text or OUT.jsonl]",
)
@click.option("--strict", is_flag=True, help="Stop at a line that cannot be aligned.")
@options.line_buffered
@click.option("--resume", is_flag=True, help="Go on with an OUT that was left unfinished.")
@options.ray
@click.option(
    "--spm",
    multiple=True,
    metavar="FILE",
    help="Link the pieces of this SentencePiece model; twice for the two sides.",
)
@click.option("--pieces", is_flag=True, help="The text is in SentencePiece pieces: link those.")
@options.aligner
def align(
    output: str,
    format_name: str | None,
    strict: bool,
    line_buffered: bool,
    resume: bool,
    address: str | None,
    workers: int | None,
    spm: tuple[str, ...],
    pieces: bool,
    **flags: Any,
) -> None:
    """Align each sentence with its translation: one line of links for each line in.

    INPUT holds 'source ||| target', has the suffix of another type below, or is '-' for standard
    input. With TARGET, they are two parallel files. Without --raw, words are what lies between
    spaces.
    """
    from shiftalign.methods.loading import learns_from_input
    from shiftalign.pipeline.shards import AlignJob, shards

    method = parse_method(flags["method"])
    whole = learns_from_input(method, flags["model"])
    check_job_on_ray(address, workers, flags)
    if resume and is_stream(output):
        raise ShiftalignError("--resume needs a file to go on with, as -o OUT")
    if address and line_buffered:
        raise ShiftalignError("--line-buffered does not go with --ray")
    if whole and line_buffered and method and method.links_itself:
        raise ShiftalignError(
            f"--method {method.name} reads all its input first. For --line-buffered, give as "
            "--model a folder from 'train'"
        )
    if spm and pieces:
        raise ShiftalignError("give --spm for text, or --pieces for pieces, not both")
    bitext, shown = take_bitext(flags, line_buffered=line_buffered), is_watched(output)
    splitter = SubwordSplitter.read(spm) if spm or pieces else None
    if format_name is None:  # Raw text's links mean nothing without its words.
        format_name = (
            "jsonl" if bitext.raw and not splitter else type_of_file(LinkType, output).name
        )
    arguments = {**flags, "model": list(flags["model"])}
    job = AlignJob(arguments, bitext.raw, format_name, splitter)
    total = bitext.count() if shown or bitext.target_path or bitext.is_memory else None
    rows = rows_of(bitext)
    report = LineReport(bitext.name, "aligned", strict=strict, unit=bitext.unit)
    with ExitStack() as stack:
        settings = _settings(job, bitext, line_buffered)
        file: Output | Stream = (
            stack.enter_context(streamed(output, [*bitext.paths, *spm], format_name))
            if is_stream(output)
            else stack.enter_context(resumable(output, bitext.paths, spm, settings, resume=resume))
        )
        worker = start_worker(stack, job, address, workers)
        rest, shard_rows, n_rows = prepared(
            stack, worker, job, rows, shown=shown, line_buffered=line_buffered
        )
        report.go_on(*file.begin(rest, worker.identity))
        with progress_bar("Aligning", shown=shown) as show:
            remaining = shards(rest, shard_rows)
            for done in worker.map(remaining, read_ahead=not line_buffered):
                _write(done, file, report)
                show(report.n_lines, n_rows or total)
        report.close()


def _settings(job: "AlignJob", bitext: Bitext, line_buffered: bool) -> dict[str, Any]:
    """All that a resumed run must share, by flag."""
    models = job.splitter.models if job.splitter else ()
    return shared_settings(job, bitext) | {
        "format": job.format_name,
        "line_buffered": line_buffered,
        "pieces": bool(job.splitter and not models),
        "spm": " and ".join(hashlib.sha256(model).hexdigest()[:16] for model in models) or None,
    }


def _write(done: "DoneShard", file: Output | Stream, report: LineReport) -> None:
    (rows, lines), texts = done, []
    try:
        for row, line in zip(rows, lines, strict=True):
            report.check(row.line, line.error, line.warnings)
            texts.append(line.text)
    except ShiftalignError:
        file.write("".join(texts))
        raise
    file.commit(rows, "".join(texts), report.n_failed, report.n_doubtful)
