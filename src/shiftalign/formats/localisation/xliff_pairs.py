"""Find the pairs of an XLIFF unit, and what the file says about their languages and syntax.

A pair is one segment with its target: a <segment> of version 2, a <mrk mtype="seg"> of a version 1
<seg-source>, or a <trans-unit> that marks no segments.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from shiftalign.formats.localisation.xml_segments import read_segment
from shiftalign.formats.xml import XmlElement, XmlUnit
from shiftalign.formats.xml_reader import XmlReader
from shiftalign.segments.grammars import (
    PHRASE,
    Grammar,
    grammar_for_datatype,
    grammar_for_flags,
    grammar_named,
)
from shiftalign.segments.segment import Segment

WAITING_STATES = ("new", "needs-translation", "initial")
"""The states of a target that nobody has translated yet. The last is version 2's."""

_PLURAL_GROUP = "x-gettext-plurals"  # Qt and the gettext converters give a group this restype.
# Xcode ends the id of a plural form in one of these two ways.
_XCODE_FORM = re.compile(r"(?:plural\.|/)(?:zero|one|two|few|many|other)(?::dict/:string)?$")
_XCODE_FORM_FOR_FEW_NUMBERS = re.compile(r"(?:plural\.|/)(?:zero|one|two)(?::dict/:string)?$")
_KEY_CONTEXT_TYPES = ("x-gettext-msgctxt", "x-key")  # Qt writes the first, and Phrase the second.
_SERIAL_NUMBER = re.compile("[0-9]{1,6}")
_SYMFONY_ORIGINAL = "file.ext"  # Symfony gives every <file> this name.


class XliffReader(XmlReader):
    """Reads the units of the XLIFF file at `path`. The forms of a plural are one unit.

    The <slr:profiles> of version 2 is read as a unit too, which has no pairs.
    """

    def __init__(self, path: str) -> None:
        super().__init__(path, ("trans-unit", "unit", "segment", "profiles"))

    def is_unit(self, element: XmlElement) -> bool:
        """Return True if an element, of which only the start tag is known, is to be read whole."""
        return super().is_unit(element) or _is_plural_group(element)


class XliffPair(NamedTuple):
    """One source segment and its target, with the elements that hold them."""

    container: XmlElement
    """The <trans-unit> or the <segment>."""
    id: str
    source: Segment
    target: Segment
    source_element: XmlElement | None = None
    """The <source>, or the <mrk> in the <seg-source>."""
    target_element: XmlElement | None = None
    """The <target>, or the <mrk> in it."""
    error: str | None = None
    """Why the container is malformed."""
    starts_untranslatable: bool = False
    """True if an <sm translate="no"> of an earlier <segment> is still open at its start."""

    @property
    def langs(self) -> tuple[str | None, str | None]:
        """Return the source and target languages, or None for one that the file does not name."""
        return (
            self.container.inherited("source-language", "srcLang") or None,
            self.container.inherited("target-language", "trgLang") or None,
        )

    @property
    def flags(self) -> list[str]:
        """Return the flags that Weblate gives the unit, such as 'c-format' or 'read-only'."""
        return [flag.strip() for flag in self.container.inherited("weblate-flags").split(",")]

    @property
    def is_empty(self) -> bool:
        """Return True if the target has nothing but white space."""
        return not self.target.masked_text.strip()

    @property
    def is_copy(self) -> bool:
        """Return True if the target has the same words as the source."""
        return self.source.text.split() == self.target.text.split()

    @property
    def plural_key(self) -> str:
        """Return what all forms of the pair's plural share, or '' if it is no plural form."""
        parent = self.container.parent
        if parent is not None and _is_plural_group(parent):
            return str(parent.start)
        form = _XCODE_FORM.search(self.id)
        return self.id[: form.start()] if form else ""

    @property
    def may_omit_number(self) -> bool:
        """Return True for a form of a plural that may spell its number out, as 'one file' does."""
        parent = self.container.parent
        is_in_plural_group = parent is not None and _is_plural_group(parent)
        return is_in_plural_group or bool(_XCODE_FORM_FOR_FEW_NUMBERS.search(self.id))

    @property
    def grammar(self) -> Grammar:
        """Return the grammar of the placeholders in the text, as far as the file names it."""
        container = self.container
        if vendor_prefix(container, "memsource"):
            return PHRASE
        grammar = grammar_for_datatype(container.inherited("datatype"))
        grammar |= grammar_for_flags(self.flags)
        if not grammar.is_guessed:
            return grammar
        if vendor_prefix(container, "trolltech"):
            return grammar_named("qt", "qt-plural") if self.may_omit_number else grammar_named("qt")
        is_from_symfony = container.inherited("original") == _SYMFONY_ORIGINAL
        return grammar_named("symfony") if is_from_symfony else grammar

    @property
    def context(self) -> str:
        """Return the names by which a program looks the text up. A serial number is not one."""
        names = []
        for element in self.container, *self.container.ancestors():
            name = element.get("resname") or element.get("name")
            is_keyed_by_id = element.name in ("trans-unit", "unit") and not name
            if is_keyed_by_id and not _SERIAL_NUMBER.fullmatch(element.get("id")):
                name = element.get("id")
            names.append(name)
        for group in self.container.children("context-group"):
            for context in group.children("context"):
                if context.get("context-type") in _KEY_CONTEXT_TYPES:
                    names.append(context.all_text())
        if any(names):
            names.append(self.container.inherited("original"))
        return "/".join(filter(None, reversed(names)))


