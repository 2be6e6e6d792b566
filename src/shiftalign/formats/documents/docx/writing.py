"""Write translations into Word paragraphs, with their language and direction."""

import unicodedata
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import groupby

from shiftalign.formats.documents.archives import Element
from shiftalign.formats.documents.blocks import BlockTranslation, Kind
from shiftalign.formats.documents.docx.elements import (
    PARAGRAPH_PROPERTIES,
    RUN_PROPERTIES,
    SECTION_PROPERTIES,
    TABLE_PROPERTIES,
    find,
    is_on,
    make_element,
    name_of,
    properties_of,
    qualified,
    set_property,
    text_run,
)
from shiftalign.formats.documents.docx.paragraphs import Meaning, Paragraph
from shiftalign.formats.documents.docx.pieces import ParagraphPiece
from shiftalign.formats.documents.docx.styles import Styles
from shiftalign.formats.documents.inline import parts_to_write
from shiftalign.formats.documents.scripts import is_right_to_left, script_of, with_region
from shiftalign.segments.segment import Role, Segment

_DIRECTION_OF_CLASS = {"L": False, "R": True, "AL": True}
_EAST_ASIAN_SCRIPTS = ("Hans", "Hant", "Jpan", "Kore")
# Word calls every other script complex, and gives it a language, a size and a bold of its own.
_SIMPLE_SCRIPTS = ("", "Latn", "Cyrl", "Grek", "Armn", "Geor", "Ethi", *_EAST_ASIAN_SCRIPTS)


class ParagraphWriter:
    """Writes translations in one language, which may be unknown, into a document's paragraphs."""

    def __init__(self, styles: Styles, language: str | None) -> None:
        self._styles, self._language = styles, language and with_region(language)
        self._script = script_of(language) if language else ""
        self._is_right_to_left = bool(language and is_right_to_left(language))

    def write(self, paragraph: Paragraph, kind: Kind, new: BlockTranslation) -> None:
        """Replace a paragraph's text, and add any further paragraphs before and after it."""
        first = last = paragraph.element
        if new.paragraphs:
            for child in list(first):
                if name_of(child) != "pPr":
                    first.remove(child)
            self._fill(first, paragraph, new.paragraphs[0])
            for control in first.iterancestors("{*}sdt"):
                _unbind(control)
        elif new.is_same and self._language:
            self._set_direction(first)
        for segment in new.paragraphs[1:]:
            last.addnext(self._new_paragraph(paragraph, kind))
            last = last.getnext()
            self._fill(last, paragraph, segment)
        for text in new.after:
            last.addnext(self._new_paragraph(paragraph, kind))
            last = last.getnext()
            self._fill(last, paragraph, Segment(text), is_plain=kind is Kind.HEADING)
        for text in new.before:
            first.addprevious(self._new_paragraph(paragraph, kind))
            self._fill(first.getprevious(), paragraph, Segment(text), is_plain=kind is Kind.HEADING)
        if last is not first and (section := find(first, "pPr", "sectPr")) is not None:
            properties_of(last, "pPr").append(section)  # A section ends with its last paragraph.

    def write_sections(self, root: Element) -> None:
        """Make the columns and notes of a document's sections run in the language's direction."""
        for section in root.iter("{*}sectPr") if self._language else ():
            if is_on(find(section, "bidi")) != self._is_right_to_left:
                set_property(section, self._direction(section, "bidi"), SECTION_PROPERTIES)

    def _direction(self, neighbour: Element, name: str) -> Element:
        """Return a property such as <w:bidi/>, which is switched off for a left-to-right script."""
        return make_element(neighbour, name, **({} if self._is_right_to_left else {"val": "0"}))

    def _new_paragraph(self, paragraph: Paragraph, kind: Kind) -> Element:
        """Return an empty paragraph that looks like the body text in or around another."""
        element = make_element(paragraph.element, "p")
        properties = find(paragraph.element, "pPr")
        if properties is not None and kind is not Kind.HEADING:
            element.append(deepcopy(properties))
            for name in "sectPr", "pageBreakBefore", "pPrChange", "rPr":
                if (child := find(element, "pPr", name)) is not None:
                    child.getparent().remove(child)
            if self._styles.paragraph_property(element, "numPr") is not None:
                no_number = make_element(element, "numPr")
                no_number.append(make_element(element, "numId", val="0"))
                set_property(element[0], no_number, PARAGRAPH_PROPERTIES)
        return element

    def _fill(
        self, element: Element, paragraph: Paragraph, segment: Segment, *, is_plain: bool = False
    ) -> None:
        """Add a segment's runs to an empty <w:p>. Plain text has none of the old formatting."""
        properties = [] if is_plain else paragraph.base_properties
        starts = {segment[start] for start in segment.pair_positions()}
        open_pairs = [(element, Meaning(properties))]
        is_code = False
        for part in parts_to_write(segment):
            parent, outer = open_pairs[-1]
            if not isinstance(part, str) and part.tag_name == "code":
                is_code = part.role is Role.OPEN
            if isinstance(part, str):
                parent.extend(self._text_runs(part, outer.properties, element, is_code=is_code))
            elif part.role is Role.CLOSE:
                open_pairs.pop()
                if outer.piece:
                    _append_pieces(parent, outer.piece.after)
            elif part in starts:
                inner, piece = paragraph.meanings[part]
                meaning = Meaning([*outer.properties, *inner], piece)
                open_pairs.append((_open_piece(parent, piece) if piece else parent, meaning))
            elif piece := paragraph.meanings[part].piece:
                _append_pieces(parent, [piece])
        if self._language:
            self._set_direction(element)

    def _text_runs(
        self, text: str, properties: Sequence[Element], paragraph: Element, *, is_code: bool
    ) -> Iterator[Element]:
        """Yield the runs for some text, one for each stretch that runs in one direction."""
        for is_reversed, stretch in _directional_stretches(
            text, self._is_right_to_left and not is_code
        ):
            run = text_run(paragraph, stretch)
            run_properties = properties_of(run, "rPr")
            for element in properties:
                set_property(run_properties, deepcopy(element), RUN_PROPERTIES)
            if is_reversed:
                set_property(run_properties, make_element(run, "rtl"), RUN_PROPERTIES)
            if is_reversed or self._script not in _SIMPLE_SCRIPTS:
                for name in "b", "i", "sz":
                    if (simple := self._styles.run_property(run, paragraph, name)) is not None:
                        twin = run.makeelement(simple.tag + "Cs", simple.attrib)
                        set_property(run_properties, twin, RUN_PROPERTIES)
            if self._language:
                self._set_language(run_properties, self._language)
            yield run

    def _set_language(self, properties: Element, language: str) -> None:
        """Give a run its language, in the attribute that Word reads for its script."""
        if find(properties, "lang") is None:
            set_property(properties, make_element(properties, "lang"), RUN_PROPERTIES)
        name = "val" if self._script in _SIMPLE_SCRIPTS else "bidi"
        name = "eastAsia" if self._script in _EAST_ASIAN_SCRIPTS else name
        find(properties, "lang").set(qualified(properties, name), language)  # type: ignore[union-attr]

    def _set_direction(self, paragraph: Element) -> None:
        """Make a paragraph, and any tables around it, run in the language's direction."""
        if is_on(self._styles.paragraph_property(paragraph, "bidi")) != self._is_right_to_left:
            direction = self._direction(paragraph, "bidi")
            set_property(properties_of(paragraph, "pPr"), direction, PARAGRAPH_PROPERTIES)
        for table in paragraph.iterancestors("{*}tbl"):
            if is_on(find(table, "tblPr", "bidiVisual")) != self._is_right_to_left:
                direction = self._direction(table, "bidiVisual")
                set_property(properties_of(table, "tblPr"), direction, TABLE_PROPERTIES)


