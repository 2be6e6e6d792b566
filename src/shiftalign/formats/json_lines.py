"""One JSON value a line."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from shiftalign.formats.files import OpenText, open_text, unreadable

Record = dict[str, Any]

MAX_RECORD_CHARACTERS = 2_000_000

# Many readers take the first three for line ends. A lone surrogate cannot be written as UTF-8.
_ESCAPED = re.compile("[\x85\u2028\u2029\ud800-\udfff]")


class JsonLine(NamedTuple):
    """One line's value, which is None if the line is blank or has an `error`."""

    number: int
    value: Any
    error: str | None
    text: str | None
    """As it was read."""


def json_lines(
    text: OpenText, encoding: str, longest: int = MAX_RECORD_CHARACTERS
) -> Iterator[JsonLine]:
    for number, line in enumerate(text.lines(longest), 1):
        value, error = None, unreadable(line, encoding, longest)
        if line and line.strip() and not error:
            try:
                value = json.loads(line.lstrip("\ufeff"))
            except (ValueError, RecursionError) as problem:
                cause = getattr(problem, "msg", "too deep or too large").removesuffix(" at")
                error = f"not a whole JSON value on one line: {cause}"
        yield JsonLine(number, value, error, line)


def read_json_lines(path: str, encoding: str = "utf-8") -> Iterator[JsonLine]:
    with open_text(path, encoding) as text:
        yield from json_lines(text, encoding)


def starts_json_lines(first_line: str) -> bool:
    """Whether a file with no telling name, such as a pipe, is JSONL."""
    if not re.match(r'\s*\{\s*"[^"]*"\s*:', first_line):
        return False
    try:
        json.loads(first_line)
    except (ValueError, RecursionError):  # It may only be cut short, or may be a sentence pair.
        return "|||" not in first_line and "\t" not in first_line
    return True


def as_line(record: object) -> str:
    text = json.dumps(record, ensure_ascii=False)
    return _ESCAPED.sub(lambda char: f"\\u{ord(char[0]):04x}", text)


def doubts(error: str | None, warnings: Sequence[str]) -> Record:
    """The keys 'error' and 'warnings', each only if there is something to say."""
    record: Record = {}
    if error:
        record["error"] = error
    if warnings:
        record["warnings"] = warnings
    return record
