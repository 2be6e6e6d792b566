"""Edit a few elements of an XML file, and leave every other byte as it was.

lxml reads what each unit means, but cannot say where it stands. So expat reads the file beside it.
"""

import codecs
import re
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import open_input
from shiftalign.formats.xml import Element, ElementStream, escaped, quoted
from shiftalign.text.codes import Coded, unlifted

_CHUNK_BYTES = 1 << 16
_TAG = re.compile(rb"""<(?:"[^"]*+"|'[^']*+'|[^>"'])*+>""")
_DECLARED = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")
_REMARK = re.compile(r"<!\[CDATA\[.*?\]\]>|(<!--.*?-->|<\?.*?\?>)", re.DOTALL)


@dataclass
class _Place:
    """Of an element, in its unit's UTF-8. One that is written <so/> ends with its start tag."""

    start: int
    content_start: int
    content_end: int = 0
    end: int = 0


@dataclass
class UnitText:
    """One unit as the file has it, with all that lies between it and the one before."""

    before: str
    encoding: str
    line: int = 0
    data: bytes = b""
    places: list[_Place] = field(default_factory=list)
    """Of its elements, in the order in which they start."""


class Editor:
    """Collects changes to the elements of one unit."""

    def __init__(self, unit: Element, text: UnitText) -> None:
        self._text, self._places = text, dict(zip(unit.iter("*"), text.places, strict=True))
        self._tags: dict[Element, str] = {}
        self._contents: dict[Element, str] = {}
        self._added: list[tuple[int, int, str]] = []

    def prefixed(self, name: str, like: Element) -> str:
        """With that element's prefix. lxml forgets this once the stream has gone on."""
        own = re.split(r"[\s/>]", self._start_tag(like)[1:])[0]
        return own[: own.find(":") + 1] + name

    def set_attribute(self, element: Element, name: str, value: str | None) -> None:
        """None takes it away."""
        self._tags[element] = with_attribute(self._start_tag(element), name, value)

    def set_content(self, element: Element, content: Coded) -> None:
        place = self._places[element]
        old = self._slice(place.content_start, place.content_end)
        self._tags[element] = self._start_tag(element)
        self._contents[element] = "".join(_REMARK.findall(old)) + self._markup(content)

    def add_after(self, element: Element, start_tag: str, content: Coded, end_tag: str) -> None:
        """A new element, indented as this one is."""
        place = self._places[element]
        before = self._slice(0, place.start)
        indent = re.split(r"(?=\r\n)|(?<!\r)(?=\n)", before[len(before.rstrip()) :])[-1]
        markup = indent + start_tag + self._markup(content) + end_tag
        self._added.append((place.end, place.end, markup))

    def add_first(self, parent: Element, markup: str) -> None:
        start = self._places[parent].content_start
        self._added.append((start, start, markup))

    def written(self) -> bytes:
        edits = list(self._added)
        for element, tag in self._tags.items():
            place, content = self._places[element], self._contents.get(element)
            if content is None:
                edits.append((place.start, place.content_start, tag))
            elif place.end == place.content_start:
                name = re.split(r"[\s/>]", tag[1:])[0]
                edits.append((place.start, place.end, f"{tag[:-2].rstrip()}>{content}</{name}>"))
            else:
                edits.append((place.start, place.content_end, tag + content))
        parts, done = [self._text.before], 0
        for start, end, markup in sorted(edits):
            parts += [self._slice(done, start), markup]
            done = end
        parts.append(self._text.data[done:].decode())
        return "".join(parts).encode(self._text.encoding, "xmlcharrefreplace")

    def _start_tag(self, element: Element) -> str:
        place = self._places[element]
        return self._tags.get(element) or self._slice(place.start, place.content_start)

    def _slice(self, start: int, end: int) -> str:
        return self._text.data[start:end].decode()

    def _markup(self, content: Coded) -> str:
        """Text stays text, even where it looks like a tag."""
        parts = (escaped(k) if isinstance(k, str) else k.markup for k in unlifted(content))
        return "".join(parts).replace("\n", "\r\n" if b"\r\n" in self._text.data else "\n")


