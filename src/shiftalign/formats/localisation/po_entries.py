"""Parse the entries of a gettext PO file. Each keeps its lines, so that it can be written back.

Babel's reader would not do, because it holds the whole file in memory and writes all of it anew.
"""

import codecs
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import MAX_COPIED_CHARACTERS, checked_line, has_utf8_text
from shiftalign.formats.localisation.po_header import PoHeader, numbers_of_form, parse_header
from shiftalign.formats.localisation.po_strings import CHARSET, format_field, parse_strings
from shiftalign.formats.records import InputFile
from shiftalign.segments.grammars import Grammar, grammar_for_flags
from shiftalign.segments.placeholders import find_placeholders
from shiftalign.segments.segment import Segment
from shiftalign.segments.verification import find_certain_faults

_KEYWORD = re.compile(r"\s*(msgctxt|msgid_plural|msgid|msgstr(?:\[\d{1,2}\])?)(?![\w\[])\s*")
_FUZZY_FLAG = re.compile(r",[ \t]*fuzzy(?=\s*(?:,|$))")

_MAX_ENTRY_LINES = 100_000  # A judgement, which bounds the memory that a hostile file can take.
_FEW_NUMBERS = 5  # As in gettext, a plural form for fewer numbers may spell its number out.


@dataclass
class PoEntry:
    """One entry, with the comments and blank lines before it. One with no fields is only those."""

    line: int
    """The number of the line that has its msgid or, if it is malformed, its fault."""
    lines: list[str]
    """Its lines, with their endings."""
    header: PoHeader
    fields: dict[str, str] = field(default_factory=dict)
    """The unescaped text after each keyword, such as 'msgid' or 'msgstr[1]'."""
    field_lines: dict[str, range] = field(default_factory=dict)
    """The indices in `lines` that each field takes up."""
    error: str | None = None
    """How the entry is malformed."""
    charset: str | None = None
    """The charset that it was decoded with, if the header names one other than UTF-8."""
    byte_order_mark: str = ""
    """For the first entry, any byte order mark that came before it."""

    @property
    def is_header(self) -> bool:
        """Return True for the entry with an empty msgid, which describes the file."""
        return self.fields.get("msgid") == "" and "msgctxt" not in self.fields

    @property
    def is_message(self) -> bool:
        """Return True if the entry is well formed, and is neither the header nor only comments."""
        return bool(self.fields) and not self.error and not self.is_header

    @property
    def flags(self) -> list[str]:
        """Return the flags of the entry's `#,` comments, such as 'fuzzy' and 'c-format'."""
        comments = (line.strip()[2:] for line in self.lines if line.lstrip().startswith("#,"))
        return [flag.strip() for comment in comments for flag in comment.split(",")]

    @property
    def grammar(self) -> Grammar:
        """Return the grammar of its placeholders, as far as its flags name it."""
        return grammar_for_flags(self.flags)

    @property
    def forms(self) -> list[str]:
        """Return the keywords of its translations: 'msgstr', or 'msgstr[0]' and so on."""
        return [keyword for keyword in self.fields if keyword.startswith("msgstr")]

    def source_of(self, form: str) -> str:
        """Return the source text that a form translates: the msgid or the msgid_plural.

        A form that is used for 1 and also for 21, say, needs the placeholders of the plural. So
        does any form, if the program could not fill in the singular with the plural's arguments.
        """
        singular, plural = self.fields["msgid"], self.fields.get("msgid_plural")
        if plural is None:
            return singular
        numbers = self._numbers_of(form)
        if 1 not in numbers or 2 in numbers:
            return plural
        optional = find_placeholders(plural, self.grammar)
        if sorted(find_placeholders(singular, self.grammar)) == sorted(optional):
            return singular
        faults = find_certain_faults(Segment(plural), Segment(singular), self.grammar, optional)
        is_singular_valid = numbers <= {0, 1} and not faults
        return singular if is_singular_valid else plural

    def count_of(self, form: str) -> int | None:
        """Return the number that a plural form stands for, or None if it stands for many."""
        numbers = set() if form == "msgstr" else self._numbers_of(form)
        if not 0 < len(numbers) < _FEW_NUMBERS:
            return None
        return 1 if 1 in numbers else min(numbers)

    def optional_placeholders(self, form: str, *, once_filled: bool = False) -> list[str]:
        """Return the placeholders that the translation in this form may have or lack.

        In a plural form for only a few numbers, they are those that some form of the entry has.
        With `once_filled`, an entry that has no translation yet counts as having them all.
        """
        if form == "msgstr" or len(self._numbers_of(form)) >= _FEW_NUMBERS:
            return []
        translations = [self.fields[keyword] for keyword in self.forms]
        sources = self.fields["msgid"], self.fields["msgid_plural"]
        if once_filled and not any(translations):
            translations = list(sources)
        placeholders = chain.from_iterable(
            find_placeholders(text, self.grammar) for text in sources
        )
        return [
            placeholder
            for placeholder in dict.fromkeys(placeholders)
            if any(placeholder in translation for translation in translations)
        ]

    def edited_text(
        self,
        translations: Mapping[str, str],
        *,
        dropped_forms: Collection[str] = (),
        fuzzy: bool | None = None,
    ) -> str:
        """Return the entry's text with some forms replaced, added or dropped, and no other change.

        `translations` maps a form's keyword to its new text. `fuzzy` adds that flag or removes it,
        unless it is None.
        """
        ending = "\r\n" if self.lines[0].endswith("\r\n") else "\n"
        lines = list(self.lines)
        for form in [*dropped_forms, *translations]:
            for index in self.field_lines.get(form, ()):
                lines[index] = ""
        last_index = self.field_lines[self.forms[-1]][-1]
        for form, text in sorted(translations.items()):
            new_lines = format_field(form, text).replace("\n", ending)
            if form in self.field_lines:
                lines[self.field_lines[form][0]] = new_lines
            else:
                has_ending = "".join(lines[: last_index + 1]).endswith("\n")
                lines[last_index] += new_lines if has_ending else ending + new_lines
        if fuzzy and "fuzzy" not in self.flags:
            _add_fuzzy_flag(lines, ending)
        elif fuzzy is False and "fuzzy" in self.flags:
            lines = list(map(_without_fuzzy_marks, lines))
        return "".join(lines)

    def _numbers_of(self, form: str) -> frozenset[int]:
        """Return the small numbers for which a form such as 'msgstr[1]' is used."""
        index = int(form.removeprefix("msgstr[").removesuffix("]"))
        return numbers_of_form(self.header.plural_forms, index)


