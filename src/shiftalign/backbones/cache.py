"""Converted models on disk, beside the hub's own cache. Deleting them loses nothing."""

import hashlib
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from huggingface_hub import constants

from shiftalign.errors import logger_for

log = logger_for(__name__)

LAYOUT = 3
"""Raise this when conversion writes anything differently."""

_MODEL_FILE = re.compile(
    r".*(config|token|vocab|index).*\.json|.*\.(safetensors|model|spm)|pytorch_model.*\.bin"
    r"|vocab\.txt|merges\.txt|bpe\.codes"
)


def converted(name: str, check: Callable[[Path], None], *, quantized: bool) -> Path:
    """The converted folder of a hub name or a model folder, made now if need be.

    A hub model is fetched once and never asked about again, so later runs need no network and
    give the same links. A local folder is converted again when its files change. `check` must pass
    a new folder before it is kept.
    """
    local = Path(name).resolve() if Path(name).is_dir() else None
    label = re.sub(r"[^\w.]+", "-", local.name if local else name)[:60]
    stem = f"{label}-{_digest(local or name)}-{'int8' if quantized else 'float32'}"
    root = Path(constants.HF_ASSETS_CACHE) / "shiftalign"
    folder = root / f"{stem}-{_digest(LAYOUT, local and _stamps(local))}"
    if folder.is_dir():
        return folder

    from filelock import FileLock

    from shiftalign.backbones.conversion.convert import SourceModel

    root.mkdir(parents=True, exist_ok=True)
    # A second first run waits here and then finds the folder, which appears only when whole.
    with FileLock(root / f"{stem}.lock"):
        if not folder.is_dir():
            source = SourceModel.open(name)
            log.info("Converting %s into %s. This happens once.", name, root)
            partial = root / f"{stem}-partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            try:
                source.convert(partial, quantized=quantized)
                check(partial)
                for outdated in set(root.glob(f"{stem}-*")) - {partial}:
                    shutil.rmtree(outdated, ignore_errors=True)
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return folder


def model_files(folder: Path) -> list[Path]:
    return sorted(p for p in folder.iterdir() if _MODEL_FILE.fullmatch(p.name) and p.is_file())


def _stamps(folder: Path) -> list[tuple[str, int, int]]:
    files = model_files(folder)
    return [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]


def _digest(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:10]


class NoFastPathError(Exception):
    """This encoder has no converted form, and is to be run by transformers. Users never see it."""

    def __init__(self, name: str, source: Path | tuple[Any, Any]) -> None:
        """`source` is its folder, or the model and its tokenizer."""
        super().__init__(name)
        self.name, self.source = name, source
