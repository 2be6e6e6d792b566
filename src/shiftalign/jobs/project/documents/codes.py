"""Put the codes of a document's sentences into their translations.

Word links propose a place for every code. Text that translators copy, such as program code or an
equation, is then found by its characters, since links know only whole words.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from shiftalign.formats.documents.inline import FIELD_TAG, FIXED_TAG, NOTE_TAG, REFERENCE_TAG
from shiftalign.jobs.project.documents.copies import (
    OBJECT_TAGS,
    SHIFTED_TAGS,
    find_copies,
    find_note_mark,
    gloss_end,
    is_copied,
)
from shiftalign.jobs.project.documents.sides import folded
from shiftalign.placing.codes import CodeRequest, PlacedCodes
from shiftalign.placing.spacing import SpacingStyle
from shiftalign.segments.codes import infer_roles
from shiftalign.segments.segment import Code, Role, Segment
from shiftalign.segments.tags import LINKS, VERBATIM
from shiftalign.text.segmenter import find_word_offsets

_NAME_OF_TAG = {
    **dict.fromkeys(("b", "strong"), "bold"),
    **dict.fromkeys(("i", "em"), "italics"),
    **dict.fromkeys(LINKS, "link"),
    **dict.fromkeys(VERBATIM, "code"),
    REFERENCE_TAG: "field",
    FIXED_TAG: "object",
    FIELD_TAG: "number",
}


@dataclass(eq=False)
class _CodeSpan:
    """A pair of codes or a lone code, with its span in the source and in the translation."""

    opening: Code
    closing: Code | None
    source_span: range
    children: list["_CodeSpan"] = field(default_factory=list)
    start: int = 0
    end: int = 0
    is_exact: bool = False
    """True if it was placed by its own characters, or by its place at an edge."""
    is_guess: bool = False

    def descendants(self) -> list["_CodeSpan"]:
        """Return all the nodes below this one, in the source's order."""
        return [node for child in self.children for node in (child, *child.descendants())]


