"""Segment a raw pair so that the edges of its annotations fall between words."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from shiftalign.jobs.project.ranges import Range
from shiftalign.links.pairs import RawPair
from shiftalign.text.protected import protected
from shiftalign.text.segments import Offsets, segment, words_at
from shiftalign.text.words import Pair

_MAX_COPIED_CHARACTERS = 200


def cut_pair(
    source: str,
    spans: Sequence[tuple[int, int]],
    target: str,
    segmenter: str,
    target_cuts: Iterable[int] = (),
) -> RawPair:
    """The target is also cut around any copy of a span that a mark joins to more, as in a.b,
    and inside any copy of a word that a span cuts, as in H2O."""
    cuts = set(target_cuts)
    for text in {source[start:end].strip() for start, end in spans}:
        cuts.update(k for copy in _copies(text, target) for k in copy if not _in_number(target, k))
    cuts -= {k for start, end, _ in protected(target) for k in range(start + 1, end)}
    words = segment(source, segmenter, with_markup=True)
    edges = sorted({edge for span in spans for edge in span})
    for start, end in words:
        inner = edges[bisect_right(edges, start) : bisect_left(edges, end)]
        for copy in _copies(source[start:end], target) if inner else ():
            cuts.update(copy[0] + edge - start for edge in inner)
    first = _cut(source, words, edges)
    second = _cut(target, segment(target, segmenter, with_markup=True), cuts)
    return RawPair(Pair(words_at(source, first), words_at(target, second)), first, second)


def words_within(offsets: Offsets, start: int, end: int) -> Range:
    first = bisect_left(offsets, start, key=lambda word: word[0])
    return first, max(first, bisect_right(offsets, end, key=lambda word: word[1]))


def _copies(text: str, target: str) -> list[tuple[int, int]]:
    if not 0 < len(text) <= _MAX_COPIED_CHARACTERS:
        return []
    return [copy.span() for copy in re.finditer(rf"(?<!\w){re.escape(text)}(?!\w)", target)]


def _in_number(text: str, edge: int) -> bool:
    return bool(re.search(r"\d[.,]\d", text[max(0, edge - 2) : edge + 2]))


def _cut(text: str, offsets: Offsets, cuts: Collection[int]) -> Offsets:
    ordered = sorted(cuts)
    found: list[tuple[int, int]] = []
    for start, end in offsets:
        inner = ordered[bisect_right(ordered, start) : bisect_left(ordered, end)]
        if not inner:
            found.append((start, end))
            continue
        for a, b in pairwise([start, *inner, end]):  # Of file.Save, 'file.' is two words.
            found += [(a + first, a + last) for first, last in segment(text[a:b])]
    return tuple(found)
