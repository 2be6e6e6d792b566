"""The entries of a gettext PO file, each with its own lines, so that it can be written back.

Babel reads and writes their strings. Its catalogue would not do: it holds the whole file, and
writes it anew.
"""

import codecs
import gettext
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import MAX_COPIED_CHARACTERS, checked_line
from shiftalign.formats.records import InputFile
from shiftalign.text.placeholders import placeholders
from shiftalign.text.protected import Kind, protected

_KEYWORD = re.compile(r"\s*(msgctxt|msgid_plural|msgid|msgstr(?:\[\d{1,2}\])?)(?![\w\[])\s*")
_STRING = re.compile(r'\s*("(?:[^"\\]++|\\[\\ntr"])*+")\s*')
_CHARSET = re.compile(r"(?<=charset=)[\w-]+")
_MOST_LINES = 100_000  # Of one entry.
_WIDTH = 79
_FEW_NUMBERS = 5  # As gettext has it, a form for fewer may spell its number out.


class Header(NamedTuple):
    """What the first entry says of the file."""

    language: str | None = None
    source_language: str | None = None
    plural_forms: str = ""


@dataclass
class Entry:
    """With the comments and blank lines before it. One with no fields is only those."""

    line: int
    """Of its msgid."""
    lines: list[str]
    header: Header
    fields: dict[str, str] = field(default_factory=dict)
    places: dict[str, range] = field(default_factory=dict)
    """Each field's lines."""
    error: str | None = None

    @property
    def is_header(self) -> bool:
        return self.fields.get("msgid") == "" and "msgctxt" not in self.fields

    @property
    def flags(self) -> list[str]:
        marked = (line.strip()[2:] for line in self.lines if line.lstrip().startswith("#,"))
        return [flag.strip() for line in marked for flag in line.split(",")]

    @property
    def forms(self) -> list[str]:
        """The keys of its translations."""
        return [key for key in self.fields if key.startswith("msgstr")]

    def source_of(self, form: str) -> str:
        """A form that is for 1 and also for other numbers must have the plural's placeholders."""
        singular, plural = self.fields["msgid"], self.fields.get("msgid_plural")
        if plural is None:
            return singular
        numbers = numbers_of(self.header.plural_forms, int(form[7:-1]))
        if 1 not in numbers or 2 in numbers:
            return plural
        is_enough = numbers <= {0, 1} or placeholders(singular) == placeholders(plural)
        return singular if is_enough else plural

    def spared(self, form: str) -> list[str]:
        """Placeholders that this translation may lack, or that are none."""
        source = self.source_of(form)
        own = [source[a:b] for a, b, kind in protected(source) if kind is Kind.PLACEHOLDER]
        if any(re.fullmatch(r"no-(?:c|python|php)-format", flag) for flag in self.flags):
            return [placeholder for placeholder in own if placeholder.startswith("%")]
        if (
            form == "msgstr"
            or len(numbers_of(self.header.plural_forms, int(form[7:-1]))) >= _FEW_NUMBERS
        ):
            return []
        return [k for k in own if any(k in self.fields[other] for other in self.forms)]

    def written(self, translations: Mapping[str, str], *, fuzzy: bool = False) -> str:
        """With these in place of its own of the same keys, and with no other change."""
        ending = "\r\n" if self.lines[0].endswith("\r\n") else "\n"
        lines, last = list(self.lines), self.places[self.forms[-1]].stop - 1
        for key, text in sorted(translations.items()):
            own = field_lines(key, text).replace("\n", ending)
            if place := self.places.get(key):
                lines[place.start : place.stop] = [own, *[""] * (len(place) - 1)]
            else:
                lines[last] += own if "".join(lines[: last + 1]).endswith("\n") else ending + own
        if fuzzy and "fuzzy" not in self.flags:
            starts = [line.lstrip()[:2] for line in lines]
            first = next(k for k, start in enumerate(starts) if start in ("#,", "#|", "ms"))
            if starts[first] == "#,":
                lines[first] = lines[first].replace("#,", "#, fuzzy,", 1)
            else:
                lines.insert(first, f"#, fuzzy{ending}")
        return "".join(lines)


def field_lines(key: str, text: str) -> str:
    from babel.messages.pofile import normalize

    return f"{key} {normalize(text, width=_WIDTH)}\n"


@lru_cache(maxsize=64)
def numbers_of(plural_forms: str, form: int) -> frozenset[int]:
    """Those under 200 that take this form. With no rule that can be read, English's holds."""
    rule = re.search(r"plural\s*=([^;]+)", plural_forms)
    try:
        chosen = gettext.c2py(rule[1].strip() if rule else "n != 1")
        return frozenset(n for n in range(200) if chosen(n) == form)
    except (ValueError, ArithmeticError):
        return numbers_of("", form)


