"""Cut a text into its marked and unmarked parts, for every kind of report."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from shiftalign.checks.finding import Spans

OPENING_MARK, CLOSING_MARK = "⟦", "⟧"


class TextPart(NamedTuple):
    """A stretch of a text, which a finding marks either wholly or not at all."""

    text: str
    is_marked: bool
    start: int
    """Where the stretch starts in the whole text."""
    end: int


def marked_parts(
    text: str, spans: Iterable[tuple[int, int]], max_part_length: int | None = None
) -> list[TextPart]:
    """Cut a text at the spans, of which any that overlap are joined.

    A part that is longer than `max_part_length` keeps only what is nearest to the marked words.
    """
    joined: list[list[int]] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1][1] = max(joined[-1][1], end)
        elif start < end:
            joined.append([start, end])
    edges = [0, *(edge for span in joined for edge in span), len(text)]
    parts = []
    for index, (start, end) in enumerate(pairwise(edges)):
        part = text[start:end]
        if max_part_length and len(part) > max_part_length:
            half = max_part_length // 2
            keeps_start, keeps_end = index > 0 or not joined, index < len(edges) - 2
            if keeps_start and keeps_end:
                part = f"{part[:half]}…{part[-half:]}"
            else:
                part = (
                    f"{part[:max_part_length]}…" if keeps_start else f"…{part[-max_part_length:]}"
                )
        if part:
            parts.append(TextPart(part, index % 2 == 1, start, end))
    return parts


def with_brackets(text: str, spans: Spans) -> str:
    """Return the whole text with brackets around the spans, as in 'Wait ⟦15⟧ minutes.'"""
    return "".join(
        OPENING_MARK + part.text + CLOSING_MARK if part.is_marked else part.text
        for part in marked_parts(text, spans)
    )
