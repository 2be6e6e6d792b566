"""Read and write gettext's PO files, as sentence pairs, as messages to rewrite, or as a glossary.

A pair, or a message, is an entry or one form of a plural entry. PO has no inline elements, so its
tags and placeholders are part of the text.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import plain_suffix
from shiftalign.formats.localisation.language_tags import gettext_locale
from shiftalign.formats.localisation.limits import limits_of_flags, max_characters, size_faults
from shiftalign.formats.localisation.po_entries import PoEntry, parse_entry, read_entries
from shiftalign.formats.localisation.po_header import (
    PoHeader,
    complete_comments,
    complete_header,
    parse_header,
)
from shiftalign.formats.localisation.po_strings import format_field, to_own_charset
from shiftalign.formats.localisation.rows import (
    attach_originals,
    required_langs,
    row_from_segments,
)
from shiftalign.formats.localisation.units import Change, Message, Unit, WrittenTarget
from shiftalign.formats.records import Exemption, InputFile, Original, Row
from shiftalign.formats.terms.usage import read_usage
from shiftalign.segments.scanner import find_protected
from shiftalign.segments.segment import Segment
from shiftalign.text.labels import strip_accelerators
from shiftalign.text.languages import same_base
from shiftalign.text.terms import Entry, is_term

_READ_ONLY_FLAG = "read-only"  # This is how Weblate locks an entry.
_EMPTY_HEADER = ('msgid ""', 'msgstr ""', "")


def read_rows(file: InputFile) -> Iterator[Row]:
    """Yield a row for each translation. The sides are swapped if `file.langs` asks for that.

    Unless `file.reads_fuzzy` is set, a fuzzy entry gives only an error, since its translation is
    often that of another text.
    """
    return attach_originals(_rows_by_entry(file))


def read_units(file: InputFile, new_language: str | None = None) -> Iterator[Unit]:
    """Yield the file as units whose translations can be rewritten.

    With a `new_language`, the header is added or filled in wherever it is still a template's.
    """
    header = None
    for entry in read_entries(file):
        if entry.byte_order_mark:
            yield Unit.from_bytes(entry.byte_order_mark.encode())
        if header is None and entry.fields and not entry.error:
            header_unit, header = _header_unit(entry, file, new_language)
            yield header_unit
            if entry.is_header:
                continue
        entry.header = header or entry.header
        yield _to_unit(entry, takes_header_forms=new_language is not None)


def read_terms(file: InputFile) -> Iterator[Entry]:
    """Yield as glossary entries the messages that have no placeholder or tag.

    The marks of accelerators are taken out. Of an entry's plural forms, each source gets the first.
    Weblate's flags `forbidden` and `read-only` are obeyed.
    """
    for entry in read_entries(file):
        usage = read_usage(("flags", flag) for flag in entry.flags)
        targets: dict[str, str] = {}
        for row in _to_rows(entry, file):
            source, target = strip_accelerators(*row.texts)
            targets.setdefault(source, source if usage.is_untranslatable and not target else target)
        for source, target in targets.items():
            if is_term(source, target) and not find_protected(source, entry.grammar):
                location = f"{file.name}, line {entry.line}"
                yield Entry(source, target, location, is_forbidden=usage.is_rejected)


def write_terms(entries: Iterable[Entry], langs: tuple[str, str] | None) -> Iterator[str | bytes]:
    """Write glossary entries as a new PO file."""
    return write_rows((Row(entry.source, entry.target) for entry in entries), langs)


def _rows_by_entry(file: InputFile) -> Iterator[tuple[Original, list[Row]]]:
    """Yield each entry's text with its rows, and raise if the file has no row at all."""
    has_rows = False
    for entry in read_entries(file):
        rows = _to_rows(entry, file)
        has_rows |= bool(rows)
        text = "".join(entry.lines)
        yield Original("po", text, entry.byte_order_mark, encoding=entry.charset), rows
    if not has_rows:
        raise ShiftalignError(f"{file.name} has no entry but its header")


