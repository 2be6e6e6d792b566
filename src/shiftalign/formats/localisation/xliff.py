"""Read and write XLIFF 1.2 and 2.x, as sentence pairs or as messages to rewrite.

A unit that is marked translate="no" is neither aligned nor rewritten. A segment that a translation
tool has locked is a pair like any other, but is never rewritten.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from shiftalign.errors import ShiftalignError
from shiftalign.formats.localisation.language_tags import standard_tag
from shiftalign.formats.localisation.limits import max_characters
from shiftalign.formats.localisation.rows import (
    attach_originals,
    original_of_unit,
    required_langs,
    row_from_segments,
)
from shiftalign.formats.localisation.units import Change, Message, Unit, WrittenTarget
from shiftalign.formats.localisation.xliff_checks import broken_rules, find_size_faults, limits_of
from shiftalign.formats.localisation.xliff_pairs import (
    XliffPair,
    XliffReader,
    containers_of,
    is_translatable,
    pairs_of,
    segment_marks,
)
from shiftalign.formats.localisation.xliff_states import is_approved, is_locked, is_untranslated
from shiftalign.formats.localisation.xliff_targets import (
    LOCK_UNIT_PREFIX,
    ChangedPairs,
    copy_lock_units,
    missing_outer_codes,
    with_targets,
)
from shiftalign.formats.localisation.xml_segments import (
    XmlEditor,
    read_segment,
    untranslated_subflows,
)
from shiftalign.formats.records import Exemption, InputFile, Row
from shiftalign.formats.xml import DECLARATION, XmlUnit, escaped, quoted
from shiftalign.segments.grammars import ICU, PHRASE, Grammar
from shiftalign.segments.placeholders import find_placeholders
from shiftalign.text.languages import best_tags

_STORAGE_ENCODINGS = {"xliff:utf16": "utf-16-le", "xliff:utf32": "utf-32-le"}
_QT_NUMBERS = ("%n", "%Ln")
ICU_FILE_MARK = "+intl-icu"
"""Symfony has this before the suffixes in the name of a file of ICU messages."""


def read_rows(file: InputFile) -> Iterator[Row]:
    """Yield a row for each segment. The sides are swapped if `file.langs` reverses the file's."""
    reader = XliffReader(file.path)
    units = (
        (original_of_unit(unit, "xliff"), [_to_row(pair, file) for pair in pairs])
        for unit, pairs in _read_pairs(reader, file)
    )
    return attach_originals(units, lambda: reader.rest)


def read_units(file: InputFile, new_language: str | None = None) -> Iterator[Unit]:
    """Yield the file as units whose targets can be rewritten.

    `new_language` is written into the file as the target language, wherever it names none.
    """
    reader = XliffReader(file.path)
    storage_encoding = "utf-8"
    lock_units: dict[str, str] = {}  # Trados puts these just before the unit that uses them.
    for unit, all_pairs in _read_pairs(reader, file):
        element = unit.element
        if element.name == "profiles":
            storage_encoding = _STORAGE_ENCODINGS.get(element.get("storageProfile"), "utf-8")
        pairs = [pair for pair in all_pairs if not is_locked(pair)]
        messages = [_to_message(unit, pair, file) for pair in pairs]
        writer = _UnitWriter(unit, pairs, new_language, storage_encoding, lock_units)
        locked_indices = [index for index, pair in enumerate(all_pairs) if is_locked(pair)]
        yield Unit(messages, writer.to_bytes, writer.read_back, locked_indices)
        if element.get("id").startswith(LOCK_UNIT_PREFIX):
            lock_units[element.get("id")] = unit.markup(element)
        elif pairs:
            lock_units = {}
    yield Unit.from_bytes(reader.rest.encode(reader.encoding))


def _read_pairs(reader: XliffReader, file: InputFile) -> Iterator[tuple[XmlUnit, list[XliffPair]]]:
    """Yield each unit of the file with its pairs, and raise if the file has no pair at all."""
    has_pairs = False
    for unit in reader:
        pairs = pairs_of(unit)
        has_pairs |= bool(pairs)
        yield unit, pairs
    if not has_pairs:
        raise ShiftalignError(f"{file.path} has no trans-unit or segment. It may not be XLIFF")


