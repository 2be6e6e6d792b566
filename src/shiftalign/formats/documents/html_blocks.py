"""Find the blocks of text that a browser shows, in a web page, a book or Markdown's raw HTML."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from html import unescape
from itertools import groupby

from shiftalign.formats.documents.blocks import BlockTranslation, Kind
from shiftalign.formats.documents.html_tree import Attribute, Node
from shiftalign.formats.documents.inline import (
    FIXED_TAG,
    NOTE_TAG,
    break_code,
    code_pair,
    parts_to_write,
    tidy_segment,
)
from shiftalign.formats.documents.splicing import SplicedText
from shiftalign.formats.xml import escaped, quoted
from shiftalign.segments.segment import Code, Role, Segment
from shiftalign.segments.tags import PICTURES

_INVISIBLE_TAGS = frozenset(
    {"script", "style", "template", "noscript", "svg", "iframe", "rt", "rp", "annotation"}
)
_HIDING_STYLE = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_RUBY_TAGS = ("ruby", "rb")
_LINE_PART = re.compile(r"[^\n]+|\n")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_KIND_OF_TAG = {
    **dict.fromkeys(_HEADINGS, Kind.HEADING),
    **dict.fromkeys(("li", "dt", "dd", "option"), Kind.LIST_ITEM),
    **dict.fromkeys(("td", "th"), Kind.CELL),
    "pre": Kind.CODE,
    "title": Kind.TITLE,
}
_NOTE_ROLE = re.compile(r"\b(?:foot|end|rear)notes?\b")
_NOTE_LINK = re.compile(r"#_?(?:footnote|endnote|note|fn|ftn|edn|cite_note|cite_ref)")
_NOTE_MARK = re.compile(r"[\[(]?(?:\d{1,4}|[a-z]|[ivx]{2,4}|[*†‡§¶↩↑^]{1,3}\ufe0e?)[\])]?")
_DESCRIBING_ATTRIBUTES = ("alt", "title", "placeholder", "aria-label")
_DESCRIBING_META = ("description", "og:title", "og:description")


class HtmlBlocks:
    """Adds the blocks of parsed HTML to its text, each with the function that rewrites it.

    Args:
        source: The text that was parsed.
    """

    def __init__(self, source: SplicedText) -> None:
        self._source = source

    def add_blocks(self, element: Node, kind: Kind = Kind.PARAGRAPH, label: str = "") -> None:
        """Add the blocks inside an element, which are of this kind unless they say otherwise."""
        if is_hidden(element):
            return
        if _NOTE_ROLE.search(" ".join(map(element.get, ("epub:type", "role", "class")))):
            kind = Kind.NOTE
        elif kind not in (Kind.NOTE, Kind.METADATA):
            kind = _KIND_OF_TAG.get(element.name, kind)
        self.add_descriptions(element)
        number = int(start) if re.fullmatch("[0-9]{1,9}", start := element.get("start")) else 1
        for has_blocks, group in groupby(element.children, lambda child: child.has_blocks):
            if not has_blocks:
                n_blocks = len(self._source.blocks)
                self._add_inline_nodes(list(group), element, kind, label)
                label = label if len(self._source.blocks) == n_blocks else ""
                continue
            for child in group:
                if element.name == "ol" and child.name == "li":
                    label, number = f"{number}.", number + 1
                self.add_blocks(child, kind, label)
                label = ""

    def add_descriptions(self, element: Node) -> None:
        """Add a block for each attribute of an element that people read, such as its alt text."""
        names = list(_DESCRIBING_ATTRIBUTES)
        if element.name == "input" and element.get("type") in ("submit", "button", "reset"):
            names.append("value")
        if (element.get("name") or element.get("property")) in _DESCRIBING_META:
            names.append("content")
        for attribute in filter(None, map(element.attributes.get, names)):
            write = partial(self._write_attribute, attribute)
            segment = tidy_segment([attribute.value])
            self._source.add_block(segment, Kind.DESCRIPTION, attribute.start, write)

    def _add_inline_nodes(
        self, nodes: Sequence[Node], parent: Node, kind: Kind, label: str
    ) -> None:
        """Add the block that adjacent inline nodes form, and then their descriptions."""
        if kind is Kind.CODE:
            self._add_code_lines(nodes)
            return
        start, end = nodes[0].start, nodes[-1].end
        spelled = self._source.text[start:end]
        start += len(spelled) - len(spelled.lstrip(" \t\n"))
        end -= len(spelled) - len(spelled.rstrip(" \t\n"))
        segment = tidy_segment(part for node in nodes for part in self.inline_parts(node))
        write = partial(self._write_block, start, end, parent)
        self._source.add_block(segment, kind, start, write, label)
        self._add_inner_descriptions(nodes)

    def _add_inner_descriptions(self, nodes: Sequence[Node]) -> None:
        """Add the descriptions of inline nodes and of all that a browser shows inside them."""
        for node in nodes:
            if not is_hidden(node) and node.name not in ("math", *_RUBY_TAGS):
                self.add_descriptions(node)
                self._add_inner_descriptions(node.children)

    def _add_code_lines(self, nodes: Sequence[Node]) -> None:
        """Add each line of preformatted text as a block, so that its indentation is kept."""
        text = self._source.text
        leaves = [leaf for node in nodes for leaf in (node, *node.descendants())]
        lines: list[list[tuple[int, int]]] = [[]]  # Each line has the spans of its runs of text.
        for leaf in leaves:
            if leaf.name == "br":
                lines.append([])
            for match in _LINE_PART.finditer(text, leaf.start, leaf.end) if leaf.text else ():
                if match[0] == "\n":
                    lines.append([])
                elif lines[-1] or match[0].strip():
                    indent = 0 if lines[-1] else len(match[0]) - len(match[0].lstrip())
                    lines[-1].append((match.start() + indent, match.end()))
        for spans in filter(None, lines):
            segment = tidy_segment(unescape(text[start:end]) for start, end in spans)
            write = partial(self._write_code_line, spans)
            self._source.add_block(segment, Kind.CODE, spans[0][0], write)

    def inline_parts(self, node: Node) -> Iterator[str | Code]:
        """Yield the text and the codes of an inline node."""
        if node.name == "#text":
            yield node.text
        elif node.name in ("rt", "rp"):
            return  # A reading belongs to its own word, and has no place in a translation.
        elif node.name == "math":
            start, end = code_pair(self._source.text[node.start : node.end], "", FIXED_TAG)
            yield start
            yield from _formula_texts(node)
            yield end
        elif mark := _note_mark(node):
            yield self._lone_code(node, Role.POINT, NOTE_TAG, mark)
        elif node.name == "br":
            yield break_code(self._source.text[node.start : node.end])
        elif node.name in PICTURES:
            yield self._lone_code(node, Role.PICTURE, node.name)
        elif is_hidden(node) or not node.children:
            yield self._lone_code(node, Role.POINT, node.name.lstrip("#"))
        else:
            inner = [part for child in node.children for part in self.inline_parts(child)]
            if node.name in _RUBY_TAGS:
                yield from inner
                return
            text = self._source.text
            start_tag = text[node.start : node.content_start]
            start, end = code_pair(start_tag, text[node.content_end : node.end], node.name)
            self._source.code_spans[start] = node.start, node.content_start
            yield from (start, *inner, end)

    def _lone_code(self, node: Node, role: Role, tag_name: str, key: str = "") -> Code:
        """Return one code that stands for a node and all that is inside it."""
        code = Code(self._source.text[node.start : node.end], role, key=key, tag_name=tag_name)
        self._source.code_spans[code] = node.start, node.end
        return code

    def _spell(self, segment: Segment) -> str:
        """Return a segment as HTML."""
        return "".join(
            escaped(part) if isinstance(part, str) else self._source.spell(part)
            for part in parts_to_write(segment)
        )

    def _write_block(self, start: int, end: int, parent: Node, new: BlockTranslation) -> None:
        """Replace a block's text, and add any further paragraphs before and after it."""
        if new.paragraphs:
            separator = "<br/>"
            if parent.name == "p":
                style = [name for name in ("class", "style") if name in parent.attributes]
                attributes = "".join(f" {name}={quoted(parent.get(name))}" for name in style)
                separator = f"</p>\n<p{attributes}>"
            self._source.replace(start, end, separator.join(map(self._spell, new.paragraphs)))
        before, after = "{}<br/>", "<br/>{}"
        if parent.name in ("p", *_HEADINGS) and parent.content_end < parent.end:
            start, end, before, after = parent.start, parent.end, "<p>{}</p>\n", "\n<p>{}</p>"
        for text in new.before:
            self._source.replace(start, start, before.format(escaped(text)))
        for text in new.after:
            self._source.replace(end, end, after.format(escaped(text)))

    def _write_code_line(self, spans: Sequence[tuple[int, int]], new: BlockTranslation) -> None:
        """Put a line's new text in its first run of text, and leave all its tags in place."""
        if new.paragraphs:
            self._source.replace(*spans[0], escaped(new.text))
            for start, end in spans[1:]:
                self._source.replace(start, end, "")

    def _write_attribute(self, attribute: Attribute, new: BlockTranslation) -> None:
        """Replace an attribute's value."""
        if new.paragraphs:
            self._source.replace(attribute.start, attribute.end, quoted(new.text))


def is_hidden(element: Node) -> bool:
    """Return True if a browser does not show an element's text."""
    is_marked = "hidden" in element.attributes or bool(_HIDING_STYLE.search(element.get("style")))
    return is_marked or element.name in _INVISIBLE_TAGS


def _note_mark(element: Node) -> str:
    """Return the mark, such as '[1]', of a link to or from a note, or '' for any other element."""
    links = [node for node in (element, *element.children) if node.name == "a"]
    if element.name not in ("a", "sup") or len(links) != 1:
        return ""
    link, mark = links[0], element.all_text().strip()
    role = link.get("epub:type") + link.get("role")
    is_raised = any(node.name == "sup" for node in (element, *link.children))
    leads_to_note = _NOTE_LINK.search(link.get("href")) or (is_raised and "#" in link.get("href"))
    is_note = "noteref" in role or "backlink" in role or leads_to_note
    return mark if is_note and _NOTE_MARK.fullmatch(mark) else ""


def _formula_texts(element: Node) -> Iterator[str]:
    """Yield the characters that a MathML element shows."""
    for child in element.children:
        if not child.name.startswith("annotation"):
            yield child.text.strip()
            yield from _formula_texts(child)
