"""Find, in a formatted document, the sentences that a person has paired with a translation."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.documents.blocks import UNSEEN_KINDS, Block, passages_of, unseen_passages_of
from shiftalign.jobs.project.documents.layout import MatchedText, lay_out
from shiftalign.jobs.project.documents.sides import DocumentSide, Piece
from shiftalign.text.mended import MendedPair, Origin, passage_checksum
from shiftalign.text.passages import Passage
from shiftalign.text.sentences import collapse_spaces, join_texts

# This is a judgement. In a longer text, the search for a cut skips common characters to save time.
_MAX_FULLY_COMPARED_CHARACTERS = 2000


class _SourceSentence(NamedTuple):
    """A sentence of the source as it is now, with the span of the text that it was made from."""

    pair_index: int
    text: str
    span: range


def match_mended(blocks: Sequence[Block], pairs: Sequence[MendedPair], name: str) -> MatchedText:
    """Return a document's text and its translation's, with a piece for each pair of two sides.

    A pair that is left out gives no text to the translation. Errors call the document `name`.
    """
    source, lines = lay_out(blocks, UNSEEN_KINDS)
    passages = [*passages_of(blocks), *unseen_passages_of(blocks)]
    sentences = list(_locate_sentences(passages, source, pairs, name))
    source_spans = [range(0)] * len(pairs)
    for group in _groups_with_shared_origins(sentences):
        for sentence, span in zip(group, _share_out(group, source), strict=True):
            index = sentence.pair_index
            source_spans[index] = _covering(source_spans[index], span)
    target, target_spans = _lay_out_translation(pairs)
    if not target.passages:
        raise ShiftalignError("no pair that is kept has a translation")
    pieces = map(Piece, source_spans, target_spans, (pair.confidence for pair in pairs))
    return MatchedText(source, lines, target, _with_additions_joined(list(pieces), target))


def _locate_sentences(
    passages: Sequence[Passage], source: DocumentSide, pairs: Sequence[MendedPair], name: str
) -> Iterator[_SourceSentence]:
    """Yield each source sentence that has origins. `passages` are those that the origins count."""
    with_text = [index for index, passage in enumerate(passages) if passage.text.strip()]
    paragraph_of = {block: paragraph for paragraph, block in enumerate(with_text)}
    checksums = {block: passage_checksum(passages[block]) for block in with_text}

    def span_of(origin: Origin) -> range:
        """Return the offsets of an origin in the source's text."""
        if checksums.get(origin.block) != origin.checksum:
            raise ShiftalignError(f"{name} is not the document that was paired, or has changed")
        paragraph = paragraph_of[origin.block]
        start, end = source.starts[paragraph], source.starts[paragraph + 1] - 1
        return range(max(start, end - origin.start_from_end), max(start, end - origin.end_from_end))

    last_start = 0
    for index, pair in enumerate(pairs):
        for sentence in pair.source:
            if spans := list(map(span_of, sentence.origins)):
                span = range(min(span.start for span in spans), max(span.stop for span in spans))
                if span.start < last_start:
                    raise ShiftalignError(f"pair {index + 1} is not in the order of {name}")
                last_start = span.start
                yield _SourceSentence(index, sentence.text, span)


def _groups_with_shared_origins(
    sentences: Sequence[_SourceSentence],
) -> Iterator[list[_SourceSentence]]:
    """Group the sentences whose spans overlap, as do the pieces of a sentence that was cut."""
    group: list[_SourceSentence] = []
    for sentence in sentences:
        if group and sentence.span.start >= max(member.span.stop for member in group):
            yield group
            group = []
        group.append(sentence)
    if group:
        yield group


def _share_out(group: Sequence[_SourceSentence], source: DocumentSide) -> list[range]:
    """Return the part of a group's span that each of its sentences stands for."""
    whole = range(group[0].span.start, max(sentence.span.stop for sentence in group))
    if len(group) == 1:
        return [source.trimmed(whole)]
    offsets = [offset for offset in whole if not source.text[offset].isspace()]
    original = "".join(source.text_of(whole).split())
    texts = ["".join(sentence.text.split()) for sentence in group]
    cuts = _offsets_in(original, "".join(texts), list(accumulate(map(len, texts[:-1]))))
    edges = [whole.start, *([*offsets, whole.stop][cut] for cut in cuts), whole.stop]
    return [source.trimmed(range(start, end)) for start, end in pairwise(edges)]


def _offsets_in(original: str, edited: str, offsets: Sequence[int]) -> Iterator[int]:
    """Yield the offset in a text that corresponds to each offset in an edited form of it."""
    if original == edited:
        yield from offsets
        return
    is_long = len(original) > _MAX_FULLY_COMPARED_CHARACTERS
    changes = SequenceMatcher(None, edited, original, autojunk=is_long).get_opcodes()
    for offset in offsets:
        yield next(
            (
                old_start + (offset - start) * (old_end - old_start) // (end - start)
                for _, start, end, old_start, old_end in changes
                if start <= offset < end
            ),
            len(original),
        )


def _covering(first: range, second: range) -> range:
    """Return the span from the start of one span to the end of a later one. Either may be empty."""
    return range(first.start, second.stop) if first and second else first or second


def _lay_out_translation(pairs: Sequence[MendedPair]) -> tuple[DocumentSide, list[range]]:
    """Return the paragraphs of the kept targets, and the span of each pair's target in them.

    The paragraphs are those of the translation's own document. Beside a newly typed sentence, they
    are those of the source.
    """
    parts: list[str] = []
    spans = [range(0)] * len(pairs)
    length = 0
    last_blocks: set[int] = set()
    last_source_blocks: set[int] = set()
    for index, pair in enumerate(pairs):
        source_blocks = {origin.block for sentence in pair.source for origin in sentence.origins}
        for sentence in () if pair.is_left_out else pair.target:
            if not (text := collapse_spaces(sentence.text)):
                continue
            blocks = {origin.block for origin in sentence.origins}
            separator = "\n" if parts else ""
            if blocks & last_blocks:
                separator = sentence.separator
            elif not (blocks and last_blocks) and source_blocks & last_source_blocks:
                separator = join_texts([parts[-1][-1], text[0]])[1:-1]
            parts.append(separator + text)
            length += len(parts[-1])
            spans[index] = _covering(spans[index], range(length - len(text), length))
            last_blocks, last_source_blocks = blocks, source_blocks
    paragraphs = "".join(parts).split("\n") if parts else []
    return DocumentSide(list(map(Passage, paragraphs)), []), spans


def _with_additions_joined(pieces: Sequence[Piece], target: DocumentSide) -> list[Piece]:
    """Return the pieces with two sides. Each takes in the unpaired targets beside it.

    A paragraph of the translation that has no paired sentence stays in no piece.
    """

    def is_same_paragraph(earlier: range, later: range) -> bool:
        """Return True if no paragraph ends between two spans of the translation."""
        return "\n" not in target.text[earlier.stop : later.start]

    joined: list[Piece] = []
    waiting = range(0)
    for piece in (piece for piece in pieces if piece.target):
        if waiting and is_same_paragraph(waiting, piece.target):
            piece = piece._replace(target=_covering(waiting, piece.target))
        waiting = range(0)
        if piece.source:
            joined.append(piece)
        elif joined and is_same_paragraph(joined[-1].target, piece.target):
            joined[-1] = joined[-1]._replace(target=_covering(joined[-1].target, piece.target))
        else:
            last_paragraph = target.starts[target.paragraph_at(piece.target.stop - 1)]
            waiting = range(max(piece.target.start, last_paragraph), piece.target.stop)
    return joined
