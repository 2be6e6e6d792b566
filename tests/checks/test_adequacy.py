"""What the regressions of every model say of short pairs, and of a missing final stop."""

import pytest
from linked import linked

from shiftalign.adequacy import Adequacy
from shiftalign.links.batch import AlignmentBatch

pytestmark = pytest.mark.parametrize("model", ["default", "counts with head", "counts fast"])


def judge(model, *pair):
    """Return the suspicions of a mismatch, of a missing part and of an added part."""
    adequacy = Adequacy(AlignmentBatch.of([linked(*pair)]), model)
    return [float(values[0]) for values in (adequacy.mismatch, *adequacy.surplus)]


def test_a_final_stop_after_a_linked_word_changes_nothing(model):
    source, target = "A dog is running in the snow", "Ein Hund rennt im Schnee"
    links = "0-0 1-1 3-2 4-3 6-4"
    expected = judge(model, source, target, links)
    assert max(expected) < 0.5
    assert judge(model, source + ".", target, links) == pytest.approx(expected)
    assert judge(model, source, target + ".", links) == pytest.approx(expected)


@pytest.mark.parametrize(
    "pair",
    [
        ("Canada is ready.", "Le Canada est prêt.", "0-1 1-2 2-3 3-4"),
        ("He is a spender.", "Il est dépensier.", "0-0 1-1 3-2 4-3"),
        ("Sitting resumed", "Reprise de la séance", "0-3 1-0"),
        ("Motion agreed to", "La motion est adoptée", "0-1 1-3"),
    ],
)
def test_a_short_pair_that_is_well_linked_is_not_suspected(model, pair):
    assert max(judge(model, *pair)) < 0.5


def test_a_short_pair_that_shares_only_an_article_is_a_mismatch(model):
    assert judge(model, "The shop is closed.", "Le chien aboie souvent.", "0-0 4-4")[0] > 0.5


@pytest.mark.parametrize("stop", ["", "."])
def test_a_cut_target_is_suspected_with_or_without_a_stop(model, stop):
    source = "A dog is running through the snow behind three children."
    assert judge(model, source, "Ein Hund rennt durch" + stop, "0-0 1-1 3-2 4-3")[1] > 0.5