class SentenceCodes:
    """Places the codes of one source sentence. The caller answers `request`, and calls `finish`.

    Attributes:
        request: What to ask of `place_codes`.
        typed_marks: The marks of notes that were typed in the translation, and have become codes.
        kept_texts: The texts of the source's objects that the translation lacks, which stay.
        doubts: A message for each code whose place is a guess.
    """

    def __init__(self, source: Segment, target: str) -> None:
        self._source_text, self._target = source.text, target
        self._root = _build_tree(source)
        self.typed_marks: list[str] = []
        self.kept_texts: list[str] = []
        self.doubts: list[str] = []
        self._take_typed_marks()
        with_roles = infer_roles(source)
        self._original_of = dict(zip(with_roles.codes, source.codes, strict=True))
        self.request = CodeRequest(with_roles, self._target.replace("\n", " "), SpacingStyle(False))

    def needs_links(self) -> bool:
        """Return False if every code has an evident place, so that `request` needs no answer."""
        return not self._are_children_evident(self._root)

    def _are_children_evident(self, parent: _CodeSpan) -> bool:
        """Return True if each code in a node is at its edge, fills it, or has text found once."""
        first, last = self._text_edges(parent)
        for node in parent.children:
            span, is_copy = node.source_span, node.closing and self._is_copied(node)
            is_at_edge = span.stop <= first or span.start >= last
            is_found = is_copy and len(self._occurrences(node)) == 1
            is_whole = is_found or (not is_copy and _fills(node, first, last))
            if not (is_at_edge or node.is_exact or (is_whole and self._are_children_evident(node))):
                return False
        return True

    def _text_edges(self, node: _CodeSpan) -> tuple[int, int]:
        """Return the start and the end of the source text in a node, without spaces around it."""
        text, start = self._text_of(node), node.source_span.start
        return start + len(text) - len(text.lstrip()), start + len(text.rstrip())

    def finish(self, placed: PlacedCodes) -> Segment:
        """Return the translation with its codes, given the answer to `request`."""
        offsets = {
            self._original_of[item]: offset
            for offset, item in placed.insertions
            if isinstance(item, Code)
        }
        guessed = {self._original_of[node.node.opening] for node in placed.nodes if node.guessed}
        nodes = self._root.descendants()
        for node in nodes:
            if not node.is_exact:
                node.start = offsets.get(node.opening, len(self._target))
                node.end = offsets.get(node.closing or node.opening, node.start)
                node.end = gloss_end(self._text_of(node), self._source_text, self._target, node.end)
                node.end = node.end if node.source_span else node.start
                node.is_guess = node.opening in guessed or node.opening not in offsets
        self._find_copied_texts(nodes)
        self._root.start, self._root.end = 0, len(self._target)
        _widen_to_children(self._root)
        return Segment(self._inner_parts(self._root))

    def _text_of(self, node: _CodeSpan) -> str:
        """Return the source text that a node encloses."""
        return self._source_text[node.source_span.start : node.source_span.stop]

    def _take_typed_marks(self) -> None:
        """Put each reference to a note in the place of its mark, if the translation has that."""
        position = 0
        for node in self._root.descendants():
            if node.opening.tag_name != NOTE_TAG:
                continue
            mark = find_note_mark(node.opening.key, self._source_text, self._target, position)
            if mark:
                self.typed_marks.append(mark[0])
                self._target = self._target[: mark.start()] + self._target[mark.end() :]
                node.start = node.end = position = mark.start()
                node.is_exact = True

    def _find_copied_texts(self, nodes: Sequence[_CodeSpan]) -> None:
        """Move each pair whose text is copied to the free occurrence that is nearest its place."""
        copied = [node for node in nodes if node.closing and self._is_copied(node)]
        taken: list[tuple[_CodeSpan, tuple[int, int]]] = []
        for node in sorted(copied, key=lambda node: -len(node.source_span)):
            rivals = [span for other, span in taken if node not in other.descendants()]
            free = [
                (start, end)
                for start, end in self._occurrences(node)
                if all(end <= left or right <= start for left, right in rivals)
            ]
            if free:
                distances = [abs(start - node.start) + abs(end - node.end) for start, end in free]
                node.start, node.end = free[distances.index(min(distances))]
                node.is_exact, node.is_guess = True, False
                taken.append((node, (node.start, node.end)))
            elif node.opening.tag_name in VERBATIM:
                node.is_guess = True
            elif node.opening.tag_name in (*SHIFTED_TAGS, *OBJECT_TAGS):
                node.start = node.end

    def _is_copied(self, node: _CodeSpan) -> bool:
        """Return True if a pair is around text that translators copy, such as code or a URL."""
        if node.opening.tag_name not in VERBATIM and _fills(node, *self._text_edges(self._root)):
            return False  # It takes the whole translation, with whatever that adds.
        return is_copied(
            self._text_of(node), node.opening.tag_name, self._source_text, self._target
        )

    def _occurrences(self, node: _CodeSpan) -> list[tuple[int, int]]:
        """Return the spans of the translation that have the text which a node encloses."""
        before = self._source_text[: node.source_span.start][-1:]
        return find_copies(self._text_of(node), node.opening.tag_name, before, self._target)

    def _inner_parts(self, parent: _CodeSpan) -> Iterator[str | Code]:
        """Yield the text and the codes inside a node, with its children side by side in it."""
        self._arrange_children(parent)
        position = parent.start
        for node in sorted(parent.children, key=lambda node: (node.start, node.end)):
            yield self._target[position : node.start]
            yield from self._node_parts(node)
            position = node.end
        yield self._target[position : parent.end]

    def _node_parts(self, node: _CodeSpan) -> Iterator[str | Code]:
        """Yield a node's codes with what they enclose. Formatting that has no words is left out."""
        text, tag_name = self._text_of(node), node.opening.tag_name
        if not node.closing:
            yield from self._spaced(node)
            return
        is_lost = bool(text) and node.start == node.end
        name = _NAME_OF_TAG.get(tag_name, "formatting")
        if is_lost and tag_name in (*OBJECT_TAGS, *LINKS):
            self.doubts.append(f"the {name} “{text}” is not in the translation, and was kept")
            self.kept_texts.append(text)
            lone_codes = [inner.opening for inner in node.descendants() if not inner.closing]
            kept: list[str | Code] = [" ", node.opening, text, *lone_codes, node.closing]
            yield from kept
            yield " " if self._target[node.end : node.end + 1].isalnum() else ""
        elif is_lost:
            if tag_name in _NAME_OF_TAG or folded(text) != text:
                self.doubts.append(f"the {name} of “{text}” found no words, and was left out")
            has_attributes = "=" in node.opening.markup  # A link may lead to its id.
            inside = self._inner_parts(node)
            yield from (node.opening, *inside, node.closing) if has_attributes else inside
        else:
            if node.is_guess and tag_name in _NAME_OF_TAG:
                words = self._target[node.start : node.end]
                self.doubts.append(f"the {name} of “{text}” is on “{words}” by a guess")
            yield from (node.opening, *self._inner_parts(node), node.closing)

    def _spaced(self, node: _CodeSpan) -> Iterator[str | Code]:
        """Yield a lone code. A picture, or a code at an edge, gets the spaces that it had."""
        offset = node.source_span.start
        before, after = self._source_text[:offset], self._source_text[offset:]
        is_picture = node.opening.role is Role.PICTURE
        if before.endswith(" ") and (is_picture or not after):
            yield " "
        yield node.opening
        if after.startswith(" ") and (is_picture or not before):
            is_before_mark = self._target[node.end : node.end + 1] in tuple(".,;:!?)")
            yield "" if is_before_mark else " "

    def _arrange_children(self, parent: _CodeSpan) -> None:
        """Move a node's children so that they lie inside it, and none overlaps another."""
        first, last = self._text_edges(parent)
        fixed: list[_CodeSpan] = []
        for node in sorted(
            parent.children, key=lambda node: (not node.source_span, not node.is_exact)
        ):
            if node.source_span.stop <= first:
                node.start = node.end = parent.start
            elif node.source_span.start >= last and not node.is_exact:
                node.start = node.end = parent.end
            elif _fills(node, first, last):
                node.start, node.end, node.is_guess = parent.start, parent.end, False
            self._fit(node, parent, fixed)
            fixed.append(node)
        # Bookmarks, the marks of a field and tags that have no partner must keep their order.
        points = [node for node in parent.children if _keeps_order(node)]
        for node, offset in zip(points, sorted(node.start for node in points), strict=True):
            node.start = node.end = offset

    def _fit(self, node: _CodeSpan, parent: _CodeSpan, siblings: Sequence[_CodeSpan]) -> None:
        """Shrink a node to the largest part of its span that is in its parent and in no sibling."""
        spans = sorted((other.start, other.end) for other in siblings if other.start < other.end)
        edges = [parent.start, *(edge for span in spans for edge in span), parent.end]
        free = list(zip(edges[::2], edges[1::2], strict=True))
        left, right = max(free, key=lambda gap: min(gap[1], node.end) - max(gap[0], node.start))
        start, end = (min(max(edge, left), right) for edge in (node.start, node.end))
        if (start, end) != (node.start, node.end):
            node.is_guess = True
            start = end if node.opening.tag_name in OBJECT_TAGS else start
        if words := self._target[start:end]:
            start += len(words) - len(words.lstrip())
            end = start + len(words.strip())
        if start == end and node.source_span and node.opening.tag_name in LINKS:
            start, end = self._nearest_word(start, free)
            node.is_guess = True
        node.start, node.end = start, end

    def _nearest_word(self, offset: int, free: Sequence[tuple[int, int]]) -> tuple[int, int]:
        """Return the span of the word in a free stretch that is nearest to an offset, if any is."""
        words = [
            (start, end)
            for start, end in find_word_offsets(self._target)
            if self._target[start].isalnum()
            and any(left <= start < end <= right for left, right in free)
        ]
        return min(words, key=lambda word: abs(sum(word) / 2 - offset), default=(offset, offset))


