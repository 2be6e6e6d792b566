"""Terms from TBX, in the layouts of 2008 (martif) and 2019 (tbx)."""

from collections.abc import Iterator

from shiftalign.errors import ShiftalignError
from shiftalign.formats.xml import Element, elements, language_of, name_of
from shiftalign.text.languages import best_tags
from shiftalign.text.terms import Entry

_REJECTED = ("deprecated", "superseded", "notrecommended", "obsolete", "forbidden")


def read_tbx(path: str, langs: tuple[str, str] | None) -> Iterator[Entry]:
    """Every source term of a concept maps to its preferred target, or else its first."""
    if langs is None:
        raise ShiftalignError(f"{path} needs --langs, to say which of its languages to read")
    seen: set[str] = set()
    n_found = 0
    for concept in elements(path, ("termEntry", "conceptEntry")):
        sections: dict[str, list[Element]] = {}
        for section in concept.iter("{*}langSet", "{*}langSec"):
            sections.setdefault(language_of(section), []).extend(section.iter("{*}term"))
        seen |= sections.keys()
        place = f"{path}, line {concept.sourceline}"
        sources, tags = (best_tags(code, sections) for code in langs)
        if len(tags) > 1:
            raise ShiftalignError(f"{place}: {langs[1]} may be {' or '.join(tags)}; keep only one")
        targets = [
            term
            for tag in tags
            for term in sections[tag]
            if _text(term) and not is_rejected(_status(term))
        ]
        for target in sorted(targets, key=lambda term: "preferred" not in _status(term))[:1]:
            for source in filter(None, (_text(term) for tag in sources for term in sections[tag])):
                n_found += 1
                yield Entry(source, _text(target), place)
    if not n_found:
        held = f"Its languages are {', '.join(sorted(seen))}" if seen else "It seems not to be TBX"
        raise ShiftalignError(f"{path} has no terms in both {langs[0]} and {langs[1]}. {held}")


def is_rejected(status: str) -> bool:
    return any(word in "".join(status.lower().split()) for word in _REJECTED)


def _text(term: Element) -> str:
    return " ".join("".join(term.itertext()).split())


def _status(term: Element) -> str:
    notes = (
        note.text or ""
        for note in term.getparent().iter()
        if note.get("type", name_of(note)).lower()
        in ("administrativestatus", "normativeauthorization", "usagestatus", "status")
    )
    return "".join("".join(notes).lower().split())
