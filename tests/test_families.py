"""Ids, attention and states of every family, against what transformers itself gives."""

import copy
from itertools import chain

import numpy as np
import pytest
import tiny
import torch
import transformers as hf
from conftest import T5

from shiftalign import Aligner, ShiftalignError
from shiftalign.engines.engine import Engine
from shiftalign.models.backbone import Backbone
from shiftalign.models.directed import AttentionReader
from shiftalign.models.encoder import Encoder
from shiftalign.setup.directions import find_translators

PAIRS = [
    ("the squirrel sees a small green house", "Eichhörnchen sieht ein klein grün Haus"),
    ("cat", "Katze"),
    ("the dog and the cat", "Hund und Katze und Hund und Katze läuft"),
]
# Language codes for the tokenizer, what goes before the text, the ids that the encoder has
# around the text, and the length of the decoder's prefix.
LAYOUTS = {
    "marian": (None, "", (0, 1), 1),
    "marian-separate": (None, "", (0, 1), 1),
    "marian-tagged": (None, ">>deu<<", (1, 1), 1),
    "m2m100": (("en", "de"), "", (1, 1), 2),
    "nllb": (("eng_Latn", "deu_Latn"), "", (1, 1), 2),
    "nllb-legacy": (("eng_Latn", "deu_Latn"), "", (0, 2), 1),
    "mbart50": (("en_XX", "de_DE"), "", (1, 1), 2),
    "mbart25": (("en_XX", "de_DE"), "", (0, 2), 1),
    "madlad": (None, "<2de> ", (2, 1), 1),
    T5: (None, "translate English to German: ", (5, 1), 1),
}


class TorchOnCpu(Engine):
    """The code that runs on a GPU."""

    on_cpu = False


ENGINES = [Engine(exact=True), TorchOnCpu(exact=True)]
if torch.cuda.is_available():
    ENGINES.append(Engine("cuda", exact=True))


def read_attention(name, engine, layers=(1, 2, 3)):
    backbone = Backbone.load(name, engine)
    translator = find_translators(backbone, None, ("en", "de"))[0]
    pieces = [
        (
            [backbone.source_vocabulary.ids(word) for word in source.split()],
            [backbone.target_vocabulary.ids(word) for word in target.split()],
        )
        for source, target in PAIRS
    ]
    return translator.frame, pieces, AttentionReader(translator, layers)(pieces)


@pytest.mark.parametrize("engine", ENGINES, ids=lambda e: f"{type(e).__name__}-{e.device}")
@pytest.mark.parametrize("family", LAYOUTS)
def test_ids_and_attention_equal_transformers(family, engine, tiny_model):
    name = family if family == T5 else tiny_model(family)
    codes, prompt, (n_before, n_after), n_prefix = LAYOUTS[family]
    languages = dict(zip(("src_lang", "tgt_lang"), codes or (), strict=False))
    tokenizer = hf.AutoTokenizer.from_pretrained(name, **languages)
    model = hf.AutoModelForSeq2SeqLM.from_pretrained(name, attn_implementation="eager")
    fed = {}
    model.get_decoder().register_forward_pre_hook(lambda _, a, k: fed.update(k), with_kwargs=True)
    frame, pieces, ours = read_attention(name, engine)

    for (source, target), (read, written), attention in zip(PAIRS, pieces, ours, strict=True):
        batch = tokenizer(prompt + source, text_target=target, return_tensors="pt")
        with torch.no_grad():
            theirs = model(**batch, output_attentions=True).cross_attentions
        decoder_ids = [*frame.decoder_start, *chain(*written)]
        assert batch["input_ids"][0].tolist() == [*frame.before, *chain(*read), *frame.after]
        assert fed["input_ids"][0].tolist()[: len(decoder_ids)] == decoder_ids
        assert len(frame.decoder_start) == n_prefix
        for layer in (1, 2, 3):
            expected = theirs[layer - 1][0, :, n_prefix - 1 : len(decoder_ids), n_before:-n_after]
            np.testing.assert_allclose(attention[layer], expected, atol=2e-4)


