"""Download a model's files from the Hugging Face hub, by name: not every mirror can list them."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import huggingface_hub
from huggingface_hub import errors

from shiftalign.errors import ShiftalignError, logger_for, require

log = logger_for(__name__)

Result = TypeVar("Result")

_MAX_RETRIES = 2
_MAX_WAIT_SECONDS = 120
_EXTRAS = ["special_tokens_map.json", "added_tokens.json", "generation_config.json"]
# Needed only where there is no tokenizer.json, which Marian and M2M100 never use.
_VOCABULARIES = {
    "bert": ["vocab.txt"],
    "distilbert": ["vocab.txt"],
    "xlm-roberta": ["sentencepiece.bpe.model"],
    "camembert": ["sentencepiece.bpe.model"],
    "mbart": ["sentencepiece.bpe.model"],
    "roberta": ["vocab.json", "merges.txt"],
    "marian": ["source.spm", "target.spm", "vocab.json", "target_vocab.json"],
    "m2m_100": ["sentencepiece.bpe.model", "vocab.json"],
    "t5": ["spiece.model"],
    "mt5": ["spiece.model"],
}
_ANY_VOCABULARY = [
    "vocab.txt",
    "vocab.json",
    "merges.txt",
    "spm.model",
    "spiece.model",
    "sentencepiece.model",
    "sentencepiece.bpe.model",
]
_WEIGHTS = [
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
]


def held_folder(name: str) -> Path | None:
    """That of an earlier download, which is found without the network."""
    with suppress(errors.HFValidationError):
        config = huggingface_hub.try_to_load_from_cache(name, "config.json")
        if isinstance(config, str) and any((Path(config).parent / k).exists() for k in _WEIGHTS):
            return Path(config).parent
    return None


def download_config(name: str) -> Path:
    """Gives the folder that the model's other files will join."""
    try:
        return Path(_asking(huggingface_hub.hf_hub_download, name, "config.json")).parent
    except errors.HFValidationError as error:
        raise ShiftalignError(f"there is no model folder {name}") from error
    except Exception as error:  # Whatever the hub's HTTP client of the day raises.
        raise _refusal(name, error) or ShiftalignError(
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
        files = [*_VOCABULARIES.get(model_type, _ANY_VOCABULARY), *files]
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
        _asking(huggingface_hub.hf_hub_download, name, file)
    except Exception as error:
        if _is_absent(error):
            return False
        raise _refusal(name, error) or _UnreachableError(file) from error
    return True


def _size(name: str, file: str) -> int:
    """0 if the model has no such file."""
    try:
        url = huggingface_hub.hf_hub_url(name, file)
        return _asking(huggingface_hub.get_hf_file_metadata, url).size or 1
    except Exception as error:
        if _is_absent(error):
            return 0
        raise _refusal(name, error) or _UnreachableError(file) from error


def _asking(request: Callable[..., Result], *arguments: str) -> Result:
    """Asks again after as long as the hub says, a few times."""
    for _ in range(_MAX_RETRIES):
        try:
            return request(*arguments)
        except Exception as error:
            response = _response(error)
            wait = response.headers.get("Retry-After", "") if response is not None else ""
            if not wait.isdecimal() or int(wait) > _MAX_WAIT_SECONDS:
                raise
            log.info("The hub is busy, and asks for a wait of %s seconds.", wait)
            time.sleep(int(wait))
    return request(*arguments)


def _response(error: Exception) -> Any:
    responses = (getattr(cause, "response", None) for cause in (error, error.__cause__))
    return next((response for response in responses if response is not None), None)


def _is_absent(error: Exception) -> bool:
    """Some mirrors answer 403 for a file that they do not have."""
    response = _response(error)
    is_gated = isinstance(error, errors.GatedRepoError)
    return response is not None and response.status_code in (403, 404) and not is_gated


def _refusal(name: str, error: Exception) -> ShiftalignError | None:
    """For an answer that has a remedy of its own."""
    response = _response(error)
    status = None if response is None else response.status_code
    if isinstance(error, errors.GatedRepoError):
        cause = "is gated. Accept its terms on its page at the hub, and set HF_TOKEN to your token"
    elif isinstance(error, errors.RevisionNotFoundError):
        cause = "has no main revision on the hub. Download the one you want, and give its folder"
    elif isinstance(error, errors.EntryNotFoundError) and status == 404:
        cause = "has no config.json on the hub, so it is no transformers model"
    elif status == 403:
        cause = (
            "is no folder here, and is forbidden by the hub (403). Check its spelling, what "
            "HF_TOKEN may read, and any mirror"
        )
    elif status == 429:
        cause = (
            "cannot be fetched now: the hub has had too many requests (429). Wait some "
            "minutes, or set HF_TOKEN for a higher limit"
        )
    elif status is not None and status >= 500:
        cause = f"cannot be fetched now: the hub has a fault ({status}). Try again later"
    else:
        return None
    return ShiftalignError(f"{name} {cause}")
