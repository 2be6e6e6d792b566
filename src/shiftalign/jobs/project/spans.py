"""Carry BIO labels to a tokenised translation, and character spans to a raw one."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import Any, NamedTuple

from shiftalign.formats.annotations.spans import checked_spans
from shiftalign.jobs.project.results import Placement, Projection
from shiftalign.links.alignment import Alignment
from shiftalign.links.pairs import RawPair
from shiftalign.methods.windows import WINDOW_PAIRS
from shiftalign.pairing.first_pass import match_sentences
from shiftalign.pipeline.pipeline import Pipeline
from shiftalign.placing.glosses import GlossedPair
from shiftalign.placing.runs import Range, SpanUse
from shiftalign.placing.spans import SpanFinder, TargetRun
from shiftalign.placing.word_table import spaces_between
from shiftalign.placing.words import split_at_spans, words_within
from shiftalign.text.segmenter import Offsets
from shiftalign.text.sentences import collapse_spaces, sentence_spans
from shiftalign.text.spans import Chunk, bio_labels, chunks_from_labels, cut_word_warning
from shiftalign.text.words import MAX_CHARACTERS, Pair, Words, is_text

# These three numbers are a judgement.
_MAX_SPAN_WARNINGS = 3
_MAX_WORDS_ALIGNED_WHOLE = 50  # A longer text is first paired with its translation by sentence.
_MIN_CUT_PROBABILITY = 0.9  # A text is cut only beside a sentence pair that is surer than this.


class LabelTask:
    """Carries one sentence's BIO labels to its translation, each labelled chunk as a whole.

    `project_spans` aligns the task's `pairs`, and gives the alignments to `finish`.

    Raises:
        ShiftalignError: If a label is not valid.
    """

    def __init__(self, source: Words, labels: Sequence[str], target: Words) -> None:
        self._target = target
        self._chunks = chunks_from_labels(labels)
        self._glossed = GlossedPair(Pair(source, target))
        self.pairs = [self._glossed.words_to_align] if self._chunks else []

    def finish(self, alignments: Sequence[Alignment]) -> Projection:
        """Return the translation with its labels, given an alignment for each of `pairs`."""
        alignment = (
            self._glossed.restore_alignment(alignments[0]) if alignments else Alignment((), ())
        )
        pair = Pair(alignment.source, alignment.target)
        finder = SpanFinder(pair, alignment.links, SpanUse.LABEL)
        runs = finder.find_all([(start, end) for start, end, _ in self._chunks])
        target_chunks, placements = [], []
        for (start, end, label), run in zip(self._chunks, runs, strict=True):
            if run:
                target_chunks.append(Chunk(run.start, run.end, label))
                placements.append(Placement(label, (start, end), run.words, run.confidence))
            else:
                placements.append(Placement(label, (start, end), None, 0.0))
        text, labels = " ".join(self._target), tuple(bio_labels(target_chunks, len(self._target)))
        return Projection(text, tuple(placements), labels, alignment.error, alignment.warnings)


class _Cut(NamedTuple):
    """A cut is a character offset in a text, and the matching offset in its translation."""

    source: int
    target: int


class _AnnotatedPassage(NamedTuple):
    """An annotated passage is a run of sentences with its translation, aligned as one pair."""

    pair: RawPair
    span_indices: list[int]
    """Which of the text's spans lie in this passage."""


