"""`shiftalign align`"""

import gc
import hashlib
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from shiftalign.cli import options
from shiftalign.cli.aligning import check_ray_flags, rows_of, take_bitext
from shiftalign.cli.reporting import is_watched
from shiftalign.errors import ShiftalignError
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.outputs import is_stream
from shiftalign.formats.records import Row
from shiftalign.formats.table import LinkType, PairType, file_types, type_of_file
from shiftalign.methods.settings import parse_method
from shiftalign.pipeline.resuming import Output, Stream, resumable, streamed
from shiftalign.pipeline.subwords import SubwordSplitter
from shiftalign.reporting import LineReport, progress_bar

if TYPE_CHECKING:
    from shiftalign.pipeline.ray_actors import RayWorkers
    from shiftalign.pipeline.shards import AlignJob, DoneShard, Worker

# A model is known by its weights, wherever it lies. Threads change no link.
_NOT_SETTINGS = ("model", "reverse_model", "device", "threads")
# Python looks for garbage every 700 new objects, and a window of links makes tens of thousands.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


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
    from shiftalign.pipeline.shards import QUICK_SHARD_ROWS, AlignJob, shards
    from shiftalign.pipeline.spool import spooled
    from shiftalign.pipeline.windows import WINDOW_PAIRS

    method = parse_method(flags["method"])
    whole = learns_from_input(method, flags["model"])
    check_ray_flags(address, workers)
    if resume and is_stream(output):
        raise ShiftalignError("--resume needs a file to go on with, as -o OUT")
    if address and line_buffered:
        raise ShiftalignError("--line-buffered does not go with --ray")
    if address and whole and method and not method.links_itself:
        raise ShiftalignError(
            f"--method {method.name} learns from the input, and cannot be split over --ray"
        )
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
    rows, shard_rows = rows_of(bitext), 1 if line_buffered else WINDOW_PAIRS
    if method and method.links_itself and not flags["model"]:
        shard_rows = QUICK_SHARD_ROWS
    report = LineReport(bitext.name, "aligned", strict=strict, unit=bitext.unit)
    with ExitStack() as stack:
        stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        settings = _settings(job, bitext, line_buffered)
        file: Output | Stream = (
            stack.enter_context(streamed(output, [*bitext.paths, *spm], format_name))
            if is_stream(output)
            else stack.enter_context(resumable(output, bitext.paths, spm, settings, resume=resume))
        )
        worker = _worker(stack, job, address, workers)
        rest: Iterator[Row]
        if whole:
            spool = stack.enter_context(spooled())
            with progress_bar("Learning", shown=shown) as show:
                worker.prepare(spool.record(rows), show)
            rest, total = spool.replay(), spool.n_rows
        else:
            first = next(shards(rows, shard_rows), [])
            worker.prepare(first)
            rest = chain(first, rows)
        report.go_on(*file.begin(rest, worker.identity))
        with progress_bar("Aligning", shown=shown) as show:
            remaining = shards(rest, shard_rows)
            for done in worker.map(remaining, read_ahead=not line_buffered):
                _write(done, file, report)
                show(report.n_lines, total)
        report.close()


def _settings(job: "AlignJob", bitext: Bitext, line_buffered: bool) -> dict[str, Any]:
    """All that a resumed run must share, by flag."""
    settings = {k: v for k, v in job.arguments.items() if k not in _NOT_SETTINGS}
    models = job.splitter.models if job.splitter else ()
    return settings | {
        "no_final_punctuation": not settings["final_punctuation"],
        "final_punctuation": None,
        "format": job.format_name,
        "raw": job.raw,
        "line_buffered": line_buffered,
        "encoding": bitext.encoding,
        "columns": bitext.columns,
        "pieces": bool(job.splitter and not models),
        "spm": " and ".join(hashlib.sha256(model).hexdigest()[:16] for model in models) or None,
    }


def _worker(
    stack: ExitStack, job: "AlignJob", address: str | None, n_workers: int | None
) -> "Worker | RayWorkers":
    from shiftalign.pipeline.shards import Worker

    if not address:
        return Worker(job)
    from shiftalign.pipeline.ray_actors import RayWorkers
    from shiftalign.pipeline.ray_cluster import connected

    n_cores = n_workers * (job.arguments["threads"] or 1) if n_workers else None
    return RayWorkers(stack.enter_context(connected(address, n_cores)), job, n_workers)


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
