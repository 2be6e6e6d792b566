"""Read and write a model folder that holds a corpus's counts and the head that reads them."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import safetensors.numpy

from shiftalign.folders.description import check_hashes, describe, hash_files, open_description
from shiftalign.formats.outputs import follow_umask
from shiftalign.runtime.ops import Array, Weights

_WORDS, _COUNTS, _HEAD, _NOTICE = "words.json", "counts.safetensors", "head.safetensors", "NOTICE"


@dataclass(frozen=True)
class StoredCounts:
    """The contents of a counts folder. docs/formats.md describes its arrays."""

    langs: tuple[str, str]
    words: Sequence[Iterable[str]]
    """The words of the source side, and those of the target side."""
    keys: Sequence[Iterable[str]]
    """Each side's keys, which are the words and stems under which links are counted."""
    arrays: Mapping[str, Array]
    head: Weights
    notice: str
    """The credit and licence terms of the head."""


def load(folder: Path) -> StoredCounts:
    """Read a counts folder, and refuse it if any of its files has changed."""
    with open_description(folder) as fields:
        check_hashes(fields["sha256"], _digests(folder))
        source_lang, target_lang = map(str, fields["langs"])
        vocabulary = json.loads((folder / _WORDS).read_bytes())
        arrays, head = (safetensors.numpy.load_file(folder / name) for name in (_COUNTS, _HEAD))
        notice = (folder / _NOTICE).read_text("utf-8") if (folder / _NOTICE).is_file() else ""
        return StoredCounts(
            (source_lang, target_lang),
            vocabulary["words"],
            vocabulary["keys"],
            arrays,
            head,
            notice,
        )


def write(stored: StoredCounts, folder: Path, kind: str) -> None:
    """Write the counts into an existing empty folder, as a model of the method named `kind`."""
    with (folder / _WORDS).open("w", encoding="ascii") as file:
        # The words are written one by one, since there may be too many to hold as strings.
        for opening, (source, target) in ('{"words"', stored.words), (', "keys"', stored.keys):
            file.writelines(
                chain([opening, ": [["], _json_items(source), ["], ["], _json_items(target), ["]]"])
            )
        file.write("}")
    safetensors.numpy.save_file(dict(stored.arrays), folder / _COUNTS)
    safetensors.numpy.save_file(dict(stored.head), folder / _HEAD)
    (folder / _NOTICE).write_text(stored.notice, encoding="utf-8")
    describe(folder, kind, {"langs": stored.langs, "sha256": _digests(folder)})
    follow_umask(folder)


def _json_items(words: Iterable[str]) -> Iterator[str]:
    """Yield the parts of a JSON list of these words, without its brackets."""
    for index, word in enumerate(words):
        yield (", " if index else "") + json.dumps(word)


def _digests(folder: Path) -> dict[str, str]:
    """Return the SHA-256 of the folder's words, counts and head, by file name."""
    return hash_files(folder, [folder / name for name in (_WORDS, _COUNTS, _HEAD)])
