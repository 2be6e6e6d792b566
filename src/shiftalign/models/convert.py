"""Turn a transformers model into a folder that loads at once, without transformers or torch."""

import hashlib
import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors.numpy import save_file

from shiftalign.engines.onnx_graph import quantize_matrix
from shiftalign.errors import ShiftalignError
from shiftalign.models import hub
from shiftalign.models.families import FAMILIES, Parts, as_array
from shiftalign.models.frames import find_languages
from shiftalign.models.spec import Spec
from shiftalign.models.writing import find_writing

MIN_QUANTIZED_WIDTH = 128
"""Narrower matrices gain no speed from int8."""


def load(name: str) -> tuple[Any, Any]:
    """The model and tokenizer of a folder or a hub name. No code is taken from either."""
    if Path(name).is_file():
        raise ShiftalignError(f"{name} is a file; give the model's folder")
    on_hub = not Path(name).is_dir()
    folder = hub.download_config(name) if on_hub else Path(name)
    if not (folder / "config.json").is_file():
        raise ShiftalignError(f"{name} is not a model folder: it has no config.json")
    with _loading(name):
        model_type = json.loads((folder / "config.json").read_bytes()).get("model_type")
    _check_family(model_type, name)
    if on_hub:
        hub.download_rest(name, folder, model_type)
    with _loading(name):
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        kind = (
            transformers.AutoModelForSeq2SeqLM
            if config.is_encoder_decoder
            else transformers.AutoModel
        )
        model, report = kind.from_pretrained(
            folder, output_loading_info=True, trust_remote_code=False
        )
    unused = ("pooler.", "lm_head.", "final_logits_bias")
    if missing := sorted(k for k in report["missing_keys"] if not k.startswith(unused)):
        raise ShiftalignError(
            f"cannot load {name}: {len(missing)} weights are missing ({missing[0]})"
        )
    return model, load_tokenizer(str(folder), name)


def load_tokenizer(source: str, name: str) -> Any:
    with _loading(f"the tokenizer of {name}"):
        return transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)


def convert(model: Any, tokenizer: Any, name: str, folder: Path, *, quantized: bool) -> None:
    """Reads the model and tokenizer, and changes neither."""
    model_type = model.config.model_type
    _check_family(model_type, name)
    try:
        # Given no files, transformers makes up a tokenizer of special tokens alone.
        if len(tokenizer) <= len(tokenizer.all_special_ids) + 2:
            raise ShiftalignError("its tokenizer files are missing")
        with torch.no_grad():
            parts = FAMILIES[model_type](model)
            writing = find_writing(model, tokenizer, parts)
        languages = find_languages(model, tokenizer)
        _save_vocabularies(tokenizer, folder)
    except ShiftalignError as error:
        raise ShiftalignError(f"cannot use {name}: {error}") from error
    is_t5 = model_type in ("t5", "mt5")
    spec = Spec(
        encoder=parts.stacks["encoder"],
        decoder=parts.stacks.get("decoder"),
        languages=languages,
        max_pieces=parts.max_pieces,
        unknown_id=tokenizer.unk_token_id,
        control_ids=sorted(set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}),
        fingerprint=_fingerprint(parts),
        half_type="bfloat16" if is_t5 else "float16",  # T5's activations overflow float16.
        glue_punctuation=is_t5,
        writing=writing,
    )
    _save_weights(parts, folder, quantized)
    (folder / "spec.json").write_text(spec.to_json(), encoding="utf-8")


def _check_family(model_type: object, name: str) -> None:
    if model_type not in FAMILIES:
        raise ShiftalignError(
            f"{name} is a model of type {model_type!r}. Supported types: {', '.join(FAMILIES)}"
        )


@contextmanager
def quietly() -> Iterator[None]:
    """Hold back transformers' progress bars, and its reports on unused weights."""
    logging = transformers.utils.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


@contextmanager
def _loading(what: str) -> Iterator[None]:
    try:
        with quietly():
            yield
    except Exception as error:  # Each file format fails with exceptions of its own.
        reason = str(error).strip().partition("\n")[0]
        raise ShiftalignError(
            f"cannot load {what}; a file may be missing or cut short: {reason}"
        ) from error


def _save_weights(parts: Parts, folder: Path, quantized: bool) -> None:
    weights = dict(parts.arrays)
    for name, (linear, factor) in parts.linears.items():
        weight = as_array(linear.weight) * np.float32(factor)
        if quantized and min(weight.shape) >= MIN_QUANTIZED_WIDTH:
            weight, weights[f"{name}.scale"] = quantize_matrix(weight)
        weights[f"{name}.weight"] = weight
        if linear.bias is not None:
            weights[f"{name}.bias"] = as_array(linear.bias) * np.float32(factor)
    save_file(weights, folder / "weights.safetensors")
    for side, table in parts.tables.items():
        halved = quantized and table.shape[1] >= MIN_QUANTIZED_WIDTH
        with (folder / f"{side}.table").open("wb") as file:
            np.save(file, table.detach().to("cpu", torch.float16 if halved else torch.float32))


def _save_vocabularies(tokenizer: Any, folder: Path) -> None:
    if hasattr(tokenizer, "backend_tokenizer"):
        tokenizer.backend_tokenizer.save(str(folder / "source.tokenizer.json"), pretty=False)
        return
    if hasattr(tokenizer, "spm_source"):  # Marian cuts each side with a model of its own.
        target_ids = tokenizer.target_encoder if tokenizer.separate_vocabs else tokenizer.encoder
        sides = {
            "source": (tokenizer.spm_source, tokenizer.encoder),
            "target": (tokenizer.spm_target, target_ids),
        }
    elif hasattr(tokenizer, "sp_model") and hasattr(tokenizer, "encoder"):  # M2M100
        sides = {"source": (tokenizer.sp_model, tokenizer.encoder)}
    else:
        raise ShiftalignError(f"its tokenizer, {type(tokenizer).__name__}, is not supported")
    for side, (processor, ids) in sides.items():
        (folder / f"{side}.spm").write_bytes(processor.serialized_model_proto())
        (folder / f"{side}.ids.json").write_text(json.dumps(ids), encoding="utf-8")


def _fingerprint(parts: Parts) -> str:
    """From the first row of every matrix. Tuned folders store this, so it must never change."""
    digest = hashlib.sha256()
    for name in sorted(parts.linears):
        digest.update(as_array(parts.linears[name][0].weight[0]).astype("<f4").tobytes())
    return digest.hexdigest()[:16]
