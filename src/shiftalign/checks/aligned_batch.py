"""Define the batch of aligned pairs, in which a check first looks for those worth a closer look."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from shiftalign.adequacy import Adequacy
from shiftalign.formats.records import Row
from shiftalign.links.batch import AlignmentBatch
from shiftalign.segments.scanner import blank_protected
from shiftalign.text.identification import identify_languages
from shiftalign.text.segmenter import (
    Offsets,
    find_word_offsets,
    is_plain_text,
    locate_words,
)
from shiftalign.weights import ModelName

ExpectedLanguages = tuple[str | None, str | None]
"""The codes of the source's and the target's languages. None is for a side that is not checked."""

Result = TypeVar("Result")
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True, kw_only=True)
class AlignedBatch:
    """Many pairs with their links and languages. Side 0 is the source, and side 1 the target."""

    rows: Sequence[Row]
    texts: Sequence[tuple[str, str]]
    alignments: AlignmentBatch
    """The alignments of the raw texts, with their weak links too."""
    model: ModelName
    """The model whose regressions suit those links."""
    langs: Sequence[ExpectedLanguages]
    segmenter: str = "icu"
    """The segmenter that found the words."""
    _results: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.rows)

    def once(self, function: Callable[..., Result], *arguments: Hashable) -> Result:
        """Return what a function gives for this batch and the arguments, and call it only once."""
        key = function, arguments
        if key not in self._results:
            self._results[key] = function(self, *arguments)
        return self._results[key]

    def offsets(self, index: int, side: int) -> Offsets:
        """Return where each word of one side of a pair starts and ends in its text."""
        if self.alignments.originals:
            alignment = self.alignments.originals[index]
            if offsets := alignment.target_offsets if side else alignment.source_offsets:
                return offsets
        text = self.texts[index][side]
        if self.are_plain[side][index]:
            return locate_words(text, self.alignments.pairs[index][side])
        return find_word_offsets(text, self.segmenter)

    @cached_property
    def are_plain(self) -> list[list[bool]]:
        """Return by side and pair whether a text is sure to have no placeholder, tag or address."""
        rows_and_texts = list(zip(self.rows, self.texts, strict=True))
        return [
            [row.grammar.is_guessed and is_plain_text(texts[side]) for row, texts in rows_and_texts]
            for side in (0, 1)
        ]

    @cached_property
    def prose(self) -> list[list[str]]:
        """Return by side and pair the text, with spaces for placeholders, tags and addresses."""
        return [
            [
                texts[side] if is_plain else blank_protected(texts[side], row.grammar)
                for row, texts, is_plain in zip(self.rows, self.texts, are_plain, strict=True)
            ]
            for side, are_plain in enumerate(self.are_plain)
        ]

    @cached_property
    def likeliest_langs(self) -> list[list[str]]:
        """Return by side and pair the expected language, or else the text's likeliest one."""
        by_side = []
        for side, prose in enumerate(self.prose):
            codes = [langs[side] for langs in self.langs]
            unknown = [text for text, code in zip(prose, codes, strict=True) if not code]
            identified = iter(identify_languages(unknown))
            by_side.append([code or next(identified) for code in codes])
        return by_side

    @cached_property
    def adequacy(self) -> Adequacy:
        """Return what the links say of whether the sides match, and whether one says more."""
        return Adequacy(self.alignments, self.model)


def indices_by_value(values: Iterable[Key]) -> dict[Key, list[int]]:
    """Return the indices at which each distinct value stands."""
    indices = defaultdict(list)
    for index, value in enumerate(values):
        indices[value].append(index)
    return indices
