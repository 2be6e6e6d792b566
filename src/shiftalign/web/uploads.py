"""Receive the files that the page uploads, and reword messages about them for the page.

An upload's body is the files' bytes end to end. Its query lists their roles, names and sizes.
"""

import json
import logging
import os
import re
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from shiftalign.errors import ShiftalignError, rewording_stored_messages
from shiftalign.formats.localisation.xliff import ICU_FILE_MARK
from shiftalign.formats.write_errors import temporary_folder
from shiftalign.reporting import counted
from shiftalign.web.wording import with_control_names

FileRole = Literal["text", "translation", "links", "glossary", "work"]
Shape = TypeVar("Shape", bound=BaseModel)

OUTPUT_PREFIX = "new-"
"""A file that is made from an upload has its name with this before it, and is called the same."""

_LAST_TWO_SUFFIXES = re.compile(r"(?:\.[a-z0-9]{1,9}){0,2}$")
_MAX_WARNINGS = 5  # A judgement: more would push the pairs out of sight.


class UploadedFile(BaseModel):
    """The role, name and size in bytes of one file in an upload."""

    role: FileRole
    name: str = Field(max_length=300)
    size: int = Field(ge=0)


class UploadOptions(BaseModel):
    """The files of an upload, and the values of the page's controls for reading them."""

    files: list[UploadedFile] = Field(min_length=1, max_length=4)
    langs: str = Field("", max_length=80)
    encoding: str = Field("", max_length=80)
    columns: str = Field("", max_length=200)
    words: Literal["auto", "raw", "split"] = "auto"
    """Whether the text is raw or already split into words, or whether that is to be guessed."""
    base: bool = False
    """Whether the links count from 1."""
    swap: bool = False
    """Whether the links are target first."""
    checked: bool = False
    """Whether a person has already checked the links."""
    lines: bool = False
    """Whether each line of a document is one sentence."""

    @property
    def encoding_name(self) -> str:
        """Return the encoding that the user typed, or else the default."""
        return self.encoding.strip() or "utf-8"


def parse_options(query: str) -> UploadOptions:
    """Parse and check the JSON in an upload's query."""
    return parse_json(UploadOptions, query)


def parse_json(shape: type[Shape], text: str | bytes) -> Shape:
    """Parse some JSON that the page has sent, or raise an error if it has another shape."""
    try:
        return shape.model_validate(json.loads(text))
    except ValidationError as error:
        raise ShiftalignError(f"the request is wrong: {error.errors()[0]['msg']}") from error
    except (ValueError, RecursionError) as error:
        raise ShiftalignError("the request is not valid JSON") from error


@contextmanager
def saved_uploads(
    options: UploadOptions,
    content: bytes,
    *needed_roles: FileRole,
    absent: Collection[str] = (),
    max_warnings: int = _MAX_WARNINGS,
) -> Iterator[tuple[dict[FileRole, str], list[str]]]:
    """Save an upload's files in a temporary folder, so that the library's readers can open them.

    Errors and warnings are reworded to name the user's files and the page's controls. Of the name
    that the user gave a file, only what says how to read it is used on disk.

    Args:
        options: The upload's query.
        content: Its body.
        needed_roles: The roles that it must have a file for.
        absent: The arguments whose controls do not apply to these files.
        max_warnings: The most warnings to keep. The rest are counted in one more.

    Yields:
        The path of each file by its role, and a list that holds the warnings once the `with` block
        has ended.
    """
    if sum(file.size for file in options.files) != len(content):
        raise ShiftalignError("the files did not arrive whole")
    for role in needed_roles:
        if all(file.role != role for file in options.files):
            raise ShiftalignError(f"give the {role} too")
    with temporary_folder() as folder:
        paths: dict[FileRole, str] = {}
        shown_names = {}
        offset = 0
        for file in options.files:
            path = folder / _name_on_disk(file)
            path.write_bytes(memoryview(content)[offset : offset + file.size])
            offset += file.size
            paths[file.role] = str(path)
            shown_names[str(path)] = shown_names[str(folder / (OUTPUT_PREFIX + path.name))] = (
                file.name
            )
        shown_names[f"{folder}{os.sep}"] = ""
        any_path = re.compile("|".join(map(re.escape, shown_names)))

        def reword(message: str) -> str:
            """Replace arguments by the page's controls, and temporary paths by the user's names."""
            message = with_control_names(message, absent)
            return any_path.sub(lambda match: shown_names[match[0]], message)

        with collect_warnings() as warnings, rewording_stored_messages(reword):
            try:
                yield paths, warnings
            except ShiftalignError as error:
                raise ShiftalignError(reword(str(error))) from error
        distinct = list(dict.fromkeys(warnings))
        warnings[:] = map(reword, distinct[:max_warnings])
        if len(distinct) > max_warnings:
            warnings.append(f"And {counted(len(distinct) - max_warnings, 'more warning')}.")


def _name_on_disk(file: UploadedFile) -> str:
    """Return a file's role, followed by those parts of its name that say how to read it."""
    suffixes = _LAST_TWO_SUFFIXES.search(file.name.lower())
    mark = ICU_FILE_MARK if f"{ICU_FILE_MARK}." in file.name else ""
    return f"{file.role}{mark}{suffixes[0] if suffixes else ''}"


class _ThreadWarningCollector(logging.Handler):
    """Keeps the warnings that are logged by the thread that created it."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.warnings: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        """Keep a record's message, unless it comes from another request's thread."""
        if record.thread == self._thread:
            self.warnings.append(record.getMessage())


@contextmanager
def collect_warnings() -> Iterator[list[str]]:
    """Yield a list that gathers this thread's warnings, which otherwise only reach the terminal."""
    logger, collector = logging.getLogger("shiftalign"), _ThreadWarningCollector()
    logger.addHandler(collector)
    try:
        yield collector.warnings
    finally:
        logger.removeHandler(collector)
