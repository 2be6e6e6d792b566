"""The records that readers give and writers take, whatever the type of file."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from enum import Enum
from operator import itemgetter
from types import MappingProxyType
from typing import Any, NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import (
    MAX_COPIED_CHARACTERS,
    ONE_ENCODING,
    OpenText,
    display_name,
    open_text,
    read_document_text,
    why_unreadable,
)
from shiftalign.links.aer import Gold
from shiftalign.links.alignment import Alignment, transpose
from shiftalign.segments.grammars import GUESSED, Grammar
from shiftalign.segments.segment import Segment
from shiftalign.text.words import Pair, Sentence

_source_and_target = itemgetter(0, 1)


@dataclass(frozen=True)
class InputFile:
    """A file to read, and what the user has said about it.

    Args:
        path: The file's path, or '-' for standard input.
        encoding: The encoding of its text, unless the file names its own.
        raw: Whether untokenised text is wanted, where the file has both kinds.
        langs: Which two languages to take, where the file names its languages.
        columns: Which two columns to take from a table, as the user wrote them.
        may_read_ahead: False if each line must be answered before the next is read.
        is_copied: Whether its records are to be written back, even those too long to align.
        reads_fuzzy: Whether a fuzzy PO entry is a pair like any other.
        keeps_records: Whether each row of JSONL or Parquet is to have its `record`.
        reads_aligned_words: Whether a file from `align` gives the words that its links count.
        opened: The open file, if its first line has already been read to tell its type.
        encoding_form: The value of `encoding` that errors suggest, with NAME for this file's.
    """

    path: str
    encoding: str = "utf-8"
    raw: bool = False
    langs: tuple[str, str] | None = None
    columns: str | None = None
    may_read_ahead: bool = True
    is_copied: bool = False
    opened: OpenText | None = None
    encoding_form: str = ONE_ENCODING
    reads_fuzzy: bool = False
    keeps_records: bool = False
    reads_aligned_words: bool = False

    def longest(self, usual_limit: int) -> int:
        """Return the most characters that a line may have, which is more if it is to be copied."""
        return MAX_COPIED_CHARACTERS if self.is_copied else usual_limit

    @property
    def name(self) -> str:
        """Return the file's name for messages."""
        return display_name(self.path)

    def open(self) -> AbstractContextManager[OpenText]:
        """Open the file as text, or return it if it is already open."""
        if self.opened:
            return nullcontext(self.opened)
        return open_text(self.path, self.encoding, self.encoding_form)

    def read_text(self) -> str:
        """Return all the text of a document, with LF for each line ending."""
        return read_document_text(self.path, self.encoding, self.encoding_form)

    def why_unreadable(self, line: str | None, max_characters: int) -> str | None:
        """Return a message if a line was too long (it is then None) or undecodable."""
        return why_unreadable(line, self.encoding, max_characters, self.encoding_form)


def input_files(paths: Sequence[str], encoding: str) -> list[InputFile]:
    """Describe the one or two files that a command reads.

    Args:
        paths: The files' paths.
        encoding: The name of one encoding for all of them, or one for each, as in 'utf-8,cp1252'.
    """
    names = [name.strip() for name in str(encoding).split(",")]
    if len(names) not in (1, len(paths)):
        raise ShiftalignError(f"`encoding` takes one name, or one for each file; not {encoding!r}")
    if len(names) == 1:
        names *= len(paths)
    forms = [",".join([*names[:k], ONE_ENCODING, *names[k + 1 :]]) for k in range(len(paths))]
    return [
        InputFile(path, name, encoding_form=form)
        for path, name, form in zip(paths, names, forms, strict=True)
    ]


class Original(NamedTuple):
    """A record exactly as its file spells it. In order, a file's originals add up to the file."""

    file_type: str
    """The name of the type of file that it was read from, such as 'tmx'."""
    text: str | None
    """The record with its line ending. It is None if the record was too long to keep, and empty if
    the record lies inside the text of the one before, as a unit's second segment does."""
    before: str = ""
    """What lies between it and the record before, such as a header or a comment."""
    after: str = ""
    """The rest of the file, if this is the last record."""
    second: str | None = ""
    """The matching line of the second of two parallel files, in the same form as `text`."""
    encoding: str | None = None
    """The encoding that the file itself names, as XML and PO do. A copy must be written in it."""

    def whole(self) -> str:
        """Return the record with the text before and after it. Raise if it was not kept."""
        if self.text is None:
            raise ShiftalignError("a line that was too long to be read cannot be written back")
        return self.before + self.text + self.after


class Exemption(Enum):
    """Why a unit of a localisation file is not a pair to judge. The value is a summary's words."""

    UNTRANSLATED = "untranslated"
    FUZZY = "fuzzy"
    LOCKED = "locked"
    OTHER_LANGUAGES = "in other languages"
    NO_WORDS = "with nothing to translate"


