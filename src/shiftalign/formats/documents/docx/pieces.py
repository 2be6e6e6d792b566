"""Read a Word paragraph as a tree of pieces: text, objects, and the links or fields around them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from shiftalign.formats.documents.archives import Element
from shiftalign.formats.documents.docx.elements import attribute, find, is_on, name_of
from shiftalign.formats.documents.docx.styles import Styles
from shiftalign.formats.documents.docx.symbols import SYMBOL_FONTS, decode_symbol, equation_text
from shiftalign.formats.documents.inline import FIELD_TAG, FIXED_TAG, NOTE_TAG, REFERENCE_TAG

_WRAPPERS = (
    "hyperlink",
    "fldSimple",
    "ins",
    "moveTo",
    "smartTag",
    "customXml",
    "sdt",
    "dir",
    "bdo",
)
# Word makes these again by itself, or they only mark the language or the lines of the old text.
_DROPPED = ("pPr", "rPr", "proofErr", "lastRenderedPageBreak", "softHyphen", "")
_TAG_OF_OBJECT = {
    **dict.fromkeys(("br", "cr"), "br"),
    **dict.fromkeys(("tab", "ptab"), "tab"),
    **dict.fromkeys(("footnoteReference", "endnoteReference"), NOTE_TAG),
    **dict.fromkeys(("drawing", "pict", "object"), "img"),
}
_TAG_OF_WRAPPER = {"hyperlink": "a", "sdt": REFERENCE_TAG}
_COUNTING_FIELD = re.compile(r"\s*(?:PAGE|PAGEREF|NUMPAGES|SECTIONPAGES|SEQ|NOTEREF)\b", re.I)
_LINKING_FIELD = re.compile(r"\s*HYPERLINK\b", re.IGNORECASE)


@dataclass(eq=False)
class ParagraphPiece:
    """Some text, an object such as a picture, or a link or a field with the pieces inside it."""

    text: str = ""
    element: Element | None = None
    """The object, or the element that wraps the `children`. Text and complex fields have none."""
    run: Element | None = None
    """The run that the text or the object is in, which has its formatting."""
    tag_name: str = ""
    """The name of the HTML tag that it acts as, if there is one."""
    children: list["ParagraphPiece"] = field(default_factory=list)
    before: list["ParagraphPiece"] = field(default_factory=list)
    """The objects that start a complex field, with its instruction."""
    after: list["ParagraphPiece"] = field(default_factory=list)
    """The object that ends a complex field."""

    def text_pieces(self) -> Iterator["ParagraphPiece"]:
        """Yield the pieces of text in or under this one that are not only white space."""
        if self.element is None and self.text.strip():
            yield self
        for child in self.children:
            yield from child.text_pieces()


class PieceReader:
    """Reads the pieces of one paragraph.

    Attributes:
        unknown_fonts: The fonts of the symbols that could not be read.
    """

    def __init__(self, paragraph: Element, styles: Styles) -> None:
        self._paragraph, self._styles = paragraph, styles
        self.unknown_fonts: set[str] = set()

    def read(self, parent: Element) -> list[ParagraphPiece]:
        """Return the pieces inside the paragraph or inside one of its elements."""
        pieces: list[ParagraphPiece] = []
        for child in parent:
            name = name_of(child)
            if name == "r":
                pieces += self._read_run(child)
            elif name in _WRAPPERS:
                pieces.append(self._read_wrapper(child))
            elif name in ("oMath", "oMathPara"):
                pieces.append(ParagraphPiece(equation_text(child), child, tag_name=FIXED_TAG))
            elif name not in _DROPPED and not name.endswith("Pr"):
                pieces.append(ParagraphPiece(element=child))
        return _nest_fields(pieces)

    def _read_wrapper(self, element: Element) -> ParagraphPiece:
        """Return a link, a simple field or the like. One that has no text is an object."""
        content = find(element, "sdtContent")
        children = self.read(element if content is None else content)
        if not any(child.text or child.children for child in children):
            return ParagraphPiece(element=element)
        tag_name = _TAG_OF_WRAPPER.get(name_of(element), "span")
        if name_of(element) == "fldSimple":
            tag_name = _tag_of_field(attribute(element, "instr"))
        return ParagraphPiece(element=element, tag_name=tag_name, children=children)

    def _read_run(self, run: Element) -> Iterator[ParagraphPiece]:
        """Yield the text and the objects of a run. Hidden text is an object."""
        is_hidden = is_on(self._styles.run_property(run, self._paragraph, "vanish"))
        font = attribute(find(run, "rPr", "rFonts"), "ascii")
        for child in run:
            name = name_of(child)
            if name in _DROPPED:
                continue
            if is_hidden:
                yield ParagraphPiece(element=child, run=run)
            elif name == "ruby":
                base = find(child, "rubyBase")
                yield from [] if base is None else self.read(base)
            elif (text := self._text_of(child, font)) is not None:
                yield ParagraphPiece(text, run=run)
            else:
                yield ParagraphPiece(element=child, run=run, tag_name=_TAG_OF_OBJECT.get(name, ""))

    def _text_of(self, element: Element, font: str) -> str | None:
        """Return the characters that a child of a run shows, or None if it is an object."""
        name, text = name_of(element), element.text or ""
        if name == "t" and font in SYMBOL_FONTS:
            return "".join(decode_symbol(ord(letter), font) or letter for letter in text)
        if name == "t":
            return text.replace("\n", " ")
        if name == "sym":
            font, digits = attribute(element, "font"), attribute(element, "char")
            is_valid = re.fullmatch("(?!D[89A-F]..)[0-9A-F]{1,4}", digits.upper())
            if is_valid and (symbol := decode_symbol(int(digits, 16), font)):
                return symbol
            self.unknown_fonts.add(font)
        return "-" if name == "noBreakHyphen" else None


def _nest_fields(pieces: Sequence[ParagraphPiece]) -> list[ParagraphPiece]:
    """Make one piece of each complex field that starts and ends among these pieces.

    Such a field is a mark of its start, an instruction, a separator, its result and an end mark.
    """
    nested: list[ParagraphPiece] = []
    starts: list[int] = []
    for piece in pieces:
        nested.append(piece)
        if _field_mark(piece) == "begin":
            starts.append(len(nested) - 1)
        elif _field_mark(piece) == "end" and starts:
            start = starts.pop()
            nested[start:] = [_field_piece(nested[start:])]
    return nested


def _field_piece(pieces: list[ParagraphPiece]) -> ParagraphPiece:
    """Return the piece for a whole complex field, given all from its start mark to its end mark."""
    marks = [_field_mark(piece) for piece in pieces]
    n_before = marks.index("separate") + 1 if "separate" in marks else len(pieces) - 1
    instruction = "".join(
        piece.element.text or "" for piece in pieces[:n_before] if piece.element is not None
    )
    return ParagraphPiece(
        tag_name=_tag_of_field(instruction),
        before=pieces[:n_before],
        children=pieces[n_before:-1],
        after=pieces[-1:],
    )


def _field_mark(piece: ParagraphPiece) -> str:
    """Return 'begin', 'separate' or 'end' for a mark of a complex field, and else ''."""
    return attribute(piece.element, "fldCharType")


def _tag_of_field(instruction: str) -> str:
    """Return the name of the tag that a field with this instruction acts as."""
    if _COUNTING_FIELD.match(instruction):
        return FIELD_TAG
    return "a" if _LINKING_FIELD.match(instruction) else REFERENCE_TAG
