"""Read the content of an XLIFF or TMX element as a segment, and write segments back into a unit."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType

from shiftalign.formats.xml import XmlElement, XmlUnit, escaped, quoted
from shiftalign.formats.xml_reader import parse_element, parse_unit
from shiftalign.segments import inline
from shiftalign.segments.codes import infer_roles
from shiftalign.segments.markup import EscapedText
from shiftalign.segments.segment import Code, Insertion, Role, Segment
from shiftalign.segments.tags import find_comments, with_attribute

_ATTRIBUTE = re.compile(r"""\s+(?P<name>[^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")


def read_segment(
    unit: XmlUnit,
    element: XmlElement | None,
    native_codes: Mapping[str, str] = MappingProxyType({}),
) -> Segment:
    """Return the text and the inline codes that an element holds, or an empty segment for None.

    `native_codes` holds the <originalData> of an XLIFF 2 unit, by id.
    """
    if element is None:
        return Segment()
    if not element.children():
        return Segment(element.leading_text())
    return infer_roles(Segment(_read_parts(unit, element, native_codes)))


def _read_parts(
    unit: XmlUnit, element: XmlElement, native_codes: Mapping[str, str]
) -> Iterator[str | Code]:
    """Yield an element's runs of text and a code for each inline tag, as the file spells it."""
    for child in element.content:
        if isinstance(child, str):
            yield child
            continue
        native_code = native_codes.get(_data_reference(child), "")
        if _is_tracked_deletion(child):
            yield Code(unit.markup(child), Role.POINT)
        elif child.name in inline.TEXT_ELEMENTS:
            start, end = inline.codes_around_text(
                child.name, child.attributes, *unit.enclosing_tags(child), native_code
            )
            yield replace(start, native_code=native_code)
            yield from _read_parts(unit, child, native_codes)
            yield end
        else:
            native_code = child.leading_text() or native_code
            markup = unit.markup(child)
            code = inline.code_for_element(child.name, child.attributes, markup, native_code)
            yield replace(code, native_code=native_code or child.get("equiv-text"))


def parse_codes(markup: str, native_codes: Sequence[str]) -> list[Code]:
    """Return the codes of some inline elements, with no roles inferred from any text around them.

    `native_codes` has the original document's markup for each element, or ''.
    """
    unit = parse_element(f"<seg>{markup}</seg>")
    references = map(_data_reference, unit.element.children())
    parts = _read_parts(unit, unit.element, dict(zip(references, native_codes, strict=False)))
    return [part for part in parts if isinstance(part, Code)]


def _data_reference(element: XmlElement) -> str:
    """Return the id under which a unit's <originalData> may hold an element's native code."""
    return element.get("dataRef") or element.get("dataRefStart") or element.get("id")


def _is_tracked_deletion(element: XmlElement) -> bool:
    """Return True if Trados or memoQ has marked the element's text as deleted."""
    return element.get("mtype").endswith("deleted") or any(
        attribute.endswith("tctype") and value == "del"
        for attribute, value in element.attributes.items()
    )


def untranslated_subflows(source: XmlElement | None, target: XmlElement | None) -> list[str]:
    """Report the text in each <sub> of a target that is still the same as in its source."""
    if source is None or target is None:
        return []
    source_texts = {subflow.all_text() for subflow in source.descendants("sub")}
    target_texts = (subflow.all_text() for subflow in target.descendants("sub"))
    return [
        f"the text in <sub> is not translated: {text!r:.60}"
        for text in target_texts
        if text in source_texts and any(map(str.isalpha, text))
    ]


def segment_to_xml(segment: Segment) -> str:
    """Return a segment as an element's content. Text is escaped even if it looks like a tag."""
    parts = segment.unprotected().parts()
    return "".join(escaped(part) if isinstance(part, str) else part.markup for part in parts)


class XmlEditor:
    """Collects changes to one unit of an XML file, and leaves all its other bytes as they are.

    Args:
        unit: The unit to edit. The elements and offsets that the methods take must be its own.
    """

    def __init__(self, unit: XmlUnit) -> None:
        self._unit = unit
        self._start_tags: dict[XmlElement, str] = {}
        self._contents: dict[XmlElement, str] = {}
        self._replacements: list[tuple[int, int, str]] = []  # Each start, end and new markup.

    def set_attribute(self, element: XmlElement, name: str, value: str) -> None:
        """Give an element an attribute, or a new value for one that it has."""
        start_tag = self._start_tags.get(element) or self._unit.start_tag(element)
        self._start_tags[element] = with_attribute(start_tag, name, quoted(value))

    def remove_attribute(self, element: XmlElement, name: str) -> None:
        """Take an attribute off an element, if the file gave it that attribute."""
        if name in element.attributes:
            start_tag = self._start_tags.get(element) or self._unit.start_tag(element)
            self._start_tags[element] = _ATTRIBUTE.sub(
                lambda match: "" if match["name"] == name else match[0], start_tag
            )

    def set_segment(self, element: XmlElement, segment: Segment) -> None:
        """Replace an element's content with a segment.

        If the segment only adds codes and spaces to the element's plain text, that text keeps its
        character references and CDATA sections.
        """
        markup = _insert_into_spelling(element, self._old_content(element), segment.unprotected())
        self.set_content(element, segment_to_xml(segment) if markup is None else markup)

    def set_content(self, element: XmlElement, markup: str) -> None:
        """Replace an element's content with markup. Any comments in it move to its start."""
        comments = "".join(find_comments(self._old_content(element)))
        self._contents[element] = comments + self._with_line_endings(markup)

    def add_sibling(self, element: XmlElement, markup: str) -> None:
        """Put a new element after this one, with the same indentation."""
        before = self._unit.text_between(self._unit.element.start, element.start)
        space_before = before[len(before.rstrip()) :]
        indentation = re.split(r"(?=\r\n)|(?<!\r)(?=\n)", space_before)[-1]
        addition = indentation + self._with_line_endings(markup)
        self.insert(self._unit.element_end(element), addition)

    def insert(self, offset: int, markup: str) -> None:
        """Put markup at an offset, after any that has already been put there."""
        self._replacements.append((offset, offset, markup))

    def remove(self, element: XmlElement) -> None:
        """Take an element out, with all that it holds."""
        self._replacements.append((element.start, self._unit.element_end(element), ""))

    def edited_content(self, element: XmlElement) -> str:
        """Return the content of an element that encloses all the changes, with those changes."""
        return self._edited_text(self._unit.content_start(element), element.content_end)

    def to_bytes(self) -> bytes:
        """Return the unit and the text before it, with the changes, in the file's encoding."""
        text = self._edited_text(self._unit.start, self._unit.end)
        return text.encode(self._unit.encoding, "xmlcharrefreplace")

    def edited_unit(self) -> XmlUnit:
        """Parse the unit as it would be written. Raise if it would not be well formed."""
        text = self._edited_text(self._unit.element.start, self._unit.end)
        return parse_unit(self._unit, text.encode())

    def _edited_text(self, start: int, end: int) -> str:
        """Return the text between two offsets with all the changes made."""
        parts = []
        copied = start
        for edit_start, edit_end, markup in sorted(self._edits(), key=lambda edit: edit[:2]):
            parts += [self._unit.text_between(copied, edit_start), markup]
            copied = edit_end
        return "".join(parts) + self._unit.text_between(copied, end)

    def _edits(self) -> Iterator[tuple[int, int, str]]:
        """Yield each change as the start and end of the old text, and the markup to replace it."""
        unit = self._unit
        yield from self._replacements
        for element in self._start_tags | self._contents:
            start_tag = self._start_tags.get(element) or unit.start_tag(element)
            if element not in self._contents:
                yield element.start, unit.content_start(element), start_tag
                continue
            if start_tag.endswith("/>"):
                start_tag = start_tag.removesuffix("/>").rstrip() + ">"
            _, end_tag = unit.enclosing_tags(element)
            markup = start_tag + self._contents[element] + end_tag
            yield element.start, unit.element_end(element), markup

    def _old_content(self, element: XmlElement) -> str:
        """Return an element's content as the file spells it."""
        if self._unit.start_tag(element).endswith("/>"):
            return ""
        return self._unit.text_between(self._unit.content_start(element), element.content_end)

    def _with_line_endings(self, markup: str) -> str:
        """Return new markup with CRLF line endings if the unit has them."""
        if "\r\n" not in self._unit.markup(self._unit.element):
            return markup
        return markup.replace("\r\n", "\n").replace("\n", "\r\n")


def _insert_into_spelling(element: XmlElement, old_content: str, segment: Segment) -> str | None:
    """Return the markup for a segment that keeps the old content's references and CDATA.

    Return None unless the element holds only text, and the segment is that text with insertions.
    """
    old_text = element.all_text()
    spelling = EscapedText.parse(old_content.replace("\r\n", "\n"))
    if not old_text or spelling.text != old_text:
        return None
    insertions: list[Insertion] = []
    n_kept = 0
    for item in segment:
        if item == old_text[n_kept : n_kept + 1]:
            n_kept += 1
        else:
            insertions.append((n_kept, escaped(item) if isinstance(item, str) else item))
    return spelling.markup_with(insertions) if n_kept == len(old_text) else None
