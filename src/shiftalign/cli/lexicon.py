"""`shiftalign lexicon`"""

from collections.abc import Iterable, Iterator
from typing import Any

import click

from shiftalign.cli import options
from shiftalign.cli.aligning import aligned_rows, load_aligner, rows_of, take_bitext
from shiftalign.cli.reporting import is_watched
from shiftalign.formats.aligned import with_links
from shiftalign.formats.link_file import LinkFile
from shiftalign.formats.outputs import open_output, write_all
from shiftalign.formats.records import Row
from shiftalign.formats.table import TermType, type_of_file
from shiftalign.jobs import lexicon as counting
from shiftalign.links.alignment import Alignment
from shiftalign.reporting import LineReport, progress_bar
from shiftalign.text.terms import Entry


@click.command()
@options.bitext
@options.raw
@options.output
@click.option("--links", metavar="FILE", help="Count these links, and load no model.")
@click.option("--min-count", type=click.IntRange(1), default=1, metavar="N", help="[1]")
@click.option("--phrases", is_flag=True, help="Count words that are linked as a group as one.")
@options.aligner
def lexicon(output: str, links: str | None, min_count: int, phrases: bool, **flags: Any) -> None:
    """Count a bilingual dictionary from a corpus's links.

    INPUT and TARGET are as for 'align'. The result is TSV, or CSV, xlsx or TBX if OUT is so named.
    'translate --glossary' reads it.
    """
    bitext, shown = take_bitext(flags), is_watched(output)
    total = bitext.count() if shown or bitext.target_path else None
    file_type = type_of_file(TermType, output)
    next(file_type.write([], bitext.langs), None)  # So that it refuses now, if it is going to.
    report = LineReport(bitext.name, "counted", strict=False, unit=bitext.unit)

    def reported(alignments: Iterable[tuple[Row, Alignment]]) -> Iterator[Alignment]:
        with progress_bar("Counting", shown=shown) as show:
            for row, alignment in alignments:
                report.check(row.line, alignment.error, alignment.warnings)
                show(report.n_lines, total)
                yield alignment

    with open_output(output, [*bitext.paths, *filter(None, [links])], file_type.name) as file:
        if links:
            linked = with_links(bitext, LinkFile(links))
            alignments: Iterable[tuple[Row, Alignment]] = ((k.row, k.alignment) for k in linked)
        else:
            rows = rows_of(bitext)
            alignments = aligned_rows(load_aligner(flags), rows, raw=bitext.raw)
        entries = counting.lexicon(reported(alignments), min_count=min_count, phrases=phrases)
        report.close()
        write_all(file, file_type.write(map(_as_term, entries), bitext.langs))


def _as_term(entry: counting.LexiconEntry) -> Entry:
    columns = (
        ("count", str(entry.count)),
        ("p_target_given_source", f"{entry.p_target_given_source:.6f}"),
        ("p_source_given_target", f"{entry.p_source_given_target:.6f}"),
    )
    return Entry(entry.source, entry.target, "the lexicon", columns)
