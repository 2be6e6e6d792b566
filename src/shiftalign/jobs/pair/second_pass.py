"""Score the beads that are in doubt again, with the links of their words.

Each stretch in which beads compete is aligned once, as one long pair. A right bead has no sure link
that leaves it, and no sentence without links.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from shiftalign.jobs.pair.search import SHAPES, Lattice
from shiftalign.links.alignment import Alignment, likeness_of
from shiftalign.pipeline.pipeline import Pipeline
from shiftalign.runtime.ops import Array

WEIGHTS = {
    "first pass": 0.6,
    "bead": 1.35,
    "merges": -0.47,
    "merges on both sides": -0.38,
    "links that leave": -1.41,
    "unlinked sentences": -1.47,
}
GAP_WEIGHTS = {"gap": -0.83, "unlinked": 2.56}
"""Both are from `benchmarks/pairing_fit.py`."""

_UNLIKELY = 0.004  # A bead below this is dropped, and one as near to 1 is settled.
_SETTLED = 12.0  # Its score.
_SURE_LINK = 0.5


class _Stretch(NamedTuple):
    """Sentences of both documents, and the beads that compete for them."""

    source: slice
    target: slice
    beads: list[tuple[int, int]]
    """Each as its node and its shape."""


class Evidence(NamedTuple):
    """What the weights are applied to."""

    settled: Array
    """[nodes, shapes]: a score that is high for a settled bead, and -inf for a dropped one."""
    places: tuple[Array, Array]
    """The node and the shape of each bead in doubt."""
    beads: Array
    """[beads in doubt, weights]"""
    gaps: list[Array]
    """For each side, [sentences, gap weights]."""


def rescored(first: Lattice, evidence: Evidence) -> Lattice:
    beads = evidence.settled.copy()
    beads[evidence.places] = evidence.beads @ list(WEIGHTS.values())
    source_gaps, target_gaps = (own @ list(GAP_WEIGHTS.values()) for own in evidence.gaps)
    return Lattice(first.band, beads, source_gaps, target_gaps, first.opening)


def link_evidence(
    first: Lattice, probable: Lattice, texts: Sequence[Sequence[str]], pipeline: Pipeline
) -> Evidence:
    """`probable` has the first lattice's posteriors, and `texts` are each side's sentences."""
    settled = np.where(probable.beads > 1 - _UNLIKELY, _SETTLED, -np.inf).astype(np.float32)
    gaps = [np.ones((len(side), len(GAP_WEIGHTS))) for side in texts]
    stretches, (rows, columns) = list(_stretches(probable)), first.band.nodes
    pairs = ((" ".join(texts[0][k.source]), " ".join(texts[1][k.target])) for k in stretches)
    session = pipeline.session(weak_links=True, on_doubt=lambda doubt: None)
    places, features = [], []
    for own, found in zip(
        stretches, chain.from_iterable(session.align(pairs, raw=True)), strict=True
    ):
        if found.error:  # It is too long, so the first pass stands.
            for place in own.beads:
                settled[place] = (
                    first.beads[place] + sum(SHAPES[place[1]]) * GAP_WEIGHTS["unlinked"]
                )
            continue
        linked, sure = _links_by_sentence(found, texts[0][own.source], texts[1][own.target])
        gaps[0][own.source, 1], gaps[1][own.target, 1] = (
            np.exp(-linked.sum(1)),
            np.exp(-linked.sum(0)),
        )
        for node, shape in own.beads:
            a, b = SHAPES[shape]
            i, j = rows[node] - own.source.start, columns[node] - own.target.start
            source, target = slice(i - a, i), slice(j - b, j)
            leaving = sure[source].sum() + sure[:, target].sum() - 2 * sure[source, target].sum()
            unlinked = sum(np.exp(-linked[source, target].sum(axis)).sum() for axis in (0, 1))
            score = first.beads[node, shape]
            features.append([score, 1, a + b - 2, min(a, b) - 1, np.log1p(leaving), unlinked])
        places += own.beads
    nodes, shapes = np.array(places, int).reshape(-1, 2).T
    return Evidence(settled, (nodes, shapes), np.reshape(features, (-1, len(WEIGHTS))), gaps)


def _stretches(probable: Lattice) -> Iterator[_Stretch]:
    nodes, shapes = np.nonzero(np.abs(probable.beads - 0.5) <= 0.5 - _UNLIKELY)
    ends = np.stack([own[nodes] for own in probable.band.nodes], axis=1)
    starts = ends - SHAPES[shapes]
    order = np.lexsort(starts.T[::-1])
    # A stretch ends where all beads so far have ended, on both sides, before any later one starts.
    reached = np.maximum.accumulate(ends[order])
    coming = np.minimum.accumulate(starts[order][::-1])[::-1]
    cuts = 1 + np.flatnonzero((reached[:-1] <= coming[1:]).all(1))
    for own in np.split(order, cuts) if len(order) else ():
        source, target = map(slice, starts[own].min(0).tolist(), ends[own].max(0).tolist())
        yield _Stretch(
            source, target, list(zip(nodes[own].tolist(), shapes[own].tolist(), strict=True))
        )


def _links_by_sentence(alignment: Alignment, source: Sequence[str], target: Sequence[str]) -> Array:
    """[2, source sentences, target sentences]: the sums of all links, and of the sure ones."""
    first, second = (
        np.searchsorted(
            np.cumsum([len(k) + 1 for k in texts]), [k for k, _ in offsets or ()], "right"
        )
        for texts, offsets in (
            (source, alignment.source_offsets),
            (target, alignment.target_offsets),
        )
    )
    sums = np.zeros((2, len(source), len(target)))
    for (i, j, chance), likeness in zip(alignment.links, likeness_of(alignment), strict=True):
        if any(map(str.isalnum, alignment.source[i])) and any(
            map(str.isalnum, alignment.target[j])
        ):
            sums[:, first[i], second[j]] += chance, chance * likeness * (chance > _SURE_LINK)
    return sums
