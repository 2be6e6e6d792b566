"""Define what a check may look at: one pair, with its links and its expected languages."""

from dataclasses import replace
from functools import cached_property

from shiftalign.checks.aligned_batch import AlignedBatch, ExpectedLanguages
from shiftalign.formats.records import Row
from shiftalign.links.alignment import Alignment, Link
from shiftalign.links.batch import AlignmentBatch
from shiftalign.text.segmenter import Offsets, words_at

SIDE_NAMES = "source", "target"


class AlignedRow:
    """One pair of a batch, with all that a check may look at. Side 0 is the source."""

    def __init__(self, batch: AlignedBatch, index: int) -> None:
        self.batch, self.index = batch, index
        self.row, self.texts, self.langs = batch.rows[index], batch.texts[index], batch.langs[index]
        self.words = batch.alignments.pairs[index]
        self.prose = batch.prose[0][index], batch.prose[1][index]
        """Both texts, with spaces in place of their placeholders, tags and addresses."""
        self._offsets: dict[int, Offsets] = {}

    @classmethod
    def alone(cls, row: Row, alignment: Alignment, langs: ExpectedLanguages) -> "AlignedRow":
        """Return a row as the only pair of a batch. The alignment is from a neural model."""
        batch = AlignedBatch(
            rows=[row],
            texts=[row.texts],
            alignments=AlignmentBatch.of([alignment]),
            model="default",
            langs=[langs],
        )
        return cls(batch, 0)

    @cached_property
    def alignment(self) -> Alignment:
        """Return the alignment of the raw texts, with its weak links too."""
        alignment = self.batch.alignments.alignment(self.index)
        return replace(alignment, source_offsets=self.offsets(0), target_offsets=self.offsets(1))

    @cached_property
    def links(self) -> tuple[Link, ...]:
        """Return the alignment's links, which is quicker than making all of it."""
        return self.batch.alignments.alignment(self.index).links

    def words_in_prose(self, side: int) -> tuple[str, ...]:
        """Return one side's words, with spaces in the same places as its prose."""
        is_unchanged = self.prose[side] == self.texts[side]
        return self.words[side] if is_unchanged else words_at(self.prose[side], self.offsets(side))

    def prose_words(self, side: int) -> list[str]:
        """Return one side's words that start with a letter and are in no placeholder."""
        words = zip(self.words[side], self.words_in_prose(side), strict=True)
        return [word for word, in_prose in words if in_prose[0].isalpha()]

    def offsets(self, side: int) -> Offsets:
        """Return where each word of one side starts and ends in its text."""
        if side not in self._offsets:
            self._offsets[side] = self.batch.offsets(self.index, side)
        return self._offsets[side]

    @property
    def is_only_placeholders(self) -> bool:
        """Return True if both sides are the same placeholders or tags, and hold no text."""
        if self.prose[0].strip():
            return False
        source, target = (text.strip() for text in self.texts)
        has_codes = self.row.source_segment or self.row.target_segment
        return source == target and bool(source) and not has_codes and not self.row.error

    @property
    def can_be_judged_by_links(self) -> bool:
        """Return False if links prove nothing, as the sides are the same or only punctuation."""
        source, target = self.texts
        has_words = any(map(str.isalnum, source + target))
        return has_words and source.casefold().split() != target.casefold().split()
