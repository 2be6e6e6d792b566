"""The text of translation memories and localisation files: TMX, and XLIFF 1 and 2."""

from collections.abc import Iterator
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.xml import Element, elements, language_of, name_of
from shiftalign.text.languages import best_tags

TMX_SUFFIXES = (".tmx",)
XLIFF_SUFFIXES = (".xlf", ".xliff", ".sdlxliff", ".mxliff", ".mqxliff")
_HOLDS_TEXT = ("hi", "g", "mrk", "pc")  # Other inline elements hold the original file's codes.


class Unit(NamedTuple):
    source: str
    target: str
    id: str
    error: str | None = None


def read_tmx(path: str, langs: tuple[str, str] | None) -> Iterator[Unit]:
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
        yield Unit(source, target, unit.get("tuid", ""))
    if not n_whole:
        held = f"Its languages are {', '.join(sorted(seen))}" if seen else "It seems not to be TMX"
        wanted = " and ".join(langs) if langs else "two languages"
        raise ShiftalignError(f"{path} has no unit in {wanted}. {held}")


def _side(texts: dict[str, str], code: str, place: str) -> str:
    tags = best_tags(code, texts)
    if len(tags) > 1:
        raise ShiftalignError(f"{place}: {code} may be {' or '.join(tags)}; say which in --langs")
    return texts[tags[0]] if tags else ""


def read_xliff(path: str, langs: tuple[str, str] | None) -> Iterator[Unit]:
    """One for each trans-unit of version 1, or segment of version 2."""
    is_empty = True
    for unit in elements(path, ("trans-unit", "segment")):
        is_empty, declared = False, _languages(unit)
        texts = _text(unit.find("{*}source")), _text(unit.find("{*}target"))
        owners = [unit, unit.getparent()] if name_of(unit) == "segment" else [unit]
        name = "/".join(filter(None, (k.get("id") for k in owners[::-1] if k is not None)))
        if not langs or not declared or _match(langs, declared):
            yield Unit(*texts, name)
        elif _match(langs, declared[::-1]):
            yield Unit(texts[1], texts[0], name)
        else:
            yield Unit("", "", name, f"its languages are {' and '.join(declared)}")
    if is_empty:
        raise ShiftalignError(f"{path} has no trans-unit or segment. It seems not to be XLIFF")


def _languages(unit: Element) -> list[str]:
    for parent in unit.iterancestors():
        for keys in ("source-language", "target-language"), ("srcLang", "trgLang"):
            if all(found := [parent.get(key) for key in keys]):
                return found
    return []


def _match(langs: tuple[str, str], tags: list[str]) -> bool:
    return all(best_tags(code, [tag]) for code, tag in zip(langs, tags, strict=True))


def _text(element: Element | None) -> str:
    if element is None:
        return ""
    parts = [element.text or ""]
    for child in element:
        kind = (child.get("ctype") or child.get("subType") or child.get("type") or "").lower()
        breaks = kind in ("lb", "xlf:lb") or (child.text or "").lower().startswith("<br")
        parts += [_text(child) if name_of(child) in _HOLDS_TEXT else " " * breaks, child.tail or ""]
    return "".join(parts)
