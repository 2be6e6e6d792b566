"""Read a web page as blocks, and write it back with their translations."""

import codecs
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from shiftalign.formats.documents.blocks import Block, BlockTranslation, Kind
from shiftalign.formats.documents.html_blocks import HtmlBlocks
from shiftalign.formats.documents.html_tree import Node, parse_html
from shiftalign.formats.documents.scripts import is_right_to_left
from shiftalign.formats.documents.splicing import SplicedText, encoding_declarations
from shiftalign.formats.records import InputFile
from shiftalign.formats.xml import quoted

# Browsers read a page that declares one of these encodings in a larger one.
_BROWSER_ENCODINGS = {
    "iso8859-1": "cp1252",
    "ascii": "cp1252",
    "iso8859-9": "cp1254",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}


class HtmlDocument:
    """A page of HTML or XHTML. See `Document` for its attributes.

    Args:
        data: The page's bytes.
        file: The file that they are from.
        member: The page's name in its book, if it is in one.
        kind: The kind of all its blocks, if that is `Kind.METADATA`.
    """

    def __init__(
        self, data: bytes, file: InputFile, member: str = "", kind: Kind = Kind.PARAGRAPH
    ) -> None:
        path = f"{file.name}, {member}" if member else file.path
        file = replace(file, path=path, encoding=page_encoding(data, file.encoding))
        self._source = SplicedText(data, file, f"{member}, " if member else "")
        self._root = parse_html(self._source.text, file.name)
        HtmlBlocks(self._source).add_blocks(self._root, kind)
        self.blocks, self.warnings = self._source.blocks, self._source.warnings

    def check_whole(self) -> None:
        """Do nothing, since the whole file has been read."""

    def write(self, translations: Mapping[Block, BlockTranslation], language: str | None) -> bytes:
        """Return the page with these blocks replaced. A page that changes is written in UTF-8."""
        if self._source.translate_blocks(translations):
            elements = {node.name: node for node in reversed(list(self._root.descendants()))}
            head = elements.get("head")
            is_xml = "html" in elements and "xmlns" in elements["html"].attributes
            if not self._source.declare_utf8() and head and head.children and not is_xml:
                start = head.content_start
                self._source.replace(start, start, '<meta charset="utf-8">')
            if language:
                self._set_language(elements, language)
        return self._source.to_bytes()

    def _set_language(self, elements: Mapping[str, Node], language: str) -> None:
        """Set the language and the direction on the page's outermost elements."""
        direction = "rtl" if is_right_to_left(language) else "ltr"
        values = {"lang": language, "xml:lang": language, "dir": direction}
        outermost = [elements[name] for name in ("html", "body") if name in elements]
        for element in outermost:
            for name in filter(element.get, values):
                self._source.replace(*element.attributes[name][1:], quoted(values[name]))
        if outermost:
            root = outermost[0]
            added = "" if root.get("lang") or root.get("xml:lang") else f" lang={quoted(language)}"
            if direction == "rtl" and not root.get("dir"):
                added += ' dir="rtl"'
            name_end = root.start + len(f"<{root.name}")
            self._source.replace(name_end, name_end, added)
        elif direction == "rtl":
            self._wrap_fragment(elements, f'<div lang={quoted(language)} dir="rtl">\n')

    def _wrap_fragment(self, elements: Mapping[str, Node], start_tag: str) -> None:
        """Put a <div> around a page that has no element on which its direction could be set."""
        doctype = re.match(r"\s*<!doctype[^>]*>\s*", self._source.text, re.IGNORECASE)
        start = elements["head"].end if "head" in elements else doctype.end() if doctype else 0
        self._source.replace(start, start, start_tag, is_outermost=True)
        self._source.replace(self._root.end, self._root.end, "</div>\n")


def page_encoding(data: bytes, named_encoding: str) -> str:
    """Return the encoding that the user named, or else the one that the page's own bytes show.

    A page that is valid UTF-8 is read so, since editors often leave an old declaration behind.
    """
    if named_encoding.lower() not in ("utf-8", "utf8"):
        return named_encoding
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    with suppress(UnicodeError):
        data.decode()
        return named_encoding
    for declaration in encoding_declarations(data.decode("latin-1")):
        with suppress(LookupError):
            name = codecs.lookup(declaration[1]).name
            return _BROWSER_ENCODINGS.get(name, name)
    return named_encoding
