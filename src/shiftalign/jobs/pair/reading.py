"""Read a document, from a file or from Python, and split it into sentences."""

from collections.abc import Iterable, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.documents import plain
from shiftalign.formats.documents.blocks import with_typed_labels
from shiftalign.formats.files import plain_suffix
from shiftalign.formats.records import InputFile, input_files
from shiftalign.formats.table import DocumentType, PairType, type_of_file
from shiftalign.text import arguments
from shiftalign.text.languages import base_language, main_language
from shiftalign.text.passages import DocumentSentence, Passage, sentences_of_passages
from shiftalign.text.words import is_text

# These limits are judgements, which bound time and memory.
MAX_SENTENCES = 50_000
_MAX_CHARACTERS = 10_000_000
_N_TEXTS_IDENTIFIED = 200


class SplitDocument(NamedTuple):
    """A document that has been split into sentences, ready to be paired."""

    name: str
    """The name by which errors and warnings refer to the document."""
    sentences: Sequence[DocumentSentence]
    """The sentences, as far as they can be told without the translation. If they were given one on
    each line, a blank line is one with no text."""
    language: str | None = None
    """The language's code, if that was given or had to be identified for splitting."""
    passages: Sequence[Passage] = ()
    """The passages that the sentences were cut from. There are none if sentences were given."""

    def find_language(self) -> str | None:
        """Return the document's language code, identified if need be, or None if it is unclear."""
        return self.language or _identify_language([sentence.text for sentence in self.sentences])


def read_documents(
    source: str,
    target: str,
    *,
    langs: tuple[str, str] | None,
    lines: bool,
    encoding: str,
) -> tuple[SplitDocument, SplitDocument]:
    """Read a document and its translation from two files, and split both into sentences.

    With `lines`, each line is one sentence. `encoding` is one name, or two with a comma between.
    """
    if source == target == "-":
        raise ShiftalignError("only one of the two files can be standard input")
    files, languages = input_files([source, target], encoding), langs or (None, None)
    source_document, target_document = (
        read_document(file, language, lines=lines)
        for file, language in zip(files, languages, strict=True)
    )
    return with_shared_numbering(source_document, target_document)


def with_shared_numbering(
    source: SplitDocument, target: SplitDocument
) -> tuple[SplitDocument, SplitDocument]:
    """Put each document's automatic numbers into its text, if the other has them typed."""

    def numbered(document: SplitDocument, other: SplitDocument) -> SplitDocument:
        """Return one of the documents with those numbers."""
        if not any(passage.label for passage in document.passages):
            return document
        passages = with_typed_labels(document.passages, other.passages)
        return document_of_passages(passages, document.name, document.language)

    return numbered(source, target), numbered(target, source)


def read_document(file: InputFile, language: str | None, *, lines: bool) -> SplitDocument:
    """Read a document of any type and split it into sentences. With `lines`, each line is one."""
    file_type = type_of_file(DocumentType, file.path)
    if type_of_file(PairType, file.path).suffixes:
        raise ShiftalignError(
            f"{file.name}: a {plain_suffix(file.path)} file holds pairs or a table. A document is "
            "plain text, Markdown, HTML, DOCX, EPUB, SRT or WebVTT"
        )
    if lines and file_type.suffixes:
        raise ShiftalignError(
            f"`lines=True` is for plain text, and {file.name} is {file_type.name}"
        )
    if lines:
        document = _from_sentences(plain.read_lines(file), file.name, language)
    else:
        document = document_of_passages(list(file_type.read(file)), file.name, language)
    if not any(sentence.text for sentence in document.sentences):
        raise ShiftalignError(f"{file.name} holds no text")
    return document


def split_text(text: str | Sequence[str], name: str, language: str | None) -> SplitDocument:
    """Make a document from plain text or from a list of sentences. Errors call it `name`."""
    text_or_list = arguments.to_builtin(text, 2)
    parts = text_or_list.split("\n") if isinstance(text_or_list, str) else text_or_list
    if not isinstance(parts, Sequence) or not all(isinstance(part, str) for part in parts):
        raise ShiftalignError(f"{name} is a string or a list of strings, not {text!r:.60}")
    if not all(map(is_text, parts)):
        raise ShiftalignError(f"{name} is not valid Unicode")
    if isinstance(text_or_list, str):
        return document_of_passages(list(plain.paragraphs(parts)), name, language)
    return _from_sentences(parts, name, language)


def _identify_language(texts: Sequence[str]) -> str | None:
    """Return the code of the main language in an evenly spaced sample of texts, if it is clear."""
    return main_language(texts[:: len(texts) // _N_TEXTS_IDENTIFIED + 1])


def _from_sentences(sentences: Sequence[str], name: str, language: str | None) -> SplitDocument:
    """Make a document from a list of sentences, in which a blank one marks a paragraph's end."""
    _check_n_characters(sentences, name)
    texts = [sentence.strip() for sentence in sentences]
    with_places = (
        DocumentSentence(text, not following, None, index, (0, len(text)), f"line {index + 1}")
        for index, (text, following) in enumerate(pairwise([*texts, ""]))
    )
    return SplitDocument(name, _list_sentences(with_places, name), language)


def document_of_passages(
    passages: Sequence[Passage], name: str, language: str | None
) -> SplitDocument:
    """Make a document by splitting paragraphs or subtitles into sentences."""
    texts = [passage.text for passage in passages if passage.text.strip()]
    _check_n_characters(texts, name)
    language = language or _identify_language(texts)
    sentences = sentences_of_passages(passages, base_language(language or ""))
    return SplitDocument(name, _list_sentences(sentences, name), language, passages)


def _check_n_characters(texts: Sequence[str], name: str) -> None:
    """Raise an error if the texts of the document called `name` are too long to pair."""
    if sum(map(len, texts)) > _MAX_CHARACTERS:
        raise _too_long_error(name, f"{_MAX_CHARACTERS:,} characters")


def _list_sentences(sentences: Iterable[DocumentSentence], name: str) -> list[DocumentSentence]:
    """Return a document's sentences as a list, or raise an error as soon as there are too many."""
    first_sentences = list(islice(sentences, MAX_SENTENCES + 1))
    if len(first_sentences) > MAX_SENTENCES:
        raise _too_long_error(name, f"{MAX_SENTENCES:,} sentences")
    return first_sentences


def _too_long_error(name: str, limit: str) -> ShiftalignError:
    """Return the error for a document that is over a limit, such as '50,000 sentences'."""
    return ShiftalignError(f"{name} has over {limit}. Pair it in parts, such as chapters")
