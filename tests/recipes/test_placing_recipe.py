"""The texts that the scorer of places learns from, and what it learns from them."""

import random

import numpy as np
import pytest
from small_data_placing import write_catalogue, write_page

from recipes import marked_text
from recipes.marked_text import CatalogueMessage, MarkedText, MarkedTranslation
from recipes.placing_contexts import fit_contexts, remove_codes
from recipes.placing_examples import PlaceChoice
from recipes.placing_network import fit_network
from shiftalign.placing.contexts import context_keys
from shiftalign.placing.runs import SpanUse
from shiftalign.placing.scorer import PlaceScorer


def marked_words(side):
    return {name: side.text[start:end] for name, (start, end) in side.spans}


def test_a_manual_gives_the_sentences_that_keep_their_markup(tmp_path):
    english = "Wait a little. Then click\n <gui>Save As</gui> again."
    write_page(tmp_path, "C", [english] * 3)
    korean = "잠시 기다립니다. 다시 <gui>다른 이름으로 저장</gui>을 누릅니다."
    write_page(tmp_path, "ko_KR", [korean, english, korean.replace("gui", "em")])
    (translation,) = marked_text.read_manuals(tmp_path)
    assert (translation.language, translation.source.text) == ("ko", "Then click Save As again.")
    assert list(marked_words(translation.target).values()) == ["다른 이름으로 저장"]


def test_a_catalogue_gives_numbered_placeholders_and_plurals(tmp_path):
    messages = [
        ("Copy %s to %s", "Nach %2$s ist %1$s zu kopieren"),
        (("%d file", "%d files"), ("eine Datei", "%d Dateien")),
        ("Open %s", "Öffnen"),
        ("Quit", "Beenden"),
    ]
    write_catalogue(tmp_path, "de", messages)
    assert {message[1:] for message in marked_text.read_catalogues(tmp_path)} == {
        ("Copy %1$s to %2$s", "Nach %2$s ist %1$s zu kopieren"),
        ("%1$d files", "%1$d Dateien"),
    }


def test_every_model_labelled_translation_has_its_sources_spans():
    translations = list(marked_text.read_model_labelled_spans())
    assert len(translations) > 300
    for _, source, target, *_ in translations:
        assert marked_words(source).keys() == marked_words(target).keys(), target.text
        assert "{" not in target.text and "}" not in target.text


@pytest.mark.parametrize("seed", range(40))
def test_a_removed_code_keeps_its_place_among_the_words(seed):
    text, offsets = remove_codes("%1$d Dateien in %2$s.", random.Random(seed))
    before = [text[: offsets[code]].strip(" .") for code in ("%1$d", "%2$s")]
    assert before == ["", "Dateien in"]


def test_an_invented_language_teaches_its_prepositions_and_suffixes():
    nouns = [
        first + second for first in ("ba", "lo", "mi", "te") for second in ("dar", "pun", "sol")
    ]
    messages = [CatalogueMessage("xx", "a %1$s b", f"{noun} zu %1$sko {noun}") for noun in nouns]
    source = MarkedText("the thing", [("b", (4, 9))])
    translations = [
        MarkedTranslation("xx", source, MarkedText(f"an {noun}ko", [("b", (3, 8))]), SpanUse.TAG)
        for noun in nouns
    ]
    contexts = fit_contexts(translations, messages, random.Random(0))
    keys = context_keys(("new", "zu", "word"), ["", " ", " ", ""])
    assert contexts.log_odds("missing word", keys)[0].argmax() == 2
    assert list(contexts.affix_shares("unseenko", "end")) == [2]
    assert contexts.starts_with_suffix("ko more") and not contexts.starts_with_suffix("zu")


def test_the_network_learns_a_choice_and_when_no_candidate_is_right():
    rng, choices = np.random.default_rng(0), []
    for _ in range(3000):
        values = rng.normal(size=3)
        right = int(values.argmax()) if values.max() > 0 else None
        choices.append(PlaceChoice.of("gap", "test", "xx", {"value": values}, right))
    scorer = fit_network(PlaceScorer(None, {}, {}), "gap", choices)
    clear, hopeless = (
        np.exp(scorer.log_probabilities("gap", {"value": np.array(values)}))
        for values in ([-1.0, 2.0, 0.0], [-1.5, -2.0, -1.5])
    )
    assert clear[1] > 0.8 and hopeless.sum() < 0.3
