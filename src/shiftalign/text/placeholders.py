"""Text that a program reads, and that a translation must keep: placeholders, tags and addresses."""

import re
from collections import Counter

_ADDRESS = r"\b(?:https?://|www\.)[!-;=?-~]+|\b[\w.+-]{1,64}@[\w-]+\.[\w.]+"
_PRINTF = (
    r"%%|(?<!\d)%(?:\(\w+\)|\d+\$)?[-+#0]?\d{0,2}(?:\.\d+)?(?:ll?)?(?:[sd@]|[ifux](?![a-z]))"
    r"|(?<![\w%])%[A-Z_]{2,}%"
)
_BRACES = r"\{\{ ?[\w.|$ -]{1,60}\}\}|[$%#]?\{[\w.\[\]]{0,60}(?:[:!][^{}\s]{1,20})?\}"
_TAG = r"</?[A-Za-z][\w:-]*(?:\s+[\w:-]+\s*=[^<>]{0,500})?\s*/?>|</?\d{1,2}/?>"
_ENTITY = r"&(?:[a-zA-Z]{2,8}|#\d{1,7}|#x[\da-fA-F]{1,6});"
_PROTECTED = re.compile(
    f"(?P<address>{_ADDRESS})|(?P<tag>{_TAG})|(?P<entity>{_ENTITY})|{_PRINTF}|{_BRACES}", re.ASCII
)
_SIGN = re.compile(r"[%{<&@]|www\.|://")  # Found far sooner than any of them.
_CHOICE = re.compile(r"\{\s*(\w+)\s*,\s*(?:plural|select|selectordinal)\s*,")


def without_protected(text: str) -> str:
    """With as many spaces in place of each, so that offsets still hold."""
    if not _SIGN.search(text):
        return text
    return _PROTECTED.sub(lambda found: " " * len(found[0]), text)


def placeholders(text: str) -> Counter[str]:
    """Each in the form that a translation must have it in. One with a name may be repeated."""
    found: Counter[str] = Counter()
    if not _SIGN.search(text):
        return found
    if choices := _CHOICE.findall(text):  # Each language has its own branches, in braces too.
        return Counter({f"{{{name}, …}}": 1 for name in choices})
    for match in _PROTECTED.finditer(text):
        if match["tag"]:
            name = re.split(r"(?<=\w)[\s/>]", match[0])[0].lower()
            is_key = match[0][1:-1].istitle() and f"</{name[1:]}" not in text.lower()  # <Enter>
            if name != "<br" and not is_key:
                found[f"{name}>"] += 1
        elif re.search(r"[({].*\w", match[0]) and not match["address"]:
            found[match[0].replace(" ", "")] = 1
        elif not match["address"] and not match["entity"] and match[0] != "%%":
            found[re.sub(r"\d+\$", "", match[0])] += 1
    return found


def unnumbered(text: str) -> list[str]:
    """The printf placeholders that are filled in their order."""
    found = (match[0] for match in _PROTECTED.finditer(text)) if "%" in text else ()
    return [own for own in found if re.fullmatch(r"%[^%($]+", own) and "{" not in own]