@pytest.mark.parametrize("engine", ENGINES, ids=lambda e: f"{type(e).__name__}-{e.device}")
@pytest.mark.parametrize("family", ["bert", "xlmr"])
def test_encoder_states_equal_transformers(family, engine, tiny_model):
    name = tiny_model(family)
    tokenizer = hf.AutoTokenizer.from_pretrained(name)
    model = hf.AutoModel.from_pretrained(name, attn_implementation="eager")
    sentences = [tuple(text.split()) for text in chain(*PAIRS)]
    ours = Encoder(Backbone.load(name, engine), [0, 2], attention=True)(sentences)
    for words, encoded in zip(sentences, ours, strict=True):
        batch = tokenizer(list(words), is_split_into_words=True, return_tensors="pt")
        with torch.no_grad():
            theirs = model(**batch, output_hidden_states=True, output_attentions=True)
        assert encoded.sizes.tolist() == np.bincount(batch.word_ids()[1:-1]).tolist()
        states = torch.cat(theirs.hidden_states)[[0, 2], 1:-1]
        np.testing.assert_allclose(encoded.states, states, atol=2e-4)
        attention = torch.cat(theirs.attentions[:2], dim=1)[0, :, 1:-1, 1:-1]
        np.testing.assert_allclose(encoded.attention, attention, atol=2e-4)


@pytest.mark.parametrize("engine", [Engine(), TorchOnCpu()], ids=["int8", "half"])
def test_lower_precision_stays_close(engine):
    exact, rounded = (read_attention(T5, e, [3])[2] for e in (Engine(exact=True), engine))
    for a, b in zip(exact, rounded, strict=True):
        assert 0 < np.abs(a[3] - b[3]).sum(-1).mean() < 0.05


@pytest.mark.parametrize("family", [name for name in LAYOUTS if name != T5])
def test_language_tags_are_never_words(family, tiny_model):
    for method in ("shift-att", "naive-att"):
        aligner = Aligner(tiny_model(family), langs="en,de", method=method, decoder="argmax")
        assert str(aligner.align("cat", "Katze")) == "0-0"


@pytest.mark.parametrize("family", ["marian", "madlad", "bert", "xlmr"])
def test_control_tokens_in_text_stay_text(family, tiny_model):
    backbone = Backbone.load(tiny_model(family), Engine())
    for word in ("</s>", "<pad>", "[SEP]", "a</s>", ">>deu<<"):
        ids = backbone.source_vocabulary.ids(word)
        assert ids
        assert not set(ids) & set(backbone.spec.control_ids)


def test_a_loaded_model_works_and_is_left_as_found(t5):
    model = hf.AutoModelForSeq2SeqLM.from_pretrained(T5).train()
    tokenizer = hf.AutoTokenizer.from_pretrained(T5)
    settings, weights = model.config.to_dict(), copy.deepcopy(model.state_dict())
    pair = "The black cat sleeps .", "Le chat noir dort ."
    for given in (model, (model, tokenizer)):
        assert Aligner(given, langs="en,fr").align(*pair) == t5.align(*pair)
    assert model.training
    assert model.config._attn_implementation == "sdpa"
    assert model.config.to_dict() == settings
    assert all(torch.equal(weights[name], w) for name, w in model.state_dict().items())


def test_other_families_are_refused_by_name(write, tmp_path):
    write("config.json", '{"model_type": "gpt2"}')
    with pytest.raises(ShiftalignError, match=r"type 'gpt2'.*marian"):
        Aligner(tmp_path)


def test_sentences_fit_the_tiny_vocabularies(tiny_model):
    """Otherwise the tests above would compare unknown tokens with unknown tokens."""
    for family in tiny.BUILDERS.keys() - {"marian-reverse"}:
        backbone = Backbone.load(tiny_model(family), Engine())
        ids = [
            *map(backbone.source_vocabulary.ids, tiny.ENGLISH),
            *map(backbone.target_vocabulary.ids, tiny.GERMAN),
        ]
        assert backbone.spec.unknown_id not in chain(*ids)
        assert max(map(len, ids)) > 1
