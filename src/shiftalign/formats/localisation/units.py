"""What the readers of localisation files give, and what they take back."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from shiftalign.segments.grammars import GUESSED, Grammar
from shiftalign.segments.segment import Segment

# The limits of a batch are judgements: large enough to keep a model busy, and small in memory.
_BATCH_UNITS = 512
_BATCH_CHARACTERS = 200_000


class Message(NamedTuple):
    """A source segment and its translation, which is empty if the file has none yet."""

    source: Segment
    target: Segment
    line: int
    """The line of the file on which its unit starts."""
    langs: tuple[str | None, str | None] = (None, None)
    """The source and target languages, where the file names them."""
    is_untranslated: bool = False
    """True if it has no target, or only a copy of its source that is marked as waiting."""
    optional_codes: Collection[str] = ()
    """The markup of the source's codes and placeholders that this target may lack."""
    error: str | None = None
    """Why the message cannot be rewritten. Its segments are then empty."""
    is_plain_text: bool = False
    """True if its tags and placeholders are written as text, as in PO and in Phrase's XLIFF."""
    grammar: Grammar = GUESSED
    """The grammar of its placeholders, which is `GUESSED` unless the file names one."""
    max_width: int | None = None
    """The most characters that its target may have, if the file sets such a limit."""
    lacks_outer_codes: bool = False
    """True if codes around its segment are missing. Any change adds them, even to the same text."""
    plural_number: int | None = None
    """The number that a plural form is shown for, if it has so few that it may spell them out."""
    is_approved: bool = False
    """True if its target has passed a review. Any change withdraws that approval."""

    @classmethod
    def from_error(cls, line: int, error: str) -> "Message":
        """Return an empty message that only reports why part of a file is passed through."""
        return cls(Segment(), Segment(), line, error=error)


class Change(NamedTuple):
    """A new target for a message, and how the file is to mark it."""

    target: Segment
    is_doubtful: bool
    """True if the target holds a guess or has failed a check."""
    is_machine_made: bool = False
    """True if a model translated the text, and did not merely place its codes."""
    is_by_reviewer: bool = False
    """True if a person wrote the target while reviewing the file."""

    @property
    def is_confirmed(self) -> bool:
        """Return True if the file is to mark the target as translated, and as needing no review."""
        return self.is_by_reviewer and not self.needs_review

    @property
    def needs_review(self) -> bool:
        """Return True if the file is to mark the target for review by a person."""
        return self.is_doubtful or self.is_machine_made


class Outcome(NamedTuple):
    """What a job did with one message."""

    message: Message
    change: Change | None = None
    error: str | None = None
    """Why the job failed on the message."""
    doubts: Sequence[str] = ()
    """Why the change needs review or, with no change, why a faulty target was left alone."""


class WrittenTarget(NamedTuple):
    """A message's target, as it is read back from a unit that has been rewritten."""

    target: Segment
    faults: Sequence[str] = ()
    """The rules of the file's format that the target breaks, such as a limit on its length."""
    error: str | None = None
    """Why the file would be invalid with this target."""


class Unit(NamedTuple):
    """A stretch of a file with its messages. Without changes, a file's units add up to the file."""

    messages: Sequence[Message]
    to_bytes: Callable[[Sequence[Change | None]], bytes]
    """Takes a change or None for each message, and returns the stretch as it is to be written."""
    read_back: Callable[[Sequence[Change | None]], Sequence[WrittenTarget]]
    """Takes the same, parses the stretch as it would be written, and returns each target."""
    locked_indices: Collection[int] = ()
    """Which of its segments are locked or not to be translated, and so are not messages."""
    recode_file: Callable[[bytes], bytes] | None = None
    """Set on the first unit of a file whose charset can be chosen only once all of it is known. The
    units are then written in UTF-8, and this turns their joined bytes into the file."""

    @classmethod
    def from_bytes(cls, content: bytes, *messages: Message) -> "Unit":
        """Return a unit that is always written back unchanged."""
        targets = [WrittenTarget(message.target) for message in messages]
        return cls(messages, lambda changes: content, lambda changes: targets)


def batch_units(units: Iterable[Unit]) -> Iterator[list[Unit]]:
    """Group consecutive units into batches of a bounded number of units and of characters."""
    batch: list[Unit] = []
    n_characters = 0
    for unit in units:
        batch.append(unit)
        n_characters += sum(len(message.source) + len(message.target) for message in unit.messages)
        if len(batch) == _BATCH_UNITS or n_characters > _BATCH_CHARACTERS:
            yield batch
            batch, n_characters = [], 0
    if batch:
        yield batch