def vendor_prefix(element: XmlElement, vendor: str) -> str | None:
    """Return the prefix, such as 'mq:', of a declared namespace whose address names `vendor`."""
    for attribute, address in element.namespaces().items():
        if attribute.startswith("xmlns:") and vendor in address.lower():
            return attribute.removeprefix("xmlns:") + ":"
    return None


def containers_of(unit: XmlUnit) -> list[XmlElement]:
    """Return the <trans-unit> or <segment> elements of a unit, each of which holds some pairs."""
    if unit.error or unit.element.name in ("trans-unit", "segment"):
        return [unit.element]
    return unit.element.children("trans-unit", "segment")


def pairs_of(unit: XmlUnit) -> list[XliffPair]:
    """Return all the pairs of a unit. A malformed container gives one pair, with an error."""
    native_codes = {
        data.get("id"): data.leading_text()
        for original_data in unit.element.children("originalData")
        for data in original_data.children("data")
        if data.get("id")
    }
    untranslatable = set(_segments_in_untranslatable_spans(unit.element))
    return [
        pair._replace(starts_untranslatable=container in untranslatable)
        for container in containers_of(unit)
        for pair in _pairs_in(unit, container, native_codes)
    ]


def _segments_in_untranslatable_spans(unit: XmlElement) -> Iterator[XmlElement]:
    """Yield the parts of a <unit> that start between an <sm translate="no"> and its <em>."""
    open_ids: set[str] = set()
    for part in unit.children("segment", "ignorable"):
        if open_ids:
            yield part
        for source in part.children("source"):
            for marker in source.descendants("sm", "em"):
                if marker.get("translate") == "no":
                    open_ids.add(marker.get("id"))
                open_ids.discard(marker.get("startRef"))


def _pairs_in(
    unit: XmlUnit, container: XmlElement, native_codes: Mapping[str, str]
) -> Iterator[XliffPair]:
    """Yield the pairs of a <trans-unit> or a <segment>.

    As the standard says, the segments of a <seg-source> and of its <target> correspond by `mid`.
    A target that has a translation but marks no segments is paired with the whole <source>.
    """
    container_id = _container_id(container)

    def pair(pair_id: str, source: XmlElement | None, target: XmlElement | None) -> XliffPair:
        """Read two elements of this container as a pair."""
        source_segment = read_segment(unit, source, native_codes)
        target_segment = read_segment(unit, target, native_codes)
        return XliffPair(container, pair_id, source_segment, target_segment, source, target)

    sources, targets = container.children("source"), container.children("target")
    if len(sources) != 1 or len(targets) > 1:
        error = unit.error or "malformed unit: it needs one source, and one target at most"
        yield XliffPair(container, container_id, Segment(), Segment(), error=error)
        return
    target = targets[0] if targets else None
    source_marks = segment_marks(container.child("seg-source"))
    target_marks = segment_marks(target) if source_marks else {}
    is_segmented = source_marks and (target_marks or _has_no_translation(unit, sources[0], target))
    if not is_segmented or not is_translatable(container):
        yield pair(container_id, sources[0], target)
        return
    mark_ids = source_marks | target_marks
    for mark_id in mark_ids:
        pair_id = f"{container_id}/{mark_id}" if len(mark_ids) > 1 else container_id
        yield pair(pair_id, source_marks.get(mark_id), target_marks.get(mark_id))


def _has_no_translation(unit: XmlUnit, source: XmlElement, target: XmlElement | None) -> bool:
    """Return True if a <target> has no text, or only a waiting copy of the source."""
    words = read_segment(unit, target).readable_text().split()
    if target is None or not words:
        return True
    is_waiting = target.get("state") in WAITING_STATES
    return is_waiting and words == read_segment(unit, source).readable_text().split()


def segment_marks(side: XmlElement | None) -> dict[str, XmlElement]:
    """Return a side's <mrk mtype="seg"> elements by `mid`, or by number if those are not unique."""
    if side is None:
        return {}
    marks = [
        mark
        for mark in side.descendants("mrk")
        if is_segment_mark(mark) and not any(map(is_segment_mark, mark.ancestors()))
    ]
    marks_by_id = {mark.get("mid"): mark for mark in marks}
    if "" in marks_by_id or len(marks_by_id) < len(marks):
        return {str(number): mark for number, mark in enumerate(marks, 1)}
    return marks_by_id


def is_segment_mark(element: XmlElement) -> bool:
    """Return True for a <mrk mtype="seg"> element."""
    return element.name == "mrk" and element.get("mtype") == "seg"


def is_translatable(element: XmlElement) -> bool:
    """Return False if the nearest `translate` attribute, here or on an ancestor, says no."""
    return element.inherited("translate", "its:translate").lower() not in ("no", "false")


def _is_plural_group(element: XmlElement) -> bool:
    """Return True for a <group> whose units are the forms of one plural."""
    return element.name == "group" and element.get("restype") == _PLURAL_GROUP


def _container_id(container: XmlElement) -> str:
    """Return the id of a <trans-unit>, or UNIT/SEGMENT for a <segment>."""
    if container.name == "segment" and container.parent:
        return "/".join(filter(None, [container.parent.get("id"), container.get("id")]))
    return container.get("id")
