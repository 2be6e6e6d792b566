"""The tagger finds omissions, additions, wrong words and negations, and marks the right words."""

import random

import numpy as np
import pytest
from hypothesis import given, strategies

from recipes.tagger.real_errors import read_records
from shiftalign import Aligner, Checker, Filter
from shiftalign.checks.word_errors import _best_run

FAULTS = [
    (
        "Do not open the cover while the machine is running.",
        "Öffnen Sie die Abdeckung, während die Maschine läuft.",
        ("negation", "not", ""),
    ),
    ("Er kommt morgen.", "Он не придёт завтра.", ("negation", "", "не")),
    ("Revenue rose by 5%.", "Der Umsatz sank um 5 %.", ("mistranslation", "rose", "sank")),
    (
        "The contract was signed by Anna Meier.",
        "Le contrat a été signé par Petra Schulz.",
        ("mistranslation", "Meier", "Schulz"),
    ),
    (
        "We bought bread, cheese and apples at the market.",
        "我们在市场上买了面包和苹果。",
        ("omission", "cheese", ""),
    ),
    (
        "Open the settings menu and choose a language.",
        "Gerne! Öffnen Sie das Einstellungsmenü und wählen Sie eine Sprache.",
        ("addition", "", "Gerne"),
    ),
    ("Next page", "Página anterior", ("mistranslation", "Next", "anterior")),
]
FREE_TRANSLATIONS = [
    ("What's your name?", "¿Cómo te llamas?"),
    ("Fit the new one.", "Posez le nouveau."),
    ("Also, -I{} is handy.", "此外，使用 -I{} 会很方便。"),
    ("I'll call you back later.", "Ich rufe dich später zurück."),
    ("I'm hungry.", "お腹が空いた。"),
    ("Save changes", "Сохранить изменения"),
]
SENTENCES = [
    ("The pump must stand on firm ground.", "Die Pumpe muss auf festem Boden stehen."),
    ("Check the oil level every week.", "Prüfen Sie jede Woche den Ölstand."),
    ("Children may not play near the pond.", "Kinder dürfen nicht am Teich spielen."),
    ("A green lamp shows that the motor runs.", "Eine grüne Lampe zeigt, dass der Motor läuft."),
    ("Keep these instructions in a dry place.", "Bewahren Sie diese Anleitung trocken auf."),
]


@pytest.fixture(scope="module")
def checker(labse):
    return Checker(labse, skip=["consistency"])


def marked(result, finding):
    sides = (result.source, finding.source_spans), (result.target, finding.target_spans)
    return [" ".join(text[start:end] for start, end in spans) for text, spans in sides]


@pytest.mark.parametrize(("source", "target", "expected"), FAULTS)
def test_a_fault_is_an_error_that_marks_its_words(checker, source, target, expected):
    result = checker.check(source, target)
    (finding,) = result.findings
    assert (finding.check, finding.severity) == (expected[0], "error")
    for words, word in zip(marked(result, finding), expected[1:], strict=True):
        assert word in words and bool(word) == bool(words)


def test_a_free_translation_passes_and_usually_ranks_below_every_fault(checker, labse):
    good = checker.check_batch(FREE_TRANSLATIONS)
    assert [str(result) for result in good if result.has_error] == []
    assert all(verdict.keep for verdict in Filter(labse).check_batch(FREE_TRANSLATIONS))
    bad = checker.check_batch([fault[:2] for fault in FAULTS])
    assert np.median([result.risk for result in good]) < min(result.risk for result in bad)


def test_the_filter_keeps_a_pair_with_one_wrong_word(labse):
    assert Filter(labse).check("Revenue rose by 5%.", "Der Umsatz sank um 5 %.").keep


@pytest.mark.parametrize("left_out", range(len(SENTENCES)))
def test_a_sentence_that_a_paragraph_lacks_is_found(checker, left_out):
    source = " ".join(english for english, _ in SENTENCES)
    target = " ".join(pair[1] for number, pair in enumerate(SENTENCES) if number != left_out)
    result = checker.check(source, target)
    errors = [finding for finding in result.findings if finding.severity == "error"]
    assert [finding.check for finding in errors] == ["omission"]
    words, sentence = marked(result, errors[0])[0], SENTENCES[left_out][0]
    assert words in sentence and len(words) > len(sentence) / 2


def test_a_pair_too_long_for_one_pass_is_judged_in_parts(checker):
    pairs = random.Random(0).choices(SENTENCES, k=40)
    source, target = (" ".join(side) for side in zip(*pairs, strict=True))
    assert not checker.check(source, target).has_error
    result = checker.check(f"{source} The old bridge was destroyed by a storm.", target)
    assert "bridge" in marked(result, result.findings[0])[0]


def test_a_word_that_the_encoder_cannot_see_moves_no_mark(checker):
    result = checker.check("\ufffc \u200d Do not open the door.", "\ufffc Öffnen Sie die Tür.")
    assert ["not", ""] in [marked(result, finding) for finding in result.findings]


@pytest.mark.slow
def test_with_another_model_the_filter_still_finds_a_large_omission():
    source = " ".join(english for english, _ in SENTENCES[:2])
    (reason,) = Filter(Aligner(fast=True)).check(source, SENTENCES[0][1]).reasons
    assert reason.check == "missing" and "oil level" in reason.message


@given(strategies.lists(strategies.integers(-5, 5), min_size=1, max_size=9))
def test_the_best_run_has_the_highest_sum(gains):
    run = _best_run(np.array(gains))
    sums = [sum(gains[start:stop]) for stop in range(len(gains) + 1) for start in range(stop)]
    assert run and sum(gains[run.start : run.stop]) == max(sums)


def test_risk_ranks_the_errors_of_demetr_above_its_good_pairs(checker, public_data):
    records = read_records(public_data, "dev/demetr")[::19]
    results = checker.check_batch((record["source"], record["target"]) for record in records)
    risks = np.array([result.risk for result in results])
    is_good = np.array([record["kind"].startswith("good") for record in records])
    assert (risks[~is_good, None] > risks[is_good]).mean() > 0.9


@pytest.mark.parametrize(
    ("langs", "source", "target"),
    [
        (
            "en,zh",
            "He died at Dresden on 1 December 1980.",
            "他于 1980 年 12 月 1 日在德累斯顿去世。",
        ),
        ("en,zh", "They hauled out 50,000 logs.", "他们拖出了  5  万根原木。"),
        ("ro,en", "Erau 470 de milioane de biciclete.", "There were 470 million bicycles."),
    ],
)
def test_the_links_of_the_tagger_raise_no_false_error_in_numbers(labse, langs, source, target):
    findings = Checker(labse, langs=langs).check(source, target).findings
    assert not [finding for finding in findings if finding.check in ("number", "date")]
