"""The table of file types. To add one, write its reader and writer in a file, and give it a row.

A writer yields its output a part at a time, so that a file of any size can be streamed.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Any, TypeVar

from shiftalign.errors import logger_for
from shiftalign.formats import beads, binary_files
from shiftalign.formats.annotations import labelled_words, markup, spans
from shiftalign.formats.datasets import doccano, label_studio, squad
from shiftalign.formats.datasets.records import DatasetPart, JsonFile
from shiftalign.formats.documents import plain, subtitles
from shiftalign.formats.documents.blocks import Document, passages_of
from shiftalign.formats.documents.docx.document import DocxDocument
from shiftalign.formats.documents.epub import EpubDocument
from shiftalign.formats.documents.html import HtmlDocument
from shiftalign.formats.documents.markdown import MarkdownDocument
from shiftalign.formats.files import first_bytes, plain_suffix, read_document_bytes
from shiftalign.formats.json_lines import starts_json_lines
from shiftalign.formats.links import giza, jsonl as link_jsonl, naacl, pharaoh
from shiftalign.formats.links.lines import LinkLines
from shiftalign.formats.localisation import po, tmx, xliff
from shiftalign.formats.localisation.units import Unit
from shiftalign.formats.pairs import columnar, delimited, jsonl, tables, writers
from shiftalign.formats.records import AnnotatedText, InputFile, LinkRecord, Row
from shiftalign.formats.resources import android, json_texts, properties
from shiftalign.formats.resources.texts import ResourceText
from shiftalign.formats.shards import shard_paths
from shiftalign.formats.side_by_side.page import write_page
from shiftalign.formats.terms import tables as term_table, tbx
from shiftalign.links.alignment import Bead
from shiftalign.text.passages import Passage
from shiftalign.text.terms import Entry

log = logger_for(__name__)

Langs = tuple[str, str] | None
"""The source and target languages, or None if they are not known."""


@dataclass(frozen=True)
class FileType:
    """One row of the table. Its subclass says what such a file holds."""

    name: str
    """The name by which a user asks for this type, such as 'tmx'."""
    suffixes: tuple[str, ...]


@dataclass(frozen=True)
class PairType(FileType):
    """A type of file that holds sentence pairs, and so can be the input of any command."""

    read: Callable[[InputFile], Iterator[Row]]
    write: Callable[[Iterable[Row], Langs], Iterator[str | bytes]]
    unit: str = "line"
    """The word that messages use for one record of the file."""
    is_memory: bool = False
    """True for a translation memory or catalogue, whose text is never tokenised."""
    starts: Callable[[str], bool] | None = None
    """Tells whether a first line is of this type, for a file whose name does not say."""
    has_columns: bool = False
    """True for a table, from which the user may choose two columns."""
    signature: re.Pattern[bytes] | None = None
    """A pattern for the first bytes of Parquet or Arrow, which tell the type whatever the name."""


def _columnar_row(name: str, suffixes: tuple[str, ...], signature: re.Pattern[bytes]) -> PairType:
    """Return the row for Parquet or for one of Arrow's two formats, which have one reader."""
    write = partial(columnar.write, name)
    return PairType(
        name, suffixes, columnar.read, write, unit="row", has_columns=True, signature=signature
    )


@dataclass(frozen=True)
class LinkType(FileType):
    """A type of file that holds word links. Few have a suffix, so the first line tells which."""

    read: Callable[[LinkLines], Iterator[LinkRecord]]
    write: Callable[[Iterable[LinkRecord]], Iterator[str]]
    first_line: re.Pattern[str] | None = None
    """A pattern that matches the start of such a file."""
    has_line_per_pair: bool = True
    """True if each sentence pair takes exactly one line, so that `align` can write the type."""
    reverse_is_target_first: bool = False
    """True if a file for the reverse direction has the target's word first in each link."""


@dataclass(frozen=True)
class TermType(FileType):
    """A type of file that holds a glossary or a lexicon."""

    read: Callable[[InputFile], Iterator[Entry]]
    write: Callable[[Iterable[Entry], Langs], Iterator[str | bytes]]


@dataclass(frozen=True)
class DocumentType(FileType):
    """A type of file that holds running text in one language, and so can be an input of `pair`."""

    read: Callable[[InputFile], Iterator[Passage]]
    parse: Callable[[bytes, InputFile], Document] | None = None
    """Takes a formatted file's bytes, and gives its blocks, which `project` can write back."""


