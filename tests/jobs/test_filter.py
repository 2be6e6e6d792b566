"""What `Filter` says of pairs, with the default model and with counts."""

import pickle
import random

import invented
import pytest
from conftest import ROOT

from shiftalign import Aligner, Filter, ShiftalignError
from shiftalign.jobs.filter.policy import chosen_rules

MANUAL = [line.split("\t") for line in (ROOT / "examples/manual.tsv").read_text().splitlines()]


@pytest.mark.parametrize(
    ("lang", "source", "target", "checks"),
    [
        ("fr", "It weighs 1,500.5 kg.", "Il pèse 1 500,5 kg.", ""),
        ("fr", "We have 3 children.", "Nous avons trois enfants.", ""),
        ("fr", "OK", "OK", ""),
        ("fr", "Microsoft Windows", "Microsoft Windows", ""),
        ("de", "Save file", "Datei speichern", ""),
        ("es", "No, thanks.", "No, gracias.", ""),
        ("zh", "He was born on March 5, 1990.", "他出生于1990年3月5日。", ""),
        ("ja", "Delete %(count)d files?", "%(count)d 個のファイルを削除しますか？", ""),
        ("ru", "Where is the station?", "Где находится вокзал?", ""),
        ("zh", "He was born on March 5, 1990.", "他出生于1990年3月6日。", "numbers"),
        ("ru", "The room costs 80 euros.", "Номер стоит 90 евро.", "numbers"),
        ("ru", "Where is the station?", "Я люблю зелёный чай.", "mismatch"),
        ("zh", "Where is the station?", "我喜欢喝绿茶。", "mismatch"),
        ("ru", "Where is the railway station?", "Де знаходиться залізничний вокзал?", "language"),
        ("es", "Where is the railway station?", "Où se trouve la gare ferroviaire ?", "language"),
        ("de", "Open the door.", "Open the door.", "copy"),
        ("de", "Hello <b>{name}</b>, welcome.", "Hallo <b>{Name}</b>, willkommen.", "placeholders"),
        ("de", "%s has %d files.", "%d hat %s Dateien.", "placeholders"),
        ("de", "Delete All Files", "Delete All Files", "copy"),
        ("de", "Take 2 tablets daily.", "Nehmen Sie täglich Tabletten.", "numbers"),
        ("de", "Settings", "Hund", "mismatch"),
        ("de", "Open the door.", " ", "malformed"),
    ],
)
def test_verdicts(lang, source, target, checks, labse):
    verdict = Filter(labse, langs=("en", lang)).check(source, target)
    assert " ".join(reason.check for reason in verdict.reasons) == checks
    assert bool(verdict) == verdict.keep == (not checks)


def test_the_words_of_an_omission_or_an_addition_are_given(labse):
    long, short = "Come in. It is raining heavily outside.", "Komm rein."
    (missing,), (added,) = (
        Filter(labse).check(*both).reasons for both in [(long, short), (short, long)]
    )
    assert str(missing) == "part missing: the target lacks “It is raining heavily outside”"
    assert missing.source_spans == added.target_spans == ((9, 38),)
    assert added.check == "added"


def test_languages_are_those_of_most_pairs_and_each_call_has_its_own_duplicates(labse):
    pairs = [*MANUAL, ("The printer has no paper.", "Der Drucker hat kein Papier mehr."), MANUAL[1]]
    check, done = pickle.loads(pickle.dumps(Filter(labse))), []
    for _ in range(2):
        assert list(map(str, check.check_batch(pairs, progress=done.append))) == [
            *["kept"] * len(MANUAL),
            "wrong language: the target seems to be German, not French",
            "duplicate of pair 2",
        ]
    assert done[-1] == len(pairs)


def test_a_check_can_be_skipped_or_made_lenient(labse):
    pair = "Close the valve and call the engineer at once.", "Fermez la vanne."
    assert not Filter(labse).check(*pair).keep
    assert Filter(labse, skip=["missing"]).check(*pair).keep
    assert Filter(labse, cutoffs={"missing": 1}).check(*pair).keep


def test_a_language_that_cannot_be_identified_is_not_checked(labse, caplog):
    assert Filter(labse, langs="en,ppk").check(*MANUAL[0]).keep
    assert "ppk cannot be identified" in caplog.text


@pytest.mark.parametrize(
    "arguments",
    [{"skip": ["number"]}, {"skip": 3}, {"cutoffs": {"added": 2}}, {"cutoffs": {"numbers": 0.5}}],
)
def test_wrong_settings_are_refused_before_a_model_is_loaded(arguments):
    with pytest.raises(ShiftalignError):
        Filter(**arguments)


@pytest.mark.slow
@pytest.mark.parametrize("fast", [False, True])
def test_counts_finds_mismatched_pairs_in_a_language_that_no_model_knows(fast):
    pairs = [line.split(" ||| ") for line in invented.bitext(2000).splitlines()]
    wrong = set(random.Random(0).sample(range(2000), 100))
    pairs = [(pair[0], pairs[k - 1][1]) if k in wrong else pair for k, pair in enumerate(pairs)]
    check = Filter(Aligner(method="counts", fast=fast), skip=["duplicate", "language", "numbers"])
    rejected = {k for k, verdict in enumerate(check.check_stream(pairs)) if not verdict.keep}
    assert len(rejected & wrong) >= 85 and len(rejected - wrong) <= 40


@pytest.mark.parametrize(
    ("name", "meant"), [("omission", "missing"), ("date", "numbers"), ("duplicates", "duplicate")]
)
def test_an_unknown_check_gets_a_suggestion(name, meant):
    for skip, cutoffs in ((name, None), ((), {name: 0.5})):
        with pytest.raises(ShiftalignError, match=f"Did you mean '{meant}'"):
            chosen_rules(skip, cutoffs)
