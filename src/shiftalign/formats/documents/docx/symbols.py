"""Find the characters that Word shows for an equation, or for text in a font of symbols."""

from shiftalign.formats.documents.archives import Element
from shiftalign.formats.documents.docx.elements import attribute, find, name_of
from shiftalign.formats.documents.inline import shift_digits

# Adobe's Symbol encoding, from 0x20 and from 0xA1. What follows these are pieces of brackets.
_SYMBOL_FONT = {
    **dict(
        enumerate(
            " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
            "‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼",
            0x20,
        )
    ),
    **dict(
        enumerate("ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑", 0xA1)
    ),
    0xF1: "⟩",
    0xF2: "∫",
}
# These are the signs of Wingdings that forms use, and that Word's AutoCorrect types.
_WINGDINGS_FONT = dict(
    zip(
        b" (*JKLlnoq\x9f\xa7\xa8\xd8\xdf\xe0\xe7\xe8\xfb\xfc\xfd\xfe",
        " ☎✉☺😐☹●■□❑•▪☐➢←→←→✗✓☒☑",
        strict=True,
    )
)
SYMBOL_FONTS = {"Symbol": _SYMBOL_FONT, "Wingdings": _WINGDINGS_FONT}
"""What each byte shows in the fonts that put symbols in the place of letters."""

_PRIVATE_USE_START = 0xF000  # Word adds this to a symbol's byte.


def decode_symbol(code_point: int, font: str) -> str:
    """Return the character that a font shows for a code point, or '' if that is not known."""
    byte = code_point - _PRIVATE_USE_START if code_point >> 8 == 0xF0 else code_point
    if byte > 0xFF:
        return chr(code_point)
    return SYMBOL_FONTS.get(font, {}).get(byte, "")


def equation_text(element: Element | None) -> str:
    """Return an equation, or a part of one, on one line as people type it, such as '1/2'."""
    if element is None:
        return ""
    name = name_of(element)
    if name == "t":
        return element.text or ""
    if name == "f":
        return f"{_operand(find(element, 'num'))}/{_operand(find(element, 'den'))}"
    if name in ("sup", "sub") and (text := _operand(element)):
        shifted = shift_digits(text, name)
        return shifted if shifted != text else {"sup": "^", "sub": "_"}[name] + text
    if name == "rad":
        degree = shift_digits(equation_text(find(element, "deg")), "sup")
        return f"{degree}√{_operand(find(element, 'e'))}"
    if name == "d":
        return _bracketed(element)
    sign = (attribute(find(element, "naryPr", "chr")) or "∫") if name == "nary" else ""
    return sign + "".join(equation_text(child) for child in element if name_of(child) != "del")


def _bracketed(element: Element) -> str:
    """Return the text of a part of an equation that has brackets, which are round by default."""
    opener, closer = (
        default if (mark := find(element, "dPr", name)) is None else attribute(mark)
        for name, default in (("begChr", "("), ("endChr", ")"))
    )
    return opener + ",".join(map(equation_text, element.iterchildren("{*}e"))) + closer


def _operand(element: Element | None) -> str:
    """Return the text of a part of an equation, in brackets unless it is one number or name."""
    text = equation_text(element)
    return text if not text or text.lstrip("-−").isalnum() else f"({text})"
