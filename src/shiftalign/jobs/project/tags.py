"""Put a source's inline codes into its bare translation.

Tags are placed from the outside in, each within its parent and apart from its siblings, so the
result is well nested by construction. A code that stands for a word is by now a word of both sides.
A tag with no words of its own, or none that are found, goes into the gap between words that fewest
links cross.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from shiftalign.jobs.project.parts import Part, Tag
from shiftalign.jobs.project.ranges import Located, Range, SpanFinder, bracket_pairs, crossings
from shiftalign.links.alignment import Alignment, Link
from shiftalign.text.codes import ELEMENT, Inline, Role
from shiftalign.text.tags import LINKS
from shiftalign.text.words import Pair, goes_on

_SURE = 0.3  # A tag with less confidence is flagged.
_SURE_GAP = 0.7  # The same for a placeholder, whose confidence is a probability.
_LINKED = 0.5
_STAND_IN = 3.0  # The link between a placeholder and its own copy, in sure links.


class Gap(NamedTuple):
    """Where a placeholder goes: before this target word."""

    word: int
    confidence: float


@dataclass
class Placed:
    """A tag, with its place among the target's words and their stand-ins."""

    tag: Tag
    words: Range
    confidence: float
    guessed: bool
    children: list["Placed"] = field(default_factory=list)

    def edges(self) -> Iterator[tuple[int, Inline]]:
        """Of all that it holds, in the target's order."""
        for child in sorted(self.children, key=lambda child: child.words):
            yield child.words[0], child.tag.opening
            yield from child.edges()
            if child.tag.closing:
                yield child.words[1], child.tag.closing

    def descendants(self) -> list["Placed"]:
        return [placed for child in self.children for placed in (child, *child.descendants())]


