"""A file of JSON: one value, or one on each line."""

import json
from collections.abc import Iterator
from typing import Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import OpenText, checked_line, plain_suffix
from shiftalign.formats.json_lines import starts_json_lines
from shiftalign.formats.records import InputFile

MAX_JSON_CHARACTERS = 200_000_000


def is_json_lines(text: OpenText, file: InputFile) -> bool:
    """doccano names its lines .json too. SQuAD is one line, and is told by its first key."""
    if plain_suffix(file.path) in (".jsonl", ".ndjson"):
        return True
    start = text.first_line[:200].replace(" ", "")
    is_squad = start.startswith(('{"data":[', '{"version":'))
    return (
        starts_json_lines(text.first_line) and not is_squad and text.first_line.rstrip()[-1] == "}"
    )


def read_document(text: OpenText, file: InputFile) -> Any:
    try:
        return json.loads("".join(_lines(text, file)))
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise ShiftalignError(
            f"{file.name}, line {error.lineno}, column {error.colno}: not valid JSON: {cause}"
        ) from error
    except (ValueError, RecursionError) as error:
        raise ShiftalignError(f"{file.name}: its JSON is too deep or too large") from error


def _lines(text: OpenText, file: InputFile) -> Iterator[str]:
    n_characters = 0
    for number, line in enumerate(text.lines(MAX_JSON_CHARACTERS), 1):
        n_characters += MAX_JSON_CHARACTERS + 1 if line is None else len(line)
        if n_characters > MAX_JSON_CHARACTERS:
            raise ShiftalignError(
                f"{file.name} has over {MAX_JSON_CHARACTERS:,} characters. Split it"
            )
        yield checked_line(line, f"{file.name}, line {number}", file.encoding, MAX_JSON_CHARACTERS)
