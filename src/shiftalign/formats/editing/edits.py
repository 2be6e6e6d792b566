"""Define an edit to one pair, and refuse one that would break the pair's codes."""

from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.localisation.code_tokens import (
    describe_unshared_tokens,
    read_tokens,
    with_tokens,
)
from shiftalign.formats.records import Exemption, Row
from shiftalign.segments.segment import Segment
from shiftalign.segments.verification import find_certain_faults

UNNESTED_CODES = "a pair of codes lacks one of its ends, or overlaps another"


class PairEdit(NamedTuple):
    """What a person did to one pair. A text has tokens for its codes, or is None if unchanged."""

    source: str | None = None
    target: str | None = None
    is_left_out: bool = False


NewSides = tuple[Segment | None, Segment | None]
"""A pair's new source and target. A side that stays as it is has None."""


def pair_error(index: int, problem: str) -> ShiftalignError:
    """Return the error for an edit that cannot be written, given its pair's index."""
    return ShiftalignError(f"pair {index + 1} cannot be written: {problem}")


def why_read_only(row: Row) -> str | None:
    """Return in a few words why a row's texts cannot be edited, or None if they can."""
    if row.exemption in (Exemption.LOCKED, Exemption.OTHER_LANGUAGES, Exemption.FUZZY):
        return row.exemption.value
    if row.headings:
        return "a header"
    return "unreadable" if row.error else None


def new_sides(row: Row, edit: PairEdit, index: int) -> NewSides:
    """Return the sides that an edit changes, or raise an error if it may not or breaks a code."""
    old_texts, tables = with_tokens(*row.segments)
    source, target = (
        None if text in (None, old_texts[side]) else read_tokens(text or "", tables, side).segment
        for side, text in enumerate((edit.source, edit.target))
    )
    if source is None and target is None:
        return None, None
    if reason := why_read_only(row):
        raise pair_error(index, f"it is {reason}")
    new_texts = [old if new is None else new for new, old in zip(edit[:2], old_texts, strict=True)]
    token_fault = describe_unshared_tokens(new_texts, tables)  # It names what a person sees.
    if not all(side.is_well_nested() for side in (source, target) if side):
        raise pair_error(index, token_fault or UNNESTED_CODES)
    old_faults = _faults(row, *row.segments)
    for fault in _faults(row, *with_old_sides((source, target), row)):
        if fault not in old_faults:
            raise pair_error(index, token_fault or fault)
    return source, target


def with_old_sides(sides: NewSides, row: Row) -> list[Segment]:
    """Return a pair's source and target as they are after an edit."""
    return [old if new is None else new for new, old in zip(sides, row.segments, strict=True)]


def _faults(row: Row, source: Segment, target: Segment) -> list[str]:
    """Return how these sides of a row would surely break a program. An empty side breaks none."""
    if row.uncompared_segments or not all(side.masked_text.strip() for side in (source, target)):
        return []
    return find_certain_faults(source, target, row.grammar, row.optional_placeholders)
