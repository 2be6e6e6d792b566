"""Make, tidy and cut the segments of formatted documents, whatever their format."""

import re
from collections.abc import Iterable, Sequence
from itertools import count

from shiftalign.segments.segment import CODE_CHARACTER, TAG_FAMILY, Code, Role, Segment
from shiftalign.text.sentences import join_texts

FIXED_TAG = "fixed"
"""The tag name of a pair around the text of an object, such as an equation.

The object is written back whole, so in a translation the pair encloses that same text.
"""
FIELD_TAG = "field"
"""The tag name of a pair around a number that Word computes, such as that of a page.

In a translation it encloses a number, since Word would overwrite any other text.
"""
REFERENCE_TAG = "xref"
"""The tag name of a pair around any other field of Word, such as a citation. It acts as a link."""
NOTE_TAG = "note"
"""The tag name of a reference to a note. The code's `key` is the mark that it shows, if known."""

_SPACE_OR_WORDS = re.compile(r"([ \t\n\r\f\v]+)|[^ \t\n\r\f\v]+(?: [^ \t\n\r\f\v]+)*")
_ON_THE_LINE = "0123456789+−=()"
_SHIFTED = {"sup": "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾", "sub": "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎"}
_UNSHIFTED = {name: str.maketrans(shifted, _ON_THE_LINE) for name, shifted in _SHIFTED.items()}
_SHIFTABLE = re.compile(r"\s*[-–−+=()]*[0-9][-–−+=()0-9,\s]*")
_pair_numbers = count()


def code_pair(start_markup: str, end_markup: str, tag_name: str) -> tuple[Code, Code]:
    """Return the start and the end of a new pair, which acts as the HTML tag of this name does."""
    key = str(next(_pair_numbers))
    return (
        Code(start_markup, Role.OPEN, TAG_FAMILY, key, tag_name),
        Code(end_markup, Role.CLOSE, TAG_FAMILY, key, tag_name),
    )


def break_code(markup: str, tag_name: str = "br") -> Code:
    """Return the code for a line break, or for a tab if that is the tag name."""
    return Code(markup, Role.BREAK, tag_name=tag_name, text=" ")


def shift_digits(text: str, tag_name: str) -> str:
    """Return a number in raised ('sup') or lowered ('sub') digits. Other text is unchanged."""
    if tag_name not in _SHIFTED or not _SHIFTABLE.fullmatch(text):
        return text
    return re.sub("[-–]", "−", text).translate(str.maketrans(_ON_THE_LINE, _SHIFTED[tag_name]))


def tidy_segment(parts: Iterable[str | Code]) -> Segment:
    """Return text and codes as a block's segment, with white space collapsed as a browser does.

    A space at the inner edge of a pair moves out of it, and a raised number gets raised digits.
    """
    collapser = _SpaceCollapser()
    shift = ""
    for part in Segment(parts).parts():
        if isinstance(part, Code):
            collapser.add_code(part)
            if part.tag_name in _SHIFTED:
                shift = part.tag_name if part.role is Role.OPEN else ""
            continue
        for match in _SPACE_OR_WORDS.finditer(part.replace(CODE_CHARACTER, "")):
            if match[1]:
                collapser.add_space("\n" if "\n" in match[1] else " ")
            else:
                collapser.add_words(shift_digits(match[0], shift))
    return collapser.finish()


