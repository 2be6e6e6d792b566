"""Build aligned pairs from text with links written by the test, so that no model is needed."""

from shiftalign.checks.aligned_row import AlignedRow
from shiftalign.formats.records import Row
from shiftalign.links.alignment import Alignment, Link
from shiftalign.links.pairs import RawPair


def linked(source, target, links=None):
    """Return the alignment of two raw texts. By default, words are linked in order."""
    pair = RawPair.of(source, target)
    sources, targets = pair.words
    if links is None:
        cells = [(k, k) for k in range(min(len(sources), len(targets)))]
    else:
        cells = sorted(tuple(map(int, link.split("-"))) for link in links.split())
    return pair.locate(Alignment(sources, targets, tuple(Link(i, j, 1.0) for i, j in cells)))


def linked_row(source, target, links=None, langs=(None, None), **row_fields):
    """Return what a check is given for two raw texts and their links."""
    row = Row(source, target, **row_fields)
    return AlignedRow.alone(row, linked(source, target, links), langs)
