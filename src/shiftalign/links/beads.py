"""The result of pairing two documents' sentences."""

from typing import NamedTuple


class Bead(NamedTuple):
    """Sentences that translate each other. One side is empty for a sentence with no partner."""

    source: tuple[int, ...]
    """Their numbers in the document, from 0."""
    target: tuple[int, ...]
    source_text: str
    target_text: str
    confidence: float
    """From 0 to 1: the chance that exactly these sentences belong together, or have no partner."""

    def __str__(self) -> str:
        return f"{list(self.source)}:{list(self.target)}"
