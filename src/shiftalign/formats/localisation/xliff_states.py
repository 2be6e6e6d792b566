"""Read and write the status of an XLIFF segment: locked, finished, waiting or to be reviewed.

Trados, memoQ and Phrase keep a status of their own, and show that in place of the standard's.
"""

from collections.abc import Iterator

from shiftalign.formats.localisation.units import Change
from shiftalign.formats.localisation.xliff_pairs import (
    WAITING_STATES,
    XliffPair,
    is_translatable,
    vendor_prefix,
)
from shiftalign.formats.localisation.xml_segments import XmlEditor
from shiftalign.formats.xml import XmlElement

_LOCKED_VALUES = ("locked", "true", "yes", "1")  # memoQ writes the first, and others the second.
_APPROVED_STATES = ("final", "signed-off", "reviewed")
_APPROVED_IN_TRADOS = ("ApprovedTranslation", "ApprovedSignOff")
_APPROVED_IN_MEMOQ = ("Reviewer1Confirmed", "Proofread")
_TRANSLATED_IN_TRADOS = "Translated"
_TRANSLATED_IN_MEMOQ = "ManuallyConfirmed"
# Phrase writes the number of the workflow step that confirmed the segment. Later steps are reviews.
_TRANSLATED_IN_PHRASE = "1"
_UNCONFIRMED_IN_PHRASE = ("", "0", "false")
_REVIEW_SUBSTATE = "shiftalign:needs-review"  # Version 2 has no state of its own for a review.
_TRADOS_MATCH_ATTRIBUTES = ("percent", "text-match", "struct-match")
_SYMFONY_WAITING_PREFIX = "__"  # Symfony's extractor copies each source with this before it.


def is_locked(pair: XliffPair) -> bool:
    """Return True if the pair is not to be translated, or a translation tool has locked it."""
    container = pair.container
    if not is_translatable(pair.source_element or container) or "read-only" in pair.flags:
        return True
    return pair.starts_untranslatable or any(
        attribute.rpartition(":")[2] == "locked" and value.lower() in _LOCKED_VALUES
        for element in (container, *container.ancestors(), *_trados_segments(pair))
        for attribute, value in element.attributes.items()
    )


def is_untranslated(pair: XliffPair) -> bool:
    """Return True if the target is empty or a waiting copy, and nobody has confirmed it so."""
    if _is_finished(pair):
        return False
    if pair.is_empty or pair.target.text == _SYMFONY_WAITING_PREFIX + pair.source.text:
        return True
    return pair.is_copy and _is_waiting(pair)


def _is_finished(pair: XliffPair) -> bool:
    """Return True if a person has confirmed or approved the target as it is."""
    container = pair.container
    return (
        is_approved(pair)
        or any(segment.get("conf") == _TRANSLATED_IN_TRADOS for segment in _trados_segments(pair))
        or _vendor_value(container, "mqxliff", "status") == _TRANSLATED_IN_MEMOQ
        or _vendor_value(container, "memsource", "confirmed") not in _UNCONFIRMED_IN_PHRASE
    )


def is_approved(pair: XliffPair) -> bool:
    """Return True if any status says that the target has passed a review."""
    return any(_approvals(pair))


def _approvals(pair: XliffPair) -> Iterator[tuple[XmlElement, str, str]]:
    """Yield each element and attribute that approves a target, with its value for 'translated'."""
    container = pair.container
    state_holder = container if container.name == "segment" else container.child("target")
    if state_holder and _state(container) in _APPROVED_STATES:
        yield state_holder, "state", "translated"
    if container.get("approved") == "yes":
        yield container, "approved", "no"
    for segment in _trados_segments(pair):
        if segment.get("conf") in _APPROVED_IN_TRADOS:
            yield segment, "conf", _TRANSLATED_IN_TRADOS
    if _vendor_value(container, "mqxliff", "status") in _APPROVED_IN_MEMOQ:
        yield container, f"{vendor_prefix(container, 'mqxliff')}status", _TRANSLATED_IN_MEMOQ
    step = _vendor_value(container, "memsource", "confirmed")
    if step not in (*_UNCONFIRMED_IN_PHRASE, _TRANSLATED_IN_PHRASE, "true"):
        yield container, f"{vendor_prefix(container, 'memsource')}confirmed", _TRANSLATED_IN_PHRASE


