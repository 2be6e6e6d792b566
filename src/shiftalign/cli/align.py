"""The command `shiftalign align`, which calls `Aligner.align_file`."""

from typing import TYPE_CHECKING, Any

import click

from shiftalign.cli import options
from shiftalign.cli.reporting import progress_bars
from shiftalign.formats.table import LinkType, PairType, file_types

if TYPE_CHECKING:
    from shiftalign.aligner import Aligner

_FORMATS = [name for name, row in file_types(LinkType).items() if row.has_line_per_pair]


@click.command(epilog=f"Types of INPUT: {', '.join(file_types(PairType))}.")
@options.bitext
@options.raw
@options.output
@click.option(
    "--format",
    type=click.Choice([*_FORMATS, "parquet"]),
    help="[by the suffix of OUT; else pharaoh, or jsonl for raw text]",
)
@click.option("--strict", is_flag=True, help="Stop at a line that cannot be aligned.")
@options.line_buffered
@options.resume
@options.ray
@click.option(
    "--spm",
    multiple=True,
    metavar="FILE",
    help="Link the pieces of this SentencePiece model. Give it twice for the two sides.",
)
@click.option("--pieces", is_flag=True, help="The text is in SentencePiece pieces: link those.")
@options.with_aligner(*options.METHOD_DETAILS, "gloss", "samples", "learning")
def align(
    aligner: "Aligner",
    input_path: str,
    target_path: str | None,
    address: str | None,
    **arguments: Any,
) -> None:
    """Align each sentence with its translation: one line of links for each line in.

    INPUT holds 'source ||| target', has the suffix of another type below, or is '-' for standard
    input. With TARGET, they are two parallel files. Without --raw, words are what lies between
    spaces.
    """
    with progress_bars(arguments["output"]) as progress:
        aligner.align_file(input_path, target_path, ray=address, progress=progress, **arguments)
