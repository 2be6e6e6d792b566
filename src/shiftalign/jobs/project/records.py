"""Project the records of a JSONL or tagged file onto those of its translation."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, tee, zip_longest
from typing import Any

from shiftalign.errors import ShiftalignError
from shiftalign.formats.datasets.records import (
    check_same_id,
)
from shiftalign.formats.json_lines import Record, error_and_warning_fields
from shiftalign.formats.records import AnnotatedText, InputFile
from shiftalign.formats.table import (
    Annotation,
    AnnotationType,
)
from shiftalign.jobs.project.markup import project_markup
from shiftalign.jobs.project.results import (
    CONFIDENCE_DECIMALS,
    Projection,
    ProjectionSummary,
)
from shiftalign.jobs.project.spans import SpanTask, project_spans
from shiftalign.pipeline.pipeline import Pipeline
from shiftalign.placing.codes import PlacingModel
from shiftalign.segments.tags import short_markup

_RECORD_NOUNS = {Annotation.SPANS: "text", Annotation.TAGS: "line"}

RecordPair = tuple[AnnotatedText, AnnotatedText]
"""An annotated source record and its translation."""


def read_pairs(
    file_type: AnnotationType, source: InputFile, target: InputFile
) -> Iterator[RecordPair]:
    """Yield each record of an annotated file with the same record of its translation."""
    records, translations = file_type.read(source), file_type.read_translations(target)
    return pair_records(records, translations, _RECORD_NOUNS[file_type.annotation], source, target)


def pair_records(
    records: Iterable[AnnotatedText],
    translations: Iterable[AnnotatedText],
    noun: str,
    source: InputFile,
    target: InputFile,
) -> Iterator[RecordPair]:
    """Yield each record of `source` with the same one of `target`. Errors call a record `noun`.

    Raises:
        ShiftalignError: If the files differ in length, or two matching records have other ids.
    """
    pairs = zip_longest(records, translations)
    for n_paired, (record, translation) in enumerate(pairs):
        if record is None or translation is None:
            surplus = [first or second for first, second in chain([(record, translation)], pairs)]
            if not any(extra.text or extra.error for extra in surplus):
                return  # One file merely ends in blank lines.
            n_sources = n_paired + (len(surplus) if record else 0)
            n_targets = n_paired + (len(surplus) if translation else 0)
            raise ShiftalignError(
                f"each {noun} needs a translation, but "
                f"{source.name} has {n_sources} and {target.name} has {n_targets}"
            )
        location = f"{target.name}, line {translation.line}"
        check_same_id(record.extra.get("id"), translation.extra.get("id"), location)
        yield record, translation


def project_pairs(
    pairs: Iterable[RecordPair], annotation: Annotation, pipeline: Pipeline
) -> Iterator[tuple[AnnotatedText, AnnotatedText, Projection]]:
    """Yield each source record, its translation, and the projection from the one to the other."""
    pairs_to_align, pairs = tee(pairs)
    items: Iterator[Any] = (
        ("", (), translation.text)
        if record.error or translation.error
        else (record.text, record.annotations, translation.text)
        for record, translation in pairs_to_align
    )
    if annotation is Annotation.TAGS:
        texts = ((source, target) for source, _, target in items)
        results = project_markup(
            texts, PlacingModel.from_pipeline(pipeline), pipeline.langs and pipeline.langs[1]
        )
    else:
        span_tasks = (SpanTask(source, spans, target, pipeline) for source, spans, target in items)
        results = project_spans(span_tasks, pipeline)
    for result, (record, translation) in zip(results, pairs, strict=True):
        error = record.error
        if translation.error and not error:
            error = f"in line {translation.line} of the translation: {translation.error}"
        if error:
            yield record._replace(annotations=()), translation, Projection(result.text, error=error)
        else:
            yield record, translation, result


def count_placements(result: Projection, summary: ProjectionSummary) -> list[str]:
    """Add a record's placements to the summary, and return a warning for each doubtful one."""
    if result.error and not result.placements:
        summary.n_failed += 1
    warnings = []
    for label, source_span, target_span, _, guessed in result.placements:
        if source_span is None:
            summary.n_guessed += 1  # Many words have no link, so a guessed label gets no warning.
        elif guessed:
            summary.n_guessed += 1
            warnings.append(f"the place of {short_markup(label or '')!r} is a guess")
        elif not target_span:
            summary.n_not_found += 1
            start, end = source_span
            warnings.append(f"{label or 'the span'!r:.60} from {start} to {end} was not found")
        else:
            summary.n_placed += 1
    return warnings


def annotate(
    translation: AnnotatedText, result: Projection, source: AnnotatedText, annotation: Annotation
) -> AnnotatedText:
    """Return a translation's record with the projected annotations, ready to be written."""
    if annotation is Annotation.TAGS:
        return translation._replace(text=result.text)
    extra = {
        **source.extra,
        **translation.extra,
        **error_and_warning_fields(result.error, result.warnings),
    }
    return translation._replace(annotations=_move_spans(source.annotations, result), extra=extra)


def _move_spans(source_spans: Sequence[Record], result: Projection) -> list[Record]:
    """Return each span's JSON record with its place in the translation, and its other keys kept."""
    records = []
    for span, placement in zip(source_spans, result.placements, strict=True):
        start, end = placement.target_span or (None, None)
        kept = {key: span[key] for key in span if key not in ("token_start", "token_end")}
        moved = {
            "start": start,
            "end": end,
            "text": result.text[start:end] if placement.target_span else None,
            "found": placement.target_span is not None,
            "confidence": round(placement.confidence, CONFIDENCE_DECIMALS),
        }
        records.append(kept | moved)
    return records
