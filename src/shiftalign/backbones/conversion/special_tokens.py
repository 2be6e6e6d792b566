"""Find the ids that each family puts around a pair. The decoder's prefix decides the shift.

The model type does not tell: NLLB shares M2M100's, the two mBARTs share one, and so do T5 and
MADLAD. So the layout is read from the tokenizer's vocabulary and settings.
"""

import re

from shiftalign.backbones.config import ANY_LANGUAGE, Languages, SpecialTokens
from shiftalign.backbones.conversion.checkpoint import Checkpoint
from shiftalign.backbones.conversion.parts import Parts
from shiftalign.backbones.conversion.tokenizer_files import JsonTokenizer, TokenizerFiles
from shiftalign.errors import ShiftalignError
from shiftalign.text.languages import base_language

_USUAL_START_IDS = {"m2m_100": 2, "mt5": 0}


def find_languages(parts: Parts, tokenizer: TokenizerFiles) -> Languages:
    model_type = parts.checkpoint.config["model_type"]
    if "decoder" not in parts.stacks:
        return Languages({ANY_LANGUAGE: _as_json(tokenizer).around_text()})
    if model_type in ("t5", "mt5"):
        return _t5(parts.checkpoint, tokenizer)
    if model_type == "marian":
        return _marian(parts.checkpoint, tokenizer)
    return _language_coded(parts.checkpoint, tokenizer, parts.tables["source"].shape[0])


def _t5(checkpoint: Checkpoint, tokenizer: TokenizerFiles) -> Languages:
    def prompt(text: str) -> SpecialTokens:
        return SpecialTokens(
            _as_json(tokenizer).backend.encode(text.strip(), add_special_tokens=False).ids
        )

    source = SpecialTokens(after=[tokenizer.id_of("eos")])
    target = SpecialTokens(decoder_start=[_start_id(checkpoint)])
    if tags := _tags(tokenizer, r"<2([a-z]{2,3}(?:[_-]\w+)*)>"):  # MADLAD
        targets = {code: prompt(tag) + target for code, tag in tags.items()}
        return Languages(dict.fromkeys(tags, source), targets)
    tasks = {}
    for name, settings in (checkpoint.config.get("task_specific_params") or {}).items():
        match = re.fullmatch(r"translation_(\w+)_to_(\w+)", name)
        if match and "prefix" in settings:
            tasks[match[1], match[2]] = prompt(settings["prefix"])
    directions = list(tasks) or [(ANY_LANGUAGE, ANY_LANGUAGE)]
    return Languages(
        {code: source for code, _ in directions},
        {code: target for _, code in directions},
        {" ".join(codes): tokens for codes, tokens in tasks.items()},
    )


def _marian(checkpoint: Checkpoint, tokenizer: TokenizerFiles) -> Languages:
    def codes(setting: str) -> list[str]:
        """Anything but two-letter languages may be a group, such as 'ROMANCE' or 'mul'."""
        declared = tokenizer.settings.get(setting)
        names = declared.split("+") if declared else []
        definite = names and all(len(base_language(name)) == 2 for name in names)
        return names if definite else [*names, ANY_LANGUAGE]

    start = [_start_id(checkpoint)]
    sources = dict.fromkeys(codes("source_lang"), SpecialTokens(after=[tokenizer.id_of("eos")]))
    tagged = {
        code: SpecialTokens(before=[tokenizer.ids[tag]], decoder_start=start)
        for code, tag in _tags(tokenizer, r">>(.+)<<").items()
    }
    plain = dict.fromkeys(codes("target_lang"), SpecialTokens(decoder_start=start))
    return Languages(sources, tagged or plain)


def _language_coded(checkpoint: Checkpoint, tokenizer: TokenizerFiles, n_rows: int) -> Languages:
    """M2M100, NLLB and both mBARTs. `n_rows` is the size of the embedding table."""
    tags = _tags(tokenizer, r"__([a-z]{2,3})__")  # M2M100
    if not tags:
        # Any special token that a user added may be a language of theirs.
        added = tokenizer.special - set(tokenizer.by_role.values())
        tags = {tag: tag for tag in added}
        tags |= _tags(tokenizer, r"([a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2})")
    ids = {code: tokenizer.ids[tags[code]] for code in sorted(tags)}
    ids = {code: k for code, k in ids.items() if k < n_rows}
    if not ids:
        raise ShiftalignError("its tokenizer has no language codes")

    end, is_mbart = tokenizer.id_of("eos"), checkpoint.config["model_type"] == "mbart"
    start = end if is_mbart else _start_id(checkpoint)
    class_name = tokenizer.settings["tokenizer_class"] or "MBartTokenizer"
    is_mbart25 = is_mbart and class_name.removesuffix("Fast") == "MBartTokenizer"
    code_follows_text = is_mbart25 or tokenizer.settings.get("legacy_behaviour")
    sources, targets = {}, {}
    for code, k in ids.items():
        if code_follows_text:
            sources[code] = SpecialTokens(after=[end, k])
            targets[code] = SpecialTokens(decoder_start=[k if is_mbart else start])
        else:
            sources[code] = SpecialTokens([k], [end])
            targets[code] = SpecialTokens(decoder_start=[start, k])
    return Languages(sources, targets)


def _start_id(checkpoint: Checkpoint) -> int:
    """Not the pad id, though it often is the same: in MADLAD it is not."""
    for settings in (checkpoint.config, checkpoint.generation):
        if settings.get("decoder_start_token_id") is not None:
            return settings["decoder_start_token_id"]
    if checkpoint.config["model_type"] in _USUAL_START_IDS:
        return _USUAL_START_IDS[checkpoint.config["model_type"]]
    raise ShiftalignError("its config.json has no decoder_start_token_id")


def _tags(tokenizer: TokenizerFiles, pattern: str) -> dict[str, str]:
    """Tokens of this shape, by the language code in each."""
    matches = map(re.compile(pattern).fullmatch, tokenizer.ids)
    return dict(sorted((match[1], match[0]) for match in matches if match))


def _as_json(tokenizer: TokenizerFiles) -> JsonTokenizer:
    if not isinstance(tokenizer, JsonTokenizer):
        raise ShiftalignError("its tokenizer is made for another type of model")
    return tokenizer
