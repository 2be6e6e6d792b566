"""Find the run of target words that translates a run of source words.

Each target word gains by its best link into the source run, and loses by its best link to any other
word. The run with the highest sum wins, so gaps are filled and stray links are left out. Its edges
then count for or against it. All constants are in units of a sure link.
"""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shiftalign.links.alignment import Alignment
from shiftalign.runtime.ops import Array
from shiftalign.text.protected import Kind, kind_of

Range = tuple[int, int]
"""Of words. The end is not part of it."""

_LEAST = 0.1  # With no link above this, a run is not found.
_LEAST_CONFIDENCE = 0.1
_REACH = 3  # How many words past such links an edge may lie.
_RIVAL = 0.7
_UNLINKED = 0.2
# A short word that is no source word's first choice is mostly an article or a particle.
_SHORT_BYTES, _SHORT_WEIGHT = 3, 0.1
_MARK = 0.6  # Against punctuation at an edge where the source has none.
_COMPOUND = 0.3  # Against an edge between two words of one unspaced script.
_NUMBER = 3.0  # Against an edge inside one, as in 16 000.
_SPACED_NUMBER = re.compile(r"\d{1,3} \d{3}(?:[.,]\d+)?")
_HALF_BRACKET = 1.0
_CAPITAL = 0.3
_NEIGHBOUR = 0.5  # For an end before the same mark as in the source.
_COPY = 1.0
_SENTENCE = 1.0
_MARKUP = (Kind.CHARACTER, Kind.TAG, Kind.STYLE, Kind.SYNTAX)
_BRACKETS = dict(zip("([{（［「『【《〈«“", ")]}）］」』】》〉»”", strict=True))
_CLOSERS = {closer: opener for opener, closer in _BRACKETS.items()}


class Located(NamedTuple):
    """A run of target words. The end is not part of it."""

    start: int
    end: int
    confidence: float


class SpanFinder:
    """Finds runs in one pair. `links` is [source words, target words], of probabilities."""

    def __init__(self, alignment: Alignment, *, for_tags: bool = False) -> None:
        """It should have weak links too. A tag, unlike a name, takes in words that were added."""
        self._for_tags = for_tags
        self._source, target = alignment.source, alignment.target
        # A pair that was too long to align has no links, and its grid would not fit in memory.
        self.has_links = bool(alignment.links)
        self.links = np.zeros((len(self._source), len(target) if self.has_links else 0), np.float32)
        for i, j, probability in alignment.links:
            self.links[i, j] = probability
        self._folded = [word.casefold() for word in target]
        self._marks = np.array([*map(_is_mark, target)], bool)
        self._short = np.array([*map(_is_short, target)], bool)
        self._capitals = np.array([j > 0 and word[:1].isupper() for j, word in enumerate(target)])
        self._source_breaks, self._breaks = _breaks(self._source), _breaks(target)
        self._brackets = bracket_pairs(target)
        self._cut_costs, offsets = np.zeros(len(target) + 1), alignment.target_offsets or ()
        for j in range(1, len(target) if offsets else 0):
            if offsets[j - 1][1] == offsets[j][0] and _one_script(target[j - 1][-1], target[j][0]):
                self._cut_costs[j] = _COMPOUND
        known = set(self._source)
        for j, both in enumerate(pairwise(target), 1):
            if _SPACED_NUMBER.fullmatch(" ".join(both)) and not known.issuperset(both):
                self._cut_costs[j] = _NUMBER

    def find_all(
        self, ranges: Sequence[Range], within: Range | None = None
    ) -> list[Located | None]:
        """Runs that share no source word share no target word. The surest chooses first."""
        if not self.has_links:
            return [None] * len(ranges)
        within = within or (0, len(self._folded))
        found = [self._find(words, within, []) for words in ranges]
        doubts = [-first.confidence if first else 0 for first in found]
        placed: list[tuple[Range, Located]] = []
        for k in sorted(range(len(ranges)), key=doubts.__getitem__):
            taken = [other[:2] for words, other in placed if not _overlap(words, ranges[k])]
            best = found[k]
            if best and any(_overlap(best[:2], other) for other in taken):
                best = found[k] = self._find(ranges[k], within, taken)
            if best:
                placed.append((ranges[k], best))
        return found

    def _find(self, words: Range, within: Range, taken: Sequence[Range]) -> Located | None:
        own = self.links[slice(*words)]
        inside = own.max(0, initial=0)
        free = np.zeros(len(inside), bool)
        free[slice(*within)] = True
        for other in taken:
            free[slice(*other)] = False
        (anchors,) = np.nonzero(free & (inside > _LEAST))
        if not len(anchors):
            return None
        low, high = max(within[0], anchors[0] - _REACH), min(within[1], anchors[-1] + _REACH + 1)
        seen = slice(int(low), int(high))
        leads = np.isin(np.arange(len(inside)), own.argmax(1))[seen]
        inside, outside = inside[seen], np.delete(self.links[:, seen], slice(*words), 0)
        rivals = outside.max(0, initial=0)
        counted = inside * np.where(self._short[seen] & ~leads, _SHORT_WEIGHT, 1)
        gains = counted - _RIVAL * rivals - _UNLINKED * (1 - np.maximum(counted, rivals))
        scores = _sums(gains) + self._edges(words, seen, 1 - inside * leads)
        allowed = (_sums(inside > _LEAST) > 0) & (_sums(~free[seen]) == 0)
        first, last = divmod(int(np.where(allowed, scores, -np.inf).argmax()), len(inside))
        run = slice(first, last + 1)
        # The share of the links that stay between the two runs, times how strong those are.
        kept = inside[run].sum() / (own.max(0).sum() + (rivals - inside)[run].clip(0).sum())
        strength = (own[:, seen][:, run].max(1).mean() + inside[run].mean()) / 2
        confidence = min(1.0, float(kept * strength))
        found = Located(seen.start + first, seen.start + last + 1, confidence)
        return found if confidence > _LEAST_CONFIDENCE else None

    def _edges(self, words: Range, seen: slice, unsure: Array) -> Array:
        """[first word, last word], of those that are seen."""
        own, after = self._source[slice(*words)], slice(seen.start + 1, seen.stop + 1)
        marks = _MARK * self._marks[seen] * unsure
        opening, closing = -self._cut_costs[seen], -self._cut_costs[after]
        if not _is_mark(own[0]):
            opening -= marks
        if not _is_mark(own[-1]):
            closing -= marks
        if own[0][:1].isupper() and words[0]:
            opening += _CAPITAL * self._capitals[seen]
        if len(own) > 3 and self._source_breaks[list(words)].all():
            opening += _SENTENCE * self._breaks[seen]
            closing += _SENTENCE * self._breaks[after]
        if self._for_tags:
            beside = np.pad(self.links.clip(max=1), 1)
            beside[-1, -1] = 1  # The two texts' ends are linked.
            if all(map(_is_mark, self._source[words[1] : words[1] + 1])):
                closing += _NEIGHBOUR * beside[words[1] + 1, seen.start + 2 : seen.stop + 2]
            if words[1] == len(self._source) - 1 and self._folded[-1] == self._source[-1]:
                closing[len(self._folded) - 1 - seen.start :] -= _COPY  # The sentence's own stop.
        scores = opening[:, None] + closing
        folded, target = [word.casefold() for word in own], self._folded[seen]
        for j in range(len(target) - len(own) + 1):
            if target[j : j + len(own)] == folded:
                scores[j, j + len(own) - 1] += _COPY
        n_brackets = sum(word in _BRACKETS or word in _CLOSERS for word in own)
        if n_brackets == 2 * len(bracket_pairs(own)):
            for a, b in self._brackets:
                if seen.start <= a < seen.stop or seen.start <= b < seen.stop:
                    a, b = max(0, a + 1 - seen.start), b - seen.start
                    scores[:a, max(0, a - 1) : b] -= _HALF_BRACKET
                    scores[a : b + 1, b:] -= _HALF_BRACKET
        return scores


