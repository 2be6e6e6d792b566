"""A model folder that holds the counts of a corpus, and the head that reads them."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import safetensors.numpy

from shiftalign.folders.description import describe, reading
from shiftalign.formats.outputs import follow_umask
from shiftalign.runtime.ops import Array, Weights

_WORDS, _COUNTS, _HEAD, _NOTICE = "words.json", "counts.safetensors", "head.safetensors", "NOTICE"


@dataclass(frozen=True)
class StoredCounts:
    """docs/formats.md names the arrays."""

    langs: tuple[str, str]
    words: Sequence[Sequence[str]]
    """Of each side."""
    keys: Sequence[Sequence[str]]
    arrays: Mapping[str, Array]
    head: Weights
    notice: str
    """Credit and terms for the head."""


def load(folder: Path) -> StoredCounts:
    with reading(folder) as fields:
        if changed := fields["sha256"].items() ^ _digests(folder).items():
            raise ValueError(f"{min(changed)[0]} has changed")
        first, second = map(str, fields["langs"])
        names = json.loads((folder / _WORDS).read_bytes())
        arrays, head = (safetensors.numpy.load_file(folder / name) for name in (_COUNTS, _HEAD))
        notice = (folder / _NOTICE).read_text("utf-8") if (folder / _NOTICE).is_file() else ""
        return StoredCounts((first, second), names["words"], names["keys"], arrays, head, notice)


def write(stored: StoredCounts, folder: Path, kind: str) -> None:
    (folder / _WORDS).write_text(json.dumps({"words": stored.words, "keys": stored.keys}))
    safetensors.numpy.save_file(dict(stored.arrays), folder / _COUNTS)
    safetensors.numpy.save_file(dict(stored.head), folder / _HEAD)
    (folder / _NOTICE).write_text(stored.notice, encoding="utf-8")
    describe(folder, kind, {"langs": stored.langs, "sha256": _digests(folder)})
    follow_umask(folder)


def _digests(folder: Path) -> dict[str, str]:
    found = {}
    for name in _WORDS, _COUNTS, _HEAD:
        with (folder / name).open("rb") as file:
            found[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return found
