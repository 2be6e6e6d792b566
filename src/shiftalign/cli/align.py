"""`shiftalign align`"""

from typing import Any

import click

from shiftalign.cli import options
from shiftalign.cli.aligning import aligned_rows, load_aligner, rows_of, take_bitext
from shiftalign.cli.reporting import LineReport, is_watched, progress_bar
from shiftalign.formats.files import open_output, plain_suffix
from shiftalign.formats.jsonl import as_line
from shiftalign.formats.results import alignment_record


@click.command()
@options.bitext
@options.raw
@options.output
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["pharaoh", "jsonl"]),
    help="[pharaoh; jsonl for raw text or OUT.jsonl]",
)
@click.option("--strict", is_flag=True, help="Stop at a line that cannot be aligned.")
@options.line_buffered
@options.aligner
def align(
    output: str, format_name: str | None, strict: bool, line_buffered: bool, **flags: Any
) -> None:
    """Align each sentence with its translation: one line of links for each line in.

    INPUT holds 'source ||| target' or two tab-separated columns, is JSONL, TMX or XLIFF, or is '-'
    for standard input. With TARGET, they are two parallel files. Without --raw, words are what
    lies between spaces.
    """
    bitext, shown = take_bitext(flags), is_watched(output)
    total = bitext.count() if shown or bitext.target_path or bitext.is_memory else None
    rows = rows_of(bitext)
    as_json = (format_name or ("jsonl" if bitext.raw else plain_suffix(output)[1:])) == "jsonl"
    report = LineReport(bitext.name, "aligned", strict=strict, unit=bitext.unit)
    with open_output(output, bitext.paths) as file:
        results = aligned_rows(
            load_aligner(flags), rows, raw=bitext.raw, line_buffered=line_buffered
        )
        with progress_bar("Aligning", shown=shown) as show:
            for number, (row, result) in enumerate(results, 1):
                report.check(number, result.error, result.warnings)
                texts = {"source_text": row.source, "target_text": row.target} if bitext.raw else {}
                texts |= {"id": row.id} if row.id else {}
                line = as_line(alignment_record(result) | texts) if as_json else str(result)
                file.write(line + "\n")
                if output == "-" or line_buffered:
                    file.flush()
                show(number, total)
    report.close()
