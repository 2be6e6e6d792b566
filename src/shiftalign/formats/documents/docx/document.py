"""Find the blocks of a Word document in all its parts, and write the parts that change."""

import posixpath
import re
from collections.abc import Mapping
from copy import deepcopy
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.documents.archives import Archive, Element
from shiftalign.formats.documents.blocks import Block, BlockTranslation, Kind
from shiftalign.formats.documents.docx.comments import CommentWriter
from shiftalign.formats.documents.docx.elements import attribute, find, name_of
from shiftalign.formats.documents.docx.package import Package
from shiftalign.formats.documents.docx.paragraphs import Paragraph
from shiftalign.formats.documents.docx.pieces import PieceReader
from shiftalign.formats.documents.docx.styles import Numbering, Styles
from shiftalign.formats.documents.docx.writing import ParagraphWriter
from shiftalign.formats.documents.inline import tidy_segment
from shiftalign.formats.records import InputFile
from shiftalign.formats.unwritable import writable

_KIND_OF_PART = {
    "footnotes": Kind.NOTE,
    "endnotes": Kind.NOTE,
    "header": Kind.PAGE_MARGIN,
    "footer": Kind.PAGE_MARGIN,
}
_HEADING_STYLE = re.compile(r"^(?:heading ?\d|title|subtitle)$", re.MULTILINE)
_CONTENTS_STYLE = re.compile(r"^(?:toc ?\d|table of figures)$", re.MULTILINE)
_UNREAD_PARTS = {"aFChunk": "an embedded document", "diagramData": "SmartArt", "chart": "a chart"}


class _Description(NamedTuple):
    """The attribute of a drawing's element that holds its alternative text or its title."""

    element: Element
    name: str


class DocxDocument:
    """A Word document, in which tracked changes count as accepted. See `Document`.

    Raises:
        ShiftalignError: If the file is damaged, too large or has a password.
    """

    def __init__(self, data: bytes, file: InputFile) -> None:
        self._archive = Archive(data, file, "DOCX document")
        self._package = package = Package(self._archive)
        if name_of(package.root(package.main)) != "document":
            raise ShiftalignError(f"{file.name} is not a Word document, in spite of its name")
        self._name = file.name
        self._styles = Styles(package.related_root("styles"))
        self._numbering = Numbering(package.related_root("numbering"), self._styles)
        self.blocks: list[Block] = []
        self.warnings = [
            f"{file.name}: the text of {words} is not read"
            for relation, words in _UNREAD_PARTS.items()
            if package.related(relation)
        ]
        self._origins: dict[Block, tuple[str, Paragraph | _Description]] = {}
        self._add_part(package.main, None)
        for relation, kind in _KIND_OF_PART.items():
            for part in package.related(relation):
                self._add_part(part, kind)

    def check_whole(self) -> None:
        """Raise an error if any member of the archive is damaged."""
        self._archive.check_members()

    def write(self, translations: Mapping[Block, BlockTranslation], language: str | None) -> bytes:
        """Return the document with these blocks replaced, and with their comments."""
        writer, comments = ParagraphWriter(self._styles, language), CommentWriter(self._package)
        # A text box or a description follows the paragraph that holds it, and is written before it.
        for block in reversed(self.blocks):
            if not (new := translations.get(block)):
                continue
            part, origin = self._origins[block]
            self._package.changed.add(part)
            if isinstance(origin, _Description):
                if new.paragraphs:
                    origin.element.set(origin.name, writable(new.text, "XML"))
                continue
            writer.write(origin, block.kind, new)
            _copy_to_fallback(origin.element)
            if new.comments and part == self._package.main and block.kind is not Kind.TEXT_BOX:
                comments.add(origin.element, new.comments)
        if self._package.main in self._package.changed:
            writer.write_sections(self._package.root(self._package.main))
        return self._package.to_bytes()

    def _add_part(self, part: str, part_kind: Kind | None) -> None:
        """Add the blocks of one part. Outside the main part, they are all of one kind."""
        number = 0
        for element in self._package.root(part).iter("{*}p", "{*}docPr"):
            ancestors = {name_of(ancestor): ancestor for ancestor in element.iterancestors()}
            if ancestors.keys() & {"Fallback", "del", "moveFrom"}:
                continue
            is_paragraph = name_of(element) == "p"
            if is_paragraph and "txbxContent" not in ancestors:
                number += 1
            place = f"paragraph {number}"
            if (note := ancestors.get("footnote", ancestors.get("endnote"))) is not None:
                place = f"{name_of(note)} {attribute(note, 'id')}"
            elif part_kind:
                place = f"{posixpath.basename(part).removesuffix('.xml')}, {place}"
            if is_paragraph:
                kind = part_kind or (Kind.TEXT_BOX if "txbxContent" in ancestors else None)
                self._add_paragraph(element, part, place, kind)
                continue
            for name in "title", "descr":
                block = Block(tidy_segment([element.get(name, "")]), Kind.DESCRIPTION, place)
                self._add_block(block, part, _Description(element, name))

    def _add_paragraph(self, element: Element, part: str, place: str, kind: Kind | None) -> None:
        """Add a paragraph's block. If its kind is not given, its style and its place tell."""
        reader = PieceReader(element, self._styles)
        paragraph = Paragraph(element, reader.read(element), self._styles)
        self.warnings += [
            f"{self._name}, {place}: a symbol in the font {font} is not read"
            for font in sorted(reader.unknown_fonts)
        ]
        label = self._numbering.next_label(element)
        kind = kind or self._kind_of(element, is_in_list=label is not None)
        self._add_block(Block(paragraph.segment, kind, place, label or ""), part, paragraph)

    def _add_block(self, block: Block, part: str, origin: Paragraph | _Description) -> None:
        """Add a block, unless it has no text."""
        if block.segment.text.strip():
            self.blocks.append(block)
            self._origins[block] = part, origin

    def _kind_of(self, paragraph: Element, *, is_in_list: bool) -> Kind:
        """Return the kind of a paragraph of the main text."""
        style = self._styles.names(find(paragraph, "pPr", "pStyle"))
        outline_level = attribute(self._styles.paragraph_property(paragraph, "outlineLvl"))
        if _CONTENTS_STYLE.search(style):
            return Kind.CONTENTS
        if _HEADING_STYLE.search(style) or outline_level not in ("", "9"):  # 9 is body text.
            return Kind.HEADING
        if is_in_list:
            return Kind.LIST_ITEM
        if next(paragraph.iterancestors("{*}tc"), None) is not None:
            return Kind.CELL
        return Kind.PARAGRAPH


def _copy_to_fallback(paragraph: Element) -> None:
    """Give a text box's new content to the copy of it that Word keeps for older programs."""
    choice = next(paragraph.iterancestors("{*}Choice"), None)
    fallback = None if choice is None else find(choice.getparent(), "Fallback")
    if choice is None or fallback is None:
        return
    boxes = [list(parent.iter("{*}txbxContent")) for parent in (choice, fallback)]
    for box, old_box in zip(*boxes, strict=False):
        old_box[:] = [deepcopy(child) for child in box]