def with_attribute(start_tag: str, name: str, value: str | None) -> str:
    written = "" if value is None else f"{name}={quoted(value)}"
    for found in re.finditer(r"""(\s+)([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""", start_tag):
        if found[2] == name:
            return (
                start_tag[: found.start()]
                + (written and found[1] + written)
                + start_tag[found.end() :]
            )
    end = len(start_tag.removesuffix(">").removesuffix("/").rstrip())
    return start_tag[:end] + (written and f" {written}") + start_tag[end:]


def as_it_was(text: UnitText) -> bytes:
    return (text.before + text.data.decode()).encode(text.encoding, "xmlcharrefreplace")


def units_with_text(path: str, names: Collection[str]) -> Iterator[tuple[Element | None, UnitText]]:
    """Each element of these names; and last None, with the rest of the file."""
    texts = _Splitter(names).texts(path)
    try:
        for element, _ in ElementStream(path, names, ""):
            text = next(texts)
            if len(text.places) != sum(1 for _ in element.iter("*")):
                raise ShiftalignError(f"{path}, line {text.line}: one unit lies inside another")
            yield element, text
        yield None, next(texts)
    except (expat.ExpatError, UnicodeError, LookupError) as error:
        raise ShiftalignError(f"{path} is not well-formed XML: {error}") from error


class _Splitter:
    """Holds only the bytes since the last unit."""

    def __init__(self, names: Collection[str]) -> None:
        self._names, self._encoding = names, "utf-8"
        self._parser = expat.ParserCreate("utf-8")
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.DefaultHandler = lambda data: None  # With one, no entity is expanded.
        self._held, self._n_dropped = bytearray(), 0
        self._unit = UnitText("", "")
        self._open: list[_Place] = []
        self._ready: deque[UnitText] = deque()

    def texts(self, path: str) -> Iterator[UnitText]:
        with open_input(path) as file:
            chunk = file.read(_CHUNK_BYTES)
            self._encoding = _encoding_of(chunk)
            decoder = codecs.getincrementaldecoder(self._encoding)()
            while True:
                data = decoder.decode(chunk, not chunk).encode()
                self._held += data
                self._parser.Parse(data, not chunk)
                while self._ready:
                    yield self._ready.popleft()
                if not chunk:
                    break
                chunk = file.read(_CHUNK_BYTES)
        yield UnitText(self._held.decode(), self._encoding)

    def _start(self, name: str, attributes: object) -> None:
        if not self._open:
            if name.rpartition(":")[2] not in self._names:
                return
            before = self._take(self._place()).decode()
            self._unit = UnitText(before, self._encoding, self._parser.CurrentLineNumber)
        self._open.append(_Place(self._place(), self._tag_end()))
        self._unit.places.append(self._open[-1])

    def _end(self, name: str) -> None:
        if not self._open:
            return
        place = self._open.pop()
        if self._held[place.content_start - 2] == ord("/"):
            place.content_end = place.end = place.content_start
        else:
            place.content_end, place.end = self._place(), self._tag_end()
        if not self._open:
            self._unit.data = self._take(place.end)
            self._ready.append(self._unit)

    def _place(self) -> int:
        return self._parser.CurrentByteIndex - self._n_dropped

    def _tag_end(self) -> int:
        tag = _TAG.match(self._held, self._place())
        assert tag is not None
        return tag.end()

    def _take(self, size: int) -> bytes:
        taken = bytes(self._held[:size])
        del self._held[:size]
        self._n_dropped += size
        return taken


def _encoding_of(start: bytes) -> str:
    """By XML's own rule. A byte order mark is kept as a character."""
    if start.startswith((codecs.BOM_UTF16_LE, b"<\0")):
        return "utf-16-le"
    if start.startswith((codecs.BOM_UTF16_BE, b"\0<")):
        return "utf-16-be"
    declared = _DECLARED.match(start)
    return declared[1].decode() if declared else "utf-8"
