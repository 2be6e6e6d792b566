"""Where lines go: to a file that a later run can go on with, or to a stream.

docs/formats.md has the checkpoint's format.
"""

import hashlib
import json
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats import outputs
from shiftalign.formats.files import reason
from shiftalign.formats.records import Row
from shiftalign.version import __version__

log = logger_for(__name__)

FORMAT_VERSION = 1
LEARNED = "learned:"
"""Starts the part of a model's identity that may have been learned from the input."""
_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class Progress:
    """What OUT.partial.json holds: how a run was started, and how far it has come."""

    settings: dict[str, Any]
    inputs: list[str | None]
    """Each file's hash. A pipe has none, and is known only by `rows`."""
    models: Sequence[str] = ()
    rows: str = hashlib.sha256().hexdigest()
    """A hash of those that are done."""
    n_rows: int = 0
    n_failed: int = 0
    n_doubtful: int = 0
    n_bytes: int = 0
    crc: int = 0
    version: str = __version__
    format_version: int = FORMAT_VERSION


class Output:
    """Lines reach the disk before the checkpoint that counts them, so a kill at any moment leaves
    a checkpoint that is true of the file's start."""

    def __init__(self, name: str, partial: Path, fresh: Progress, *, resume: bool) -> None:
        self._name, self.partial, self._record = name, partial, _beside(partial, ".json")
        self._rows = hashlib.sha256()
        self._file: IO[bytes] | None = None
        found = self._record.is_file() and partial.is_file()
        self.done = self._load(fresh) if resume and found else fresh
        if found and not resume:
            log.warning("starting again, though --resume could go on with %s.partial", name)
        elif resume and not found:
            log.info("There is no unfinished %s to go on with, so it is written anew.", name)

    def begin(self, rows: Iterator[Row], models: Sequence[str]) -> tuple[int, int, int]:
        """Reads past the rows that are done, and counts them: all, failed and doubtful.

        Nothing on disk is changed before this.
        """
        if self.done.n_rows and not same_identity(self.done.models, models):
            changed = {*self.done.models} ^ {*models}
            if changed and all(item.startswith(LEARNED) for item in changed):
                raise self._refusal("the input has changed, and so has what is learned from it")
            raise self._refusal("the model's weights, or the kind of device, have changed")
        self._hash(islice(rows, self.done.n_rows))
        if self._rows.hexdigest() != self.done.rows:
            raise self._refusal("the input has changed")
        if not self.done.n_rows:
            self._record.unlink(missing_ok=True)
        self.done = replace(self.done, models=models)
        self._file = self.partial.open("r+b" if self.done.n_rows else "wb", buffering=0)
        self._file.truncate(self._file.seek(self.done.n_bytes))
        if self.done.n_rows:
            log.info("Going on with %s after line %s.", self._name, f"{self.done.n_rows:,}")
        return self.done.n_rows, self.done.n_failed, self.done.n_doubtful

    def write(self, text: str) -> bytes:
        """Each write is a compressed stream of its own, so that the file can be cut there."""
        assert self._file
        left = data = outputs.compressed(self._name, text.encode())
        while left:
            left = left[self._file.write(left) :]
        os.fsync(self._file.fileno())
        return data

    def commit(self, rows: Sequence[Row], text: str, n_failed: int, n_doubtful: int) -> None:
        data, done = self.write(text), self.done
        self._hash(rows)
        self.done = replace(
            done,
            rows=self._rows.hexdigest(),
            n_rows=done.n_rows + len(rows),
            n_failed=n_failed,
            n_doubtful=n_doubtful,
            n_bytes=done.n_bytes + len(data),
            crc=zlib.crc32(data, done.crc),
        )
        new = _beside(self.partial, ".new")
        with new.open("w", encoding="utf-8") as file:
            json.dump(asdict(self.done), file)
            file.flush()
            os.fsync(file.fileno())
        new.replace(self._record)

    def finish(self, final: Path) -> None:
        if not self.done.n_rows:
            self.write("")  # An empty file is no valid gzip.
        self.close()
        outputs.replace_file(self.partial, final)
        self._record.unlink(missing_ok=True)

    def close(self) -> None:
        if self._file:
            self._file.close()
        _beside(self.partial, ".new").unlink(missing_ok=True)

    def _hash(self, rows: Iterable[Row]) -> None:
        for row in rows:
            self._rows.update(json.dumps([row.source, row.target, row.id]).encode())

    def _load(self, fresh: Progress) -> Progress:
        try:
            fields = json.loads(self._record.read_bytes())
            if fields["format_version"] != FORMAT_VERSION:
                raise self._refusal(f"it was begun by a newer shiftalign, {fields['version']}")
            saved = Progress(**fields)
            for flag in sorted(saved.settings.keys() | fresh.settings.keys()):
                then, now = (k.settings.get(flag, "not given") for k in (saved, fresh))
                if then != now:
                    raise self._refusal(f"--{flag} was {then}, and is now {now}")
            hashes = zip(saved.inputs, fresh.inputs, strict=False)
            if any(then and now and then != now for then, now in hashes):
                raise self._refusal("the input has changed")
            if _crc(self.partial, saved.n_bytes) != saved.crc:
                raise self._refusal(f"{self.partial} has been changed or cut short")
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise self._refusal(f"{self._record} is damaged") from error
        if saved.version != __version__:
            log.warning("shiftalign %s began this run, and may have differed", saved.version)
        return saved

    def _refusal(self, cause: str) -> ShiftalignError:
        return ShiftalignError(
            f"cannot resume {self._name}: {cause}. To start again, leave out --resume"
        )


