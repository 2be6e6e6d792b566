"""`shiftalign remap`"""

from itertools import zip_longest

import click

from shiftalign.cli import options
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.aligned import with_links
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.link_file import LinkFile
from shiftalign.formats.links.pharaoh import as_pharaoh
from shiftalign.formats.outputs import open_output
from shiftalign.links import remapping

log = logger_for(__name__)


@click.command()
@click.argument("links_path", metavar="LINKS")
@click.argument("old_path", metavar="OLD")
@click.argument("new_path", metavar="NEW")
@options.gold_conventions
@options.encoding
@options.output
def remap(
    links_path: str,
    old_path: str,
    new_path: str,
    gold_base: int,
    swap: bool,
    encoding: str,
    output: str,
) -> None:
    """Carry LINKS over from the words of OLD to those of NEW.

    OLD and NEW hold the same pairs, as for 'align', split into words in different ways. The
    result counts from 0, source first.
    """
    old, new = (Bitext(path, None, encoding) for path in (old_path, new_path))
    given, lowest = LinkFile(links_path, base=gold_base, swap=swap), set()
    with open_output(output, [links_path, old_path, new_path], "pharaoh") as file:
        for number, (before, row) in enumerate(zip_longest(with_links(old, given), new), 1):
            if before is None or row is None:
                raise ShiftalignError(f"only one of {old.name} and {new.name} has a pair {number}")
            try:
                links = remapping.remap(before.links, before.pair, new.words(row))
            except ShiftalignError as error:
                raise ShiftalignError(f"{new.name}, line {number}: {row.error or error}") from error
            file.write(as_pharaoh(links) + "\n")
            lowest |= {min(cell) for cell in before.links.possible}
    if lowest and min(lowest) > 0 and not gold_base:
        log.warning("no link in %s has a 0. If they count from 1, pass --gold-base 1", given.name)
