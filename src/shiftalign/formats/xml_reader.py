"""Stream the units of an XML file, each as a small tree of elements together with its own text.

This uses expat, because lxml and ElementTree do not give offsets. No entity is expanded in text,
and nothing outside the file is ever read. A character that XML forbids spoils only its unit.
"""

import codecs
import re
import sys
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import IO
from xml.parsers import expat

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import open_input
from shiftalign.formats.xml import XmlElement, XmlUnit, end_of_element

_MAX_TAGS = 500_000  # A judgement, which bounds the memory that one unit takes.
# These two are the limits that libxml2 sets by default.
_MAX_RUN_BYTES = 10_000_000
_MAX_DEPTH = 256
_MAX_ENTITY_CHARACTERS = 1000  # A judgement. XML always expands an entity inside an attribute.
_CHUNK_BYTES = 1 << 16

# Appendix F of the XML standard tells an encoding by the first bytes, and else by the declaration.
_ENCODINGS_BY_START = {
    "utf-32-le": (codecs.BOM_UTF32_LE, b"<\0\0\0"),
    "utf-32-be": (codecs.BOM_UTF32_BE, b"\0\0\0<"),
    "utf-16-le": (codecs.BOM_UTF16_LE, b"<\0"),
    "utf-16-be": (codecs.BOM_UTF16_BE, b"\0<"),
}
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")

# This matches each raw character that XML forbids, and each reference, which may be to one.
_SUSPECT_CHARACTER = re.compile(
    rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]"
    rb"|&#(?:x(?P<hex>[0-9a-fA-F]{1,10})|(?P<decimal>[0-9]{1,10}));"
)
_UNFINISHED_CHARACTER = re.compile(rb"(?:&#?\w*|\xef\xbf?)\Z")
_MAX_REFERENCE_BYTES = 14
_MASK = b"\x7f"  # XML allows this character in text and in attributes, but not in a name.


class XmlReader:
    """Reads one XML file once, and yields its outermost elements of some names as units.

    It holds only the text since the last unit. The units' texts and then `rest` add up to the file.

    Args:
        path: The file, which may be compressed.
        unit_names: The names of the units' elements, without a namespace prefix.

    Attributes:
        encoding: The file's encoding, once reading has begun.
        rest: The text after the last unit, once all the units have been read.
    """

    def __init__(self, path: str, unit_names: Collection[str]) -> None:
        self.encoding = "utf-8"
        self.rest = ""
        self._path, self._unit_names = path, unit_names

    def __iter__(self) -> Iterator[XmlUnit]:
        try:
            with open_input(self._path) as file:
                first_chunk = file.read(_CHUNK_BYTES)
                self.encoding = _find_encoding(first_chunk)
                parser = _UnitParser(self._path, self.is_unit, self.encoding)
                has_masked = False
                for chunk in _whole_characters(_utf8_chunks(first_chunk, file, self.encoding)):
                    masked = _SUSPECT_CHARACTER.sub(_mask_if_forbidden, chunk)
                    has_masked = has_masked or masked != chunk
                    units = parser.parse(chunk, masked)
                    yield from map(_check_characters, units) if has_masked else units
            yield from map(_check_characters, parser.parse(b"", b"", is_last=True))
        except (UnicodeError, LookupError) as error:
            raise ShiftalignError(f"{self._path} is not well-formed XML: {error}") from error
        self.rest = parser.buffer.decode()

    def is_unit(self, element: XmlElement) -> bool:
        """Return True if an element, of which only the start tag is known, is to be read whole."""
        return element.name in self._unit_names


def parse_unit(unit: XmlUnit, utf8: bytes) -> XmlUnit:
    """Parse new text for a unit's element, as if it stood in the same place of the same file.

    Raises:
        ShiftalignError: If the text is not one well-formed element.
    """
    parser = _UnitParser("the unit", lambda _: True, unit.encoding, replacing=unit)
    (parsed,) = parser.parse(utf8, utf8, is_last=True)
    return replace(parsed, line=unit.line)


def parse_element(markup: str) -> XmlUnit:
    """Parse the markup of one element that stands alone. Raise if it is not well formed."""
    utf8 = markup.encode(errors="replace")
    (parsed,) = _UnitParser("the markup", lambda _: True, "utf-8").parse(utf8, utf8, is_last=True)
    return parsed