class SpanTask:
    """Carries one text's character spans to its translation. Spans may overlap.

    `project_spans` aligns the task's `pairs`, and gives the alignments to `finish`.

    Args:
        source: The raw text.
        spans: Its spans, in any form that `Projector.spans` takes.
        target: The raw translation.
        pipeline: The aligner. If it has an encoder, a long text is cut into passages.
        are_phrases: Whether the spans are phrases such as answers, which take in more than names.

    Raises:
        ShiftalignError: If a span is malformed, or lies outside the text.
    """

    def __init__(
        self, source: str, spans: Any, target: str, pipeline: Pipeline, *, are_phrases: bool = False
    ) -> None:
        records = checked_spans(source, spans)
        self._spans = [(record["start"], record["end"]) for record in records]
        self._labels = [record.get("label") for record in records]
        self._source, self._target = source, target
        self._use = SpanUse.ANSWER if are_phrases else SpanUse.LABEL
        warnings = filter(None, (cut_word_warning(source, *span) for span in self._spans))
        self._warnings = tuple(islice(warnings, _MAX_SPAN_WARNINGS))
        self._passages = _split_into_passages(source, self._spans, target, pipeline)
        # An answer takes in its gloss, so only a name is kept off it.
        self._glossed = [
            GlossedPair(passage.pair.words, hides=not are_phrases) for passage in self._passages
        ]
        self.pairs = [glossed.words_to_align for glossed in self._glossed]

    def finish(self, alignments: Sequence[Alignment]) -> Projection:
        """Return the translation with its spans, given an alignment for each of `pairs`."""
        placements = [
            Placement(label, span, None, 0.0)
            for label, span in zip(self._labels, self._spans, strict=True)
        ]
        for passage, glossed, alignment in zip(
            self._passages, self._glossed, alignments, strict=True
        ):
            offsets = passage.pair.target_offsets
            runs = self._find_runs(passage, glossed.restore_alignment(alignment))
            for index, run in zip(passage.span_indices, runs, strict=True):
                if run:
                    characters = (
                        offsets[run.start][0] + run.start_trim,
                        offsets[run.end - 1][1] - run.end_trim,
                    )
                    placements[index] = placements[index]._replace(
                        target_span=characters, confidence=run.confidence
                    )
        error = next(filter(None, (alignment.error for alignment in alignments)), None)
        warnings = dict.fromkeys(text for alignment in alignments for text in alignment.warnings)
        return Projection(
            self._target, tuple(placements), None, error, (*self._warnings, *warnings)
        )

    def _find_runs(
        self, passage: _AnnotatedPassage, alignment: Alignment
    ) -> list[TargetRun | None]:
        """Return the target words of each span in a passage, or None where they are not found."""
        pair, span_indices = passage
        source_runs = [words_within(pair.source_offsets, *self._spans[n]) for n in span_indices]
        spaces = (
            spaces_between(self._source, pair.source_offsets),
            spaces_between(self._target, pair.target_offsets),
        )
        return SpanFinder(pair.words, alignment.links, self._use, spaces).find_all(source_runs)


def project_spans(
    tasks: Iterable[LabelTask | SpanTask], pipeline: Pipeline
) -> Iterator[Projection]:
    """Align the tasks' pairs in batches, and yield each task's projection in order."""
    tasks, session = iter(tasks), pipeline.session(weak_links=True)
    while window := list(islice(tasks, WINDOW_PAIRS)):
        alignments = session.align_words([pair for task in window for pair in task.pairs])
        for task in window:
            yield task.finish(list(islice(alignments, len(task.pairs))))


def _split_into_passages(
    source: str, spans: Sequence[Range], target: str, pipeline: Pipeline
) -> list[_AnnotatedPassage]:
    """Cut a long pair between its sentences, and return the passages that hold a span."""
    pair = split_at_spans(source, spans, target, pipeline.segmenter)
    is_long = len(pair.words.source) > _MAX_WORDS_ALIGNED_WHOLE
    is_readable = all(len(text) <= MAX_CHARACTERS and is_text(text) for text in (source, target))
    cuts = []
    if pipeline.encoder and spans and is_long and is_readable:
        cuts = _sentence_cuts(source, target, pipeline)
    cuts = [cut for cut in cuts if not any(start < cut.source < end for start, end in spans)]
    passages = []
    for start, end in pairwise([_Cut(0, 0), *cuts, _Cut(len(source), len(target))]):
        indices = [n for n, span in enumerate(spans) if start.source <= span[0] < end.source]
        if indices:
            passages.append(_AnnotatedPassage(_words_between(pair, start, end), indices))
    return passages


def _sentence_cuts(source: str, target: str, pipeline: Pipeline) -> list[_Cut]:
    """Return the offsets at which a text and its translation surely both start a new sentence.

    A sentence that has no partner stays with the sentences before it.
    """
    source_spans, target_spans = sentence_spans(source), sentence_spans(target)
    if len(source_spans) < 2 or len(target_spans) < 2:
        return []
    steps = match_sentences(
        [collapse_spaces(source[start:end]) for start, end in source_spans],
        [collapse_spaces(target[start:end]) for start, end in target_spans],
        pipeline,
    )
    cuts = []
    for previous, step in pairwise(steps):
        is_sure = max(previous.probability, step.probability) > _MIN_CUT_PROBABILITY
        if step.source and step.target and is_sure:
            cuts.append(
                _Cut(source_spans[step.source.start][0], target_spans[step.target.start][0])
            )
    return cuts


def _words_between(pair: RawPair, start: _Cut, end: _Cut) -> RawPair:
    """Return the part of a pair whose words start between two cuts."""

    def word_slice(offsets: Offsets, first: int, last: int) -> slice:
        """Return the words that start within the characters `first:last`."""
        return slice(bisect_left(offsets, (first, 0)), bisect_left(offsets, (last, 0)))

    source = word_slice(pair.source_offsets, start.source, end.source)
    target = word_slice(pair.target_offsets, start.target, end.target)
    words = Pair(pair.words.source[source], pair.words.target[target])
    return RawPair(words, pair.source_offsets[source], pair.target_offsets[target])
