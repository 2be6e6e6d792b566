"""Parse HTML into elements that know their offsets, so that a page can be edited in place.

Neither lxml nor Python's own parser gives the offsets of tags and of their attributes.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.segments.tags import STYLES, VOID

BLOCK_TAGS = frozenset(
    "address article aside blockquote body button caption center dd details dialog div dl dt "  # noqa: SIM905
    "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html legend li "
    "main menu nav ol optgroup option p pre section select summary table tbody td textarea tfoot "
    "th thead title tr ul".split()
)
"""The text of these elements is never in one sentence with the text around them."""

_MAX_DEPTH = 256  # This is the limit that libxml2 sets.
_MAX_INLINE_DEPTH = 64  # A judgement. Old pages open <font> again and again, and never close it.
_MARKUP = re.compile(
    r"""<(?P<slash>/?)(?P<name>[a-zA-Z][^\s/>]*+)(?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^>])*+(?:>|\Z)"""
    r"|<!--.*?(?:-->|\Z)|<!\[CDATA\[(?P<cdata>.*?)(?:\]\]>|\Z)|<[!?][^>]*+(?:>|\Z)",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s/>=]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]*+))?""")
_RAW_TEXT_TAGS = ("script", "style", "textarea", "title")
_OPAQUE_TAGS = ("svg", "math", "template", "noscript", "iframe")  # Each is one inline object.
_ROWS, _CELLS = ("tr", "tbody", "thead", "tfoot"), ("td", "th", "caption")
# HTML lets an element end where a sibling starts. Each start tag here ends the elements named.
_ENDED_BY_START = {
    "li": ("li",),
    "body": ("head",),
    **dict.fromkeys(("dd", "dt"), ("dd", "dt")),
    **dict.fromkeys(("rt", "rp"), ("rt", "rp")),
    **dict.fromkeys(("option", "optgroup"), ("option",)),
    **dict.fromkeys(_CELLS, _CELLS),
    **dict.fromkeys(_ROWS, ("tr", *_CELLS)),
}
_CONTAINERS = ("ul", "ol", "menu", "dl", "table", "ruby", "select")
_INSIDE_PARAGRAPH = ("button", "option", "optgroup", "select", "textarea", "title")


class Attribute(NamedTuple):
    """An attribute's value, and the offsets of that value with its quotation marks."""

    value: str
    start: int
    end: int


@dataclass(eq=False, slots=True)
class Node:
    """An element, a run of text, or other markup such as a comment or a stray end tag."""

    name: str
    """An element's name in lower case. It is '#text' for text, and '#other' for other markup."""
    start: int
    content_start: int
    content_end: int
    """The offset of its end tag. It equals `end` if there is no end tag."""
    end: int
    text: str = ""
    """The characters of a run of text, with their references decoded."""
    attributes: dict[str, Attribute] = field(default_factory=dict)
    children: list["Node"] = field(default_factory=list)
    has_blocks: bool = False
    """True if it is a block-level element, or has one inside it."""

    def get(self, attribute: str) -> str:
        """Return the value of an attribute, or '' if the element lacks it."""
        return self.attributes[attribute].value if attribute in self.attributes else ""

    def descendants(self) -> Iterator["Node"]:
        """Yield all the nodes inside this one, in order."""
        waiting = self.children[::-1]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += node.children[::-1]

    def all_text(self) -> str:
        """Return the text of all the nodes inside this one."""
        return "".join(node.text for node in self.descendants())


def parse_html(text: str, name: str, start: int = 0, end: int | None = None) -> Node:
    """Return a root that holds the nodes between two offsets. Errors call the file `name`."""
    end = len(text) if end is None else end
    open_nodes = [Node("#root", start, start, end, end)]
    position = start
    while position < end:
        match = _MARKUP.search(text, position, end)
        if position < (text_end := match.start() if match else end):
            _add_leaf(open_nodes, position, text_end, html.unescape(text[position:text_end]))
        if not match:
            break
        position, tag = match.end(), (match["name"] or "").lower()
        if not tag:
            _add_leaf(open_nodes, *match.span(), match["cdata"])
        elif match["slash"]:
            _end_element(open_nodes, tag, match)
        else:
            position = _start_element(open_nodes, tag, match)
        if len(open_nodes) > _MAX_DEPTH:
            line = text.count("\n", 0, position) + 1
            raise ShiftalignError(f"{name}, line {line}: tags may nest {_MAX_DEPTH} deep at most")
    _close(open_nodes, 1, end, end)
    return open_nodes[0]


def _add_leaf(open_nodes: list[Node], start: int, end: int, text: str | None) -> None:
    """Add a run of text to the innermost open element, or other markup if `text` is None."""
    name = "#other" if text is None else "#text"
    open_nodes[-1].children.append(Node(name, start, end, end, end, text or ""))


def _start_element(open_nodes: list[Node], tag: str, match: re.Match[str]) -> int:
    """Open the element of a start tag, and return the offset at which parsing goes on."""
    ended = _ENDED_BY_START.get(tag, ())
    if tag in BLOCK_TAGS and tag not in _INSIDE_PARAGRAPH:
        ended = (*ended, "p")
    for depth in range(len(open_nodes) - 1, 0, -1) if ended else ():
        if open_nodes[depth].name in _CONTAINERS:
            break
        if open_nodes[depth].name in ended:
            _close(open_nodes, depth, match.start(), match.start())
    text, end = match.string, match.end()
    node = Node(tag, match.start(), end, end, end, has_blocks=tag in BLOCK_TAGS)
    for assignment in _ATTRIBUTE.finditer(text, match.end("name"), end):
        spelled = assignment[2] or ""
        value = html.unescape(spelled[1:-1] if spelled.startswith(("'", '"')) else spelled)
        attribute = Attribute(value, assignment.end() - len(spelled), assignment.end())
        node.attributes.setdefault(assignment[1].lower(), attribute)
    open_nodes[-1].children.append(node)
    open_nodes.append(node)
    is_too_deep = len(open_nodes) > _MAX_INLINE_DEPTH and tag in STYLES
    if tag in VOID or match[0].endswith("/>") or is_too_deep:
        _close(open_nodes, len(open_nodes) - 1, end, end)
    elif tag in _RAW_TEXT_TAGS:
        end_tag = re.compile(f"</{tag}", re.IGNORECASE).search(text, end, match.endpos)
        content_end = end_tag.start() if end_tag else match.endpos
        _add_leaf(open_nodes, end, content_end, html.unescape(text[end:content_end]))
        return content_end
    return end


def _end_element(open_nodes: list[Node], tag: str, match: re.Match[str]) -> None:
    """Close the element that an end tag belongs to, or keep the tag as other markup."""
    for depth in range(len(open_nodes) - 1, 0, -1):
        if open_nodes[depth].name == tag:
            return _close(open_nodes, depth, *match.span())
        if open_nodes[depth].name in BLOCK_TAGS and tag not in BLOCK_TAGS:
            break
    _add_leaf(open_nodes, *match.span(), None)
    open_nodes[-1].children[-1].has_blocks = tag in BLOCK_TAGS
    return None


def _close(open_nodes: list[Node], depth: int, tag_start: int, tag_end: int) -> None:
    """Close the open element at a depth with this end tag, and those inside it without one."""
    while len(open_nodes) > depth:
        node = open_nodes.pop()
        node.content_end = tag_start
        node.end = tag_end if len(open_nodes) == depth else tag_start
        if node.name not in _OPAQUE_TAGS:
            node.has_blocks = node.has_blocks or any(child.has_blocks for child in node.children)
