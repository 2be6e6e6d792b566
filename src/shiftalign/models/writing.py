"""Read a transformers model's output layer and generation config."""

from typing import Any

import torch

from shiftalign.models.families import Parts, as_array
from shiftalign.models.spec import Writing

_NEUTRAL = {
    "do_sample": False,
    "min_length": 1,
    "min_new_tokens": 0,
    "no_repeat_ngram_size": 0,
    "repetition_penalty": 1.0,
    "sequence_bias": None,
}


def find_writing(model: Any, tokenizer: Any, parts: Parts) -> Writing | None:
    """Adds the output layer to `parts`. None for a model that cannot write."""
    if "decoder" not in parts.stacks or model.get_output_embeddings() is None:
        return None
    config, search = model.config, model.generation_config
    weight, table = model.get_output_embeddings().weight, parts.stacks["decoder"].table
    if not torch.equal(weight, parts.tables[table]):
        parts.tables[table := "output"] = weight
    if (bias := getattr(model, "final_logits_bias", None)) is not None and bias.any():
        parts.arrays["output.bias"] = as_array(bias[0])
    scaled = config.model_type == "t5" and getattr(
        config, "scale_decoder_outputs", config.tie_word_embeddings
    )
    ends = tokenizer.eos_token_id if search.eos_token_id is None else search.eos_token_id
    ends = ends if isinstance(ends, list) else [ends]
    phrases = search.bad_words_ids or []
    banned = {ids[0] for ids in phrases if len(ids) == 1} - set(ends)
    ignored = [k for k, plain in _NEUTRAL.items() if (getattr(search, k) or plain) != plain]
    return Writing(
        table=table,
        scale=config.d_model**-0.5 if scaled else 1.0,
        end_ids=ends,
        banned_ids=sorted(banned.union(search.suppress_tokens or ())),
        renormalize=bool(search.renormalize_logits),
        forced_end=search.forced_eos_token_id is not None,
        beam=search.num_beams or 1,
        length_penalty=1.0 if search.length_penalty is None else search.length_penalty,
        early_stopping=search.early_stopping or False,
        ignored=ignored + ["bad_words_ids"] * any(len(ids) > 1 for ids in phrases),
    )
