"""Turn a Word paragraph into a segment.

Word formats each run by itself, and cuts runs at random. Here the formatting that most of the text
has needs no code, and each stretch that departs from it is one pair of codes.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shiftalign.formats.documents.archives import Element
from shiftalign.formats.documents.docx.elements import attribute, find, is_on, name_of
from shiftalign.formats.documents.docx.pieces import ParagraphPiece
from shiftalign.formats.documents.docx.styles import Styles
from shiftalign.formats.documents.docx.symbols import SYMBOL_FONTS
from shiftalign.formats.documents.inline import FIXED_TAG, break_code, code_pair, tidy_segment
from shiftalign.segments.segment import Code, Role

# A change in one of these is no formatting that a reader sees, or belongs to the old script.
_UNMARKED_PROPERTIES = frozenset(
    "lang noProof webHidden kern spacing w snapToGrid rtl cs bCs iCs szCs rPrChange".split()  # noqa: SIM905
)
_TAG_OF_PROPERTY = {"b": "b", "i": "i", "u": "u", "strike": "s"}
_TAG_OF_POSITION = {"superscript": "sup", "subscript": "sub"}
_CODE_STYLE = re.compile(r"verbatim|\bcode|keyboard|\bmono\b|courier|consolas|menlo", re.IGNORECASE)


class Mark(NamedTuple):
    """One property of a run, such as bold, in a form that can be compared."""

    name: str
    value: str


class Meaning(NamedTuple):
    """What a code stands for in the paragraph."""

    properties: Sequence[Element] = ()
    """The formatting of the text that it encloses."""
    piece: ParagraphPiece | None = None
    """The object, the link or the field."""


class Paragraph:
    """A paragraph's text and codes, with all that is needed to write another text in its place.

    Attributes:
        element: Its <w:p>.
        segment: Its text with its codes.
        meanings: What each lone code or start code stands for.
        base_properties: The formatting of text that is inside no code.
    """

    def __init__(self, element: Element, pieces: Sequence[ParagraphPiece], styles: Styles) -> None:
        self.element, self._styles = element, styles
        self.meanings: dict[Code, Meaning] = {}
        self._property_of: dict[Mark, Element] = {}
        texts = [text for piece in pieces for text in piece.text_pieces()]
        self._marks = {text: self._read_marks(text.run) for text in texts}
        base_marks = self._choose_base_marks(texts)
        longest = max(texts, key=lambda text: len(text.text), default=None)
        inherited = find(longest.run, "rPr") if longest else None
        self.base_properties = [self._property_of[mark] for mark in sorted(base_marks)] + [
            child
            for child in ([] if inherited is None else inherited)
            if self._is_inherited(child, base_marks)
        ]
        self.segment = tidy_segment(self._nest(pieces, base_marks))

    def _read_marks(self, run: Element) -> frozenset[Mark]:
        """Return the formatting of a run that a reader can see."""
        marks = []
        properties = find(run, "rPr")
        for element in [] if properties is None else properties:
            name = name_of(element)
            value = str(sorted(element.attrib.items()))
            if name == "rFonts":
                value = attribute(element, "asciiTheme") or attribute(element, "ascii")
            elif name in ("b", "i"):
                value = str(is_on(element))
            if name and value and name not in _UNMARKED_PROPERTIES and value not in SYMBOL_FONTS:
                marks.append(Mark(name, value))
                self._property_of.setdefault(marks[-1], element)
        return frozenset(marks)

    def _choose_base_marks(self, texts: Sequence[ParagraphPiece]) -> frozenset[Mark]:
        """Return the commonest value of each property that all the paragraph's text has."""
        n_characters: Counter[Mark] = Counter()
        for text in texts:
            n_characters.update(dict.fromkeys(self._marks[text], len(text.text)))
        n_texts = Counter(mark.name for text in texts for mark in self._marks[text])
        commonest = {
            mark.name: mark
            for mark in sorted(n_characters, key=lambda mark: (n_characters[mark], mark))
            if n_texts[mark.name] == len(texts) and mark.name != "vertAlign"
        }
        return frozenset(commonest.values())

    @staticmethod
    def _is_inherited(element: Element, base_marks: frozenset[Mark]) -> bool:
        """Return True if new text takes this property from the paragraph's longest run."""
        if name_of(element) == "rFonts":  # It may name only the font of another script.
            names_font = attribute(element, "asciiTheme") or attribute(element, "ascii")
            return not names_font and all(mark.name != "rFonts" for mark in base_marks)
        return name_of(element) in ("lang", "noProof", "kern", "spacing", "w", "snapToGrid")

    def _nest(
        self, pieces: Sequence[ParagraphPiece], active: frozenset[Mark]
    ) -> Iterator[str | Code]:
        """Yield the text and the codes of sibling pieces, where the `active` marks already hold."""
        shared = [self._shared_marks(piece) for piece in pieces]
        start = 0
        while start < len(pieces):
            ends = {
                mark: _end_of_mark(mark, shared, start)
                for mark in (shared[start] or set()) - active
            }
            end = max(ends.values(), default=start + 1)
            marks = frozenset(mark for mark in ends if ends[mark] == end)
            properties = [self._property_of[mark] for mark in sorted(marks)]
            piece = pieces[start]
            if end == start + 1 and piece.children:
                inside = self._nest(piece.children, active | marks)
                yield from self._pair(piece.tag_name, Meaning(properties, piece), inside)
            elif marks:
                inside = self._nest(pieces[start:end], active | marks)
                yield from self._pair(self._tag_name(properties), Meaning(properties), inside)
            else:
                yield from self._leaf_parts(piece)
            start = end

    def _shared_marks(self, piece: ParagraphPiece) -> frozenset[Mark] | None:
        """Return the marks that all the text of a piece has, or None if it has no text."""
        marks = [self._marks[text] for text in piece.text_pieces()]
        return frozenset.intersection(*marks) if marks else None

    def _pair(
        self, tag_name: str, meaning: Meaning, inside: Iterator[str | Code]
    ) -> Iterator[str | Code]:
        """Yield a new pair of codes around some parts."""
        start, end = code_pair(f"<{tag_name}>", f"</{tag_name}>", tag_name)
        self.meanings[start] = meaning
        yield from (start, *inside, end)

    def _leaf_parts(self, piece: ParagraphPiece) -> Iterator[str | Code]:
        """Yield the text of a piece that has no children, or the codes that stand for it."""
        if piece.tag_name == FIXED_TAG:
            yield from self._pair(FIXED_TAG, Meaning(piece=piece), iter([piece.text]))
            return
        if piece.element is None and not piece.before:
            yield piece.text
            return
        markup = f"<{'field' if piece.before else name_of(piece.element)}/>"
        if piece.tag_name in ("br", "tab"):
            code = break_code(markup, piece.tag_name)
        elif piece.tag_name == "img" and find(piece.element, "anchor") is None:
            code = Code(markup, Role.PICTURE, tag_name="img")
        else:
            code = Code(markup, Role.POINT, tag_name="" if piece.before else piece.tag_name)
        self.meanings[code] = Meaning(piece=piece)
        yield code

    def _tag_name(self, properties: Sequence[Element]) -> str:
        """Return the name of the HTML tag that comes nearest to some formatting."""
        by_name = {name_of(element): element for element in properties}
        style = self._styles.names(by_name.get("rStyle"))
        if position := _TAG_OF_POSITION.get(attribute(by_name.get("vertAlign"))):
            return position
        if _CODE_STYLE.search(f"{style} {attribute(by_name.get('rFonts'), 'ascii')}"):
            return "code"
        names = [tag for name, tag in _TAG_OF_PROPERTY.items() if is_on(by_name.get(name))]
        names += [tag for name, tag in (("strong", "b"), ("emphasis", "i")) if name in style]
        return names[0] if names else "span"


def _end_of_mark(mark: Mark, shared: Sequence[frozenset[Mark] | None], start: int) -> int:
    """Return the index after the last piece of the stretch, from `start` on, that has a mark."""
    end = start
    for index in range(start, len(shared)):
        if (marks := shared[index]) is not None:
            if mark not in marks:
                break
            end = index + 1
    return end
