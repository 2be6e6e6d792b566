"""Find the beads of two documents: settle their sentence ends, run both passes, and verify."""

from collections.abc import Callable, Iterator, Sequence

from shiftalign.jobs.pair.reading import MAX_SENTENCES, SplitDocument
from shiftalign.jobs.pair.second_pass import rescore_beads
from shiftalign.links.alignment import Bead
from shiftalign.pairing.cuts import Pieces, join_pieces
from shiftalign.pairing.first_pass import encode_documents, score_beads
from shiftalign.pairing.mismatches import discount_mismatches
from shiftalign.pairing.search import PathStep, best_path, posteriors
from shiftalign.pipeline.pipeline import Pipeline
from shiftalign.text.languages import base_language
from shiftalign.text.passages import DocumentSentence
from shiftalign.text.sentences import join_texts

Progress = Callable[[int, int], object]
"""A function that is told the number of sentences read so far, and the number in all."""

_MAX_PIECES = 2 * MAX_SENTENCES  # A judgement, which bounds memory. Past it the first guess stands.

_Sides = Sequence[Sequence[DocumentSentence]]


def find_beads(
    source: SplitDocument, target: SplitDocument, pipeline: Pipeline, progress: Progress | None
) -> list[Bead]:
    """Return the beads of two documents in order. Every sentence or blank line is in one."""
    documents = source, target
    source_pieces, target_pieces = pieces = [_cut_into_pieces(side) for side in documents]
    if not source_pieces.texts or not target_pieces.texts:
        return list(_beads_of_path([], [side.sentences for side in documents]))
    with encode_documents(source_pieces.texts, target_pieces.texts, pipeline, progress) as encoded:
        joined = join_pieces(pieces, encoded)
        texts = [[sentence.text for sentence in side.sentences] for side in joined]
        path = best_path(posteriors(rescore_beads(score_beads(*joined), texts, pipeline)))
        path = discount_mismatches(path, *(side.vectors for side in joined))
    sides = [
        side.sentences if document.passages else document.sentences
        for side, document in zip(joined, documents, strict=True)
    ]
    return list(_beads_of_path(path, sides))


def link_words(beads: Sequence[Bead], pipeline: Pipeline, progress: Progress | None = None) -> None:
    """Align the words of each bead that has two sides, and store the result as its `groups`.

    `progress` is called with the number of sentences aligned so far, and the number in all.
    """
    pairs = [bead for bead in beads if bead.source_text and bead.target_text]
    sizes = [len(bead.source) + len(bead.target) for bead in pairs]
    session = pipeline.session(gloss=pipeline.linker_factory.can_gloss)
    n_linked = 0
    for window in session.align([(bead.source_text, bead.target_text) for bead in pairs], raw=True):
        for bead, alignment in zip(pairs[n_linked:], window, strict=False):
            bead.groups = tuple(alignment.groups)
        n_linked += len(window)
        if progress:
            progress(sum(sizes[:n_linked]), sum(sizes))


def _cut_into_pieces(document: SplitDocument) -> Pieces:
    """Cut a document wherever a sentence may end. Sentences that were given stay as they are."""
    if document.passages:
        pieces = Pieces.of_passages(document.passages, base_language(document.language or ""))
        if len(pieces.texts) <= _MAX_PIECES:
            return pieces
    return Pieces.of_sentences([sentence for sentence in document.sentences if sentence.text])


def _beads_of_path(path: Sequence[PathStep], sides: _Sides) -> Iterator[Bead]:
    """Yield beads that cover all of both sides, from a path that counts only sentences with text.

    A blank line joins the bead that it stands inside, or else becomes a bead of its own.
    """
    source_indices, target_indices = (
        [index for index, sentence in enumerate(side) if sentence.text] for side in sides
    )
    next_source = next_target = 0
    for step in path:
        source = _covering_range(step.source, source_indices, next_source)
        target = _covering_range(step.target, target_indices, next_target)
        yield from _gaps(range(next_source, source.start), range(next_target, target.start), sides)
        yield _make_bead(source, target, step.probability, sides)
        next_source, next_target = source.stop, target.stop
    yield from _gaps(range(next_source, len(sides[0])), range(next_target, len(sides[1])), sides)


def _covering_range(run: range, indices: Sequence[int], position: int) -> range:
    """Return the range that spans a run of `indices`. For no run, it is empty and at `position`."""
    return range(indices[run[0]], indices[run[-1]] + 1) if run else range(position, position)


def _gaps(source: range, target: range, sides: _Sides) -> Iterator[Bead]:
    """Yield a bead with no partner for each of these source and target sentences."""
    yield from (_make_bead([index], [], 1.0, sides) for index in source)
    yield from (_make_bead([], [index], 1.0, sides) for index in target)


def _make_bead(
    source: Sequence[int], target: Sequence[int], confidence: float, sides: _Sides
) -> Bead:
    """Return the bead of the source and target sentences that have these indices."""
    source_sentences = tuple(sides[0][index] for index in source)
    target_sentences = tuple(sides[1][index] for index in target)
    bead = Bead(
        tuple(source),
        tuple(target),
        join_texts(sentence.text for sentence in source_sentences),
        join_texts(sentence.text for sentence in target_sentences),
        confidence,
    )
    bead.source_sentences, bead.target_sentences = source_sentences, target_sentences
    return bead
