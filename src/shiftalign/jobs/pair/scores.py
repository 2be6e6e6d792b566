"""The score of each bead and gap: a weighted sum of what speaks for it and against it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shiftalign.jobs.pair.band import Band, find_anchors
from shiftalign.jobs.pair.evidence import bead_evidence
from shiftalign.jobs.pair.hints import paragraph_hints, time_hints
from shiftalign.jobs.pair.search import SHAPES, Lattice, in_beads
from shiftalign.jobs.pair.vectors import DocumentVectors
from shiftalign.runtime.ops import Array
from shiftalign.text.passages import Segment
from shiftalign.text.sentences import ends_sentence

WEIGHTS = {
    "evidence": 0.024,
    "unexplained": 0.048,
    "heads": 4.6,
    "tails": 3.09,
    "crossing": -2.7,
    "length": -2.24,
    "bead": 1.69,
    "merges": 0.082,
    "merges on both sides": -0.37,
    "cut at a colon": -1.94,
    "cut before lower case": 1.69,
    "cut at one quotation's end": -1.34,
    "unfinished": -3.08,
    "letterless": -3.13,
}
"""From `benchmarks/pairing_fit.py`."""
GAP, OPENING = -0.44, -3.0

_MARGIN = 5  # Sentences around the anchors.


class Document(NamedTuple):
    """Its sentences, none of them blank."""

    segments: Sequence[Segment]
    vectors: DocumentVectors


def search_band(source: Document, target: Document) -> tuple[Array, Band]:
    """With the anchors that it lies around."""
    anchors = find_anchors(*(side.vectors.sums.astype(np.float32) for side in (source, target)))
    return anchors, Band.around(anchors, len(source.segments), len(target.segments), _MARGIN)


def scored(source: Document, target: Document) -> Lattice:
    anchors, band = search_band(source, target)
    beads = np.zeros((band.starts[-1], len(SHAPES)), np.float32)
    for name, values in features(source, target, anchors, band):
        beads += WEIGHTS[name] * values
    beads += paragraph_hints(source.segments, target.segments, band)
    beads += time_hints(source.segments, target.segments, anchors, band)[:, None]
    source_gaps, target_gaps = (np.full(len(side.segments), GAP) for side in (source, target))
    return Lattice(band, beads, source_gaps, target_gaps, OPENING)


def features(
    source: Document, target: Document, anchors: Array, band: Band
) -> Iterator[tuple[str, Array]]:
    """Each is [nodes, shapes], or broadcasts to that."""
    first, second = source.vectors, target.vectors
    evidence, unexplained = bead_evidence(first, second, band)
    yield "evidence", evidence
    yield "unexplained", np.nan_to_num(unexplained, neginf=0)

    # A bead's two sides start alike and end alike. At a wrong cut, one's end is the other's start.
    heads = _cosines(_after(first.heads), _after(second.heads), band)
    yield "heads", np.stack([heads[band.before(*shape)] for shape in SHAPES], axis=1)
    yield "tails", _cosines(_before(first.tails), _before(second.tails), band)[:, None]
    yield "crossing", _cosines(_after(first.heads), _before(second.tails), band)[:, None]
    yield "crossing", _cosines(_before(first.tails), _after(second.heads), band)[:, None]

    x, y = in_beads(band, *_lengths(source, target, anchors))
    yield "length", np.log1p((x - y) ** 2 / (3 * (x + y + 2)))
    yield "bead", np.ones(1)
    yield "merges", SHAPES.sum(1) - 2
    yield "merges on both sides", SHAPES.min(1) - 1
    yield from _punctuation([[k.text for k in side.segments] for side in (source, target)], band)


def _punctuation(texts: Sequence[Sequence[str]], band: Band) -> Iterator[tuple[str, Array]]:
    def at_nodes(flags: Sequence[Array]) -> Array:
        """[sides, nodes, 1], from a flag for each place between sentences."""
        return np.stack([own[k, None] for own, k in zip(flags, band.nodes, strict=True)])

    colons = [np.array([False, *(k.endswith(tuple(":;：；")) for k in side)]) for side in texts]
    yield "cut at a colon", at_nodes(colons).sum(0)
    lower = [np.array([*(text[0].islower() for text in side), False]) for side in texts]
    yield "cut before lower case", at_nodes(_if_unusual(lower)).sum(0) == 2
    quotes = [np.array([False, *(k[-1] in "\"'”’»」" for k in side)]) for side in texts]
    if min(map(np.mean, quotes)) > max(map(np.mean, quotes)) / 3:  # One may use dashes instead.
        yield "cut at one quotation's end", at_nodes(quotes).sum(0) == 1

    # Captions, page numbers and the like are seldom part of another sentence's translation.
    unfinished = [
        np.array([not ends_sentence(text) for text in side]) & ~own[1:]
        for side, own in zip(texts, colons, strict=True)
    ]
    letterless = [np.array([not any(map(str.isalpha, text)) for text in side]) for side in texts]
    for name, flags in ("unfinished", _if_unusual(unfinished)), ("letterless", letterless):
        x, y = in_beads(band, *flags)
        yield name, np.abs(x - y)


def _if_unusual(flags: Sequence[Array]) -> list[Array]:
    """They say nothing if most sentences of either document have them."""
    return [own & (max(map(np.mean, flags)) < 0.5) for own in flags]


def _lengths(source: Document, target: Document, anchors: Array) -> list[Array]:
    """Each sentence's characters, scaled so that a translation has as many: about one a piece."""
    lengths = [
        np.array([len(k.text) - k.text.count(" ") for k in side.segments])
        for side in (source, target)
    ]
    # Only the stretches between close anchors count, so that a missing chapter does not.
    edges = np.vstack([(0, 0), anchors, [len(own) for own in lengths]])
    is_close = np.diff(edges, axis=0).max(1) <= _MARGIN
    if not is_close[1:].any():
        is_close[:] = True
    totals = [
        np.diff(np.cumsum([0, *own])[edges[:, k]])[is_close].sum() + 1
        for k, own in enumerate(lengths)
    ]
    pieces = [
        np.diff(side.vectors.starts[edges[:, k]])[is_close].sum()
        for k, side in enumerate((source, target))
    ]
    return [own * np.mean(pieces) / total for own, total in zip(lengths, totals, strict=True)]


def _before(vectors: Array) -> Array:
    """For each place between sentences, the vector of the sentence before it."""
    return np.pad(vectors, ((1, 0), (0, 0)))


def _after(vectors: Array) -> Array:
    return np.pad(vectors, ((0, 1), (0, 0)))


def _cosines(source: Array, target: Array, band: Band) -> Array:
    """[nodes], from a vector for each row and for each column."""
    target = target.astype(np.float32)
    rows = zip(source, band.low, band.high, strict=True)
    return np.concatenate([target[low:high] @ row.astype(np.float32) for row, low, high in rows])
