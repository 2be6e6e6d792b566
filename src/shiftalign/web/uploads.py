"""The files that the page sends: their bytes end to end, and a list of them in the query."""

import logging
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from shiftalign.errors import ShiftalignError

Role = Literal["text", "translation", "links"]

_CONTROLS = {
    "--langs": "“Languages”",
    "pass --encoding": "give its “Encoding”",
    "--encoding": "“Encoding”",
    "--columns": "“Columns”",
    "--lines": "“One sentence on each line”",
    "--gold-base 1": "“Links count from 1”",
    "--swap": "“Links are target first”",
    "--raw": "“Raw text”",
}


class Upload(BaseModel):
    """One file."""

    role: Role
    name: str = Field(max_length=300)
    size: int = Field(ge=0)


class Options(BaseModel):
    """The files, and the page's controls. Each stands for a flag of the command line."""

    files: list[Upload] = Field(min_length=1, max_length=3)
    langs: str = Field("", max_length=80)
    encoding: str = Field("", max_length=80)
    columns: str = Field("", max_length=200)
    words: Literal["auto", "raw", "split"] = "auto"
    base: bool = False
    swap: bool = False
    checked: bool = False
    lines: bool = False


def options_of(query: str) -> Options:
    try:
        return Options.model_validate_json(query)
    except ValidationError as error:
        raise ShiftalignError(f"the options are wrong: {error.errors()[0]['msg']}") from error


@contextmanager
def saved(options: Options, content: bytes) -> Iterator[tuple[dict[Role, str], list[str]]]:
    """Their paths, and any warnings. Messages name the user's files, and the page's controls.

    Of a file's own name, only its suffixes are used.
    """
    if sum(file.size for file in options.files) != len(content):
        raise ShiftalignError("the files did not arrive whole")
    with tempfile.TemporaryDirectory() as folder:
        paths: dict[Role, str] = {}
        names, done = {}, 0
        for file in options.files:
            suffixes = re.search(r"(?:\.[a-z0-9]{1,9}){0,2}$", file.name.lower())
            path = Path(folder) / f"{file.role}{suffixes[0] if suffixes else ''}"
            path.write_bytes(memoryview(content)[done : done + file.size])
            paths[file.role], names[str(path)], done = str(path), file.name, done + file.size
        words = _CONTROLS | names | {f"{folder}/": ""}

        def reworded(message: str) -> str:
            return re.sub("|".join(map(re.escape, words)), lambda found: words[found[0]], message)

        with _warnings() as warnings:
            try:
                yield paths, warnings
            except ShiftalignError as error:
                raise ShiftalignError(reworded(str(error))) from error
        warnings[:] = map(reworded, warnings[:5])


def in_the_pages_words(message: str) -> str:
    return re.sub("|".join(_CONTROLS), lambda flag: _CONTROLS[flag[0]], message)


@contextmanager
def _warnings() -> Iterator[list[str]]:
    """Those of this thread, which would otherwise reach only the server's terminal."""
    found: list[str] = []
    thread = threading.get_ident()

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread:
                found.append(record.getMessage())

    logger, handler = logging.getLogger("shiftalign"), Collector(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield found
    finally:
        logger.removeHandler(handler)