def _to_rows(entry: PoEntry, file: InputFile) -> list[Row]:
    """Return a row for each form of an entry. The header and obsolete entries have none."""
    if entry.error:
        return [Row(error=entry.error, line=entry.line)]
    if not entry.is_message:
        return []
    if "fuzzy" in entry.flags and not file.reads_fuzzy:
        return [Row(error="it is marked fuzzy", line=entry.line, exemption=Exemption.FUZZY)]
    language, source_language = entry.header.language, entry.header.source_language
    declared_langs = (source_language, language) if source_language and language else None
    is_swapped = _is_wanted_as_source(language, file)
    context = entry.fields.get("msgctxt")
    rows = []
    for form in entry.forms:
        source, target = entry.source_of(form), entry.fields[form]
        if is_swapped:
            source, target = target, source
        row = row_from_segments(Segment(source), Segment(target), entry.grammar)
        rows.append(
            row._replace(
                plural_key=str(entry.line) if "msgid_plural" in entry.fields else "",
                extra=None if context is None else {"context": context},
                line=entry.line,
                langs=file.langs or declared_langs,
                side_langs=(language, None) if is_swapped else (source_language, language),
                optional_placeholders=entry.optional_placeholders(form, once_filled=True),
                context=context or "",
                columns=(1, 0) if is_swapped else (0, 1),
                exemption=_exemption_of(entry) or row.exemption,
            )
        )
    return rows


def _exemption_of(entry: PoEntry) -> Exemption | None:
    """Return why an entry is not to be judged, if it is locked or none of its forms is filled."""
    if _READ_ONLY_FLAG in entry.flags:
        return Exemption.LOCKED
    return None if any(entry.fields[form] for form in entry.forms) else Exemption.UNTRANSLATED


def _is_wanted_as_source(language: str | None, file: InputFile) -> bool:
    """Return True if the translations' language is the first of `file.langs`. Raise if neither."""
    if not file.langs or not language or same_base(file.langs[1], language):
        return False
    if not same_base(file.langs[0], language):
        raise ShiftalignError(f"{file.name} is in {language}, which `langs` does not name")
    return True


def _header_unit(first: PoEntry, file: InputFile, language: str | None) -> tuple[Unit, PoHeader]:
    """Return the unit for a file's header, and what that says, given the file's first entry.

    The unit has the file written in the charset that it names, unless a byte order mark says UTF-8.
    """
    text, header = "".join(first.lines) if first.is_header else "", first.header
    if language:
        text, header = _completed_header(first, file, language)
    unit = Unit.from_bytes(text.encode())
    if header.charset in (None, "utf-8") or first.byte_order_mark:
        return unit, header
    return unit._replace(recode_file=partial(to_own_charset, header.charset, file.name)), header


def _completed_header(first: PoEntry, file: InputFile, language: str) -> tuple[str, PoHeader]:
    """Return the lines of the header for a translation into a language, and what they say.

    `first` is the file's first entry. If that is no header, a new one is made.
    """
    entry = first
    if not first.is_header:
        ending = "\r\n" if first.lines[0].endswith("\r\n") else "\n"
        entry = parse_entry(1, [line + ending for line in _EMPTY_HEADER], PoHeader())
    project = Path(file.path).name.partition(".")[0]
    old_text = entry.fields["msgstr"]
    is_template = plain_suffix(file.path) == ".pot"
    text = complete_header(old_text, language, project, is_template=is_template)
    if text == old_text:
        return "".join(entry.lines), entry.header
    return complete_comments(entry.edited_text({"msgstr": text}), text), parse_header(text)


def _to_unit(entry: PoEntry, *, takes_header_forms: bool) -> Unit:
    """Return the unit for an entry. With `takes_header_forms`, it gets the language's plurals."""
    content = "".join(entry.lines).encode()
    if entry.error:
        return Unit.from_bytes(content, Message.from_error(entry.line, entry.error))
    if not entry.is_message:
        return Unit.from_bytes(content)
    if _READ_ONLY_FLAG in entry.flags:
        return Unit.from_bytes(content)._replace(locked_indices=range(len(entry.forms)))
    forms = _forms_of_language(entry) if takes_header_forms else entry.forms
    messages = [_to_message(entry, form) for form in forms]
    return Unit(messages, partial(_write_entry, entry, forms), partial(_read_back, entry, forms))


