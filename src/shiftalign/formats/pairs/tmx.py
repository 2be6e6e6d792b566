"""TMX, the exchange format of translation memories."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from shiftalign.errors import ShiftalignError
from shiftalign.formats.pairs.units import (
    CodedText,
    ending_with,
    read_coded,
    sides_as_markup,
    unit_row,
    write_units,
)
from shiftalign.formats.records import InputFile, Row
from shiftalign.formats.xml import DECLARATION, ElementStream, escaped, language_of, name_of, quoted
from shiftalign.text.languages import best_tags, same_base
from shiftalign.version import __version__


def read(file: InputFile) -> Iterator[Row]:
    """A side that a unit lacks is empty. With no `langs`, the file must have just two."""
    units = ElementStream(file.path, ("header", "tu"), "tmx")
    return ending_with(units.rest, _rows(units, file))


def write(rows: Iterable[Row], langs: tuple[str, str] | None) -> Iterator[str]:
    return write_units(rows, langs, "tmx", _write_new)


def _rows(units: ElementStream, file: InputFile) -> Iterator[Row]:
    langs, seen, n_whole = file.langs, set(), 0
    declared = header = ""
    for unit, original in units:
        if name_of(unit) == "header":
            declared, header = unit.get("srclang", ""), header + original.whole()
            continue
        original, header = original._replace(before=header + original.before), ""
        sides = {
            language_of(variant): read_coded(variant.find("{*}seg"))
            for variant in unit.iterchildren("{*}tuv")
        }
        place = f"{file.path}, line {unit.sourceline}"
        seen |= {tag.lower().replace("_", "-") for tag in sides}
        if file.langs is None and len(seen) > 2:
            raise ShiftalignError(
                f"{place}: the file has {', '.join(sorted(seen))}. Choose two with --langs"
            )
        if langs is None and len(sides) == 2:
            sources = best_tags(unit.get("srclang", declared), sides)
            first, second = sorted(sides, key=lambda tag: tag not in sources)
            langs = first, second
        source = target = CodedText()
        if langs:
            source, target = (_side(sides, code, place) for code in langs)
        if source.text and target.text:
            n_whole += 1
        row = unit_row(source, target, unit.get("tuid", ""), original)
        yield row._replace(error=_other_variety(sides, langs or ()), langs=langs)
    if not n_whole:
        held = f"Its languages are {', '.join(sorted(seen))}" if seen else "It seems not to be TMX"
        wanted = " and ".join(langs) if langs else "two languages"
        raise ShiftalignError(f"{file.path} has no unit in {wanted}. {held}")


def _other_variety(sides: Collection[str], langs: Sequence[str]) -> str | None:
    """Says so if a side is there only in another script or region."""
    taken = {tag for code in langs for tag in best_tags(code, sides)}
    for code in langs:
        others = [tag for tag in sides if same_base(tag, code) and tag not in taken]
        if others and not best_tags(code, sides):
            return f"it has {' and '.join(others)}, and not {code}"
    return None


def _side(sides: dict[str, CodedText], code: str, place: str) -> CodedText:
    tags = best_tags(code, sides)
    if len(tags) > 1:
        raise ShiftalignError(f"{place}: {code} may be {' or '.join(tags)}; say which in --langs")
    return sides[tags[0]] if tags else CodedText()


def _write_new(rows: Iterable[Row], langs: tuple[str, str]) -> Iterator[str]:
    yield (
        f'{DECLARATION}<tmx version="1.4">\n<header creationtool="shiftalign" '
        f'creationtoolversion="{__version__}" segtype="sentence" o-tmf="none" adminlang="en" '
        f'srclang={quoted(langs[0])} datatype="plaintext"/>\n<body>\n'
    )
    for row in rows:
        variants = "".join(
            f"<tuv xml:lang={quoted(code)}><seg>{markup}</seg></tuv>"
            for code, markup in zip(langs, sides_as_markup(row), strict=True)
        )
        attributes = f" tuid={quoted(row.id)}" if row.id else ""
        properties = "".join(
            f"<prop type={quoted(f'x-{name}')}>{escaped(str(value))}</prop>"
            for name, value in (row.extra or {}).items()
        )
        yield f"<tu{attributes}>{properties}{variants}</tu>\n"
    yield "</body>\n</tmx>\n"
