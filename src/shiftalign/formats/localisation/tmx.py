"""Read and write TMX, the exchange format of translation memories.

A unit (<tu>) holds one variant (<tuv>) for each language. As a row it gives two of them. For
rewriting, each variant other than the source is a message.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.localisation.rows import (
    attach_originals,
    original_of_unit,
    required_langs,
    row_from_segments,
)
from shiftalign.formats.localisation.units import Change, Message, Unit, WrittenTarget
from shiftalign.formats.localisation.xml_segments import (
    XmlEditor,
    read_segment,
    untranslated_subflows,
)
from shiftalign.formats.records import Exemption, InputFile, Original, Row
from shiftalign.formats.xml import DECLARATION, XmlElement, XmlUnit, escaped, quoted
from shiftalign.formats.xml_reader import XmlReader
from shiftalign.segments.grammars import Grammar, grammar_for_datatype
from shiftalign.segments.segment import Segment
from shiftalign.text.languages import best_tags, same_base
from shiftalign.version import __version__

_UNIT_NAMES = ("header", "tu")
# Trados and memoQ write the first kind of property, and OmegaT the other two.
_CONTEXT_PROPERTY = re.compile("x-context.*|id|file", re.IGNORECASE)
PLAIN_SIDE_FIELD = "plain_side"
"""`pair` names in this field a side whose document has no codes, so that their lack is no fault."""
_ANY_LANGUAGE = ("", "*all*")  # By the standard, srclang="*all*" lets any variant be the source.


class _Variant(NamedTuple):
    """One language's version of a unit."""

    element: XmlElement
    """The <tuv>."""
    language: str
    segment: Segment


class _TmxUnit(NamedTuple):
    """A <tu>, or the file's <header>, which has no variants."""

    xml: XmlUnit
    source_language: str
    """The unit's `srclang`, or else the header's."""
    variants: list[_Variant]
    grammar: Grammar
    """What the unit's `datatype`, or else the header's, says about its placeholders."""

    @property
    def context(self) -> str:
        """Return the properties that say where the unit is used, if it has any."""
        properties = self.xml.element.children("prop")
        return "/".join(
            prop.all_text() for prop in properties if _CONTEXT_PROPERTY.fullmatch(prop.get("type"))
        )

    @property
    def is_header(self) -> bool:
        """Return True if this is the file's <header>."""
        return self.xml.element.name == "header"


def read_rows(file: InputFile) -> Iterator[Row]:
    """Yield a row for each unit, with an empty side for a language that the unit lacks.

    Without `file.langs`, the file must have only two languages.
    """
    reader = XmlReader(file.path, _UNIT_NAMES)
    return attach_originals(_rows_by_unit(reader, file), lambda: reader.rest)


def read_units(file: InputFile, new_language: str | None = None) -> Iterator[Unit]:
    """Yield the file as units whose targets can be rewritten. A `new_language` is refused.

    With `file.langs`, only the variants in its second language are messages.
    """
    if new_language:
        raise ShiftalignError(
            f"{file.path} is a translation memory. 'translate' takes XLIFF and PO"
        )
    reader = XmlReader(file.path, _UNIT_NAMES)
    has_units = False
    for unit in _read_variants(reader):
        has_units |= not unit.is_header
        yield _to_editable_unit(unit, file.langs)
    if not has_units:
        raise ShiftalignError(f"{file.path} has no unit. It seems not to be TMX")
    yield Unit.from_bytes(reader.rest.encode(reader.encoding))


def write_rows(rows: Iterable[Row], langs: tuple[str, str] | None) -> Iterator[str]:
    """Yield a TMX 1.4 file with a unit for each row. A row's extra fields become properties."""
    return write_units(((row, map(escaped, row.texts)) for row in rows), langs)


def write_units(
    units: Iterable[tuple[Row, Iterable[str]]], langs: tuple[str, str] | None
) -> Iterator[str]:
    """Yield a TMX 1.4 file from rows that each come with the markup of their two segments."""
    langs = required_langs(langs, "TMX")
    yield (
        f'{DECLARATION}<tmx version="1.4">\n<header creationtool="shiftalign" '
        f'creationtoolversion="{__version__}" segtype="sentence" o-tmf="none" adminlang="en" '
        f'srclang={quoted(langs[0])} datatype="plaintext"/>\n<body>\n'
    )
    for row, contents in units:
        variants = "".join(
            f"<tuv xml:lang={quoted(language)}><seg>{content}</seg></tuv>"
            for language, content in zip(langs, contents, strict=True)
        )
        attributes = f" tuid={quoted(row.id)}" if row.id else ""
        properties = "".join(
            f"<prop type={quoted(f'x-{name}')}>{escaped(str(value))}</prop>"
            for name, value in (row.extra or {}).items()
        )
        yield f"<tu{attributes}>{properties}{variants}</tu>\n"
    yield "</body>\n</tmx>\n"