def _add_fuzzy_flag(lines: list[str], ending: str) -> None:
    """Add the flag to an entry's lines where gettext puts it: before `#|` comments and fields."""
    for index, line in enumerate(lines):
        if line.lstrip().startswith("#,"):
            lines[index] = line.replace("#,", "#, fuzzy,", 1)
            return
        if line.lstrip().startswith(("#|", "msg")):
            lines.insert(index, f"#, fuzzy{ending}")
            return


def _without_fuzzy_marks(line: str) -> str:
    """Return a line without the flag fuzzy, or '' if it is only that or an earlier source text."""
    if line.lstrip().startswith("#,"):
        line = _FUZZY_FLAG.sub("", line)
        return line if line.strip(" \t\r\n#,") else ""
    return "" if line.lstrip().startswith("#|") else line


def read_entries(file: InputFile) -> Iterator[PoEntry]:
    """Yield every entry of a PO file, decoded with the charset that its header names.

    A byte order mark, or an `encoding` that the user gave, comes before the header's charset.
    """
    header = PoHeader()
    charset = None
    has_fields = False
    with file.open() as text:
        for first_number, lines in _split_entries(text.lines(MAX_COPIED_CHARACTERS), file.name):
            is_read_as_utf8 = codecs.lookup(file.encoding).name == "utf-8"
            if not has_fields and is_read_as_utf8 and not text.byte_order_mark:
                charset = _foreign_charset(lines)
                if charset and has_utf8_text(file.path):
                    raise ShiftalignError(
                        f"{file.name} is not {charset} text, as its header says, but UTF-8, and "
                        "would be garbled. Write charset=UTF-8 in its header"
                    )
            decoded_lines = [
                _decode_line(line, charset, f"{file.name}, line {number}", file.encoding)
                for number, line in enumerate(lines, first_number)
            ]
            entry = parse_entry(first_number, decoded_lines, header, charset)
            entry.byte_order_mark = text.byte_order_mark if first_number == 1 else ""
            if entry.is_header and not entry.error:
                header = entry.header = parse_header(entry.fields["msgstr"])
            has_fields |= bool(entry.fields)
            if entry.error and not has_fields:
                raise ShiftalignError(
                    f"{file.name}, line {entry.line}: {entry.error}. It seems not to be PO"
                )
            yield entry
    if not has_fields:
        raise ShiftalignError(f"{file.name} has no msgid. It seems not to be PO")


