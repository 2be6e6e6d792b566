"""XLIFF. A pair is a segment, or a trans-unit of version 1 that marks none."""

from collections.abc import Iterable, Iterator

from shiftalign.errors import ShiftalignError
from shiftalign.formats.pairs.units import (
    CodedText,
    ending_with,
    read_coded,
    sides_as_markup,
    unit_row,
    write_units,
)
from shiftalign.formats.records import InputFile, Original, Row
from shiftalign.formats.xml import DECLARATION, Element, ElementStream, name_of, quoted
from shiftalign.text.languages import best_tags


def read(file: InputFile) -> Iterator[Row]:
    units = ElementStream(file.path, ("trans-unit", "unit", "segment"), "xliff", whole="unit")
    skipped: list[str] = []
    rows = _rows(_parts(units, skipped), file)
    return ending_with(lambda: "".join(skipped) + units.rest(), rows)


def write(rows: Iterable[Row], langs: tuple[str, str] | None) -> Iterator[str]:
    return write_units(rows, langs, "xliff", _write_version_1)


def _rows(parts: Iterable[tuple[Element, Original]], file: InputFile) -> Iterator[Row]:
    is_empty = True
    for unit, original in parts:
        is_empty, declared = False, _languages(unit)
        as_declared = not file.langs or not declared or _match(file.langs, declared)
        if not is_translatable(unit):
            yield Row(error='it is marked translate="no"', id=_id(unit), original=original)
        elif as_declared or (file.langs and _match(file.langs, declared[::-1])):
            for name, source, target in _segments(unit):
                sides = (source, target) if as_declared else (target, source)
                langs = (declared[0], declared[1]) if declared else None
                yield unit_row(*sides, name, original)._replace(langs=file.langs or langs)
                original = Original(original.file_type, "")  # The first has the whole unit.
        else:
            error = f"its languages are {' and '.join(declared)}"
            yield Row(error=error, id=_id(unit), original=original)
    if is_empty:
        raise ShiftalignError(f"{file.path} has no trans-unit or segment. It seems not to be XLIFF")


def _parts(units: ElementStream, skipped: list[str]) -> Iterator[tuple[Element, Original]]:
    """Each trans-unit of version 1, and each segment of version 2, whose first has its whole unit.

    A unit with no segment waits in `skipped` for the next original.
    """
    for unit, original in units:
        parts = unit.findall("{*}segment") if name_of(unit) == "unit" else [unit]
        if not parts:
            skipped.append(original.whole())
        for part in parts:
            yield part, original._replace(before="".join(skipped) + original.before)
            original = Original(original.file_type, "")
            skipped.clear()


def _segments(unit: Element) -> Iterator[tuple[str, CodedText, CodedText]]:
    """Each with its id. A unit of version 1 is cut where both its sides mark their segments."""
    source, target = unit.find("{*}source"), unit.find("{*}target")
    sources, targets = marked_segments(unit.find("{*}seg-source")), marked_segments(target)
    if sources and (targets or not read_coded(target).text.strip()):
        for number in sources | targets:
            name = f"{_id(unit)}/{number}" if len(sources | targets) > 1 else _id(unit)
            yield name, read_coded(sources.get(number)), read_coded(targets.get(number))
    else:
        yield _id(unit), read_coded(source), read_coded(target)


def marked_segments(side: Element | None) -> dict[str, Element]:
    marks = [] if side is None else [k for k in side.iter("{*}mrk") if k.get("mtype") == "seg"]
    by_id = {mark.get("mid"): mark for mark in marks}
    if None in by_id or len(by_id) < len(marks):
        return {str(number): mark for number, mark in enumerate(marks, 1)}
    return by_id


def is_translatable(unit: Element) -> bool:
    """The nearest that says so decides: the unit, or a group or file around it."""
    said = (element.get("translate") for element in (unit, *unit.iterancestors()))
    return next(filter(None, said), "yes") != "no"


def _id(unit: Element) -> str:
    """A segment's is UNIT/SEGMENT."""
    owners = [unit.getparent(), unit] if name_of(unit) == "segment" else [unit]
    return "/".join(owner.get("id") for owner in owners if owner is not None and owner.get("id"))


def _languages(unit: Element) -> list[str]:
    for parent in unit.iterancestors():
        for keys in ("source-language", "target-language"), ("srcLang", "trgLang"):
            tags = [parent.get(key) for key in keys]
            if all(tags):
                return tags
    return []


def _match(langs: tuple[str, str], tags: list[str]) -> bool:
    return all(best_tags(code, [tag]) for code, tag in zip(langs, tags, strict=True))


def _write_version_1(rows: Iterable[Row], langs: tuple[str, str]) -> Iterator[str]:
    yield (
        f'{DECLARATION}<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n'
        f'<file original="" datatype="plaintext" source-language={quoted(langs[0])} '
        f"target-language={quoted(langs[1])}><body>\n"
    )
    for number, row in enumerate(rows, 1):
        source, target = sides_as_markup(row)
        yield (
            f'<trans-unit id={quoted(row.id or str(number))} xml:space="preserve">'
            f"<source>{source}</source><target>{target}</target></trans-unit>\n"
        )
    yield "</body></file></xliff>\n"
