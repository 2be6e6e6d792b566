"""Find the ids that each family puts around a pair. The decoder's prefix decides the shift.

The model type does not tell: NLLB shares M2M100's, the two mBARTs share one, and so do T5 and
MADLAD. So the layout is read from the tokenizer's vocabulary and from what it really gives.
"""

import re
from typing import Any

from shiftalign.errors import ShiftalignError
from shiftalign.models.spec import ANY_LANGUAGE, Frame, Languages
from shiftalign.text.languages import base_language


def find_languages(model: Any, tokenizer: Any) -> Languages:
    config = model.config
    if not config.is_encoder_decoder:
        first, last = tokenizer("")["input_ids"]
        return Languages({ANY_LANGUAGE: Frame([first], [last])})
    if config.model_type in ("t5", "mt5"):
        return _t5(config, tokenizer, _start(model))
    if config.model_type == "marian":
        return _marian(tokenizer, _start(model))
    return _language_coded(model, tokenizer)


def _start(model: Any) -> list[int]:
    """Not the pad id, though it often is the same: in MADLAD it is not."""
    for config in (model.config, getattr(model, "generation_config", None)):
        if (start := getattr(config, "decoder_start_token_id", None)) is not None:
            return [start]
    raise ShiftalignError("its config.json has no decoder_start_token_id")


def _tags(tokenizer: Any, pattern: str) -> dict[str, str]:
    """Tokens of this shape, by the language code in each."""
    matches = map(re.compile(pattern).fullmatch, tokenizer.get_vocab())
    return dict(sorted((match[1], match[0]) for match in matches if match))


def _t5(config: Any, tokenizer: Any, start: list[int]) -> Languages:
    def prompt(text: str) -> Frame:
        return Frame(before=tokenizer(text.strip(), add_special_tokens=False)["input_ids"])

    source, target = Frame(after=[tokenizer.eos_token_id]), Frame(decoder_start=start)
    if tags := _tags(tokenizer, r"<2([a-z]{2,3}(?:[_-]\w+)*)>"):  # MADLAD
        targets = {code: prompt(tag) + target for code, tag in tags.items()}
        return Languages(dict.fromkeys(tags, source), targets)
    tasks = {
        (match[1], match[2]): prompt(settings["prefix"])
        for name, settings in (getattr(config, "task_specific_params", None) or {}).items()
        if (match := re.fullmatch(r"translation_(\w+)_to_(\w+)", name)) and "prefix" in settings
    }
    directions = list(tasks) or [(ANY_LANGUAGE, ANY_LANGUAGE)]
    return Languages(
        {code: source for code, _ in directions},
        {code: target for _, code in directions},
        {" ".join(codes): frame for codes, frame in tasks.items()},
    )


def _marian(tokenizer: Any, start: list[int]) -> Languages:
    def codes(declared: str | None) -> list[str]:
        """Anything but two-letter languages may be a group, such as 'ROMANCE' or 'mul'."""
        names = declared.split("+") if declared else []
        definite = names and all(len(base_language(name)) == 2 for name in names)
        return names if definite else [*names, ANY_LANGUAGE]

    sources = dict.fromkeys(codes(tokenizer.source_lang), Frame(after=[tokenizer.eos_token_id]))
    tagged = {
        code: Frame(before=[tokenizer.encoder[tag]], decoder_start=start)
        for code, tag in _tags(tokenizer, r">>(.+)<<").items()
    }
    plain = dict.fromkeys(codes(tokenizer.target_lang), Frame(decoder_start=start))
    return Languages(sources, tagged or plain)


def _language_coded(model: Any, tokenizer: Any) -> Languages:
    """M2M100, NLLB and both mBARTs."""
    if hasattr(tokenizer, "lang_token_to_id"):  # M2M100
        ids = dict(tokenizer.lang_code_to_id)
    else:
        # Any special token that a user added may be a language of theirs.
        added = set(tokenizer.all_special_tokens) - set(
            map(str, tokenizer.special_tokens_map.values())
        )
        codes = added | set(_tags(tokenizer, r"([a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2})"))
        ids = {code: tokenizer.convert_tokens_to_ids(code) for code in sorted(codes)}
    n_rows = model.get_input_embeddings().num_embeddings
    ids = {code: k for code, k in ids.items() if k < n_rows and k != tokenizer.unk_token_id}
    if not ids:
        raise ShiftalignError("its tokenizer has no language codes")
    eos, mbart = tokenizer.eos_token_id, model.config.model_type == "mbart"
    if tokenizer("")["input_ids"][0] == eos:  # The code follows the text: mBART-25, legacy NLLB.
        sources = {code: Frame(after=[eos, k]) for code, k in ids.items()}
        starts = {code: [k] if mbart else _start(model) for code, k in ids.items()}
    else:
        sources = {code: Frame([k], [eos]) for code, k in ids.items()}
        starts = {code: [*([eos] if mbart else _start(model)), k] for code, k in ids.items()}
    return Languages(sources, {code: Frame(decoder_start=ids) for code, ids in starts.items()})
