"""Segment a raw pair so that the edges of its annotations fall between words."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from shiftalign.projection.ranges import Range
from shiftalign.text.segments import Offsets, RawPair, segment, words_at
from shiftalign.text.words import Pair

_MAX_COPIED_CHARACTERS = 200


def cut_pair(
    source: str,
    spans: Sequence[tuple[int, int]],
    target: str,
    segmenter: str,
    target_cuts: Iterable[int] = (),
) -> RawPair:
    """The target is also cut around any copy of a span that a mark joins to more, as in a.b."""
    cuts = set(target_cuts)
    for text in {source[start:end].strip() for start, end in spans}:
        if 0 < len(text) <= _MAX_COPIED_CHARACTERS:
            copies = re.finditer(rf"(?<!\w){re.escape(text)}(?!\w)", target)
            cuts.update(
                edge for copy in copies for edge in copy.span() if not _in_number(target, edge)
            )
    first = _cut(segment(source, segmenter), {edge for span in spans for edge in span})
    second = _cut(segment(target, segmenter), cuts)
    return RawPair(Pair(words_at(source, first), words_at(target, second)), first, second)


def words_within(offsets: Offsets, start: int, end: int) -> Range:
    first = bisect_left(offsets, start, key=lambda word: word[0])
    return first, max(first, bisect_right(offsets, end, key=lambda word: word[1]))


def _in_number(text: str, edge: int) -> bool:
    return bool(re.search(r"\d[.,]\d", text[max(0, edge - 2) : edge + 2]))


def _cut(offsets: Offsets, cuts: Collection[int]) -> Offsets:
    ordered = sorted(cuts)
    found: list[tuple[int, int]] = []
    for start, end in offsets:
        inner = ordered[bisect_right(ordered, start) : bisect_left(ordered, end)]
        found += pairwise([start, *inner, end])
    return tuple(found)
