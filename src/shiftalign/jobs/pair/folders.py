"""Find the documents in two folders, and tell by their names which of them belong together."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.compression import COMPRESSION
from shiftalign.formats.documents.plain import MARKUP_SUFFIXES
from shiftalign.formats.files import plain_suffix
from shiftalign.formats.records import InputFile, input_files
from shiftalign.formats.table import DocumentType, type_by_suffix
from shiftalign.jobs.pair.reading import SplitDocument, read_document
from shiftalign.reporting import counted
from shiftalign.text.languages import language_named, same_base

log = logger_for(__name__)

Folder = dict[str, SplitDocument]
"""The documents of a folder, by their paths inside it."""

_PLAIN_SUFFIXES = MARKUP_SUFFIXES | {"", ".txt", ".text"}
_N_NAMES_SHOWN = 5
# This matches a word of a path, with the script or region that may follow a language's code.
_PATH_WORD = re.compile(r"([^\W_]+)(?:[-_](?:Han[st]|Latn|Cyrl|[A-Z]{2}|419)(?![^\W_]))*")


def list_folders(
    source: str, target: str, langs: tuple[str, str] | None, encoding: str
) -> list[dict[str, InputFile]]:
    """Return the files of the source's folder and of the target's, by their paths inside it.

    The two may be one folder, if the target's files have its language in their names.
    """
    if not Path(source).is_dir() or not Path(target).is_dir():
        raise ShiftalignError(f"give two folders or two files, not {source} and {target}")
    source_names, target_names = _document_names(source, target), _document_names(target, source)
    if Path(source).samefile(target):
        if not langs:
            raise ShiftalignError(f"{source} is given twice, so `langs` must tell its files apart")
        target_names = [name for name in target_names if _names_language(name, langs[1])]
        source_names = sorted(set(source_names) - set(target_names))
    folders = input_files([source, target], encoding)
    return [
        {name: replace(folder, path=str(Path(folder.path, name))) for name in names}
        for folder, names in zip(folders, (source_names, target_names), strict=True)
    ]


def _document_names(folder: str, other_folder: str) -> list[str]:
    """Return the path of each document under a folder, leaving out the other folder if inside."""

    def warn(error: OSError) -> None:
        """Warn of a subfolder that cannot be listed."""
        log.warning("%s is left out: %s", error.filename, error.strerror)

    names: list[str] = []
    other_names: list[str] = []
    for parent, subfolders, file_names in os.walk(folder, onerror=warn):
        subfolders[:] = [
            name
            for name in subfolders
            if not _is_hidden(name) and not Path(parent, name).samefile(other_folder)
        ]
        for path in (Path(parent, name) for name in file_names if not _is_hidden(name)):
            is_document = _has_document_suffix(path.name) and path.is_file()
            (names if is_document else other_names).append(path.relative_to(folder).as_posix())
    if other_names:
        shown = ", ".join(sorted(other_names)[:_N_NAMES_SHOWN])
        log.info(
            "Left out %s in %s, of a type that is not read: %s%s",
            counted(len(other_names), "file"),
            folder,
            shown,
            ", …" * (len(other_names) > _N_NAMES_SHOWN),
        )
    return sorted(names, key=_natural_order)


def _is_hidden(name: str) -> bool:
    """Return True for a hidden file or folder, Word's lock file, or what macOS adds to a ZIP."""
    return name.startswith((".", "~$", "__MACOSX"))


def _has_document_suffix(name: str) -> bool:
    """Return True if a file's suffix is that of a document type, of plain text or of a language."""
    suffix = plain_suffix(name)
    is_language = len(suffix) == len(".en") and language_named(suffix[1:], ()) is not None
    return bool(type_by_suffix(DocumentType, name)) or suffix in _PLAIN_SUFFIXES or is_language


def _natural_order(name: str) -> list[str]:
    """Return a key by which chapter2 sorts before chapter10."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def read_folder(
    files: dict[str, InputFile], name: str, language: str | None, *, lines: bool
) -> Folder:
    """Read the files of the folder called `name`. One that cannot be read gets a warning."""
    documents = {}
    for path, file in files.items():
        try:
            documents[path] = read_document(file, language, lines=lines)
        except ShiftalignError as error:
            log.warning("%s. It is left out", str(error).removesuffix("."))
        except OSError as error:
            log.warning("%s: %s. It is left out", file.name, error.strerror)
    if not documents:
        raise ShiftalignError(f"{name} holds no document that can be read")
    return documents


def match_names(
    sources: Collection[str], targets: Collection[str], langs: tuple[str, str] | None
) -> dict[str, str]:
    """Map source paths to the target paths that are the same, or else differ only in language.

    The suffixes may differ too. A path that could belong to several others is not matched.
    """
    partners = {path: path for path in sources if path in targets}
    source_language, target_language = langs or (None, None)
    for keeps_suffix in True, False:
        free_targets = set(targets) - set(partners.values())
        by_key = _by_key(free_targets, target_language, keeps_suffix=keeps_suffix)
        free_sources = set(sources) - set(partners)
        for key, path in _by_key(free_sources, source_language, keeps_suffix=keeps_suffix).items():
            if key in by_key:
                partners[path] = by_key[key]
    return partners


def _by_key(
    paths: Collection[str], language: str | None, *, keeps_suffix: bool
) -> dict[tuple[str, ...], str]:
    """Map the words that are left of a path without its languages to the one path that has them.

    Of several such paths, one in the wanted language is taken, or else one that names no language.
    """
    groups: dict[tuple[str, ...], list[str]] = {}
    for path in paths:
        words = tuple(word for word, tag in _words_of(path) if not tag)
        has_type = keeps_suffix and type_by_suffix(DocumentType, path)
        groups.setdefault((*words, plain_suffix(path) if has_type else ""), []).append(path)
    chosen = {key: _in_language(group, language) for key, group in groups.items()}
    return {key: group[0] for key, group in chosen.items() if len(group) == 1}


def _in_language(paths: Sequence[str], language: str | None) -> Sequence[str]:
    """Return those of the paths that name the language, or else that name none, or else all."""
    named = [path for path in paths if language and _names_language(path, language)]
    return named or [path for path in paths if not any(tag for _, tag in _words_of(path))] or paths


def _names_language(path: str, language: str) -> bool:
    """Return True if a word of a path is the code or the English name of this language."""
    return any(tag and same_base(tag, language) for _, tag in _words_of(path))


def _words_of(path: str) -> Iterator[tuple[str, str | None]]:
    """Yield each word of a path but its type's suffix, with the language that it names, if any."""
    stem = PurePosixPath(path)
    if stem.suffix.lower() in COMPRESSION:
        stem = stem.with_suffix("")
    if type_by_suffix(DocumentType, path) or plain_suffix(path) in _PLAIN_SUFFIXES:
        stem = stem.with_suffix("")
    for match in _PATH_WORD.finditer(str(stem)):
        if tag := language_named(match[1], ()):
            yield match[0], tag
        else:
            for word in re.split("[-_]", match[0]):
                yield word.casefold(), language_named(word, ())
