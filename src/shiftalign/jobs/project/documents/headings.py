"""Decide whether a paragraph's translation starts with that of the heading before it.

A paragraph often repeats its heading's words, so word links cannot tell a heading that was joined
on from one that was left out. The first words go to the heading only if they are like it, and the
rest is a better translation of the paragraph without them.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from shiftalign.jobs.project.documents.scoring import Embed
from shiftalign.jobs.project.documents.sides import DocumentSide, Piece, squeezed
from shiftalign.pairing.band import unit_vectors
from shiftalign.runtime.ops import Array
from shiftalign.text.sentences import ends_sentence

# These are judgements.
_MAX_HEADING_CHARACTERS = 100
_MAX_LENGTH_RATIO = 2  # A heading's translation has at most so many times its words, and one more.
_N_SAMPLED_PIECES = 20  # So many more are embedded, to show what is usual in each language.
_MIN_SIMILARITY = 0.35
_CLEAR_SIMILARITY = 0.6
_MAX_LOSS = 0.06  # The cosine may fall by so much where the text shows that a sentence starts.
_N_REPEATED_CHARACTERS = 3
_DOUBLED_WORD = re.compile(r"(\w{3,}) \1$")
_SPACE = re.compile(r"(?:\s+[-–—])?\s+(?=\S)|：(?=\S)")


class _HeadingCandidate(NamedTuple):
    """A heading, and the piece after it with all the text that the two may have to share."""

    heading: range
    piece: Piece
    cuts: list[int]
    """The offsets in the translation at which the piece's own text may start."""


def with_joined_headings(
    pieces: Sequence[Piece], source: DocumentSide, target: DocumentSide, embed: Embed
) -> list[Piece]:
    """Return the pieces, with one for each joined heading, and none for one that was left out."""
    candidates = list(_find_candidates(pieces, source, target))
    if not candidates:
        return list(pieces)
    sample = pieces[:: len(pieces) // _N_SAMPLED_PIECES + 1]
    source_spans = [piece.source for piece in sample]
    target_spans = [piece.target for piece in sample]
    for heading, piece, cuts in candidates:
        source_spans += [heading, piece.source]
        target_spans += [piece.target, *(part for cut in cuts for part in _cut(piece, cut, target))]
    source_vectors = _embed_spans(source, source_spans, embed)
    target_vectors = _embed_spans(target, target_spans, embed)

    def similarity(source_span: range, target_span: range) -> float:
        """Return the cosine between a span of the source and one of the translation."""
        return float(source_vectors[source_span] @ target_vectors[target_span])

    piece_of = {piece.source: piece for piece in pieces}
    for heading, piece, cuts in candidates:
        score_of = {}
        for start, rest in (_cut(piece, cut, target) for cut in cuts):
            likeness = similarity(heading, start)
            gain = similarity(piece.source, rest) - similarity(piece.source, piece.target)
            if _is_heading(target.text_of(start), target.text_of(rest), likeness, gain):
                score_of[start, rest] = likeness + gain
        piece_of.pop(heading, None)
        piece_of[piece.source] = piece
        if score_of:
            start, rest = max(score_of, key=score_of.__getitem__)
            piece_of[heading] = Piece(heading, start, 0)
            piece_of[piece.source] = piece._replace(target=rest)
    return sorted(piece_of.values(), key=lambda piece: piece.source.start)


def _find_candidates(
    pieces: Sequence[Piece], source: DocumentSide, target: DocumentSide
) -> Iterator[_HeadingCandidate]:
    """Yield each short paragraph with no stop whose translation may start the next piece's."""
    translated = {source.paragraph_at(piece.source.start) for piece in pieces}
    for before, piece in zip([None, *pieces], pieces, strict=False):
        heading = _heading_before(piece, source)
        text, sentence = source.text_of(heading), source.text_of(piece.source)
        if not heading or squeezed(sentence) == squeezed(target.text_of(piece.target)):
            continue
        if before and before.source == heading and _is_cut_by_guess(before, piece, target):
            span, cuts = range(before.target.start, piece.target.stop), {piece.target.start}
        elif source.paragraph_at(heading.start) not in translated:
            span, cuts = piece.target, set()
        else:
            continue
        max_words = _MAX_LENGTH_RATIO * len(text.split()) + 1
        spaces = _SPACE.finditer(target.text, span.start, span.stop)
        cuts |= {space.end() for space in islice(spaces, max_words)}
        translation = target.text_of(span)
        cuts = {cut for cut in cuts if _may_start_sentence(translation, cut - span.start, sentence)}
        if cuts or span != piece.target:
            yield _HeadingCandidate(heading, piece._replace(target=span), sorted(cuts))


def _heading_before(piece: Piece, source: DocumentSide) -> range:
    """Return the span of the heading just before a piece of running text, which may be empty."""
    index = source.paragraph_at(piece.source.start)
    starts_paragraph = source.span(range(index, index + 1)).start == piece.source.start
    if not starts_paragraph or not 0 < index < source.n_running:
        return range(0)
    span = source.span(range(index - 1, index))
    is_heading = len(span) <= _MAX_HEADING_CHARACTERS and not _is_prose(source.text_of(span))
    return span if is_heading and _is_prose(source.text_of(piece.source)) else range(0)


def _is_prose(text: str) -> bool:
    """Return True if a text ends as running text does, and not as a heading or a cell."""
    return ends_sentence(text) or text.endswith(":")


def _is_cut_by_guess(heading: Piece, piece: Piece, target: DocumentSide) -> bool:
    """Return True if only word links divide a heading's translation from the next sentence's."""
    index = target.paragraph_at(heading.target.start)
    line_starts = [target.starts[index] + start for start in target.passages[index].line_starts]
    return (
        not heading.confidence
        and heading.target.stop <= piece.target.start
        and not target.text[heading.target.stop : piece.target.start].strip(" ")
        and piece.target.start not in line_starts
        and not ends_sentence(target.text_of(heading.target))
    )


def _may_start_sentence(text: str, offset: int, source_sentence: str) -> bool:
    """Return True unless a sentence at this offset would lack the capital that its source has."""
    is_after_colon = text[:offset].rstrip().endswith(":")
    return is_after_colon or not text[offset].islower() or source_sentence[0].islower()


def _is_heading(start: str, rest: str, likeness: float, gain: float) -> bool:
    """Return True if the start of a paragraph's translation is that of the heading.

    Args:
        start: The translation's first words.
        rest: Its other words.
        likeness: The cosine between the first words and the heading.
        gain: How much the cosine with the source's paragraph rises without the first words.
    """
    if _DOUBLED_WORD.search(start):  # The second of the two starts the paragraph.
        return False
    is_repeated = rest[:_N_REPEATED_CHARACTERS].casefold() in start.casefold()
    is_clear = is_repeated or (rest[0].isupper() and likeness >= _CLEAR_SIMILARITY)
    return likeness >= _MIN_SIMILARITY and gain > (-_MAX_LOSS if is_clear else 0)


def _cut(piece: Piece, offset: int, target: DocumentSide) -> tuple[range, range]:
    """Return the spans of a piece's translation before an offset and after it."""
    return target.trimmed(range(piece.target.start, offset)), range(offset, piece.target.stop)


def _embed_spans(side: DocumentSide, spans: Sequence[range], embed: Embed) -> dict[range, Array]:
    """Return the unit vector of the text in each of these spans."""
    distinct = list(dict.fromkeys(spans))
    vectors = unit_vectors(embed([side.text_of(span) for span in distinct]))
    return dict(zip(distinct, vectors, strict=True))
