"""Carry BIO labels to a tokenised translation."""

from collections.abc import Sequence

from shiftalign.errors import ShiftalignError
from shiftalign.links.alignment import Alignment
from shiftalign.projection.ranges import Finder
from shiftalign.projection.results import Placement, Projection
from shiftalign.text.labels import Chunk, bio, chunks
from shiftalign.text.words import Pair, Sentence, split


class LabelJob:
    def __init__(self, source: Sentence, labels: Sequence[str], target: Sentence) -> None:
        words, self._target = split(source), split(target)
        labels = labels.split() if isinstance(labels, str) else list(labels)
        if len(words) != len(labels):
            raise ShiftalignError(f"{len(words)} source words have {len(labels)} labels")
        self._chunks = chunks(labels)
        self.pair = Pair(words, self._target) if self._chunks else None

    def finish(self, alignment: Alignment) -> Projection:
        found = Finder(alignment).find_all([chunk[:2] for chunk in self._chunks])
        both = list(zip(self._chunks, found, strict=True))
        placed = [Chunk(place.start, place.end, chunk.kind) for chunk, place in both if place]
        return Projection(
            " ".join(self._target),
            tuple(
                Placement(
                    chunk.kind, chunk[:2], place and place[:2], place.confidence if place else 0.0
                )
                for chunk, place in both
            ),
            tuple(bio(placed, len(self._target))),
            alignment.error,
            alignment.warnings,
        )
