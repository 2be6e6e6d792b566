"""View an alignment as two sides, each with its words and their links."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.in_memory import items_in
from shiftalign.links.alignment import Alignment, alignment_of_record
from shiftalign.text.arguments import each_checked
from shiftalign.text.labels import find_accelerators
from shiftalign.text.segmenter import Offsets
from shiftalign.text.words import Words

_ACCELERATOR_SIGN = re.compile("[&_~]")


class AlignedSide(NamedTuple):
    """One sentence of an aligned pair, with the links of each of its words."""

    words: Words
    offsets: Offsets | None
    """The character span of each word in the raw text, or None if the text came tokenised."""
    partners: list[list[int]]
    """For each word, the indices of the words in the other sentence that it is linked to."""

    def text(self, start: int = 0, end: int | None = None) -> str:
        """Return the words from `start` to before `end` as text, spaced as the input was."""
        indices = range(start, len(self.words) if end is None else end)
        parts = (f" {self.words[i]}" if self.follows_space(i) else self.words[i] for i in indices)
        return "".join(parts).strip()

    def follows_space(self, index: int) -> bool:
        """Return True unless the word at `index` touches the word before it in the raw text."""
        if not self.offsets or index == 0:
            return True
        return self.offsets[index - 1][1] < self.offsets[index][0]


def sides_of_alignments(
    alignments: Iterable[Alignment] | Alignment,
) -> Iterator[tuple[AlignedSide, AlignedSide]]:
    """Yield the source side and the target side of each alignment, refusing any other object."""
    if isinstance(alignments, Alignment):
        alignments = [alignments]
    return each_checked(_sides_of_alignment, items_in(alignments, "alignment"), "alignment")


def _sides_of_alignment(alignment: object) -> tuple[AlignedSide, AlignedSide]:
    """Return the two sides of one alignment, without the marks of any accelerators."""
    if isinstance(alignment, Mapping):
        alignment = alignment_of_record(alignment)
    if not isinstance(alignment, Alignment):
        raise ShiftalignError(f"give the results of an Aligner, not {alignment!r:.60}")
    source = AlignedSide(alignment.source, alignment.source_offsets, alignment.by_source())
    target = AlignedSide(alignment.target, alignment.target_offsets, alignment.by_target())
    if not _ACCELERATOR_SIGN.search("".join([*source.words, *target.words])):
        return source, target
    source_mark, target_mark = find_accelerators(source.text(), target.text())
    if source_mark:
        source, target = _remove_mark(source, target, source_mark)
    if target_mark:
        target, source = _remove_mark(target, source, target_mark)
    return source, target


def _remove_mark(
    side: AlignedSide, other: AlignedSide, mark: tuple[int, int]
) -> tuple[AlignedSide, AlignedSide]:
    """Return both sides without an accelerator's mark, which is a span of `side.text()`.

    The parts into which the mark had cut a word are joined again, and so are their links.
    """
    text = side.text()
    words: list[str] = []
    offsets: list[tuple[int, int]] = []
    new_indices = {}
    end = previous_end = 0
    for index, old_word in enumerate(side.words):
        start = text.index(old_word.strip(), end)
        end = start + len(old_word.strip())
        word = text[start : min(end, mark[0])] + text[max(start, mark[1]) : end]
        if not word:
            continue
        is_parted_by_mark = bool(words) and (previous_end, start) == mark
        if is_parted_by_mark and words[-1][-1].isalnum() and word[0].isalnum():
            word, start = words.pop() + word, offsets.pop()[0]
        new_indices[index] = len(words)
        words.append(word)
        offsets.append((start, end))
        previous_end = end

    other_partners = [
        sorted({new_indices[i] for i in partners if i in new_indices})
        for partners in other.partners
    ]
    partners = [
        [j for j, linked in enumerate(other_partners) if i in linked] for i in range(len(words))
    ]
    return (
        AlignedSide(tuple(words), tuple(offsets) if side.offsets else None, partners),
        other._replace(partners=other_partners),
    )
