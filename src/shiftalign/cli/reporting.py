"""Notices, warnings and progress, all on standard error."""

import logging
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import click

from shiftalign.errors import ShiftalignError

log = logging.getLogger(__name__)

_MAX_DOUBTS_SHOWN = 20


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        # Looked up each time, because a progress bar stands in for the stream while it is shown.
        click.echo(prefix + record.getMessage(), file=sys.stderr)


@contextmanager
def log_to_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("shiftalign"), _Handler()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def say_written(folder: str, detail: str = "") -> None:
    log.info("Wrote %s%s. Use it as: align --model %s", folder, detail, shlex.quote(folder))


class LineReport:
    """Names every line that failed, and the first few whose results are in doubt."""

    def __init__(self, name: str, done: str, *, strict: bool, unit: str = "line") -> None:
        """`done` is what happens to a line, such as 'aligned'."""
        self._name, self._done, self._strict, self._unit = name, done, strict, unit
        self.n_lines = self.n_failed = self.n_doubtful = 0

    def go_on(self, n_lines: int, n_failed: int, n_doubtful: int) -> None:
        """From an earlier run's counts."""
        if self._strict and n_failed:
            raise ShiftalignError(f"{self._name}: the earlier run left lines not {self._done}")
        self.n_lines, self.n_failed, self.n_doubtful = n_lines, n_failed, n_doubtful

    def check(self, number: int, error: str | None, warnings: Sequence[str]) -> None:
        self.n_lines += 1
        if error:
            if self._strict:
                raise ShiftalignError(f"{self._name}, {self._unit} {number}: {error}")
            self.n_failed += 1
            self.name_each(number, [f"not {self._done}: {error}"])
        if warnings:
            self.n_doubtful += 1
            if self.n_doubtful <= _MAX_DOUBTS_SHOWN:
                self.name_each(number, ["; ".join(warnings)])

    def name_each(self, number: int, problems: Iterable[str]) -> None:
        for problem in problems:
            log.warning("%s, %s %d: %s", self._name, self._unit, number, problem)

    def close(self) -> None:
        if self.n_doubtful > _MAX_DOUBTS_SHOWN:
            log.warning(
                "%d of %d lines have such warnings; JSONL output gives them all",
                self.n_doubtful,
                self.n_lines,
            )
        if self.n_failed > 1:
            log.warning("%d of %d lines were not %s", self.n_failed, self.n_lines, self._done)


def is_watched(output: str) -> bool:
    """Whether to show a progress bar. It would break up results that go to the same terminal."""
    return sys.stderr.isatty() and not (output == "-" and sys.stdout.isatty())


@contextmanager
def progress_bar(label: str, *, shown: bool) -> Iterator[Callable[[int, int | None], None]]:
    """Gives a function to call with the amount done and, if it is known, the total."""
    if not shown:
        yield lambda done, total: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn(label),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=2,
        speed_estimate_period=120,
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