def _foreign_charset(lines: list[str]) -> str | None:
    """Return the charset that a header entry names, or None if UTF-8 reads that charset too."""
    named = CHARSET.search("".join(lines))
    if not named or not parse_entry(1, lines, PoHeader()).is_header:
        return None
    try:
        charset = codecs.lookup(named[0]).name
    except LookupError:  # A template names no real charset.
        return None
    return None if charset in ("utf-8", "utf-8-sig", "ascii") else charset


def _decode_line(line: str, charset: str | None, location: str, encoding: str) -> str:
    """Decode a line again with the header's charset, if any, and raise if it has invalid bytes."""
    try:
        if charset:
            line = line.encode(errors="surrogateescape").decode(charset)
    except (UnicodeError, LookupError) as error:
        raise ShiftalignError(f"{location}: not valid {charset}, which the header names") from error
    return checked_line(line, location, encoding, MAX_COPIED_CHARACTERS)


def _split_entries(lines: Iterable[str | None], file_name: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the number of each entry's first line, and its lines. Obsolete entries count too."""
    first_number = 1
    entry_lines: list[str] = []
    keywords: set[str] = set()
    for number, line in enumerate(lines, 1):
        if line is None or len(entry_lines) > _MAX_ENTRY_LINES:
            raise ShiftalignError(f"{file_name}, line {number}: the entry is far too long")
        match = _KEYWORD.match(line.lstrip().removeprefix("#~"))
        keyword = match[1] if match else None
        if keywords and _starts_next_entry(line.lstrip(), keyword, keywords):
            yield first_number, entry_lines
            first_number, entry_lines, keywords = number, [], set()
        entry_lines.append(line)
        if keyword:
            keywords.add(keyword)
    if entry_lines:
        yield first_number, entry_lines


def _starts_next_entry(line: str, keyword: str | None, entry_keywords: Collection[str]) -> bool:
    """Return True if a stripped line cannot belong to an entry that has these keywords so far."""
    if keyword in ("msgid", "msgctxt"):
        return "msgid" in entry_keywords
    if not line:
        return any(earlier.startswith("msgstr") for earlier in entry_keywords)
    return line.startswith("#") and not line.startswith("#~")


def parse_entry(
    first_number: int, lines: list[str], header: PoHeader, charset: str | None = None
) -> PoEntry:
    """Parse the lines of one entry. If they are malformed, the entry's `error` says how."""
    entry = PoEntry(first_number, lines, header, charset=charset)
    keyword = None
    for index, line in enumerate(lines):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        string_start = 0
        if (match := _KEYWORD.match(line)) and match[1] not in entry.fields:
            keyword, string_start = match[1], match.end()
            entry.fields[keyword], entry.field_lines[keyword] = "", range(index, index + 1)
            if keyword == "msgid":
                entry.line = first_number + index
        text = parse_strings(line[string_start:], charset or "utf-8")
        if keyword is None or text is None:
            entry.line = first_number + index
            entry.error = f"malformed entry: {line.strip()!r:.60} is no valid string in quotes"
            return entry
        entry.fields[keyword] += text
        entry.field_lines[keyword] = range(entry.field_lines[keyword].start, index + 1)
    if entry.fields and not _is_complete(list(entry.fields)):
        entry.error = "malformed entry: it needs a msgid and a msgstr, or one for each plural form"
    return entry


def _is_complete(keywords: Sequence[str]) -> bool:
    """Return True if these keywords, in this order, make a whole singular or plural entry."""
    if keywords[0] == "msgctxt":
        keywords = keywords[1:]
    n_forms = max(1, len(keywords) - 2)
    plural_forms = [f"msgstr[{index}]" for index in range(n_forms)]
    return keywords in (["msgid", "msgstr"], ["msgid", "msgid_plural", *plural_forms])