def _read_variants(reader: XmlReader) -> Iterator[_TmxUnit]:
    """Yield the header and each unit of the file, with the segment of every variant."""
    header: dict[str, str] = {}
    for unit in reader:
        element = unit.element
        if element.name == "header":
            header = element.attributes
        variants = [
            _Variant(variant, variant.language, read_segment(unit, variant.child("seg")))
            for variant in element.children("tuv")
        ]
        attributes = header | element.attributes
        grammar = grammar_for_datatype(attributes.get("datatype"))
        yield _TmxUnit(unit, attributes.get("srclang", ""), variants, grammar)


def _rows_by_unit(reader: XmlReader, file: InputFile) -> Iterator[tuple[Original, list[Row]]]:
    """Yield each unit's text with its one row. Raise if no unit has both languages."""
    langs = file.langs
    seen_languages: set[str] = set()
    has_whole_pair = False
    first_error = None
    for unit in _read_variants(reader):
        original = original_of_unit(unit.xml, "tmx")
        if unit.is_header:
            yield original, []
            continue
        segments = {variant.language: variant.segment for variant in unit.variants}
        location = f"{file.path}, line {unit.xml.line}"
        seen_languages.update(tag.lower().replace("_", "-") for tag in segments)
        if file.langs is None and len(seen_languages) > 2:
            names = ", ".join(sorted(seen_languages))
            raise ShiftalignError(f"{location}: the file has {names}. Choose two with `langs`")
        langs = langs or _source_first(segments, unit.source_language)
        row = _to_row(unit, segments, langs, location)
        first_error = first_error or (unit.xml.error and f"{location}: {unit.xml.error}")
        has_whole_pair |= bool(row.source and row.target) or row.exemption is Exemption.NO_WORDS
        yield original, [row]
    if not has_whole_pair:
        if first_error:
            raise ShiftalignError(first_error)
        names = ", ".join(sorted(seen_languages))
        hint = f"Its languages are {names}" if seen_languages else "It seems not to be TMX"
        wanted = " and ".join(langs) if langs else "two languages"
        raise ShiftalignError(f"{file.path} has no unit in {wanted}. {hint}")


def _source_first(tags: Collection[str], source_language: str) -> tuple[str, str] | None:
    """Return a unit's two language tags with the source's first, or None unless it has two."""
    if len(tags) != 2:
        return None
    source_tags = best_tags(source_language, tags)
    source, target = sorted(tags, key=lambda tag: tag not in source_tags)
    return source, target


def _to_row(
    unit: _TmxUnit, segments: dict[str, Segment], langs: tuple[str, str] | None, location: str
) -> Row:
    """Return the row for a unit, given its segments by language tag.

    The row has an error if a wanted language is there only in another script or region.
    """
    unit_id = unit.xml.element.get("tuid")
    if unit.xml.error or not segments:
        return Row(error=unit.xml.error, id=unit_id)
    if langs is None:
        return Row(id=unit_id, exemption=Exemption.OTHER_LANGUAGES)
    sides = []
    tags_by_language = {language: best_tags(language, segments) for language in langs}
    for language in langs:
        tags = tags_by_language[language]
        if len(tags) > 1:
            raise ShiftalignError(
                f"{location}: {language} may be {' or '.join(tags)}; say which in `langs`"
            )
        sides.append(segments[tags[0]] if tags else Segment())
    error = _report_other_variety(segments, tags_by_language)
    row = row_from_segments(sides[0], sides[1], unit.grammar)
    if any(
        prop.get("type") == f"x-{PLAIN_SIDE_FIELD}" for prop in unit.xml.element.children("prop")
    ):
        row = row._replace(
            source_segment=None, target_segment=None, uncompared_segments=row.segments
        )
    if not all(tags_by_language.values()):
        row = row._replace(exemption=Exemption.OTHER_LANGUAGES)
    return row._replace(error=error, id=unit_id, langs=langs, context=unit.context)


