"""Define what the filter says of one pair, and the form in which it is stored."""

import json
from typing import NamedTuple, TypedDict

from shiftalign.links.result_columns import as_lists

_NO_REASONS = "[[], "  # The line of a kept pair starts so.


class Reason(NamedTuple):
    """A reason says why a pair is rejected. `str()` gives its message."""

    check: str
    """The name of the check that failed, such as 'numbers'."""
    message: str
    """The fault in words, such as 'numbers differ: the target lacks “15”'."""
    source_spans: tuple[tuple[int, int], ...] = ()
    """Where the words at fault start and end in the source, in code points."""
    target_spans: tuple[tuple[int, int], ...] = ()
    """Where the words at fault start and end in the target, in code points."""

    def __str__(self) -> str:
        return self.message


class ReasonRecord(TypedDict):
    """A `Reason` as plain values."""

    check: str
    message: str
    source_spans: list[list[int]]
    target_spans: list[list[int]]


class VerdictRecord(TypedDict):
    """A `Verdict` as plain values."""

    keep: bool
    score: float
    reasons: list[ReasonRecord]


class Verdict(NamedTuple):
    """A verdict is true if its pair is to be kept. `str()` gives its reasons, or 'kept'."""

    reasons: tuple[Reason, ...]
    """The reasons to reject the pair. A pair that is kept has none."""
    score: float
    """How much of the pair is linked, from 0 to 1. It is close to `Alignment.score`."""

    @property
    def keep(self) -> bool:
        """Return True if there is no reason to reject the pair."""
        return not self.reasons

    def to_dict(self) -> VerdictRecord:
        """Return `keep`, `score` and `reasons` as plain values. Each reason is a dictionary."""
        reasons: list[ReasonRecord] = [
            {
                "check": reason.check,
                "message": reason.message,
                "source_spans": as_lists(reason.source_spans),
                "target_spans": as_lists(reason.target_spans),
            }
            for reason in self.reasons
        ]
        return {"keep": self.keep, "score": self.score, "reasons": reasons}

    def __bool__(self) -> bool:
        return self.keep

    def __str__(self) -> str:
        return "; ".join(map(str, self.reasons)) or "kept"


def format_verdict(verdict: Verdict) -> str:
    """Return a verdict as a line of JSON. Unfinished runs store these, so the form is fixed."""
    if not verdict.reasons:  # This gives the same line in a fifth of the time.
        return f"{_NO_REASONS}{verdict.score!r}]\n"
    return json.dumps(verdict) + "\n"


def parse_verdict(line: str) -> Verdict:
    """Return the verdict that `format_verdict` wrote as this line."""
    if line.startswith(_NO_REASONS):
        return Verdict((), float(line.removeprefix(_NO_REASONS).rstrip("]\n")))
    stored_reasons, score = json.loads(line)
    reasons = tuple(
        Reason(check, message, tuple(map(tuple, source_spans)), tuple(map(tuple, target_spans)))
        for check, message, source_spans, target_spans in stored_reasons
    )
    return Verdict(reasons, score)
