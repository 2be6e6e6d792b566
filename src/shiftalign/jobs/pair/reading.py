"""A document's sentences and its language, from a file or from Python."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.documents import plain
from shiftalign.formats.files import plain_suffix
from shiftalign.formats.records import InputFile
from shiftalign.formats.table import DocumentType, PairType, type_of_file
from shiftalign.text import values
from shiftalign.text.identification import main_language
from shiftalign.text.languages import base_language
from shiftalign.text.passages import Passage, Segment, segments_of
from shiftalign.text.words import is_text

MAX_SENTENCES = 50_000
MAX_DOCUMENT_CHARACTERS = 10_000_000

_N_IDENTIFIED = 200


class Text(NamedTuple):
    """A document, ready to be paired."""

    name: str
    segments: Sequence[Segment]
    """A blank line among given sentences is one with no text."""
    language: str | None = None


def text_of_file(file: InputFile, language: str | None, *, lines: bool) -> Text:
    file_type = type_of_file(DocumentType, file.path)
    if type_of_file(PairType, file.path).suffixes:
        raise ShiftalignError(
            f"{file.name}: a {plain_suffix(file.path)} file holds pairs or a table. A document is "
            "plain text, Markdown, HTML, DOCX, SRT or WebVTT"
        )
    if lines and file_type.suffixes:
        raise ShiftalignError(f"--lines is for plain text, and {file.name} is {file_type.name}")
    if lines:
        text = _of_sentences(plain.read_lines(file), file.name, language)
    else:
        text = _of_passages(list(file_type.read(file)), file.name, language)
    if not any(segment.text for segment in text.segments):
        raise ShiftalignError(f"{file.name} holds no text")
    return text


def text_of(document: str | Sequence[str], name: str, language: str | None) -> Text:
    given = values.plain(document, 2)
    parts = given.split("\n") if isinstance(given, str) else given
    if not isinstance(parts, Sequence) or not all(isinstance(part, str) for part in parts):
        raise ShiftalignError(f"{name} is a string or a list of strings, not {document!r:.60}")
    if not all(map(is_text, parts)):
        raise ShiftalignError(f"{name} is not valid Unicode")
    if isinstance(given, str):
        return _of_passages(list(plain.paragraphs(parts)), name, language)
    return _of_sentences(parts, name, language)


def language_of(text: Text) -> str | None:
    return text.language or _identified([segment.text for segment in text.segments])


def _identified(texts: Sequence[str]) -> str | None:
    return main_language(texts[:: len(texts) // _N_IDENTIFIED + 1])


def _of_sentences(sentences: Sequence[str], name: str, language: str | None) -> Text:
    """A blank line marks a paragraph's end."""
    _check_size(sentences, name)
    texts = [sentence.strip() for sentence in sentences]
    segments = map(Segment, texts, (not following for following in [*texts[1:], ""]))
    return Text(name, _limited(segments, name), language)


def _of_passages(passages: Sequence[Passage], name: str, language: str | None) -> Text:
    texts = [passage.text for passage in passages if passage.text.strip()]
    _check_size(texts, name)
    language = language or _identified(texts)
    return Text(
        name, _limited(segments_of(passages, base_language(language or "")), name), language
    )


def _check_size(texts: Sequence[str], name: str) -> None:
    if sum(map(len, texts)) > MAX_DOCUMENT_CHARACTERS:
        raise _too_long(name, f"{MAX_DOCUMENT_CHARACTERS:,} characters")


def _limited(segments: Iterable[Segment], name: str) -> list[Segment]:
    found = list(islice(segments, MAX_SENTENCES + 1))
    if len(found) > MAX_SENTENCES:
        raise _too_long(name, f"{MAX_SENTENCES:,} sentences")
    return found


def _too_long(name: str, limit: str) -> ShiftalignError:
    return ShiftalignError(f"{name} has over {limit}. Pair it in parts, such as chapters")
