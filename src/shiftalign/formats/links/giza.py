"""GIZA++'s A3 files: a header, the target, and then each source word with its partners, from 1."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from shiftalign.errors import ShiftalignError
from shiftalign.formats.links.lines import LinkLines
from shiftalign.formats.records import LinkRecord
from shiftalign.links.aer import Gold
from shiftalign.links.alignment import Cell

FIRST_LINE = re.compile(r"# Sentence pair \((\d{1,9})\)")


def read(lines: LinkLines) -> Iterator[LinkRecord]:
    """MGIZA's parts may have been joined in any order, so all pairs are read first."""
    pairs: dict[int, Gold] = {}
    numbered = iter(lines)
    for number, text in numbered:
        if not text:
            continue
        if not (header := FIRST_LINE.match(text)):
            raise lines.error(number, "expected '# Sentence pair (n) ...'")
        next(numbered, None)  # The target.
        if (source := next(numbered, None)) is None:
            raise lines.error(number, "the file ends inside this sentence pair")
        cells = _cells(lines, *source)
        if pairs.setdefault(int(header[1]), Gold(cells, cells)).sure != cells:
            raise lines.error(number, f"pair {header[1]} came before, with other links")
    return lines.in_order(pairs)


def write(records: Iterable[LinkRecord]) -> Iterator[str]:
    for number, record in enumerate(records, 1):
        if record.words is None:
            raise ShiftalignError("GIZA's format holds the words too, and these links have none")
        source, target = ([word.replace(" ", "\xa0") for word in side] for side in record.words)
        partners: dict[int, list[int]] = defaultdict(list)
        for i, j in sorted(record.links.possible):
            partners[i].append(j + 1)
        linked = {j for _, j in record.links.possible}
        partners[-1] = [j + 1 for j in range(len(target)) if j not in linked]
        entries = [
            " ".join([word, "({", *map(str, partners[i]), "})"])
            for i, word in enumerate(["NULL", *source], -1)
        ]
        yield (
            f"# Sentence pair ({number}) source length {len(source)} target length {len(target)} "
            f"alignment score : 1\n{' '.join(target)}\n{' '.join(entries)}\n"
        )


def _cells(lines: LinkLines, number: int, text: str) -> frozenset[Cell]:
    """Parsed by position, since a word may itself be NULL or a brace."""
    tokens = filter(None, text.rstrip().split(" "))
    cells = set()
    for i, word in enumerate(tokens, -1):
        token = next(tokens, "") if next(tokens, "") == "({" else ""
        while token.isdecimal() and len(token) < 10 and int(token) > 0:
            cells.add((i, int(token) - 1))
            token = next(tokens, "")
        if token != "})":
            raise lines.error(number, f"expected '({{ positions }})' after {word[:40]!r}")
    return frozenset(cell for cell in cells if cell[0] >= 0)
