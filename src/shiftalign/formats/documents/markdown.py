"""Read Markdown as blocks, and write it back with their translations."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from shiftalign.errors import ShiftalignError
from shiftalign.formats.documents.blocks import Block, BlockTranslation, Kind
from shiftalign.formats.documents.html_blocks import HtmlBlocks
from shiftalign.formats.documents.html_tree import parse_html
from shiftalign.formats.documents.inline import tidy_segment
from shiftalign.formats.documents.markdown_inline import InlineReader
from shiftalign.formats.documents.markdown_parser import MAX_NESTING, markdown_parser
from shiftalign.formats.documents.markdown_spelling import escape_markdown, spell_markdown
from shiftalign.formats.documents.splicing import SplicedText
from shiftalign.formats.records import InputFile
from shiftalign.formats.xml import quoted
from shiftalign.segments.segment import Code, Segment

if TYPE_CHECKING:
    from markdown_it.token import Token

_FRONT_MATTER = re.compile(
    r"\A(---|\+\+\+) *\n(?:(?:#.*)?\n)*+[\w-]+ *[:=](?s:.*?)\n(?:\1|\.\.\.) *$", re.MULTILINE
)
# This matches a value that takes one line, in YAML or TOML.
_FRONT_MATTER_FIELD = re.compile(
    r"""^(\w+) *[:=] *("(?:[^"\\\n]|\\.)*"|'(?:[^'\n]|'')*'|[^\s"'|>\[{&*!#][^\n#]*?)"""
    r"(?: +#.*| *)$(?!\n +\S)",
    re.MULTILINE,
)
_TRANSLATED_FIELDS = ("title", "subtitle", "description", "summary", "excerpt", "sidebar_label")
_LINK_TO_ANCHOR = re.compile(r"""(?:\]\(|\]: *|href=["'])<?#([^\s)>"']+)""")
_EXPLICIT_ANCHOR = re.compile(r"""(?:\b(?:id|name)=["']|\{#)([^\s"'}]+)""")
_KIND_OF_TOKEN = {
    "heading_open": Kind.HEADING,
    "th_open": Kind.CELL,
    "td_open": Kind.CELL,
    "list_item_open": Kind.LIST_ITEM,
    "footnote_reference_open": Kind.NOTE,
}


class _Region(NamedTuple):
    """Where the text of a paragraph, a heading or a cell lies in the file."""

    start: int
    end: int
    opening: "Token"
    """The token that opens it."""
    indent: str
    """What a further line of it would start with, such as '> '."""
    anchor: str
    """The id that links use for it, if it is a heading that any link of the file leads to."""


