"""What the reader of a dataset gives, and what it takes back."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import plain_suffix
from shiftalign.formats.json_document import is_json_lines, read_document
from shiftalign.formats.json_lines import MAX_RECORD_CHARACTERS, json_lines
from shiftalign.formats.plain_lines import plain_texts
from shiftalign.formats.records import InputFile

Span = tuple[int, int]


class Item(NamedTuple):
    """A text with spans, and its translation."""

    place: str
    """For messages, such as 'line 3'."""
    source: str = ""
    spans: Sequence[Span] = ()
    target: str = ""
    names: Sequence[str] = ()
    """What a message calls each span."""
    error: str | None = None
    are_phrases: bool = False
    """Whether its spans are such as answers, and not names."""


Found = Sequence[Span | None]
"""For each of an item's spans."""


class Stretch(NamedTuple):
    """A record, or a whole document."""

    items: Sequence[Item]
    written: Callable[[Sequence[Found]], str]


class JsonRecord(NamedTuple):
    place: str
    value: Any
    error: str | None = None


class JsonFile:
    """Its records are its lines, or the items of its list, or else its one value."""

    def __init__(self, file: InputFile) -> None:
        self.file, self.name, self.document = file, file.name, None
        with file.open() as text:
            self.is_lines = is_json_lines(text, file)
            self.is_text = not self.is_lines and plain_suffix(file.path) != ".json"
            if not self.is_lines and not self.is_text:
                self.document = read_document(text, file)

    def __iter__(self) -> Iterator[JsonRecord]:
        """A file that is not JSON has a string on each line."""
        if not self.is_lines and not self.is_text:
            values = self.document if isinstance(self.document, list) else [self.document]
            yield from (JsonRecord(f"record {k}", value) for k, value in enumerate(values, 1))
            return
        with self.file.open() as text:
            if self.is_text:
                for own in plain_texts(text, self.file, MAX_RECORD_CHARACTERS):
                    yield JsonRecord(f"line {own.line}", own.text, own.error)
                return
            for number, value, error, _ in json_lines(text, self.file.encoding):
                if value is not None or error:
                    yield JsonRecord(f"line {number}", value, error)

    @property
    def first(self) -> Any:
        return next((record.value for record in self if not record.error), None)


def in_step(source: JsonFile, target: JsonFile) -> Iterator[tuple[JsonRecord, JsonRecord]]:
    """The two must have the same number of records, and the same ids if both have any."""
    for first, second in zip_longest(source, target):
        if first is None and second.value == "":
            continue
        if first is None or second is None:
            more, fewer = (target, source) if first is None else (source, target)
            raise ShiftalignError(
                f"each text needs a translation, but {more.name} has more than {fewer.name}"
            )
        ids = [own.value.get("id") for own in (first, second) if isinstance(own.value, dict)]
        if len(ids) == 2 and None not in ids and str(ids[0]) != str(ids[1]):
            raise ShiftalignError(
                f"{target.name}, {second.place}: the id is {ids[1]!r:.40}, but that of its source "
                f"is {ids[0]!r:.40}. The two files must be in the same order"
            )
        yield first, second


def translation_of(record: JsonRecord, key: str) -> str:
    """The string itself, or else that under the source's key, 'translation' or 'text'."""
    value = record.value
    if isinstance(value, dict):
        own = value["data"] if isinstance(value.get("data"), dict) else value
        value = next((own[k] for k in ("translation", key, "text") if k in own), None)
    if record.error or not isinstance(value, str):
        problem = record.error or f"it needs its {key!r}, as a string"
        raise ShiftalignError(f"in {record.place} of the translation: {problem}")
    return value


def laid_out(stretches: Iterable[Stretch], *, is_lines: bool) -> Iterator[Stretch]:
    """Records on a line each, or as one list."""

    def framed(before: str, own: Stretch, found: Sequence[Found]) -> str:
        return before + own.written(found) + "\n" * is_lines

    before = "" if is_lines else "[\n"
    for stretch in stretches:
        yield Stretch(stretch.items, partial(framed, before, stretch))
        before = "" if is_lines else ",\n"
    if not is_lines:
        yield Stretch((), lambda found: "\n]\n" if before == ",\n" else "[]\n")