def bracket_pairs(words: Sequence[str]) -> list[tuple[int, int]]:
    """The places of brackets and quotation marks that match."""
    found, opened = [], []
    for k, word in enumerate(words):
        if word in _BRACKETS:
            opened.append(k)
        elif opened and _CLOSERS.get(word) == words[opened[-1]]:
            found.append((opened.pop(), k))
    return found


def crossings(links: Array, start: int, end: int) -> Array:
    """For each gap of the target: how much links cross a line to it from these source words.

    Those of the nearest words count most.
    """
    early = (links[:start] / np.sqrt(np.arange(start)[::-1] + 0.5)[:, None]).sum(0)
    late = (links[end:] / np.sqrt(np.arange(len(links) - end) + 0.5)[:, None]).sum(0)
    return np.cumsum([0, *late]) + early.sum() - np.cumsum([0, *early])


def _sums(values: Array) -> Array:
    """[first, last], with both counted."""
    totals = np.concatenate([[0], np.cumsum(values)]).astype(np.float32)
    return totals[1:] - totals[:-1, None]


def _is_mark(word: str) -> bool:
    return not any(map(str.isalnum, word)) or kind_of(word) in _MARKUP


def _is_short(word: str) -> bool:
    """Chinese and Japanese names are often cut into single characters, which are not."""
    if unicodedata.name(word[:1] or " ", "").startswith(("CJK", "KATAKANA", "HANGUL")):
        return word in ("的", "了")
    return len(word.encode(errors="replace")) <= _SHORT_BYTES


def _overlap(a: Range, b: Range) -> bool:
    return a[0] < b[1] and b[0] < a[1]


def _one_script(first: str, second: str) -> bool:
    return first.isalpha() and unicodedata.name(first, "")[:3] == unicodedata.name(second, "")[:3]


def _breaks(words: Sequence[str]) -> Array:
    """For each gap between words, and both ends: whether a sentence may start or end there."""
    return np.array([True, *(word in set(".!?:。！？：") for word in words[:-1]), True])
