"""Which side of a punctuation mark its words are on."""

import unicodedata

from shiftalign.text.words import is_unspaced

_QUOTES = "\"'`“”„‟‘’‚«»‹›「」『』《》"
_SAME = {
    "。": ".",
    "、": ",",
    "،": ",",
    "؟": "?",
    "।": ".",
    "–": "-",
    "—": "-",
    "【": "[",
    "】": "]",
}


def is_quote(char: object) -> bool:
    return isinstance(char, str) and len(char) == 1 and char in _QUOTES


def opens(text: str) -> bool:
    """Whether it ends in a mark that opens. Languages differ on which quotation marks do."""
    last, before = text[-1:], text[-2:-1]
    if is_quote(last) and not is_wide(last):
        is_free = not before.strip() or before in "([>" or is_wide(before)
        return last in "„‚" or (is_free and (last not in "»›" or "«" not in text))
    return bool(last) and (unicodedata.category(last) == "Ps" or last in "¿¡")


def closes(text: str) -> bool:
    """Whether it starts with a mark that closes."""
    first, after = text[:1], text[1:2]
    if is_quote(first) and not is_wide(first):
        is_free = not after.isalnum() or is_wide(after) or "가" <= after <= "힣"
        return first not in "„‚" and is_free and (first not in "«‹" or "»" not in text)
    return bool(first) and unicodedata.category(first) == "Pe"


def is_wide(char: str) -> bool:
    """A letter or a mark of a script that is written without spaces."""
    return is_unspaced(char) or "\u3000" <= char <= "\u303f" or "\uff00" <= char <= "\uff65"


def same_mark(first: object, second: object) -> bool:
    """In any script's form. All quotation marks are the same."""
    if not isinstance(first, str) or not isinstance(second, str) or not first or first.isalnum():
        return False
    return _usual(first) == _usual(second)


def _usual(mark: str) -> str:
    return '"' if is_quote(mark) else _SAME.get(mark) or unicodedata.normalize("NFKC", mark)[:1]
