"""Carry character spans to a raw translation."""

from itertools import islice
from typing import Any

from shiftalign.formats.annotations.spans import checked_spans
from shiftalign.jobs.project.cuts import cut_pair, words_within
from shiftalign.jobs.project.ranges import SpanFinder
from shiftalign.jobs.project.results import Placement, Projection
from shiftalign.links.alignment import Alignment
from shiftalign.text.offsets import doubtful_span

_MAX_WARNINGS = 3


class SpanJob:
    """Spans may overlap. Each is widened or cut to whole words of the translation."""

    def __init__(self, source: str, spans: Any, target: str, segmenter: str) -> None:
        given = checked_spans(source, spans)
        self._spans = [(span["start"], span["end"]) for span in given]
        self._labels, self._target = [span.get("label") for span in given], target
        doubts = (doubtful_span(source, *span) for span in self._spans)
        self._warnings = tuple(islice(filter(None, doubts), _MAX_WARNINGS))
        self._raw = cut_pair(source, self._spans, target, segmenter)
        self.pair = self._raw.words if given else None

    def finish(self, alignment: Alignment) -> Projection:
        raw = self._raw
        ranges = [words_within(raw.source_offsets, *span) for span in self._spans]
        found = SpanFinder(raw.locate(alignment)).find_all(ranges)
        placements = []
        for label, span, place in zip(self._labels, self._spans, found, strict=True):
            if place is None:
                placements.append(Placement(label, span, None, 0.0))
                continue
            characters = raw.target_offsets[place.start][0], raw.target_offsets[place.end - 1][1]
            placements.append(Placement(label, span, characters, place.confidence))
        warnings = self._warnings + alignment.warnings
        return Projection(self._target, tuple(placements), None, alignment.error, warnings)
