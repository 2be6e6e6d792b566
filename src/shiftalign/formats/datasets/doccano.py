"""doccano's exports of sequence labels, with or without relations."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.annotations.spans import checked_spans
from shiftalign.formats.datasets.records import (
    Found,
    Item,
    JsonFile,
    JsonRecord,
    Span,
    Stretch,
    in_step,
    laid_out,
    translation_of,
)
from shiftalign.formats.json_lines import Record, as_line

_KEYS = ("entities", "label", "labels", "annotations")


def fits(record: Any) -> bool:
    if not isinstance(record, dict) or "spans" in record or not _text_key(record):
        return False
    return any(isinstance(record.get(key), list) for key in _KEYS)


def read(source: JsonFile, target: JsonFile) -> Iterator[Stretch]:
    stretches = (_stretch(*both) for both in in_step(source, target))
    return laid_out(stretches, is_lines=source.is_lines)


def _spans_among(labels: list[Any]) -> list[Any]:
    """A string is a label of the whole text."""
    return [own for own in labels if not isinstance(own, str)]


def _text_key(record: Record) -> str | None:
    return next((key for key in ("text", "data") if isinstance(record.get(key), str)), None)


def _stretch(first: JsonRecord, second: JsonRecord) -> Stretch:
    record = first.value
    try:
        if first.error or not fits(record):
            raise ShiftalignError(first.error or "a record needs its 'text' and a list of labels")
        text_key, key = (
            str(_text_key(record)),
            next(k for k in _KEYS if isinstance(record.get(k), list)),
        )
        translation = translation_of(second, text_key)
        spans = checked_spans(record[text_key], _spans_among(record[key]))
    except ShiftalignError as error:
        kept = record if isinstance(record, dict) else {}
        passed = as_line(kept | {"error": str(error)})
        return Stretch([Item(first.place, error=str(error))], lambda found: passed)
    edges = [(span["start"], span["end"]) for span in spans]
    names = [str(span.get("label", "the span")) for span in spans]
    item = Item(first.place, record[text_key], edges, translation, names)
    return Stretch([item], partial(_written, record | {text_key: translation}, key, translation))


def _written(record: Record, key: str, text: str, found: Sequence[Found]) -> str:
    """A span that was not found is left out, and so are its relations."""
    both = list(zip(_spans_among(record[key]), found[0], strict=True))
    lost = [own.get("id") for own, span in both if not span and isinstance(own, dict)]
    classes = [own for own in record[key] if isinstance(own, str)]
    changes = {key: [*classes, *(_moved(own, span, text) for own, span in both if span)]}
    if isinstance(record.get("relations"), list):
        changes["relations"] = [
            own
            for own in record["relations"]
            if not isinstance(own, dict)
            or not any(own.get(k, ()) in lost for k in ("from_id", "to_id"))
        ]
    return as_line(record | changes)


def _moved(given: Any, span: Span, text: str) -> Any:
    if not isinstance(given, dict):
        return [*span, *given[2:]]
    keys = ("start", "end") if "start" in given else ("start_offset", "end_offset")
    own_text = {"text": text[slice(*span)]} if "text" in given else {}
    return given | dict(zip(keys, span, strict=True)) | own_text
