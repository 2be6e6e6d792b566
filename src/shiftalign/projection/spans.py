"""Carry character spans to a raw translation."""

from typing import Any

from shiftalign.formats.spans import checked_spans
from shiftalign.links.alignment import Alignment
from shiftalign.projection.cuts import cut_pair, words_within
from shiftalign.projection.ranges import Finder
from shiftalign.projection.results import Placement, Projection


class SpanJob:
    def __init__(self, source: str, spans: Any, target: str, segmenter: str) -> None:
        given = checked_spans(source, spans)
        self._spans = [(span["start"], span["end"]) for span in given]
        self._labels, self._target = [span.get("label") for span in given], target
        self._raw = cut_pair(source, self._spans, target, segmenter)
        self.pair = self._raw.words if given else None

    def finish(self, alignment: Alignment) -> Projection:
        raw = self._raw
        ranges = [words_within(raw.source_offsets, *span) for span in self._spans]
        found = Finder(raw.locate(alignment)).find_all(ranges)
        placements = tuple(
            Placement(
                label,
                span,
                place
                and (raw.target_offsets[place.start][0], raw.target_offsets[place.end - 1][1]),
                place.confidence if place else 0.0,
            )
            for label, span, place in zip(self._labels, self._spans, found, strict=True)
        )
        return Projection(self._target, placements, None, alignment.error, alignment.warnings)
