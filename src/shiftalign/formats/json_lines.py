"""One JSON value a line."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import checked_lines, display_name

Record = dict[str, Any]

MAX_RECORD_CHARACTERS = 2_000_000

# Many readers take the first three for line ends. A lone surrogate cannot be written as UTF-8.
_ESCAPED = re.compile("[\x85\u2028\u2029\ud800-\udfff]")


def read_records(path: str, encoding: str = "utf-8") -> Iterator[tuple[str, Any]]:
    """Each with its place, for messages. A blank line gives None."""
    return records(checked_lines(path, MAX_RECORD_CHARACTERS, encoding), path)


def records(lines: Iterable[tuple[int, str]], path: str) -> Iterator[tuple[str, Any]]:
    """As `read_records`, from numbered lines."""
    for number, line in lines:
        place = f"{display_name(path)}, line {number}"
        yield place, parse_line(line, place)


def parse_line(line: str, place: str) -> Any:
    try:
        return json.loads(line) if line.strip() else None
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", "too deep or too large")
        raise ShiftalignError(f"{place}: not a whole JSON value on one line: {reason}") from error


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
