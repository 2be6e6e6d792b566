"""`shiftalign align`"""

import logging
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, tee
from typing import TYPE_CHECKING, Any

import click

from shiftalign import settings
from shiftalign.cli import options
from shiftalign.cli.langs import given
from shiftalign.cli.reporting import progress_bar
from shiftalign.errors import ShiftalignError
from shiftalign.formats.bitext import Bitext, Row
from shiftalign.formats.files import open_output, plain_suffix
from shiftalign.formats.results import FORMATS
from shiftalign.links.alignment import Alignment

if TYPE_CHECKING:
    from shiftalign.aligner import Aligner

log = logging.getLogger(__name__)

_MAX_DOUBTS_SHOWN = 20


@click.command()
@options.bitext
@click.option("-o", "--output", default="-", metavar="OUT", help="[standard output]")
@click.option(
    "--format", "format_name", type=click.Choice(FORMATS), help="[pharaoh; jsonl for OUT.jsonl]"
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
@click.option("--heads", metavar="LIST", help="Heads in place of a layer, such as 2.8,3.7.")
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
@click.option("--line-buffered", is_flag=True, help="Answer each line before reading the next.")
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
    # A bar would break up links that go to the same terminal.
    shown = sys.stderr.isatty() and not (output == "-" and sys.stdout.isatty())
    total = bitext.count() if shown or target_path else None
    rows = iter(bitext)
    if "-" not in bitext.paths:  # Fail on a file that cannot be read before any download.
        rows = chain(list(islice(rows, 1)), rows)
    as_line = FORMATS[format_name or ("jsonl" if plain_suffix(output) == ".jsonl" else "pharaoh")]
    report = _Report(bitext.name, strict)
    with open_output(output, bitext.paths) as file:
        aligner = Aligner(list(model), **choices)
        with progress_bar("Aligning", shown=shown) as show:
            for number, result in enumerate(_results(aligner, rows, line_buffered), 1):
                report.check(number, result)
                file.write(as_line(result) + "\n")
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


class _Report:
    """Names every line that was not aligned, and the first few whose links are in doubt."""

    def __init__(self, name: str, strict: bool) -> None:
        self._name, self._strict = name, strict
        self._n_lines = self._n_failed = self._n_doubtful = 0

    def check(self, number: int, result: Alignment) -> None:
        self._n_lines = number
        if result.error:
            if self._strict:
                raise ShiftalignError(f"{self._name}, line {number}: {result.error}")
            self._n_failed += 1
            log.warning("%s, line %d: not aligned: %s", self._name, number, result.error)
        if result.warnings:
            self._n_doubtful += 1
            if self._n_doubtful <= _MAX_DOUBTS_SHOWN:
                log.warning("%s, line %d: %s", self._name, number, "; ".join(result.warnings))

    def close(self) -> None:
        if self._n_doubtful > _MAX_DOUBTS_SHOWN:
            log.warning(
                "%d of %d lines have such warnings; --format jsonl gives them all",
                self._n_doubtful,
                self._n_lines,
            )
        if self._n_failed > 1:
            log.warning("%d of %d lines were not aligned", self._n_failed, self._n_lines)