def _open_piece(parent: Element, piece: ParagraphPiece) -> Element:
    """Add the start of a link, a field or an equation, and return the element for its text."""
    if piece.element is None:
        _append_pieces(parent, piece.before)
        return parent
    parent.append(wrapper := deepcopy(piece.element))
    if not piece.children:
        return parent
    _unbind(wrapper)
    content = find(wrapper, "sdtContent")
    content = wrapper if content is None else content
    for child in list(content):
        if not name_of(child).endswith("Pr"):
            content.remove(child)
    return content


def _append_pieces(parent: Element, pieces: Sequence[ParagraphPiece]) -> None:
    """Add copies of pieces to an element, each with its old content and formatting."""
    for piece in pieces:
        if piece.run is not None:
            run = text_run(parent, piece.text)
            if piece.element is not None:
                run[0] = deepcopy(piece.element)
            if (properties := find(piece.run, "rPr")) is not None:
                run.insert(0, deepcopy(properties))
            parent.append(run)
        elif piece.element is not None:
            parent.append(deepcopy(piece.element))
        else:
            _append_pieces(parent, [*piece.before, *piece.children, *piece.after])


def _unbind(control: Element) -> None:
    """Cut a content control off from its stored value, which Word would show over the new text."""
    if (binding := find(control, "sdtPr", "dataBinding")) is not None:
        binding.getparent().remove(binding)


def _directional_stretches(text: str, is_right_to_left: bool) -> Iterator[tuple[bool, str]]:
    """Cut text where its direction changes, and yield each stretch with True if it runs leftwards.

    What lies between two letters of one direction takes theirs, and else that of the paragraph.
    A number goes with a Latin word before it.
    """
    strong: list[bool | None] = []
    follows_latin = False
    for letter in text:
        direction = _DIRECTION_OF_CLASS.get(unicodedata.bidirectional(letter))
        follows_latin = follows_latin if direction is None else not direction
        strong.append(False if follows_latin and letter.isdigit() else direction)
    groups = [(direction, len(list(group))) for direction, group in groupby(strong)]
    around = [is_right_to_left, *(direction for direction, _ in groups), is_right_to_left]
    directions: list[bool] = []
    for before, (direction, length), after in zip(around, groups, around[2:], strict=False):
        if direction is None:
            direction = bool(before) if before == after else is_right_to_left
        directions += [direction] * length
    start = 0
    for direction, group in groupby(directions):
        end = start + len(list(group))
        yield direction, text[start:end]
        start = end
