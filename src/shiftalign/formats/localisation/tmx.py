"""TMX. Each variant of a unit that is not its source is a message."""

from collections.abc import Iterator, Sequence
from functools import partial

from shiftalign.errors import ShiftalignError
from shiftalign.formats.localisation.units import Change, Message, Unit, unchanged
from shiftalign.formats.localisation.xml_text import Editor, as_it_was, units_with_text
from shiftalign.formats.pairs.units import read_atoms
from shiftalign.formats.records import InputFile
from shiftalign.formats.xml import Element, language_of, name_of
from shiftalign.text.codes import Coded
from shiftalign.text.languages import best_tags

_ANY_SOURCE = ("", "*all*")


def read(file: InputFile, new_language: str | None = None) -> Iterator[Unit]:
    """With `langs`, only targets in the second are messages."""
    if new_language:
        raise ShiftalignError(
            f"{file.path} is a translation memory. 'translate' takes XLIFF and PO"
        )
    declared, is_empty = "", True
    for unit, text in units_with_text(file.path, ("header", "tu")):
        if unit is None and is_empty:
            raise ShiftalignError(f"{file.path} has no unit. It seems not to be TMX")
        if unit is None or name_of(unit) == "header":
            declared = "" if unit is None else unit.get("srclang", "")
            yield unchanged(as_it_was(text))
            continue
        is_empty, language = False, file.langs[0] if file.langs else unit.get("srclang", declared)
        try:
            source, targets = _variants(unit, language, file.langs and file.langs[1])
        except ShiftalignError as error:
            yield unchanged(as_it_was(text), Message((), (), text.line, error=str(error)))
            continue
        messages = [
            Message(_atoms(source), _atoms(own), text.line, (language_of(source), language_of(own)))
            for own in targets
        ]
        yield Unit(messages, partial(_written, Editor(unit, text), targets))


def _atoms(variant: Element) -> Coded:
    return read_atoms(variant.find("{*}seg"))


def _variants(unit: Element, language: str, wanted: str | None) -> tuple[Element, list[Element]]:
    """Where any language may be the source, it is the first that has codes."""
    variants = unit.findall("{*}tuv")
    if not variants or any(len(variant.findall("{*}seg")) != 1 for variant in variants):
        raise ShiftalignError("malformed unit: each variant needs one seg")
    languages = [language_of(variant) for variant in variants]
    if language.lower() in _ANY_SOURCE:
        sources = [variant for variant in variants if len(variant.find("{*}seg"))] or variants
    else:
        sources = [k for k in variants if language_of(k) in best_tags(language, languages)]
    if not sources:
        raise ShiftalignError(f"it has no variant in the source's language, {language}")
    tags = best_tags(wanted, languages) if wanted else languages
    targets = [k for k in variants if k is not sources[0] and language_of(k) in tags]
    declared = sources[0].find("{*}seg").nsmap.items()
    if any(declared - target.find("{*}seg").nsmap.items() for target in targets):
        raise ShiftalignError("its source declares a namespace that its target lacks")
    return sources[0], targets


def _written(editor: Editor, targets: Sequence[Element], changes: Sequence[Change | None]) -> bytes:
    for variant, change in zip(targets, changes, strict=True):
        if change:
            editor.set_content(variant.find("{*}seg"), change.target)
        if change and change.is_doubtful:
            name = editor.prefixed("prop", variant)
            editor.add_first(variant, f'<{name} type="x-state">needs-review</{name}>')
    return editor.written()
