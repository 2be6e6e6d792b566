"""The blocks of text that a formatted document gives, and the translations that it takes back."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from itertools import pairwise
from typing import Protocol

from shiftalign.formats.documents.inline import FIXED_TAG, cut_segment
from shiftalign.segments.segment import Role, Segment
from shiftalign.segments.tags import VERBATIM
from shiftalign.text.passages import Passage
from shiftalign.text.sentences import is_broken_sentence, join_texts


class Kind(Enum):
    """What a block is in its document. The value is the word that messages use."""

    PARAGRAPH = "paragraph"
    HEADING = "heading"
    LIST_ITEM = "list item"
    CELL = "cell"
    CODE = "line of code"
    CONTENTS = "entry of the contents"
    NOTE = "note"
    TEXT_BOX = "text box"
    TITLE = "title"
    """The title that a browser shows above a page."""
    PAGE_MARGIN = "header or footer"
    DESCRIPTION = "description"
    """A picture's alternative text, or a tooltip."""
    METADATA = "metadata"
    """Text about the document, such as front matter or the labels of a book's navigation."""


UNSEEN_KINDS = frozenset({Kind.PAGE_MARGIN, Kind.DESCRIPTION, Kind.METADATA})
"""These blocks are no part of the running text, so `pair` leaves them out."""


@dataclass(frozen=True, eq=False)
class Block:
    """A paragraph, heading, list item, cell or other piece of text. It equals only itself."""

    segment: Segment
    """Its text with its inline codes. The segment's `text` is all that a reader sees, with white
    space collapsed. A space comes before each code that stands for a line break or a tab. It starts
    or ends with a space only beside a lone code, such as a picture."""
    kind: Kind
    place: str
    """Where it is in its file, such as 'line 12', 'paragraph 7' or 'one.xhtml, line 3'."""
    label: str = ""
    """The number that automatic numbering shows before it, such as '3.1'. It is not in the text."""

    def line_spans(self) -> list[tuple[int, int]]:
        """Return the start and the end, in the block's text, of each part between line breaks.

        A break after which the sentence clearly goes on does not count.
        """
        text = self.segment.text
        breaks = {
            offset
            for code, offset in self.segment.code_offsets().items()
            if code.role is Role.BREAK and code.tag_name == "br" and 0 < offset < len(text)
        }
        edges = [0, *sorted(breaks), len(text)]
        starts = [
            edge
            for before, edge, after in zip(edges, edges[1:], edges[2:], strict=False)
            if not is_broken_sentence(text[before:edge].rstrip(), text[edge:after])
        ]
        return list(pairwise([0, *starts, len(text)]))

    def lines(self) -> list[Segment]:
        """Return the parts of the block between line breaks, each with its own codes."""
        return cut_segment(self.segment, [start for start, _ in self.line_spans()[1:]])


@dataclass
class BlockTranslation:
    """What is to be written in the place of one block."""

    paragraphs: list[Segment] = field(default_factory=list)
    """The new text with the block's own codes. If there is none, the block's text stays."""
    before: list[str] = field(default_factory=list)
    """Plain paragraphs to add before the block."""
    after: list[str] = field(default_factory=list)
    """Plain paragraphs to add after the block."""
    is_same: bool = False
    """True if the translation is the block's own text, which then only takes the new direction."""
    comments: list[str] = field(default_factory=list)
    """Remarks to show beside the block, if the format has comments."""

    @property
    def text(self) -> str:
        """Return the new text as one paragraph, without its codes."""
        return join_texts(paragraph.text for paragraph in self.paragraphs)


class Document(Protocol):
    """A formatted document that has been read, and can be written back in another language."""

    blocks: list[Block]
    """The blocks that have text, in reading order. Word's notes and page margins come last."""
    warnings: list[str]
    """Messages about text that is in the file but could not be read."""

    def check_whole(self) -> None:
        """Raise an error if a part that was not read, such as a picture, is damaged."""

    def write(self, translations: Mapping[Block, BlockTranslation], language: str | None) -> bytes:
        """Return the file with these blocks replaced, and all else as it was. Call it only once.

        Args:
            translations: The new text of each block that changes.
            language: The new text's language code, if it is known.
        """


def passages_of(blocks: Iterable[Block]) -> Iterator[Passage]:
    """Yield the running text of a document's blocks, with a passage for each of their `lines`."""
    for block in blocks:
        if block.kind not in UNSEEN_KINDS:
            first, *others = (passage_of(line, block) for line in block.lines())
            yield from (first._replace(label=block.label), *others)


def unseen_passages_of(blocks: Iterable[Block]) -> Iterator[Passage]:
    """Yield the lines that `passages_of` leaves out, such as those of headers and of alt text."""
    for block in blocks:
        if block.kind in UNSEEN_KINDS:
            yield from (passage_of(line, block) for line in block.lines())


def passage_of(line: Segment, block: Block) -> Passage:
    """Return one of a block's `lines` as a passage, whose offsets count the line's `text`."""
    offsets, codes = line.code_offsets(), line.codes_by_position()
    code_spans = [
        (offsets[codes[start]], offsets[codes[end]])
        for start, end in line.pair_positions().items()
        if codes[start].tag_name in VERBATIM or codes[start].tag_name == FIXED_TAG
    ]
    if block.kind is Kind.CODE:
        code_spans = [(0, len(line.text))]
    segment = line if codes else None
    return Passage(line.text, block.place, code_spans=tuple(sorted(code_spans)), segment=segment)


def with_typed_labels(passages: Iterable[Passage], other: Iterable[Passage]) -> list[Passage]:
    """Put automatic numbers into the text of passages, if the other document has them typed.

    The two sides of a pair then have the same numbers.
    """
    typed = {_plain_label(word) for passage in other for word in passage.text.split(maxsplit=1)[:1]}
    labelled = []
    for passage in passages:
        prefix = f"{passage.label} " if _plain_label(passage.label) in typed else ""
        spans = tuple((start + len(prefix), end + len(prefix)) for start, end in passage.code_spans)
        segment = passage.segment and Segment([prefix, *passage.segment.parts()])
        labelled.append(
            passage._replace(text=prefix + passage.text, code_spans=spans, segment=segment)
        )
    return labelled


def _plain_label(label: str) -> str:
    """Return a paragraph's number without the full stop that may or may not follow '3.1'."""
    return label.removesuffix(".") if re.search(r"\d\.\d", label) else label
