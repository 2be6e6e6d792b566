"""The API's requests and answers, from which its OpenAPI description is made."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from shiftalign.formats.annotations.spans import MAX_SPANS

MAX_BODY_BYTES = 2_000_000
MAX_BATCH_PAIRS = 256
MAX_FILE_BYTES = 100_000_000
"""For the page's own routes that take files."""
MAX_FILE_PAIRS, MAX_FILE_CHARACTERS = 100_000, 40_000_000

_MAX_KEYS = 16

# Each list stops at its first wrong item. A million errors would take gigabytes.
Strings = Annotated[list[str], Field(fail_fast=True)]
SentenceIn = Annotated[
    str | Strings,
    Field(description="A string is split on spaces; a list's words are kept whole."),
]
Span = tuple[int, int]


class _Request(BaseModel):
    """A key that is not known, or a value of another type, is refused."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _few_keys(cls, value: Any) -> Any:
        if isinstance(value, dict) and len(value) > _MAX_KEYS:
            raise ValueError(f"an object has {len(value):,} keys, most of which are not known")
        return value


class PairIn(_Request):
    """A sentence and its translation."""

    source: SentenceIn
    target: SentenceIn


class _AlignOptions(_Request):
    """How the text of a request is to be read."""

    raw: bool = Field(False, description="The text is not tokenised: find its words and offsets.")
    offsets: Literal["code-points", "utf-16"] = Field(
        "code-points", description="What offsets count. JavaScript and Java index by UTF-16 units."
    )


class AlignIn(_AlignOptions, PairIn):
    """One pair to align."""


class BatchIn(_AlignOptions):
    """Several pairs to align."""

    pairs: list[PairIn] = Field(max_length=MAX_BATCH_PAIRS, fail_fast=True)


class LabelsIn(PairIn):
    """A labelled sentence and its translation, both tokenised."""

    labels: Strings = Field(description="A BIO label for each source word.")


class MarkupIn(_Request):
    """A tagged segment and its plain translation."""

    source: str = Field(description="With inline tags.")
    target: str = Field(description="With none.")


class SpanIn(_Request):
    """A run of the source's characters."""

    start: int = Field(description="In code points, from 0.")
    end: int = Field(description="Not part of the span.")
    label: str | None = None
    text: str | None = Field(None, description="If given, it is checked against the offsets.")


class SpansIn(_Request):
    """A raw text with spans, and its translation."""

    source: str
    spans: list[SpanIn] = Field(max_length=MAX_SPANS, fail_fast=True)
    target: str


class CheckIn(_Request):
    """The page's: a pair for `filter` to judge."""

    source: str
    target: str
    langs: list[Annotated[str, Field(max_length=40)] | None] = Field(
        min_length=2, max_length=2, fail_fast=True
    )


class _BeadIn(_Request):
    """The source's sentences and the target's."""

    sides: list[Strings] = Field(min_length=2, max_length=2, fail_fast=True)
    confidence: float


class MemoryIn(_Request):
    """The page's: paired sentences, to be written as TMX."""

    langs: str
    beads: list[_BeadIn] = Field(fail_fast=True)


class _Doubts(BaseModel):
    """Each is left out of an answer if there is nothing to say."""

    warnings: list[str] = []
    error: str | None = Field(None, description="In a batch: why this pair was not aligned.")


class AlignOut(_Doubts):
    """One pair's words and links."""

    source: list[str]
    target: list[str]
    links: list[tuple[int, int, float]] = Field(description="Source, target, probability; from 0.")
    score: float
    source_coverage: float
    target_coverage: float
    source_unaligned: list[int]
    target_unaligned: list[int]
    source_text: str | None = None
    target_text: str | None = None
    source_offsets: list[Span] | None = None
    target_offsets: list[Span] | None = None


class BatchOut(BaseModel):
    """A result for each pair, in order."""

    results: list[AlignOut]


class PlacementOut(BaseModel):
    """Where one label, span or tag went."""

    label: str | None
    source_span: Span
    target_span: Span | None = Field(description="null if it was not found.")
    confidence: float
    guessed: bool


class ProjectionOut(_Doubts):
    """The translation, with what was carried over to it."""

    text: str
    labels: list[str] | None = None
    placements: list[PlacementOut]


class Problem(BaseModel):
    """Why a request was refused."""

    detail: str


PROBLEMS: dict[int | str, dict[str, Any]] = {
    413: {"model": Problem, "description": f"The body is over {MAX_BODY_BYTES:,} bytes."},
    422: {"model": Problem, "description": "The request or its text cannot be used."},
}
