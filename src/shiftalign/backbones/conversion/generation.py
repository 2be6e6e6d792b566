"""Read a transformers model's output layer and generation config."""

from shiftalign.backbones.config import GenerationConfig
from shiftalign.backbones.conversion.parts import Parts
from shiftalign.backbones.conversion.tokenizer_files import TokenizerFiles

_NEUTRAL = {
    "do_sample": False,
    "min_length": 1,
    "min_new_tokens": 0,
    "no_repeat_ngram_size": 0,
    "repetition_penalty": 1.0,
    "sequence_bias": None,
}


def find_generation(parts: Parts, tokenizer: TokenizerFiles) -> GenerationConfig:
    """Adds the output layer to `parts`."""
    checkpoint, table = parts.checkpoint, parts.stacks["decoder"].table
    config, search = checkpoint.config, checkpoint.generation
    # Some Marian checkpoints hold an output layer that their own settings say is not used. T5's
    # settings do not tell: transformers 5 saves every T5 as tied.
    is_t5, says_tied = config["model_type"] in ("t5", "mt5"), config.get("tie_word_embeddings")
    if says_tied is False or (is_t5 and "lm_head.weight" in checkpoint):
        table = parts.add_table("output", checkpoint["lm_head.weight"])
    if "final_logits_bias" in checkpoint:
        (bias,) = checkpoint["final_logits_bias"].rows()
        if bias.any():
            parts.arrays["output.bias"] = bias
    # The first T5 scales its states down. Later ones have an output layer of their own instead.
    scaled = config["model_type"] == "t5" and config.get(
        "scale_decoder_outputs", says_tied is not False
    )

    end_ids = search.get("eos_token_id")
    if not isinstance(end_ids, list):
        end_ids = [tokenizer.id_of("eos") if end_ids is None else end_ids]
    bad_phrases = search.get("bad_words_ids") or []
    banned = {ids[0] for ids in bad_phrases if len(ids) == 1} - set(end_ids)
    ignored = [key for key, neutral in _NEUTRAL.items() if (search.get(key) or neutral) != neutral]
    if any(len(ids) > 1 for ids in bad_phrases):
        ignored.append("bad_words_ids")
    length_penalty = search.get("length_penalty")
    return GenerationConfig(
        table=table,
        scale=config["d_model"] ** -0.5 if scaled else 1.0,
        end_ids=end_ids,
        banned_ids=sorted(banned.union(search.get("suppress_tokens") or ())),
        renormalize=bool(search.get("renormalize_logits")),
        forced_end=search.get("forced_eos_token_id") is not None,
        beam=search.get("num_beams") or 1,
        length_penalty=1.0 if length_penalty is None else length_penalty,
        early_stopping=search.get("early_stopping") or False,
        ignored=ignored,
    )
