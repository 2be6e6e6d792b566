"""Define the results of projecting one text or a whole file, and their JSON form."""

from dataclasses import dataclass, field
from html import escape
from typing import NamedTuple

from shiftalign.formats.json_lines import Record, error_and_warning_fields
from shiftalign.reporting import counted

CONFIDENCE_DECIMALS = 4
"""How many decimals of a confidence are written to JSON. It is a judgement."""


class Placement(NamedTuple):
    """A placement says where one annotation of the source went in the translation.

    Its spans are [start, end). They count words for labels. Otherwise they count the code points of
    the text without its tags.
    """

    label: str | None
    """The annotation's label, its opening tag, or the placeholder."""
    source_span: tuple[int, int] | None
    """Where the annotation is in the source. It is None only for a plain label that is a guess."""
    target_span: tuple[int, int] | None
    """Where the annotation is in the translation, or None if it was not found."""
    confidence: float
    """How sure the place is, from 0 to 1."""
    guessed: bool = False
    """Whether a tag had no clear place, its line failed its check, or no link gave a plain label.

    A tag is never left out.
    """


@dataclass(frozen=True)
class Projection:
    """A projection is a translation with the annotations that were carried over to it."""

    text: str
    """The translation, which `str()` also gives. From `Projector.markup` it has its tags."""
    placements: tuple[Placement, ...] = ()
    """Where each annotation went, in the source's order. Plain labels have one per target word."""
    labels: tuple[str, ...] | None = None
    """The label of each target word, if this comes from `Projector.labels`."""
    error: str | None = None
    """Why the pair was not aligned."""
    warnings: tuple[str, ...] = ()
    """Reasons to doubt the result."""

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        """Return the text and a table of its placements as HTML, for notebooks."""
        rows = "".join(
            f"<tr><td>{escape(str(label or ''))}<td>{source_span or ''}"
            f"<td>{target_span or 'not found'}{' (guessed)' if guessed else ''}"
            f"<td>{confidence:.2f}"
            for label, source_span, target_span, confidence, guessed in self.placements
        )
        head = "<tr><th>Label<th>Source<th>Target<th>Confidence"
        return f'<p dir="auto">{escape(self.error or self.text)}</p><table>{head}{rows}</table>'


@dataclass
class ProjectionSummary:
    """A summary counts what became of a file's annotations. `str()` gives it as a sentence."""

    file_type: str
    """The type that the source was read as, such as 'squad'."""
    n_placed: int = 0
    """The number of annotations that were found in the translation."""
    n_guessed: int = 0
    """The number of tags that had no clear place, and of plain labels that no link gave."""
    n_not_found: int = 0
    """The number of labels or spans that were not found."""
    n_failed: int = 0
    """The number of lines or records that could not be read, and so got no annotations."""
    n_left_out: int = 0
    """The number of SQuAD questions that were left out, because they got no answer."""

    def __str__(self) -> str:
        if self.file_type == "xml":
            return f"{self.n_placed} placed, {self.n_guessed} guessed."
        failed = f", {counted(self.n_failed, 'record')} not projected" if self.n_failed else ""
        if self.n_guessed:
            return f"{self.n_placed} placed, {self.n_guessed} guessed{failed}."
        left_out = f", {counted(self.n_left_out, 'question')} left out" if self.n_left_out else ""
        return f"{self.n_placed} placed, {self.n_not_found} not found{failed}{left_out}."


class Remark(NamedTuple):
    """A remark names a place of a document that needs a look. `str()` gives it as one line."""

    place: str
    """Where it is in the source, such as 'line 12' or 'paragraph 7'."""
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


@dataclass
class DocumentSummary:
    """A summary says what became of a formatted document. `str()` gives it as a sentence."""

    n_translated: int = 0
    """The number of paragraphs, headings, cells and other blocks that got a translation."""
    untranslated: list[Remark] = field(default_factory=list)
    """A `place` and a `message` for each stretch of the source that stays in its own language."""
    doubts: list[Remark] = field(default_factory=list)
    """A `place` and a `message` for each doubtful pairing or code, and each added paragraph."""
    language: str | None = None
    """The language that was set in the file, if any was."""

    def __str__(self) -> str:
        language = f" into {self.language}" if self.language else ""
        return (
            f"{counted(self.n_translated, 'block')} translated{language}, "
            f"{counted(len(self.untranslated), 'passage')} left untranslated, "
            f"{counted(len(self.doubts), 'doubt')}."
        )


def projection_record(projection: Projection) -> Record:
    """Return a projection as a JSON record, as `project --format jsonl` and the server give it."""
    record: Record = {"text": projection.text}
    if projection.labels is not None:
        record["labels"] = projection.labels
    record["placements"] = [
        placement._asdict() | {"confidence": round(placement.confidence, CONFIDENCE_DECIMALS)}
        for placement in projection.placements
    ]
    return record | error_and_warning_fields(projection.error, projection.warnings)
