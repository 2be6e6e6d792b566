"""The band and the search of `pair`, against counting every path."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from shiftalign.pairing.band import Band, find_anchors
from shiftalign.pairing.features import paragraph_scores, timing_scores
from shiftalign.pairing.search import SHAPES, Lattice, best_path, log_partition, posteriors
from shiftalign.text.passages import DocumentSentence

NO_ANCHORS = np.zeros((0, 2), int)


def random_lattice(band, n, m, rng):
    beads = rng.normal(size=(band.n_nodes, len(SHAPES))).astype(np.float32)
    return Lattice(band, beads, rng.normal(size=n), rng.normal(size=m), -1.0)


def paths(lattice, i, j, before_gap=False):
    """Each as (score, steps), where a step is (its end, its shape)."""
    node = lattice.band.node_at(np.array(i), np.array(j))
    if node < 0:
        return
    if i == j == 0:
        yield 0.0, []
    for k, (a, b) in enumerate([*SHAPES.tolist(), (1, 0), (0, 1)]):
        if a <= i and b <= j:
            gap = lattice.source_gaps[i - 1] if a else lattice.target_gaps[j - 1]
            own = (
                lattice.beads[node, k] if a and b else gap + lattice.gap_opening * (not before_gap)
            )
            for score, steps in paths(lattice, i - a, j - b, not (a and b)):
                yield score + own, [*steps, ((i, j), (a, b))]


@pytest.mark.parametrize(("n", "m", "margin"), [(1, 1, 5), (3, 4, 5), (2, 5, 0), (5, 3, 0)])
def test_probabilities_are_those_of_all_paths(n, m, margin):
    lattice = random_lattice(Band.around(NO_ANCHORS, n, m, margin), n, m, np.random.default_rng(n))
    every = list(paths(lattice, n, m))
    total = np.logaddexp.reduce([score for score, _ in every])
    assert log_partition(lattice) == pytest.approx(total, abs=1e-4)
    found = posteriors(lattice)
    beads, gaps = np.zeros_like(found.beads), [np.zeros(n), np.zeros(m)]
    for score, steps in every:
        for end, shape in steps:
            if all(shape):
                node = lattice.band.node_at(*map(np.array, end))
                beads[node, SHAPES.tolist().index(list(shape))] += np.exp(score - total)
            else:
                gaps[shape[1]][end[shape[1]] - 1] += np.exp(score - total)
    for own, expected in zip(
        (found.beads, found.source_gaps, found.target_gaps), (beads, *gaps), strict=True
    ):
        assert np.allclose(own, expected, atol=1e-4)


@settings(max_examples=40)
@given(st.integers(1, 60), st.integers(1, 60), st.integers(0, 99))
def test_every_sentence_is_in_one_step_in_order(n, m, seed):
    rng = np.random.default_rng(seed)
    anchors = find_anchors(rng.normal(size=(n, 4)), rng.normal(size=(m, 4)))
    steps = best_path(posteriors(random_lattice(Band.around(anchors, n, m, 2), n, m, rng)))
    assert [k for step in steps for k in step.source] == list(range(n))
    assert [k for step in steps for k in step.target] == list(range(m))
    assert all(0 <= step.probability <= 1 for step in steps)


def test_long_documents_are_followed_past_a_preface_and_a_missing_chapter():
    rng = np.random.default_rng(0)
    source = rng.normal(size=(5000, 64))
    translated = np.r_[0:2001, 2903:5000]
    target = np.vstack([rng.normal(size=(301, 64)), source[translated]])
    anchors = find_anchors(source, target + rng.normal(size=target.shape))
    band = Band.around(anchors, len(source), len(target), 5)
    assert (band.node_at(translated, 301 + np.arange(len(translated))) >= 0).all()
    assert band.n_nodes < 30 * len(source)


def test_times_tell_where_beads_end_though_one_file_is_shifted_and_drifts():
    starts = np.cumsum(np.random.default_rng(0).uniform(2, 5, 100))
    source = [DocumentSentence("a", times=(k, k + 1.5)) for k in starts]
    target = [DocumentSentence("a", times=(1.002 * k + 30, 1.002 * k + 31.5)) for k in starts]
    anchors = np.repeat(np.arange(0, 100, 2), 2).reshape(-1, 2)
    band = Band.around(anchors, 100, 100, 3)
    hints, places = timing_scores(source, target, anchors, band), np.arange(1, 99)
    assert (hints[band.node_at(places, places)] > 1).all()
    assert (hints[band.node_at(places, places + 1)] < -1).all()


def test_paragraphs_say_nothing_if_one_document_has_none():
    band = Band.around(NO_ANCHORS, 9, 9, 9)
    threes, every = (
        [DocumentSentence("a", k % 3 == 2) for k in range(9)],
        [DocumentSentence("a", True)] * 9,
    )
    hints = paragraph_scores(threes, threes, band)[:, 0]
    assert hints[band.node_at(np.array(3), np.array(3))] > 1
    assert hints[band.node_at(np.array(3), np.array(4))] == 0
    assert not paragraph_scores(threes, every, band).any()
