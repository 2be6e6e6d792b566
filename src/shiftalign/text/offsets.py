"""Notice character offsets that cannot be what their maker meant."""

import unicodedata
from itertools import accumulate

from shiftalign.text.words import is_unspaced

_UNITS = {"UTF-16 units, as JavaScript and Java do": "utf-16-le", "UTF-8 bytes": "utf-8"}


def utf16_offsets(text: str) -> list[int]:
    """Of each character, and then of the end."""
    return [0, *accumulate(2 if char > "\uffff" else 1 for char in text)]


def cuts_word(text: str, place: int) -> bool:
    """Words that take endings or have no spaces between them, as in Korean, may be cut anywhere."""
    if not 0 < place < len(text):
        return False
    return all(
        unicodedata.category(char)[0] in "LM" and not is_unspaced(char) and not "가" <= char <= "힣"
        for char in text[place - 1 : place + 1]
    )


def doubtful_span(text: str, start: int, end: int) -> str | None:
    """A warning, if the span cuts a word."""
    if not cuts_word(text, start) and not cuts_word(text, end):
        return None
    hint = other_units(text, start, end) or ". Its offsets may be for another text"
    return f"the span from {start} to {end}, {text[start:end]!r:.40}, cuts words{hint}"


def other_units(text: str, start: int, end: int) -> str:
    """A sentence to add to a message, if in other units the span would be whole words."""
    for units, encoding in _UNITS.items():
        size = len("a".encode(encoding))
        sizes = (
            len(char.encode(encoding, "surrogatepass")) // size for char in text[: max(end, 0)]
        )
        places = {unit: k for k, unit in enumerate(accumulate(sizes, initial=0))}
        first, last = places.get(start), places.get(end)
        if first is None or last is None or (first, last) == (start, end):
            continue
        meant = text[first:last]
        if (
            meant
            and meant == meant.strip()
            and not cuts_word(text, first)
            and not cuts_word(text, last)
        ):
            return f". If it counts {units}, it is {meant!r:.40}; give code points instead"
    return ""
