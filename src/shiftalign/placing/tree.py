"""Prepare a source with codes and its plain translation, as words and a tree of codes."""

import re
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from shiftalign.characters import LATIN_CLAUSE_ENDS
from shiftalign.errors import ShiftalignError
from shiftalign.placing.runs import Range
from shiftalign.placing.word_table import spaces_between
from shiftalign.placing.words import split_at_spans
from shiftalign.segments.codes import choose_stand_ins
from shiftalign.segments.scanner import SpanKind, find_protected
from shiftalign.segments.segment import MAX_CODES, CharOrCode, Code, Role, Segment
from shiftalign.text.words import MAX_CHARACTERS, Pair

MAX_DEPTH = 100
"""How deep tags may nest. It is a judgement that keeps well under Python's recursion limit."""
_CONTEXT_CHARACTERS = 40  # A judgement: no spacing rule needs to look further.
_UNSPACED_BOUNDARY = re.compile(rf"(?:[^\W_]|[{LATIN_CLAUSE_ENDS}])[^\W_]")


@dataclass(eq=False)
class CodeNode:
    """A node of the source's tree of codes is a pair of codes, or one code that stands alone."""

    opening: Code
    span: Range
    """The characters that it encloses, in the source's text without codes."""
    words: Range
    """The source words that it encloses. A placeholder is itself one word."""
    closing: Code | None = None
    children: list["CodeNode"] = field(default_factory=list)

    @property
    def has_words(self) -> bool:
        """Return True if it encloses any source word, or is a placeholder."""
        return self.words[0] < self.words[1]

    def descendants(self) -> list["CodeNode"]:
        """Return all the nodes below this one, in the source's order."""
        return [node for child in self.children for node in (child, *child.descendants())]


class Neighbour(NamedTuple):
    """A neighbour is what stands on one side of a code in the source."""

    space: str
    """The white space between the code and `item`."""
    item: CharOrCode
    """The nearest character or code that is not white space, or '' at an end of the text."""


class GapContext(NamedTuple):
    """This is the white space at a target gap, with a little of the text on either side.

    Each placeholder in that text is replaced by X's, so that spacing rules treat it as a word.
    """

    left: str
    space: str
    right: str


class CodedPair:
    """Splits a source with codes and its plain translation into words, and nests the codes.

    Neither side may hold an ICU plural. Each branch of a plural is a pair of its own.

    Raises:
        ShiftalignError: If a side is too long, or the codes are too many or too deeply nested.
    """

    def __init__(self, source: Segment, target: str, segmenter: str) -> None:
        self.segment, self.source, self.target = source, source.text, target
        if max(len(self.source), len(target)) > MAX_CHARACTERS:
            raise ShiftalignError(f"too long: the limit is {MAX_CHARACTERS:,} characters")
        offsets = source.code_offsets()
        if len(offsets) > MAX_CODES:
            raise ShiftalignError(f"a segment may have {MAX_CODES:,} tags at most")
        self.codes = list(offsets)
        code_at = source.codes_by_position()
        closing_of = {
            code_at[start]: code_at[end] for start, end in source.pair_positions().items()
        }
        spans = {code: (offsets[code], offsets[closing_of.get(code, code)]) for code in offsets}

        # Where only tags separate the source's words, as in a list, the translation's words run
        # together too.
        words_touch = any(_lacks_space_at(self.source, offset) for offset in offsets.values())
        target_cuts = _inner_capitals(target) if words_touch else []
        split = split_at_spans(self.source, list(spans.values()), target, segmenter, target_cuts)
        self.target_offsets = split.target_offsets
        self.target_spaces = spaces_between(target, self.target_offsets)
        """The white space at each gap of the target."""
        self._masked_target = _mask_placeholders(target)

        self.stand_ins = choose_stand_ins(source, self.source + target)
        """The name or number that the model is shown in place of each placeholder."""
        source_words, word_ranges = list(split.words.source), {}
        source_offsets = list(split.source_offsets)
        for code, offset in offsets.items():
            n_stand_ins = len(source_words) - len(split.source_offsets)
            word = bisect_left(split.source_offsets, (offset, 0)) + n_stand_ins
            word_ranges[code] = word, word
            if code.role is Role.WORD:
                word_ranges[code] = word, word + 1
                source_words.insert(word, self.stand_ins[code])
                source_offsets.insert(word, (offset, offset))
        self.source_spaces = spaces_between(self.source, tuple(source_offsets))
        """The white space at each gap of the source, where a placeholder counts as a word."""
        self.words = Pair(tuple(source_words), split.words.target)
        """The words of both sides. The source has a stand-in for each placeholder."""

        self.root = CodeNode(Code("", Role.OPEN), (0, len(self.source)), (0, len(source_words)))
        """The node that encloses the whole source. Its own code is never written."""
        _grow_tree(self.root, closing_of, spans, word_ranges)
        self.before = {code: _neighbour(source, index, -1) for index, code in code_at.items()}
        """What stands before each code in the source, which may be another code."""
        self.after = {code: _neighbour(source, index, 1) for index, code in code_at.items()}
        """What stands after each code in the source, which may be another code."""

    @property
    def placeholders(self) -> list[CodeNode]:
        """Return the nodes of the codes that stand for words, in the source's order."""
        return [node for node in self.root.descendants() if node.opening.role is Role.WORD]

    def find_counter(self) -> CodeNode | None:
        """Return the placeholder that most likely holds a plural's number, if there is any."""
        placeholders = self.placeholders
        numbers = [node for node in placeholders if self.stand_ins[node.opening].isdigit()]
        return next(iter(numbers or placeholders), None)

    def space_at(self, gap: int) -> Range:
        """Return the character offsets of the white space before target word number `gap`."""
        offsets = self.target_offsets
        start = offsets[gap - 1][1] if gap else 0
        end = offsets[gap][0] if gap < len(offsets) else len(self.target)
        return start, end

    def context_of(self, gap: int) -> GapContext:
        """Return the white space before target word number `gap`, and the text around it."""
        start, end = self.space_at(gap)
        text = self._masked_target
        left = text[max(0, start - _CONTEXT_CHARACTERS) : start]
        return GapContext(left, text[start:end], text[end : end + _CONTEXT_CHARACTERS])

    def text_before(self, code: Code) -> Neighbour:
        """Return the nearest character or placeholder before a source code, past any tags."""
        return _skip_tags(code, self.before)

    def text_after(self, code: Code) -> Neighbour:
        """Return the nearest character or placeholder after a source code, past any tags."""
        return _skip_tags(code, self.after)