class TagJob:
    """One part's tags, once its placeholders have their gaps."""

    def __init__(self, part: Part, gaps: Mapping[Tag, Gap]) -> None:
        self._part, words, offsets = part, list(part.words.target), list(part.target_offsets)
        self._found: dict[Tag, Located] = {}
        for n_before, tag in enumerate(sorted(gaps, key=lambda tag: (gaps[tag].word, tag.words))):
            place, offset = gaps[tag].word + n_before, part.around(gaps[tag].word)[1]
            words.insert(place, part.stand_ins[tag.opening])
            offsets.insert(place, (offset, offset))
            self._found[tag] = Located(place, place + 1, gaps[tag].confidence)
        self._words, self._offsets = Pair(part.words.source, tuple(words)), tuple(offsets)
        self.pair = self._words if words and self._needs_links(part.root) else None
        """None if there is nothing to align."""

    def _needs_links(self, parent: Tag) -> bool:
        return any(
            self._needs_links(tag)
            if tag.words == parent.words
            else tag not in self._found and (tag.closing or tag.words[0] not in parent.words)
            for tag in parent.children
        )

    def finish(self, links: Sequence[Link]) -> tuple[list[Placed], list[tuple[int, Inline]]]:
        """The tags in the source's order, and each code with the target word that it is before."""
        own = {tag.words[0]: place.start for tag, place in self._found.items()}
        taken = set(own.values())
        links = [link for link in links if link.source not in own and link.target not in taken]
        links += [Link(i, j, _STAND_IN) for i, j in own.items()]
        alignment = Alignment(*self._words, tuple(links), target_offsets=self._offsets)
        self._finder = SpanFinder(
            alignment if self.pair else replace(alignment, links=()), for_tags=True
        )
        root = Placed(self._part.root, (0, len(self._offsets)), 1.0, False)
        self._place_children(root)
        n_words = [0, *accumulate(j not in taken for j in range(len(self._offsets)))]
        edges = [(n_words[place], code) for place, code in root.edges()]
        return root.descendants(), self._with_halves_in_order(edges)

    def _with_halves_in_order(self, edges: list[tuple[int, Inline]]) -> list[tuple[int, Inline]]:
        """A start or an end whose partner is elsewhere, or that overlaps another pair."""
        halves = [
            tag.opening
            for tag in self._part.root.descendants()
            if tag.opening.role in (Role.OPEN, Role.CLOSE) and not tag.closing
        ]
        for are_elements in True, False:
            own = [code for code in halves if (code.family == ELEMENT) == are_elements]
            ordered, known = iter(own), set(own)
            edges = [(gap, next(ordered) if code in known else code) for gap, code in edges]
        return edges

    def _place_children(self, parent: Placed) -> None:
        tags, found = parent.tag.children, self._runs(parent)
        for k in sorted(range(len(tags)), key=lambda k: not tags[k].closing):
            tag, place = tags[k], found[k]
            if place:
                words, confidence = place[:2], place.confidence
            else:
                gap, confidence = self._gap(k, parent, found)
                words = gap, gap
                if tag.words[0] < tag.words[1]:  # It had words, and they were not found.
                    confidence = 0.0
                    words = (
                        self._unlinked_around(gap, parent.words, found) if tag.closing else words
                    )
                    found[k] = Located(*words, 0.0) if words[0] < words[1] else None
            cuts_word = tag.closing and any(map(self._is_inside_word, tag.span))
            child = Placed(tag, words, confidence, confidence < _SURE or parent.guessed)
            child.guessed |= bool(cuts_word) or (tag in self._found and confidence < _SURE_GAP)
            parent.children.append(child)
            self._place_children(child)
        parent.children.sort(key=lambda child: tags.index(child.tag))

    def _runs(self, parent: Placed) -> list[Located | None]:
        """For each child that has words, if they are found."""
        tags, within = parent.tag.children, parent.words
        found = self._finder.find_all([tag.words for tag in tags], within)
        for k, tag in enumerate(tags):
            if tag in self._found:
                found[k] = None
            elif tag.words == parent.tag.words and tag.words[0] < tag.words[1]:
                found[k] = Located(*within, parent.confidence) if within[0] < within[1] else None
        for k, tag in enumerate(tags):
            others = [other[:2] for other in found if other and other is not found[k]]
            if own := self._found.get(tag):
                is_free = not any(start <= own.start < end for start, end in others)
                found[k] = own if is_free and within[0] <= own.start < within[1] else None
        for k, (tag, place) in enumerate(zip(tags, found, strict=True)):
            if place and tag.closing and tag.words != parent.tag.words:
                others = [other[:2] for other in found if other and other is not place]
                found[k] = self._widened(tag, place, within, others)
        return found

    def _widened(self, tag: Tag, place: Located, within: Range, taken: list[Range]) -> Located:
        """Japanese and Chinese set off the names of buttons and the like by brackets that the
        source does not have. These go with the name."""
        first, last = tag.words
        source, target = self._words
        if (first - 1, last) in bracket_pairs(source) or source[first] in "[「【":
            return place
        for a, b in bracket_pairs(target):
            marks = "[［【" if tag.opening.name in LINKS else "[［【「"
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

    def _gap(self, k: int, parent: Placed, found: Sequence[Located | None]) -> tuple[int, float]:
        """The target word that the parent's kth child goes before."""
        tags, whole, within = parent.tag.children, parent.tag.words, parent.words
        before = tags[k].words[0]
        if before in whole:
            return (within[0] if before == whole[0] else within[1]), 1.0
        for other, place in reversed(list(zip(tags, found, strict=True))):
            if place and other.closing and before in other.words:  # It goes with its neighbour.
                return (place.start if before == other.words[0] else place.end), place.confidence
        share = (before - whole[0]) / (whole[1] - whole[0])
        allowed = np.ones(within[1] - within[0] + 1, bool)
        for place in filter(None, found):
            allowed[place.start - within[0] + 1 : place.end - within[0]] = False
        distances = np.abs(np.arange(len(allowed)) - share * (len(allowed) - 1))
        if not self._finder.has_links:
            return within[0] + int(np.where(allowed, distances, np.inf).argmin()), 0.0
        links = self._finder.links[slice(*whole), slice(*within)].clip(max=1)
        before -= whole[0]
        crossing = crossings(links, before, before)
        gap = int(np.where(allowed, crossing + 1e-3 * distances, np.inf).argmin())
        beside = links[before - 1 : before + 1, max(0, gap - 1) : gap + 1]
        return within[0] + gap, float(beside.max(initial=0) / (1 + 2 * crossing[gap]))

    def _unlinked_around(self, gap: int, within: Range, found: Sequence[Located | None]) -> Range:
        """Words that translate nothing else are the best guess for a tag that found none."""

        def is_free(j: int) -> bool:
            if not self._finder.has_links or not within[0] <= j < within[1]:
                return False
            is_taken = any(place.start <= j < place.end for place in filter(None, found))
            is_linked = self._finder.links[:, j].max() > _LINKED
            return self._words.target[j].isalnum() and not is_taken and not is_linked

        start = end = gap
        while is_free(start - 1):
            start -= 1
        while is_free(end):
            end += 1
        return start, end

    def _is_inside_word(self, offset: int) -> bool:
        text = self._part.source
        after = text[offset : offset + 1]
        return after.islower() and goes_on(text[max(0, offset - 1) : offset], after)
