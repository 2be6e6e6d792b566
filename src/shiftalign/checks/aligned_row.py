"""Define what a check may look at: one pair, with its links and its expected languages."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from shiftalign.adequacy import Adequacy
from shiftalign.formats.records import Row
from shiftalign.links.alignment import Alignment
from shiftalign.segments.scanner import blank_protected
from shiftalign.weights import ModelName

ExpectedLanguages = tuple[str | None, str | None]
"""The codes of the source's and the target's languages. None is for a side that is not checked."""

SIDE_NAMES = "source", "target"


@dataclass(frozen=True)
class AlignedRow:
    """A pair with all that a check may look at. Side 0 is the source, and side 1 the target."""

    row: Row
    texts: tuple[str, str]
    alignment: Alignment
    """The alignment of the raw texts, with its weak links too."""
    model: ModelName
    """The model whose regressions suit the alignment's links."""
    langs: ExpectedLanguages

    @cached_property
    def prose(self) -> list[str]:
        """Return both texts with spaces in place of their placeholders, tags and addresses."""
        return [blank_protected(text, self.row.grammar) for text in self.texts]

    @cached_property
    def prose_words(self) -> list[list[str]]:
        """Return, for both sides, the words that start with a letter and are in no placeholder."""
        return [self._prose_words_of(side) for side in (0, 1)]

    def _prose_words_of(self, side: int) -> list[str]:
        """Return one side's words that start with a letter and are in no placeholder."""
        words = self.alignment.target if side else self.alignment.source
        prose, words_and_offsets = self.prose[side], zip(words, self.offsets(side), strict=True)
        return [word for word, (start, _) in words_and_offsets if prose[start].isalpha()]

    def offsets(self, side: int) -> Sequence[tuple[int, int]]:
        """Return where each word of one side starts and ends in its text."""
        return (self.alignment.target_offsets if side else self.alignment.source_offsets) or ()

    @cached_property
    def adequacy(self) -> Adequacy:
        """Return what the links say of whether the sides match, and whether one says more."""
        return Adequacy(self.alignment, self.model)

    @cached_property
    def is_only_placeholders(self) -> bool:
        """Return True if both sides are the same placeholders or tags, and hold no text."""
        source, target = (text.strip() for text in self.texts)
        has_codes = self.row.source_segment or self.row.target_segment
        is_same = source == target and not has_codes and not self.row.error
        return is_same and bool(source) and not self.prose[0].strip()

    @cached_property
    def can_be_judged_by_links(self) -> bool:
        """Return False if links prove nothing, as the sides are the same or only punctuation."""
        source, target = self.texts
        has_words = any(map(str.isalnum, source + target))
        return has_words and source.casefold().split() != target.casefold().split()
