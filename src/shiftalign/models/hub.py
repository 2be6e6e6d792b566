"""Download a model's files from the Hugging Face hub, by name: not every mirror can list them."""

import json
import logging
from pathlib import Path

import huggingface_hub
from huggingface_hub import errors

from shiftalign.errors import ShiftalignError

log = logging.getLogger(__name__)

_TOKENIZER_SETTINGS = ["tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"]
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
    except (OSError, errors.EntryNotFoundError) as error:
        raise ShiftalignError(
            f"{name} is not a folder, and could not be fetched from the Hugging Face hub. Check "
            "the name and the network. A private model needs HF_TOKEN"
        ) from error


def download_rest(name: str, folder: Path, model_type: str) -> None:
    """Fetch the tokenizer and the weights, unless `folder` has them."""
    _fetch(name, folder, "tokenizer.json")
    vocabularies = _VOCABULARIES.get(model_type, ["sentencepiece.bpe.model"])
    if (folder / "tokenizer.json").exists() and model_type not in ("marian", "m2m_100"):
        vocabularies = []
    for file in [*vocabularies, *_TOKENIZER_SETTINGS, "generation_config.json"]:
        _fetch(name, folder, file)

    held = [file for file in _WEIGHTS if (folder / file).exists()]
    weights = next(iter(held), None) or next((f for f in _WEIGHTS if _size(name, f)), None)
    if weights is None:
        raise _incomplete(name, "weights")
    files = [weights]
    if weights.endswith(".json"):
        if not _fetch(name, folder, weights):
            raise _incomplete(name, weights)
        files = sorted(set(json.loads((folder / weights).read_bytes())["weight_map"].values()))
    if missing := [file for file in files if not (folder / file).exists()]:
        size = sum(_size(name, file) for file in missing) / 1e6
        cache = huggingface_hub.constants.HF_HUB_CACHE
        log.info("Downloading %s (%s MB) into %s. This happens once.", name, f"{size:,.0f}", cache)
    for file in missing:
        if not _fetch(name, folder, file):
            raise _incomplete(name, file)


def _fetch(name: str, folder: Path, file: str) -> bool:
    """False if the hub has no such file, or cannot be reached."""
    if (folder / file).exists():
        return True
    try:
        huggingface_hub.hf_hub_download(name, file)
    except (errors.EntryNotFoundError, errors.HfHubHTTPError):
        return False
    except Exception as error:  # A full disk, or whatever the hub's HTTP client of the day raises.
        raise ShiftalignError(f"could not download {file} of {name}: {error}") from error
    return True


def _size(name: str, file: str) -> int:
    """0 if the file cannot be had."""
    try:
        url = huggingface_hub.hf_hub_url(name, file)
        return huggingface_hub.get_hf_file_metadata(url).size or 1
    except Exception:
        return 0


def _incomplete(name: str, what: str) -> ShiftalignError:
    return ShiftalignError(
        f"could not download the {what} of {name}. Check the network and run the command again"
    )
