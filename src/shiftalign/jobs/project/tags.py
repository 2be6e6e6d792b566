"""Put a source's inline tags into its plain translation.

Tags are placed from the outside in, each within its parent and apart from its siblings, so the
result is well nested by construction. A tag with no words of its own, or none that are found, goes
into the gap between words that fewest links cross.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from shiftalign.errors import ShiftalignError
from shiftalign.formats.annotations.markup import Escaped, Tag, parse, tag_names
from shiftalign.jobs.project.cuts import cut_pair, words_within
from shiftalign.jobs.project.ranges import Located, Range, SpanFinder, bracket_pairs
from shiftalign.jobs.project.results import Placement, Projection
from shiftalign.links.alignment import Alignment
from shiftalign.text.words import MAX_CHARACTERS, is_unspaced

_SURE = 0.3  # A tag with less confidence is flagged.
_LINKS = ("a", "xref", "link")
_SENTENCE_MARKS = ".!?:"


@dataclass
class _Placed:
    """A tag, with its place in the translation."""

    tag: Tag
    start: int
    """In the target's characters."""
    end: int
    confidence: float
    guessed: bool
    children: list["_Placed"] = field(default_factory=list)

    def edges(self) -> Iterator[tuple[int, str]]:
        yield self.start, self.tag.opening
        for child in sorted(self.children, key=lambda child: (child.start, child.end)):
            yield from child.edges()
        yield self.end, self.tag.closing

    def descendants(self) -> list["_Placed"]:
        return [placed for child in self.children for placed in (child, *child.descendants())]


