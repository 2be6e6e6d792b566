"""Replace the characters that a format or an encoding cannot hold, and warn that it was done.

Every writer calls `writable`. An open output gathers the replacements, and warns once at its end.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal

from shiftalign.errors import logger_for
from shiftalign.text.words import is_text

log = logger_for(__name__)

TextFormat = Literal["text", "CSV", "JSON", "PO", "XML", "HTML", "xlsx"]
"""The formats that differ in which characters they can hold."""

_SURROGATES = "\ud800-\udfff"  # A byte that could not be decoded is read as one of these.
_NOT_IN_XML = re.compile(f"[\x00-\x08\x0b\x0c\x0e-\x1f{_SURROGATES}\ufffe\uffff]")
_FORBIDDEN: dict[TextFormat, re.Pattern[str]] = {
    "text": re.compile(f"[{_SURROGATES}]"),
    "CSV": re.compile(f"[\x00{_SURROGATES}]"),  # With NUL in it, a file is taken for binary.
    "JSON": re.compile(f"[{_SURROGATES}]"),
    # To gettext, NUL ends a string and U+0004 divides a context from its message.
    "PO": re.compile(f"[\x00\x04{_SURROGATES}\ufffe\uffff]"),
    "XML": _NOT_IN_XML,
    "HTML": _NOT_IN_XML,
    "xlsx": _NOT_IN_XML,
}
_REPLACEMENT = "\ufffd"
_N_CONTEXT_CHARACTERS = 20  # A warning quotes so many on each side, so that the text can be found.


@dataclass
class Replacements:
    """A count of the characters that were replaced in one output."""

    n_replaced: int = 0
    first: str = ""
    """A description of the first such character, with the text around it."""

    def warn(self, output_name: str) -> None:
        """Log one warning about all the replacements, if there were any."""
        if self.n_replaced == 1:
            log.warning("%s: a character was replaced: %s", output_name, self.first)
        elif self.n_replaced:
            count = f"{self.n_replaced:,}"
            log.warning(
                "%s: %s characters were replaced. First, %s", output_name, count, self.first
            )


_current: ContextVar[Replacements | None] = ContextVar("replacements", default=None)


@contextmanager
def counting_in(replacements: Replacements) -> Iterator[None]:
    """Count the block's replacements in `replacements`, in place of a warning for each text."""
    outer = _current.get()
    _current.set(replacements)
    try:
        yield
    finally:
        _current.set(outer)


def writable(text: str, text_format: TextFormat = "text", encoding: str = "utf-8") -> str:
    """Return the text with U+FFFD in place of each character that cannot be written, and warn.

    Call it before escaping the text. The result has the same length, so offsets stay true.

    Args:
        text: Any text, even one that holds undecodable bytes.
        text_format: The format that it is to be written in.
        encoding: The file's encoding. If that lacks U+FFFD too, a question mark stands in.
    """
    if text_format in ("text", "JSON") and encoding == "utf-8" and is_text(text):
        return text  # These forbid only surrogates, and this test is quicker than a search.
    forbidden = _FORBIDDEN[text_format]
    holder = {"text": encoding, "CSV": "a text file"}.get(text_format, text_format)
    positions = [match.start() for match in forbidden.finditer(text)]
    if encoding != "utf-8" and not _can_encode(text, encoding):
        holder = encoding
        missing = {character for character in set(text) if not _can_encode(character, encoding)}
        unencodable = (position for position, character in enumerate(text) if character in missing)
        positions = sorted({*positions, *unencodable})
    if not positions:
        return text
    _record(text, positions, holder)
    replacement = _REPLACEMENT if _can_encode(_REPLACEMENT, encoding) else "?"
    characters = list(text)
    for position in positions:
        characters[position] = replacement
    return "".join(characters)


def _can_encode(text: str, encoding: str) -> bool:
    """Return True if the encoding has every character of the text."""
    try:
        text.encode(encoding)
    except UnicodeError:
        return False
    return True


def _record(text: str, positions: list[int], holder: str) -> None:
    """Count these replacements for the output that is being written, or warn now if none is."""
    replacements = _current.get() or Replacements()
    if not replacements.n_replaced:
        position, code_point = positions[0], ord(text[positions[0]])
        is_bad_byte = 0xDC80 <= code_point <= 0xDCFF
        name = f"the byte 0x{code_point & 0xFF:02X}" if is_bad_byte else f"U+{code_point:04X}"
        start = max(position - _N_CONTEXT_CHARACTERS, 0)
        context = text[start : position + 1 + _N_CONTEXT_CHARACTERS].strip("\r\n")
        replacements.first = f'{holder} cannot hold {name}, in "{context}"'
    replacements.n_replaced += len(positions)
    if _current.get() is None:
        replacements.warn("the output")
