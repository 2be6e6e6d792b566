"""The shapes of the server's requests and answers, from which its OpenAPI description is made.

That description shows these classes' names and docstrings, so the names must stay as they are.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from shiftalign.formats.annotations.spans import MAX_SPANS

# All these limits are judgements, which bound the memory that one request can take.
MAX_BODY_BYTES = 2_000_000
MAX_BATCH_PAIRS = 256
# Below this threshold, nearly any two words may be linked, so a request may hold only so many.
LOW_THRESHOLD = 0.02
MAX_POSSIBLE_LINKS = 1_000_000
_MAX_KEYS = 16
# These apply to the files that the page uploads.
MAX_FILE_BYTES = 100_000_000
MAX_FILE_PAIRS = 100_000
MAX_FILE_CHARACTERS = 40_000_000

# The check of a list stops at its first wrong item, since a million errors would take gigabytes.
Strings = Annotated[list[str], Field(fail_fast=True)]
SentenceIn = Annotated[
    str | Strings,
    Field(description="A string is split on spaces; a list's words are kept whole."),
]
Span = tuple[int, int]


class _StrictRequest(BaseModel):
    """The base of all requests, which refuses an unknown key or a value of another type."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_many_keys(cls, value: Any) -> Any:
        """Raise one error for an object with many keys, before each unknown key gets its own."""
        if isinstance(value, dict) and len(value) > _MAX_KEYS:
            raise ValueError(f"an object has {len(value):,} keys, most of which are not known")
        return value


class PairIn(_StrictRequest):
    """A sentence and its translation."""

    source: SentenceIn
    target: SentenceIn


class _AlignOptions(_StrictRequest):
    """The options that say how a request's text is to be read, and which links it is to get."""

    raw: bool = Field(False, description="The text is not tokenised: find its words and offsets.")
    offsets: Literal["code-points", "utf-16"] = Field(
        "code-points", description="What offsets count. JavaScript and Java index by UTF-16 units."
    )
    gloss: bool | None = Field(
        None,
        description="Link every word to whatever carries its meaning. The default is the server's.",
    )
    threshold: float | None = Field(
        None,
        ge=0,
        le=1,
        description="Keep links above this probability. The default is the server's.",
    )


class AlignIn(_AlignOptions, PairIn):
    """A request to align one pair."""


class BatchIn(_AlignOptions):
    """A request to align several pairs."""

    pairs: list[PairIn] = Field(max_length=MAX_BATCH_PAIRS, fail_fast=True)


class LabelsIn(PairIn):
    """A labelled sentence and its translation, both tokenised."""

    labels: Strings = Field(description="A BIO label, or a plain label, for each source word.")
    scheme: Literal["bio", "plain"] | None = Field(None, description="By default the labels tell.")


class MarkupIn(_StrictRequest):
    """A tagged segment and its plain translation."""

    source: str = Field(description="The segment, with its inline tags.")
    target: str = Field(description="Its translation, without tags.")


class SpanIn(_StrictRequest):
    """A run of the source's characters."""

    start: int = Field(description="The offset of its first character, in code points from 0.")
    end: int = Field(description="The offset just after its last character.")
    label: str | None = None
    text: str | None = Field(None, description="If given, it is checked against the offsets.")


class SpansIn(_StrictRequest):
    """A raw text with spans, and its translation."""

    source: str
    spans: list[SpanIn] = Field(max_length=MAX_SPANS, fail_fast=True)
    target: str


class _WarningsAndError(BaseModel):
    """The warnings and the error that an answer may have. Empty ones are left out."""

    warnings: list[str] = []
    error: str | None = Field(None, description="In a batch: why this pair was not aligned.")


class GroupOut(BaseModel):
    """Source words and target words that belong together, for highlighting."""

    source: list[int] = Field(description="The indices of the source words, from 0.")
    target: list[int] = Field(description="The indices of the target words, from 0.")
    source_spans: list[Span] | None = Field(None, description="For raw text: each run of words.")
    target_spans: list[Span] | None = Field(None, description="For raw text: each run of words.")


class AlignOut(_WarningsAndError):
    """The words and links of one aligned pair."""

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
    groups: list[GroupOut]


class BatchOut(BaseModel):
    """A result for each pair, in order."""

    results: list[AlignOut]


class PlacementOut(BaseModel):
    """The place in the translation of one label, span or tag."""

    label: str | None
    source_span: Span | None = Field(description="null for a plain label that is a guess.")
    target_span: Span | None = Field(description="null if it was not found.")
    confidence: float
    guessed: bool


class ProjectionOut(_WarningsAndError):
    """The translation, with what was carried over to it."""

    text: str
    labels: list[str] | None = None
    placements: list[PlacementOut]


class Problem(BaseModel):
    """The reason why a request was refused."""

    detail: str


ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    413: {"model": Problem, "description": f"The body is over {MAX_BODY_BYTES:,} bytes."},
    422: {"model": Problem, "description": "The request or its text cannot be used."},
}
