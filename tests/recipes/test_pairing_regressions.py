"""The two regressions that `pair` fits to plain parallel text learn what that text shows."""

import tiny
from test_recipes import write_archive

from recipes.mismatches import fit_mismatches
from recipes.sentence_ends import fit_sentence_ends
from shiftalign.weights.regression import shipped_regressions


def write_texts(data, pairs):
    (data / "bitext").mkdir()
    for name in "ntrex", "tatoeba":
        write_archive(data / f"bitext/{name}.tar.xz", {"deu": pairs})


def test_a_stop_before_lower_case_is_learned_to_end_no_sentence(tmp_path):
    write_texts(tmp_path, [(f"The etc. {s}.", f"Die usw. {t}.") for s, t in tiny.sentences(40)])
    weights = fit_sentence_ends(tmp_path)
    assert weights.keys() == shipped_regressions("pairing")["sentence ends"].weights.keys()
    assert weights["before lower case"] < 0 < weights["first guess"]


def test_similar_sides_are_learned_to_be_no_mismatch(labse, tmp_path):
    write_texts(tmp_path, tiny.sentences(40))
    weights = fit_mismatches(tmp_path, labse.pipeline, small=True)
    assert weights.keys() == shipped_regressions("pairing")["mismatch"].weights.keys()
    assert weights["similarity of sums"] < 0
