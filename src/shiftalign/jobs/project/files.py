"""Project the records of an annotated file onto those of its translation."""

from collections.abc import Iterable, Iterator
from itertools import chain, tee, zip_longest
from typing import Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import display_name
from shiftalign.formats.json_lines import doubts
from shiftalign.formats.records import AnnotatedText, InputFile
from shiftalign.formats.table import Annotation, AnnotationType
from shiftalign.jobs.project.projector import Projector
from shiftalign.jobs.project.records import span_records
from shiftalign.jobs.project.results import Projection

_UNITS = {Annotation.LABELS: "sentence", Annotation.SPANS: "text", Annotation.TAGS: "line"}

RecordPair = tuple[AnnotatedText, AnnotatedText]
"""A source and its translation."""


def read_pairs(
    file_type: AnnotationType, source: InputFile, target: InputFile
) -> Iterator[RecordPair]:
    """The two files must have the same number of records, and the same ids if both have any."""
    source_name, target_name = display_name(source.path), display_name(target.path)
    both = zip_longest(file_type.read(source), file_type.read_translations(target))
    for n_whole, (first, second) in enumerate(both):
        if first is None or second is None:
            surplus = [a or b for a, b in chain([(first, second)], both)]
            if not any(record.text or record.error for record in surplus):
                return  # Blank lines at the end of one file.
            n_sources = n_whole + (len(surplus) if first else 0)
            n_targets = n_whole + (len(surplus) if second else 0)
            raise ShiftalignError(
                f"each {_UNITS[file_type.annotation]} needs a translation, but {source_name} has "
                f"{n_sources} and {target_name} has {n_targets}"
            )
        source_id, target_id = first.extra.get("id"), second.extra.get("id")
        if source_id is not None and target_id is not None and str(source_id) != str(target_id):
            raise ShiftalignError(
                f"{target_name}, line {second.line}: the id is {target_id!r:.40}, but that of its "
                f"source is {source_id!r:.40}. The two files must be in the same order"
            )
        yield first, second


def project_pairs(
    projector: Projector, annotation: Annotation, pairs: Iterable[RecordPair]
) -> Iterator[tuple[AnnotatedText, Projection, AnnotatedText]]:
    """Each source with its projection, and its translation as that is to be written."""
    ahead, behind = tee(pairs)
    items: Iterator[Any] = (
        ("", (), target.text)
        if source.error or target.error
        else (source.text, source.annotations, target.text)
        for source, target in ahead
    )
    if annotation is Annotation.LABELS:
        results = projector.labels_stream(items)
    elif annotation is Annotation.SPANS:
        results = projector.spans_stream(items)
    else:
        results = projector.markup_stream((source, target) for source, _, target in items)
    for result, (source, target) in zip(results, behind, strict=True):
        if source.error or target.error:
            error = source.error or f"in line {target.line} of the translation: {target.error}"
            result, source = Projection(result.text, error=error), source._replace(annotations=())
        yield source, result, _annotated(annotation, source, target, result)


def _annotated(
    annotation: Annotation, source: AnnotatedText, target: AnnotatedText, result: Projection
) -> AnnotatedText:
    if annotation is Annotation.LABELS:
        return target._replace(annotations=result.labels or ())
    if annotation is Annotation.TAGS:
        return target._replace(text=result.text)
    extra = {**source.extra, **target.extra, **doubts(result.error, result.warnings)}
    return target._replace(annotations=span_records(source.annotations, result), extra=extra)
