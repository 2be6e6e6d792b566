"""JSONL records of a text and its character spans."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import plain_suffix
from shiftalign.formats.json_lines import (
    MAX_RECORD_CHARACTERS,
    JsonLine,
    as_line,
    doubts,
    json_lines,
    starts_json_lines,
)
from shiftalign.formats.plain_lines import plain_texts
from shiftalign.formats.records import AnnotatedText, InputFile
from shiftalign.text.offsets import other_units
from shiftalign.text.values import plain

MAX_SPANS = 1000
_KEYS = ("spans", "entities", "labels", "label")  # Prodigy's, spaCy's and doccano's.


def checked_spans(text: str, spans: Any) -> list[dict[str, Any]]:
    """From mappings with 'start' and 'end', or from (start, end) and (start, end, label)."""
    spans = plain(spans)
    if not isinstance(spans, list | tuple):
        raise ShiftalignError(f"spans are a list, not {spans!r:.60}")
    if len(spans) > MAX_SPANS:
        raise ShiftalignError(f"a text may have at most {MAX_SPANS:,} spans, not {len(spans):,}")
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
                f"characters{other_units(text, start, end)}"
            )
        if isinstance(span.get("text"), str) and span["text"].strip() != text[start:end].strip():
            raise ShiftalignError(
                f"the span from {start} to {end} is {text[start:end]!r:.40}, and not "
                f"{span['text']!r:.40}. Offsets count code points from 0, and the end is not "
                f"part of the span{other_units(text, start, end)}"
            )
        found.append(dict(span))
    return found


def read(file: InputFile) -> Iterator[AnnotatedText]:
    with file.open() as text:
        for line in json_lines(text, file.encoding):
            if line.value is not None or line.error:
                yield _annotated(line)


def _annotated(line: JsonLine) -> AnnotatedText:
    found = _text_of(line.number, line.value, line.error)
    if found.error:
        return found
    key = next((k for k in _KEYS if isinstance(found.extra.get(k), list)), None)
    extra = {k: v for k, v in found.extra.items() if k not in ("tokens", key)}
    try:
        if key is None:
            raise ShiftalignError("a record needs a list of 'spans', which may be empty")
        spans = checked_spans(line.value["text"], found.extra[key])
    except ShiftalignError as error:
        return found._replace(extra=extra, error=str(error))
    return found._replace(annotations=spans, extra=extra)


def read_translations(file: InputFile) -> Iterator[AnnotatedText]:
    """Records with a 'text' if the first line is one, or else one text a line."""
    with file.open() as text:
        if plain_suffix(file.path) != ".jsonl" and not starts_json_lines(text.first_line):
            yield from plain_texts(text, file, MAX_RECORD_CHARACTERS)
            return
        for number, record, error, _ in json_lines(text, file.encoding):
            if record is not None or error:
                yield _text_of(
                    number, {"text": record} if isinstance(record, str) else record, error
                )


def write(records: Iterable[AnnotatedText]) -> Iterator[str]:
    for record in records:
        extra = dict(record.extra)
        problems = doubts(extra.pop("error", None), extra.pop("warnings", ()))
        yield as_line(extra | {"text": record.text, "spans": record.annotations} | problems) + "\n"


def _text_of(number: int, record: Any, error: str | None) -> AnnotatedText:
    if error or not isinstance(record, dict) or not isinstance(record.get("text"), str):
        return AnnotatedText("", number, error=error or "a record needs its 'text', as a string")
    return AnnotatedText(
        record["text"], number, extra={k: v for k, v in record.items() if k != "text"}
    )
