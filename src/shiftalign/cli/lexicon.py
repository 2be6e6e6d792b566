"""`shiftalign lexicon`"""

import csv
from collections.abc import Iterable, Iterator
from typing import Any

import click

from shiftalign.cli import options
from shiftalign.cli.aligning import aligned_rows, load_aligner, rows_of, take_bitext
from shiftalign.cli.reporting import LineReport, is_watched, progress_bar
from shiftalign.formats.aligned import with_links
from shiftalign.formats.files import open_output
from shiftalign.formats.links import LinkFile
from shiftalign.formats.tables import guarded
from shiftalign.links import lexicon as counting
from shiftalign.links.alignment import Alignment


@click.command()
@options.bitext
@options.raw
@options.output
@click.option("--links", metavar="FILE", help="Count these links, and load no model.")
@click.option("--min-count", type=click.IntRange(1), default=1, metavar="N", help="[1]")
@click.option("--phrases", is_flag=True, help="Count words that are linked as a group as one.")
@options.aligner
def lexicon(output: str, links: str | None, min_count: int, phrases: bool, **flags: Any) -> None:
    """Count a bilingual dictionary from a corpus's links, as TSV.

    INPUT and TARGET are as for 'align'. 'translate --glossary' reads the result.
    """
    bitext, shown = take_bitext(flags), is_watched(output)
    total = bitext.count() if shown or bitext.target_path else None
    report = LineReport(bitext.name, "counted", strict=False, unit=bitext.unit)

    def reported(alignments: Iterable[Alignment]) -> Iterator[Alignment]:
        with progress_bar("Counting", shown=shown) as show:
            for number, alignment in enumerate(alignments, 1):
                report.check(number, alignment.error, alignment.warnings)
                show(number, total)
                yield alignment

    with open_output(output, [*bitext.paths, *filter(None, [links])]) as file:
        if links:
            alignments = (linked.alignment for linked in with_links(bitext, LinkFile(links)))
        else:
            rows = rows_of(bitext)
            alignments = (k for _, k in aligned_rows(load_aligner(flags), rows, raw=bitext.raw))
        entries = counting.lexicon(reported(alignments), min_count=min_count, phrases=phrases)
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(counting.LexiconEntry._fields)
        for source, target, count, *shares in entries:
            writer.writerow(
                [guarded(source), guarded(target), count, *(f"{p:.6f}" for p in shares)]
            )
    report.close()
