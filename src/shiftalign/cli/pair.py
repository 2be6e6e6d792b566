"""The `shiftalign pair` command, which calls `Pairer.pair_files`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import click

from shiftalign.cli import options
from shiftalign.cli.reporting import progress_bars
from shiftalign.errors import logger_for
from shiftalign.formats.table import BeadType, file_types
from shiftalign.links.alignment import DOUBTFUL_CONFIDENCE, Bead
from shiftalign.reporting import counted

log = logger_for(__name__)


@click.command()
@click.argument("source")
@click.argument("target")
@options.output
@click.option("--langs", metavar="SRC,TGT", help="The documents' languages. [identified]")
@click.option("--lines", is_flag=True, help="Each line is already one sentence.")
@click.option(
    "--format", type=click.Choice(list(file_types(BeadType))), help="[by OUT's name, or else tsv]"
)
@click.option(
    "--encoding",
    default="utf-8",
    metavar="NAME[,NAME]",
    help="The encoding of both files, or of each. [utf-8]",
)
@click.option("--model", metavar="NAME|DIR", help="An encoder. [sentence-transformers/LaBSE]")
@options.engine
def pair(
    source: str,
    target: str,
    model: str | None,
    float32: bool,
    device: str | None,
    threads: int | None,
    **arguments: Any,
) -> None:
    """Pair the sentences of a document and its translation.

    SOURCE and TARGET are plain text, or have the suffix .md, .html, .docx, .epub, .srt or .vtt, or
    are two folders of such files. Every sentence comes out once, in order. 'align --raw' and
    'filter' read the result. With -o OUT.html it is a page that shows the texts side by side.
    """
    from shiftalign.aligner import Aligner
    from shiftalign.jobs.pair.pairer import Pairer

    aligner = Aligner(model, float32=float32, device=device, threads=threads, lazy=True)
    with progress_bars(arguments["output"]) as show:
        progress = partial(show, "Reading") if show else None
        beads = Pairer(aligner).pair_files(source, target, progress=progress, **arguments)
    _log_summary(beads)


def _log_summary(beads: Sequence[Bead]) -> None:
    """Log how many pairs were found, how many are doubtful, and what is left unpaired."""
    pairs = [bead for bead in beads if bead.source and bead.target]
    log.info(
        "Found %s, %d with a confidence under %s. With no partner: %s of the source, and %d of "
        "the target.",
        counted(len(pairs), "pair"),
        sum(bead.confidence < DOUBTFUL_CONFIDENCE for bead in pairs),
        DOUBTFUL_CONFIDENCE,
        counted(sum(bool(bead.source_text) and not bead.target for bead in beads), "sentence"),
        sum(bool(bead.target_text) and not bead.source for bead in beads),
    )