def read_formatted(parse: Callable[[bytes, InputFile], Document], file: InputFile) -> Document:
    """Read a file with its type's `parse`, and warn of any text that could not be read."""
    document = parse(read_document_bytes(file.path), file)
    for warning in document.warnings:
        log.warning("%s", warning)
    return document


def _formatted_row(
    name: str, suffixes: tuple[str, ...], parse: Callable[[bytes, InputFile], Document]
) -> DocumentType:
    """Return the row for a type of formatted document, whose passages come from its blocks."""
    return DocumentType(
        name, suffixes, lambda file: passages_of(read_formatted(parse, file).blocks), parse
    )


@dataclass(frozen=True)
class BeadType(FileType):
    """A type of file for what `pair` finds: beads, or groups of sentences that correspond."""

    write: Callable[[Iterable[Bead], Langs], Iterator[str | bytes]]
    names_languages: bool = False
    """True if the file names the two languages, so that they are identified if not given."""
    shows_links: bool = False
    """True if the file shows which words correspond, so that each bead needs its `groups`."""


class Annotation(Enum):
    """The kinds of annotation that `project` can carry from a source to its translation."""

    LABELS = auto()
    SPANS = auto()
    TAGS = auto()


@dataclass(frozen=True)
class AnnotationType(FileType):
    """A type of file that holds annotated text. The bare translations have their own reader."""

    annotation: Annotation
    read: Callable[[InputFile], Iterator[AnnotatedText]]
    read_translations: Callable[[InputFile], Iterator[AnnotatedText]]
    write: Callable[[Iterable[AnnotatedText]], Iterator[str]]


def _labels_row(name: str, read: Callable[[InputFile], Iterator[AnnotatedText]]) -> AnnotationType:
    """Return the row for a type of file with a label on each word, whose suffix is its name."""
    return AnnotationType(
        name,
        (f".{name}",),
        Annotation.LABELS,
        read,
        labelled_words.read_translations,
        labelled_words.write,
    )


@dataclass(frozen=True)
class LocalisationType(FileType):
    """A type of file whose targets `project` and `translate` can rewrite where they stand."""

    read: Callable[[InputFile, str | None], Iterator[Unit]]
    """Takes the file and, from `translate`, the language of the new targets."""


@dataclass(frozen=True)
class DatasetType(FileType):
    """A layout of JSON with character spans, which `project` reads and writes."""

    fits: Callable[[Any], bool]
    """Tells whether a file's first record has this layout."""
    read: Callable[[JsonFile, JsonFile], Iterator[DatasetPart]]
    """Takes the source file and the file of its translation."""


@dataclass(frozen=True)
class ResourceType(FileType):
    """A type of file with one language's texts under keys. `check` matches two by their keys."""

    read: Callable[[InputFile], Iterator[ResourceText]]


_XLSX = (".xlsx", ".xlsm")
_PO = (".po", ".pot")
_XLIFF = (".xlf", ".xliff", ".sdlxliff", ".mxliff", ".mqxliff")

