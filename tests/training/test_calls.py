"""`train` and `tune` from Python."""

import invented
import pytest

import shiftalign
from shiftalign import Aligner, ShiftalignError


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "text").write_text(invented.bitext(600))
    return tmp_path / "text"


@pytest.mark.slow
def test_counts_is_trained_and_then_tuned_on_gold(corpus, tmp_path, capsys):
    trained = shiftalign.train(corpus, output=tmp_path / "counted", method="counts")
    assert invented.error_rate(Aligner(trained.folder)) < 5

    gold = tmp_path / "gold"
    lines = (" ".join(f"{i}-{j}" for i, j in links) for *_, links in invented.labelled(600))
    gold.write_text("\n".join(lines) + "\n")
    tuned = shiftalign.tune(corpus, gold=gold, model=trained.folder, output=tmp_path / "tuned")
    assert tuned.gold.n_held_out > 0 and tuned.gold.aer_after < 5
    assert invented.error_rate(Aligner(tuned.folder)) < 5
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("call", "arguments", "message"),
    [
        ("train", {"method": "similarity"}, "`method` is one of shift-aet"),
        ("train", {"preset": "huge"}, "`preset` is one of cpu, paper-cpu, paper"),
        ("train", {"method": "counts", "seed": 0}, "`seed` is not for counts"),
        ("train", {"teach": 100}, "`teach` is not for shift-aet"),
        ("train", {"minutes": -1}, "`minutes` is a number above 0"),
        ("tune", {"swap": True}, "`swap` is only for tuning with `gold`"),
        ("tune", {"gold": "gold", "minutes": -1}, "`minutes` is a number above 0"),
        ("tune", {"gold": "gold", "seed": -1}, "`seed` is a whole number"),
        ("tune", {}, "give `gold`"),
    ],
)
def test_a_wrong_argument_is_named_and_nothing_is_written(call, arguments, message, corpus):
    with pytest.raises(ShiftalignError, match=message):
        getattr(shiftalign, call)(corpus, output=corpus.with_name("model"), **arguments)
    assert list(corpus.parent.iterdir()) == [corpus]
