"""Refuse an annotated file and its translation that were given in the wrong order."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from shiftalign.errors import ShiftalignError
from shiftalign.formats.datasets.records import JsonFile
from shiftalign.formats.records import InputFile
from shiftalign.formats.table import AnnotationType, DatasetType


def refuse_swapped_datasets(file_type: DatasetType, source: InputFile, target: InputFile) -> None:
    """Raise an error if the source of a dataset has no spans at all, and its translation has."""

    def count_spans(annotated: InputFile, translation: InputFile) -> Iterator[int]:
        """Yield the number of spans of each text of `annotated` that can be read."""
        for part in file_type.read(JsonFile(annotated), JsonFile(translation)):
            yield from (len(text.spans) for text in part.items if not text.error)

    noun = "answers" if file_type.name == "squad" else "labels"
    refuse_swapped(count_spans, source, target, noun)


def refuse_swapped_records(file_type: AnnotationType, source: InputFile, target: InputFile) -> None:
    """Raise an error if a JSONL source has no spans at all, and its translation has."""

    def count_spans(annotated: InputFile, _: InputFile) -> Iterator[int]:
        """Yield the number of spans of each record that can be read."""
        for record in file_type.read(annotated):
            if not record.error:
                yield len(record.annotations)

    refuse_swapped(count_spans, source, target, "labels")


def refuse_swapped(
    count: Callable[[InputFile, InputFile], Iterator[int]],
    source: InputFile,
    target: InputFile,
    noun: str,
) -> None:
    """Raise an error if only the target has annotations, which `noun` names.

    `count` takes a file and its translation, and yields a count for each record of the first.
    """
    has_records = is_swapped = False
    for n_annotations in count(source, target):
        if n_annotations:
            return
        has_records = True
    with suppress(ShiftalignError):  # A translation need not be readable as an annotated file.
        is_swapped = has_records and any(count(target, source))
    if is_swapped:
        raise ShiftalignError(
            f"{source.name} has no {noun}, but {target.name} has. Give the file with the {noun} "
            "first, and its translation second"
        )