class _UnitParser:
    """Takes the UTF-8 form of a file a chunk at a time, and cuts it into units.

    Args:
        name: What errors call the file.
        is_unit: Tells whether an element is to be read whole.
        encoding: The encoding that the units are to be written back in.
        replacing: The unit whose element the chunks replace, if they are not a whole file.
    """

    def __init__(
        self,
        name: str,
        is_unit: Callable[[XmlElement], bool],
        encoding: str,
        replacing: XmlUnit | None = None,
    ) -> None:
        self._name, self._is_unit, self._encoding = name, is_unit, encoding
        self._parser = self._new_parser()
        self.buffer = bytearray()
        """The text that no unit has taken yet."""
        self._buffer_start = self._first_offset = 0
        self._open_elements: list[XmlElement] = []
        if replacing:
            self._buffer_start, self._first_offset = replacing.start, replacing.element.start
            self.buffer += replacing.utf8[: self._first_offset - self._buffer_start]
            self._open_elements += replacing.ancestors
        self._n_tags = 0  # Those in the buffer.
        self._last_tag_start = self._first_offset
        self._unit: XmlElement | None = None
        self._unit_line = 0
        self._finished: list[XmlUnit] = []

    def parse(self, chunk: bytes, masked: bytes, *, is_last: bool = False) -> Iterator[XmlUnit]:
        """Parse one more chunk. Yield the units that end in it, even if an error follows them.

        The units keep the bytes of `chunk`, but expat reads `masked`, which has the same length.
        """
        self.buffer += chunk
        try:
            self._check_size(chunk)
            self._parser.Parse(masked, is_last)
        except expat.ExpatError as error:
            yield from self._finished
            raise ShiftalignError(f"{self._name} is not well-formed XML: {error}") from error
        except ShiftalignError:
            yield from self._finished
            raise
        finished, self._finished = self._finished, []
        yield from finished

    def _new_parser(self) -> "expat.XMLParserType":
        """Return a parser of UTF-8 that reports to this object."""
        parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.specified_attributes = True  # A DTD's default values are not in the text.
        parser.StartElementHandler = self._open_element
        parser.EndElementHandler = self._close_element
        parser.CharacterDataHandler = self._add_text
        parser.EntityDeclHandler = self._check_entity_declaration
        parser.DefaultHandler = self._check_other_markup  # With it, expat expands no entity.
        return parser

    def _check_size(self, chunk: bytes) -> None:
        """Raise if the buffer, with this new chunk, is past a limit."""
        self._n_tags += chunk.count(b"<")
        if self._n_tags > _MAX_TAGS:
            raise ShiftalignError(f"{self._name} has over {_MAX_TAGS:,} tags in or before one unit")
        parsed_end = self._buffer_start + len(self.buffer) - len(chunk)
        if parsed_end - self._last_tag_start > _MAX_RUN_BYTES:
            raise self._error(
                f"over {_MAX_RUN_BYTES:,} bytes follow one tag. It may not be well-formed XML"
            )

    def _open_element(self, full_name: str, attributes: dict[str, str]) -> None:
        """Add an element to the current unit, or begin a unit with it if it is wanted."""
        self._last_tag_start = self._first_offset + self._parser.CurrentByteIndex
        parent = self._open_elements[-1] if self._open_elements else None
        element = XmlElement(full_name, attributes, parent, self._last_tag_start)
        self._open_elements.append(element)
        if len(self._open_elements) > _MAX_DEPTH:
            raise self._error(f"elements may be nested {_MAX_DEPTH} deep at most")
        if self._unit and parent:
            if element.name == self._unit.name:
                raise self._error("one unit lies inside another")
            parent.content.append(element)
        elif self._is_unit(element):
            self._unit, self._unit_line = element, self._parser.CurrentLineNumber

    def _close_element(self, full_name: str) -> None:
        """Note where the innermost element ends. If it is a unit, move it out of the buffer."""
        element = self._open_elements.pop()
        self._last_tag_start = self._first_offset + self._parser.CurrentByteIndex
        element.content_end = self._last_tag_start
        if element is not self._unit:
            return
        size = end_of_element(self.buffer, element, self._buffer_start)
        utf8 = bytes(self.buffer[:size])
        del self.buffer[:size]
        ancestors = tuple(self._open_elements)
        self._finished.append(
            XmlUnit(element, ancestors, self._unit_line, self._encoding, utf8, self._buffer_start)
        )
        self._buffer_start += size
        self._n_tags -= utf8.count(b"<")
        self._unit = None

    def _add_text(self, text: str) -> None:
        """Add a run of text to the innermost element, if that is in a unit."""
        if self._unit:
            self._open_elements[-1].content.append(text)

    def _check_other_markup(self, markup: str) -> None:
        """Raise for a reference to an entity inside a unit. Comments and the like are ignored."""
        if self._unit and markup.startswith("&"):
            raise self._unresolved(markup)

    def _check_entity_declaration(
        self, name: str, is_parameter: bool, value: str | None, *_: str | None
    ) -> None:
        """Raise for an entity that is long or holds others, since it could swell an attribute."""
        if value and not is_parameter:
            holds_entity = re.search(r"&(?!#|(?:amp|lt|gt|quot|apos);)", value)
            if holds_entity or len(value) > _MAX_ENTITY_CHARACTERS:
                raise self._unresolved(f"&{name};")

    def _unresolved(self, reference: str) -> ShiftalignError:
        """Return the error for an entity that the file expects to be expanded."""
        return self._error(f"the entity {reference} is not resolved. Write its text in its place")

    def _error(self, cause: str) -> ShiftalignError:
        """Return an error that names the file and the line that the parser has reached."""
        return ShiftalignError(f"{self._name}, line {self._parser.CurrentLineNumber}: {cause}")


