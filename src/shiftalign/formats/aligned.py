"""A bitext together with links that were made before."""

from collections.abc import Iterator
from itertools import zip_longest

from shiftalign.errors import ShiftalignError
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.links import Entry, LinkFile
from shiftalign.links.alignment import Alignment, Link
from shiftalign.links.conventions import check_inside


def read_aligned(bitext: Bitext, file: LinkFile) -> Iterator[Alignment]:
    for number, (row, entry) in enumerate(zip_longest(bitext, file), 1):
        if row is None and not entry.links.possible:
            continue
        if row is None or (entry is None and not row.error):
            more, fewer = (file.name, bitext.name) if row is None else (bitext.name, file.name)
            raise ShiftalignError(f"{fewer} ends after {number - 1} pairs, but {more} goes on")
        pair, links = bitext.words(row), (entry or Entry()).links
        if row.error:
            yield Alignment(*pair, error=row.error)
        else:
            check_inside(pair, links.possible, f"{file.name}, pair {number}")
            yield Alignment(*pair, tuple(Link(i, j, 1.0) for i, j in sorted(links.possible)))
