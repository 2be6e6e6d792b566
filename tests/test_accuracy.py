"""The default model must not get clearly worse. Each bound is a little over today's AER.

The sentences of accuracy.tsv were written for this test, and its links are model-labelled.
"""

import os
from pathlib import Path

import pytest
from conftest import cells

from shiftalign import Aligner
from shiftalign.formats.aligned import read_gold
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.link_file import LinkFile
from shiftalign.formats.links.pharaoh import parse_pharaoh
from shiftalign.links import aer

pytestmark = pytest.mark.slow
DATA = os.environ.get("SHIFTALIGN_DATA")
BOUND = 4


def error_rate(aligner, labelled):
    results = aligner.align_batch(pair for pair, _ in labelled)
    counts = [
        aer.count(cells(found), gold) for found, (_, gold) in zip(results, labelled, strict=True)
    ]
    return aer.quality(counts).aer


def own_pairs():
    lines = Path(__file__).with_name("accuracy.tsv").read_text(encoding="utf-8").splitlines()
    return [(row[:2], parse_pharaoh(row[2])) for row in (line.split("\t") for line in lines)]


def test_six_languages(labse):
    assert error_rate(labse, own_pairs()) < BOUND


def test_the_bound_would_catch_a_weaker_model():
    assert error_rate(Aligner(layer=1), own_pairs()) > BOUND


@pytest.mark.skipif(not DATA, reason="SHIFTALIGN_DATA does not name the folder of public data")
@pytest.mark.parametrize(("name", "bound"), [("en-fr", 3.0), ("en-es", 10.3), ("en-hu", 19.5)])
def test_real_gold(name, bound, labse):
    text = Path(DATA) / f"gold/dev/{name}.txt"
    labelled = read_gold(Bitext(str(text)), LinkFile(str(text.with_suffix(".gold"))))
    assert error_rate(labse, labelled) < bound
