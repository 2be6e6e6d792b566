"""What a projection gives."""

from dataclasses import dataclass
from html import escape
from typing import NamedTuple


class Placement(NamedTuple):
    """Where one annotation went. Spans are [start, end), in words for labels and else in the
    code points of the text without its tags."""

    label: str | None
    source_span: tuple[int, int]
    target_span: tuple[int, int] | None
    """None if it was not found."""
    confidence: float
    """From 0 to 1."""
    guessed: bool = False
    """For a tag, which is never left out: whether the links gave it no clear place."""


@dataclass(frozen=True)
class Projection:
    """A translation with what was carried over to it. `str()` gives the text."""

    text: str
    """The translation; from `markup`, with its tags."""
    placements: tuple[Placement, ...] = ()
    """In the source's order."""
    labels: tuple[str, ...] | None = None
    """From `labels`: one for each target word."""
    error: str | None = None
    """Why the pair was not aligned."""
    warnings: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><td>{escape(str(p.label or ''))}<td>{p.source_span}"
            f"<td>{p.target_span or 'not found'}{' (guessed)' if p.guessed else ''}"
            f"<td>{p.confidence:.2f}"
            for p in self.placements
        )
        head = "<tr><th>Label<th>Source<th>Target<th>Confidence"
        return f'<p dir="auto">{escape(self.error or self.text)}</p><table>{head}{rows}</table>'