def _find_encoding(first_bytes: bytes) -> str:
    """Return Python's name for the encoding of an XML file, or raise LookupError if it has none."""
    for encoding, starts in _ENCODINGS_BY_START.items():
        if first_bytes.startswith(starts):
            return encoding
    declared = _DECLARED_ENCODING.match(first_bytes)
    name = declared[1].decode() if declared else "utf-8"
    "<".encode(name)  # This raises for a codec that is not for text, such as zlib.
    return codecs.lookup(name).name


def _utf8_chunks(first_chunk: bytes, file: IO[bytes], encoding: str) -> Iterator[bytes]:
    """Yield a file's content in UTF-8, given the chunk that has already been read from it."""
    later_chunks = iter(partial(file.read, _CHUNK_BYTES), b"")
    if encoding == "utf-8":
        yield first_chunk
        yield from later_chunks
        return
    decoder = codecs.getincrementaldecoder(encoding)()
    yield decoder.decode(first_chunk).encode()
    for chunk in later_chunks:
        yield decoder.decode(chunk).encode()
    yield decoder.decode(b"", final=True).encode()


def _whole_characters(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Yield the same bytes in chunks that never end inside a character that XML may forbid."""
    held_back = b""
    for chunk in chunks:
        joined = held_back + chunk
        unfinished = _UNFINISHED_CHARACTER.search(joined[-_MAX_REFERENCE_BYTES:])
        held_back = unfinished[0] if unfinished else b""
        yield joined.removesuffix(held_back)
    yield held_back


def _forbidden_code_point(match: re.Match[bytes]) -> int | None:
    """Return the code point of a suspect character or reference, or None if XML allows it."""
    if not match["hex"] and not match["decimal"]:
        return ord(match[0].decode())
    code_point = int(match["hex"], 16) if match["hex"] else int(match["decimal"])
    is_control = code_point < ord(" ") and chr(code_point) not in "\t\n\r"
    is_surrogate = 0xD800 <= code_point <= 0xDFFF
    is_no_character = code_point in (0xFFFE, 0xFFFF) or code_point > sys.maxunicode
    return code_point if is_control or is_surrogate or is_no_character else None


def _mask_if_forbidden(match: re.Match[bytes]) -> bytes:
    """Return harmless bytes of the same length for a character that XML forbids."""
    return match[0] if _forbidden_code_point(match) is None else _MASK * len(match[0])


def _check_characters(unit: XmlUnit) -> XmlUnit:
    """Return the unit, with an error and no content if it holds a character that XML forbids."""
    element_bytes = unit.utf8[unit.element.start - unit.start :]
    code_points = map(_forbidden_code_point, _SUSPECT_CHARACTER.finditer(element_bytes))
    code_point = next((point for point in code_points if point is not None), None)
    if code_point is None:
        return unit
    try:  # In a comment or a CDATA section, what looks like a reference is only text.
        return parse_unit(unit, element_bytes)
    except ShiftalignError:
        unit.element.content.clear()
        return replace(unit, error=f"malformed unit: XML forbids its character U+{code_point:04X}")