class TagJob:
    """One segment's tags. Malformed markup raises when it is made."""

    def __init__(self, source: str, target: str, segmenter: str) -> None:
        if max(len(source), len(target)) > MAX_CHARACTERS:
            raise ShiftalignError(f"too long: the limit is {MAX_CHARACTERS:,} characters")
        written, self._root = parse(source, target)
        tags, self._source = self._root.descendants(), written.text
        if shared := sorted(tag_names(target) & {tag.name for tag in tags}):
            raise ShiftalignError(f"the translation must be plain text, but has <{shared[0]}>")
        self._target, self._warnings = Escaped.of(target), []
        if self._target.has_bare_marks and not written.has_bare_marks:
            self._target = self._target.made_safe()
            self._warnings.append("the translation's bare & or < was escaped")
        spans, text = [(tag.start, tag.end) for tag in tags], self._target.text
        # Where only tags part the source's words, as in a list, the translation runs on too.
        glued = any(_runs_on(self._source, edge) for span in spans for edge in span)
        joints = _joints(text) if glued else []
        self._raw = cut_pair(self._source, spans, text, segmenter, joints)
        self.pair = self._raw.words if tags else None

    def finish(self, alignment: Alignment) -> Projection:
        self._finder = SpanFinder(self._raw.locate(alignment))
        root = _Placed(self._root, 0, len(self._target.text), 1.0, False)
        self._place_children(root, (0, len(alignment.target)))
        atoms, parts, done = self._target.atoms, [], 0
        for offset, written in root.edges():
            place = max(done, bisect_left(self._target.starts, offset))
            parts += [*atoms[done:place], written]
            done = place
        placements = tuple(
            Placement(
                p.tag.opening, (p.tag.start, p.tag.end), (p.start, p.end), p.confidence, p.guessed
            )
            for p in root.descendants()
        )
        warnings = (*self._warnings, *alignment.warnings)
        text = "".join(parts + atoms[done:])
        return Projection(text, placements, None, alignment.error, warnings)

    def _words(self, tag: Tag) -> Range:
        return words_within(self._raw.source_offsets, tag.start, tag.end)

    def _place_children(self, parent: _Placed, within: Range) -> None:
        tags, whole = parent.tag.children, self._words(parent.tag)
        ranges = list(map(self._words, tags))
        found = self._finder.find_all(ranges, within)
        for k, words in enumerate(ranges):
            if words == whole and words[0] < words[1] and within[0] < within[1]:
                found[k] = Located(*within, parent.confidence)
        for k, place in enumerate(found):
            if place and ranges[k] != whole:
                others = [other[:2] for other in found if other and other is not place]
                found[k] = self._widened(tags[k], place, within, others)
        taken = [place[:2] for place in found if place]
        offsets = self._raw.target_offsets
        for tag, words, place in zip(tags, ranges, found, strict=True):
            if place:
                start, end = offsets[place.start][0], offsets[place.end - 1][1]
                start, end = self._with_spaces(tag, start, end, parent)
                child = _Placed(tag, start, end, place.confidence, place.confidence < _SURE)
                inner = place[:2]
            else:
                gap, confidence = self._gap(words[0], whole, within, taken)
                if words[0] < words[1]:  # It had words, and they were not found.
                    confidence = 0.0
                offset = self._offset(tag, gap, parent, within)
                child = _Placed(tag, offset, offset, confidence, confidence < _SURE)
                inner = gap, gap
            child.guessed |= parent.guessed or any(
                _inside_word(self._source, edge) for edge in (tag.start, tag.end)
            )
            parent.children.append(child)
            self._place_children(child, inner)

    def _widened(self, tag: Tag, place: Located, within: Range, taken: list[Range]) -> Located:
        """Japanese and Chinese set off the names of buttons and the like by brackets that the
        source does not have. These go with the name."""
        first, last = self._words(tag)
        source, target = self._raw.words
        if (first - 1, last) in bracket_pairs(source) or source[first] in "[「【":
            return place
        for a, b in bracket_pairs(target):
            marks = "[［【" if tag.name in _LINKS else "[［【「"
            if target[a] not in marks or not (
                within[0] <= a <= place.start < place.end <= b + 1 <= within[1]
            ):
                continue
            between = self._finder.links[:, a + 1 : b]
            rivals = np.delete(between, slice(first, last), 0).max(0, initial=0)
            apart = all(end <= a or b < start for start, end in taken)
            if apart and rivals.sum() < between[first:last].max(0).sum() / 2:
                return Located(a, b + 1, place.confidence)
        return place

    def _with_spaces(self, tag: Tag, start: int, end: int, parent: _Placed) -> tuple[int, int]:
        """A tag that reaches its parent's edge over spaces does so here too."""
        text = self._target.text
        if tag.start == parent.tag.start and not text[parent.start : start].strip():
            start = parent.start if self._source[tag.start].isspace() else start
        if tag.end == parent.tag.end and not text[end : parent.end].strip():
            end = parent.end if self._source[tag.end - 1].isspace() else end
        return start, end

    def _gap(
        self, before: int, whole: Range, within: Range, taken: list[Range]
    ) -> tuple[int, float]:
        """The target word that a point goes before, given the source word that it is before."""
        if before in whole:
            return (within[0] if before == whole[0] else within[1]), 1.0
        share = (before - whole[0]) / (whole[1] - whole[0])
        if not self._finder.has_links:
            return within[0] + round(share * (within[1] - within[0])), 0.0
        links = self._finder.links[whole[0] : whole[1], slice(*within)]
        # Links near the point count most.
        distances = np.abs(np.arange(*whole) - before + 0.5)
        weighted = links / distances[:, None] ** 0.5
        early, late = weighted[: before - whole[0]].sum(0), weighted[before - whole[0] :].sum(0)
        crossing = np.cumsum([0, *late]) + early.sum() - np.cumsum([0, *early])
        costs = crossing + 1e-3 * np.abs(np.arange(len(crossing)) - share * len(early))
        for start, end in taken:
            costs[start - within[0] + 1 : end - within[0]] = np.inf
        gap = int(costs.argmin())
        beside = links[before - whole[0] - 1 : before - whole[0] + 1, max(0, gap - 1) : gap + 1]
        return within[0] + gap, float(beside.max(initial=0) / (1 + 2 * crossing[gap]))

    def _offset(self, tag: Tag, gap: int, parent: _Placed, within: Range) -> int:
        """On the same side of a space as in the source."""
        offsets, source = self._raw.target_offsets, self._source
        left = offsets[gap - 1][1] if gap > within[0] else parent.start
        right = offsets[gap][0] if gap < within[1] else parent.end
        if tag.start == parent.tag.start or tag.start == parent.tag.end:
            return left if tag.start == parent.tag.start else right
        if not source[tag.start - 1].isspace():
            return left
        both_sides = source[tag.end : tag.end + 1].isspace()
        return min(left + 1, right) if both_sides else right


def _joints(text: str) -> list[int]:
    """Where a capital seems to start a new word with no space before it, as in SaveCancel."""
    capitals = [k for k in range(len(text)) if _runs_on(text, k) and text[k].isupper()]
    return [k for k in capitals if not text[k - 1].isupper() or text[k + 1 : k + 2].islower()]


def _runs_on(text: str, place: int) -> bool:
    around = text[max(0, place - 1) : place + 1]
    return bool(re.fullmatch(rf"[^\W_]{{2}}|[{_SENTENCE_MARKS}][^\W_]", around))


def _inside_word(text: str, place: int) -> bool:
    around = text[max(0, place - 1) : place + 1]
    return (
        len(around) == 2 and around.isalpha() and around[1].islower() and not is_unspaced(around[0])
    )
