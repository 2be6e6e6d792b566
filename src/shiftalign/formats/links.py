"""Read links as Pharaoh, NAACL 2003, GIZA A3 or JSONL. The first line with text decides which."""

import json
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import display_name, read_lines
from shiftalign.links.aer import Gold
from shiftalign.links.alignment import Cell, transpose
from shiftalign.text.words import Pair

log = logging.getLogger(__name__)

MAX_LINE_CHARACTERS = 10_000_000
MAX_NUMBER_GAP = 1_000_000
"""How many pairs in a row a NAACL or A3 file may leave out."""

_LINK = re.compile(r"(\d{1,9})([-p?])(\d{1,9})")
_ID = re.compile(r"(?:([^\t ]+) *\t|(\d+)(?: |$))")
_NAACL_START = re.compile(r"\d+\s+\d+\s+\d+(\s|$)")
_NAACL = re.compile(r"(\d{1,9})\s+(\d{1,9})\s+(\d{1,9})((?:\s+(?:[SPsp]|[\d.]+(?:e-?\d+)?)){0,2})")
_A3_HEADER = re.compile(r"# Sentence pair \((\d{1,9})\)")

Lines = Iterator[tuple[int, str]]


class Entry(NamedTuple):
    links: Gold = Gold(frozenset(), frozenset())
    id: str | None = None
    words: Pair | None = None
    """Those that the links were made for, where the file has them."""

    def check_words(self, pair: Pair, place: str) -> None:
        if self.words and all(pair) and _folded(self.words) != _folded(pair):
            raise ShiftalignError(
                f"{place}: these links are for other words than the text's. If they were made "
                "with --raw, give it here too, or give this file as the text"
            )


def _folded(pair: Pair) -> list[list[str]]:
    return [[word.casefold() for word in words] for words in pair]


