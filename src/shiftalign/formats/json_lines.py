"""Read and write JSON Lines, and read a file that is one JSON value."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from shiftalign.errors import REWORDING, ShiftalignError
from shiftalign.formats.files import (
    OpenText,
    checked_line,
    open_text,
    plain_suffix,
    why_unreadable,
    without_byte_order_mark,
)
from shiftalign.formats.records import InputFile
from shiftalign.formats.unwritable import writable

Record = dict[str, Any]

MAX_RECORD_CHARACTERS = 2_000_000  # A judgement: ten times the limit on a line of text.

# Many readers take these characters for line ends.
_ESCAPES = {"\x85": r"\u0085", "\u2028": r"\u2028", "\u2029": r"\u2029"}
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)


class JsonLine(NamedTuple):
    """One line of a JSONL file. Its `value` is None if the line is blank or has an `error`."""

    number: int
    value: Any
    error: str | None
    text: str | None
    """The line as it was read, or None if it was too long to keep."""


def json_lines(
    text: OpenText, encoding: str, longest: int = MAX_RECORD_CHARACTERS
) -> Iterator[JsonLine]:
    """Parse each line of an open file. One that is bad, or over `longest`, gets an error."""
    for number, line in enumerate(text.lines(longest), 1):
        value, error = None, why_unreadable(line, encoding, longest)
        if line and line.strip() and not error:
            try:
                value = json.loads(without_byte_order_mark(line))
            except (ValueError, RecursionError) as problem:
                cause = getattr(problem, "msg", "too deep or too large").removesuffix(" at")
                error = f"not a whole JSON value on one line: {cause}"
        yield JsonLine(number, value, error, line)


def read_json_lines(path: str, encoding: str = "utf-8") -> Iterator[JsonLine]:
    """Open a JSONL file and parse each line. A bad line gets an error, and the rest go on."""
    with open_text(path, encoding) as text:
        yield from json_lines(text, encoding)


def starts_json_lines(first_line: str) -> bool:
    """Return True if a first line shows that its file is JSONL, where the name does not say."""
    if not re.match(r'\s*\{\s*"[^"]*"\s*:', first_line):
        return False
    try:
        json.loads(first_line)
    except (ValueError, RecursionError):  # It may only be cut short, or may be a sentence pair.
        return "|||" not in first_line and "\t" not in first_line
    return True


def as_json_line(record: object) -> str:
    """Serialise a value as JSON that any reader takes for one line, with no line ending."""
    text = writable(_ENCODER.encode(record), "JSON")
    for character, escape in _ESCAPES.items():
        text = text.replace(character, escape)
    return text


def error_and_warning_fields(error: str | None, warnings: Sequence[str]) -> Record:
    """Return a record's 'error' and 'warnings' fields, leaving out those that are empty."""
    record: Record = {}
    reword = REWORDING.get()
    if error:
        record["error"] = reword(error)
    if warnings:
        record["warnings"] = [reword(warning) for warning in warnings]
    return record


MAX_JSON_CHARACTERS = 200_000_000  # A judgement, since the whole document is held in memory.


def is_json_lines(text: OpenText, file: InputFile) -> bool:
    """Return True if a file has a JSON value on each line, rather than one for the whole file.

    The name is not enough, since doccano names its lines .json. Nor is the first line, since SQuAD
    is all on one line, so SQuAD is told by its first key.
    """
    if plain_suffix(file.path) in (".jsonl", ".ndjson"):
        return True
    start = text.first_line[:200].replace(" ", "")
    is_squad = start.startswith(('{"data":[', '{"version":'))
    is_whole_object = text.first_line.rstrip().endswith("}")
    return starts_json_lines(text.first_line) and is_whole_object and not is_squad


def read_json_document(text: OpenText, file: InputFile) -> Any:
    """Parse a whole file as one JSON value. An error names the line and the column."""
    return parse_json_document("".join(_checked_lines(text, file)), file, json.JSONDecoder())


def parse_json_document(text: str, file: InputFile, decoder: json.JSONDecoder) -> Any:
    """Parse a file's whole text with a decoder. An error names the line and the column."""
    try:
        return decoder.decode(text)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise ShiftalignError(
            f"{file.name}, line {error.lineno}, column {error.colno}: not valid JSON: {cause}"
        ) from error
    except (ValueError, RecursionError) as error:
        raise ShiftalignError(f"{file.name}: its JSON is too deep or too large") from error


def _checked_lines(text: OpenText, file: InputFile) -> Iterator[str]:
    """Yield a file's lines. Raise an error if one is undecodable, or if all are too much text."""
    n_characters = 0
    for number, line in enumerate(text.lines(MAX_JSON_CHARACTERS), 1):
        n_characters += MAX_JSON_CHARACTERS + 1 if line is None else len(line)
        if n_characters > MAX_JSON_CHARACTERS:
            raise ShiftalignError(
                f"{file.name} has over {MAX_JSON_CHARACTERS:,} characters. Split it"
            )
        yield checked_line(line, f"{file.name}, line {number}", file.encoding, MAX_JSON_CHARACTERS)
