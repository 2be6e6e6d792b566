"""Labels on words, and the runs of words that they mark."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from shiftalign.errors import ShiftalignError

_LABEL = re.compile(r"O|([BIESLU])(?:[-_](\S.*))?")


class Chunk(NamedTuple):
    """A labelled run of words. The end is not part of it."""

    start: int
    end: int
    kind: str


def is_label(text: str) -> bool:
    return bool(_LABEL.fullmatch(text))


def chunks(labels: Sequence[str]) -> list[Chunk]:
    """From BIO, IOB1, BIOES or BILOU. As for conlleval, an I that continues nothing begins."""
    found: list[Chunk] = []
    is_open = False
    for k, label in enumerate(labels):
        parts = _LABEL.fullmatch(label) if isinstance(label, str) else None
        if parts is None:
            raise ShiftalignError(f"{label!r:.40} is not a label such as O or B-LOC")
        role, kind = parts[1], parts[2] or ""
        if is_open and role in ("I", "E", "L") and found[-1].kind == kind:
            found[-1] = found[-1]._replace(end=k + 1)
        elif role:
            found.append(Chunk(k, k + 1, kind))
        is_open = role in ("B", "I")
    return found


def bio(found: Iterable[Chunk], n_words: int) -> list[str]:
    labels = ["O"] * n_words
    for start, end, kind in found:
        roles = "B" + "I" * (end - start - 1)
        labels[start:end] = [f"{role}-{kind}" if kind else role for role in roles]
    return labels