def _grow_tree(
    root: CodeNode,
    closing_of: Mapping[Code, Code],
    spans: Mapping[Code, Range],
    word_ranges: Mapping[Code, Range],
) -> None:
    """Nest a node under `root` for each pair of codes, and for each code that stands alone.

    `spans` has every code, in the source's order, with the characters that it encloses.
    `word_ranges` has the words that each code itself takes up.
    """
    open_nodes = [root]
    for code, span in spans.items():
        if code is open_nodes[-1].closing:
            open_nodes.pop()
            continue
        closing = closing_of.get(code)
        words = word_ranges[code][0], word_ranges[closing or code][1]
        node = CodeNode(code, span, words, closing)
        open_nodes[-1].children.append(node)
        if closing:
            open_nodes.append(node)
        if len(open_nodes) > MAX_DEPTH + 1:
            raise ShiftalignError(f"tags may be nested {MAX_DEPTH} deep at most")


def _mask_placeholders(text: str) -> str:
    """Replace each character of the text's placeholders, URLs and the like by an X."""
    characters = list(text)
    for start, end, kind in find_protected(text):
        if kind in (SpanKind.PLACEHOLDER, SpanKind.LITERAL) and text[start:end] != "%%":
            characters[start:end] = "X" * (end - start)
    return "".join(characters)


def _neighbour(source: Segment, index: int, step: int) -> Neighbour:
    """Return what stands before (`step` -1) or after (`step` 1) the code at `index`."""
    spaces: list[str] = []
    while 0 <= (index := index + step) < len(source):
        item = source[index]
        if isinstance(item, Code) or not item.isspace():
            return Neighbour("".join(spaces[::step]), item)
        spaces.append(item)
    return Neighbour("".join(spaces[::step]), "")


def _skip_tags(code: Code, neighbours: Mapping[Code, Neighbour]) -> Neighbour:
    """Follow `neighbours` from a code to the first character or placeholder, past any tags."""
    space, item = neighbours[code]
    while isinstance(item, Code) and item.role is not Role.WORD:
        space = space or neighbours[item].space or item.text
        item = neighbours[item].item
    return Neighbour(space, item)


def _inner_capitals(text: str) -> list[int]:
    """Return the offsets of capitals that start a word with no space before it, as in SaveAs."""
    return [
        offset
        for offset in range(len(text))
        if text[offset].isupper()
        and _lacks_space_at(text, offset)
        and (not text[offset - 1].isupper() or text[offset + 1 : offset + 2].islower())
    ]


def _lacks_space_at(text: str, offset: int) -> bool:
    """Return True if a letter or digit at `offset` directly follows another, or a full stop."""
    return bool(_UNSPACED_BOUNDARY.fullmatch(text[max(0, offset - 1) : offset + 1]))
