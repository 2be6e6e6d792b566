"""Find the Parquet or Arrow files that a folder or a pattern such as 'train-*.parquet' stands for.

Such files are the shards of one table, and are read one after another.
"""

import glob
import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import JOINING_ADVICE

_SUFFIXES = (".parquet", ".parq", ".pq", ".arrow", ".feather", ".ipc")
# `datasets` names a shard SPLIT-00000-of-00002, and people name a whole split by these words.
_SPLIT = re.compile(r".*(?=-\d{5}-of-\d{5})|(?:train|test|validation|valid|val|dev)(?![a-z])")
_N_PARTS_NAMED = 4


def is_sharded(path: str) -> bool:
    """Return True if the path is a folder, or a pattern for Parquet or Arrow files."""
    if os.path.exists(path):  # noqa: PTH110  Path's own raises for a name that is too long.
        return Path(path).is_dir()
    return path.lower().endswith(_SUFFIXES) and bool(re.search(r"[*?\[]", path))


def shard_paths(path: str) -> list[str]:
    """Return the files of a folder or a pattern in order, or else a list of the path alone."""
    if not is_sharded(path):
        return [path]
    if Path(path).is_dir():
        return list(map(str, _saved_dataset_shards(Path(path)) or _folder_shards(Path(path))))
    if matches := glob.glob(path, recursive=True):  # noqa: PTH207  The pattern may be absolute.
        return sorted(matches, key=_natural_order)
    raise ShiftalignError(f"cannot read {path}: no file matches it")


def partition_values(shard: str, path: str) -> dict[str, str]:
    """Return the columns that a shard's folders hold in their names, as in year=2020/a.parquet."""
    names = Path(shard).relative_to(path).parts[:-1] if Path(path).is_dir() else ()
    return dict(name.split("=", 1) for name in names if "=" in name)


def would_be_shard(output: Path, path: str) -> bool:
    """Return True if an output would count as one of the shards of a folder or a pattern."""
    if output.suffix.lower() not in _SUFFIXES or not is_sharded(path):
        return False
    output, whole = Path(os.path.realpath(output)), os.path.realpath(path)
    return output.is_relative_to(whole) or output.match(whole)


def input_digest(path: str) -> str | None:
    """Return the SHA-256 of a file, or of all its shards. A pipe cannot be read, and gives None."""
    paths = [path] if path == "-" else shard_paths(path)
    if path == "-" or not all(Path(shard).is_file() for shard in paths):
        return None
    digest = hashlib.sha256()
    for shard in paths:
        with Path(shard).open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def _saved_dataset_shards(folder: Path) -> list[Path]:
    """Return the files that `save_to_disk` listed, beside which there may be caches of others."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        state = json.loads((folder / "state.json").read_bytes())
        return [folder / entry["filename"] for entry in state["_data_files"]]
    return []


def _folder_shards(folder: Path) -> list[Path]:
    """Return the shards in and under a folder. Raise an error unless they are one table's."""
    shards = sorted(_table_files(folder), key=lambda shard: _natural_order(str(shard)))
    if not shards:
        raise ShiftalignError(
            f"cannot read {folder}: it is a directory, and has no Parquet or Arrow files. "
            + JOINING_ADVICE
        )
    parts = list(dict.fromkeys(_part_of(shard, folder) for shard in shards))
    if len(parts) > 1:
        raise ShiftalignError(
            f"{folder} holds several splits or subsets: {_listed(parts)}. Give one of them, in "
            f"quotation marks if it has a *. '{folder / '**' / ('*' + shards[0].suffix)}' reads all"
        )
    return _saved_dataset_shards(shards[0].parent) or shards


def _table_files(folder: Path) -> Iterator[Path]:
    """Yield the Parquet and Arrow files under a folder, but for hidden and temporary ones."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "_"))]
        for name in names:
            if name.lower().endswith(_SUFFIXES) and not name.startswith((".", "_")):
                yield Path(parent, name)


def _part_of(shard: Path, folder: Path) -> str:
    """Return the folder or the pattern for the split or subset that a shard belongs to."""
    if (shard.parent / "state.json").exists():
        return str(shard.parent)
    names = ("*" if "=" in name else name for name in shard.relative_to(folder).parts[:-1])
    split = _SPLIT.match(shard.stem)
    return str(folder.joinpath(*names, f"{split[0] if split else ''}*{shard.suffix}"))


def _listed(parts: Sequence[str]) -> str:
    """Return the first few of a folder's parts, for a message."""
    return ", ".join(parts[:_N_PARTS_NAMED]) + (" and more" if parts[_N_PARTS_NAMED:] else "")


def _natural_order(path: str) -> list[str]:
    """Return a key that sorts part-2 before part-10."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", path)]
