"""Write lines to a stream, or to a file that the same command goes on with if it is stopped."""

import hashlib
import json
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import asdict, replace
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats import outputs
from shiftalign.formats.records import Row
from shiftalign.formats.scratch import scratch
from shiftalign.formats.shards import input_digest
from shiftalign.formats.unwritable import writable
from shiftalign.formats.write_errors import write_fully, writing_to
from shiftalign.pipeline.checkpoints import (
    INPUT_CHANGED,
    OutputCheckpoint,
    StoredRun,
    add_suffix,
    checkpoint_path,
    hashed_form,
    move_run,
    set_aside,
    stored_form,
    stored_runs,
)
from shiftalign.version import __version__
from shiftalign.weights import SUCCESSORS

log = logger_for(__name__)


class ResumableOutput:
    """Writes an unfinished file, with a checkpoint from which a later run can go on.

    Call `choose_run`, then `begin`, and then `commit` for each shard. Lines reach the disk before
    the checkpoint that counts them. So whenever the process is killed, the checkpoint is true of
    the start of the file.

    Args:
        name: The path of the finished file.
        label: What messages call the output.
        partial: The path of the unfinished file.
        new_checkpoint: The settings and inputs of this run, with no rows finished.
        resume: Whether it is an error if there are unfinished runs and none fits this one.
    """

    def __init__(
        self,
        name: str,
        label: str,
        partial: Path,
        new_checkpoint: OutputCheckpoint,
        *,
        resume: bool,
    ) -> None:
        self._path, self._name, self._must_resume = name, label, resume
        self.partial = partial
        """The path of the unfinished file."""
        self.done = new_checkpoint
        """The latest checkpoint, which says how much is finished."""
        self._checkpoint_path = checkpoint_path(partial)
        self._rows_hash = hashlib.sha256()
        self._file: IO[bytes] | None = None
        self._resources = ExitStack()
        self._stored_runs = stored_runs(partial, new_checkpoint)
        self._refuse_if_none_fits()

    def choose_run(self, rows: Iterator[Row], identity: Sequence[str]) -> Iterator[Row]:
        """Take up an unfinished run of the same input, settings and model, if there is one.

        Any other run in the way is moved to another name, where its own command will find it.

        Returns:
            All of the input's rows, from the first. Use them in place of `rows`.
        """
        self._stored_runs = [run.compared_with_identity(identity) for run in self._stored_runs]
        self._refuse_if_none_fits()
        rows = self._compare_piped_rows(rows)
        self._refuse_if_none_fits()
        with self._writing():
            self._take_up_best_run()
        if not SUCCESSORS.keys().isdisjoint(self.done.models):
            log.warning("the finished lines of %s are from an earlier shipped model", self._name)
        elif self.done.version != __version__:
            log.warning("shiftalign %s began this run, and may have differed", self.done.version)
        self.done = replace(self.done, models=identity)
        return rows

    def _take_up_best_run(self) -> None:
        """Put the fitting run that has come furthest in place, and set any other one aside."""
        fitting_runs = [run for run in self._stored_runs if not run.difference]
        chosen = max(fitting_runs, key=lambda run: run.checkpoint.n_rows, default=None)
        if (in_place := self._run_in_place()) and in_place is not chosen:
            log.warning(
                "this does not go on with the unfinished %s: %s. That is kept as %s, with its "
                ".json file. Repeat its own command to finish it, or delete both",
                self._name,
                in_place.difference or "another has come further",
                set_aside(self.partial).name,
            )
        if chosen:
            move_run(chosen.path, self.partial)
            self.done = chosen.checkpoint
        elif self._must_resume:
            log.info("There is no unfinished %s to go on with, so it is written anew.", self._name)

    def begin(self, rows: Iterator[Row]) -> tuple[int, int, int]:
        """Read past the finished rows, and open the file to write what follows them.

        Returns:
            The number of finished rows, and how many of them failed and were doubtful.
        """
        n_finished = self.done.n_rows
        self._hash_rows(islice(rows, n_finished))
        if self._rows_hash.hexdigest() != self.done.rows:
            raise ShiftalignError(
                f"cannot resume {self._name}: the input now gives other pairs than it did. To "
                f"start again, delete {self.partial}"
            )
        with self._writing():
            if not n_finished:
                self._checkpoint_path.unlink(missing_ok=True)
            mode = "r+b" if n_finished else "wb"
            self._file = self._resources.enter_context(self.partial.open(mode, buffering=0))
            self._file.seek(self.done.n_bytes)
            self._file.truncate()
        if n_finished:
            log.info("Going on with %s after line %s.", self._name, f"{n_finished:,}")
        return n_finished, self.done.n_failed, self.done.n_doubtful

    def write(self, text: str) -> bytes:
        """Write text to the disk without a checkpoint, and return the bytes that were written.

        In a compressed file, each write is a stream of its own, so that the file can be cut there.
        """
        assert self._file
        data = outputs.compressed(self._path, writable(text, "text").encode())
        with self._writing():
            write_fully(self._file, data)
            os.fsync(self._file.fileno())
        return data

    def commit(self, rows: Sequence[Row], text: str, n_failed: int, n_doubtful: int) -> None:
        """Write the rows' text, and then a checkpoint. The two counts are totals for the run."""
        data = self.write(text)
        self._hash_rows(rows)
        self.done = replace(
            self.done,
            rows=self._rows_hash.hexdigest(),
            n_rows=self.done.n_rows + len(rows),
            n_failed=n_failed,
            n_doubtful=n_doubtful,
            n_bytes=self.done.n_bytes + len(data),
            crc=zlib.crc32(data, self.done.crc),
        )
        new_path = add_suffix(self.partial, ".new")
        with self._writing():
            with new_path.open("w", encoding="utf-8") as file:
                json.dump(asdict(self.done), file)
                file.flush()
                os.fsync(file.fileno())
            new_path.replace(self._checkpoint_path)

    def finish(self, final_path: Path) -> None:
        """Give the file its final name, and delete the checkpoint."""
        if not self.done.n_rows:
            self.write("")  # A file of no bytes is not valid gzip.
        self.close()
        with self._writing():
            outputs.replace_file(self.partial, final_path)
            self._checkpoint_path.unlink(missing_ok=True)

    def close(self) -> None:
        """Close the file, and delete any checkpoint that was only half written."""
        with suppress(OSError):
            self._resources.close()
            add_suffix(self.partial, ".new").unlink(missing_ok=True)

    def _writing(self) -> AbstractContextManager[None]:
        """Return a context in which a failed write is an error that names this output."""
        advice = "Once that is mended, the same command goes on" if self.done.n_rows else ""
        return writing_to(self._name, advice)

    def _hash_rows(self, rows: Iterable[Row]) -> None:
        """Add rows to the running hash of those that are finished."""
        for row in rows:
            self._rows_hash.update(hashed_form(row))

    def _compare_piped_rows(self, rows: Iterator[Row]) -> Iterator[Row]:
        """Compare the input with each stored run that has no file's hash to go by.

        Such a run read a pipe, or this one does. The rows that are read for the comparison are
        stored, so that the result has all the rows, and the run can start again if they differ.
        """
        unverified_runs = [
            run
            for run in self._stored_runs
            if not run.difference and None in (*run.checkpoint.inputs, *self.done.inputs)
        ]
        if not unverified_runs:
            return rows
        lengths = {run.checkpoint.n_rows for run in unverified_runs}
        first_rows = self._resources.enter_context(scratch())
        rows_hash, digests = hashlib.sha256(), set()
        for n_rows, row in enumerate(islice(rows, max(lengths)), 1):
            first_rows.add(row)
            rows_hash.update(hashed_form(row))
            if n_rows in lengths:
                digests.add(rows_hash.hexdigest())
        for index, run in enumerate(self._stored_runs):
            if run in unverified_runs and run.checkpoint.rows not in digests:
                self._stored_runs[index] = run._replace(difference=INPUT_CHANGED)
        return chain(first_rows, rows)

    def _run_in_place(self) -> StoredRun | None:
        """Return the stored run whose file has the path that this run writes, if there is one."""
        return next((run for run in self._stored_runs if run.path == self.partial), None)

    def _refuse_if_none_fits(self) -> None:
        """Raise an error if the caller insists on resuming, and the unfinished run does not fit."""
        in_place = self._run_in_place()
        if self._must_resume and in_place and all(run.difference for run in self._stored_runs):
            raise ShiftalignError(
                f"cannot resume {self._name}: {in_place.difference}. To start again, leave out "
                "`resume`"
            )


