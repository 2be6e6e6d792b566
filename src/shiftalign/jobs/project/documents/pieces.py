"""Cut each group of paragraphs into pieces, of which none spans two paragraphs of the source."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from shiftalign.formats.documents.inline import break_code
from shiftalign.jobs.project.documents.paragraphs import ParagraphGroup
from shiftalign.jobs.project.documents.sides import DocumentSide, Piece, squeezed
from shiftalign.placing.codes import CodeRequest, PlacingModel, place_codes
from shiftalign.placing.spacing import SpacingStyle
from shiftalign.segments.segment import Code, Segment
from shiftalign.text.sentences import ends_sentence

# These two are judgements.
_MIN_CUTTING_CONFIDENCE = 0.5  # A paragraph is cut around beads that have this confidence.
_MIN_OMISSION_CONFIDENCE = 0.8  # A sentence counts as untranslated if its bead has this one.
_TABS = re.compile(r"\t\s*")


class PieceCutter:
    """Cuts groups of paragraphs at the ends of the beads inside them.

    Args:
        source: The source's paragraphs.
        target: The translation's paragraphs.
        beads: All the beads of their sentences, in order.
    """

    def __init__(self, source: DocumentSide, target: DocumentSide, beads: Sequence[Piece]) -> None:
        self._source, self._target = source, target
        self._beads = [bead for bead in beads if bead.source]

    def cut(self, groups: Sequence[ParagraphGroup], model: PlacingModel) -> list[Piece]:
        """Return pieces with both sides, in the source's order, that hold all the groups' target.

        Source text that is in no piece has no translation.
        """
        pieces = [piece for group in groups for piece in self._cut_group(group)]
        return self.within_paragraphs(pieces, model)

    def within_paragraphs(self, pieces: Sequence[Piece], model: PlacingModel) -> list[Piece]:
        """Cut each piece whose source spans several paragraphs into a piece for each of them."""
        cuts = {piece: self._evident_cuts(piece) for piece in pieces}
        unclear = [piece for piece in pieces if cuts[piece] is None]
        for piece, offsets in zip(unclear, self._aligned_cuts(unclear, model), strict=True):
            cuts[piece] = offsets
        doubted = set(unclear)
        return [
            part._replace(confidence=0) if piece in doubted else part
            for piece in pieces
            for part in self._divide(piece, cuts[piece] or [])
        ]

    def _beads_in(self, span: range) -> Sequence[Piece]:
        """Return the beads whose source starts in a span."""
        first, last = (
            bisect_left(self._beads, edge, key=lambda bead: bead.source.start)
            for edge in (span.start, span.stop)
        )
        return self._beads[first:last]

    def _cut_group(self, group: ParagraphGroup) -> list[Piece]:
        """Return a group's good beads, and what lies between them, as pieces with both sides."""
        source, target = self._source.span(group.source), self._target.span(group.target)
        good = [
            bead
            for bead in self._beads_in(source)
            if bead.confidence >= _MIN_CUTTING_CONFIDENCE
            and bead.source.stop <= source.stop
            and bead.target
            and target.start <= bead.target.start < bead.target.stop <= target.stop
        ]
        is_one_to_one = len(group.source) == len(group.target) == 1
        confidence = float(group.is_sure and is_one_to_one)
        start = Piece(range(source.start, source.start), range(target.start, target.start), 0)
        end = Piece(range(source.stop, source.stop), range(target.stop, target.stop), 0)
        pieces = []
        for before, after in pairwise([start, *good, end]):
            source_between = self._source.trimmed(range(before.source.stop, after.source.start))
            target_between = self._target.trimmed(range(before.target.stop, after.target.start))
            pieces += [Piece(source_between, target_between, confidence), after]
        return self._absorb_one_sided([piece for piece in pieces if piece.source or piece.target])

    def _absorb_one_sided(self, pieces: Sequence[Piece]) -> list[Piece]:
        """Join each piece that has one side to a neighbour, or drop it if it is an omission."""
        joined: list[Piece] = []
        waiting: Piece | None = None
        for piece in pieces:
            if waiting:
                piece, waiting = _join(waiting, piece), None
            if piece.source and piece.target:
                joined.append(piece)
            elif piece.target:
                if joined and (piece is pieces[-1] or self._continues(joined[-1], piece.target)):
                    joined.append(_join(joined.pop(), piece))
                else:
                    waiting = piece
            else:
                head, tail = self._unsure_ends(piece, pieces)
                if head and joined:
                    joined.append(_join(joined.pop(), piece._replace(source=head)))
                if tail and not (joined and joined[-1].source.stop >= tail.stop):
                    waiting = piece._replace(source=tail)
        return joined

    def _continues(self, piece: Piece, target: range) -> bool:
        """Return True if unpaired target text goes with the piece before it, and not the next."""
        is_same_paragraph = "\n" not in self._target.text[piece.target.stop : target.start]
        ends_paragraph = self._target.text[target.stop : target.stop + 1] == "\n"
        is_heading = not ends_sentence(self._source.text_of(piece.source))
        return is_same_paragraph and (ends_paragraph or not is_heading)

    def _unsure_ends(self, piece: Piece, pieces: Sequence[Piece]) -> tuple[range, range]:
        """Return the parts of unpaired source text that join the piece before, and the one after.

        Sure omissions join neither. Nor do whole paragraphs, except at the edge of a group's
        `pieces`, where they are only if their translation was joined on.
        """
        span = piece.source
        if self._source.span(self._source.paragraphs_in(span)) == span:
            nothing = range(0)
            return span if piece is pieces[-1] else nothing, span if piece is pieces[0] else nothing
        beads = self._beads_in(span)
        if beads and all(
            not bead.target and bead.confidence >= _MIN_OMISSION_CONFIDENCE for bead in beads
        ):
            return range(0), range(0)
        paragraphs = self._source.paragraphs_in(span)
        first, last = self._source.span(paragraphs[:1]), self._source.span(paragraphs[-1:])
        head = (
            range(span.start, min(span.stop, first.stop)) if first.start < span.start else range(0)
        )
        tail = range(max(span.start, last.start), span.stop) if span.stop < last.stop else range(0)
        return head, tail

    def _source_parts(self, piece: Piece) -> list[range]:
        """Return the part of a piece's source that lies in each of its paragraphs."""
        paragraphs = self._source.paragraphs_in(piece.source)
        inner_starts = self._source.starts[paragraphs.start + 1 : paragraphs.stop]
        edges = [piece.source.start, *inner_starts, piece.source.stop]
        return [self._source.trimmed(range(start, end)) for start, end in pairwise(edges)]

    def _evident_cuts(self, piece: Piece) -> list[int] | None:
        """Return where the target passes to the next source paragraph, or None if that is unclear.

        It is clear if both sides have the same text, or the target has as many lines or cells.
        """
        texts = [self._source.text_of(part) for part in self._source_parts(piece)]
        if len(texts) == 1:
            return []
        if squeezed("".join(texts)) == squeezed(self._target.text_of(piece.target)):
            return [span.start for span in self._target.locate(texts, piece.target.start)][1:]
        paragraphs = self._target.paragraphs_in(piece.target)
        paragraph_starts = self._target.starts[paragraphs.start : paragraphs.stop]
        line_starts = [
            start + offset
            for index, start in zip(paragraphs, paragraph_starts, strict=True)
            for offset in (0, *self._target.passages[index].line_starts)
        ]
        tabs = _TABS.finditer(self._target.text, piece.target.start, piece.target.stop)
        cell_starts = sorted({*line_starts, *(tab.end() for tab in tabs)})
        for starts in paragraph_starts, line_starts, cell_starts:
            inner = [start for start in starts if start in piece.target[1:]]
            if len(inner) == len(texts) - 1:
                return inner
        return None

    def _aligned_cuts(self, pieces: Sequence[Piece], model: PlacingModel) -> Iterator[list[int]]:
        """Yield for each piece the offsets where word links put the ends of its paragraphs."""
        requests = []
        for piece in pieces:
            texts = [self._source.text_of(part) for part in self._source_parts(piece)]
            parts = [part for text in texts for part in (" ", break_code("<br/>"), text)]
            target = self._target.text_of(piece.target).replace("\n", " ")
            requests.append(CodeRequest(Segment(parts[2:]), target, SpacingStyle(False)))
        for piece, placed in zip(pieces, place_codes(requests, model), strict=True):
            offsets = [offset for offset, item in placed.insertions if isinstance(item, Code)]
            yield [piece.target.start + offset for offset in offsets]

    def _divide(self, piece: Piece, cuts: Sequence[int]) -> Iterator[Piece]:
        """Yield a piece for each source paragraph that gets a share of the target."""
        edges = [piece.target.start, *cuts, piece.target.stop]
        for part, (start, end) in zip(self._source_parts(piece), pairwise(edges), strict=False):
            if target := self._target.trimmed(range(start, end)):
                yield Piece(part, target, piece.confidence)


def _join(first: Piece, second: Piece) -> Piece:
    """Return the piece that holds two adjacent pieces, with the confidence of the better one."""
    source, target = (
        range(earlier.start, later.stop) if earlier and later else earlier or later
        for earlier, later in ((first.source, second.source), (first.target, second.target))
    )
    return Piece(source, target, max(first.confidence, second.confidence))