def _grammar(pair: XliffPair, file: InputFile) -> Grammar:
    """Return the grammar of a pair's placeholders, which the file's name may give."""
    return ICU if f"{ICU_FILE_MARK}." in file.path else pair.grammar


def _optional_placeholders(pair: XliffPair, file: InputFile) -> list[str]:
    """Return the placeholder for the number, if the pair is a plural form that may leave it out."""
    if not pair.may_omit_number:
        return []
    placeholders = find_placeholders(pair.source.text, _grammar(pair, file))
    if len(placeholders) == 1:
        return placeholders
    return [placeholder for placeholder in placeholders if placeholder in _QT_NUMBERS]


def _to_row(pair: XliffPair, file: InputFile) -> Row:
    """Return the row for a pair, with its sides in the order of `file.langs`."""
    if not is_translatable(pair.container):
        return Row(error='it is marked translate="no"', id=pair.id, exemption=Exemption.LOCKED)
    if pair.error:
        return Row(error=pair.error, id=pair.id)
    langs, sides, columns = file.langs, (pair.source, pair.target), (0, 1)
    declared = source_language, target_language = pair.langs
    if langs is None:
        langs = (source_language, target_language) if source_language and target_language else None
    elif not _languages_agree(langs, declared):
        if not _languages_agree(langs, declared[::-1]):
            names = " and ".join(language or "one that is not named" for language in declared)
            error = f"its languages are {names}"
            return Row(error=error, id=pair.id, exemption=Exemption.OTHER_LANGUAGES)
        sides, columns = (pair.target, pair.source), (1, 0)
    row = row_from_segments(*sides, _grammar(pair, file))
    return row._replace(
        plural_key=pair.plural_key,
        id=pair.id,
        langs=langs,
        side_langs=langs or declared,
        context=pair.context,
        columns=columns,
        optional_placeholders=_optional_placeholders(pair, file),
        exemption=_exemption_of(pair) or row.exemption,
    )


def _exemption_of(pair: XliffPair) -> Exemption | None:
    """Return why a pair is not to be judged, if it is locked or has no translation yet."""
    if is_locked(pair):
        return Exemption.LOCKED
    return Exemption.UNTRANSLATED if pair.is_empty or is_untranslated(pair) else None


def _languages_agree(wanted_langs: Sequence[str], declared: Sequence[str | None]) -> bool:
    """Return True if each language that the file declares is the one wanted for that side."""
    return all(
        tag is None or best_tags(wanted, [tag])
        for wanted, tag in zip(wanted_langs, declared, strict=True)
    )


def _to_message(unit: XmlUnit, pair: XliffPair, file: InputFile) -> Message:
    """Return the message for a pair, which is only an error if no target can be written for it."""
    if error := pair.error or _obstacle_to_writing(unit, pair):
        return Message.from_error(unit.line, error)
    grammar = _grammar(pair, file)
    target = pair.container.child("target")
    is_first_segment = target is not None and pair.target_element is target.child("mrk")
    moved_codes = _codes_moved_elsewhere(unit, pair) if pair.source.codes else set()
    return Message(
        pair.source,
        pair.target,
        unit.line,
        pair.langs,
        is_untranslated=is_untranslated(pair),
        optional_codes=moved_codes.union(_optional_placeholders(pair, file)),
        is_plain_text=grammar == PHRASE and not pair.source.codes and not pair.target.codes,
        grammar=grammar,
        max_width=max_characters(limits_of(pair)),
        lacks_outer_codes=is_first_segment and bool(missing_outer_codes(unit, pair.container)),
        is_approved=is_approved(pair),
    )


def _obstacle_to_writing(unit: XmlUnit, pair: XliffPair) -> str | None:
    """Return why a new target for the pair would make the file invalid, or None if it would not."""
    target = pair.container.child("target")
    lacks_mark = False
    if pair.target_element is None and target is not None and target.children():
        is_copy = not segment_marks(target) and read_segment(unit, target).text.strip()
        lacks_mark = not is_copy  # A waiting copy of the source is replaced whole.
    if pair.source_element is None or lacks_mark:
        return "malformed unit: its source and its target mark other segments"
    destination = pair.target_element or target or pair.container
    if pair.source_element.namespaces().items() - destination.namespaces().items():
        return "its source declares a namespace that its target lacks"
    return None


