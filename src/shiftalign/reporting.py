"""Tell the user of lines that failed, and of progress."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from shiftalign.errors import ShiftalignError, logger_for

log = logger_for(__name__)

_MAX_DOUBTS_SHOWN = 20


def counted(n: int, noun: str) -> str:
    """Such as '1 line' or '2 lines'."""
    return f"{n} {noun}" if n == 1 else f"{n} {noun}s"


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

    def check(self, number: int | None, error: str | None, warnings: Sequence[str]) -> None:
        """`number` is the line's own in its file, if that is not simply its place."""
        self.n_lines += 1
        number = number or self.n_lines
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
        """If every line failed, that is an error. So call this before the output takes its name."""
        if self.n_failed == self.n_lines > 0:
            raise ShiftalignError(f"no {self._unit} of {self._name} could be {self._done}")
        if self.n_doubtful > _MAX_DOUBTS_SHOWN:
            log.warning(
                "%d of %d lines have such warnings; JSONL output gives them all",
                self.n_doubtful,
                self.n_lines,
            )
        if self.n_failed > 1:
            log.warning("%d of %d lines were not %s", self.n_failed, self.n_lines, self._done)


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
