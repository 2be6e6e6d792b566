"""A batch's arrays say what its alignments say one by one."""

import pytest
from hypothesis import given, strategies as st

from shiftalign import Aligner
from shiftalign.links.alignment import Alignment, Link
from shiftalign.links.batch import AlignmentBatch
from shiftalign.text.words import Pair

SENTENCES = st.lists(st.sampled_from(["a", "house", ".", "猫"]), max_size=5).map(tuple)


@st.composite
def alignments(draw):
    source, target = draw(SENTENCES), draw(SENTENCES)
    cells = [(i, j) for i in range(len(source)) for j in range(len(target)) if draw(st.booleans())]
    links = tuple(Link(i, j, draw(st.floats(0, 1))) for i, j in cells)
    similarities = tuple(draw(st.floats(0, 1)) for _ in links) if draw(st.booleans()) else ()
    return Alignment(source, target, links, similarities=similarities)


@given(st.lists(alignments(), max_size=4))
def test_a_batch_has_the_scores_of_its_alignments(items):
    batch = AlignmentBatch.of(items)
    assert batch.scores().tolist() == pytest.approx([item.score for item in items])
    strengths = [item.mean_link_strength for item in items]
    assert batch.mean_link_strengths().tolist() == pytest.approx(strengths)


@pytest.mark.slow
def test_counts_gives_the_same_links_as_arrays():
    pairs = [Pair((f"a{k % 7}", f"b{k % 5}"), (f"y{k % 5}", f"x{k % 7}")) for k in range(700)]
    pairs[3], pairs[-1] = Pair(("a",), ()), Pair((), ())
    session = Aligner(method="counts", threads=1).pipeline.session(weak_links=True)
    batch = session.align_as_batch(pairs)
    assert not batch.originals and len(batch.links.cells)
    for index, expected in enumerate(session.align_words(pairs)):
        found = batch.alignment(index)
        assert (found.links, found.error) == (expected.links, expected.error)
    assert session.align_as_batch([pairs[3]]).alignment(0).error == "the target is empty"
