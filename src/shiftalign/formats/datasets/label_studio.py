"""Label Studio's exports of text tasks: JSON, and JSON-MIN."""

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
    Stretch,
    in_step,
    laid_out,
    translation_of,
)
from shiftalign.formats.json_lines import Record, as_line
from shiftalign.text.offsets import utf16_offsets

_HOLD_RESULTS = ("annotations", "predictions", "completions", "drafts")


def fits(record: Any) -> bool:
    if not isinstance(record, dict):
        return False
    regions = [_region(result) for results in _lists(record) for result in results]
    is_minimal = "annotation_id" in record or any("labels" in own for own in regions)
    return isinstance(record.get("data"), dict) or is_minimal


def read(source: JsonFile, target: JsonFile) -> Iterator[Stretch]:
    stretches = (_stretch(*both) for both in in_step(source, target))
    return laid_out(stretches, is_lines=source.is_lines)


def _data(task: Record) -> Record:
    return task["data"] if isinstance(task.get("data"), dict) else task


def _lists(task: Record) -> list[list[Any]]:
    """Of results. In JSON-MIN, any of the task's lists may be one."""
    if _data(task) is task:
        return [value for value in task.values() if isinstance(value, list)]
    holders = [own for key in _HOLD_RESULTS if isinstance(task.get(key), list) for own in task[key]]
    found = [own.get("result") for own in holders if isinstance(own, dict)]
    return [results for results in found if isinstance(results, list)]


def _region(result: Any) -> Record:
    """What holds its offsets. It is empty for a choice or a relation."""
    value = result.get("value", result) if isinstance(result, dict) else None
    return value if isinstance(value, dict) and "start" in value else {}


def _text_key(data: Record, regions: Sequence[Record]) -> str:
    """An export does not say which of a task's strings was labelled, but the regions' texts do."""
    keys = sorted((k for k in data if isinstance(data[k], str)), key=lambda key: key != "text")
    if not keys:
        raise ShiftalignError("a task needs its text, as a string")
    texts = [own["text"] for own in regions if isinstance(own.get("text"), str)]
    return max(keys, key=lambda key: sum(text in data[key] for text in texts))


def _stretch(first: JsonRecord, second: JsonRecord) -> Stretch:
    task = first.value
    try:
        if first.error or not isinstance(task, dict):
            raise ShiftalignError(first.error or "a task is a JSON object")
        regions = [own for results in _lists(task) for own in map(_region, results) if own]
        key = _text_key(_data(task), regions)
        text, translation = _data(task)[key], translation_of(second, key)
        given = [_with_line_breaks(own, text) for own in regions]
        in_code_points = _from_utf16(given, text)
        spans = checked_spans(text, in_code_points or given)
    except ShiftalignError as error:
        passed = as_line((task if isinstance(task, dict) else {}) | {"error": str(error)})
        return Stretch([Item(first.place, error=str(error))], lambda found: passed)
    edges = [(span["start"], span["end"]) for span in spans]
    names = [str(own.get("labels", "the region")).strip("[']") for own in regions]
    item = Item(first.place, text, edges, translation, names)
    return Stretch([item], partial(_written, task, key, translation, bool(in_code_points)))


def _with_line_breaks(region: Record, text: str) -> Record:
    """Label Studio writes one in a region's text as a backslash and an n."""
    own = region.get("text")
    if not isinstance(own, str) or own in text:
        return region
    return region | {"text": own.replace("\\n", "\n")}


def _from_utf16(regions: Sequence[Record], text: str) -> list[Record] | None:
    """Some versions count as JavaScript does. The regions' texts then fit only that way."""
    places = {unit: k for k, unit in enumerate(utf16_offsets(text))}
    if len(text) == max(places) or not all(
        type(k.get(end)) is int for k in regions for end in ("start", "end")
    ):
        return None
    moved = [k | {end: places.get(k[end], -1) for end in ("start", "end")} for k in regions]
    fit = [
        all(text[k["start"] : k["end"]] == k.get("text") for k in own) for own in (regions, moved)
    ]
    return moved if fit == [False, True] else None


def _written(task: Record, key: str, text: str, in_utf16: bool, found: Sequence[Found]) -> str:
    """A region that was not found is left out, and so are its relations."""
    _data(task)[key], spans = text, iter(found[0])
    units = utf16_offsets(text) if in_utf16 else range(len(text) + 1)
    for results in _lists(task):
        lost = []
        for result in filter(_region, results):
            if span := next(spans):
                own_text = (
                    {"text": text[slice(*span)]}
                    if isinstance(_region(result).get("text"), str)
                    else {}
                )
                _region(result).update(start=units[span[0]], end=units[span[1]], **own_text)
            else:
                lost.append(result)
        ids = [result["id"] for result in lost if "id" in result]
        results[:] = [own for own in results if not _is_lost(own, lost, ids)]
    return as_line(task)


def _is_lost(result: Any, lost: Sequence[Record], ids: Sequence[Any]) -> bool:
    if not isinstance(result, dict):
        return False
    is_related = any(result.get(key, ()) in ids for key in ("from_id", "to_id"))
    return is_related or any(result is own for own in lost)
