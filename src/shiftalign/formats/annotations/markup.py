"""One segment with inline HTML or XLIFF tags, as its text and a tree of the tags' own characters.

An XML library would not do: it rewrites attributes and entities, and refuses HTML's <br>. Nothing
is resolved here but HTML's own character references.
"""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from html.entities import html5
from itertools import accumulate

from shiftalign.errors import ShiftalignError
from shiftalign.formats.plain_lines import plain_texts
from shiftalign.formats.records import AnnotatedText, InputFile
from shiftalign.text.words import MAX_CHARACTERS

MAX_TAGS = 1000
MAX_DEPTH = 100

_NAME = r"[^\W\d][\w:.-]*+"
_TAG = re.compile(
    rf"""<(?P<name>{_NAME}|\d++(?=/?>))(?P<attributes>(?:\s(?:"[^"]*+"|'[^']*+'|[^<>"'])*?)?)(?P<empty>/?)>"""
    rf"|</(?P<closed>{_NAME}|\d++)\s*>|<!--.*?-->|<\?.*?\?>"
)
_START = re.compile(r"<(?:[^\W\d]|\d++/?>|[/!?])")
_REFERENCE = re.compile(rf"&(?:#\d{{1,8}}|#[xX][0-9a-fA-F]{{1,8}}|{_NAME});")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)\]\]>")
_ATOM = re.compile(rf"{_REFERENCE.pattern}|{_CDATA.pattern}|.", re.DOTALL)
_ATTRIBUTE = re.compile(r"""(?<![\w:.-])([\w:.-]++)\s*=\s*["']([^"']*)""")
_VOID = {"area", "br", "col", "embed", "hr", "img", "input", "link", "meta", "track", "wbr"}
# XLIFF's and TMX's elements that hold the original file's code, and those that stand for a pair.
_CODE = {"bpt", "ept", "it", "ut"}
_PLACEHOLDER = re.compile(r"&lt;|&#60;|<!\[CDATA|&amp;\w+;|[{%$\\]")
_CLOSERS = {"ept": "bpt", "ex": "bx", "ec": "sc", "em": "sm"}


@dataclass(eq=False)
class Tag:
    """An element. `start` and `end` are offsets into the plain text."""

    name: str
    opening: str
    start: int
    end: int
    closing: str = ""
    children: list["Tag"] = field(default_factory=list)

    def descendants(self) -> list["Tag"]:
        return [tag for child in self.children for tag in (child, *child.descendants())]


@dataclass(frozen=True)
class Escaped:
    """Text in which references stand for characters. Tags can go only between whole ones."""

    atoms: list[str]
    text: str
    starts: list[int]
    """Of each atom in `text`, and then its end."""

    @classmethod
    def of(cls, written: str) -> "Escaped":
        atoms = [match[0] for match in _ATOM.finditer(written)]
        parts = [atom if len(atom) == 1 else _unescaped(atom) for atom in atoms]
        return cls(atoms, "".join(parts), [0, *accumulate(map(len, parts))])

    @property
    def has_bare_marks(self) -> bool:
        return "&" in self.atoms or "<" in self.atoms

    def made_safe(self) -> "Escaped":
        atoms = [html.escape(atom) if atom in "&<" else atom for atom in self.atoms]
        return Escaped(atoms, self.text, self.starts)


def _unescaped(atom: str) -> str:
    if atom[0] == "<":
        return atom.removeprefix("<![CDATA[").removesuffix("]]>")
    return html.unescape(atom) if atom[1] == "#" else html5.get(atom[1:], atom)


def read(file: InputFile) -> Iterator[AnnotatedText]:
    """A segment on each line. Its tags are parsed later, so that a malformed one harms no other."""
    with file.open() as text:
        yield from plain_texts(text, file, MAX_CHARACTERS)


def write(records: Iterable[AnnotatedText]) -> Iterator[str]:
    return (f"{record.text}\n" for record in records)


