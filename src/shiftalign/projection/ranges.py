"""Find the run of target words that translates a run of source words.

Each target word gains by its best link into the source run, and loses by its best link to any other
word. The run with the highest sum wins, so gaps are filled and stray links are left out.
"""

import os
import json
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shiftalign.engines.ops import Array
from shiftalign.links.alignment import Alignment

Range = tuple[int, int]
"""Of words. The end is not part of it."""

C = dict(rival=1.0, word=0.25, inner=0.3, mark=0.6, copy=1.0, least=0.1, lead=0.0, power=1.0, glue=0.3, brack=1.0, clause=0.5) | json.loads(os.environ.get("C", "{}"))
_BRACKETS = dict(zip("([{（［「『【《〈«“", ")]}）］」』】》〉»”", strict=True))
_CLOSERS = {closer: opener for opener, closer in _BRACKETS.items()}


class Found(NamedTuple):
    start: int
    end: int
    confidence: float


class Finder:
    def __init__(self, alignment: Alignment) -> None:
        """It should have weak links too."""
        self.source, self.target = alignment.source, alignment.target
        self.links = np.zeros((len(self.source), len(self.target)), np.float32)
        for i, j, probability in alignment.links:
            self.links[i, j] = probability ** C["power"]
        self._marks = np.array([*map(is_mark, self.target)], bool)
        self._brackets = bracket_pairs(self.target)
        self._folded = [word.casefold() for word in self.target]
        self._cut_costs = np.zeros(len(self.target) + 1)
        offsets = alignment.target_offsets or ()
        for j in range(1, len(offsets)):
            if offsets[j - 1][1] == offsets[j][0] and _one_word(*self.target[j - 1 : j + 1]):
                self._cut_costs[j] = C["glue"]

    def find_all(self, ranges: Sequence[Range], within: Range | None = None) -> list[Found | None]:
        """Runs that share no source word share no target word. The surest chooses first."""
        within = within or (0, len(self.target))
        found = [self._find(words, within, []) for words in ranges]
        placed: list[tuple[Range, Found]] = []
        for k in sorted(range(len(ranges)), key=lambda k: -(f.confidence if (f := found[k]) else 0)):
            taken = [other[:2] for words, other in placed if not _overlap(words, ranges[k])]
            if (best := found[k]) and any(_overlap(best[:2], other) for other in taken):
                best = found[k] = self._find(ranges[k], within, taken)
            if best:
                placed.append((ranges[k], best))
        return found

    def _find(self, words: Range, within: Range, taken: Sequence[Range]) -> Found | None:
        start, end = words
        if start == end:
            return None
        inside = self.links[start:end].max(0, initial=0)
        outside = np.delete(self.links, slice(start, end), 0).max(0, initial=0)
        free = np.zeros(len(inside), bool)
        free[slice(*within)] = True
        for other in taken:
            free[slice(*other)] = False
        (anchors,) = np.nonzero(free & (inside > C["least"]))
        if not len(anchors):
            return None
        low, high = max(within[0], anchors[0] - 3), min(within[1], anchors[-1] + 4)
        scores = self._scores(words, inside, outside, free, low, high)
        first, last = np.unravel_index(scores.argmax(), scores.shape)
        if not np.isfinite(scores[first, last]):
            return None
        first, last = int(first + low), int(last + low + 1)
        return Found(first, last, self._confidence(words, inside, outside, first, last))

    def _scores(
        self, words: Range, inside: Array, outside: Array, free: Array, low: int, high: int
    ) -> Array:
        """[first word, last word], counting from `low`."""
        own = self.source[slice(*words)]
        gains = inside - C["rival"] * outside * (1 - inside * C["lead"]) - C["inner"] * (1-np.maximum(inside, outside)) - C["word"] * 0.1
        sums, n_anchors, n_taken = (
            np.cumsum([0, *x[low:high]]) for x in (gains, inside > C["least"], ~free)
        )
        marks = self._marks[low:high]
        opening = -C["mark"] * (marks & (not is_mark(own[0]))) - self._cut_costs[low:high]
        closing = -C["mark"] * (marks & (not is_mark(own[-1]))) - self._cut_costs[low + 1 : high + 1]
        scores = (sums[1:] + closing) - (sums[:-1] - opening)[:, None]
        folded = [word.casefold() for word in own]
        for j in range(low, high - len(own) + 1):
            if self._folded[j : j + len(own)] == folded:
                scores[j - low, j - low + len(own) - 1] += C["copy"]
        if len(bracket_pairs(own)) * 2 == sum(word in _BRACKETS or word in _CLOSERS for word in own):
            places = np.arange(low, high)
            for a, b in self._brackets:
                first, last = ((places[:, None] <= k) & (k <= places) for k in (a, b))
                scores -= C["brack"] * (first != last)
        allowed = (n_anchors[1:] > n_anchors[:-1, None]) & (n_taken[1:] == n_taken[:-1, None])
        return np.where(allowed, scores, -np.inf)

    def _confidence(self, words: Range, inside: Array, outside: Array, first: int, last: int) -> float:
        """How much of the source run is linked into the target run, and the other way round."""
        rows = self.links[slice(*words), first:last].max(1)
        columns = inside[first:last]
        kept = columns.sum() / max(inside.sum() + outside[first:last].clip(columns).sum() - columns.sum(), 1e-9)
        return float(kept * (rows.mean() + columns.mean()) / 2)


def is_mark(word: str) -> bool:
    return not any(map(str.isalnum, word))


def bracket_pairs(words: Sequence[str]) -> list[tuple[int, int]]:
    """The places of brackets and quotation marks that match."""
    found, opened = [], []
    for k, word in enumerate(words):
        if word in _BRACKETS:
            opened.append(k)
        elif opened and _CLOSERS.get(word) == words[opened[-1]]:
            found.append((opened.pop(), k))
    return found


def _overlap(a: Range, b: Range) -> bool:
    return a[0] < b[1] and b[0] < a[1]


def _one_word(before: str, after: str) -> bool:
    """Whether a script runs on, as it does within a compound."""
    scripts = {unicodedata.name(char, "")[:3] for char in (before[-1], after[0])}
    return len(scripts) == 1 and before[-1].isalpha()
