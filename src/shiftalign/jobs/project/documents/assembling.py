"""Make the new text of each block from the pieces of the translation, and note what is in doubt."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from shiftalign.characters import UNSPACED
from shiftalign.formats.documents.blocks import UNSEEN_KINDS, Block, BlockTranslation, Kind
from shiftalign.formats.documents.inline import cut_segment
from shiftalign.jobs.project.documents.codes import SentenceCodes
from shiftalign.jobs.project.documents.joining import join_into_paragraphs
from shiftalign.jobs.project.documents.labels import typed_label
from shiftalign.jobs.project.documents.sides import DocumentSide, Piece, squeezed
from shiftalign.methods.windows import WINDOW_PAIRS
from shiftalign.placing.codes import PlacedCodes, PlacingModel, place_codes
from shiftalign.segments.segment import Code, Segment
from shiftalign.text.passages import Passage
from shiftalign.text.sentences import collapse_spaces, ends_sentence, sentence_spans

# These are judgements.
_MIN_SURE_CONFIDENCE = 0.5
_MAX_QUOTED_CHARACTERS = 60
_MAX_SPLIT_SHARE = (
    0.5  # If more of the paragraphs are split, the translation has a line for each sentence.
)

# A paragraph cannot be added beside these, or would not be read there.
_ASIDE_KINDS = UNSEEN_KINDS | {Kind.CODE, Kind.TITLE, Kind.TEXT_BOX}
_NESTED_KINDS = (Kind.CELL, Kind.CONTENTS, Kind.LIST_ITEM, Kind.NOTE)


class BlockLine(NamedTuple):
    """A source paragraph, which is a block or a part of one between line breaks."""

    block: Block
    start: int
    """Its offset in the block's text."""


class _BlockPart(NamedTuple):
    """A stretch of a block, with the span of its translation if it has one."""

    segment: Segment
    target: range
    codes: SentenceCodes | None
    """What places its codes. It is None if the source's own text is written."""


