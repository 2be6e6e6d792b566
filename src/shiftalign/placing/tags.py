"""Find the target words that each of a source's tags goes around or before.

Tags are placed from the outside in, each within its parent and apart from its siblings, so the
result is always well nested. By now each placeholder is a stand-in word on both sides. A tag with
no words, or whose words are not found, goes into the gap that the scorer rates best.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from shiftalign.characters import continues_word
from shiftalign.links.alignment import Link
from shiftalign.placing.gaps import gap_features
from shiftalign.placing.glosses import GlossedPair
from shiftalign.placing.line_breaks import allowed_gaps
from shiftalign.placing.placeholders import ChosenGap
from shiftalign.placing.runs import Range, SpanUse
from shiftalign.placing.scorer import shipped_scorer, with_bonus
from shiftalign.placing.spans import SpanFinder, TargetRun
from shiftalign.placing.tree import CodedPair, CodeNode
from shiftalign.placing.word_table import usual_space
from shiftalign.runtime.ops import Array
from shiftalign.segments.segment import Code, Role
from shiftalign.text.words import Pair

# A code whose place is less likely to be right is reported as a guess. The number was chosen on the
# odd-numbered units of the localisation benchmark.
_MIN_SURE_CONFIDENCE = 0.8
# The catalogues mostly break a line where it is full, and not by sense. This is a judgement.
_BREAK_AFTER_PUNCTUATION_LOG_ODDS = 3.0
_LINKED_PROBABILITY = 0.5
_STAND_IN_LINK = 3.0  # The link between a placeholder's two stand-ins counts as three sure links.


class CodeInGap(NamedTuple):
    """This code goes before target word number `gap`."""

    gap: int
    code: Code
    shift: int = 0
    """How many characters it moves from there into the next word or, if negative, the previous."""


@dataclass
class PlacedNode:
    """This is a node of the source's tree of codes, with its place in the target."""

    node: CodeNode
    words: Range
    """The target words that it encloses, counting the placeholders' stand-ins."""
    confidence: float
    guessed: bool
    shifts: tuple[int, int] = (0, 0)
    """The `CodeInGap.shift` of its opening code and of its closing code."""
    children: list["PlacedNode"] = field(default_factory=list)

    def inner_codes(self) -> Iterator[CodeInGap]:
        """Yield all the codes inside this node with their gaps, in the target's order."""
        for child in sorted(self.children, key=lambda child: child.words):
            yield CodeInGap(child.words[0], child.node.opening, child.shifts[0])
            yield from child.inner_codes()
            if child.node.closing:
                yield CodeInGap(child.words[1], child.node.closing, child.shifts[1])

    def shifts_within(self, words: Range, run: TargetRun | None) -> tuple[int, int]:
        """Return the shifts of a child's codes, which must not lie outside this node's own."""
        start, end = (run.start_trim, -run.end_trim) if run else (0, 0)
        if words[0] == words[1]:
            shift_at = dict(zip(self.words, self.shifts, strict=True))
            return shift_at.get(words[0], 0), shift_at.get(words[0], 0)
        if words[1] - words[0] == 1 and any(self.shifts):
            start = end = 0  # Its own cut could cross its parent's.
        return (
            max(start, self.shifts[0]) if words[0] == self.words[0] else start,
            min(end, self.shifts[1]) if words[1] == self.words[1] else end,
        )

    def descendants(self) -> list["PlacedNode"]:
        """Return all the nodes below this one, in the source's order."""
        return [placed for child in self.children for placed in (child, *child.descendants())]