def entries(file: InputFile) -> Iterator[Entry]:
    """A file in another charset is read as its header says, and then says UTF-8."""
    header, charset, has_message = Header(), None, False
    for number, lines in _stretches(file):
        if not has_message and (named := _CHARSET.search("".join(lines))):
            charset = _charset(named[0], file) if _parsed(number, lines, header).is_header else None
            lines = [_CHARSET.sub("UTF-8", line) for line in lines] if charset else lines
        lines = [
            _decoded(line, charset, f"{file.name}, line {k}", file)
            for k, line in enumerate(lines, number)
        ]
        entry = _parsed(number, lines, header)
        if entry.is_header and not entry.error:
            header = entry.header = _header(entry.fields["msgstr"])
        if entry.error and not has_message and not entry.fields:
            raise ShiftalignError(
                f"{file.name}, line {entry.line}: {entry.error}. It seems not to be PO"
            )
        has_message |= bool(entry.fields)
        yield entry
    if not has_message:
        raise ShiftalignError(f"{file.name} has no msgid. It seems not to be PO")


def _charset(name: str, file: InputFile) -> str | None:
    """--encoding comes before the header. A template has the word CHARSET there."""
    try:
        own = codecs.lookup(name).name
    except LookupError:
        return None
    if codecs.lookup(file.encoding).name != "utf-8":
        return None if own == "utf-8" else "utf-8"
    return None if own in ("utf-8", "ascii") else own


def _decoded(line: str, charset: str | None, place: str, file: InputFile) -> str:
    try:
        line = line.encode(errors="surrogateescape").decode(charset) if charset else line
    except (UnicodeError, LookupError) as error:
        raise ShiftalignError(f"{place}: not valid {charset}, which the header names") from error
    return checked_line(line, place, file.encoding, MAX_COPIED_CHARACTERS)


def _header(text: str) -> Header:
    parts = (line.partition(":") for line in text.split("\n"))
    values = {name.strip().lower(): value.strip() for name, _, value in parts}
    language, source = (
        values.get(key, "").partition("@")[0] for key in ("language", "x-source-language")
    )
    return Header(language or None, source or None, values.get("plural-forms", ""))


def _stretches(file: InputFile) -> Iterator[tuple[int, list[str]]]:
    """Each entry's lines, with the number of the first. An obsolete entry is one of its own."""
    lines: list[str] = []
    seen: set[str] = set()
    with file.open() as text:
        for number, line in enumerate(chain(text.lines(MAX_COPIED_CHARACTERS), [""]), 1):
            if line is None or len(lines) > _MOST_LINES:
                raise ShiftalignError(f"{file.name}, line {number}: the entry is far too long")
            start = line.lstrip()
            keyword = _KEYWORD.match(start.removeprefix("#~"))
            is_comment = start.startswith("#") and not start.startswith("#~")
            is_next = bool(keyword and keyword[1] in ("msgid", "msgctxt") and "msgid" in seen)
            is_over = not start and any(key.startswith("msgstr") for key in seen)
            if lines and (not line or is_next or is_over or (is_comment and seen)):
                yield number - len(lines), lines
                lines, seen = [], set()
            lines.append(line)
            seen.update([keyword[1]] if keyword else [])


def _parsed(number: int, lines: list[str], header: Header) -> Entry:
    from babel.messages.pofile import unescape

    entry, key = Entry(number, lines, header), None
    for k, line in enumerate(lines):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if (keyword := _KEYWORD.match(line)) and keyword[1] not in entry.fields:
            key, line = keyword[1], line[keyword.end() :]
            entry.fields[key], entry.places[key] = "", range(k, k + 1)
            entry.line = number + k if key == "msgid" else entry.line
        if key is None or not (string := _STRING.fullmatch(line)):
            entry.line, entry.error = (
                number + k,
                f"malformed entry: {lines[k].strip()!r:.60} {_NO_STRING}",
            )
            return entry
        entry.fields[key] += unescape(string[1])
        entry.places[key] = range(entry.places[key].start, k + 1)
    if entry.fields and not _is_whole(list(entry.fields)):
        entry.error = "malformed entry: it needs a msgid and a msgstr, or one for each plural form"
    return entry


_NO_STRING = r"is not one string in quotation marks, with no escapes but \n, \t, \r, \" and \\"


def _is_whole(keys: Sequence[str]) -> bool:
    keys = keys[keys[0] == "msgctxt" :]
    forms = [f"msgstr[{k}]" for k in range(max(1, len(keys) - 2))]
    return keys in (["msgid", "msgstr"], ["msgid", "msgid_plural", *forms])