class Assembler:
    """Builds the translations of a document's blocks.

    Attributes:
        translations: The new text of each block. Its `comments` are the doubts about it.
        untranslated: The source text that stays for lack of a translation, by block.
        source_texts: All the text that will be in the output, and is not from the translation.
        typed_marks: The translation's bullets, numbers and marks that the format shows by itself.
        unplaced: The translation's alt texts, titles and the like that the source lacks.
    """

    def __init__(
        self, source: DocumentSide, lines: Sequence[BlockLine], target: DocumentSide
    ) -> None:
        self._source, self._lines, self._target = source, lines, target
        self.translations: dict[Block, BlockTranslation] = defaultdict(BlockTranslation)
        self.untranslated: dict[Block, list[str]] = defaultdict(list)
        self.source_texts: list[str] = []
        self.typed_marks: list[str] = []
        self.unplaced: list[Passage] = []

    def assemble(
        self,
        blocks: Sequence[Block],
        pieces: Sequence[Piece],
        model: PlacingModel,
        progress: Callable[[int, int], object],
    ) -> None:
        """Translate every block that has pieces, and add the paragraphs that are in no piece."""
        pieces_of: dict[Block, list[Piece]] = defaultdict(list)
        for piece in pieces:
            paragraph = self._source.paragraph_at(piece.source.start)
            line = self._lines[paragraph]
            shift = line.start - self._source.starts[paragraph]
            in_block = range(piece.source.start + shift, piece.source.stop + shift)
            pieces_of[line.block].append(piece._replace(source=in_block))
        parts_of = {block: self._cut_block(block, pieces_of[block]) for block in blocks}
        sentences = [part.codes for parts in parts_of.values() for part in parts if part.codes]
        placed = dict(zip(sentences, _place(sentences, model, progress), strict=True))
        may_split = self._has_real_paragraphs(parts_of)
        for block, parts in parts_of.items():
            if any(part.codes for part in parts):
                segments = [placed[part.codes] if part.codes else part.segment for part in parts]
                self._join_parts(block, parts, segments, may_split=may_split)
            elif any(part.target for part in parts):
                self.translations[block].is_same = True
        self._add_new_paragraphs(pieces)
        self._copy_titles(blocks)

    def _cut_block(self, block: Block, pieces: Sequence[Piece]) -> list[_BlockPart]:
        """Cut a block into its pieces and the stretches between them that have no translation."""
        text, starts, targets, end = block.segment.text, [], [], 0
        whole = range(pieces[0].target.start, pieces[-1].target.stop) if pieces else range(0)
        is_contiguous = len(whole) - sum(len(piece.target) for piece in pieces) < 2 * len(pieces)
        if is_contiguous and _is_same(block.segment, self._target.text_of(whole)):
            return [_BlockPart(block.segment, whole, None)]
        for piece in [*pieces, Piece(range(len(text), len(text)), range(0), 1)]:
            if between := text[end : piece.source.start].strip():
                starts.append(text.index(between, end))
                targets.append(range(0))
                self.source_texts.append(between)
                if _needs_translation(between, block.kind):
                    self.untranslated[block].append(between)
            if piece.target:
                starts.append(piece.source.start)
                targets.append(
                    piece.target if targets else self._without_label(block, piece.target)
                )
            end = piece.source.stop
        segments = cut_segment(block.segment, starts[1:])
        parts = list(map(self._make_part, segments, targets))
        if any(part.codes for part in parts) and any(
            piece.confidence < _MIN_SURE_CONFIDENCE for piece in pieces
        ):
            doubt = f"this may not be the translation of {quoted_start(text)}"
            self.translations[block].comments.append(doubt)
        return parts

    def _make_part(self, segment: Segment, target: range) -> _BlockPart:
        """Return a stretch of a block. If its translation is the same text, it stays as it is."""
        if not target:
            return _BlockPart(segment, target, None)
        codes = SentenceCodes(segment, self._target.text_of(target))
        self.typed_marks += codes.typed_marks
        return _BlockPart(
            segment, target, None if _is_same(segment, codes.request.target) else codes
        )

    def _without_label(self, block: Block, target: range) -> range:
        """Return a block's translation without a typed bullet or number that the format shows."""
        label = typed_label(block, self._target.text_of(target))
        self.typed_marks.append(label)
        return target[len(label) :]

    def _has_real_paragraphs(self, parts_of: dict[Block, list[_BlockPart]]) -> bool:
        """Return True unless the translation seems to have a line for each sentence."""
        paragraphs = [
            passage.text for passage in self._target.passages if ends_sentence(passage.text)
        ]
        if any(len(sentence_spans(text)) > 2 for text in paragraphs):
            return True
        n_split = n_long = 0
        for block, parts in parts_of.items():
            spans = [part.target for part in parts if part.target]
            if block.kind is Kind.PARAGRAPH and len(spans) > 1:
                n_long += 1
                n_split += "\n" in self._target.text[spans[0].start : spans[-1].stop]
        return n_split < 2 or n_split <= _MAX_SPLIT_SHARE * n_long

    def _join_parts(
        self,
        block: Block,
        parts: Sequence[_BlockPart],
        segments: Sequence[Segment],
        *,
        may_split: bool,
    ) -> None:
        """Give a block the paragraphs that its parts' segments make together."""
        new = self.translations[block]
        items: list[str | Code] = []
        for before, part, segment in zip([None, *parts], parts, segments, strict=False):
            if before and before.target and part.target and before.target.stop <= part.target.start:
                items.append(self._target.text[before.target.stop : part.target.start][:1])
            elif before:
                items.append(" ")
            items += segment.parts()
            if part.codes:
                new.comments += part.codes.doubts
                self.source_texts += part.codes.kept_texts
        is_split = may_split and block.kind is Kind.PARAGRAPH
        new.paragraphs = join_into_paragraphs(items, may_split=is_split)

    def _add_new_paragraphs(self, pieces: Sequence[Piece]) -> None:
        """Add each paragraph of the translation that is in no piece, next to its neighbours."""
        block_of = {
            index: self._lines[self._source.paragraph_at(piece.source.start)].block
            for piece in pieces
            for index in self._target.paragraphs_in(piece.target)
        }
        anchors = sorted(index for index in block_of if block_of[index].kind not in _ASIDE_KINDS)
        running = [line.block for line in self._lines[: self._source.n_running]]
        last = next(
            (block for block in running[::-1] if block.kind not in _ASIDE_KINDS), running[-1]
        )
        for index, passage in enumerate(self._target.passages):
            if index not in block_of and index >= self._target.n_running:
                self.unplaced.append(passage)
            elif index not in block_of:
                n_before = bisect_left(anchors, index)
                following = block_of[anchors[n_before]] if n_before < len(anchors) else None
                previous = block_of[anchors[n_before - 1]] if n_before else None
                self._add_paragraph(
                    collapse_spaces(passage.text),
                    previous or following or last,
                    following,
                    is_first=not previous,
                )

    def _add_paragraph(
        self, text: str, block: Block, following: Block | None, *, is_first: bool
    ) -> None:
        """Add a paragraph after a block, or before the next where that keeps it out of a table."""
        leaves_table = (
            block.kind in _NESTED_KINDS and following and following.kind not in _NESTED_KINDS
        )
        if following and (is_first or leaves_table):
            block = following
            self.translations[block].before.append(text)
        else:
            self.translations[block].after.append(text)
        doubt = f"{quoted_start(text)} translates nothing in the source, and was added here"
        self.translations[block].comments.append(doubt)

    def _copy_titles(self, blocks: Sequence[Block]) -> None:
        """Give a title or a label of a book's navigation the translation of the same heading."""
        translation_of = {
            squeezed(block.segment.text): new.text or block.segment.text
            for block, new in self.translations.items()
            if (new.paragraphs or new.is_same)
            and block.kind in (Kind.HEADING, Kind.TITLE, Kind.METADATA)
        }
        for block in blocks:
            text = translation_of.get(squeezed(block.segment.text))
            is_label = block.kind in (Kind.TITLE, Kind.METADATA)
            if text and is_label and self.untranslated.get(block) == [block.segment.text.strip()]:
                offsets = block.segment.code_offsets()
                if squeezed(text) == squeezed(block.segment.text):
                    del self.untranslated[block]
                elif set(offsets.values()) <= {0, len(block.segment.text)}:
                    before = [code for code in offsets if not offsets[code]]
                    parts: list[str | Code] = [*before, text, *block.segment.codes[len(before) :]]
                    self.translations[block].paragraphs = [Segment(parts)]
                    self.source_texts.remove(self.untranslated.pop(block)[0])
                    self.source_texts.append(text)


