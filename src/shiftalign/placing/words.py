"""Split a raw pair into words, so that the edges of its annotations fall between words."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from shiftalign.links.pairs import RawPair
from shiftalign.placing.runs import Range
from shiftalign.segments.scanner import find_protected
from shiftalign.text.segmenter import Offsets, find_word_offsets, words_at
from shiftalign.text.words import Pair

_MAX_COPY_CHARACTERS = 200  # A judgement: longer text is translated, and not copied.
_LETTER_DIGIT_BOUNDARY = re.compile(r"(?<=[^\W\d_])(?=\d)|(?<=\d)(?=[^\W\d_])")


def split_at_spans(
    source: str,
    spans: Sequence[Range],
    target: str,
    segmenter: str,
    target_cuts: Iterable[int] = (),
) -> RawPair:
    """Split both texts into words, with a word boundary at each edge of the source's `spans`.

    The target gets the same boundaries wherever it copies the source. It is cut around a copied
    span that punctuation joins to more text, as in file.Save, and inside a copied word that a span
    cuts, as in H2O. If a span is a footnote's number, letters are also cut from digits.
    `target_cuts` are further character offsets at which to cut the target.
    """
    cuts = set(target_cuts)
    for span_text in {source[start:end].strip() for start, end in spans}:
        for copy in _find_copies(span_text, target):
            cuts.update(edge for edge in copy if not _is_inside_number(target, edge))
    if any(_is_note_or_suffix(source, start, end, target) for start, end in spans):
        cuts.update(match.start() for match in _LETTER_DIGIT_BOUNDARY.finditer(target))
    for start, end, _ in find_protected(target):
        cuts.difference_update(range(start + 1, end))
    source_words = find_word_offsets(source, segmenter, with_markup=True)
    span_edges = sorted({edge for span in spans for edge in span})
    for start, end in source_words:
        if inner_edges := _strictly_between(span_edges, start, end):
            for copy_start, _ in _find_copies(source[start:end], target):
                cuts.update(copy_start + edge - start for edge in inner_edges)
    source_offsets = _cut_words(source, source_words, span_edges)
    target_offsets = _cut_words(
        target, find_word_offsets(target, segmenter, with_markup=True), cuts
    )
    words = Pair(words_at(source, source_offsets), words_at(target, target_offsets))
    return RawPair(words, source_offsets, target_offsets)


def words_within(offsets: Offsets, start: int, end: int) -> Range:
    """Return the run of words that lie wholly within the characters `start:end`."""
    first = bisect_left(offsets, start, key=lambda word: word[0])
    return first, max(first, bisect_right(offsets, end, key=lambda word: word[1]))


def _is_note_or_suffix(source: str, start: int, end: int, target: str) -> bool:
    """Return True if a span is a number on a word, as a footnote's is, or the ending of 1st."""
    before, text = source[max(0, start - 1) : start], source[start:end]
    if text[:1].isdigit() and not any(map(str.isalpha, text)):
        return bool(before.strip()) or not _find_copies(text, target)
    return before.isdigit() and text.isalpha()


def _find_copies(text: str, target: str) -> list[Range]:
    """Return the character spans at which `text` occurs in `target` as whole words."""
    if not 0 < len(text) <= _MAX_COPY_CHARACTERS:
        return []
    return [copy.span() for copy in re.finditer(rf"(?<!\w){re.escape(text)}(?!\w)", target)]


def _is_inside_number(text: str, offset: int) -> bool:
    """Return True if an offset is next to the separator in a number such as 1,000 or 2.5."""
    return bool(re.search(r"\d[.,]\d", text[max(0, offset - 2) : offset + 2]))


def _strictly_between(sorted_offsets: Sequence[int], start: int, end: int) -> Sequence[int]:
    """Return the offsets that are greater than `start` and less than `end`."""
    return sorted_offsets[bisect_right(sorted_offsets, start) : bisect_left(sorted_offsets, end)]


def _cut_words(text: str, words: Offsets, cuts: Collection[int]) -> Offsets:
    """Return the offsets of a text's words, after splitting each word that a cut falls inside."""
    sorted_cuts = sorted(cuts)
    offsets: list[Range] = []
    for start, end in words:
        inner_cuts = _strictly_between(sorted_cuts, start, end)
        if not inner_cuts:
            offsets.append((start, end))
            continue
        # Each part is segmented again, since the part 'file.' of file.Save is two words.
        for part_start, part_end in pairwise([start, *inner_cuts, end]):
            part_words = find_word_offsets(text[part_start:part_end])
            offsets += [(part_start + first, part_start + last) for first, last in part_words]
    return tuple(offsets)
