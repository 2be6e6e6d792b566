"""Write a localisation file back, and say what became of its messages."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from io import TextIOWrapper

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.localisation.units import Outcome
from shiftalign.reporting import counted

log = logger_for(__name__)


@dataclass
class Summary:
    """Counts of messages."""

    n_changed: int = 0
    n_marked: int = 0
    n_unchanged: int = 0
    n_passed: int = 0

    def text(self, done: str) -> str:
        return (
            f"{counted(self.n_changed, 'target')} {done}, {self.n_marked} of them marked for "
            f"review; {self.n_unchanged} needed no change; {self.n_passed} named and left alone."
        )


def rewrite(
    output: TextIOWrapper,
    results: Iterable[tuple[bytes, Sequence[Outcome]]],
    name: str,
    show: Callable[[int], None],
    *,
    strict: bool,
) -> Summary:
    summary = Summary()
    for number, (data, outcomes) in enumerate(results, 1):
        for message, change, error, doubts in outcomes:
            place = f"{name}, line {message.line}"
            if error and strict:
                raise ShiftalignError(f"{place}: {error}")
            if error or doubts:
                log.warning(
                    "%s: %s", place, f"passed through: {error}" if error else "; ".join(doubts)
                )
            summary.n_changed += bool(change)
            summary.n_marked += bool(change and change.is_doubtful)
            summary.n_passed += not change and bool(error or doubts)
            summary.n_unchanged += not (change or error or doubts)
        output.buffer.write(data)
        show(number)
    return summary
