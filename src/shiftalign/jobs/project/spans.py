"""Carry character spans to a raw translation."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import islice, pairwise
from typing import Any

from shiftalign.backbones.encoder import Encoder
from shiftalign.formats.annotations.spans import checked_spans
from shiftalign.jobs.project.cuts import cut_pair, words_within
from shiftalign.jobs.project.edges import widened
from shiftalign.jobs.project.passages import agreed_cuts
from shiftalign.jobs.project.ranges import Located, SpanFinder
from shiftalign.jobs.project.results import Placement, Projection
from shiftalign.links.alignment import Alignment
from shiftalign.links.pairs import RawPair
from shiftalign.text.offsets import doubtful_span
from shiftalign.text.words import MAX_CHARACTERS, Pair, is_text

_MAX_WARNINGS = 3
_LONG = 50  # Words. A shorter text is aligned whole.


class SpanJob:
    """Spans may overlap. Each is widened or cut to whole words of the translation."""

    def __init__(
        self,
        source: str,
        spans: Any,
        target: str,
        segmenter: str,
        encoder: Callable[[], Encoder] | None = None,
        *,
        are_phrases: bool = False,
    ) -> None:
        """With an `encoder`, a long text is first paired with its translation by sentence."""
        self._are_phrases = are_phrases
        given = checked_spans(source, spans)
        self._spans = [(span["start"], span["end"]) for span in given]
        self._labels, self._target = [span.get("label") for span in given], target
        doubts = (doubtful_span(source, *span) for span in self._spans)
        self._warnings = tuple(islice(filter(None, doubts), _MAX_WARNINGS))
        raw, cuts = cut_pair(source, self._spans, target, segmenter), []
        is_sound = all(len(text) <= MAX_CHARACTERS and is_text(text) for text in (source, target))
        if encoder and given and is_sound and len(raw.words.source) > _LONG:
            cuts = agreed_cuts(source, target, encoder)
        cuts = [cut for cut in cuts if not any(a < cut[0] < b for a, b in self._spans)]
        self._passages: list[tuple[RawPair, list[int]]] = []  # Each with the spans that it holds.
        for start, end in pairwise([(0, 0), *cuts, (len(source), len(target))]):
            if held := [k for k, span in enumerate(self._spans) if start[0] <= span[0] < end[0]]:
                self._passages.append((_passage(raw, start, end), held))
        self.pairs = [passage.words for passage, _ in self._passages]

    def finish(self, alignments: Sequence[Alignment]) -> Projection:
        placements: dict[int, Placement] = {}
        for (raw, held), alignment in zip(self._passages, alignments, strict=True):
            ranges = [words_within(raw.source_offsets, *self._spans[k]) for k in held]
            finder = SpanFinder(raw.locate(alignment))
            found = finder.find_all(ranges)
            for n, (k, words, place) in enumerate(zip(held, ranges, list(found), strict=True)):
                if place:
                    wider = widened(
                        place, words, raw.words, finder.links, is_phrase=self._are_phrases
                    )
                    if self._are_phrases or not _meets_another(place, wider, found):
                        found[n] = wider
                placements[k] = self._placement(k, raw, found[n])
        error = next(filter(None, (alignment.error for alignment in alignments)), None)
        warnings = dict.fromkeys(own for alignment in alignments for own in alignment.warnings)
        ordered = tuple(placements[k] for k in range(len(self._spans)))
        return Projection(self._target, ordered, None, error, (*self._warnings, *warnings))

    def _placement(self, k: int, raw: RawPair, place: Located | None) -> Placement:
        if place is None:
            return Placement(self._labels[k], self._spans[k], None, 0.0)
        characters = raw.target_offsets[place.start][0], raw.target_offsets[place.end - 1][1]
        return Placement(self._labels[k], self._spans[k], characters, place.confidence)


def _meets_another(place: Located, wider: Located, found: Sequence[Located | None]) -> bool:
    """Spans that did not overlap must not come to."""
    return any(
        (other.end <= place.start or place.end <= other.start)
        and other.start < wider.end
        and wider.start < other.end
        for other in filter(None, found)
    )


def _passage(raw: RawPair, start: tuple[int, int], end: tuple[int, int]) -> RawPair:
    """The words between these offsets into the source and the target."""
    first, second = (
        slice(bisect_left(offsets, (a, 0)), bisect_left(offsets, (b, 0)))
        for offsets, a, b in zip(raw[1:], start, end, strict=True)
    )
    words = Pair(raw.words.source[first], raw.words.target[second])
    return RawPair(words, raw.source_offsets[first], raw.target_offsets[second])
