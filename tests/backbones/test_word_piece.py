"""Words are cut as the `tokenizers` library cuts them."""

import json
import random
from pathlib import Path

import pytest
from tokenizers import Tokenizer, models

from shiftalign.backbones.subword_ids import SubwordIds
from shiftalign.backbones.vocabulary import WordPiece

ALPHABETS = [
    "abcdefghijklmnopqrstuvwxyzÉéßİ",
    "абвгдежзиклмнопрстуя",
    "日本語のカタ中文한국",
    "اَلْعربيةहिन्दी",
    "0123456789.,-'#[]",
    "\u200b\u00ad\u0301\u00a0\x00\ufffd😀\U0010ffff",
]


def words(n):
    rng = random.Random(0)
    yield from ("[SEP]", "[UNK]", "##a", "a" * 100, "a" * 101, "")
    for _ in range(n):
        letters = "".join(rng.sample(ALPHABETS, rng.choice([1, 1, 2])))
        yield "".join(rng.choices(letters, k=rng.randint(1, 12)))


def assert_cuts_alike(data):
    ours, theirs = WordPiece.from_json(data), Tokenizer.from_buffer(data)
    theirs.encode_special_tokens = True
    theirs.no_padding()
    for word in words(2000):
        encoding = theirs.encode(word, add_special_tokens=False)
        assert ours.split_word(word) == (encoding.tokens, encoding.ids)


def compact(text):
    return Tokenizer.from_str(text).to_str().encode()


@pytest.mark.parametrize("lowercase", [False, True])
def test_a_small_vocabulary(lowercase, tiny_model):
    spec = json.loads(Path(tiny_model("bert"), "tokenizer.json").read_bytes())
    spec["normalizer"]["lowercase"] = lowercase
    assert_cuts_alike(compact(json.dumps(spec)))


@pytest.mark.slow
def test_the_default_encoders(labse):
    assert_cuts_alike(labse.pipeline.encoder.source_vocabulary._backend._json)


def test_added_words_and_other_models_are_left_to_the_library(tiny_model):
    tokenizer = Tokenizer.from_file(f"{tiny_model('bert')}/tokenizer.json")
    tokenizer.add_tokens(["catdog"])
    assert WordPiece.from_json(tokenizer.to_str().encode()) is None
    other_model = Path(tiny_model("xlmr"), "tokenizer.json").read_text("utf-8")
    assert WordPiece.from_json(compact(other_model)) is None


def test_a_file_in_another_form_is_left_to_the_library(tiny_model):
    tokenizer = Tokenizer.from_file(f"{tiny_model('bert')}/tokenizer.json")
    assert WordPiece.from_json(tokenizer.to_str(pretty=True).encode()) is None


def test_the_index_finds_subwords_that_look_like_json_or_differ_only_in_the_middle():
    rng = random.Random(0)
    marks = ['"', "\\", ":", ",", "}", "1", "\n", "\x00", "\x1f", "\x7f", "/", "é", "😀", "\u2028"]
    subwords = {"".join(rng.choices(marks, k=rng.randint(0, 9))) for _ in range(3000)}
    subwords |= {f"same start {number} same end" for number in range(100)}
    ids = {subword: number for number, subword in enumerate(sorted(subwords)[::2])}
    text = Tokenizer(models.WordPiece(ids, unk_token="")).to_str()
    index = SubwordIds(text.partition('"vocab":')[2][:-2].encode())
    assert [index.get(subword) for subword in subwords] == list(map(ids.get, subwords))
