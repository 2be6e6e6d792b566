"""Carry BIO labels to a tokenised translation."""

from collections.abc import Iterable, Sequence

from shiftalign.errors import ShiftalignError
from shiftalign.jobs.project.ranges import SpanFinder
from shiftalign.jobs.project.results import Placement, Projection
from shiftalign.links.alignment import Alignment
from shiftalign.text.labels import Chunk, bio, chunks
from shiftalign.text.values import plain
from shiftalign.text.words import Pair, Sentence, split


class LabelJob:
    """Each labelled run of words is placed as a whole."""

    def __init__(self, source: Sentence, labels: Sequence[str], target: Sentence) -> None:
        words, self._target = split(source), split(target)
        labels = labels.split() if isinstance(labels, str) else plain(labels)
        if not isinstance(labels, Iterable):
            raise ShiftalignError(f"labels are a list of strings, not {labels!r:.60}")
        labels = list(labels)
        if len(words) != len(labels):
            raise ShiftalignError(f"{len(words)} source words have {len(labels)} labels")
        self._chunks = chunks(labels)
        self.pairs = [Pair(words, self._target)] if self._chunks else []

    def finish(self, alignments: Sequence[Alignment]) -> Projection:
        alignment = alignments[0] if alignments else Alignment((), ())
        found = SpanFinder(alignment).find_all([chunk[:2] for chunk in self._chunks])
        placed, placements = [], []
        for (start, end, kind), place in zip(self._chunks, found, strict=True):
            if place is None:
                placements.append(Placement(kind, (start, end), None, 0.0))
                continue
            placed.append(Chunk(place.start, place.end, kind))
            placements.append(
                Placement(kind, (start, end), (place.start, place.end), place.confidence)
            )
        text, labels = " ".join(self._target), tuple(bio(placed, len(self._target)))
        return Projection(text, tuple(placements), labels, alignment.error, alignment.warnings)
