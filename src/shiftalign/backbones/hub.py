"""Download a model's files from the Hugging Face hub, by name: not every mirror can list them."""

import json
import logging
from pathlib import Path

import huggingface_hub
from huggingface_hub import errors

from shiftalign.errors import ShiftalignError, require

log = logging.getLogger(__name__)

_EXTRAS = ["special_tokens_map.json", "added_tokens.json", "generation_config.json"]
# Needed only where there is no tokenizer.json, which Marian and M2M100 never use.
_VOCABULARIES = {
    "bert": ["vocab.txt"],
    "roberta": ["vocab.json", "merges.txt"],
    "marian": ["source.spm", "target.spm", "vocab.json", "target_vocab.json"],
    "m2m_100": ["sentencepiece.bpe.model", "vocab.json"],
    "t5": ["spiece.model"],
    "mt5": ["spiece.model"],
}
_WEIGHTS = [
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
]


def download_config(name: str) -> Path:
    """Gives the folder that the model's other files will join."""
    try:
        return Path(huggingface_hub.hf_hub_download(name, "config.json")).parent
    except errors.HFValidationError as error:
        raise ShiftalignError(f"there is no model folder {name}") from error
    except Exception as error:  # Whatever the hub's HTTP client of the day raises.
        raise ShiftalignError(
            f"{name} is not a folder, and could not be fetched from the Hugging Face hub. Check "
            "the name and the network. A private model needs HF_TOKEN"
        ) from error


def download_rest(name: str, folder: Path, model_type: str) -> None:
    """Fetch the tokenizer and then the weights, unless `folder` has them."""
    held = [file for file in _WEIGHTS if (folder / file).exists()]
    try:
        # Never done without: it says whether text is lowercased.
        _fetch(name, folder, "tokenizer_config.json")
        try:
            _fetch_tokenizer(name, folder, model_type)
        except _UnreachableError:
            if not held:  # Otherwise an earlier download got all that there is.
                raise
        _fetch_weights(name, folder, held or _WEIGHTS)
    except _UnreachableError as error:
        raise ShiftalignError(
            f"could not download {error} of {name}. Check the network and the free disk space, "
            "and run the command again"
        ) from error


class _UnreachableError(Exception):
    """The hub gave neither the file nor word that there is none."""


def _fetch_tokenizer(name: str, folder: Path, model_type: str) -> None:
    files = _EXTRAS
    if not _fetch(name, folder, "tokenizer.json") or model_type in ("marian", "m2m_100"):
        files = [*_VOCABULARIES.get(model_type, ["sentencepiece.bpe.model"]), *files]
    for file in files:
        _fetch(name, folder, file)


def _fetch_weights(name: str, folder: Path, forms: list[str]) -> None:
    form = next((file for file in forms if (folder / file).exists() or _size(name, file)), None)
    if form is None:
        raise _UnreachableError("the weights")
    if form.startswith("pytorch_model"):
        require(f"{name}, whose weights are a pickle,", "torch")
    files = [form]
    if form.endswith(".json") and _fetch(name, folder, form):
        files = sorted(set(json.loads((folder / form).read_bytes())["weight_map"].values()))
    missing = [file for file in files if not (folder / file).exists()]
    if size := sum(_size(name, file) for file in missing):
        cache = huggingface_hub.constants.HF_HUB_CACHE
        log.info("Downloading %s (%s MB) into %s.", name, f"{size / 1e6:,.0f}", cache)
    for file in missing:
        if not _fetch(name, folder, file):
            raise _UnreachableError(file)


def _fetch(name: str, folder: Path, file: str) -> bool:
    """False if the model has no such file."""
    # This gives a marker that is no path if the hub has said before that there is none.
    if known := huggingface_hub.try_to_load_from_cache(name, file, revision=folder.name):
        return isinstance(known, str)
    try:
        huggingface_hub.hf_hub_download(name, file)
    except Exception as error:
        responses = (getattr(e, "response", None) for e in (error, error.__cause__))
        if any(r is not None and r.status_code in (403, 404) for r in responses):
            return False
        raise _UnreachableError(file) from error
    return True


def _size(name: str, file: str) -> int:
    """0 if the file cannot be had."""
    try:
        url = huggingface_hub.hf_hub_url(name, file)
        return huggingface_hub.get_hf_file_metadata(url).size or 1
    except Exception:
        return 0