def withdraw_approval(editor: XmlEditor, pair: XliffPair) -> None:
    """Lower each status that approves a target to 'translated', since its text is to change."""
    for element, name, value in _approvals(pair):
        editor.set_attribute(element, name, value)
        editor.remove_attribute(element, "subState")  # In version 2, it refines the old state.


def _is_waiting(pair: XliffPair) -> bool:
    """Return True if the pair's status says that nobody has translated it yet."""
    container = pair.container
    if container.get("subState") == _REVIEW_SUBSTATE:
        return False
    return (
        _state(container) in WAITING_STATES
        or any(segment.get("origin") == "source" for segment in _trados_segments(pair))
        or _vendor_value(container, "mqxliff", "status") == "NotStarted"
    )


def _state(container: XmlElement) -> str:
    """Return the standard's state of a <segment> or a <trans-unit>, which may be ''."""
    if container.name == "segment":
        return container.get("state") or "initial"
    target = container.child("target")
    return target.get("state") if target else ""


def _vendor_value(element: XmlElement, vendor: str, name: str) -> str:
    """Return the value of a vendor's attribute, such as mq:status, or '' if there is none."""
    prefix = vendor_prefix(element, vendor)
    return element.get(prefix + name) if prefix else ""


def _trados_segments(pair: XliffPair) -> Iterator[XmlElement]:
    """Yield the <sdl:seg> that holds a pair's status, or all of its unit's if it has no `mid`."""
    mark_id = pair.source_element.get("mid") if pair.source_element else ""
    for definitions in pair.container.children("seg-defs"):
        for segment in definitions.children("seg"):
            # In the id of a split segment, Trados may write a space either way.
            segment_id = segment.get("id").replace(" ", "_x0020_")
            if not mark_id or segment_id == mark_id.replace(" ", "_x0020_"):
                yield segment


def review_attributes(container: XmlElement, change: Change) -> dict[str, str]:
    """Return the attributes with which a container's <target> shows that it needs review."""
    if container.name == "segment" or not change.needs_review:
        return {}
    attributes = {"state": "needs-review-translation"}
    if change.is_machine_made:
        attributes["state-qualifier"] = "mt-suggestion"
    return attributes


def mark_for_review(editor: XmlEditor, pair: XliffPair, change: Change) -> None:
    """Set every status outside the <target> that would otherwise show the new target as good."""
    container = pair.container
    if container.name == "segment":
        editor.set_attribute(container, "state", "initial")
        editor.set_attribute(container, "subState", _REVIEW_SUBSTATE)
        return
    for segment in _trados_segments(pair):
        editor.set_attribute(segment, "conf", "Draft")
        if change.is_machine_made:
            editor.set_attribute(segment, "origin", "mt")
            editor.set_attribute(segment, "origin-system", "shiftalign")
        for name in _TRADOS_MATCH_ATTRIBUTES:  # The target is no longer the memory's match.
            editor.remove_attribute(segment, name)
    if memoq := vendor_prefix(container, "mqxliff"):
        status = "MachineTranslated" if change.is_machine_made else "PartiallyEdited"
        editor.set_attribute(container, f"{memoq}status", status)
    if phrase := vendor_prefix(container, "memsource"):
        editor.set_attribute(container, f"{phrase}confirmed", "0")
        if change.is_machine_made:
            editor.set_attribute(container, f"{phrase}trans-origin", "mt")


def mark_as_translated(editor: XmlEditor, pair: XliffPair) -> None:
    """Set every status outside the <target> as a tool does when a person confirms a segment."""
    container = pair.container
    if container.name == "segment":
        editor.set_attribute(container, "state", "translated")
        editor.remove_attribute(container, "subState")
        return
    for segment in _trados_segments(pair):
        editor.set_attribute(segment, "conf", _TRANSLATED_IN_TRADOS)
        editor.set_attribute(segment, "origin", "interactive")
        for name in "origin-system", *_TRADOS_MATCH_ATTRIBUTES:
            editor.remove_attribute(segment, name)
    if memoq := vendor_prefix(container, "mqxliff"):
        editor.set_attribute(container, f"{memoq}status", _TRANSLATED_IN_MEMOQ)
    if phrase := vendor_prefix(container, "memsource"):
        editor.set_attribute(container, f"{phrase}confirmed", _TRANSLATED_IN_PHRASE)
