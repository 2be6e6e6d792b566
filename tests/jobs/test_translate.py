"""`Translator` and `shiftalign translate`, on real models."""

import json

import invented
import pytest
from conftest import T5, T5_FLAGS

from shiftalign import ShiftalignError, Translator

pytestmark = pytest.mark.slow

GLOSSARY = {"mouse": "pointeur", "desk": "plan de travail"}


@pytest.fixture(scope="module")
def guided():
    return Translator(T5, langs="en,fr", glossary=GLOSSARY)


def test_terms_stand_where_their_sources_are_translated(guided):
    result = guided.translate("Put the Mouse on the desk.")
    assert result.text.endswith(" pointeur sur le plan de travail.")
    assert "souris" not in result.text
    assert [term.source_span for term in result.terms] == [(8, 13), (21, 25)]
    assert [result.text[slice(*term.target_span)] for term in result.terms] == [*GLOSSARY.values()]
    links = result.alignment
    assert ("Mouse", "pointeur") in {(links.source[i], links.target[j]) for i, j, _ in links.links}


def test_a_term_that_occurs_twice_is_applied_twice(guided):
    assert guided.translate("My mouse is red and your mouse is blue.").text.count("pointeur") == 2


def test_a_sentence_with_no_term_is_translated_as_without_a_glossary(guided):
    sentences = ["The mousetrap is empty.", "I have a mouse.", "We will vote on Tuesday."]
    plain = Translator(T5, langs="en,fr", links=False).translate_batch(sentences)
    found = guided.translate_batch(sentences)
    assert [a.text == b.text for a, b in zip(plain, found, strict=True)] == [True, False, True]


def test_a_sentences_own_terms_come_first_and_an_absent_one_is_missed(guided):
    result = guided.translate("I have a mouse.", {"mouse": "マウス", "cat": "chat"})
    assert "マウス" in result.text  # t5-small has no pieces for it.
    assert [(term.source, term.applied) for term in result.terms] == [
        ("mouse", True),
        ("cat", False),
    ]


def test_what_cannot_be_translated_does_not_stop_a_batch(guided):
    empty, long, fine = guided.translate_batch(["", "word " * 600, "Thank you."])
    assert (empty.text, empty.error, fine.error) == ("", None, None)
    assert "too long" in long.error and fine.text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"langs": "fr,en"}, "translates en to fr"),
        ({"langs": "en,fr", "beam": 0}, "--beam"),
        ({"langs": "en,fr", "method": "shift-aet"}, "needs a trained module"),
        ({"langs": "en,fr", "glossary": ["mouse"]}, "terms map each source"),
    ],
)
def test_wrong_settings(settings, message):
    with pytest.raises(ShiftalignError, match=message):
        Translator(T5, **settings)


def test_an_encoder_is_refused(tiny_model):
    with pytest.raises(ShiftalignError, match="is an encoder"):
        Translator(tiny_model("bert"))


def test_command_reports_terms_and_links(cli, write):
    text = write("in.txt", "\ufeffI have a mouse.\r\n\r\nThank you.")
    terms = write("terms.csv", "en;fr\nmouse;pointeur\n")
    result = cli("translate", text, *T5_FLAGS, "--glossary", terms, "--format", "jsonl")
    first, blank, last = map(json.loads, result.stdout.splitlines())
    assert first["terms"][0]["applied"] and (blank["translation"], last["terms"]) == ("", [])
    words = [first["translation"][start:end] for start, end in first["target_offsets"]]
    assert words == first["target"]
    assert [3, words.index("pointeur")] in [link[:2] for link in first["links"]]
    assert "1 applied, 0 missed" in result.stderr


def test_terms_for_each_line(cli, write):
    record = {"source": "I have a mouse.", "terms": {"mouse": "pointeur", "cat": "chat"}}
    inline = cli("translate", write("in.jsonl", json.dumps(record)), *T5_FLAGS)
    assert "pointeur" in inline.stdout and "line 1: missed 'cat'" in inline.stderr
    apart = [*T5_FLAGS, "--glossary", write("terms.jsonl", json.dumps(record["terms"]))]
    assert cli("translate", "-", *apart, stdin=record["source"]).stdout == inline.stdout
    assert "more lines" in cli("translate", "-", *apart, stdin="a\nb\n", status=1).stderr


@pytest.mark.parametrize("method", [None, "shift-att"])
def test_a_trained_folder_puts_terms_in_their_places_among_plain_sentences(shared, method):
    (old, _), (_, new) = invented.VERBS[:2]
    translator = Translator(shared[0], method=method, glossary={old: new})
    assert (method or "shift-aet") in repr(translator)
    sources = [source for source, *_ in invented.UNSEEN[:20]]
    plain = [result.text for result in Translator(shared[0]).translate_batch(sources)]
    results = translator.translate_batch(sources)
    changed = [
        (r.text.split(), text.split()) for r, text in zip(results, plain, strict=True) if r.terms
    ]
    assert changed
    for words, usual in changed:  # How so small a model goes on after a forced word is chance.
        assert words[: len(usual) - 1] == [*usual[:-2], new] and words.count(new) == 1
    assert all(r.terms or r.text == text for r, text in zip(results, plain, strict=True))