def _build_tree(source: Segment) -> _CodeSpan:
    """Return a root that has a node for each pair of a segment's codes, and for each lone one."""
    codes, offsets = source.codes_by_position(), source.code_offsets()
    end_of = {codes[start]: codes[end] for start, end in source.pair_positions().items()}
    open_nodes = [_CodeSpan(Code("", Role.OPEN), None, range(len(source.text)))]
    for code in source.codes:
        if code is open_nodes[-1].closing:
            open_nodes.pop()
            continue
        node = _CodeSpan(
            code, end_of.get(code), range(offsets[code], offsets[end_of.get(code, code)])
        )
        open_nodes[-1].children.append(node)
        if node.closing:
            open_nodes.append(node)
    return open_nodes[0]


def _widen_to_children(node: _CodeSpan) -> None:
    """Make every pair enclose the text of its children that were placed by their characters."""
    for child in node.children:
        _widen_to_children(child)
        if not child.is_exact or not node.closing or node.is_exact:
            continue
        if child.source_span == node.source_span:
            node.start, node.end, node.is_exact, node.is_guess = child.start, child.end, True, False
        else:
            node.start, node.end = min(node.start, child.start), max(node.end, child.end)


def _fills(node: _CodeSpan, first: int, last: int) -> bool:
    """Return True if a pair is around all the source between two offsets, and so takes it all."""
    is_free = not node.is_exact and node.opening.tag_name not in OBJECT_TAGS
    return is_free and node.source_span.start <= first and last <= node.source_span.stop


def _keeps_order(node: _CodeSpan) -> bool:
    """Return True for a lone code that may not change places with another such code."""
    is_movable = node.opening.role is Role.PICTURE or node.opening.tag_name == NOTE_TAG
    return not node.closing and not is_movable
