"""What two documents' layout says of where beads end: paragraphs, and the times of subtitles."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shiftalign.jobs.pair.band import Band
from shiftalign.jobs.pair.search import in_beads
from shiftalign.runtime.ops import Array
from shiftalign.text.passages import Segment

_MOST_FOR_A_PARAGRAPH = 2.5
_N_NEIGHBOURS = 7  # Anchors on each side, whose median is the files' offset at that place.
_LEAST_SPREAD = 0.25  # Seconds.
_OFF_TIME = 0.2  # The share of beads whose times say nothing.


def paragraph_hints(source: Sequence[Segment], target: Sequence[Segment], band: Band) -> Array:
    """[nodes, shapes]: a bonus for a bead that ends a paragraph in both documents, and a penalty
    for one that runs over a paragraph's end in only one. Long paragraphs say the most."""
    first, second = (np.array([k.ends_passage for k in side]) for side in (source, target))
    weight = -np.log(max(first.mean(), second.mean(), np.exp(-_MOST_FOR_A_PARAGRAPH)))
    rows, columns = band.nodes
    ends = first[rows - 1, None], second[columns - 1, None]
    inner = [n - own for n, own in zip(in_beads(band, first, second), ends, strict=True)]
    are_alike = 2 * min(first.sum(), second.sum()) >= max(first.sum(), second.sum())
    return weight * ((ends[0] & ends[1]) - are_alike * np.abs(inner[0] - inner[1]))


def time_hints(
    source: Sequence[Segment], target: Sequence[Segment], anchors: Array, band: Band
) -> Array:
    """[nodes]: how near in time the two sentences before each end, and the two after it start.

    One file may be shifted against the other, or drift. The anchors tell by how much, and how far
    the times can be trusted.
    """
    rows, columns = band.nodes
    if not source[0].times or not target[0].times or not len(anchors):
        return np.zeros(len(rows))
    first, second = (np.array([k.times for k in side]) for side in (source, target))
    offsets = (second[anchors[:, 1]] - first[anchors[:, 0]]).mean(1)
    padded = np.pad(offsets, _N_NEIGHBOURS, mode="reflect")
    usual = np.median(sliding_window_view(padded, 2 * _N_NEIGHBOURS + 1), axis=1)
    spread = max(1.5 * float(np.median(np.abs(offsets - usual))), _LEAST_SPREAD)
    first = first + np.interp(np.arange(len(first)), anchors[:, 0], usual)[:, None]
    spacing = float(np.median(first[:, 1] - first[:, 0])) + spread
    ends = first[rows - 1, 1] - second[columns - 1, 1]
    starts = first[rows % len(first), 0] - second[columns % len(second), 0]
    closeness = np.exp(-np.minimum(np.abs(ends), np.abs(starts)) / spread)
    return np.log(_OFF_TIME + (1 - _OFF_TIME) * closeness * spacing / spread)