def _report_other_variety(
    unit_tags: Collection[str], tags_by_language: dict[str, list[str]]
) -> str | None:
    """Return a message if a unit has a wanted language only in another script or region."""
    for language, tags in tags_by_language.items():
        if tags:
            continue
        used_tags = {tag for matched in tags_by_language.values() for tag in matched}
        others = [tag for tag in unit_tags if same_base(tag, language) and tag not in used_tags]
        if others:
            return f"it has {' and '.join(others)}, and not {language}"
    return None


def _to_editable_unit(unit: _TmxUnit, langs: tuple[str, str] | None) -> Unit:
    """Return a unit with a message for each target variant, or with one that reports a fault."""
    if unit.is_header:
        return Unit.from_bytes(unit.xml.to_bytes())
    try:
        source = _source_variant(unit, langs[0] if langs else unit.source_language)
        targets = _target_variants(unit, source, langs[1] if langs else None)
    except ShiftalignError as error:
        message = Message.from_error(unit.xml.line, str(error))
        return Unit.from_bytes(unit.xml.to_bytes(), message)
    messages = [
        Message(
            source.segment,
            target.segment,
            unit.xml.line,
            (source.language, target.language),
            grammar=unit.grammar,
        )
        for target in targets
    ]
    return Unit(
        messages,
        lambda changes: _edit_targets(unit.xml, targets, changes).to_bytes(),
        partial(_read_back, unit.xml, source, targets),
    )


def _source_variant(unit: _TmxUnit, language: str) -> _Variant:
    """Return the variant in the source language. If any may be that, prefer one with codes."""
    variants = unit.variants
    if unit.xml.error:
        raise ShiftalignError(unit.xml.error)
    if not variants or any(len(variant.element.children("seg")) != 1 for variant in variants):
        raise ShiftalignError("malformed unit: each variant needs one seg")
    if language.lower() in _ANY_LANGUAGE:
        return next((variant for variant in variants if variant.segment.codes), variants[0])
    tags = best_tags(language, [variant.language for variant in variants])
    if not tags:
        raise ShiftalignError(f"it has no variant in the source's language, {language}")
    return next(variant for variant in variants if variant.language in tags)


def _target_variants(unit: _TmxUnit, source: _Variant, language: str | None) -> list[_Variant]:
    """Return the variants other than the source: those in `language`, or all if it is None."""
    tags = [variant.language for variant in unit.variants]
    if language:
        tags = best_tags(language, tags)
    targets = [
        variant for variant in unit.variants if variant is not source and variant.language in tags
    ]
    source_namespaces = _seg_element(source).namespaces().items()
    if any(source_namespaces - _seg_element(target).namespaces().items() for target in targets):
        raise ShiftalignError("its source declares a namespace that its target lacks")
    return targets


def _seg_element(variant: _Variant) -> XmlElement:
    """Return the <seg> of a variant that is known to have one."""
    return variant.element.children("seg")[0]


def _read_back(
    unit: XmlUnit, source: _Variant, targets: Sequence[_Variant], changes: Sequence[Change | None]
) -> list[WrittenTarget]:
    """Return each target, as it is read from the unit once that has the changes."""
    edited = _edit_targets(unit, targets, changes).edited_unit()
    edited_variants = dict(
        zip(unit.element.children("tuv"), edited.element.children("tuv"), strict=True)
    )
    elements = [edited_variants[target.element].child("seg") for target in targets]
    return [
        WrittenTarget(read_segment(edited, seg), untranslated_subflows(_seg_element(source), seg))
        for seg in elements
    ]


def _edit_targets(
    unit: XmlUnit, targets: Sequence[_Variant], changes: Sequence[Change | None]
) -> XmlEditor:
    """Return an editor that holds a unit's changed targets, with a mark on the doubtful ones."""
    editor = XmlEditor(unit)
    for target, change in zip(targets, changes, strict=True):
        if change is None:
            continue
        editor.set_segment(_seg_element(target), change.target)
        if change.needs_review:
            name = f"{target.element.prefix}prop"
            mark = f'<{name} type="x-state">needs-review</{name}>'
            editor.insert(unit.content_start(target.element), mark)
    return editor
