"""Read links from a file in any format. Its first line with text shows which format it has."""

from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import Protocol

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.links.lines import LinkLines
from shiftalign.formats.pairs.columnar import link_lines
from shiftalign.formats.records import LinkRecord
from shiftalign.formats.table import columnar_type, type_of_links
from shiftalign.text.words import Pair

log = logger_for(__name__)


class LinkSource(Protocol):
    """The links of a corpus, a pair at a time, from a file or from memory."""

    @property
    def name(self) -> str:
        """Return what messages call these links."""

    def __iter__(self) -> Iterator[LinkRecord]: ...


class LinkFile:
    """One pass over a file's links, a pair at a time, counted from 0 and source first.

    Args:
        path: The file, or '-' for standard input.
        base: The number that Pharaoh links count from. The other formats fix their own.
        swap: Whether the file's links are target first.
    """

    def __init__(self, path: str, *, base: int = 0, swap: bool = False) -> None:
        self._lines = LinkLines(path, base, link_lines(path) if columnar_type(path) else None)
        self.name, self.swap = self._lines.name, swap
        self.file_type = type_of_links(self._lines.first_text)

    @classmethod
    def reverse(cls, path: str, *, swap: bool = False) -> "LinkFile":
        """Open the links of an aligner's reverse direction, which some formats put target first."""
        file = cls(path)
        file.swap = swap or file.file_type.reverse_is_target_first
        return file

    def __iter__(self) -> Iterator[LinkRecord]:
        for record in self.file_type.read(self._lines):
            yield record.swapped() if self.swap else record


def side_by_side(first: LinkSource, second: LinkSource) -> Iterator[tuple[LinkRecord, LinkRecord]]:
    """Yield the two sources' records for each pair. Raise an error if their pairs differ."""
    records = zip_longest(first, second)
    for number, (left, right) in enumerate(records, 1):
        if left is None or right is None:
            shorter, longer = (first, second) if left is None else (second, first)
            surplus = (one or other for one, other in chain([(left, right)], records))
            _check_surplus(shorter, longer, number - 1, surplus)
            return
        if left.id and right.id and left.id.lstrip("0") != right.id.lstrip("0"):
            raise ShiftalignError(
                f"line {number} has the id {left.id} in {first.name} but {right.id} in "
                f"{second.name}"
            )
        if left.words and left.words.swapped() == right.words != left.words:
            raise ShiftalignError(
                f"pair {number} runs in opposite directions in {first.name} and {second.name}: the "
                "source of one is the target of the other. Give `swap=True` or, if you did, omit it"
            )
        if left.words and right.words and _n_words(left.words) != _n_words(right.words):
            raise ShiftalignError(
                f"pair {number} has other words in {first.name} than in {second.name}, so their "
                "links cannot be compared. 'remap' carries links over to another tokenisation"
            )
        yield left, right


def _n_words(pair: Pair) -> tuple[int, int]:
    """Return the number of words in the source and in the target."""
    return len(pair.source), len(pair.target)


def _check_surplus(
    shorter: LinkSource, longer: LinkSource, n_pairs: int, surplus: Iterable[LinkRecord]
) -> None:
    """Refuse the records left over after `n_pairs` if any has links, and otherwise only warn."""
    n_surplus, has_links = 0, False
    for record in surplus:
        n_surplus += 1
        has_links |= bool(record.links.possible)
    counts = f"{shorter.name} has {n_pairs} pairs but {longer.name} has {n_pairs + n_surplus}"
    if has_links:
        raise ShiftalignError(counts)
    log.warning("%s; the lines past the end are empty, and were left out", counts)
