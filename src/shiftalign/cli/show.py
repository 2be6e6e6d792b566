"""The `shiftalign show` command, which draws one pair's links."""

from typing import Any

import click

from shiftalign.cli import options
from shiftalign.jobs.pictures import showing
from shiftalign.jobs.pictures.scene import FORMATS


@click.command()
@options.bitext
@options.raw
@click.option(
    "--line",
    type=click.IntRange(1, showing.MAX_LINE),
    default=1,
    metavar="N",
    help="The number of the pair, from 1. [1]",
)
@click.option(
    "--links",
    multiple=True,
    metavar="[NAME=]FILE",
    help="A system's links; repeat it for more. Then no model is run, unless --model names one.",
)
@click.option("--gold", metavar="FILE", help="The right links, to compare with.")
@options.gold_base
@options.output
@click.option("--format", type=click.Choice(FORMATS), help="[by OUT's name, or text]")
@options.with_aligner(*options.METHOD_DETAILS, "gloss", "samples", "learning", can_read_links=True)
def show(input_path: str, target_path: str | None, **flags: Any) -> None:
    """Show one pair's links: in the terminal, or as a grid in SVG, PNG or HTML.

    INPUT and TARGET are as for 'align'.
    """
    showing.show(input_path, target_path, **flags)
