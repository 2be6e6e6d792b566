"""Gettext's PO files. A pair is an entry, or one form of a plural."""

from collections.abc import Iterable, Iterator

from shiftalign.errors import ShiftalignError
from shiftalign.formats.pairs.units import ending_with, write_units
from shiftalign.formats.po import Entry, entries, field_lines
from shiftalign.formats.records import InputFile, Original, Row
from shiftalign.text.languages import same_base


def read(file: InputFile) -> Iterator[Row]:
    """A fuzzy entry is no pair, since its translation is often that of another text."""
    skipped: list[str] = []
    return ending_with(lambda: "".join(skipped), _rows(file, skipped))


def write(rows: Iterable[Row], langs: tuple[str, str] | None) -> Iterator[str]:
    return write_units(rows, langs, "po", _write_new)


def _rows(file: InputFile, skipped: list[str]) -> Iterator[Row]:
    """The header and obsolete entries wait in `skipped` for the next original."""
    is_empty = True
    for entry in entries(file):
        text = "".join(entry.lines)
        if not entry.error and (entry.is_header or not entry.fields):
            skipped.append(text)
            continue
        original, is_empty = Original("po", text, "".join(skipped)), False
        skipped.clear()
        for row in _rows_of(entry, file):
            yield row._replace(original=original, line=entry.line)
            original = Original("po", "")  # The first has the whole entry.
    if is_empty:
        raise ShiftalignError(f"{file.name} has no entry but its header")


def _rows_of(entry: Entry, file: InputFile) -> Iterator[Row]:
    if entry.error or "fuzzy" in entry.flags:
        yield Row(error=entry.error or "it is marked fuzzy")
        return
    language, source_language, _ = entry.header
    step, langs = 1, (source_language, language) if source_language and language else None
    if file.langs and language and not same_base(file.langs[1], language):
        if not same_base(file.langs[0], language):
            raise ShiftalignError(f"{file.name} is in {language}, which --langs does not name")
        step = -1
    context = entry.fields.get("msgctxt")
    for form in entry.forms:
        source, target = (entry.source_of(form), entry.fields[form])[::step]
        extra = None if context is None else {"context": context}
        yield Row(source, target, extra=extra, langs=file.langs or langs, spared=entry.spared(form))


def _write_new(rows: Iterable[Row], langs: tuple[str, str]) -> Iterator[str]:
    """Each entry has its number in its context, since no two may be the same."""
    header = f"Content-Type: text/plain; charset=UTF-8\nLanguage: {langs[1]}\n"
    yield 'msgid ""\n' + field_lines("msgstr", f"{header}X-Source-Language: {langs[0]}\n")
    for number, row in enumerate(rows, 1):
        fields = zip(
            ("msgctxt", "msgid", "msgstr"), (f"{number} {row.id}".strip(), *row.texts), strict=True
        )
        yield "\n" + "".join(field_lines(key, text) for key, text in fields)
