"""Plain text. A line is a paragraph, unless the text is hard-wrapped."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

from shiftalign.errors import ShiftalignError
from shiftalign.formats.documents.whole import read_text
from shiftalign.formats.plain_lines import document_kind
from shiftalign.formats.records import InputFile
from shiftalign.text.passages import Passage
from shiftalign.text.sentences import ends_sentence, is_broken_sentence, joined
from shiftalign.text.words import is_unspaced

_WIDTHS = range(20, 161)  # To which text is wrapped, in columns.
_FULL = 0.85  # Of the width: letters differ in size, and some editors even out their lines.
_ITEM = re.compile(r"\s*(?:[-*•–]|\d{1,2}[.)]|[a-z]\)) +\S")
_RULE = re.compile(r"\s*([-=_*~#] ?)\1{2,}\s*")


def read(file: InputFile) -> Iterator[Passage]:
    return paragraphs(read_lines(file))


def read_lines(file: InputFile) -> list[str]:
    text = read_text(file)
    lines = text.removesuffix("\n").split("\n") if text else []
    for number, line in enumerate(lines, 1):
        if kind := document_kind(line, number):
            raise ShiftalignError(
                f"{file.name}, line {number}: this seems to be {kind}, and is not read as plain "
                "text. HTML and subtitles are known by their suffixes: .html, .srt and .vtt"
            )
    return lines


def paragraphs(lines: Sequence[str]) -> Iterator[Passage]:
    lines = ["" if _RULE.fullmatch(line) else line.rstrip() for line in lines]
    width = _wrapping_width(lines)
    parts: list[str] = []
    for line, following in pairwise([*lines, ""]):
        if parts and re.search(r"[^\W_]-$", parts[-1][-2:]):  # A word was broken at its hyphen.
            parts[-1] += line.strip()
        elif line:
            parts.append(line.strip())
        if parts and not _goes_on(line, following, width):
            yield Passage(joined(parts))
            parts = []


def _goes_on(line: str, following: str, width: int | None) -> bool:
    if not following:
        return False
    is_full = width is not None and _is_full(line, following, width)
    if _ITEM.match(following):
        return is_full and not _ITEM.match(line) and line[-1].isalpha() and following[0] != " "
    is_indented = _indent(following) > _indent(line) and ends_sentence(line)
    return is_broken_sentence(line, following) or (is_full and not is_indented)


def _wrapping_width(lines: Sequence[str]) -> int | None:
    """If most lines that another follows are full, and many of those end inside a sentence."""
    breaks = [(line, following) for line, following in pairwise(lines) if line and following]
    if not breaks:
        return None
    width = sorted(_columns(line) for line, _ in breaks)[len(breaks) * 9 // 10]
    if width not in _WIDTHS:
        return None
    full = [line for line, following in breaks if _is_full(line, following, width)]
    n_open = sum(not ends_sentence(line) for line in full)
    return width if 2 * len(full) >= len(breaks) and 2 * n_open >= len(full) else None


def _is_full(line: str, following: str, width: int) -> bool:
    """Whether the next word would hardly have fitted."""
    word = following.split(maxsplit=1)[0]
    if is_unspaced(word[0]):
        word = word[0]
    return _columns(f"{line} {word}") > _FULL * width


def _columns(line: str) -> int:
    if line.isascii():
        return len(line)
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in line)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
