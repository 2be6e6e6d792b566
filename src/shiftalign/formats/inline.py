"""What an inline element of XLIFF or TMX stands for."""

import re
import sys
from collections.abc import Mapping
from dataclasses import replace

from shiftalign.text.codes import BY_NAME, ELEMENT, Inline, Role, tag_code
from shiftalign.text.placeholders import is_unnumbered
from shiftalign.text.protected import Kind, character, kind_of, protected
from shiftalign.text.tags import ICONS, VERBATIM, tag_name

HOLD_TEXT = ("hi", "g", "mrk", "pc")
"""Other inline elements are empty, or hold the original document's code."""
HOLD_CODE = ("bpt", "ept", "it", "ut", "ph")

_STARTS = {"ept": "bpt", "ex": "bx", "ec": "sc", "em": "sm"}
_NAMED_HALF = re.compile(r"(START|CLOSE)_(\w+?)(?:_\d+)?")  # As Angular names them.
_NAMED_WORD = re.compile(r"(?:INTERPOLATION|PH|ICU)(?:_\d+)?")
_NAMED_TAGS = {"LINK": "a", "LIST_ITEM": "li", "PARAGRAPH": "p", "TABLE_CELL": "td"}
_KINDS = {"link": "a", "listitem": "li", "list": "ul", "heading": "h1", "bold": "b"}
_MARK = re.compile(r"[-‐‑–—/&.,:;'’…]")
_BREAK_KIND = re.compile(r"lb|pb|cb|br|tab|nbsp|line[-_]?break(?:_\d+)?", re.IGNORECASE)
_BREAK = re.compile(r"\s+|\{?\\(?:tab|line|par) ?\}?")


def element_ends(
    name: str, attributes: Mapping[str, str], start_tag: str, end_tag: str, original: str = ""
) -> tuple[Inline, Inline]:
    """For an element that holds text. `original` is the code that its start stands for."""
    original = original or attributes.get("dispStart", "")
    own = tag_name(original) or _kind(attributes) or _named_tag(attributes.get("equivStart", ""))
    own = name if name not in HOLD_TEXT else own
    return (
        Inline(start_tag, Role.OPEN, ELEMENT, name, own),
        Inline(end_tag, Role.CLOSE, ELEMENT, name, own),
    )


def standalone(name: str, attributes: Mapping[str, str], markup: str, original: str = "") -> Inline:
    """For any other. `original` is the code that it holds, or that its unit's data has for it."""
    equivalent = attributes.get("equiv-text") or attributes.get("equiv") or ""
    original = original or attributes.get("disp") or equivalent
    kind = _kind(attributes)
    if name == "cp":
        return Inline(markup, Role.POINT, text=_code_point(attributes.get("hex", "")))
    if name in _STARTS or name in _STARTS.values():
        role = Role.CLOSE if name in _STARTS else Role.OPEN
        key = next((attributes[k] for k in ("startRef", "rid", "i", "id") if k in attributes), "")
        return Inline(markup, role, _STARTS.get(name, name), key, tag_name(original) or kind)
    if name == "it":
        role = Role.OPEN if attributes.get("pos") in ("open", "begin") else Role.CLOSE
        return Inline(markup, role, name, tag_name(original), tag_name(original))
    for label in attributes.get("id", ""), equivalent:
        if half := _NAMED_HALF.fullmatch(label):
            role = Role.OPEN if half[1] == "START" else Role.CLOSE
            return Inline(markup, role, BY_NAME, half[2], _named_tag(label))
        if _NAMED_WORD.fullmatch(label):
            return Inline(markup, Role.WORD, original=original if kind_of(original) else "")
        kind = label if _BREAK_KIND.fullmatch(label) else kind
    if _MARK.fullmatch(equivalent):
        return Inline(markup, Role.POINT, text=equivalent)
    if _BREAK_KIND.fullmatch(kind) or _BREAK.fullmatch(original):
        return Inline(markup, Role.BREAK, text=equivalent if equivalent.isspace() else " ")
    if kind == "image":
        return Inline(markup, Role.PICTURE, name=kind)
    return _by_original(markup, original.strip())


def _by_original(markup: str, original: str) -> Inline:
    items = protected(original)
    own = [original[start:end] for start, end, kind in items if kind is Kind.TAG]
    if own and original.startswith(own[0]):
        # Of several tags in one code, the outermost says which code it pairs with.
        code = tag_code(markup, own[-1] if own[0].startswith("</") else own[0])
        is_whole = code.role is Role.OPEN and f"</{code.name}>" in original.lower()
        return tag_code(markup, f"<{code.name}/>") if is_whole else code
    if re.fullmatch(r"<\w+>", original):  # Alone, a tag such as <uicontrol> looks like <Enter>.
        return tag_code(markup, original)
    if re.fullmatch(r"\[/?\w+(?:=[^\]]*)?\]", original):  # BBCode.
        return replace(tag_code(markup, f"<{original[1:]}"), family=BY_NAME)
    kind = kind_of(original)
    if kind is Kind.CHARACTER:
        text = character(original)
        role = Role.BREAK if text.isspace() else Role.POINT
        return Inline(markup, role, text=" " if text.isspace() else text)
    if kind in (Kind.PLACEHOLDER, Kind.LITERAL) or original.startswith(("{{", "${")):
        return Inline(markup, Role.WORD, original=original)
    return Inline(markup, Role.POINT if kind else Role.UNKNOWN)


def _kind(attributes: Mapping[str, str]) -> str:
    """As the name of a tag."""
    given = attributes.get("ctype") or attributes.get("subType") or attributes.get("type") or ""
    kind = re.sub(r"^(?:x-html-|x-|xlf:)", "", given.lower())
    return _KINDS.get(kind, kind)


def _named_tag(label: str) -> str:
    half = _NAMED_HALF.fullmatch(label)
    if not half:
        return ""
    name = _NAMED_TAGS.get(half[2], half[2].removeprefix("TAG_").lower())
    return "h1" if name.startswith("heading") else name


def _code_point(number: str) -> str:
    """A character that XML cannot hold."""
    is_valid = re.fullmatch(r"[0-9A-Fa-f]{1,6}", number) and int(number, 16) <= sys.maxunicode
    return chr(int(number, 16)) if is_valid else "\ufffd"


def is_remark(code: Inline) -> bool:
    """Whether it only annotates the text, or spells a character, and so is not carried over."""
    return tag_name(code.markup) in ("mrk", "sm", "em", "cp")


def keeps_its_order(code: Inline) -> bool:
    """A program fills it in its turn, or XLIFF 2 forbids moving it."""
    is_fixed = re.search(r'\bcanReorder="(?:no|firstNo)"', code.markup)
    return bool(is_fixed) or is_unnumbered(code.original)


def marks_term(code: Inline) -> bool:
    """Or text that is not to be translated. Unlike a comment, such a mark holds in any language."""
    return bool(re.search(r'\bm?type="(?:term|protected)"|\btranslate="no"', code.markup))


def is_untranslatable(start: Inline) -> bool:
    """Whether what a pair holds is code, or is marked to stay as it is."""
    is_marked = re.search(
        r"""\bmtype="protected"|\btranslate=["']?no\b|^<xliff:g\b""", start.markup
    )
    return bool(is_marked) or start.name in VERBATIM or start.name in ICONS
