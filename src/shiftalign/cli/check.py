"""The command `shiftalign check`, which calls `Checker.check_file`."""

from typing import Any

import click

from shiftalign.cli import options
from shiftalign.cli.reporting import progress_bars
from shiftalign.errors import logger_for
from shiftalign.jobs.check.names import CHECK_NAMES
from shiftalign.reporting import counted

log = logger_for(__name__)

_STATUS_IF_ERRORS = 3  # A run that fails has 1, and wrong usage has 2.


@click.command(epilog=f"Checks: {', '.join(CHECK_NAMES)}.")
@options.bitext
@click.option("--langs", metavar="SRC,TGT", help="The languages, source first. [worked out]")
@click.option(
    "--documents/--no-documents",
    default=None,
    help="Pair the sentences of two plain files, or match them line for line. [worked out]",
)
@click.option("--raw", is_flag=True, help="The text is not tokenised. Both kinds work without it.")
@click.option("--glossary", metavar="TERMS", help="Check these terms: TSV, CSV, xlsx, TBX or PO.")
@click.option(
    "--glossary-encoding", default="utf-8", metavar="NAME", help="Of the glossary. [utf-8]"
)
@click.option("--skip", multiple=True, metavar="CHECK", help="Turn a check off.")
@click.option("--accepted", metavar="FILE", help="Keep quiet about the findings in this file.")
@click.option("--accept", is_flag=True, help="Add every finding to the file of --accepted.")
@options.output_or_jsonl("text", "jsonl has a record for each pair. [by OUT's name, or else text]")
@click.option(
    "--report", multiple=True, metavar="FILE", help="Write an .html, .xlsx, .csv or .tsv report."
)
@options.engine
def check(
    input_path: str,
    target_path: str | None,
    langs: str | None,
    glossary: str | None,
    glossary_encoding: str,
    skip: tuple[str, ...],
    accepted: str | None,
    format_name: str | None,
    float32: bool,
    device: str | None,
    threads: int | None,
    **arguments: Any,
) -> None:
    """Find what a translation dropped, added or got wrong.

    INPUT and TARGET are as for 'align', or are a document and its translation, or two resource
    files (JSON, ARB, Android XML or .properties). The exit status is 3 if there is an error.
    """
    from shiftalign.aligner import Aligner
    from shiftalign.workflows import Checker

    checker = Checker(
        Aligner(float32=float32, device=device, threads=threads, lazy=True),
        langs=langs,
        glossary=glossary,
        glossary_encoding=glossary_encoding,
        skip=skip,
        accepted=accepted,
    )
    with progress_bars(arguments["output"]) as progress:
        summary = checker.check_file(
            input_path, target_path, format=format_name, progress=progress, **arguments
        )
    log.info("%s", summary)
    if arguments["accept"]:
        log.info("Accepted %s, in %s.", counted(summary.by_check.total(), "finding"), accepted)
    elif summary.n_errors:
        click.get_current_context().exit(_STATUS_IF_ERRORS)
