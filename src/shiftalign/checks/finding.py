"""Define the finding, which is what every check reports."""

from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]
"""An error is very likely a fault. A warning is worth a look, and is often a free translation."""

Spans = tuple[tuple[int, int], ...]


class Finding(NamedTuple):
    """A finding is one fault that a check found in a translation. `str()` gives its message."""

    check: str
    """The name of the check, such as 'omission'."""
    severity: Severity
    """Either 'error', which fails a build, or 'warning'."""
    message: str
    """The fault as a sentence, such as 'The target lacks “permanently”.'"""
    source_spans: Spans = ()
    """Where the words at fault start and end in the source, in code points."""
    target_spans: Spans = ()
    """Where the words at fault start and end in the target, in code points."""

    def __str__(self) -> str:
        return self.message


_MAX_QUOTED_CHARACTERS = 300


def quoted(text: str) -> str:
    """Return a user's words in quotation marks for a message, shortened if they are very long."""
    if len(text) > _MAX_QUOTED_CHARACTERS:
        text = text[:_MAX_QUOTED_CHARACTERS] + "…"
    return f"“{text}”"