FILE_TYPES: list[FileType] = [
    PairType("text", (), delimited.read_bars, writers.write_bars, has_columns=True),
    PairType("tsv", (".tsv",), delimited.read_tabs, writers.write_tabs, has_columns=True),
    PairType("csv", (".csv",), tables.read_csv, writers.write_csv, has_columns=True),
    PairType("xlsx", _XLSX, tables.read_xlsx, writers.write_xlsx, unit="row", has_columns=True),
    PairType(
        "jsonl",
        (".jsonl", ".ndjson"),
        jsonl.read,
        writers.write_jsonl,
        starts=starts_json_lines,
        has_columns=True,
    ),
    _columnar_row("parquet", (".parquet", ".parq", ".pq"), binary_files.PARQUET),
    _columnar_row("arrow", (".arrow",), binary_files.ARROW_STREAM),
    _columnar_row("feather", (".feather", ".ipc"), binary_files.ARROW_FILE),
    PairType("tmx", (".tmx",), tmx.read_rows, tmx.write_rows, unit="unit", is_memory=True),
    PairType("xliff", _XLIFF, xliff.read_rows, xliff.write_rows, unit="unit", is_memory=True),
    PairType("po", _PO, po.read_rows, po.write_rows, is_memory=True),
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
    TermType("po", _PO, po.read_terms, po.write_terms),
    DocumentType("plain", (), plain.read),
    _formatted_row("markdown", (".md", ".markdown", ".mdx"), MarkdownDocument),
    _formatted_row("html", (".html", ".htm", ".xhtml"), HtmlDocument),
    _formatted_row("docx", (".docx", ".docm"), DocxDocument),
    _formatted_row("epub", (".epub",), EpubDocument),
    DocumentType("srt", (".srt",), subtitles.read_srt),
    DocumentType("vtt", (".vtt",), subtitles.read_vtt),
    BeadType("tsv", (".tsv",), beads.write_tabs),
    BeadType("beads", (".beads",), beads.write_numbers),
    BeadType("jsonl", (".jsonl", ".ndjson"), beads.write_jsonl),
    BeadType("tmx", (".tmx",), beads.write_tmx, names_languages=True),
    BeadType("csv", (".csv",), beads.write_csv),
    BeadType("xlsx", (".xlsx",), beads.write_xlsx),
    BeadType("html", (".html", ".htm"), write_page, names_languages=True, shows_links=True),
    _labels_row("conll", labelled_words.read),
    _labels_row("conllu", labelled_words.read_conllu),
    AnnotationType("spans", (), Annotation.SPANS, spans.read, spans.read_translations, spans.write),
    AnnotationType("xml", (), Annotation.TAGS, markup.read, markup.read, markup.write),
    LocalisationType("xliff", _XLIFF, xliff.read_units),
    LocalisationType("tmx", (".tmx",), tmx.read_units),
    LocalisationType("po", _PO, po.read_units),
    ResourceType("json", (".json", ".arb"), json_texts.read),
    ResourceType("android", (".xml",), android.read),
    ResourceType("properties", (".properties",), properties.read),
    DatasetType("squad", (), squad.fits, squad.read),
    DatasetType("label-studio", (), label_studio.fits, label_studio.read),
    DatasetType("doccano", (), doccano.fits, doccano.read),
]
"""Every file type. The first of each subclass is the default for that kind of content."""

SomeFileType = TypeVar("SomeFileType", bound=FileType)


def file_types(kind: type[SomeFileType]) -> dict[str, SomeFileType]:
    """Return the file types of one subclass, such as `PairType`, by name."""
    return {row.name: row for row in FILE_TYPES if isinstance(row, kind)}


def type_of_file(kind: type[SomeFileType], path: str) -> SomeFileType:
    """Return the file type of this subclass that the path's suffix names, or else the default."""
    return type_by_suffix(kind, path) or next(iter(file_types(kind).values()))


def type_by_suffix(kind: type[SomeFileType], path: str) -> SomeFileType | None:
    """Return the file type of this subclass that the path's suffix names, or None."""
    suffix = plain_suffix(path)
    return next((row for row in file_types(kind).values() if suffix in row.suffixes), None)


def formatted_type(path: str, name: str | None = None) -> DocumentType | None:
    """Return the type of formatted document with this name, or else with the path's suffix."""
    row = file_types(DocumentType).get(name) if name else type_by_suffix(DocumentType, path)
    return row if row and row.parse else None


def columnar_type(path: str) -> PairType | None:
    """Return the type of a Parquet or Arrow file or of a table's shards, or None for any other."""
    first_path = shard_paths(path)[0]
    start = first_bytes(first_path)
    rows = [row for row in file_types(PairType).values() if row.signature]
    by_content = (row for row in rows if row.signature and row.signature.match(start))
    by_name = (row for row in rows if plain_suffix(first_path) in row.suffixes)
    return next(by_content, None) or next(by_name, None)


def type_of_pairs(first_line: str) -> PairType:
    """Return the type of a file of sentence pairs, judging by its first line."""
    rows = list(file_types(PairType).values())
    return next((row for row in rows if row.starts and row.starts(first_line)), rows[0])


def type_of_links(first_line: str) -> LinkType:
    """Return the type of a file of links, judging by its first line."""
    rows = list(file_types(LinkType).values())
    return next(
        (row for row in rows if row.first_line and row.first_line.match(first_line)), rows[0]
    )