class TagPlacer:
    """Places the tags of one pair, once its placeholders have their gaps.

    The caller aligns `words_to_align`, together with those of other pairs, and then calls `place`.
    """

    def __init__(self, pair: CodedPair, gaps: Mapping[CodeNode, ChosenGap]) -> None:
        self._pair = pair
        target, offsets = list(pair.words.target), list(pair.target_offsets)
        spaces = list(pair.target_spaces)
        self._placeholder_runs: dict[CodeNode, TargetRun] = {}
        in_target_order = sorted(gaps, key=lambda node: (gaps[node].word, node.words))
        for n_inserted, node in enumerate(in_target_order):
            gap, confidence = gaps[node]
            word, offset = gap + n_inserted, pair.space_at(gap)[1]
            target.insert(word, pair.stand_ins[node.opening])
            offsets.insert(word, (offset, offset))
            left, stand_in, right = ["", *target, ""][word : word + 3]
            spaces[word : word + 1] = usual_space(left, stand_in), usual_space(stand_in, right)
            self._placeholder_runs[node] = TargetRun(word, word + 1, confidence)
        self._words, self._offsets = Pair(pair.words.source, tuple(target)), tuple(offsets)
        self._spaces = pair.source_spaces, spaces
        self._glossed = GlossedPair(self._words)
        needs_links = bool(target) and self._needs_links(pair.root)
        self.words_to_align = self._glossed.words_to_align if needs_links else None
        """Both sides with their stand-ins, or None if the tags can be placed without links."""

    def place(self, links: Sequence[Link]) -> tuple[list[PlacedNode], list[CodeInGap]]:
        """Place every code, given the links of `words_to_align`.

        Returns:
            The placed nodes, in the source's order; and each code with its gap among the
            translation's own words, in the target's order.
        """
        stand_ins = {node.words[0]: run.start for node, run in self._placeholder_runs.items()}
        target_stand_ins = set(stand_ins.values())
        links = [
            link
            for link in self._glossed.restore(links)
            if link.source not in stand_ins and link.target not in target_stand_ins
        ]
        links += [Link(i, j, _STAND_IN_LINK) for i, j in stand_ins.items()]
        self._finder = SpanFinder(
            self._words, links if self.words_to_align else (), SpanUse.TAG, self._spaces
        )
        n_words = len(self._words.target)
        root = PlacedNode(self._pair.root, (0, n_words), confidence=1.0, guessed=False)
        self._place_children(root)
        n_real_words_before = [0, *accumulate(j not in target_stand_ins for j in range(n_words))]
        codes = [code._replace(gap=n_real_words_before[code.gap]) for code in root.inner_codes()]
        return root.descendants(), self._restore_order_of_unpaired(codes)

    def _needs_links(self, parent: CodeNode) -> bool:
        """Return True unless each tag under `parent` encloses all of it or stands at its edge."""
        for node in parent.children:
            if node.words == parent.words:
                if self._needs_links(node):
                    return True
            elif node not in self._placeholder_runs:
                is_at_edge = not node.closing and node.words[0] in parent.words
                if not is_at_edge:
                    return True
        return False

    def _restore_order_of_unpaired(self, codes: list[CodeInGap]) -> list[CodeInGap]:
        """Give the source's order back to the opening and closing codes that have no partner.

        The partner of such a code is in another segment, or their pair overlaps another pair.
        """
        unpaired = [
            node.opening
            for node in self._pair.root.descendants()
            if node.opening.role in (Role.OPEN, Role.CLOSE) and not node.closing
        ]
        for are_elements in True, False:
            group = [code for code in unpaired if code.is_element == are_elements]
            in_source_order, members = iter(group), set(group)
            codes = [
                CodeInGap(gap, next(in_source_order) if code in members else code, shift)
                for gap, code, shift in codes
            ]
        return codes

    def _place_children(self, parent: PlacedNode) -> None:
        """Place all the nodes below `parent` within its words, and add them to its `children`."""
        nodes, runs = parent.node.children, self._find_runs(parent)
        placed: dict[CodeNode, PlacedNode] = {}
        # Pairs go first, so that a lone code can follow the pair that it stands beside.
        for node in sorted(nodes, key=lambda node: not node.closing):
            if node in runs:
                words, confidence = runs[node].words, runs[node].confidence
            else:
                gap, confidence = self._find_gap(node, parent, runs)
                words = gap, gap
                if node.has_words:  # They were not found.
                    confidence = 0.0
                if node.has_words and node.closing:
                    words = self._unlinked_words_around(gap, parent.words, runs)
                if words[0] < words[1]:
                    runs[node] = TargetRun(*words, confidence)
            guessed = parent.guessed or self._is_guess(node, confidence)
            shifts = parent.shifts_within(words, runs.get(node))
            placed[node] = PlacedNode(node, words, confidence, guessed, shifts)
            self._place_children(placed[node])
        parent.children = [placed[node] for node in nodes]

    def _is_guess(self, node: CodeNode, confidence: float) -> bool:
        """Return True if a code's confidence is low, or it starts or ends inside a source word."""
        cuts_word = bool(node.closing) and any(map(self._is_inside_source_word, node.span))
        return cuts_word or confidence < _MIN_SURE_CONFIDENCE

    def _find_runs(self, parent: PlacedNode) -> dict[CodeNode, TargetRun]:
        """Return the target words of each child of `parent` whose words are found."""
        nodes, (start, end) = parent.node.children, parent.words
        worded = [node for node in nodes if node.has_words]
        if len(worded) == 1 and worded[0].words == parent.node.words:
            linked_runs = [TargetRun(start, end, parent.confidence) if start < end else None]
        else:
            linked_runs = self._finder.find_all([node.words for node in worded], parent.words)
        runs = {
            node: run
            for node, run in zip(worded, linked_runs, strict=True)
            if run and node not in self._placeholder_runs
        }
        # A placeholder keeps its gap, unless that is outside its parent or inside a sibling.
        for node in nodes:
            run = self._placeholder_runs.get(node)
            if run and start <= run.start < end and not _is_in_a_run(run.start, runs):
                runs[node] = run
        return runs

    def _find_gap(
        self, node: CodeNode, parent: PlacedNode, runs: Mapping[CodeNode, TargetRun]
    ) -> tuple[int, float]:
        """Return the target gap for a code that has no run of words, and the confidence in it."""
        source_gap = node.words[0]
        # A code at the edge of its parent, or of a paired sibling, stays at that edge.
        if source_gap == parent.node.words[0]:
            return parent.words[0], 1.0
        if source_gap == parent.node.words[1]:
            return parent.words[1], 1.0
        is_allowed = allowed_gaps(self._pair, node, self._offsets)
        for sibling in reversed(parent.node.children):
            run = runs.get(sibling)
            if run and sibling.closing and source_gap in sibling.words:
                gap = run.start if source_gap == sibling.words[0] else run.end
                if is_allowed[gap]:
                    return gap, run.confidence
        return self._best_gap(node, is_allowed, parent, runs)

    def _best_gap(
        self,
        node: CodeNode,
        is_allowed: Array,
        parent: PlacedNode,
        runs: Mapping[CodeNode, TargetRun],
    ) -> tuple[int, float]:
        """Return the likeliest gap in `parent` and outside `runs`, and its probability.

        Without links, it is the gap that lies as far along the target as the code does along the
        source. A gap that is not allowed is taken only if there is no other.
        """
        (source_start, source_end), (start, end) = parent.node.words, parent.words
        source_gap, is_free = node.words[0], np.zeros(len(is_allowed), bool)
        is_free[start : end + 1] = True
        for run in runs.values():
            is_free[run.start + 1 : run.end] = False
        gaps = np.flatnonzero(is_free & is_allowed if is_allowed[is_free].any() else is_free)
        finder = self._finder
        if not finder.has_links:
            share = (source_gap - source_start) / (source_end - source_start)
            return int(gaps[np.abs(gaps - start - share * (end - start)).argmin()]), 0.0
        features = gap_features(
            finder.source, finder.target, finder.links, (source_gap, source_gap)
        )
        scores = shipped_scorer().log_probabilities("gap", features)
        if node.opening.role is Role.BREAK:
            follows_punctuation = np.asarray(features["left word: is punctuation"])
            scores = with_bonus(scores, _BREAK_AFTER_PUNCTUATION_LOG_ODDS * follows_punctuation)
        return int(gaps[scores[gaps].argmax()]), float(np.exp(scores[gaps].max()))

    def _unlinked_words_around(
        self, gap: int, within: Range, runs: Mapping[CodeNode, TargetRun]
    ) -> Range:
        """Return the run of words around a gap that translate nothing and lie in no other tag.

        They are the best guess for a tag whose own words were not found.
        """

        def is_free(word: int) -> bool:
            """Return True if this target word exists, is not punctuation, and is unclaimed."""
            if not self._finder.has_links or not within[0] <= word < within[1]:
                return False
            is_linked = self._finder.links[:, word].max() > _LINKED_PROBABILITY
            is_claimed = is_linked or _is_in_a_run(word, runs)
            return self._words.target[word].isalnum() and not is_claimed

        start = end = gap
        while is_free(start - 1):
            start -= 1
        while is_free(end):
            end += 1
        return start, end

    def _is_inside_source_word(self, offset: int) -> bool:
        """Return True if a word of the source continues in lower case at this character offset."""
        text = self._pair.source
        after = text[offset : offset + 1]
        return after.islower() and continues_word(text[max(0, offset - 1) : offset], after)


def _is_in_a_run(word: int, runs: Mapping[CodeNode, TargetRun]) -> bool:
    """Return True if any of the runs holds this target word."""
    return any(run.start <= word < run.end for run in runs.values())
