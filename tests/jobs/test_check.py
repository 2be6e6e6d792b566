"""What `Checker` says of pairs, and how it joins the findings of several checks."""

import json
import pickle

import pytest
from conftest import ROOT, TINY
from hypothesis import given, strategies as st

from shiftalign import Aligner, Checker, Finding, ShiftalignError
from shiftalign.checks import table
from shiftalign.jobs.check import judging
from shiftalign.jobs.check.marking import marked_parts

WRONG_NUMBER = "Wait 15 minutes.", "Warten Sie 50 Minuten."
GOOD = "Close the door.", "Schließen Sie die Tür."


def checks_of(result):
    return [finding.check for finding in result.findings]


def test_an_exact_error_is_marked_and_raises_the_risk(labse):
    checker, done = (
        pickle.loads(pickle.dumps(Checker(labse, langs="en,de", skip="consistency"))),
        [],
    )
    right = WRONG_NUMBER[0], "Warten Sie 15 Minuten."
    bad, good = checker.check_batch([WRONG_NUMBER, right], progress=done.append)
    (finding,) = bad.findings
    assert (finding.check, finding.severity) == ("number", "error") and bad.has_error
    assert bad.target[slice(*finding.target_spans[0])].startswith("50")
    assert 0 <= good.risk < 0.5 < bad.risk <= 1
    assert str(good) == "ok" and done[-1] == 2


@pytest.mark.parametrize(
    ("source", "target", "checks"),
    [
        (
            "Keep children away from the machine.",
            "Keep children away from the machine.",
            "untranslated",
        ),
        ("Store the oil in a cool place.", "Wir akzeptieren alle Kreditkarten.", "mismatch"),
        ("Open the door.", " ", "omission"),
        ("", "Öffnen Sie die Tür.", "addition"),
        ("word " * 5000, "Wort", "malformed"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_of_the_whole_pair_is_one_finding(source, target, checks, labse):
    result = Checker(labse, langs="en,de").check(source, target)
    assert checks_of(result) == [checks] and result.risk > 0.8


def test_a_whole_file_of_copies_is_not_taken_for_a_translation_into_its_own_language(labse):
    lines = (ROOT / "examples/manual.tsv").read_text("utf-8").splitlines()
    sources = [line.partition("\t")[0] for line in lines]
    results = Checker(labse).check_batch(zip(sources, sources, strict=True))
    assert len(results) >= 10 and all(checks_of(result) == ["untranslated"] for result in results)


def test_a_skipped_check_gives_no_finding_and_no_risk(labse):
    result = Checker(labse, skip="number,mistranslation,omission,addition").check(*WRONG_NUMBER)
    assert not result.findings and result.risk < Checker(labse).check(*WRONG_NUMBER).risk


def test_a_warning_or_a_fault_of_form_leaves_the_risk_alone(labse, monkeypatch):
    usual = Checker(labse).check(*GOOD).risk
    findings = [Finding("number", "warning", "A doubt."), Finding("markup", "error", "A fault.")]
    monkeypatch.setattr(judging, "EXACT_CHECKS", [table.Check(lambda pair: findings, ("number",))])
    result = Checker(labse).check(*GOOD)
    assert checks_of(result) == ["markup", "number"] and result.risk == usual


def test_the_model_does_not_repeat_an_exact_finding(labse, monkeypatch):
    same_words = Finding("mistranslation", "error", "Wrong.", ((5, 7),), ((11, 13),))
    more_words = Finding("omission", "error", "Lost.", ((0, 16),))
    words = table.Check(lambda pair: [same_words, more_words], table.WORDS.names)
    monkeypatch.setattr(judging, "MEANING_CHECKS", [words])
    assert checks_of(Checker(labse).check(*WRONG_NUMBER)) == ["number", "omission"]


def test_an_accepted_finding_holds_until_its_text_changes(labse, write):
    record = {"check": "number", "source": "Wait  15 minutes.", "target": WRONG_NUMBER[1]}
    checker = Checker(labse, skip="consistency", accepted=write("a.jsonl", json.dumps(record)))
    edited = WRONG_NUMBER[0], "Warten Sie 51 Minuten."
    assert list(map(checks_of, checker.check_batch([WRONG_NUMBER, edited]))) == [[], ["number"]]


def test_a_glossary_may_be_a_mapping(labse):
    assert checks_of(Checker(labse, glossary={"door": "Klappe"}).check(*GOOD)) == ["term"]
    assert not Checker(labse, glossary={"door": "Tür"}).check(*GOOD).findings


@pytest.mark.parametrize(
    "arguments",
    [
        {"skip": ["numbers"]},
        {"skip": 3},
        {"langs": "en"},
        {"glossary": 3},
        {"accepted": 3},
        {"aligner": Aligner(TINY, lazy=True)},
        {"aligner": Aligner(fast=True, lazy=True)},
    ],
)
def test_wrong_arguments_are_refused_before_a_model_is_loaded(arguments):
    with pytest.raises(ShiftalignError):
        Checker(**arguments)


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)).map(sorted)))
def test_marking_loses_no_text_and_marks_just_the_spans(spans):
    text = "012345678"
    parts = marked_parts(text, map(tuple, spans))
    assert "".join(part.text for part in parts) == text
    marked = "".join(part.text for part in parts if part.is_marked)
    assert set(marked) == {digit for start, end in spans for digit in text[start:end]}
