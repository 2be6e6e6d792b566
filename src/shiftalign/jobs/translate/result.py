"""The result of translating one sentence."""

from dataclasses import dataclass
from html import escape
from typing import NamedTuple

from shiftalign.links.alignment import Alignment


class Term(NamedTuple):
    """One occurrence of a glossary term. Spans are [start, end) in code points."""

    source: str
    target: str
    source_span: tuple[int, int] | None
    """None for a term that was given for this sentence, and is not in it."""
    target_span: tuple[int, int] | None
    """None if it was missed."""

    @property
    def applied(self) -> bool:
        return self.target_span is not None


@dataclass(frozen=True)
class Translation:
    """`str()` gives the text."""

    text: str = ""
    terms: tuple[Term, ...] = ()
    alignment: Alignment | None = None
    """The links between the source and `text`, unless links were turned off."""
    error: str | None = None
    """Why the sentence was not translated."""
    warnings: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        picture = self.alignment and self.alignment._repr_html_()
        return f'<p dir="auto">{escape(self.error or self.text)}</p>{picture or ""}'
