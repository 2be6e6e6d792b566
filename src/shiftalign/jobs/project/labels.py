"""Carry the labels of tokenised sentences over: BIO labels by span, and plain labels by word."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.annotations.conllu import NO_VALUE
from shiftalign.formats.annotations.schemes import Scheme, SchemeCheck
from shiftalign.jobs.project.results import Placement, Projection
from shiftalign.jobs.project.spans import LabelTask, project_spans
from shiftalign.links.alignment import Alignment
from shiftalign.methods.windows import WINDOW_PAIRS
from shiftalign.pipeline.pipeline import Pipeline
from shiftalign.placing.label_models import word_vectors
from shiftalign.placing.word_labels import LinkedSentence, WordLabel, choose_labels
from shiftalign.text.arguments import each_checked, to_builtin
from shiftalign.text.words import Pair, Sentence, Words, is_text, split

# The words of a part learn from each other. This counts both sides, and bounds the memory.
_MIN_PART_WORDS = 30_000
# A third of the way up, the encoder tells parts of speech best. This was chosen on the
# odd-numbered sentences of the projection benchmark.
_ENCODER_DEPTH = 1 / 3
# These two are judgements. Hardly any real translation has a score that is so low.
_MIN_USUAL_SCORE = 0.3
_MIN_WORDS_TO_DOUBT = 5


class LabelledPair(NamedTuple):
    """A labelled pair is a sentence's words with a label for each, and its translation's words."""

    source: Words
    labels: Sequence[str]
    target: Words

    @classmethod
    def of(cls, source: Sentence, labels: Sequence[str], target: Sentence) -> "LabelledPair":
        """Split a caller's sentences, and raise an error unless each source word has a label."""
        source_words, target_words = split(source), split(target)
        word_labels = labels.split() if isinstance(labels, str) else to_builtin(labels)
        if not isinstance(word_labels, Iterable):
            raise ShiftalignError(f"labels are a list of strings, not {word_labels!r:.60}")
        word_labels = list(word_labels)
        if len(source_words) != len(word_labels):
            raise ShiftalignError(
                f"{len(source_words)} source words have {len(word_labels)} labels"
            )
        for label in word_labels:
            if not isinstance(label, str) or not label.strip() or not is_text(label):
                raise ShiftalignError(f"{label!r:.40} is not a label such as 'B-LOC' or 'NOUN'")
        return cls(source_words, word_labels, target_words)


def project_label_stream(
    pairs: Iterator[LabelledPair], scheme: Scheme | None, pipeline: Pipeline
) -> Iterator[Projection]:
    """Yield each pair's projection. The first pairs tell the scheme, if it is None."""
    first_pairs = list(islice(pairs, WINDOW_PAIRS))
    check = SchemeCheck(scheme, (pair.labels for pair in first_pairs))

    def checked(pair: LabelledPair) -> LabelledPair:
        """Return the pair, unless it has a label of another scheme."""
        check.raise_at_misfit(pair.labels)
        return pair

    checked_pairs = each_checked(checked, chain(first_pairs, pairs), "item")
    yield from project_labels(checked_pairs, check.scheme, pipeline)


def project_labels(
    pairs: Iterable[LabelledPair],
    scheme: Scheme,
    pipeline: Pipeline,
    progress: Callable[[int], object] = lambda n_aligned: None,
) -> Iterator[Projection]:
    """Yield each pair's projection, and tell `progress` how many pairs have been aligned."""
    if scheme == "bio":
        results = project_spans((LabelTask(*pair) for pair in pairs), pipeline)
        for n_done, result in enumerate(results, 1):
            yield result
            progress(n_done)
        return
    for part in _in_parts(_link_sentences(iter(pairs), pipeline, progress)):
        chosen = choose_labels([sentence for sentence in part if not sentence.alignment.error])
        for alignment, _, _ in part:
            yield _as_projection(alignment, [] if alignment.error else next(chosen))


def _link_sentences(
    pairs: Iterator[LabelledPair], pipeline: Pipeline, progress: Callable[[int], object]
) -> Iterator[LinkedSentence]:
    """Align the pairs in batches, and add their words' vectors if the aligner has an encoder."""
    session, encoder, n_done = pipeline.session(weak_links=True), None, 0
    if pipeline.encoder:
        n_layers = pipeline.encoder.config.encoder.n_layers
        encoder = pipeline.states((max(1, round(_ENCODER_DEPTH * n_layers)),))
    while window := list(islice(pairs, WINDOW_PAIRS)):
        alignments = list(session.align_words([Pair(pair.source, pair.target) for pair in window]))
        aligned = [alignment for alignment in alignments if not alignment.error]
        sides = [words for alignment in aligned for words in (alignment.source, alignment.target)]
        vectors = iter(word_vectors(sides, encoder) if encoder else ())
        for pair, alignment in zip(window, alignments, strict=True):
            has_vectors = encoder and not alignment.error
            both_vectors = (next(vectors), next(vectors)) if has_vectors else None
            yield LinkedSentence(alignment, pair.labels, both_vectors)
            n_done += 1
            progress(n_done)


def _in_parts(sentences: Iterable[LinkedSentence]) -> Iterator[list[LinkedSentence]]:
    """Group the sentences into parts of a bounded size. A short last part joins the one before."""
    full_part: list[LinkedSentence] = []
    part: list[LinkedSentence] = []
    n_words = 0
    for sentence in sentences:
        part.append(sentence)
        n_words += max(1, len(sentence.alignment.source) + len(sentence.alignment.target))
        if n_words >= _MIN_PART_WORDS:
            yield full_part
            full_part, part, n_words = part, [], 0
    yield full_part + part


def _as_projection(alignment: Alignment, chosen: Sequence[WordLabel]) -> Projection:
    """Return a translation with its words' labels, or with '_' for each if it was not aligned."""
    text, warnings = " ".join(alignment.target), alignment.warnings
    if alignment.error:
        no_labels = (NO_VALUE,) * len(alignment.target)
        return Projection(text, (), no_labels, alignment.error, warnings)
    if len(chosen) >= _MIN_WORDS_TO_DOUBT and alignment.score < _MIN_USUAL_SCORE:
        warnings += ("few words are linked, so the two sentences may not correspond",)
    placements = tuple(
        Placement(label, None if i is None else (i, i + 1), (j, j + 1), confidence, i is None)
        for j, (label, confidence, i) in enumerate(chosen)
    )
    return Projection(text, placements, tuple(word.label for word in chosen), None, warnings)
