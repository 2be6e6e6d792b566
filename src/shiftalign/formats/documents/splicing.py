"""Replace stretches of a text file, such as HTML or Markdown, and keep every other character."""

import re
from bisect import bisect_left
from collections.abc import Callable, Mapping
from typing import NamedTuple

from shiftalign.formats.documents.blocks import Block, BlockTranslation, Kind
from shiftalign.formats.files import BYTE_ORDER_MARK, decode_document
from shiftalign.formats.records import InputFile
from shiftalign.segments.segment import Code, Segment

_DECLARATION = re.compile(
    r"""(?:<meta\s[^<>]*?charset|<\?xml\s[^<>]*?encoding)\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE
)
_N_DECLARING_CHARACTERS = 10_000  # A judgement of how far down a page declares its encoding.


class Edit(NamedTuple):
    """New text for the stretch of a file between two offsets, which may be the same."""

    start: int
    end: int
    text: str


Writer = Callable[[BlockTranslation], None]
"""A function that makes the edits for one block's translation."""


class SplicedText:
    """The text of a file, with its blocks and the edits that are to be made to it.

    Args:
        data: The file's bytes.
        file: The file, with the encoding that it is to be read in.
        place_prefix: What comes before the line in each block's place, such as a member's name.
    """

    def __init__(self, data: bytes, file: InputFile, place_prefix: str = "") -> None:
        self.text = decode_document(data, file.path, file.encoding, file.encoding_form)
        """The text, with LF for each line ending. All offsets count its characters."""
        self.blocks: list[Block] = []
        self.warnings: list[str] = []
        self.code_spans: dict[Code, tuple[int, int]] = {}
        """The start and the end of each code that is written back as the file spells it."""
        self._data, self._place_prefix = data, place_prefix
        self._original = data.decode(file.encoding)
        self._line_feeds = [match.start() for match in re.finditer("\n", self.text)]
        self._writers: dict[Block, Writer] = {}
        self._edits: list[Edit] = []

    def add_block(
        self, segment: Segment, kind: Kind, start: int, write: Writer, label: str = ""
    ) -> None:
        """Add the block that starts at an offset, unless it has no text."""
        if segment.text.strip():
            line = bisect_left(self._line_feeds, start) + 1
            self.blocks.append(Block(segment, kind, f"{self._place_prefix}line {line}", label))
            self._writers[self.blocks[-1]] = write

    def replace(self, start: int, end: int, text: str, *, is_outermost: bool = False) -> None:
        """Note an edit. It takes the place of earlier edits that lie inside its stretch.

        Its text follows earlier insertions at its start, unless it is outermost.
        """
        first = bisect_left(self._edits, start, key=lambda edit: edit.start)
        while not is_outermost and first < len(self._edits) and self._edits[first].end == start:
            first += 1
        last = max(first, bisect_left(self._edits, end, key=lambda edit: edit.start))
        self._edits[first:last] = [Edit(start, end, text)]

    def spell(self, code: Code) -> str:
        """Return a code as the file spells it, with any edits inside it, as to its alt text."""
        if code not in self.code_spans:
            return code.markup
        start, end = self.code_spans[code]
        first = bisect_left(self._edits, start + 1, key=lambda edit: edit.start)
        last = bisect_left(self._edits, end, key=lambda edit: edit.start)
        texts = []
        for edit in self._edits[first:last]:
            texts += [self.text[start : edit.start], edit.text]
            start = edit.end
        return "".join([*texts, self.text[start:end]])

    def translate_blocks(self, translations: Mapping[Block, BlockTranslation]) -> bool:
        """Note the edits for this file's blocks, and return True if there are any."""
        # A description lies inside a code of another block, so it is edited first.
        for block in sorted(self.blocks, key=lambda block: block.kind is not Kind.DESCRIPTION):
            if block in translations:
                self._writers[block](translations[block])
        return bool(self._edits)

    def declare_utf8(self) -> bool:
        """Make an edited file's declarations say UTF-8, and return True if it has any."""
        declarations = encoding_declarations(self.text)
        for match in declarations:
            if self._edits and match[1].lower() != "utf-8":
                self.replace(*match.span(1), "utf-8")
        return bool(declarations)

    def to_bytes(self) -> bytes:
        """Return the edited file in UTF-8, with its own line endings, or else its old bytes."""
        if not self._edits:
            return self._data
        body = self._original.lstrip(BYTE_ORDER_MARK)
        crlf_offsets = [
            match.start() - n_before for n_before, match in enumerate(re.finditer("\r\n", body))
        ]
        ending = match[0] if (match := re.search("\r\n|\n|\r", body)) else "\n"
        texts, copied = [self._original[: len(self._original) - len(body)]], 0
        for start, end, text in self._edits:
            texts.append(body[copied : start + bisect_left(crlf_offsets, start)])
            texts.append(text.replace("\n", ending))
            copied = end + bisect_left(crlf_offsets, end)
        return "".join([*texts, body[copied:]]).encode()


def encoding_declarations(text: str) -> list[re.Match[str]]:
    """Find where HTML or XML names its encoding. The name is each match's first group."""
    return list(_DECLARATION.finditer(text, 0, _N_DECLARING_CHARACTERS))