def _codes_moved_elsewhere(unit: XmlUnit, pair: XliffPair) -> set[str]:
    """Return the markup of the source's codes that a translator moved to another segment."""
    assert pair.source_element is not None
    containers = containers_of(unit) if pair.container.name == "segment" else [pair.container]
    target = pair.target_element
    in_this_target = {target, *target.descendants()} if target else set()
    in_other_targets = {
        (element.name, element.get("id"))
        for container in containers
        for other_target in container.children("target")
        for element in other_target.descendants()
        if element not in in_this_target
    }
    moved = set()
    for element in pair.source_element.descendants():
        if element.get("id") and (element.name, element.get("id")) in in_other_targets:
            start_tag, _ = unit.enclosing_tags(element)
            moved |= {start_tag, unit.markup(element)}
    return moved


@dataclass(frozen=True)
class _UnitWriter:
    """Writes one unit with new targets, and reads those targets back."""

    unit: XmlUnit
    pairs: Sequence[XliffPair]
    """The pairs that are not locked. The methods take a change or None for each."""
    new_language: str | None
    storage_encoding: str
    """The encoding in which limits on bytes are counted."""
    lock_units: Mapping[str, str]
    """The markup of the units with Trados's locked text that this one may use, by id."""

    def to_bytes(self, changes: Sequence[Change | None]) -> bytes:
        """Return the unit and the text before it, with the changed targets and their states."""
        changed = self._changed_pairs(changes)
        unit = with_targets(self.unit, changed) if changed else self.unit
        editor = XmlEditor(unit)
        if changed:
            copy_lock_units(editor, unit, self.lock_units)
        if self.new_language:
            _declare_target_language(editor, unit, standard_tag(self.new_language))
        return editor.to_bytes()

    def read_back(self, changes: Sequence[Change | None]) -> list[WrittenTarget]:
        """Return each pair's target as it is read from the unit, once that has the changes."""
        edited = with_targets(self.unit, self._changed_pairs(changes))
        old_errors = set(broken_rules(self.unit))
        error = next((error for error in broken_rules(edited) if error not in old_errors), None)
        written = []
        for pair in pairs_of(edited):
            if not is_locked(pair):
                faults = find_size_faults(edited, pair, self.storage_encoding)
                faults += untranslated_subflows(pair.source_element, pair.target_element)
                written.append(WrittenTarget(pair.target, faults, error))
        return written

    def _changed_pairs(self, changes: Sequence[Change | None]) -> ChangedPairs:
        """Return the pairs that have a change, each with that change."""
        return [(pair, change) for pair, change in zip(self.pairs, changes, strict=True) if change]


def _declare_target_language(editor: XmlEditor, unit: XmlUnit, language: str) -> None:
    """Name the target language on <file> or <xliff>, if that starts just before this unit."""
    is_version_1 = unit.element.name in ("trans-unit", "group")
    name, attribute = ("file", "target-language") if is_version_1 else ("xliff", "trgLang")
    for ancestor in unit.ancestors:
        if ancestor.name == name and ancestor.start >= unit.start and not ancestor.get(attribute):
            editor.set_attribute(ancestor, attribute, language)


def write_rows(rows: Iterable[Row], langs: tuple[str, str] | None) -> Iterator[str]:
    """Yield an XLIFF 1.2 file with a <trans-unit> for each row. A repeated id gets a suffix."""
    source_language, target_language = required_langs(langs, "XLIFF")
    yield (
        f'{DECLARATION}<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n'
        f'<file original="" datatype="plaintext" source-language={quoted(source_language)} '
        f"target-language={quoted(target_language)}><body>\n"
    )
    used_ids = set()
    for number, row in enumerate(rows, 1):
        unit_id = row.id or str(number)
        while unit_id in used_ids:
            unit_id += f"-{number}"
        used_ids.add(unit_id)
        name = f" resname={quoted(row.context)}" if row.context else ""
        source, target = map(escaped, row.texts)
        yield (
            f'<trans-unit id={quoted(unit_id)}{name} xml:space="preserve">'
            f"<source>{source}</source><target>{target}</target></trans-unit>\n"
        )
    yield "</body></file></xliff>\n"
