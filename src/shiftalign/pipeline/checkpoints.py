"""Find the unfinished runs of an output on disk, and tell whether a new run may go on with one.

docs/formats.md describes the checkpoint that lies beside an unfinished file.
"""

import hashlib
import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from shiftalign.formats.records import Row
from shiftalign.methods.settings import parse_layer
from shiftalign.version import __version__
from shiftalign.weights import SUCCESSORS

FORMAT_VERSION = 1
LEARNED = "learned:"
"""This prefix marks the item of an identity that may have been learned from the input."""
INPUT_CHANGED = "the input has changed"
_BLOCK_BYTES = 1 << 20  # Any size gives the same checksum.


@dataclass(frozen=True)
class OutputCheckpoint:
    """Records how a run was started and how far it has come. OUT.partial.json holds its fields."""

    settings: dict[str, Any]
    """The arguments that decide the output, under the names of their flags."""
    inputs: list[str | None]
    """The hash of each input file. A pipe has None, and is checked only by `rows`."""
    models: Sequence[str] = ()
    """The identity of the pipeline: its weights, its arithmetic and what it has learned."""
    rows: str = hashlib.sha256().hexdigest()
    """A hash of the rows that are finished."""
    n_rows: int = 0
    n_failed: int = 0
    n_doubtful: int = 0
    n_bytes: int = 0
    """The length of the output for the finished rows. Any bytes after it are dropped."""
    crc: int = 0
    """The CRC-32 of those bytes."""
    version: str = __version__
    format_version: int = FORMAT_VERSION


class StoredRun(NamedTuple):
    """An unfinished file that an earlier run left, as it compares with the current run."""

    path: Path
    checkpoint: OutputCheckpoint
    difference: str | None = None
    """Why the current run must not go on with this file, or None if no reason has been found."""

    @property
    def has_only_failures(self) -> bool:
        """Return True if the run finished some rows, and could align none of them."""
        return self.checkpoint.n_failed == self.checkpoint.n_rows != 0

    def compared_with_identity(self, identity: Sequence[str]) -> "StoredRun":
        """Return the run with a difference noted if other weights or arithmetic made its lines."""
        if self.difference or same_identity(self.checkpoint.models, identity):
            return self
        changed_items = set(self.checkpoint.models) ^ set(identity)
        if changed_items and all(item.startswith(LEARNED) for item in changed_items):
            return self._replace(difference=f"{INPUT_CHANGED}, and so has what is learned from it")
        return self._replace(difference="the model's weights, or the kind of device, have changed")


def stored_runs(partial: Path, current: OutputCheckpoint) -> list[StoredRun]:
    """Return the run in `partial`, if any, and then those that `set_aside` moved out of its way.

    A run in which every row failed holds no work, and is left out.
    """
    numbered_paths = [
        path
        for path in sorted(partial.parent.iterdir())
        if path.stem == partial.name and path.suffix.removeprefix(".").isdecimal()
    ]
    runs = [
        _read_run(path, current)
        for path in (partial, *numbered_paths)
        if path.is_file() and checkpoint_path(path).is_file()
    ]
    return [run for run in runs if not run.has_only_failures]


def set_aside(partial: Path) -> Path:
    """Move an unfinished file to the first free name such as OUT.partial.1, and return that."""
    paths = (add_suffix(partial, f".{number}") for number in count(1))
    free_path = next(path for path in paths if not path.exists())
    move_run(partial, free_path)
    return free_path


def move_run(old_path: Path, new_path: Path) -> None:
    """Rename an unfinished file and its checkpoint."""
    old_path.replace(new_path)
    checkpoint_path(old_path).replace(checkpoint_path(new_path))


def checkpoint_path(partial: Path) -> Path:
    """Return the path of an unfinished file's checkpoint."""
    return add_suffix(partial, ".json")


def hashed_form(row: Row) -> bytes:
    """Return the bytes that a row adds to a checkpoint's hash of the finished rows."""
    source, target = row.headings or (row.source, row.target)  # Old releases aligned a header.
    if isinstance(source, str) and isinstance(target, str):  # This is the same, but much faster.
        quoted = json.encoder.encode_basestring_ascii
        return f"[{quoted(source)}, {quoted(target)}, {quoted(row.id)}]".encode()
    return json.dumps([source, target, row.id]).encode()


def _read_run(path: Path, current: OutputCheckpoint) -> StoredRun:
    """Read an unfinished file's checkpoint, and check its settings, its inputs and the file."""
    try:
        fields = json.loads(checkpoint_path(path).read_bytes())
        if fields["format_version"] != FORMAT_VERSION:
            difference = f"it was begun by a newer shiftalign, {fields['version']}"
            return StoredRun(path, current, difference)
        stored = OutputCheckpoint(**fields)
        if change := _changed_setting(stored.settings, current.settings):
            return StoredRun(path, stored, change)
        hashes = zip(stored.inputs, current.inputs, strict=False)
        if any(old and new and old != new for old, new in hashes):
            return StoredRun(path, stored, INPUT_CHANGED)
        if _crc_of_start(path, stored.n_bytes) != stored.crc:
            return StoredRun(path, stored, f"{path} has been changed or cut short")
    except (ValueError, LookupError, TypeError, AttributeError):
        return StoredRun(path, current, f"{checkpoint_path(path)} is damaged")
    return StoredRun(path, stored)


def same_identity(stored: Sequence[str], current: Sequence[str]) -> bool:
    """Return True if a checkpoint's identity of the models matches the current one.

    Release 0.1.0 stored no digest of all the weights, so its checkpoints are compared without it.
    A run that an earlier release's shipped model began may go on with that model's successor.
    """
    if not any(item.startswith("sha256:") for item in stored):
        current = [item for item in current if not item.startswith("sha256:")]
    return list(current) in (list(stored), [SUCCESSORS.get(item, item) for item in stored])


def stored_form(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return settings as a checkpoint holds them: as JSON values, under the names of flags.

    Unset ones are left out, so that a checkpoint still fits once a release has more arguments.
    """
    by_flag = {
        name.replace("_", "-"): value
        for name, value in settings.items()
        if value is not None and value is not False
    }
    return json.loads(json.dumps(by_flag))


def _changed_setting(stored: Mapping[str, Any], current: Mapping[str, Any]) -> str | None:
    """Describe the first setting that differs between two checkpoints, or return None."""
    for flag in sorted(stored.keys() | current.keys()):
        old, new = stored.get(flag), current.get(flag)
        # Releases up to 0.2.0 stored a layer as it was typed, perhaps with spaces.
        is_same = parse_layer(old) == parse_layer(new) if flag == "layer" else old == new
        if not is_same:
            old, new = ("not given" if value is None else value for value in (old, new))
            return f"`{flag.replace('-', '_')}` was {old}, and is now {new}"
    return None


def add_suffix(path: Path, suffix: str) -> Path:
    """Return the path with a suffix added after its whole name."""
    return path.with_name(path.name + suffix)


def _crc_of_start(path: Path, n_bytes: int) -> int | None:
    """Return the CRC-32 of the first `n_bytes` of a file, or None if it is shorter than that."""
    crc, n_unread = 0, n_bytes
    with path.open("rb") as file:
        while n_unread > 0 and (block := file.read(min(n_unread, _BLOCK_BYTES))):
            crc = zlib.crc32(block, crc)
            n_unread -= len(block)
    return None if n_unread else crc
