"""The command `shiftalign lexicon`, which calls `lexicon_from_file` or `look_up_in_file`."""

from typing import Any

import click

from shiftalign.cli import options
from shiftalign.cli.reporting import progress_bars


@click.command()
@options.bitext
@options.raw
@options.output
@click.option("--links", metavar="FILE", help="Count these links, and load no model.")
@click.option(
    "--min-count",
    type=click.IntRange(1),
    default=1,
    metavar="N",
    help="Leave out rarer entries. They still count towards the probabilities. [1]",
)
@click.option(
    "--phrases",
    type=int,
    is_flag=False,
    flag_value=4,
    metavar="[N]",
    help="Find terms of up to N words (1 to 8, or 4 if left out), and list the likeliest first.",
)
@click.option("--lookup", metavar="TERM", help="Show how this is translated, with examples.")
@options.with_aligner(*options.METHOD_DETAILS, "samples", "learning", can_read_links=True)
def lexicon(
    input_path: str,
    target_path: str | None,
    phrases: int | None,
    lookup: str | None,
    **arguments: Any,
) -> None:
    """Find a corpus's terms, look one up, or count a bilingual dictionary.

    INPUT and TARGET are as for 'align'. The result is TSV, or CSV, xlsx, PO or TBX if OUT is so
    named, and 'translate --glossary' reads it. In a table, a cell that a spreadsheet would run as
    a formula gets an apostrophe in front, which 'translate' takes off again.

    --phrases and --lookup take the text as raw. They need --raw only to count --links that were
    made with it.
    """
    from shiftalign.jobs.terms.files import lexicon_from_file, look_up_in_file

    if lookup is not None and phrases is not None:
        raise click.UsageError("give --phrases or --lookup, but not both")
    with progress_bars(arguments["output"]) as progress:
        arguments["progress"] = progress
        if lookup is None:
            lexicon_from_file(input_path, target_path, phrases=phrases, **arguments)
        else:
            look_up_in_file(lookup, input_path, target_path, **arguments)
