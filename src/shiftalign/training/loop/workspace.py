"""Keep a run's unfinished work in DIR.partial, where each file appears whole or not at all."""

import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from time import monotonic
from typing import Any

import filelock

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.folders.destination import check_destination, put_in_place
from shiftalign.formats.outputs import follow_umask
from shiftalign.formats.shards import input_digest
from shiftalign.formats.write_errors import writing_to
from shiftalign.methods.models import folder_files
from shiftalign.training.loop.processes import ProcessGroup

log = logger_for(__name__)

FORMAT_VERSION = 1
_RUN = "run.json"
_CLOCK = "seconds"
_LOCK = "lock"
_REPLACEABLE = "replaceable"


class Workspace:
    """The folder of an unfinished run, and the run's clock. Only the main process writes to it."""

    def __init__(
        self, output: Path, processes: ProcessGroup, minutes: float, started: float
    ) -> None:
        """Name the folder beside `output`. `started` is the call's start, by `time.monotonic`."""
        self._output, self._processes, self._started = output.resolve(), processes, started
        self._budget, self._holding = 60 * minutes, False
        self._has_given_up = False
        self.path = self._output.with_name(self._output.name + ".partial")
        self.model = self.path / "model"
        """The folder that becomes the output when the run ends."""

    @contextmanager
    def opened(
        self, identity: Mapping[str, Any], *, force: bool, replaceable: bool
    ) -> Iterator[None]:
        """Lock the folder for the block, and move the model to the output if the block ends well.

        Args:
            identity: An unfinished run is resumed if it has stored the same.
            force: Whether a finished model, or another unfinished run, may be replaced.
            replaceable: Whether a later run may replace this one, if unfinished, without `force`.
        """
        if replaceable:
            identity = {**identity, _REPLACEABLE: True}
        advice = "Once that is mended, the same command goes on from the last checkpoint"
        with writing_to(self.path, advice), ExitStack() as stack:
            try:
                if self._processes.is_main:
                    stack.enter_context(self._locked())
                    self._start({"format_version": FORMAT_VERSION, **identity}, force)
                    self._holding = True
                    self.model.mkdir(exist_ok=True)
                self._processes.barrier()
                if not (self.path / _RUN).exists():
                    raise ShiftalignError(f"every machine must see the same {self.path}")
                if (self.path / _CLOCK).exists():
                    self._started -= float((self.path / _CLOCK).read_text())
                yield
                self._processes.barrier()
                if self._processes.is_main:
                    check_destination(self._output, folder_files(), force=force)
                    put_in_place(self.model, self._output, self.path / uuid.uuid4().hex)
                    stack.close()
                    self.discard()
            except ShiftalignError:
                # A run that fails before it has read its text has nothing to go on from.
                if self._processes.is_main and (self._is_new() or self._has_given_up):
                    stack.close()
                    self.discard()
                raise

    def give_up(self) -> None:
        """Have the folder deleted when the run raises its error, since resuming would not help."""
        self._has_given_up = True

    def _is_new(self) -> bool:
        """Return True if this process holds the folder, and no work has been saved in it yet."""
        return self._holding and not (self.path / _CLOCK).exists()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Create and lock the folder. Refuse a folder that is in use, or is not a run's."""
        self.path.mkdir(exist_ok=True)
        names = {path.name for path in self.path.iterdir()}
        if _RUN not in names and names - {_LOCK, f"{_RUN}.new"}:
            raise ShiftalignError(f"{self.path} is in the way, and is not an unfinished run")
        try:
            with filelock.FileLock(self.path / _LOCK, timeout=0):
                yield
        except filelock.Timeout as error:
            raise ShiftalignError(f"another run is writing {self.path}") from error

    def _start(self, identity: Mapping[str, Any], force: bool) -> None:
        """Resume the stored run if it has this identity, and else clear the folder or refuse."""
        if (self.path / _RUN).exists():
            stored = json.loads((self.path / _RUN).read_bytes())
            changed = [
                name for name, value in identity.items() if _differs(stored.get(name), value)
            ]
            if not changed:
                log.info("Going on with the unfinished run in %s.", self.path)
                return
            if stored.get(_REPLACEABLE):
                log.info("Starting again: the unfinished run in %s was another.", self.path)
            elif not force:
                raise ShiftalignError(
                    f"{self.path} holds an unfinished run that differs from this one in "
                    f"{', '.join(map(_as_argument, changed))}. Repeat its command, or start "
                    "again with `force=True`"
                )
            write_whole(self.path / _RUN, b"{}")  # So that a kill here leaves nothing to resume.
            for path in self.path.iterdir():
                if path.is_dir():
                    shutil.rmtree(path)
                elif path.name not in (_RUN, _LOCK):
                    path.unlink()
        write_whole(self.path / _RUN, json.dumps(identity, indent=2).encode())

    def discard(self) -> None:
        """Delete the run's folder, after renaming it so that a kill leaves no half of it."""
        if self._processes.is_main:
            with tempfile.TemporaryDirectory(dir=self.path.parent) as trash:
                self.path.rename(Path(trash) / "done")

    def stage(self, name: str, make: Callable[[Path], object]) -> Path:
        """Return the subfolder `name`, which `make` fills in the main process unless it exists."""
        path = self.path / name
        if self._processes.is_main and not path.exists():
            self.make_whole(path, make)
        self._processes.barrier()
        return path

    def make_whole(self, path: Path, make: Callable[[Path], object]) -> None:
        """Let `make` fill a temporary folder, flush that to disk, and rename it to `path`."""
        new = self.path / "unfinished"
        shutil.rmtree(new, ignore_errors=True)
        new.mkdir()
        make(new)
        follow_umask(new)
        for file in filter(Path.is_file, new.rglob("*")):
            with file.open("r+b") as opened:
                os.fsync(opened)
        path.parent.mkdir(parents=True, exist_ok=True)
        new.rename(path)
        self.note_time()

    def pin(self, name: str, value: str) -> None:
        """Store a value under a name, and refuse to resume if an earlier start stored another."""
        path = self.path / f"{name}.pinned"
        if self._processes.is_main and not path.exists():
            write_whole(path, value.encode())
        self._processes.barrier()
        if path.read_text() != value:
            raise ShiftalignError(
                f"the {name} have changed since the run in {self.path} began. Put the old ones "
                "back, or delete that folder to start again"
            )

    def now(self) -> float:
        """Return the seconds spent on the run over all its starts, less what a kill lost."""
        return monotonic() - self._started

    def note_time(self) -> None:
        """Store the seconds spent so far, so that a resumed run counts them against its budget."""
        write_whole(self.path / _CLOCK, str(self.now()).encode())

    def deadline(self, stage: str, share: float) -> float:
        """Return when a stage must end, in seconds on the run's clock.

        The stage gets `share` of the time that is left when it first starts. With no budget, the
        result is infinite.
        """
        if not self._budget:
            return float("inf")
        path = self.path / f"{stage}.deadline"
        if self._processes.is_main and not path.exists():
            # Some time is kept back for saving. A run that is late still trains a little.
            seconds_left = max(
                self._budget - self.now() - min(20, self._budget / 8), self._budget / 50
            )
            write_whole(path, str(self.now() + share * seconds_left).encode())
        return self._processes.broadcast(
            float(path.read_text()) if self._processes.is_main else 0.0
        )


def write_whole(path: Path, content: bytes) -> None:
    """Write a file so that it holds its old content or all of the new, even after a crash."""
    new = path.with_name(path.name + ".new")
    with new.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file)
    new.replace(path)


def digests(paths: Sequence[str]) -> list[str]:
    """Return the SHA-256 of each file. A pipe gets a random one, since it cannot be read twice."""
    return [input_digest(path) or uuid.uuid4().hex for path in paths]


def _as_argument(stored_name: str) -> str:
    """Reword the stored name of a setting for a message, so that --langs becomes `langs`."""
    return f"`{stored_name.removeprefix('--')}`" if stored_name.startswith("--") else stored_name


def _differs(stored: object, current: object) -> bool:
    """Return True if a stored setting is not the current one. A table may have gained keys."""
    if isinstance(stored, dict) and isinstance(current, dict):
        return not stored.items() <= current.items()
    return stored != current
