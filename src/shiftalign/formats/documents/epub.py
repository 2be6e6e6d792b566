"""Read an EPUB book as blocks, chapter by chapter, and write it back with their translations."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from shiftalign.errors import ShiftalignError
from shiftalign.formats.documents.archives import Archive, resolve_member
from shiftalign.formats.documents.blocks import Block, BlockTranslation, Kind
from shiftalign.formats.documents.html import HtmlDocument, page_encoding
from shiftalign.formats.documents.html_tree import Node, parse_html
from shiftalign.formats.documents.inline import tidy_segment
from shiftalign.formats.documents.scripts import is_right_to_left
from shiftalign.formats.documents.splicing import SplicedText
from shiftalign.formats.records import InputFile
from shiftalign.formats.xml import escaped, quoted

_PAGE_TYPES = ("application/xhtml+xml", "text/html")
_NCX_TYPE = "application/x-dtbncx+xml"
_METADATA_TAGS = ("dc:title", "dc:description", "text")  # The last is a label in EPUB 2's contents.


class EpubDocument:
    """A book in EPUB 2 or 3. See `Document` for its attributes.

    Raises:
        ShiftalignError: If the book is damaged, too large or encrypted.
    """

    def __init__(self, data: bytes, file: InputFile) -> None:
        self._archive = archive = Archive(data, file, "EPUB book")
        file = replace(file, encoding="utf-8")
        root_file = archive.read_xml("META-INF/container.xml").find(".//{*}rootfile")
        if root_file is None:
            raise ShiftalignError(f"{file.name} is not a whole EPUB book: it names no package")
        package_name = root_file.get("full-path", "")
        package = archive.read_xml(package_name)
        items = {item.get("id"): item for item in package.iterfind(".//{*}item")}
        spine = [reference.get("idref") for reference in package.iterfind(".//{*}itemref")]
        self._pages: dict[str, HtmlDocument] = {}
        self._lists = {package_name: _MetadataFile(archive, package_name, file)}
        encrypted = _encrypted_members(archive)
        for item in [items[key] for key in dict.fromkeys([*spine, *items]) if key in items]:
            name = resolve_member(package_name, item.get("href", ""))
            if item.get("id") not in spine and name not in archive.names:
                continue
            if item.get("media-type") == _NCX_TYPE:
                self._lists[name] = _MetadataFile(archive, name, file)
            elif item.get("media-type") in _PAGE_TYPES:
                if name in encrypted:
                    raise ShiftalignError(f"{file.name} is encrypted (DRM), and cannot be read")
                is_navigation = "nav" in item.get("properties", "").split()
                kind = Kind.METADATA if is_navigation else Kind.PARAGRAPH
                self._pages[name] = HtmlDocument(archive.read(name), file, name, kind)
        parts: list[HtmlDocument | _MetadataFile] = [*self._pages.values(), *self._lists.values()]
        self.blocks = [block for part in parts for block in part.blocks]
        self.warnings: list[str] = []

    def check_whole(self) -> None:
        """Raise an error if any member of the archive is damaged."""
        self._archive.check_members()

    def write(self, translations: Mapping[Block, BlockTranslation], language: str | None) -> bytes:
        """Return the book with these blocks replaced, and with its language and direction set."""
        members = {
            name: page.write(translations, language)
            for name, page in self._pages.items()
            if any(block in translations for block in page.blocks)
        }
        if members:
            members |= {
                name: part.write(translations, language) for name, part in self._lists.items()
            }
        return self._archive.with_members(members)


class _MetadataFile:
    """A book's package file or its EPUB 2 contents, which hold its title and its labels."""

    def __init__(self, archive: Archive, name: str, book: InputFile) -> None:
        data = archive.read(name)
        file = InputFile(f"{book.name}, {name}", page_encoding(data, "utf-8"))
        self._source = SplicedText(data, file, f"{name}, ")
        self._nodes = list(parse_html(self._source.text, file.name).descendants())
        for node in self._nodes:
            if node.name in _METADATA_TAGS:
                write = partial(self._write_text, node)
                segment = tidy_segment([node.all_text()])
                self._source.add_block(segment, Kind.METADATA, node.start, write)
        self.blocks = self._source.blocks

    def write(self, translations: Mapping[Block, BlockTranslation], language: str | None) -> bytes:
        """Return the file with these blocks replaced, and with the book's language set."""
        self._source.translate_blocks(translations)
        if language:
            self._set_language(language)
        self._source.declare_utf8()
        return self._source.to_bytes()

    def _write_text(self, node: Node, new: BlockTranslation) -> None:
        """Replace the text of an element."""
        if new.paragraphs:
            self._source.replace(node.content_start, node.content_end, escaped(new.text))

    def _set_language(self, language: str) -> None:
        """Set the book's first language and, in EPUB 3, the direction in which its pages turn."""
        first = {node.name.removeprefix("opf:"): node for node in reversed(self._nodes)}
        if (node := first.get("dc:language")) and node.children:
            self._source.replace(node.content_start, node.content_end, escaped(language))
        if (root := first.get("package") or first.get("ncx")) and root.get("xml:lang"):
            self._source.replace(*root.attributes["xml:lang"][1:], quoted(language))
        if root and (spine := first.get("spine")):
            direction = "rtl" if is_right_to_left(language) else "ltr"
            if attribute := spine.attributes.get("page-progression-direction"):
                self._source.replace(attribute.start, attribute.end, quoted(direction))
            elif direction == "rtl" and root.get("version").startswith("3"):
                name_end = spine.start + len(f"<{spine.name}")
                self._source.replace(name_end, name_end, ' page-progression-direction="rtl"')


def _encrypted_members(archive: Archive) -> set[str]:
    """Return the names of the members that are encrypted. In a book without DRM they are fonts."""
    if "META-INF/encryption.xml" not in archive.names:
        return set()
    references = archive.read_xml("META-INF/encryption.xml").iterfind(".//{*}CipherReference")
    return {resolve_member("", reference.get("URI", "")) for reference in references}
