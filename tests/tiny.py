"""Tiny random models of every family, made with transformers' own model and tokenizer classes."""

import io
import json
import random
from functools import cache

import sentencepiece
import torch
import transformers as hf
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

ENGLISH = ["the", "cat", "dog", "sees", "small", "house", "green", "squirrel", "runs", "and", "a"]
GERMAN = [
    "die",
    "Katze",
    "Hund",
    "sieht",
    "klein",
    "Haus",
    "grün",
    "Eichhörnchen",
    "läuft",
    "und",
    "ein",
]
SIZES = {
    "d_model": 32,
    "encoder_layers": 2,
    "decoder_layers": 3,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 4,
    "encoder_ffn_dim": 48,
    "decoder_ffn_dim": 48,
    "max_position_embeddings": 96,
    "scale_embedding": True,
}


def sentences(n, seed=0):
    """Distinct English and German sentences, word for word."""
    rng, found = random.Random(seed), {}
    while len(found) < n:
        words = rng.sample(range(len(ENGLISH)), rng.randint(3, 9))
        found[" ".join(ENGLISH[k] for k in words)] = " ".join(GERMAN[k] for k in words)
    return list(found.items())


@cache
def _spm(*words):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*words, ". , ! < > / s"] * 3),
        model_writer=model,
        model_type="bpe",
        vocab_size=55,
        minloglevel=2,
    )
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return model.getvalue(), [processor.id_to_piece(k) for k in range(3, len(processor))]


def _unigram(*specials):
    return [(token, 0.0) for token in specials] + [(p, -5.0) for p in _spm(*ENGLISH, *GERMAN)[1]]


def _write_ids(path, specials, *piece_lists):
    """In another order than SentencePiece's own, as in real checkpoints."""
    pieces = [*specials, *sorted({piece for pieces in piece_lists for piece in pieces})]
    path.write_text(json.dumps({piece: k for k, piece in enumerate(pieces)}))
    return str(path)


def marian(scratch, languages=("en", "de"), tags=(), separate=False):
    (source, source_pieces), (target, target_pieces) = _spm(*ENGLISH), _spm(*GERMAN)
    if languages[0] == "de":
        source, source_pieces, target, target_pieces = target, target_pieces, source, source_pieces
    (scratch / "s.spm").write_bytes(source)
    (scratch / "t.spm").write_bytes(target)
    specials = ["</s>", "<unk>", "<pad>", *tags]
    shared = [source_pieces] if separate else [source_pieces, target_pieces]
    tokenizer = hf.MarianTokenizer(
        str(scratch / "s.spm"),
        str(scratch / "t.spm"),
        _write_ids(scratch / "v.json", specials, *shared),
        _write_ids(scratch / "tv.json", specials, target_pieces) if separate else None,
        source_lang=languages[0],
        target_lang=languages[1],
        separate_vocabs=separate,
    )
    config = hf.MarianConfig(
        vocab_size=128,
        decoder_vocab_size=128,
        share_encoder_decoder_embeddings=not separate,
        activation_function="swish",
        pad_token_id=2,
        decoder_start_token_id=2,
        **SIZES,
    )
    return hf.MarianMTModel(config), tokenizer


def m2m100(scratch):
    model, pieces = _spm(*ENGLISH, *GERMAN)
    (scratch / "m.spm").write_bytes(model)
    ids = _write_ids(scratch / "v.json", ["<s>", "<pad>", "</s>", "<unk>"], pieces)
    config = hf.M2M100Config(vocab_size=200, **SIZES)
    return hf.M2M100ForConditionalGeneration(config), hf.M2M100Tokenizer(
        ids, str(scratch / "m.spm")
    )