def _forms_of_language(entry: PoEntry) -> list[str]:
    """Return the forms that the header's language needs. A template always has two for a plural."""
    n_plurals = re.search(r"nplurals\s*=\s*([1-9])\b", entry.header.plural_forms)
    if "msgid_plural" not in entry.fields or not n_plurals:
        return entry.forms
    return [f"msgstr[{index}]" for index in range(int(n_plurals[1]))]


def _to_message(entry: PoEntry, form: str) -> Message:
    """Return the message for one form of an entry, which the entry may not have yet."""
    target = entry.fields.get(form, "")
    return Message(
        Segment(entry.source_of(form)),
        Segment(target),
        entry.line,
        (entry.header.source_language, entry.header.language),
        is_untranslated=not target,
        optional_codes=entry.optional_placeholders(form),
        is_plain_text=True,
        grammar=entry.grammar,
        max_width=max_characters(limits_of_flags(entry.flags)),
        plural_number=entry.count_of(form),
    )


def _write_entry(entry: PoEntry, forms: Sequence[str], changes: Sequence[Change | None]) -> bytes:
    """Return an entry with the changed translations.

    It is marked fuzzy if it needs review, and loses that mark if a reviewer confirms it.
    """
    changed = {form: change for form, change in zip(forms, changes, strict=True) if change}
    if not changed:
        return "".join(entry.lines).encode()
    translations = {form: "" for form in forms if form not in entry.fields}
    translations |= {form: change.target.markup for form, change in changed.items()}
    unused_forms = [form for form in entry.forms[len(forms) :] if not entry.fields[form]]
    fuzzy = None
    if any(change.needs_review or change.is_confirmed for change in changed.values()):
        fuzzy = any(change.needs_review for change in changed.values())
    return entry.edited_text(translations, dropped_forms=unused_forms, fuzzy=fuzzy).encode()


def _read_back(
    entry: PoEntry, forms: Sequence[str], changes: Sequence[Change | None]
) -> list[WrittenTarget]:
    """Return each form's translation, as it is read from the entry once that has the changes."""
    lines = _write_entry(entry, forms, changes).decode().split("\n")
    edited = parse_entry(entry.line, lines, entry.header, entry.charset)
    written = []
    for form in forms:
        target = edited.fields.get(form, "")
        faults = size_faults(target, limits_of_flags(entry.flags))
        faults += _line_break_faults(entry.fields["msgid"], target)
        if not all(map(edited.fields.get, forms)):  # msgfmt would take it for a finished plural.
            faults.append("another form of its plural is empty")
        written.append(WrittenTarget(Segment(target), faults, edited.error))
    return written


def _line_break_faults(source: str, target: str) -> list[str]:
    """Say where only one side has a line break at its start or end, which msgfmt refuses."""
    faults = []
    if source.startswith("\n") != target.startswith("\n"):
        faults.append("only one of the source and the target starts with a line break")
    if source.endswith("\n") != target.endswith("\n"):
        faults.append("only one of the source and the target ends with a line break")
    return faults


def write_rows(rows: Iterable[Row], langs: tuple[str, str] | None) -> Iterator[str]:
    """Yield a PO file for the rows. Each entry's context has its number, to keep it unique."""
    source_language, target_language = required_langs(langs, "PO")
    header = complete_header("", target_language, "shiftalign", is_template=True)
    header += f"X-Source-Language: {gettext_locale(source_language)}\n"
    yield 'msgid ""\n' + format_field("msgstr", header)
    for number, row in enumerate(rows, 1):
        source, target = row.texts
        flags = "#, fuzzy\n" if source and target and _line_break_faults(source, target) else ""
        context = format_field("msgctxt", f"{number} {row.id}".strip())
        yield f"\n{flags}{context}{format_field('msgid', source)}{format_field('msgstr', target)}"