class LinkFile:
    """One pass over a file's links, a pair at a time, from 0 and source first."""

    def __init__(self, path: str, *, base: int = 0, swap: bool = False) -> None:
        """`base` is what Pharaoh links count from; the other formats fix their own."""
        self.name = display_name(path)
        self.swap = swap
        self._base = base
        lines = self._number(read_lines(path, "utf-8", MAX_LINE_CHARACTERS))
        n_blank, first = 0, []
        for number, text in lines:
            if text:
                first = [(number, text)]
                break
            n_blank = number
        self.format = _format_of(first[0][1] if first else "")
        self._lines = chain(((k + 1, "") for k in range(n_blank)), first, lines)

    def __iter__(self) -> Iterator[Entry]:
        read = {"pharaoh": self._pharaoh, "naacl": self._naacl, "a3": self._a3}
        for entry in read.get(self.format, self._jsonl)(self._lines):
            words = entry.words and Pair(*entry.words[::-1])
            yield Entry(Gold(*map(transpose, entry.links)), entry.id, words) if self.swap else entry

    def _number(self, lines: Iterable[str | None]) -> Lines:
        for number, line in enumerate(lines, 1):
            if line is None:
                raise self._error(number, f"over {MAX_LINE_CHARACTERS:,} characters")
            yield number, line.lstrip("\ufeff").strip(" ") if line.strip() else ""

    def _error(self, number: int, message: str) -> ShiftalignError:
        return ShiftalignError(f"{self.name}, line {number}: {message}")

    def _pharaoh(self, lines: Lines) -> Iterator[Entry]:
        for number, text in lines:
            pair_id = None
            if (start := _ID.match(text)) and not _LINK.fullmatch(start[0].strip()):
                pair_id, text = start[0].strip(), text[start.end() :]
            try:
                yield Entry(parse_pharaoh(text, self._base), pair_id)
            except ShiftalignError as error:
                raise self._error(number, str(error)) from error

    def _jsonl(self, lines: Lines) -> Iterator[Entry]:
        for number, text in lines:
            try:
                record = json.loads(text) if text else {"links": []}
                links = record["links"]
                cells = frozenset((link[0], link[1]) for link in links)
            except (ValueError, LookupError, TypeError, RecursionError) as error:
                raise self._error(number, "not a JSON object with a list of 'links'") from error
            if not all(isinstance(k, int) and k >= 0 for cell in cells for k in cell):
                raise self._error(number, "a link must start with two indices")
            sides = [record.get(side, "") for side in Pair._fields]
            listed = cells and all(isinstance(side, list) for side in sides)
            words = Pair(*(tuple(map(str, side)) for side in sides)) if listed else None
            yield Entry(Gold(cells, cells), None, words)

    def _naacl(self, lines: Lines) -> Iterator[Entry]:
        sure: dict[int, set[Cell]] = defaultdict(set)
        possible: dict[int, set[Cell]] = defaultdict(set)
        for number, text in lines:
            if not text:
                continue
            if not (link := _NAACL.fullmatch(text.strip())):
                raise self._error(number, "expected 'sentence source target [S|P] [confidence]'")
            pair, i, j = map(int, link.groups()[:3])
            cells = {(i - 1, j - 1)} if i and j else set()  # Position 0 is the null word.
            possible[pair] |= cells
            if "P" not in link[4].upper():
                sure[pair] |= cells
        return self._in_order(
            {n: Gold(frozenset(sure[n]), frozenset(c)) for n, c in possible.items()}
        )

    def _a3(self, lines: Lines) -> Iterator[Entry]:
        pairs: dict[int, Gold] = {}
        for number, text in lines:
            if not text:
                continue
            if not (header := _A3_HEADER.match(text)):
                raise self._error(number, "expected '# Sentence pair (n) ...'")
            _, body = next(lines, None), next(lines, None)
            if body is None:
                raise self._error(number, "the file ends inside this sentence pair")
            cells = self._a3_cells(*body)
            if pairs.setdefault(int(header[1]), Gold(cells, cells)).sure != cells:
                raise self._error(number, f"pair {header[1]} came before, with other links")
        return self._in_order(pairs)

    def _a3_cells(self, number: int, text: str) -> frozenset[Cell]:
        """Parsed by position, since a word may itself be NULL or a brace."""
        tokens = filter(None, text.rstrip().split(" "))
        cells = set()
        for i, word in enumerate(tokens, -1):
            token = next(tokens, "") if next(tokens, "") == "({" else ""
            while token.isdecimal() and len(token) < 10 and int(token) > 0:
                cells.add((i, int(token) - 1))
                token = next(tokens, "")
            if token != "})":
                raise self._error(number, f"expected '({{ positions }})' after {word[:40]!r}")
        return frozenset(cell for cell in cells if cell[0] >= 0)

    def _in_order(self, pairs: dict[int, Gold]) -> Iterator[Entry]:
        """Pairs that the file leaves out have no links."""
        last = 0
        for pair in sorted(pairs):
            if pair == 0:
                raise ShiftalignError(f"{self.name}: sentence numbers must count from 1, not 0")
            if pair - last > MAX_NUMBER_GAP:
                raise ShiftalignError(f"{self.name}: sentence numbers jump from {last} to {pair}")
            yield from (Entry() for _ in range(pair - last - 1))
            yield Entry(pairs[pair])
            last = pair


def parse_pharaoh(text: str, base: int = 0) -> Gold:
    sure, possible = set(), set()
    for token in text.split():
        if not (link := _LINK.fullmatch(token)):
            raise ShiftalignError(f"{token[:40]!r} is not a link such as 0-1 or 0p1")
        cell = int(link[1]) - base, int(link[3]) - base
        if min(cell) < 0:
            raise ShiftalignError(f"{token} has a 0, so the file does not count from 1")
        possible.add(cell)
        if link[2] == "-":
            sure.add(cell)
    return Gold(frozenset(sure), frozenset(possible))


def as_pharaoh(links: Gold) -> str:
    return " ".join(
        f"{i}{'-' if (i, j) in links.sure else 'p'}{j}" for i, j in sorted(links.possible)
    )


def _format_of(line: str) -> str:
    if _A3_HEADER.match(line):
        return "a3"
    if _NAACL_START.match(line):
        return "naacl"
    return "jsonl" if line.startswith("{") else "pharaoh"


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


def _check_surplus(short: LinkFile, long: LinkFile, n_pairs: int, surplus: Iterable[Entry]) -> None:
    n_surplus, has_links = 0, False
    for entry in surplus:
        n_surplus += 1
        has_links |= bool(entry.links.possible)
    counts = f"{short.name} has {n_pairs} pairs but {long.name} has {n_pairs + n_surplus}"
    if has_links:
        raise ShiftalignError(counts)
    log.warning("%s; the lines past the end are empty, and were left out", counts)
