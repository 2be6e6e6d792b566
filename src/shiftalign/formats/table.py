"""The table of file types. To add one, write its reader and writer in a file, and give it a row.

A writer yields its text piece by piece, so that a file of any size can be streamed.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeVar

from shiftalign.formats import beads
from shiftalign.formats.annotations import conll, markup, spans
from shiftalign.formats.datasets import doccano, label_studio, squad
from shiftalign.formats.datasets.records import JsonFile, Stretch
from shiftalign.formats.documents import docx, html, markdown, plain, subtitles
from shiftalign.formats.files import plain_suffix
from shiftalign.formats.json_lines import starts_json_lines
from shiftalign.formats.links import giza, naacl, pharaoh
from shiftalign.formats.links import jsonl as link_jsonl
from shiftalign.formats.links.lines import LinkLines
from shiftalign.formats.localisation import po as po_units
from shiftalign.formats.localisation import tmx as tmx_units
from shiftalign.formats.localisation import xliff as xliff_units
from shiftalign.formats.localisation.units import Unit
from shiftalign.formats.pairs import delimited, jsonl, po, tables, tmx, xliff
from shiftalign.formats.records import AnnotatedText, InputFile, LinkRecord, Row
from shiftalign.formats.terms import po as po_terms
from shiftalign.formats.terms import tables as term_table
from shiftalign.formats.terms import tbx
from shiftalign.links.beads import Bead
from shiftalign.text.passages import Passage
from shiftalign.text.terms import Entry

Langs = tuple[str, str] | None


@dataclass(frozen=True)
class FileType:
    """One row of the table. Its class says what it holds."""

    name: str
    """The value of --format or --as."""
    suffixes: tuple[str, ...]


@dataclass(frozen=True)
class PairType(FileType):
    """Holds sentence pairs, and so can be the INPUT of any command."""

    read: Callable[[InputFile], Iterator[Row]]
    write: Callable[[Iterable[Row], Langs], Iterator[str | bytes]]
    unit: str = "line"
    """What holds a pair, for messages."""
    is_memory: bool = False
    """Whether its text is never tokenised."""
    starts: Callable[[str], bool] | None = None
    """Whether a first line is its own, for a pipe or a file whose name says nothing."""
    has_columns: bool = False


@dataclass(frozen=True)
class LinkType(FileType):
    """Holds links. Having few suffixes of their own, these are told apart by how they start."""

    read: Callable[[LinkLines], Iterator[LinkRecord]]
    write: Callable[[Iterable[LinkRecord]], Iterator[str]]
    first_line: re.Pattern[str] | None = None
    has_line_per_pair: bool = True
    """If so, `align` can write it."""
    reverse_is_target_first: bool = False


@dataclass(frozen=True)
class TermType(FileType):
    """Holds a glossary or a lexicon."""

    read: Callable[[InputFile], Iterator[Entry]]
    write: Callable[[Iterable[Entry], Langs], Iterator[str | bytes]]


@dataclass(frozen=True)
class DocumentType(FileType):
    """Holds running text in one language, and so can be a SOURCE or a TARGET of `pair`."""

    read: Callable[[InputFile], Iterator[Passage]]


@dataclass(frozen=True)
class BeadType(FileType):
    """Holds what `pair` finds."""

    write: Callable[[Iterable[Bead], Langs], Iterator[str | bytes]]
    names_languages: bool = False


class Annotation(Enum):
    """What `project` can carry over."""

    LABELS = auto()
    SPANS = auto()
    TAGS = auto()


@dataclass(frozen=True)
class AnnotationType(FileType):
    """Holds annotated text. Its translations have none yet, and so have a reader of their own."""

    annotation: Annotation
    read: Callable[[InputFile], Iterator[AnnotatedText]]
    read_translations: Callable[[InputFile], Iterator[AnnotatedText]]
    write: Callable[[Iterable[AnnotatedText]], Iterator[str]]


@dataclass(frozen=True)
class LocalisationType(FileType):
    """Holds sources and targets. `project` and `translate` give it back with new targets."""

    read: Callable[[InputFile, str | None], Iterator[Unit]]
    """Its second argument is the language that `translate` writes."""


@dataclass(frozen=True)
class DatasetType(FileType):
    """JSON with character spans, which `project` writes in the same shape."""

    fits: Callable[[Any], bool]
    """Whether a file's first record is of this shape."""
    read: Callable[[JsonFile, JsonFile], Iterator[Stretch]]
    """Takes the source and its translation."""


