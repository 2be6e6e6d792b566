"""Stream the elements of an XML file. Nothing outside the file is ever read."""

import html
import re
from collections.abc import Collection, Iterator
from itertools import takewhile
from typing import IO, Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import open_input
from shiftalign.formats.records import Original

Element = Any

MAX_TAGS = 500_000
DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


class _Metered:
    """A unit is built whole in memory, so its tags are counted as they are read."""

    def __init__(self, file: IO[bytes], path: str) -> None:
        self._file, self._path, self.n_tags = file, path, 0

    def read(self, size: int) -> bytes:
        data = self._file.read(size)
        self.n_tags += data.count(b"<")
        if self.n_tags > MAX_TAGS:
            raise ShiftalignError(f"{self._path} has over {MAX_TAGS:,} tags in or before one unit")
        return data


class ElementStream:
    """The elements of some names, in any namespace. Each is dropped from memory after its turn.

    Everything that is dropped is first written out, so the file can be put together again: as the
    same XML, in UTF-8, though not with the same quotation marks and character references.
    """

    def __init__(
        self, path: str, names: Collection[str], file_type: str, whole: str | None = None
    ) -> None:
        """The children of an element named `whole` come with it, and never on their own."""
        self._path, self._names, self._file_type, self._whole = path, names, file_type, whole
        self._open: list[Element] = []  # Their start tags are written, and their end tags are not.
        self._written: Element | None = None  # Whole, but for the text that follows it.
        self._root: Element | None = None

    def __iter__(self) -> Iterator[tuple[Element, Original]]:
        """An element comes without its comments. Its original has them."""
        from lxml import etree

        try:
            with open_input(self._path) as file:
                metered = _Metered(file, self._path)
                tags = [f"{{*}}{name}" for name in self._names]
                events = etree.iterparse(
                    metered, tag=tags, resolve_entities=False, strip_cdata=False
                )
                for _, element in events:
                    parent = element.getparent()
                    if self._whole and parent is not None and name_of(parent) == self._whole:
                        continue
                    for entity in element.iter(etree.Entity):
                        raise ShiftalignError(
                            f"{self._path}, line {element.sourceline}: the entity {entity.text} is "
                            "not resolved. Write its text in its place"
                        )
                    before = self._write_up_to(element)
                    original = Original(self._file_type, self._write_whole(element), before)
                    etree.strip_tags(element, etree.Comment, etree.ProcessingInstruction)
                    yield element, original
                    metered.n_tags = 0
        except etree.XMLSyntaxError as error:
            cause = error.msg.replace("\n", "")
            raise ShiftalignError(f"{self._path} is not well-formed XML: {cause}") from error

    def rest(self) -> str:
        """What follows the last element, once all have been read."""
        closing = "".join(self._close() for _ in range(len(self._open)))
        comments = self._root.itersiblings() if self._root is not None else ()
        return closing + "".join(f"\n{markup_of(comment)}" for comment in comments) + "\n"

    def _write_up_to(self, element: Element) -> str:
        lineage = [*reversed(list(element.iterancestors())), element]
        parts = []
        if self._root is None:
            self._root = lineage[0]
            parts.append(_prolog(self._root))
        while self._open != lineage[: len(self._open)]:
            parts.append(self._close())
        for node in lineage[len(self._open) :]:
            if self._open:
                parts.append(self._drop_children(self._open[-1], before=node))
            if node is not element:
                parts.append(start_tag(node) + escaped(node.text or ""))
                self._open.append(node)
        return "".join(parts)

    def _write_whole(self, element: Element) -> str:
        if self._open and self._open[-1] is element:  # It holds others of these names.
            return self._close()
        self._written = element
        return markup_of(element)

    def _close(self) -> str:
        element = self._open.pop()
        rest = self._drop_children(element, before=None) + end_tag(element)
        self._written = element
        return rest

    def _drop_children(self, parent: Element, before: Element | None) -> str:
        parts = []
        for child in list(takewhile(lambda child: child is not before, parent)):
            if child is not self._written:
                parts.append(markup_of(child))
            parts.append(escaped(child.tail or ""))
            parent.remove(child)
        return "".join(parts)


def _prolog(root: Element) -> str:
    """The declaration, and any document type and comments."""
    from lxml import etree

    document = etree.tostring(root.getroottree(), encoding="unicode")
    end = document.rindex(etree.tostring(root, encoding="unicode"))
    return DECLARATION + document[:end]


def markup_of(element: Element) -> str:
    """Without the text after it, and without declaring again the namespaces that it inherits."""
    from lxml import etree

    return _without_inherited(etree.tostring(element, encoding="unicode", with_tail=False), element)


def start_tag(element: Element) -> str:
    from lxml import etree

    bare = element.makeelement(element.tag, element.attrib, element.nsmap)
    empty_tag = etree.tostring(bare, encoding="unicode")
    return _without_inherited(empty_tag.removesuffix("/>") + ">", element)


def end_tag(element: Element) -> str:
    prefix = f"{element.prefix}:" if element.prefix else ""
    return f"</{prefix}{name_of(element)}>"


def _without_inherited(markup: str, element: Element) -> str:
    parent = element.getparent()
    if parent is None or not isinstance(element.tag, str):  # A comment has no name.
        return markup
    tag, bracket, rest = markup.partition(">")
    for prefix, uri in parent.nsmap.items():
        name = f"xmlns:{prefix}" if prefix else "xmlns"
        tag = tag.replace(f' {name}="{uri}"', "", 1)
    return tag + bracket + rest


def escaped(text: str) -> str:
    """For an element's text. What XML cannot hold becomes U+FFFD."""
    return html.escape(_NOT_XML.sub("\ufffd", text), quote=False).replace("\r", "&#13;")


def quoted(value: str) -> str:
    """For an attribute, with its quotation marks."""
    return '"' + escaped(value).replace('"', "&quot;") + '"'


def name_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def language_of(element: Element) -> str:
    """Old TMX and TBX files have `lang` in place of `xml:lang`."""
    return element.get(_XML_LANG) or element.get("lang") or ""
