"""TBX, the exchange format of term bases, in the layouts of 2008 (martif) and 2019 (tbx)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.records import InputFile
from shiftalign.formats.xml import (
    DECLARATION,
    Element,
    ElementStream,
    escaped,
    language_of,
    name_of,
    quoted,
)
from shiftalign.text.languages import best_tags, same_base
from shiftalign.text.terms import Entry, term_key

log = logger_for(__name__)

_REJECTED = ("deprecated", "superseded", "notrecommended", "obsolete", "forbidden")


def read(file: InputFile) -> Iterator[Entry]:
    """Every source term of a concept maps to its preferred target, or else its first."""
    path, langs = file.path, file.langs
    if langs is None:
        raise ShiftalignError(f"{path} needs --langs, to say which of its languages to read")
    seen: set[str] = set()
    passed_over: set[str] = set()
    n_found = 0
    for concept, _ in ElementStream(path, ("termEntry", "conceptEntry"), "tbx"):
        sections: dict[str, list[Element]] = {}
        for section in concept.iter("{*}langSet", "{*}langSec"):
            sections.setdefault(language_of(section), []).extend(section.iter("{*}term"))
        seen |= sections.keys()
        place = f"{path}, line {concept.sourceline}"
        sources, tags = (best_tags(code, sections) for code in langs)
        for code, found in zip(langs, (sources, tags), strict=True):
            if not found:
                passed_over |= {tag for tag in sections if same_base(tag, code)}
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
    if passed_over:
        tags = sorted(passed_over)
        log.warning("%s: terms in %s are not used for --langs %s,%s", path, ", ".join(tags), *langs)


def write(entries: Iterable[Entry], langs: tuple[str, str] | None) -> Iterator[str]:
    """In the layout of 2008, which most tools read. A term's translations share a concept."""
    if langs is None:
        raise ShiftalignError("TBX names its languages, so give --langs")
    concepts: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        concepts[term_key(entry.source)].append(entry)
    yield (
        f'{DECLARATION}<martif type="TBX" xml:lang={quoted(langs[0])}>\n<martifHeader><fileDesc>'
        "<sourceDesc><p>shiftalign</p></sourceDesc></fileDesc></martifHeader>\n<text><body>\n"
    )
    for number, synonyms in enumerate(concepts.values(), 1):
        source = _section(langs[0], [synonyms[0].source])
        target = _section(langs[1], [entry.target for entry in synonyms])
        yield f'<termEntry id="c{number}">{source}{target}</termEntry>\n'
    yield "</body></text>\n</martif>\n"


def _section(language: str, terms: Sequence[str]) -> str:
    groups = "".join(f"<tig><term>{escaped(term)}</term></tig>" for term in terms)
    return f"<langSet xml:lang={quoted(language)}>{groups}</langSet>"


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
