"""Write a localisation file back, and report what became of each of its messages."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from io import TextIOWrapper

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.localisation.checking import rewrite_unit
from shiftalign.formats.localisation.units import Outcome, Unit
from shiftalign.reporting import counted

log = logger_for(__name__)


@dataclass
class RewriteSummary:
    """The counts of what became of the messages of an XLIFF, TMX or PO file."""

    n_changed: int = 0
    """The number of targets that were written."""
    n_marked: int = 0
    """How many of those were marked for review."""
    n_unchanged: int = 0
    """The number of messages that needed no change."""
    n_skipped: int = 0
    """The number of messages that were left alone with a warning."""
    n_locked: int = 0
    """The number of segments that were left alone as locked, or as not to be translated."""
    n_unapproved: int = 0
    """How many of the written targets had been approved, and no longer are."""

    def describe(self, action: str) -> str:
        """Return the counts as a sentence. `action` is what was done, such as 'translated'.

        This is not public API.
        """
        locked = f"; {self.n_locked} locked" if self.n_locked else ""
        unapproved = f", {self.n_unapproved} no longer approved" if self.n_unapproved else ""
        return (
            f"{counted(self.n_changed, 'target')} {action}, {self.n_marked} of them marked for "
            f"review{unapproved}; {self.n_unchanged} needed no change; "
            f"{self.n_skipped} reported and left alone{locked}."
        )


def write_units(
    output: TextIOWrapper,
    results: Iterable[tuple[Unit, Sequence[Outcome]]],
    file_name: str,
    on_unit: Callable[[int], object],
    *,
    strict: bool,
) -> RewriteSummary:
    """Check and write each unit of a localisation file, log its problems, and count the outcomes.

    Args:
        output: The file to write to.
        results: Each unit, with the outcome of each of its messages.
        file_name: What the warnings call the input file.
        on_unit: Called with the number of units that have been written so far.
        strict: Whether to raise at a message that failed, in place of passing it through.
    """
    summary = RewriteSummary()
    recode_file = None
    held_back = bytearray()
    for n_units, (unit, unchecked_outcomes) in enumerate(results, 1):
        data, outcomes = rewrite_unit(unit, unchecked_outcomes)
        for message, change, error, doubts in outcomes:
            location = f"{file_name}, line {message.line}"
            if error and strict:
                raise ShiftalignError(f"{location}: {error}")
            if error:
                log.warning("%s: passed through: %s", location, error)
            elif doubts:
                log.warning("%s: %s", location, "; ".join(doubts))
            if change:
                summary.n_changed += 1
                summary.n_marked += change.needs_review
                summary.n_unapproved += message.is_approved
            elif error or doubts:
                summary.n_skipped += 1
            else:
                summary.n_unchanged += 1
        summary.n_locked += len(unit.locked_indices)
        recode_file = recode_file or unit.recode_file
        if recode_file:
            held_back += data
        else:
            output.buffer.write(data)
        on_unit(n_units)
    if recode_file:
        output.buffer.write(recode_file(bytes(held_back)))
    return summary