class MarkdownDocument:
    """A file of CommonMark with GitHub's tables and notes. See `Document` for its attributes."""

    def __init__(self, data: bytes, file: InputFile) -> None:
        self._source, self._name = SplicedText(data, file), file.name
        self.blocks, self.warnings = self._source.blocks, self._source.warnings
        text = self._source.text
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text)), len(text) + 1]
        self._linked_anchors = set(map(unquote, _LINK_TO_ANCHOR.findall(text)))
        self._linked_anchors -= set(_EXPLICIT_ANCHOR.findall(text))
        self._anchor_counts: Counter[str] = Counter()
        self._language_span: tuple[int, int] | None = None
        self._end_of_last_region = 0
        if front_matter := _FRONT_MATTER.match(text):
            self._add_front_matter(front_matter[0])
            text = "\n" * front_matter[0].count("\n") + text[front_matter.end() :]
        self._add_tokens(markdown_parser().parse(text.replace("\r", " ")))

    def check_whole(self) -> None:
        """Do nothing, since the whole file has been read."""

    def write(self, translations: Mapping[Block, BlockTranslation], language: str | None) -> bytes:
        """Return the file with these blocks replaced. Only front matter can name its language."""
        if self._source.translate_blocks(translations) and language and self._language_span:
            self._source.replace(*self._language_span, json.dumps(language))
        return self._source.to_bytes()

    def _add_front_matter(self, front_matter: str) -> None:
        """Add the title and the description that the front matter gives as blocks."""
        for field in _FRONT_MATTER_FIELD.finditer(front_matter):
            key, value = field.groups()
            if key in ("lang", "language"):
                self._language_span = field.span(2)
            elif key in _TRANSLATED_FIELDS:
                if value.startswith('"'):
                    with suppress(ValueError):
                        value = json.loads(value)
                elif value.startswith("'"):
                    value = value[1:-1].replace("''", "'")
                write = partial(self._write_field, *field.span(2))
                self._source.add_block(tidy_segment([value]), Kind.METADATA, field.start(), write)

    def _add_tokens(self, tokens: Sequence["Token"]) -> None:
        """Add the blocks of all the file's tokens."""
        open_tokens: list[Token] = []
        for token in tokens:
            if token.type == "list_item_open" and token.info:  # Only a list's first number counts.
                numbers = open_tokens[-1].meta.setdefault("numbers", count(int(token.info)))
                token.meta["label"] = f"{next(numbers)}."
            if token.nesting > 0:
                open_tokens.append(token)
            elif token.nesting < 0:
                open_tokens.pop()
            if len(open_tokens) >= MAX_NESTING:  # The parser leaves out what lies deeper.
                raise ShiftalignError(f"{self._name}: blocks may nest {MAX_NESTING} deep at most")
            if not token.map or not token.content:
                continue
            if token.type == "inline":
                self._add_inline(token, open_tokens, token.map[0])
            elif token.type == "html_block":
                self._add_html(token.content, token.map[0])
            else:
                self._add_code(token, token.map[0] + (token.type == "fence"))

    def _line_spans(self, content: str, first_line: int) -> list[tuple[int, int]]:
        """Return where each line of a token's content lies in the file, without its white space.

        The content lacks the marks of lists and quotations, so each line ends its line in the file.
        """
        spans = []
        for number, line in enumerate(content.removesuffix("\n").split("\n"), first_line):
            line_start, line_end = self._line_starts[number], self._line_starts[number + 1] - 1
            end = line_start + len(self._source.text[line_start:line_end].rstrip())
            spans.append((end - len(line.strip()), end))
        return spans

    def _offsets(self, content: str, opening: "Token", line: int) -> list[int]:
        """Return the offset in the file of each character of an inline token's content."""
        text, line_start = self._source.text, self._line_starts[line]
        if opening.markup.startswith("#"):
            start = text.find(content, text.index(opening.markup, line_start) + len(opening.markup))
            return list(range(start, start + len(content)))
        if opening.tag in ("th", "td"):
            spelled = content.replace("|", "\\|")
            start = text.find(spelled, max(line_start, self._end_of_last_region))
            return [start + match.end() - 1 for match in re.finditer(r"\\\||.", spelled)]
        offsets: list[int] = []
        spans = self._line_spans(content, line)
        for content_line, (start, _) in zip(content.split("\n"), spans, strict=True):
            start -= len(content_line) - len(content_line.lstrip())
            offsets += range(start, start + len(content_line) + 1)
        return offsets[:-1]

    def _add_inline(self, token: "Token", open_tokens: Sequence["Token"], line: int) -> None:
        """Add the block of a paragraph, a heading or a cell, and then its descriptions."""
        opening = open_tokens[-1]
        offsets = self._offsets(token.content, opening, line)
        start, end = offsets[0], offsets[-1] + 1
        self._end_of_last_region = end
        marks = self._source.text[self._line_starts[line] : start]
        items = [outer for outer in open_tokens if outer.type == "list_item_open"]
        label = items[-1].meta.pop("label", "") if items else ""
        marks = re.sub(r"\[\^[^\]]*\]:\s*", "    ", re.sub(r"#+\s*$", "", marks))
        indent = re.sub(r"[^>\t]", " ", marks)
        n_blocks = len(self.blocks)
        segment = tidy_segment(
            InlineReader(self._source, offsets, indent).parts(token.children or [])
        )
        descriptions = self.blocks[n_blocks:]
        del self.blocks[n_blocks:]
        kinds = [
            _KIND_OF_TOKEN[outer.type] for outer in open_tokens if outer.type in _KIND_OF_TOKEN
        ]
        kind = Kind.NOTE if Kind.NOTE in kinds else kinds[-1] if kinds else Kind.PARAGRAPH
        anchor = self._linked_anchor(segment) if kind is Kind.HEADING else ""
        write = partial(self._write_region, _Region(start, end, opening, indent, anchor))
        self._source.add_block(segment, kind, start, write, label)
        self.blocks += descriptions

    def _linked_anchor(self, heading: Segment) -> str:
        """Return the id that GitHub gives the next heading, if a link leads to it, or else ''."""
        anchor = _anchor_of(heading.text)
        n_earlier = self._anchor_counts[anchor]
        self._anchor_counts[anchor] += 1
        anchor += f"-{n_earlier}" if n_earlier else ""
        return anchor if anchor in self._linked_anchors else ""

    def _add_html(self, content: str, first_line: int) -> None:
        """Add the blocks of a stretch of raw HTML."""
        spans = self._line_spans(content, first_line)
        root = parse_html(self._source.text, self._name, spans[0][0], spans[-1][1])
        for node in root.descendants():
            if node.text and "\n" in node.text:  # The marks of a quotation around it are no text.
                node.text = re.sub(r"\n[ >]*>", "\n", node.text)
        HtmlBlocks(self._source).add_blocks(root)

    def _add_code(self, token: "Token", first_line: int) -> None:
        """Add each line of a block of code as a block, so that its indentation is kept."""
        for start, end in self._line_spans(token.content, first_line):
            write = partial(self._write_code_line, start, end)
            segment = tidy_segment([self._source.text[start:end]])
            self._source.add_block(segment, Kind.CODE, start, write)

    def _write_region(self, region: _Region, new: BlockTranslation) -> None:
        """Replace a block's text, and add any further paragraphs before and after it."""
        start, end, opening = region.start, region.end, region.opening
        is_cell = opening.tag in ("th", "td")
        separator = "<br>" if is_cell else f"\n{region.indent.rstrip()}\n{region.indent}"

        def replace(start: int, end: int, text: str) -> None:
            """Note an edit, in which a bar does not end a cell."""
            self._source.replace(start, end, text.replace("|", "\\|") if is_cell else text)

        if new.paragraphs:
            replace(start, end, self._spell_paragraphs(region, new, separator))
        if opening.type == "heading_open" and opening.map:
            end = self._line_starts[opening.map[1]] - 1
        if opening.markup.startswith("#"):
            start = self._source.text.rindex(opening.markup, 0, start)
        for text in new.before:
            replace(start, start, escape_markdown(text, starts_line=not is_cell) + separator)
        for text in new.after:
            replace(end, end, separator + escape_markdown(text, starts_line=not is_cell))

    def _spell_paragraphs(self, region: _Region, new: BlockTranslation, separator: str) -> str:
        """Return a block's new text. A heading keeps the id that the file's links use for it."""
        is_hash_heading = region.opening.markup.startswith("#")
        is_cell = region.opening.tag in ("th", "td")
        starts_line = not is_hash_heading and not is_cell

        def spell_code(code: Code) -> str:
            """Return a code's markup. In a cell its bars are escaped later, with all the others."""
            markup = self._source.spell(code)
            return markup.replace("\\|", "|") if is_cell else markup

        text = separator.join(
            spell_markdown(segment, spell_code, starts_line) for segment in new.paragraphs
        )
        if is_hash_heading:  # Hashes at its end would close it.
            text = re.sub(r"(?<!\S)#+$", r"\\\g<0>", text)
        if region.anchor and _anchor_of(new.text) != region.anchor:
            text = f"<a id={quoted(region.anchor)}></a>{text}"
        return text

    def _write_code_line(self, start: int, end: int, new: BlockTranslation) -> None:
        """Replace a line of code. One that looks like a fence is indented, so that it is none."""
        if new.paragraphs:
            indent = "    " if new.text.startswith(("```", "~~~")) else ""
            self._source.replace(start, end, indent + new.text)

    def _write_field(self, start: int, end: int, new: BlockTranslation) -> None:
        """Replace a value of the front matter. A JSON string is valid in both YAML and TOML."""
        if new.paragraphs:
            self._source.replace(start, end, json.dumps(new.text, ensure_ascii=False))


def _anchor_of(heading: str) -> str:
    """Return the id that GitHub makes from the text of a heading."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