@contextmanager
def resumable(
    name: str,
    inputs: Sequence[str],
    also_read: Sequence[str],
    settings: Mapping[str, Any],
    *,
    resume: bool,
    label: str | None = None,
) -> Iterator[ResumableOutput]:
    """Open NAME.partial for writing, and rename it to NAME if the block ends without an error.

    Args:
        name: The path of the finished file.
        inputs: The files that hold the rows. The checkpoint stores their hashes.
        also_read: Other files that the run reads, which the output must not overwrite.
        settings: The arguments that a resumed run must share. They include "format".
        resume: Whether an unfinished file of other input or settings is an error. If not, it is
            kept under another name. One of the same input and settings is always taken up.
        label: What messages call the output, if the user knows it by another name.
    """
    outputs.check_name(name, settings["format"])
    label = label or name
    with ExitStack() as stack:
        with writing_to(label):
            final_path, partial = stack.enter_context(
                outputs.claim_output(name, [*inputs, *also_read])
            )
            checkpoint = OutputCheckpoint(stored_form(settings), list(map(input_digest, inputs)))
            output = ResumableOutput(name, label, partial, checkpoint, resume=resume)
        stack.callback(output.close)
        try:
            yield output
        except KeyboardInterrupt:
            if output.done.n_rows:
                n_finished = f"{output.done.n_rows:,}"
                log.info("Stopped after line %s. Repeat the command to go on.", n_finished)
            raise
        output.finish(final_path)


class StreamOutput:
    """Offers the methods of `ResumableOutput` for a stream, which cannot be resumed."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def choose_run(self, rows: Iterator[Row], identity: Sequence[str]) -> Iterator[Row]:
        """Return the same rows, since a stream has no unfinished run to compare them with."""
        return rows

    def begin(self, rows: Iterator[Row]) -> tuple[int, int, int]:
        """Return zero for the finished, failed and doubtful rows, since no run came before."""
        return 0, 0, 0

    def write(self, text: str) -> None:
        """Write text, and flush it."""
        self._file.write(text)
        self._file.flush()

    def commit(self, rows: Sequence[Row], text: str, n_failed: int, n_doubtful: int) -> None:
        """Write the rows' text. A stream has no checkpoint, so the rest is not used."""
        self.write(text)


@contextmanager
def streamed(name: str, inputs: Sequence[str], format_name: str) -> Iterator[StreamOutput]:
    """Open standard output, a pipe or a device for writing. It must not be one of `inputs`."""
    with outputs.open_output(name, inputs, format_name) as file:
        yield StreamOutput(file)
