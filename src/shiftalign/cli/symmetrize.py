"""`shiftalign symmetrize`"""

from itertools import chain, islice

import click

from shiftalign.cli import options
from shiftalign.errors import logger_for
from shiftalign.formats.link_file import LinkFile, side_by_side
from shiftalign.formats.outputs import open_output, write_all
from shiftalign.formats.records import LinkRecord
from shiftalign.formats.table import LinkType, type_of_file
from shiftalign.links import symmetrize as rules
from shiftalign.links.aer import Gold
from shiftalign.links.conventions import N_SAMPLE_PAIRS, mismatch

log = logger_for(__name__)


@click.command()
@click.argument("forward_path", metavar="FORWARD")
@click.argument("reverse_path", metavar="REVERSE")
@click.option(
    "--rule",
    type=click.Choice(rules.RULES),
    default="grow-diag-strict",
    metavar="RULE",
    help=f"One of {', '.join(rules.RULES)}. [grow-diag-strict]",
)
@click.option("--swap", is_flag=True, help="REVERSE is target first.")
@options.output
def symmetrize(forward_path: str, reverse_path: str, rule: str, swap: bool, output: str) -> None:
    """Merge the links of two directions into one set.

    In FORWARD each target word chose a source word; in REVERSE, the other way round. Both are
    read as source first, except that a REVERSE in GIZA's A3 format is always target first.
    """
    forward_file, reverse_file = LinkFile(forward_path), LinkFile.reverse(reverse_path, swap=swap)
    pairs = ((f.possible, r.possible) for f, r in side_by_side(forward_file, reverse_file))
    sample = list(islice(pairs, N_SAMPLE_PAIRS))
    off = mismatch([f for f, _ in sample], [r for _, r in sample])
    if off.first_from_one or off.second_from_one:
        name = forward_file.name if off.first_from_one else reverse_file.name
        log.warning("the files seem to differ in base: only %s seems to count from 1", name)
    if off.swapped:
        log.warning(
            "the files seem to differ in direction: they agree better with source and target "
            "swapped in one. Try %s",
            "without --swap" if swap else "--swap",
        )
    merged = (frozenset(rules.symmetrize(*both, rule)) for both in chain(sample, pairs))
    file_type = type_of_file(LinkType, output)
    with open_output(output, [forward_path, reverse_path], file_type.name) as file:
        write_all(file, file_type.write(LinkRecord(Gold(cells, cells)) for cells in merged))