def tag_names(written: str) -> set[str]:
    return {name for match in _TAG.finditer(written[:20_000]) if (name := match["name"])}


def parse(segment: str, translation: str = "") -> tuple[Escaped, Tag]:
    """The text, and a nameless tag around all of it. A placeholder that the translation spells
    out is taken for text."""
    written, stack, n_characters, done = [], [Tag("", "", 0, 0)], 0, 0
    for _ in range(2 * MAX_TAGS + 1):
        start, match = _next_tag(segment, done)
        written.append(Escaped.of(segment[done:start]))
        n_characters += len(written[-1].text)
        if match is None:
            break
        name, done = match["name"], match.end()
        if match["closed"]:
            _close(stack, match, n_characters)
            continue
        tag = Tag(name or "", match[0], n_characters, n_characters)
        stack[-1].children.append(tag)
        if not name or match["empty"] or (name.lower() in _VOID and f"</{name}>" not in segment):
            continue
        end = segment.find(f"</{name}>", done)
        if end >= 0 and _is_code(name, match["attributes"], segment[done:end], translation):
            done = end + len(f"</{name}>")
            tag.opening = segment[start:done]
        elif len(stack) > MAX_DEPTH:
            raise ShiftalignError(f"tags may be nested {MAX_DEPTH} deep at most")
        else:
            stack.append(tag)
    else:
        raise ShiftalignError(f"a segment may have {2 * MAX_TAGS:,} tags at most")
    if len(stack) > 1:
        raise ShiftalignError(f"malformed markup: {stack[-1].opening[:60]} is never closed")
    stack[0].end = n_characters
    _pair_codes(stack[0])
    return Escaped.of("".join(atom for part in written for atom in part.atoms)), stack[0]


def _next_tag(segment: str, done: int) -> tuple[int, re.Match[str] | None]:
    while start := _START.search(segment, done):
        if match := _TAG.match(segment, start.start()):
            return start.start(), match
        if not (text := _CDATA.match(segment, start.start())):
            raise ShiftalignError(
                f"malformed markup at character {start.start() + 1}: "
                f"{segment[start.start() :][:30]!r} is not a whole tag. In text, write < as &lt;"
            )
        done = text.end()
    return len(segment), None


def _close(stack: list[Tag], match: re.Match[str], place: int) -> None:
    if stack[-1].name.lower() != match["closed"].lower():
        expected = f"</{stack[-1].name}> must come first" if stack[1:] else "nothing is open"
        raise ShiftalignError(
            f"malformed markup at character {match.start() + 1}: {match[0][:60]}, but {expected}"
        )
    tag = stack.pop()
    tag.end, tag.closing = place, match[0]


def _is_code(name: str, attributes: str, content: str, translation: str) -> bool:
    """DITA has a <ph> too, which holds text."""
    if name == "ph" and attributes and _PLACEHOLDER.match(content):
        return content not in translation
    return name in _CODE and bool(attributes or name == "ut")


def _pair_codes(parent: Tag) -> None:
    """Two codes that open and close become one tag around what lies between them."""
    children: list[Tag] = []
    for tag in parent.children:
        _pair_codes(tag)
        wanted = _CLOSERS.get(tag.name)
        openers = [
            k
            for k, other in enumerate(children if wanted else ())
            if other.name == wanted and not other.closing and _key(other) == _key(tag)
        ]
        if openers and _height(children[openers[-1] + 1 :]) < MAX_DEPTH:
            opener = children[openers[-1]]
            opener.end, opener.closing = tag.start, tag.opening
            opener.children = children[openers[-1] + 1 :]
            del children[openers[-1] + 1 :]
        else:
            children.append(tag)
    parent.children = children


def _height(tags: list[Tag]) -> int:
    return max((1 + _height(tag.children) for tag in tags), default=0)


def _key(tag: Tag) -> str | None:
    attributes = dict(_ATTRIBUTE.findall(tag.opening.partition(">")[0]))
    return next((attributes[k] for k in ("startRef", "rid", "i", "id") if k in attributes), None)
