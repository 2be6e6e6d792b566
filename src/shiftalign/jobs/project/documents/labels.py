"""Find the bullet or the number that a translator typed, where the format shows one by itself."""

import re

from shiftalign.formats.documents.blocks import Block, Kind

_BULLET = re.compile(r"(?:[-*+–—]\s+|[•·▪◦‣●○■・\uf0a7\uf0b7]\s*)(?=\S)")
_NUMBER = re.compile(r"(?:\(?\d+(?:\.\d+)*[.)]?|\(?[^\W\d]{1,4}\)|[^\W\d]{1,4}\.)\s+(?=\S)")
_NOTE_NUMBER = re.compile(r"(?:\[\^?\d{1,4}\]:?|[⁰¹²³⁴-⁹]+)\s*(?=\S)")


def typed_label(block: Block, translation: str) -> str:
    """Return the start of a block's translation that would be shown twice, which may be ''."""
    label = _NUMBER.match(translation)
    if not label or not _is_own_number(label[0].strip(), block):
        pattern = {Kind.LIST_ITEM: _BULLET, Kind.NOTE: _NOTE_NUMBER}.get(block.kind)
        label = pattern.match(translation) if pattern else None
    return label[0] if label and not block.segment.text.startswith(label[0].strip()) else ""


def is_label(text: str) -> bool:
    """Return True if a text is only a bullet, a list's number or a note's mark."""
    patterns = _BULLET, _NUMBER, _NOTE_NUMBER
    return any(re.fullmatch(f"{pattern.pattern}x", f"{text} x") for pattern in patterns)


def _is_own_number(typed: str, block: Block) -> bool:
    """Return True if a typed number is the one that the format shows before a block."""
    bare, shown = typed.strip("()."), block.label.strip("().")
    if block.kind is Kind.NOTE and not shown:
        is_in_source = bare in re.findall(r"\d+", block.segment.text)
        return bare.isdigit() and len(bare) <= 3 and not is_in_source
    if bare == shown:
        return typed != bare or bare not in block.segment.text.split()
    # Another alphabet has other letters for a) and b).
    return typed.endswith(")") and bare.isalpha() and shown.isalpha()