def nllb(scratch, legacy=False):
    bpe = Tokenizer(models.BPE())
    bpe.pre_tokenizer = pre_tokenizers.Metaspace()
    specials = ["<s>", "<pad>", "</s>", "<unk>"]
    trainer = trainers.BpeTrainer(vocab_size=60, special_tokens=specials, show_progress=False)
    bpe.train_from_iterator([*ENGLISH, *GERMAN, ". , !"], trainer)
    learned = json.loads(bpe.to_str())["model"]
    tokenizer = hf.NllbTokenizer(
        learned["vocab"], [tuple(merge) for merge in learned["merges"]], legacy_behaviour=legacy
    )
    tokenizer.add_tokens(["qaa_Latn"], special_tokens=True)  # As teams add their own languages.
    config = hf.M2M100Config(vocab_size=len(tokenizer), **SIZES)
    return hf.M2M100ForConditionalGeneration(config), tokenizer


def mbart(scratch, fifty=True):
    if fifty:
        tokenizer = hf.MBart50Tokenizer(_unigram("<unk>", "<s>", "</s>"))
    else:
        codes = [(code, 0.0) for code in hf.models.mbart.tokenization_mbart.FAIRSEQ_LANGUAGE_CODES]
        tokenizer = hf.MBartTokenizer(_unigram("<s>", "<pad>", "</s>", "<unk>") + codes)
    config = hf.MBartConfig(vocab_size=len(tokenizer), **SIZES)
    return hf.MBartForConditionalGeneration(config), tokenizer


def madlad(scratch):
    """Gated, with a start id that is not the pad id."""
    vocabulary = _unigram("<s>", "<pad>", "<unk>", "</s>", "<2en>", "<2de>", "<2fr>")
    tokenizer = hf.T5Tokenizer(vocabulary, extra_ids=0)
    config = hf.T5Config(
        vocab_size=len(tokenizer),
        d_model=32,
        d_kv=12,
        d_ff=48,
        num_layers=2,
        num_decoder_layers=3,
        num_heads=4,
        feed_forward_proj="gated-gelu",
        decoder_start_token_id=0,
        pad_token_id=1,
        eos_token_id=3,
    )
    return hf.T5ForConditionalGeneration(config), tokenizer


def _encoder_sizes(tokenizer):
    return {
        "vocab_size": len(tokenizer),
        "hidden_size": 32,
        "num_hidden_layers": 3,
        "num_attention_heads": 4,
        "intermediate_size": 48,
        "max_position_embeddings": 96,
    }


def bert(scratch):
    letters = sorted(set("".join(ENGLISH + GERMAN) + ".,![]SEP"))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *ENGLISH[:-1], *GERMAN[:5], *letters]
    pieces += [f"##{letter}" for letter in letters]
    tokenizer = hf.BertTokenizer({piece: k for k, piece in enumerate(pieces)}, do_lower_case=False)
    return hf.BertForMaskedLM(hf.BertConfig(**_encoder_sizes(tokenizer))), tokenizer


def xlmr(scratch):
    tokenizer = hf.XLMRobertaTokenizer(vocab=_unigram("<s>", "<pad>", "</s>", "<unk>"))
    return hf.XLMRobertaModel(hf.XLMRobertaConfig(**_encoder_sizes(tokenizer))), tokenizer


BUILDERS = {
    "marian": marian,
    "marian-reverse": lambda scratch: marian(scratch, ("de", "en")),
    "marian-tagged": lambda scratch: marian(scratch, ("en", "gmw"), [">>deu<<", ">>nld<<"]),
    "marian-separate": lambda scratch: marian(scratch, separate=True),
    "m2m100": m2m100,
    "nllb": nllb,
    "nllb-legacy": lambda scratch: nllb(scratch, legacy=True),
    "mbart50": mbart,
    "mbart25": lambda scratch: mbart(scratch, fifty=False),
    "madlad": madlad,
    "bert": bert,
    "xlmr": xlmr,
}


def save(name, folder, scratch):
    model, tokenizer = BUILDERS[name](scratch)
    generator = torch.Generator().manual_seed(len(name))
    with torch.no_grad():
        # Every weight is drawn, so that no bias is zero, no gain is one and attention is peaked.
        for parameter in model.parameters():
            if parameter.requires_grad:
                parameter.copy_(torch.randn(parameter.shape, generator=generator) * 0.3)
        for key, parameter in model.named_parameters():
            if "norm" in key.lower() and key.endswith("weight"):
                parameter += 1
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
