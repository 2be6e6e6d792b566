"""Write a whole file with a person's edits, and read it back to make sure that it holds them."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.copies import open_copy
from shiftalign.formats.editing.catalogues import edited_catalogue
from shiftalign.formats.editing.edits import (
    NewSides,
    PairEdit,
    new_sides,
    pair_error,
    with_old_sides,
)
from shiftalign.formats.editing.records import edited_record, has_editable_record
from shiftalign.formats.outputs import open_output, output_group
from shiftalign.formats.records import Row
from shiftalign.segments.segment import Segment

_CATALOGUE_TYPES = ("xliff", "po")

_MAX_REFUSALS = 20  # A judgement: an error names so many of the pairs that cannot be written.


class AllowedEdits(NamedTuple):
    """The kinds of edit that can be written back into a file."""

    sides: tuple[bool, bool]
    """Whether the source can be edited, and whether the target can."""
    can_leave_out: bool


def is_catalogue(bitext: Bitext) -> bool:
    """Return True for XLIFF and PO, whose sources and units belong to a program."""
    return bitext.is_memory and bitext.file_type.name in _CATALOGUE_TYPES


def allowed_edits(bitext: Bitext, rows: Sequence[Row]) -> AllowedEdits | None:
    """Return what can be edited in a file that has these rows, or None if nothing can."""
    readable = [row for row in rows if not row.error]
    if is_catalogue(bitext):
        source, target = (any(row.columns[side] for row in readable) for side in (0, 1))
        return AllowedEdits((source, target), can_leave_out=False)
    has_records = not bitext.target_path and all(map(has_editable_record, readable))
    return AllowedEdits((True, True), True) if bitext.is_memory or has_records else None


def write_edited(bitext: Bitext, edits: Mapping[int, PairEdit], output: str) -> None:
    """Write a copy of a file with the edits, which are given by the indices of their rows.

    Args:
        bitext: The file, as it was read for the person who edited it.
        edits: The edits. One that changes nothing leaves its record as it is.
        output: The path to write to, which has the same suffixes as the file's own.

    Raises:
        ShiftalignError: If an edit cannot be written, or breaks a code. The error names its pair.
    """
    rows = list(replace(bitext, is_copied=bitext.unit == "line" and not bitext.is_memory))
    allowed = allowed_edits(bitext, rows)
    if allowed is None:
        raise ShiftalignError(f"{bitext.name} cannot be written back. Download it as TMX")
    for index, edit in sorted(edits.items()):
        if index >= len(rows):
            raise pair_error(index, f"{bitext.name} has only {len(rows)} pairs")
        if edit.is_left_out and not allowed.can_leave_out:
            raise pair_error(index, f"no unit can be left out of {bitext.name}")
    left_out = {index for index, edit in edits.items() if edit.is_left_out}
    changes = _changed_sides(rows, edits)
    kept = {index: row for index, row in enumerate(rows) if index not in left_out}
    if not kept:
        raise ShiftalignError("every pair is left out")
    if is_catalogue(bitext):
        targets = {index: _new_target(rows[index], changes[index], index) for index in changes}
        content = edited_catalogue(bitext.files[0], rows, targets)
        with open_output(output, bitext.paths, bitext.file_type.name) as file:
            file.buffer.write(content)
    else:
        _copy_records(bitext, rows, changes, left_out, output)
    if changes:
        _verify(replace(bitext, path=output), kept, changes)


def _changed_sides(rows: Sequence[Row], edits: Mapping[int, PairEdit]) -> dict[int, NewSides]:
    """Return the new sides of each kept row that changes. An error names every refused pair."""
    changes = {}
    refusals = []
    for index, edit in sorted(edits.items()):
        if edit.is_left_out:
            continue
        try:
            if (sides := new_sides(rows[index], edit, index)) != (None, None):
                changes[index] = sides
        except ShiftalignError as error:
            refusals.append(str(error))
    if refusals:
        raise ShiftalignError("; ".join(refusals[:_MAX_REFUSALS]))
    return changes


def _new_target(row: Row, sides: NewSides, index: int) -> Segment:
    """Return the new side that is the file's target, or raise if its source was edited."""
    target = sides[row.columns.index(1)]
    if target is None or sides[row.columns.index(0)] is not None:
        raise pair_error(index, "only its translation can be edited")
    return target


def _copy_records(
    bitext: Bitext,
    rows: Sequence[Row],
    changes: Mapping[int, NewSides],
    left_out: Set[int],
    output: str,
) -> None:
    """Copy the records of TMX, JSONL or a table, with their changes and without those left out."""
    assert rows[0].original is not None
    with (
        output_group() as group,
        open_copy(group, [output], bitext, rows[0].original.file_type) as copy,
    ):
        for index, row in enumerate(rows):
            try:
                if index in changes and row.original:
                    text = edited_record(row, changes[index])
                    row = row._replace(original=row.original._replace(text=text))
                copy.add(row, is_wanted=index not in left_out)
            except ShiftalignError as error:
                raise pair_error(index, str(error)) from error
            except UnicodeEncodeError as error:
                problem = f"the file's encoding has no “{error.object[error.start]}”"
                raise pair_error(index, problem) from error


def _verify(written: Bitext, kept: Mapping[int, Row], changes: Mapping[int, NewSides]) -> None:
    """Raise an error unless a written file gives each changed pair, and its other pairs too."""

    def as_compared(segments: Iterable[Segment]) -> list[str]:
        """Return the texts, with a mark for each code. A table need not keep their spacing."""
        texts = [segment.masked_text for segment in segments]
        return texts if written.is_memory else [" ".join(text.split()) for text in texts]

    # A table drops the blank rows that come to stand at its ends.
    expected = {
        index: as_compared(with_old_sides(changes.get(index, (None, None)), row))
        for index, row in kept.items()
    }
    actual = (as_compared(row.segments) for row in written)
    with_text = (index for index, texts in expected.items() if any(texts))
    for index, texts in zip_longest(with_text, filter(any, actual)):
        if index is None or texts != expected[index]:
            problem = "the file would not hold exactly its text"
            raise pair_error(max(changes) if index is None else index, problem)