def quoted_start(text: str) -> str:
    """Return a text in quotation marks for a message, or only its start if it is long."""
    is_long = len(text) > _MAX_QUOTED_CHARACTERS
    return f"“{text[:_MAX_QUOTED_CHARACTERS].rstrip()}…”" if is_long else f"“{text}”"


def _place(
    sentences: Sequence[SentenceCodes], model: PlacingModel, progress: Callable[[int, int], object]
) -> Iterator[Segment]:
    """Yield each translation with its codes, aligning a window of sentences at a time."""
    for start in range(0, len(sentences), WINDOW_PAIRS):
        window = sentences[start : start + WINDOW_PAIRS]
        coded = [sentence for sentence in window if sentence.needs_links()]
        answers = place_codes([sentence.request for sentence in coded], model)
        answer_of = dict(zip(coded, answers, strict=True))
        yield from (sentence.finish(answer_of.get(sentence, PlacedCodes())) for sentence in window)
        progress(start + len(window), len(sentences))


def _is_same(source: Segment, target: str) -> bool:
    """Return True if a translation is the source's own text, but for how it is spaced."""
    if "".join(source.text.split()) != "".join(target.split()):
        plain_digits = any(code.tag_name in ("sup", "sub") for code in source.codes)
        return plain_digits and squeezed(source.text) == squeezed(target)
    return bool(source.codes) or UNSPACED.count(target) > 0 or source.text.split() == target.split()


def _needs_translation(text: str, kind: Kind) -> bool:
    """Return False for code, for text with no letters, and for a file's name as alt text."""
    is_file_name = kind is Kind.DESCRIPTION and re.fullmatch(r"\S+\.\w+", text)
    return kind is not Kind.CODE and not is_file_name and any(map(str.isalpha, text))
