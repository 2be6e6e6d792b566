"""Give the reader of each link format the numbered lines of a file."""

from collections.abc import Iterator, Mapping
from itertools import chain

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import display_name, read_lines, without_byte_order_mark
from shiftalign.formats.records import LinkRecord
from shiftalign.links.aer import Gold

# Both limits are judgements, far past any real file.
MAX_LINE_CHARACTERS = 10_000_000
MAX_NUMBER_GAP = 1_000_000
"""How many pairs in a row a file that numbers them may leave out."""


class LinkLines:
    """One pass over the lines of a link file or a pipe, each with its number from 1.

    Args:
        path: The file, or '-' for standard input.
        base: The number that links count from, for a format that does not fix it.
        texts: The lines that stand for the file's rows, if it is a table and not text.
    """

    def __init__(self, path: str, base: int, texts: Iterator[str] | None = None) -> None:
        self.name, self.base = display_name(path), base
        lines = self._read(path) if texts is None else enumerate(texts, 1)
        self.first_text = ""
        """The first line that is not blank, which shows the file's format."""
        n_blank = 0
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
        """Return an error whose message starts with this file's name and a line's number."""
        return ShiftalignError(f"{self.name}, line {number}: {message}")

    def in_order(self, pairs: Mapping[int, Gold]) -> Iterator[LinkRecord]:
        """Yield the links of pairs 1, 2, 3 and so on. A number that `pairs` lacks has no links."""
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
        """Yield each line's number and its text, without spaces at its ends."""
        for number, line in enumerate(read_lines(path, "utf-8", MAX_LINE_CHARACTERS), 1):
            if line is None:
                raise self.error(number, f"over {MAX_LINE_CHARACTERS:,} characters")
            if "\r" in line:
                raise self.error(number, "lines end in CR alone. Save it with LF or CRLF endings")
            yield number, without_byte_order_mark(line).strip(" ") if line.strip() else ""
