"""The shapes of the requests that only the page makes. A key that is not known is ignored."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from shiftalign.formats.editing.edits import PairEdit
from shiftalign.jobs.check.contexts import PairContext, TextPair
from shiftalign.text.mended import MendedPair, MendedSentence, Origin
from shiftalign.web.schemas import MAX_BATCH_PAIRS, MAX_FILE_PAIRS, Strings

MAX_REVIEWED_PAIRS = 32  # A judgement, which keeps the server free for the pair that is in view.

_Tag = Annotated[str, Field(max_length=80)]
_Tags = tuple[_Tag | None, _Tag | None]


class TextsIn(BaseModel):
    """A pair as the page shows it, with the context that came with it from its file."""

    source: str
    target: str
    context: Any = None

    def text_pair(self) -> TextPair:
        """Return the pair for the library, or raise an error if its context is damaged."""
        return TextPair((self.source, self.target), PairContext.parse(self.context))


class WordsIn(BaseModel):
    """A request for the words of some pairs."""

    raw: bool
    pairs: list[TextsIn] = Field(max_length=MAX_FILE_PAIRS, fail_fast=True)


class _WordListsIn(BaseModel):
    """The words of a sentence and of its translation."""

    source: Strings
    target: Strings


class LinksIn(BaseModel):
    """A request for the links of some pairs."""

    pairs: list[_WordListsIn] = Field(max_length=MAX_BATCH_PAIRS, fail_fast=True)
    gloss: bool | None = None


class _CheckOptions(BaseModel):
    """A file's languages, and the digest of the glossary that was uploaded for it."""

    langs: _Tags = (None, None)
    glossary: str | None = None

    @property
    def known_langs(self) -> tuple[str | None, str | None]:
        """Return the two languages, with None for one that is empty."""
        return self.langs[0] or None, self.langs[1] or None


class ReviewIn(_CheckOptions):
    """A request for the findings of some pairs."""

    pairs: list[TextsIn] = Field(max_length=MAX_REVIEWED_PAIRS, fail_fast=True)


class _ReviewedIn(TextsIn):
    """A pair with the links that its review gave, if it has any."""

    usage: Annotated[list[tuple[int, int, int]], Field(fail_fast=True)] | None = None


class CompareIn(_CheckOptions):
    """A request for the findings of consistency among all the pairs of a file."""

    pairs: list[_ReviewedIn] = Field(max_length=MAX_FILE_PAIRS, fail_fast=True)


class LanguagesIn(BaseModel):
    """A request to read two typed languages, and to compare them with a sample of pairs."""

    langs: _Tags
    pairs: list[TextsIn] = Field([], max_length=MAX_FILE_PAIRS, fail_fast=True)


class _DocumentSentenceIn(BaseModel):
    """One sentence of a document, as the user has left it."""

    text: str
    joint: str = Field(" ", pattern=r"^\s*$")
    origins: Strings = []


class SidesIn(BaseModel):
    """A pair of two documents, as the user has left it."""

    sides: tuple[
        Annotated[list[_DocumentSentenceIn], Field(fail_fast=True)],
        Annotated[list[_DocumentSentenceIn], Field(fail_fast=True)],
    ]
    confidence: float | None = Field(None, ge=0, le=1)
    left_out: bool | None = None

    def mended_pair(self) -> MendedPair:
        """Return the pair for the library. One with no confidence is sure."""
        source, target = (
            [
                MendedSentence(part.text, part.joint, list(map(Origin.parse, part.origins)))
                for part in side
            ]
            for side in self.sides
        )
        confidence = 1.0 if self.confidence is None else self.confidence
        return MendedPair(source, target, confidence, bool(self.left_out))


class CorpusPairIn(TextsIn):
    """A pair of a corpus, as the user has left it."""

    left_out: bool | None = None


class WorkIn(BaseModel):
    """All the pairs of a corpus or of two documents, for a download."""

    langs: _Tags
    pairs: list[SidesIn | CorpusPairIn] = Field(max_length=2 * MAX_FILE_PAIRS, fail_fast=True)


class _EditIn(BaseModel):
    """What the user did to the pair with this index."""

    index: int = Field(ge=0)
    source: str | None = None
    target: str | None = None
    left_out: bool | None = None


class EditsIn(BaseModel):
    """All the edits to one file."""

    edits: list[_EditIn] = Field(max_length=MAX_FILE_PAIRS, fail_fast=True)

    def by_index(self) -> dict[int, PairEdit]:
        """Return each edit under the index of its pair."""
        return {
            edit.index: PairEdit(edit.source, edit.target, bool(edit.left_out))
            for edit in self.edits
        }
