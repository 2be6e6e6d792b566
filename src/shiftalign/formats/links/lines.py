"""What the readers of links are given."""

from collections.abc import Iterator, Mapping
from itertools import chain

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import display_name, read_lines
from shiftalign.formats.records import LinkRecord
from shiftalign.links.aer import Gold

MAX_LINE_CHARACTERS = 10_000_000
MAX_NUMBER_GAP = 1_000_000
"""How many pairs in a row a file that numbers them may leave out."""


class LinkLines:
    """One pass over a file's lines, numbered from 1. It may be a pipe."""

    def __init__(self, path: str, base: int) -> None:
        """`base` is what links count from, in a file type that does not fix it."""
        self.name, self.base = display_name(path), base
        lines = self._read(path)
        self.first_text, n_blank = "", 0
        for _, text in lines:
            if text:
                self.first_text = text
                break
            n_blank += 1
        blank = ((number, "") for number in range(1, n_blank + 1))
        first = [(n_blank + 1, self.first_text)] if self.first_text else []
        self._lines = chain(blank, first, lines)

    def __iter__(self) -> Iterator[tuple[int, str]]:
        return self._lines

    def error(self, number: int, message: str) -> ShiftalignError:
        return ShiftalignError(f"{self.name}, line {number}: {message}")

    def in_order(self, pairs: Mapping[int, Gold]) -> Iterator[LinkRecord]:
        """From links by their pair's number. Pairs that the file leaves out have none."""
        last = 0
        for pair in sorted(pairs):
            if pair == 0:
                raise ShiftalignError(f"{self.name}: sentence numbers must count from 1, not 0")
            if pair - last > MAX_NUMBER_GAP:
                raise ShiftalignError(f"{self.name}: sentence numbers jump from {last} to {pair}")
            yield from (LinkRecord() for _ in range(pair - last - 1))
            yield LinkRecord(pairs[pair])
            last = pair

    def _read(self, path: str) -> Iterator[tuple[int, str]]:
        for number, line in enumerate(read_lines(path, "utf-8", MAX_LINE_CHARACTERS), 1):
            if line is None:
                raise self.error(number, f"over {MAX_LINE_CHARACTERS:,} characters")
            if "\r" in line:
                raise self.error(number, "lines end in CR alone. Save it with LF or CRLF endings")
            yield number, line.lstrip("\ufeff").strip(" ") if line.strip() else ""
