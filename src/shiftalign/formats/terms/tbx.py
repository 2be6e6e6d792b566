"""Read and write TBX, the exchange format of term bases, in its layouts of 2008 and 2019."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.records import InputFile
from shiftalign.formats.terms.usage import Usage, read_usage
from shiftalign.formats.xml import DECLARATION, XmlElement, escaped, quoted
from shiftalign.formats.xml_reader import XmlReader
from shiftalign.text.languages import best_tags, same_base
from shiftalign.text.terms import Entry, lexicon_key

log = logger_for(__name__)

_CONCEPT_ELEMENTS = ("termEntry", "conceptEntry")


def read(file: InputFile) -> Iterator[Entry]:
    """Yield the entries of a TBX file that lead from the first of `file.langs` to the second."""
    path, langs = file.path, file.langs
    if langs is None:
        raise ShiftalignError(f"{path} needs `langs`, to say which of its languages to read")
    seen_tags: set[str] = set()
    unused_tags: set[str] = set()  # These have a wanted language in another script or region.
    has_entries = False
    for concept in XmlReader(path, _CONCEPT_ELEMENTS):
        if concept.error:
            log.warning("%s, line %d: left out: %s", path, concept.line, concept.error)
        terms_by_tag = _terms_by_language(concept.element)
        seen_tags.update(terms_by_tag)
        for language in langs:
            if not best_tags(language, terms_by_tag):
                unused_tags.update(tag for tag in terms_by_tag if same_base(tag, language))
        for entry in _concept_entries(terms_by_tag, langs, f"{path}, line {concept.line}"):
            has_entries = True
            yield entry
    if not has_entries:
        names = ", ".join(sorted(seen_tags))
        hint = f"Its languages are {names}" if seen_tags else "It seems not to be TBX"
        raise ShiftalignError(f"{path} has no terms in both {langs[0]} and {langs[1]}. {hint}")
    if unused_tags:
        names = ", ".join(sorted(unused_tags))
        log.warning("%s: terms in %s are not used for `langs='%s,%s'`", path, names, *langs)


def write(entries: Iterable[Entry], langs: tuple[str, str] | None) -> Iterator[str]:
    """Yield a TBX file in the layout of 2008, with one concept for all of a term's translations."""
    if langs is None:
        raise ShiftalignError("TBX names its languages, so give `langs`")
    concepts: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        concepts[lexicon_key(entry.source)].append(entry)
    yield (
        f'{DECLARATION}<martif type="TBX" xml:lang={quoted(langs[0])}>\n<martifHeader><fileDesc>'
        "<sourceDesc><p>shiftalign</p></sourceDesc></fileDesc></martifHeader>\n<text><body>\n"
    )
    for number, synonyms in enumerate(concepts.values(), 1):
        source = _language_section(langs[0], [synonyms[0].source])
        target = _language_section(langs[1], [entry.target for entry in synonyms])
        yield f'<termEntry id="c{number}">{source}{target}</termEntry>\n'
    yield "</body></text>\n</martif>\n"


def _terms_by_language(concept: XmlElement) -> dict[str, list[XmlElement]]:
    """Return a concept's <term> elements by language tag."""
    terms_by_tag: dict[str, list[XmlElement]] = {}
    for section in concept.descendants("langSet", "langSec"):
        terms_by_tag.setdefault(section.language, []).extend(section.descendants("term"))
    return terms_by_tag


def _concept_entries(
    terms_by_tag: dict[str, list[XmlElement]], langs: tuple[str, str], location: str
) -> Iterator[Entry]:
    """Yield each source term of one concept with its preferred or else first permitted target.

    A term that is not to be translated is its own target. Each other permitted target gives an
    admitted entry, and each that must not be used gives a forbidden one.
    """
    target_tags = best_tags(langs[1], terms_by_tag)
    if len(target_tags) > 1:
        choices = " or ".join(target_tags)
        raise ShiftalignError(f"{location}: {langs[1]} may be {choices}; keep only one")
    sources = _usage_by_text(terms_by_tag, best_tags(langs[0], terms_by_tag))
    targets = _usage_by_text(terms_by_tag, target_tags)
    # Weblate forbids a translation by giving it a concept of its own, whose source is forbidden.
    is_concept_forbidden = all(usage.is_forbidden for usage in sources.values())
    rejected = [text for text in targets if is_concept_forbidden or targets[text].is_rejected]
    permitted = [text for text in targets if text not in rejected]
    best = max(permitted, key=lambda text: targets[text].is_preferred, default=None)
    for source, usage in sources.items():
        entry = Entry(source, source, location, is_case_sensitive=usage.is_case_sensitive)
        if usage.is_untranslatable and not is_concept_forbidden:
            yield entry
        else:
            for target in permitted:
                yield entry._replace(target=target, is_admitted=target != best)
        for target in rejected:
            yield entry._replace(target=target, is_forbidden=True)


def _usage_by_text(
    terms_by_tag: dict[str, list[XmlElement]], tags: Sequence[str]
) -> dict[str, Usage]:
    """Map the text of each term in these languages to what the notes say about its use."""
    return {
        text: read_usage(_notes_on(term))
        for tag in tags
        for term in terms_by_tag[tag]
        if (text := " ".join(term.all_text().split()))
    }


def _notes_on(term: XmlElement) -> Iterator[tuple[str, str]]:
    """Yield the name and value of each note on a term, on its language or on its concept."""
    for section in term.ancestors():
        yield from section.attributes.items()
        for child in section.children():
            if child.name == "term" or any(child.descendants("term")):
                continue
            for note in child, *child.descendants():
                yield note.get("type") or note.name, note.leading_text()
        if section.name in _CONCEPT_ELEMENTS:
            return


def _language_section(language: str, terms: Sequence[str]) -> str:
    """Return a <langSet> element that holds these terms."""
    groups = "".join(f"<tig><term>{escaped(term)}</term></tig>" for term in terms)
    return f"<langSet xml:lang={quoted(language)}>{groups}</langSet>"
