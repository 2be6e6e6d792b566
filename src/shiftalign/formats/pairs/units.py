"""What TMX and XLIFF share: units whose text has inline codes."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.records import Code, Original, Row
from shiftalign.formats.xml import Element, end_tag, escaped, markup_of, name_of, start_tag

_HOLDS_TEXT = ("hi", "g", "mrk", "pc")  # Other inline elements hold the original file's codes.

_MARK = re.compile(r"[-‐‑–—/&.,:;'’…]")
_BREAK_KIND = re.compile(r"(?:x-|xlf:)?(?:lb|pb|cb|br|tab|nbsp|line-?break)", re.IGNORECASE)
_BREAK = re.compile(
    r"\s+|<(?:\w+:)?(?:br|tab|line-break)\b.*|&(?:nbsp|#160|#xa0);|\{?\\(?:[nt]|tab|line|par) ?\}?",
    re.IGNORECASE | re.DOTALL,
)


class CodedText(NamedTuple):
    """One side of a unit: its plain text, and the codes that stood in it."""

    text: str = ""
    codes: Sequence[Code] = ()


def read_coded(element: Element | None) -> CodedText:
    text, codes = "", []
    for own_text, markup in _parts(element) if element is not None else ():
        if markup:
            codes.append(Code(len(text), len(text) + len(own_text), markup))
        text += own_text
    return CodedText(text, tuple(codes))


def _parts(element: Element) -> Iterator[tuple[str, str]]:
    """Each run of text, and each code, as (plain text, markup)."""
    yield element.text or "", ""
    for child in element:
        if _is_deleted(child):
            yield "", markup_of(child)
        elif name_of(child) in _HOLDS_TEXT:
            yield "", start_tag(child)
            yield from _parts(child)
            yield "", end_tag(child)
        else:
            yield _stands_for(child), markup_of(child)
        yield child.tail or "", ""


def _is_deleted(element: Element) -> bool:
    """A tracked change, as Trados and memoQ mark it."""
    changes = [value for key, value in element.items() if key.endswith("tctype")]
    return element.get("mtype", "").endswith("deleted") or "del" in changes


def _stands_for(code: Element) -> str:
    """The text in whose place a code stands, if that is a space, a break or a mark."""
    if name_of(code) == "cp":  # A character that XML cannot hold.
        number = code.get("hex", "")
        valid = re.fullmatch(r"[0-9A-Fa-f]{1,6}", number) and int(number, 16) <= sys.maxunicode
        return chr(int(number, 16)) if valid else "\ufffd"
    kind = code.get("ctype") or code.get("subType") or code.get("type") or ""
    equivalent = code.get("equiv-text") or code.get("equiv") or ""
    if equivalent.isspace() or _MARK.fullmatch(equivalent):
        return equivalent
    originals = [equivalent, code.get("disp", ""), code.text or ""]
    return " " if _BREAK_KIND.fullmatch(kind) or any(map(_BREAK.fullmatch, originals)) else ""


def unit_row(source: CodedText, target: CodedText, unit_id: str, original: Original) -> Row:
    return Row(
        source.text,
        target.text,
        id=unit_id,
        source_codes=source.codes,
        target_codes=target.codes,
        original=original,
    )


def ending_with(rest: Callable[[], str], rows: Iterator[Row]) -> Iterator[Row]:
    """Gives the last row's original the rest of the file."""
    last = next(rows)
    for row in rows:
        yield last
        last = row
    assert last.original is not None
    yield last._replace(original=last.original._replace(after=rest()))


def sides_as_markup(row: Row) -> tuple[str, str]:
    """Codes that were read from another type of file would mean nothing, and are left out."""
    source, target = row.texts
    if row.original:
        return escaped(source), escaped(target)
    return _with_codes(source, row.source_codes), _with_codes(target, row.target_codes)


def _with_codes(text: str, codes: Sequence[Code]) -> str:
    parts, done = [], 0
    for start, end, markup in codes:
        parts += [escaped(text[done:start]), markup]
        done = end
    return "".join(parts) + escaped(text[done:])


def write_units(
    rows: Iterable[Row],
    langs: tuple[str, str] | None,
    file_type: str,
    write_new: Callable[[Iterable[Row], tuple[str, str]], Iterator[str]],
) -> Iterator[str]:
    """Rows that come from this type of file go back into their own header. Others get a new one."""
    rows = iter(rows)
    first = list(islice(rows, 1))
    if first and first[0].as_read_from(file_type) is not None:
        for row in chain(first, rows):
            assert row.original is not None
            yield row.original.whole()
    elif langs is None:
        raise ShiftalignError(f"{file_type.upper()} names its languages, so give --langs")
    else:
        yield from write_new(chain(first, rows), langs)
