"""Beam search with no glossary, against transformers' `generate`."""

import pytest
import tiny
import transformers as hf
from conftest import T5
from families import ENGINES, LAYOUTS

from shiftalign import Translator
from shiftalign.jobs.translate.sentences import SentenceCodec
from shiftalign.runtime.engine import Engine

SENTENCES = [english for english, _ in tiny.sentences(6)]
REAL = [
    "The committee will meet again on Tuesday, after the vote.",
    "Thank you.",
    "Put the mouse on the desk and press the red button twice.",
]


def generate(name, family, sentences, beam, limit):
    codes, prompt, _, n_prefix = LAYOUTS[family]
    languages = dict(zip(("src_lang", "tgt_lang"), codes or (), strict=False))
    tokenizer = hf.AutoTokenizer.from_pretrained(name, **languages)
    model, start = hf.AutoModelForSeq2SeqLM.from_pretrained(name), {}
    if codes and family != "nllb-legacy":
        code = tokenizer(text_target="")["input_ids"][0 if n_prefix == 2 else -1]
        start = {"forced_bos_token_id" if n_prefix == 2 else "decoder_start_token_id": code}
    if n_prefix == 2:  # As real checkpoints have it in their configuration.
        start["decoder_start_token_id"] = tokenizer.eos_token_id
    if family == "madlad":  # transformers sizes its cache by the encoder, which is shallower here.
        start["use_cache"] = False
    for text in sentences:
        inputs = tokenizer(prompt + text, return_tensors="pt")
        ids = model.generate(**inputs, **start, num_beams=beam, max_new_tokens=limit + n_prefix - 1)
        yield ids[0, n_prefix:].tolist()


def searched(translator, sentences, monkeypatch):
    """The ids, since a random model writes many that have no text."""
    found, finish = [], SentenceCodec.finish

    def noting(self, prepared, hypothesis):
        found.append(list(hypothesis.ids))
        return finish(self, prepared, hypothesis)

    monkeypatch.setattr(SentenceCodec, "finish", noting)
    translator.translate_batch(sentences)
    return found


@pytest.mark.slow
@pytest.mark.parametrize("engine", ENGINES, ids=lambda e: f"{type(e).__name__}-{e.device}")
@pytest.mark.parametrize("family", [family for family in LAYOUTS if family != T5])
def test_every_family_writes_what_generate_writes(family, engine, tiny_model, monkeypatch):
    monkeypatch.setattr(Engine, "choose", lambda *_: engine)
    name = tiny_model(family)
    translator = Translator(name, langs="en,de", beam=3, max_length=11, links=False)
    expected = list(generate(name, family, SENTENCES, 3, 11))
    assert searched(translator, SENTENCES, monkeypatch) == expected


@pytest.mark.slow
@pytest.mark.parametrize("beam", [1, 4])
def test_t5_writes_what_generate_writes(beam, monkeypatch):
    translator = Translator(T5, langs="en,de", beam=beam, max_length=40, links=False)
    assert searched(translator, REAL, monkeypatch) == list(generate(T5, T5, REAL, beam, 40))


@pytest.mark.slow
@pytest.mark.parametrize("family", ["marian-separate", "m2m100", "nllb", "madlad"])
@pytest.mark.parametrize("method", ["shift-att", "naive-att"])
def test_a_term_is_whole_or_missed_even_when_the_limit_cuts_it(family, method, tiny_model):
    terms = {"cat": "Eichhörnchen läuft", "small": "Größe"}
    translator = Translator(
        tiny_model(family), langs="en,de", glossary=terms, method=method, layer=2, max_length=7
    )
    results = translator.translate_batch(english for english, _ in tiny.sentences(12))
    applied = [(r.text, term) for r in results for term in r.terms if term.applied]
    assert applied
    assert all(text[slice(*term.target_span)] == term.target for text, term in applied)
