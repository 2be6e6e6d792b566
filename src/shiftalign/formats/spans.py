"""JSONL records of a text and its character spans."""

from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import Any, NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import checked_lines, plain_suffix
from shiftalign.formats.jsonl import MAX_RECORD_CHARACTERS, read_records, records

MAX_SPANS = 1000
_KEYS = ("spans", "entities", "labels", "label")  # Prodigy's, spaCy's and doccano's.


class Annotated(NamedTuple):
    text: str
    spans: list[dict[str, Any]]
    others: dict[str, Any]
    """The rest of the record, such as its id."""
    line: int


def checked_spans(text: str, spans: Any) -> list[dict[str, Any]]:
    """From mappings with 'start' and 'end', or from (start, end) and (start, end, label)."""
    if not isinstance(spans, list | tuple) or len(spans) > MAX_SPANS:
        raise ShiftalignError(f"spans are a list of at most {MAX_SPANS:,}, not {spans!r:.60}")
    found = []
    for given in spans:
        listed = isinstance(given, list | tuple) and len(given) <= 3
        span = dict(zip(("start", "end", "label"), given, strict=False)) if listed else given
        if isinstance(span, Mapping) and "start" not in span:  # As doccano names them.
            span = {key.removesuffix("_offset"): value for key, value in span.items()}
        ends = [span.get(k) for k in ("start", "end")] if isinstance(span, Mapping) else []
        if [*map(type, ends)] != [int, int]:
            raise ShiftalignError(
                f"a span needs whole numbers as 'start' and 'end', not {given!r:.60}"
            )
        start, end = span["start"], span["end"]
        if not 0 <= start < end <= len(text):
            raise ShiftalignError(
                f"the span from {start} to {end} is empty, or outside a text of {len(text)} "
                "characters"
            )
        if isinstance(span.get("text"), str) and span["text"].strip() != text[start:end].strip():
            raise ShiftalignError(
                f"the span from {start} to {end} is {text[start:end]!r:.40}, and not "
                f"{span['text']!r:.40}. Offsets count code points from 0, and the end is not "
                "part of the span"
            )
        found.append(dict(span))
    return found


def read_annotated(path: str, encoding: str) -> Iterator[Annotated]:
    for number, (place, record) in enumerate(read_records(path, encoding), 1):
        if record is None:
            continue
        text = _text(record, place)
        key = next((k for k in _KEYS if isinstance(record.get(k), list)), None)
        if key is None:
            raise ShiftalignError(f"{place}: a record needs a list of 'spans', which may be empty")
        try:
            spans = checked_spans(text, record[key])
        except ShiftalignError as error:
            raise ShiftalignError(f"{place}: {error}") from error
        dropped = ("text", "tokens", key)
        yield Annotated(text, spans, {k: v for k, v in record.items() if k not in dropped}, number)


def read_translations(path: str, encoding: str) -> Iterator[Annotated]:
    """Records with a 'text' if the first line is one, or else one text a line."""
    lines = checked_lines(path, MAX_RECORD_CHARACTERS, encoding)
    first = list(islice(lines, 1))
    lines = chain(first, lines)
    if plain_suffix(path) != ".jsonl" and not (first and first[0][1].startswith('{"')):
        yield from (Annotated(line, [], {}, number) for number, line in lines)
        return
    for number, (place, record) in enumerate(records(lines, path), 1):
        if record is not None:
            record = {"text": record} if isinstance(record, str) else record
            text = _text(record, place)
            yield Annotated(text, [], {k: v for k, v in record.items() if k != "text"}, number)


def _text(record: Any, place: str) -> str:
    if not isinstance(record, dict) or not isinstance(record.get("text"), str):
        raise ShiftalignError(f"{place}: a record needs its 'text', as a string")
    return record["text"]
