"""Write new targets into an XLIFF unit, with their states and the codes around their segments."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, takewhile

from shiftalign.formats.localisation.units import Change
from shiftalign.formats.localisation.xliff_pairs import (
    XliffPair,
    is_segment_mark,
    pairs_of,
    segment_marks,
)
from shiftalign.formats.localisation.xliff_states import (
    is_locked,
    is_untranslated,
    mark_as_translated,
    mark_for_review,
    review_attributes,
    withdraw_approval,
)
from shiftalign.formats.localisation.xml_segments import XmlEditor, segment_to_xml
from shiftalign.formats.xml import XmlElement, XmlUnit, quoted
from shiftalign.segments.segment import Segment
from shiftalign.segments.tags import with_attribute

LOCK_UNIT_PREFIX = "lockTU_"
"""Trados keeps each piece of locked text in a unit of its own, whose id starts with this."""

ChangedPairs = Sequence[tuple[XliffPair, Change]]
"""Some pairs of one unit in order, each with its new target."""


def with_targets(unit: XmlUnit, changed: ChangedPairs) -> XmlUnit:
    """Return a unit as it is read once it has the new targets. Raise if it is not well formed."""
    editor = XmlEditor(unit)
    for pair, _ in changed:
        withdraw_approval(editor, pair)
    for _, in_container in groupby(changed, lambda item: item[0].container):
        _write_target(editor, unit, list(in_container))
    for pair, change in changed:
        if change.needs_review:
            mark_for_review(editor, pair, change)
        elif change.is_confirmed:
            mark_as_translated(editor, pair)
    return editor.edited_unit()


def _write_target(editor: XmlEditor, unit: XmlUnit, changed: ChangedPairs) -> None:
    """Write the changes to one container into its <target>, which is added if it is missing."""
    first_pair, _ = changed[0]
    container = first_pair.container
    attributes: dict[str, str] = {}
    for _, change in changed:
        attributes |= review_attributes(container, change)
    target = container.child("target")
    has_state = target is None or bool(target.get("state"))
    if has_state and container.name != "segment" and _completes_target(unit, changed):
        attributes["state"] = "translated"
        if target is not None:  # The target is no longer a memory's match or a machine's draft.
            editor.remove_attribute(target, "state-qualifier")
    if target is None:
        sources = container.children("source", "seg-source")
        if space := sources[0].get("xml:space"):
            attributes = {"xml:space": space} | attributes
        name = f"{container.prefix}target"
        attribute_text = "".join(f" {key}={quoted(value)}" for key, value in attributes.items())
        content = _new_target_content(unit, changed)
        editor.add_sibling(sources[-1], f"<{name}{attribute_text}>{content}</{name}>")
        return
    if first_pair.target_element is None:
        editor.set_content(target, _new_target_content(unit, changed))
    for pair, change in changed:
        if pair.target_element:
            editor.set_segment(pair.target_element, change.target)
    for offset, markup in missing_outer_codes(unit, container):
        editor.insert(offset, markup)
    for name, value in attributes.items():
        editor.set_attribute(target, name, value)


def _completes_target(unit: XmlUnit, changed: ChangedPairs) -> bool:
    """Return True if a reviewer confirms a container's changes, and no other segment waits."""
    if not all(change.is_confirmed for _, change in changed):
        return False
    container, changed_ids = changed[0][0].container, {pair.id for pair, _ in changed}
    return not any(
        pair.container is container and pair.id not in changed_ids and is_untranslated(pair)
        for pair in pairs_of(unit)
    )


def _new_target_content(unit: XmlUnit, changed: ChangedPairs) -> str:
    """Return the content for an empty <target>. It marks the same segments as any <seg-source>."""
    first_pair, first_change = changed[0]
    segmented_source = first_pair.container.child("seg-source")
    marks = segment_marks(segmented_source).values()
    if segmented_source is None or not marks:
        return segment_to_xml(first_change.target)
    translations = {pair.source_element: change.target for pair, change in changed}
    editor = XmlEditor(unit)
    for mark in marks:
        editor.set_content(mark, segment_to_xml(translations.get(mark, Segment())))
    return editor.edited_content(segmented_source)