@contextmanager
def resumable(
    name: str,
    inputs: Sequence[str],
    also_read: Sequence[str],
    settings: Mapping[str, Any],
    *,
    resume: bool,
) -> Iterator[Output]:
    """Writes NAME.partial, which takes its name only once it is whole.

    `inputs` hold the rows. `also_read` are other files that must not be overwritten.
    """
    outputs.check_name(name, settings["format"])
    # Unset flags are left out, so that a checkpoint still fits once there are more of them.
    given = {
        k.replace("_", "-"): v for k, v in settings.items() if v is not None and v is not False
    }
    output = None
    try:
        with outputs.claimed(name, [*inputs, *also_read]) as (final, partial):
            fresh = Progress(json.loads(json.dumps(given)), list(map(_file_hash, inputs)))
            try:
                output = Output(name, partial, fresh, resume=resume)
                yield output
                output.finish(final)
            finally:
                with suppress(OSError):
                    if output:
                        output.close()
    except OSError as error:
        hint = ". Once that is mended, add --resume" if output and output.done.n_rows else ""
        raise ShiftalignError(f"cannot write {name}: {reason(error)}{hint}") from error
    except KeyboardInterrupt:
        if output and output.done.n_rows:
            log.info("Stopped after line %s. Add --resume to go on.", f"{output.done.n_rows:,}")
        raise


class Stream:
    """As an `Output` that is never resumed."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def begin(self, rows: Iterator[Row], models: Sequence[str]) -> tuple[int, int, int]:
        return 0, 0, 0

    def write(self, text: str) -> None:
        self._file.write(text)
        self._file.flush()

    def commit(self, rows: Sequence[Row], text: str, n_failed: int, n_doubtful: int) -> None:
        self.write(text)


@contextmanager
def streamed(name: str, inputs: Sequence[str], content: str) -> Iterator[Stream]:
    with outputs.open_output(name, inputs, content) as file:
        yield Stream(file)


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def _file_hash(path: str) -> str | None:
    if path == "-" or not Path(path).is_file():
        return None
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _crc(path: Path, n_bytes: int) -> int | None:
    crc = 0
    with path.open("rb") as file:
        while n_bytes > 0 and (block := file.read(min(n_bytes, _BLOCK_BYTES))):
            crc, n_bytes = zlib.crc32(block, crc), n_bytes - len(block)
    return None if n_bytes else crc


def same_identity(stored: Sequence[str], current: Sequence[str]) -> bool:
    """A checkpoint of 0.1.0 has no digest of all the weights, and is held to what it has."""
    if not any(item.startswith("sha256:") for item in stored):
        current = [item for item in current if not item.startswith("sha256:")]
    return list(stored) == list(current)
