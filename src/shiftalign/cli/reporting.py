"""Notices, warnings and progress, all on standard error."""

import logging
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

log = logging.getLogger(__name__)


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