def missing_outer_codes(unit: XmlUnit, container: XmlElement) -> list[tuple[int, str]]:
    """Return the codes around a <seg-source>'s segments, each with its offset in the <target>.

    The list is empty unless the target has the same segments in the same order, and none of these
    codes. Their places are then certain. A unit with a locked segment gets no codes.
    """
    source, target = container.child("seg-source"), container.child("target")
    if source is None or target is None or not _has_bare_segments(target, source):
        return []
    gaps: list[list[str]] = [[]]
    for item in _outside_segments(unit, source):
        if item is None:
            gaps.append([])
        else:
            gaps[-1].append(item)
    if not any(map(any, gaps)) or any(map(is_locked, pairs_of(unit))):
        return []
    return _place_gaps(unit, gaps, target.children())


def _has_bare_segments(target: XmlElement, source: XmlElement) -> bool:
    """Return True if a target has a <seg-source>'s segments, but none of the codes around them."""
    source_marks, target_marks = segment_marks(source), segment_marks(target)
    has_only_marks = target.children() == list(target_marks.values())
    if not source_marks or list(source_marks) != list(target_marks) or not has_only_marks:
        return False
    inner_codes = {code for mark in source_marks.values() for code in mark.descendants()}
    outer_ids = {code.get("id") for code in source.descendants() if code not in inner_codes}
    return outer_ids.isdisjoint(code.get("id") for code in target.descendants() if code.get("id"))


def _outside_segments(unit: XmlUnit, element: XmlElement) -> Iterator[str | None]:
    """Yield None for each segment in an element, and between them each tag, or '' for text."""
    for item in element.content:
        if isinstance(item, str):
            yield ""
        elif is_segment_mark(item):
            yield None
        elif item.name == "mrk":  # An annotation belongs to the source alone.
            yield from _outside_segments(unit, item)
        elif segment_marks(item):
            start_tag, end_tag = unit.enclosing_tags(item)
            yield from [start_tag, *_outside_segments(unit, item), end_tag]
        else:
            yield unit.markup(item)


def _place_gaps(
    unit: XmlUnit, gaps: Sequence[Sequence[str]], marks: Sequence[XmlElement]
) -> list[tuple[int, str]]:
    """Put the tags of each gap between the source's segments next to the target's segments.

    Tags that come before a gap's text stay with the earlier segment, and the rest with the later.
    """
    insertions = [(marks[0].start, "".join(gaps[0]))]
    for gap, earlier, later in zip(gaps[1:], marks, marks[1:], strict=False):
        closing_tags = list(takewhile(bool, gap))
        insertions.append((unit.element_end(earlier), "".join(closing_tags)))
        insertions.append((later.start, "".join(gap[len(closing_tags) :])))
    insertions.append((unit.element_end(marks[-1]), "".join(gaps[-1])))
    return [(offset, markup) for offset, markup in insertions if markup]


def copy_lock_units(editor: XmlEditor, unit: XmlUnit, lock_units: Mapping[str, str]) -> None:
    """Give each code for locked text that a target shares with its source a unit of its own.

    Trados writes one such unit for each use. `lock_units` holds the markup of the source's by id.
    """
    sources = unit.element.children("source", "seg-source")
    source_ids = {code.get("xid") for source in sources for code in source.descendants("x")}
    for target in unit.element.children("target"):
        for code in target.descendants("x"):
            old_id = code.get("xid")
            if old_id not in source_ids or old_id not in lock_units:
                continue
            new_id = f"{LOCK_UNIT_PREFIX}{uuid.uuid5(uuid.NAMESPACE_OID, f'{old_id} {code.start}')}"
            start_tag, bracket, rest = lock_units[old_id].partition(">")
            start_tag = with_attribute(start_tag + bracket, "id", quoted(new_id))
            editor.insert(unit.element.start, start_tag + rest)
            editor.set_attribute(code, "xid", new_id)
