"""The two inputs of `pair`, which are two files or two folders, with their languages."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from shiftalign.errors import logger_for
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.files import plain_suffix
from shiftalign.formats.table import DocumentType, type_by_suffix
from shiftalign.jobs.pair.folders import Folder, list_folders, read_folder
from shiftalign.jobs.pair.reading import SplitDocument, read_documents
from shiftalign.links.alignment import Bead
from shiftalign.methods.settings import parse_langs
from shiftalign.pipeline.bitexts import checked_langs, langs_from_suffixes
from shiftalign.text.languages import language_name
from shiftalign.text.passages import DocumentSentence

log = logger_for(__name__)


class Inputs:
    """A source and its translation on the disk. No file is read until its text is needed.

    The arguments are those of `Pairer.pair_files`.

    Attributes:
        are_folders: Whether the two are folders.
        langs: The languages that the caller or the files' suffixes name, if they do.
        paths: The path of every file that will be read.
    """

    def __init__(
        self,
        source: str,
        target: str,
        *,
        langs: str | tuple[str, str] | None,
        lines: bool,
        encoding: str,
    ) -> None:
        self._names, self._lines, self._encoding = (source, target), lines, encoding
        self.are_folders = any(name and Path(name).is_dir() for name in self._names)
        if self.are_folders:
            self.langs = parse_langs(langs)
            self._files = list_folders(source, target, self.langs, encoding)
            self.paths = [file.path for side in self._files for file in side.values()]
        else:
            files = Bitext(source, target)
            self.langs = checked_langs(langs, files) or _languages_of_suffixes(files)
            self.paths = list(files.paths)

    @cached_property
    def documents(self) -> list[Folder]:
        """Return the source's documents and the target's. A single file goes by its own name."""
        if self.are_folders:
            sides = zip(self._files, self._names, self.langs or (None, None), strict=True)
            return [read_folder(*side, lines=self._lines) for side in sides]
        both = read_documents(
            *self._names, langs=self.langs, lines=self._lines, encoding=self._encoding
        )
        return [{Path(name).name: side} for name, side in zip(self._names, both, strict=True)]

    def find_langs(self) -> tuple[str, str] | None:
        """Return the two languages, identified and logged if need be, or None if that fails."""
        if self.langs:
            return self.langs
        source_language, target_language = map(_main_language, self.documents)
        if not source_language or not target_language or source_language == target_language:
            return None
        log.info(
            "The languages seem to be %s and %s. If not, give `langs`.",
            source_language,
            target_language,
        )
        return source_language, target_language

    def name_files(self, beads: Sequence[Bead], source_name: str, target_name: str) -> None:
        """Give the beads of two documents their files, if an input is a folder or a book."""
        if self.are_folders or _is_book(source_name) or _is_book(target_name):
            for bead in beads:
                bead.source_file = self._file_of(bead.source_sentences, source_name)
                bead.target_file = self._file_of(bead.target_sentences, target_name)

    def _file_of(self, sentences: Sequence[DocumentSentence], document_name: str) -> str:
        """Return the file that holds the first of some sentences, inside its folder or its book."""
        if not _is_book(document_name):
            return document_name
        chapter = sentences[0].place.rpartition(", line ")[0] if sentences else ""
        return f"{document_name}/{chapter}".removesuffix("/") if self.are_folders else chapter


def _is_book(path: str) -> bool:
    """Return True if a file is an EPUB, which holds a file for each chapter."""
    return plain_suffix(path) == ".epub"


def _main_language(folder: Folder) -> str | None:
    """Return the code of the language of most of a folder's text, or None if it is unclear."""
    first, *others = folder.values()
    if not others:
        return first.find_language()
    sentences = [sentence for document in folder.values() for sentence in document.sentences]
    return SplitDocument("", sentences).find_language()


def _languages_of_suffixes(files: Bitext) -> tuple[str, str] | None:
    """Return the languages that suffixes such as .en name, or None if either names none, as .md."""
    codes = langs_from_suffixes(files)
    if not codes or any(type_by_suffix(DocumentType, path) for path in files.paths):
        return None
    return codes if all(language_name(code) != code for code in codes) else None
