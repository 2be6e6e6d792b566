"""The public object that carries annotations from a source to its translation."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Protocol, TypeAlias

from shiftalign.errors import ShiftalignError
from shiftalign.jobs.project.labels import LabelJob
from shiftalign.jobs.project.results import Projection
from shiftalign.jobs.project.spans import SpanJob
from shiftalign.jobs.project.tags import TagJob
from shiftalign.links.alignment import Alignment
from shiftalign.pipeline.aligner import Aligner, checked_aligner, pipeline_of
from shiftalign.pipeline.pipeline import Pipeline
from shiftalign.pipeline.windows import WINDOW_PAIRS
from shiftalign.text.values import each_checked
from shiftalign.text.words import Pair, Sentence

Spans: TypeAlias = Sequence[Mapping[str, Any] | Sequence[Any]]


class _Job(Protocol):
    """One pair's projection, before and after it is aligned."""

    pair: Pair | None
    """None if there is nothing to carry over, and so nothing to align."""

    def finish(self, alignment: Alignment) -> Projection: ...


class Projector:
    """Carries labels, spans and tags over an aligner's links.

    Threads may share it, and it can be pickled. Each method has a `_stream` form, which takes
    tuples of its arguments and is much faster than a loop.
    """

    def __init__(self, aligner: Aligner | None = None) -> None:
        self._aligner = checked_aligner(aligner, "Projector")
        if self._pipeline.learns_from_input:
            raise ShiftalignError(
                "to project with a statistical aligner, first save one with 'shiftalign train "
                "--method', and give its folder as the model"
            )

    @property
    def _pipeline(self) -> Pipeline:
        return pipeline_of(self._aligner)

    def labels(self, source: Sentence, labels: Sequence[str], target: Sentence) -> Projection:
        """Both sides are split into words. `labels` has a BIO label for each source word."""
        return next(self._run([LabelJob(source, labels, target)]))

    def spans(self, source: str, spans: Spans, target: str) -> Projection:
        """Raw text. A span is (start, end), (start, end, label), or a mapping with those keys."""
        return next(self._run([self._span_job((source, spans, target))]))

    def markup(self, source: str, target: str) -> Projection:
        """`source` has inline tags, and `target` has none. Malformed markup raises."""
        return next(self._run([TagJob(*_texts(source, target), self._pipeline.segmenter)]))

    def labels_stream(
        self, items: Iterable[tuple[Sentence, Sequence[str], Sentence]]
    ) -> Iterator[Projection]:
        return self._run(each_checked(lambda item: LabelJob(*_fields(item, 3)), items, "item"))

    def spans_stream(self, items: Iterable[tuple[str, Spans, str]]) -> Iterator[Projection]:
        return self._run(each_checked(self._span_job, items, "item"))

    def markup_stream(self, pairs: Iterable[tuple[str, str]]) -> Iterator[Projection]:
        """Malformed markup gives the bare translation with an `error`, so that the rest go on."""

        def job(pair: tuple[str, str]) -> _Job:
            source, target = _texts(*_fields(pair, 2))
            try:
                return TagJob(source, target, self._pipeline.segmenter)
            except ShiftalignError as error:
                return _Failed(target, str(error))

        return self._run(each_checked(job, pairs, "pair"))

    def _span_job(self, item: tuple[str, Spans, str]) -> SpanJob:
        source, spans, target = _fields(item, 3)
        source, target = _texts(source, target)
        return SpanJob(source, spans, target, self._pipeline.segmenter)

    def _run(self, jobs: Iterable[_Job]) -> Iterator[Projection]:
        jobs, session = iter(jobs), self._pipeline.session(weak_links=True)
        while window := list(islice(jobs, WINDOW_PAIRS)):
            found = session.align_words([job.pair for job in window if job.pair])
            for job in window:
                yield job.finish(next(found) if job.pair else Alignment((), ()))


class _Failed:
    """A job whose markup could not be read."""

    pair: Pair | None = None

    def __init__(self, target: str, error: str) -> None:
        self._result = Projection(target, error=error)

    def finish(self, alignment: Alignment) -> Projection:
        return self._result


def _fields(item: Any, n_fields: int) -> tuple[Any, ...]:
    fields = (
        tuple(item) if isinstance(item, Iterable) and not isinstance(item, str | Mapping) else ()
    )
    if len(fields) != n_fields:
        raise ShiftalignError(f"give a tuple of {n_fields} values, not {item!r:.60}")
    return fields


def _texts(source: str, target: str) -> tuple[str, str]:
    if not isinstance(source, str) or not isinstance(target, str):
        raise ShiftalignError(f"raw text is a string, not {(source, target)!r:.60}")
    return str(source), str(target)