class _SpaceCollapser:
    """Builds a segment in which at most one space lies between two words, whatever codes do."""

    def __init__(self) -> None:
        self._items: list[str | Code] = []
        self._space_index: int | None = None  # This is the space since the last word, if any.
        self._last_character = ""

    def add_words(self, words: str) -> None:
        """Add text. A line feed before it becomes a space, except in a script that uses none."""
        if self._space_index is not None and self._items[self._space_index] == "\n":
            self._items[self._space_index] = join_texts([self._last_character, words[0]])[1:-1]
        self._items.append(words)
        self._last_character, self._space_index = words[-1], None

    def add_space(self, space: str) -> None:
        """Add a space or a line feed, before any codes that have just opened."""
        if self._space_index is None and self._last_character:
            index = len(self._items)
            while isinstance(code := self._items[index - 1], Code) and code.role is Role.OPEN:
                index -= 1
            self._items.insert(index, space)
            self._space_index = index

    def add_code(self, code: Code) -> None:
        """Add a code. One that closes a pair goes before a space that has just been added."""
        if code.role is Role.CLOSE and self._space_index == len(self._items) - 1:
            self._items.insert(-1, code)
            self._space_index = len(self._items) - 1
            return
        if code.role is Role.BREAK:
            self.add_space(" ")
        if code.role in (Role.BREAK, Role.PICTURE) and self._space_index is not None:
            self._items[self._space_index] = " "
        if code.role in (Role.POINT, Role.PICTURE):
            self._last_character = self._last_character or CODE_CHARACTER
        if code.role is Role.PICTURE:
            self._space_index = None  # A picture may be a word, with a space on each side.
        self._items.append(code)

    def finish(self) -> Segment:
        """Return the segment. A space at its end is left out, unless a lone code follows it."""
        if self._space_index is not None:
            last = self._items[self._space_index :]
            is_needed = any(isinstance(item, Code) and item.role is Role.POINT for item in last)
            self._items[self._space_index] = " " if is_needed else ""
        return Segment(self._items)


def parts_to_write(segment: Segment) -> list[str | Code]:
    """Return a segment's text and codes as a file spells them. This undoes `tidy_segment`.

    The spaces around a break are left out, and so is the text of an object, which its code shows.
    Digits inside a raised pair are ordinary again.
    """
    parts = list(segment.parts())
    shift = ""
    for index, part in enumerate(parts):
        if isinstance(part, str):
            parts[index] = part.translate(_UNSHIFTED[shift]) if shift else part
        elif part.tag_name in _SHIFTED:
            shift = part.tag_name if part.role is Role.OPEN else ""
        elif part.tag_name == FIXED_TAG and part.role is Role.OPEN:
            if isinstance(parts[index + 1], str):
                parts[index + 1] = ""
        elif part.role is Role.BREAK:
            if index > 0 and isinstance(before := parts[index - 1], str):
                parts[index - 1] = before.rstrip(" ")
            if index + 1 < len(parts) and isinstance(after := parts[index + 1], str):
                parts[index + 1] = after.lstrip(" ")
    return [part for part in parts if part != ""]


def cut_segment(segment: Segment, offsets: Sequence[int]) -> list[Segment]:
    """Cut a segment at ascending offsets in its `text`, and return the pieces.

    A pair that spans a cut is closed before it and opened again after it, with the same two codes.
    Codes at a cut go with the text before it, up to the first one that opens a pair.
    """
    end_of = {segment[start]: segment[end] for start, end in segment.pair_positions().items()}
    pieces: list[list[str | Code]] = [[]]
    open_codes: list[Code] = []
    cuts, offset = list(reversed(offsets)), 0

    def start_piece() -> None:
        """Close the open pairs in the current piece, and open them again in a new one."""
        cuts.pop()
        pieces[-1] += [end_of[code] for code in reversed(open_codes)]
        pieces.append([*open_codes])

    for part in segment.parts():
        if isinstance(part, str):
            while cuts and cuts[-1] < offset + len(part):
                n_before = cuts[-1] - offset
                pieces[-1].append(part[:n_before])
                part, offset = part[n_before:], cuts[-1]
                start_piece()
            offset += len(part)
        elif part in end_of:
            while cuts and cuts[-1] == offset:
                start_piece()
            open_codes.append(part)
        elif open_codes and part is end_of[open_codes[-1]]:
            open_codes.pop()
        pieces[-1].append(part)
    while cuts:
        start_piece()
    return [Segment(piece) for piece in pieces]
