"""JSONL records of a text and its character spans."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import checked_lines, plain_suffix
from shiftalign.formats.json_lines import (
    MAX_RECORD_CHARACTERS,
    as_line,
    doubts,
    read_records,
    records,
)
from shiftalign.formats.records import AnnotatedText, InputFile

MAX_SPANS = 1000
_KEYS = ("spans", "entities", "labels", "label")  # Prodigy's, spaCy's and doccano's.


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


def read(file: InputFile) -> Iterator[AnnotatedText]:
    for number, (place, record) in enumerate(read_records(file.path, file.encoding), 1):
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
        extra = {k: v for k, v in record.items() if k not in ("text", "tokens", key)}
        yield AnnotatedText(text, number, spans, extra)


def read_translations(file: InputFile) -> Iterator[AnnotatedText]:
    """Records with a 'text' if the first line is one, or else one text a line."""
    lines = checked_lines(file.path, MAX_RECORD_CHARACTERS, file.encoding)
    first = list(islice(lines, 1))
    lines = chain(first, lines)
    if plain_suffix(file.path) != ".jsonl" and not (first and first[0][1].startswith('{"')):
        yield from (AnnotatedText(line, number) for number, line in lines)
        return
    for number, (place, record) in enumerate(records(lines, file.path), 1):
        if record is not None:
            record = {"text": record} if isinstance(record, str) else record
            text = _text(record, place)
            yield AnnotatedText(
                text, number, extra={k: v for k, v in record.items() if k != "text"}
            )


def write(records: Iterable[AnnotatedText]) -> Iterator[str]:
    for record in records:
        extra = dict(record.extra)
        problems = doubts(extra.pop("error", None), extra.pop("warnings", ()))
        yield as_line(extra | {"text": record.text, "spans": record.annotations} | problems) + "\n"


def _text(record: Any, place: str) -> str:
    if not isinstance(record, dict) or not isinstance(record.get("text"), str):
        raise ShiftalignError(f"{place}: a record needs its 'text', as a string")
    return record["text"]
