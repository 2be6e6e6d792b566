"""Links from a file of any type. Its first line with text decides which."""

from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.links.lines import LinkLines
from shiftalign.formats.records import LinkRecord
from shiftalign.formats.table import type_of_links
from shiftalign.links.aer import Gold

log = logger_for(__name__)


class LinkFile:
    """One pass over a file's links, a pair at a time, from 0 and source first."""

    def __init__(self, path: str, *, base: int = 0, swap: bool = False) -> None:
        """`base` is what Pharaoh links count from; the other types fix their own."""
        self._lines = LinkLines(path, base)
        self.name, self.swap = self._lines.name, swap
        self.file_type = type_of_links(self._lines.first_text)

    @classmethod
    def reverse(cls, path: str, *, swap: bool = False) -> "LinkFile":
        """For the links of an aligner's reverse direction."""
        file = cls(path)
        file.swap = swap or file.file_type.reverse_is_target_first
        return file

    def __iter__(self) -> Iterator[LinkRecord]:
        for record in self.file_type.read(self._lines):
            yield record.swapped() if self.swap else record


def side_by_side(first: LinkFile, second: LinkFile) -> Iterator[tuple[Gold, Gold]]:
    """The two files' links for each pair. They must hold the same pairs."""
    entries = zip_longest(first, second)
    for number, (a, b) in enumerate(entries, 1):
        if a is None or b is None:
            short, long = (first, second) if a is None else (second, first)
            surplus = (x or y for x, y in chain([(a, b)], entries))
            _check_surplus(short, long, number - 1, surplus)
            return
        if a.id and b.id and a.id.lstrip("0") != b.id.lstrip("0"):
            raise ShiftalignError(
                f"line {number} has the id {a.id} in {first.name} but {b.id} in {second.name}"
            )
        yield a.links, b.links


def _check_surplus(
    short: LinkFile, long: LinkFile, n_pairs: int, surplus: Iterable[LinkRecord]
) -> None:
    n_surplus, has_links = 0, False
    for entry in surplus:
        n_surplus += 1
        has_links |= bool(entry.links.possible)
    counts = f"{short.name} has {n_pairs} pairs but {long.name} has {n_pairs + n_surplus}"
    if has_links:
        raise ShiftalignError(counts)
    log.warning("%s; the lines past the end are empty, and were left out", counts)
