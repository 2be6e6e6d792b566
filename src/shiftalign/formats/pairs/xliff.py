"""XLIFF. A pair is a trans-unit of version 1, or a segment of version 2."""

from collections.abc import Iterable, Iterator

from shiftalign.errors import ShiftalignError
from shiftalign.formats.pairs.units import (
    ending_with,
    read_coded,
    sides_as_markup,
    unit_row,
    write_units,
)
from shiftalign.formats.records import InputFile, Row
from shiftalign.formats.xml import DECLARATION, Element, ElementStream, name_of, quoted
from shiftalign.text.languages import best_tags


def read(file: InputFile) -> Iterator[Row]:
    units = ElementStream(file.path, ("trans-unit", "segment"), "xliff")
    return ending_with(units.rest, _rows(units, file))


def write(rows: Iterable[Row], langs: tuple[str, str] | None) -> Iterator[str]:
    return write_units(rows, langs, "xliff", _write_version_1)


def _rows(units: ElementStream, file: InputFile) -> Iterator[Row]:
    is_empty = True
    for unit, original in units:
        is_empty, declared = False, _languages(unit)
        source, target = read_coded(unit.find("{*}source")), read_coded(unit.find("{*}target"))
        if not file.langs or not declared or _match(file.langs, declared):
            yield unit_row(source, target, _id(unit), original)
        elif _match(file.langs, declared[::-1]):
            yield unit_row(target, source, _id(unit), original)
        else:
            error = f"its languages are {' and '.join(declared)}"
            yield Row(error=error, id=_id(unit), original=original)
    if is_empty:
        raise ShiftalignError(f"{file.path} has no trans-unit or segment. It seems not to be XLIFF")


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
