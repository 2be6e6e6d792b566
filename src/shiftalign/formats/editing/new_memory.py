"""Write pairs that may have the inline codes of XLIFF or TMX as a new TMX file."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from shiftalign.formats.bead_codes import spell_as_tmx
from shiftalign.formats.editing.edits import UNNESTED_CODES, pair_error
from shiftalign.formats.localisation import tmx
from shiftalign.formats.localisation.xml_segments import segment_to_xml
from shiftalign.formats.records import Row
from shiftalign.segments.codes import INFERRED_FAMILY
from shiftalign.segments.segment import Code, Role, Segment


class MemoryUnit(NamedTuple):
    """One pair that is to be written."""

    number: int
    """Its number among all the pairs of its corpus, which becomes its id."""
    source: Segment
    target: Segment
    has_tmx_codes: bool = False
    """Whether its codes are TMX's own elements, which are written as they are."""
    has_plain_side: bool = False
    """Whether one side is from a document with no codes, so that their lack is no fault."""


def write_memory(units: Iterable[MemoryUnit], langs: tuple[str, str]) -> Iterator[str]:
    """Yield the text of a TMX file. Raise an error at a unit whose codes cannot be written."""
    return tmx.write_units(((_row_of(unit), _contents_of(unit)) for unit in units), langs)


def _row_of(unit: MemoryUnit) -> Row:
    """Return the row that holds a unit's id and properties."""
    plain_side = "target" if unit.source.codes else "source"
    extra = {tmx.PLAIN_SIDE_FIELD: plain_side} if unit.has_plain_side else None
    return Row(id=str(unit.number), extra=extra)


def _contents_of(unit: MemoryUnit) -> Iterable[str]:
    """Return the markup inside each of a unit's two <seg> elements."""
    sides = unit.source, unit.target
    if not unit.has_tmx_codes:
        source, target = (Segment(map(_as_native, side.parts())) for side in sides)
        return spell_as_tmx(source, target)
    if not all(side.is_well_nested() for side in sides):
        raise pair_error(unit.number - 1, UNNESTED_CODES)
    return map(segment_to_xml, sides)


def _as_native(part: str | Code) -> str | Code:
    """Return a code of XLIFF with the original document's markup, if the file gave that.

    An annotation, such as a comment's mark, gives only the characters that it stands for.
    """
    if isinstance(part, str):
        return part
    if part.is_annotation:
        return part.text
    role = Role.POINT if part.family == INFERRED_FAMILY else part.role
    return replace(part, markup=part.native_code or part.markup, role=role)
