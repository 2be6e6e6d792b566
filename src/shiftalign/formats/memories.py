"""The text of translation memories and localisation files: TMX, and XLIFF 1 and 2."""

from collections.abc import Iterator

from shiftalign.errors import ShiftalignError
from shiftalign.formats.xml import Element, elements, language_of, name_of
from shiftalign.text.languages import best_tags

TMX_SUFFIXES = (".tmx",)
XLIFF_SUFFIXES = (".xlf", ".xliff", ".sdlxliff", ".mxliff", ".mqxliff")
_HOLDS_TEXT = ("hi", "g", "mrk", "pc")  # Other inline elements hold the original file's codes.


def read_tmx(path: str, langs: tuple[str, str] | None) -> Iterator[tuple[str, str]]:
    """A side that a unit lacks is empty. With no `langs`, the file must have just two."""
    declared, seen, n_whole, named = "", set(), 0, langs is not None
    for unit in elements(path, ("header", "tu")):
        if name_of(unit) == "header":
            declared = unit.get("srclang", "")
            continue
        texts = {
            language_of(variant): _text(variant.find("{*}seg"))
            for variant in unit.iterchildren("{*}tuv")
        }
        place = f"{path}, line {unit.sourceline}"
        seen |= {tag.lower().replace("_", "-") for tag in texts}
        if not named and len(seen) > 2:
            raise ShiftalignError(
                f"{place}: the file has {', '.join(sorted(seen))}. Choose two with --langs"
            )
        if langs is None and len(texts) == 2:
            sources = best_tags(unit.get("srclang", declared), texts)
            first, second = sorted(texts, key=lambda tag: tag not in sources)
            langs = first, second
        source, target = (_side(texts, code, place) for code in langs) if langs else ("", "")
        n_whole += bool(source and target)
        yield source, target
    if not n_whole:
        held = f"Its languages are {', '.join(sorted(seen))}" if seen else "It seems not to be TMX"
        wanted = " and ".join(langs) if langs else "two languages"
        raise ShiftalignError(f"{path} has no unit in {wanted}. {held}")


def _side(texts: dict[str, str], code: str, place: str) -> str:
    tags = best_tags(code, texts)
    if len(tags) > 1:
        raise ShiftalignError(f"{place}: {code} may be {' or '.join(tags)}; say which in --langs")
    return texts[tags[0]] if tags else ""


def read_xliff(path: str) -> Iterator[tuple[str, str]]:
    """One for each trans-unit of version 1, or segment of version 2."""
    n_units = 0
    for n_units, unit in enumerate(elements(path, ("trans-unit", "segment")), 1):  # noqa: B007
        yield _text(unit.find("{*}source")), _text(unit.find("{*}target"))
    if not n_units:
        raise ShiftalignError(f"{path} has no trans-unit or segment. It seems not to be XLIFF")


def _text(element: Element | None) -> str:
    if element is None:
        return ""
    parts = [element.text or ""]
    for child in element:
        kind = (child.get("ctype") or child.get("subType") or child.get("type") or "").lower()
        breaks = kind in ("lb", "xlf:lb") or (child.text or "").lower().startswith("<br")
        parts += [_text(child) if name_of(child) in _HOLDS_TEXT else " " * breaks, child.tail or ""]
    return "".join(parts)
