"""`shiftalign align`"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import tee
from typing import TYPE_CHECKING, Any

import click

from shiftalign import settings
from shiftalign.cli import options
from shiftalign.cli.langs import given
from shiftalign.cli.reporting import LineReport, is_watched, progress_bar
from shiftalign.formats.bitext import Bitext, Row
from shiftalign.formats.files import open_output, plain_suffix, started
from shiftalign.formats.jsonl import as_line
from shiftalign.formats.results import alignment_record
from shiftalign.links.alignment import Alignment

if TYPE_CHECKING:
    from shiftalign.aligner import Aligner


@click.command()
@options.bitext
@options.output
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["pharaoh", "jsonl"]),
    help="[pharaoh; jsonl for OUT.jsonl]",
)
@click.option(
    "--model",
    multiple=True,
    metavar="NAME|DIR",
    help="An encoder or a translation model, from the hub or a folder; give one of each to fuse "
    "them. [sentence-transformers/LaBSE]",
)
@options.translation_model
@click.option("--method", type=click.Choice(settings.METHODS), help="[the model's best]")
@click.option(
    "--layer",
    metavar="N[,N]|all|auto",
    help="A layer, from 1; forward,reverse; the mean of all; or the two that agree best.",
)
@options.heads
@click.option("--decoder", type=click.Choice(settings.DECODERS), help="[the model's best]")
@click.option(
    "--symmetrize",
    type=click.Choice(settings.MERGES),
    metavar="RULE",
    help=f"How argmax merges two directions: {', '.join(settings.MERGES)}. [grow-diag-strict]",
)
@click.option(
    "--threshold",
    type=float,
    metavar="P",
    help="Keep links above this probability; higher is more precise. [0.5; 0 for argmax]",
)
@click.option(
    "--final-punctuation/--no-final-punctuation",
    default=True,
    help="In attention methods, link a closing mark only to a closing mark. [on]",
)
@click.option("--fast", is_flag=True, help="Run fewer of the default encoder's layers.")
@click.option("--strict", is_flag=True, help="Stop at a line that cannot be aligned.")
@options.line_buffered
@options.engine
def align(
    input_path: str,
    target_path: str | None,
    encoding: str,
    output: str,
    format_name: str | None,
    model: tuple[str, ...],
    strict: bool,
    line_buffered: bool,
    **choices: Any,
) -> None:
    """Align each sentence with its translation: one line of links for each line in.

    INPUT holds 'source ||| target' or two tab-separated columns, or is '-' for standard input.
    With TARGET, they are two parallel files. Words are what lies between spaces.
    """
    from shiftalign.aligner import Aligner

    bitext = Bitext(input_path, target_path, encoding)
    choices["langs"] = given(choices["langs"], bitext)
    shown = is_watched(output)
    total = bitext.count() if shown or target_path else None
    rows = iter(bitext) if "-" in bitext.paths else started(iter(bitext))
    as_json = (format_name or plain_suffix(output)[1:]) == "jsonl"
    report = LineReport(bitext.name, "aligned", strict=strict)
    with open_output(output, bitext.paths) as file:
        aligner = Aligner(list(model), **choices)
        with progress_bar("Aligning", shown=shown) as show:
            for number, result in enumerate(_results(aligner, rows, line_buffered), 1):
                report.check(number, result.error, result.warnings)
                file.write((as_line(alignment_record(result)) if as_json else str(result)) + "\n")
                if output == "-" or line_buffered:
                    file.flush()
                show(number, total)
    report.close()


def _results(aligner: "Aligner", rows: Iterator[Row], line_buffered: bool) -> Iterator[Alignment]:
    ahead, behind = tee(rows)
    pairs = ((row.source, row.target) for row in ahead)
    stream = aligner.align_stream(pairs, window=1) if line_buffered else aligner.align_stream(pairs)
    for result, row in zip(stream, behind, strict=True):
        yield replace(result, error=row.error) if row.error else result