_XLSX = (".xlsx", ".xlsm")
_PO = (".po", ".pot")
_XLIFF = (".xlf", ".xliff", ".sdlxliff", ".mxliff", ".mqxliff")

FILE_TYPES: list[FileType] = [
    PairType("text", (), delimited.read_bars, delimited.write_bars, has_columns=True),
    PairType("tsv", (".tsv",), delimited.read_tabs, delimited.write_tabs, has_columns=True),
    PairType("csv", (".csv",), tables.read_csv, tables.write_csv, has_columns=True),
    PairType("xlsx", _XLSX, tables.read_xlsx, tables.write_xlsx, unit="row", has_columns=True),
    PairType("jsonl", (".jsonl", ".ndjson"), jsonl.read, jsonl.write, starts=starts_json_lines),
    PairType("tmx", (".tmx",), tmx.read, tmx.write, unit="unit", is_memory=True),
    PairType("xliff", _XLIFF, xliff.read, xliff.write, unit="unit", is_memory=True),
    PairType("po", _PO, po.read, po.write, is_memory=True),
    LinkType("pharaoh", (), pharaoh.read, pharaoh.write),
    LinkType(
        "jsonl", (".jsonl", ".ndjson"), link_jsonl.read, link_jsonl.write, link_jsonl.FIRST_LINE
    ),
    LinkType("naacl", (), naacl.read, naacl.write, naacl.FIRST_LINE, has_line_per_pair=False),
    LinkType(
        "a3",
        (),
        giza.read,
        giza.write,
        giza.FIRST_LINE,
        has_line_per_pair=False,
        reverse_is_target_first=True,
    ),
    TermType("tsv", (".tsv",), term_table.read, term_table.write_tabs),
    TermType("csv", (".csv",), term_table.read, term_table.write_commas),
    TermType("xlsx", _XLSX, term_table.read_xlsx, term_table.write_xlsx),
    TermType("tbx", (".tbx", ".xml"), tbx.read, tbx.write),
    TermType("po", _PO, po_terms.read, po_terms.write),
    DocumentType("plain", (), plain.read),
    DocumentType("markdown", (".md", ".markdown", ".mdx"), markdown.read),
    DocumentType("html", (".html", ".htm", ".xhtml"), html.read),
    DocumentType("docx", (".docx", ".docm"), docx.read),
    DocumentType("srt", (".srt",), subtitles.read_srt),
    DocumentType("vtt", (".vtt",), subtitles.read_vtt),
    BeadType("tsv", (".tsv",), beads.write_tabs),
    BeadType("beads", (".beads",), beads.write_numbers),
    BeadType("jsonl", (".jsonl", ".ndjson"), beads.write_jsonl),
    BeadType("tmx", (".tmx",), beads.write_tmx, names_languages=True),
    BeadType("csv", (".csv",), beads.write_csv),
    BeadType("xlsx", (".xlsx",), beads.write_xlsx),
    AnnotationType(
        "conll", (".conll",), Annotation.LABELS, conll.read, conll.read_translations, conll.write
    ),
    AnnotationType("spans", (), Annotation.SPANS, spans.read, spans.read_translations, spans.write),
    AnnotationType("xml", (), Annotation.TAGS, markup.read, markup.read, markup.write),
    LocalisationType("xliff", _XLIFF, xliff_units.read),
    LocalisationType("tmx", (".tmx",), tmx_units.read),
    LocalisationType("po", _PO, po_units.read),
    DatasetType("squad", (), squad.fits, squad.read),
    DatasetType("label-studio", (), label_studio.fits, label_studio.read),
    DatasetType("doccano", (), doccano.fits, doccano.read),
]
"""The first of each class is for a file that nothing marks as another."""

Kind = TypeVar("Kind", bound=FileType)


def file_types(kind: type[Kind]) -> dict[str, Kind]:
    """By name."""
    return {row.name: row for row in FILE_TYPES if isinstance(row, kind)}


def type_of_file(kind: type[Kind], path: str) -> Kind:
    return type_by_suffix(kind, path) or next(iter(file_types(kind).values()))


def type_by_suffix(kind: type[Kind], path: str) -> Kind | None:
    suffix = plain_suffix(path)
    return next((row for row in file_types(kind).values() if suffix in row.suffixes), None)


def type_of_pairs(first_line: str) -> PairType:
    rows = list(file_types(PairType).values())
    return next((row for row in rows if row.starts and row.starts(first_line)), rows[0])


def type_of_links(first_line: str) -> LinkType:
    rows = list(file_types(LinkType).values())
    return next(
        (row for row in rows if row.first_line and row.first_line.match(first_line)), rows[0]
    )