class Row(NamedTuple):
    """One sentence pair of a file.

    A copy in the same file type is made from the `original`. A file type's writer builds a new
    record from the other fields.
    """

    source: Sentence = ""
    target: Sentence = ""
    error: str | None = None
    """Why the record cannot be aligned. Its sides are then usually empty."""
    id: str = ""
    extra: Mapping[str, Any] | None = None
    """The record's other columns or keys."""
    source_segment: Segment | None = None
    """The source with its inline codes, if it is from XLIFF or TMX and has any."""
    target_segment: Segment | None = None
    """The target with its inline codes, if it is from XLIFF or TMX and has any."""
    original: Original | None = None
    line: int | None = None
    """The line on which the record starts, where that may differ from its number in the file."""
    langs: tuple[str, str] | None = None
    """The languages of its sides, if its file names both."""
    side_langs: tuple[str | None, str | None] = (None, None)
    """The language of each side, or None, for a file that may name only one, as PO does."""
    optional_placeholders: Sequence[str] = ()
    """The placeholders that its target may lack, as the plural form for one may lack its number."""
    grammar: Grammar = GUESSED
    """The grammar of its placeholders, which is `GUESSED` unless the file names one."""
    context: str = ""
    """What tells it from another row with the same text: PO's msgctxt, or XLIFF's name or id."""
    exemption: Exemption | None = None
    """Why the filter is to pass it through without judging it, if it is."""
    headings: tuple[str, str] | None = None
    """Its two cells, if it is the header of a file that gets a line of output for each line."""
    plural_key: str = ""
    """What it shares with the rows beside it that are forms of the same plural, if it is one."""
    record: Mapping[str, Any] | None = None
    """The fields of its JSONL or Parquet record that an output is to repeat, if one is to."""
    columns: tuple[int, int] = (0, 1)
    """The indices of its source and its target among the cells, or the sides, of its record."""
    uncompared_segments: tuple[Segment, Segment] | None = None
    """Both sides with their inline codes, if its file says that the codes need not match."""

    @property
    def segments(self) -> tuple[Segment, Segment]:
        """Return the source and the target with any inline codes that they have in the file."""
        source, target = self.texts
        return self.uncompared_segments or (
            self.source_segment or Segment(source),
            self.target_segment or Segment(target),
        )

    @property
    def is_exempt(self) -> bool:
        """Return True if the filter is to pass the row through without judging it."""
        return self.exemption is not None

    @property
    def texts(self) -> tuple[str, str]:
        """Return the source and the target as strings. A list of words is joined with spaces."""
        source, target = self.source, self.target
        return (
            source if isinstance(source, str) else " ".join(source),
            target if isinstance(target, str) else " ".join(target),
        )


class LinkRecord(NamedTuple):
    """One sentence pair's links, as (source, target) word indices that count from 0."""

    links: Gold = Gold(frozenset(), frozenset())
    id: str | None = None
    words: Pair | None = None
    """The words that the links were made for, where the file has them."""
    alignment: Alignment | None = None
    """The links with their probabilities and offsets, if they come from an aligner."""
    extra: Mapping[str, Any] | None = None
    """The record's other keys."""

    @classmethod
    def of(cls, alignment: Alignment, extra: Mapping[str, Any] | None = None) -> "LinkRecord":
        """Return the record for an aligner's result, in which every link counts as sure."""
        links = frozenset(map(_source_and_target, alignment.links))
        words = Pair(alignment.source, alignment.target)
        return cls(Gold(links, links), None, words, alignment, extra)

    def swapped(self) -> "LinkRecord":
        """Return the links and the words with source and target exchanged, and the same id."""
        links = Gold(transpose(self.links.sure), transpose(self.links.possible))
        return LinkRecord(links, self.id, self.words.swapped() if self.words else None)

    def check_words(self, pair: Pair, location: str) -> None:
        """Raise if the links were made for other words than this pair's, ignoring case."""
        if not self.words or not all(pair) or _casefolded(self.words) == _casefolded(pair):
            return
        if _unspaced(self.words.swapped()) == _unspaced(pair) != _unspaced(self.words):
            raise ShiftalignError(
                f"{location}: these links run the other way, from the text's target to its source. "
                "Give `langs` or `columns` in the order that they were made with"
            )
        raise ShiftalignError(
            f"{location}: these links are for other words than the text's. Give the same `raw`, "
            "`segmenter`, `langs` and `columns` as they were made with, or give this file as the "
            "text with none of those"
        )


def _unspaced(pair: Pair) -> list[str]:
    """Return each side's text in a form that ignores where its words are divided."""
    return ["".join("".join(words).split()) for words in pair]


def _casefolded(pair: Pair) -> list[list[str]]:
    """Return each side's words in a form that ignores letter case."""
    return [[word.casefold() for word in words] for words in pair]


class AnnotatedText(NamedTuple):
    """A text, with any annotations that its file gives it."""

    text: Sentence
    """A list of words if the annotations are labels, or else a string with any inline tags."""
    line: int = 0
    """The line on which the record starts."""
    annotations: Sequence[Any] = ()
    """A label for each word, or else the text's spans."""
    extra: Mapping[str, Any] = MappingProxyType({})
    """The record's other keys, such as an id."""
    original: Any = None
    """Whatever the writer of the same file type needs in order to write the record back."""
    error: str | None = None
    """Why the record could not be read. It then has no annotations."""
