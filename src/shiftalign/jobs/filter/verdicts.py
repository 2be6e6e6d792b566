"""What the filter says of one pair."""

from typing import NamedTuple


class Reason(NamedTuple):
    """Why a pair is rejected. `str()` gives it in words."""

    check: str
    """Such as 'numbers'."""
    message: str
    """Such as 'numbers differ: the source has 15, and the target 50'."""
    source_spans: tuple[tuple[int, int], ...] = ()
    """Where the words at fault start and end in the source, in code points."""
    target_spans: tuple[tuple[int, int], ...] = ()

    def __str__(self) -> str:
        return self.message


class Verdict(NamedTuple):
    """A pair is kept if there is no reason against it."""

    reasons: tuple[Reason, ...]
    score: float
    """From 0 to 1: how much of it is linked, much as `Alignment.score`."""

    @property
    def keep(self) -> bool:
        return not self.reasons

    def __str__(self) -> str:
        return "; ".join(map(str, self.reasons)) or "kept"
