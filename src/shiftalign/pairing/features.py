"""Compute the features that speak for and against each possible bead in the first pass.

The features have fitted weights. The scores for paragraphs and for subtitles' times are set by
judgement, because the gold documents have neither.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shiftalign.pairing.band import Band
from shiftalign.pairing.evidence import bead_evidence
from shiftalign.pairing.search import SHAPES, bead_starts, sum_within_beads
from shiftalign.pairing.vectors import DocumentVectors
from shiftalign.runtime.ops import Array
from shiftalign.text.passages import DocumentSentence
from shiftalign.text.sentences import ends_sentence

BEAD_FEATURES = (
    "evidence",
    "unexplained",
    "beginnings alike",
    "endings alike",
    "alike across the cut",
    "length difference",
    "bead",
    "merges",
    "merges on both sides",
    "cut at a colon",
    "cut before lower case",
    "cut at one quotation's end",
    "unfinished",
    "letterless",
)
"""The names of all the features that `bead_features` may yield."""

# All of these are judgements.
_MAX_ANCHOR_DISTANCE = 5  # Anchors that are more sentences apart may have a missing part between.
_MAX_PARAGRAPH_BONUS = 2.5
_N_NEIGHBOURING_ANCHORS = 7  # The median of so many on each side gives two files' offset in time.
_MIN_TIME_SPREAD = 0.25  # Seconds.
_MISTIMED_SHARE = 0.2  # This share of beads is expected to have times that say nothing.
_COLONS = tuple(":;：；")
_CLOSING_QUOTES = tuple("\"'”’»」")


class EncodedDocument(NamedTuple):
    """A document's sentences, none of them blank, with their vectors."""

    sentences: Sequence[DocumentSentence]
    vectors: DocumentVectors


def bead_features(
    source: EncodedDocument, target: EncodedDocument, anchors: Array, band: Band
) -> Iterator[tuple[str, Array]]:
    """Yield each feature's name with its values for all beads, which broadcast to [nodes, shapes].

    A name may come twice, and its values then add up. A feature that does not come is 0.
    """
    evidence, unexplained = bead_evidence(source.vectors, target.vectors, band)
    yield "evidence", evidence
    yield "unexplained", np.nan_to_num(unexplained, neginf=0)
    yield from _edge_features(source.vectors, target.vectors, band)
    source_size, target_size = sum_within_beads(band, *_scaled_lengths(source, target, anchors))
    variance = 3 * (source_size + target_size + 2)
    yield "length difference", np.log1p((source_size - target_size) ** 2 / variance)
    yield "bead", np.ones(1)
    yield "merges", SHAPES.sum(1) - 2
    yield "merges on both sides", SHAPES.min(1) - 1
    texts = [[sentence.text for sentence in side.sentences] for side in (source, target)]
    yield from _cut_features(texts, band)
    yield from _fragment_features(texts, band)


def _edge_features(
    source: DocumentVectors, target: DocumentVectors, band: Band
) -> Iterator[tuple[str, Array]]:
    """Yield the features that compare how a bead's two sides begin and end.

    A right bead's sides begin alike and end alike. At a wrong cut, the end of one side is like what
    follows the cut on the other side.
    """
    # Padding gives one vector for each place between sentences. Each is made only when it is
    # needed, which saves memory in a long document.

    def following(document: DocumentVectors) -> Array:
        """Return the vector of the sentence beginning that follows each place in a document."""
        return np.pad(document.beginnings, ((0, 1), (0, 0)))

    def preceding(document: DocumentVectors) -> Array:
        """Return the vector of the sentence ending that precedes each place in a document."""
        return np.pad(document.endings, ((1, 0), (0, 0)))

    beginnings_alike = _node_cosines(following(source), following(target), band)
    yield "beginnings alike", beginnings_alike[bead_starts(band)]
    yield "endings alike", _node_cosines(preceding(source), preceding(target), band)[:, None]
    yield "alike across the cut", _node_cosines(following(source), preceding(target), band)[:, None]
    yield "alike across the cut", _node_cosines(preceding(source), following(target), band)[:, None]


def _node_cosines(row_vectors: Array, column_vectors: Array, band: Band) -> Array:
    """Return, for every node, the dot product of its row's and its column's vector: [nodes]."""
    column_vectors = column_vectors.astype(np.float32)
    rows = zip(row_vectors, band.low, band.high, strict=True)
    return np.concatenate(
        [column_vectors[low:high] @ vector.astype(np.float32) for vector, low, high in rows]
    )


def _cut_features(texts: Sequence[Sequence[str]], band: Band) -> Iterator[tuple[str, Array]]:
    """Yield the features of the punctuation and letter case around the place where a bead ends.

    `texts` holds the source's sentences and the target's.
    """

    def count_sides(flags: Sequence[Array]) -> Array:
        """Count at each node, as [nodes, 1], on how many sides the place has its flag set."""
        rows, columns = band.coordinates
        return np.stack([flags[0][rows, None], flags[1][columns, None]]).sum(0)

    def follows(endings: tuple[str, ...]) -> list[Array]:
        """Flag, for each side, the places that come after a sentence with one of these endings."""
        return [np.array([False, *(text.endswith(endings) for text in side)]) for side in texts]

    yield "cut at a colon", count_sides(follows(_COLONS))
    before_lower_case = [np.array([*(text[0].islower() for text in side), False]) for side in texts]
    yield "cut before lower case", count_sides(_cleared_if_common(before_lower_case)) == 2
    after_quote = follows(_CLOSING_QUOTES)
    rarer, commoner = sorted(flags.mean() for flags in after_quote)
    if rarer > commoner / 3:  # Otherwise one document probably marks speech with dashes.
        yield "cut at one quotation's end", count_sides(after_quote) == 1


def _fragment_features(texts: Sequence[Sequence[str]], band: Band) -> Iterator[tuple[str, Array]]:
    """Yield how far a bead's sides differ in their numbers of unfinished and letterless sentences.

    Captions, page numbers and the like are seldom part of another sentence's translation. `texts`
    holds the source's sentences and the target's.
    """
    unfinished = [
        np.array([not ends_sentence(text) and not text.endswith(_COLONS) for text in side])
        for side in texts
    ]
    letterless = [np.array([not any(map(str.isalpha, text)) for text in side]) for side in texts]
    for name, flags in ("unfinished", _cleared_if_common(unfinished)), ("letterless", letterless):
        n_source, n_target = sum_within_beads(band, *flags)
        yield name, np.abs(n_source - n_target)


def _cleared_if_common(flags_by_side: Sequence[Array]) -> list[Array]:
    """Return both documents' flags, all made False if half or more of either's are set."""
    is_telling = max(flags.mean() for flags in flags_by_side) < 0.5
    return [flags & is_telling for flags in flags_by_side]


def _scaled_lengths(
    source: EncodedDocument, target: EncodedDocument, anchors: Array
) -> list[Array]:
    """Return the lengths of the source's and the target's sentences, on a scale that both share.

    Characters are counted, and then scaled so that a sentence is about as long as its translation,
    and about as long as its number of subwords.
    """
    documents = source, target
    lengths = [
        np.array([len(sentence.text) - sentence.text.count(" ") for sentence in side.sentences])
        for side in documents
    ]
    # Only the stretches between close anchors set the scale, so that a missing chapter does not.
    edges = np.vstack([(0, 0), anchors, [len(side.sentences) for side in documents]])
    is_close = np.diff(edges, axis=0).max(1) <= _MAX_ANCHOR_DISTANCE
    if not is_close[1:].any():
        is_close[:] = True
    n_characters, n_subwords = [], []
    for side, document in enumerate(documents):
        character_starts = np.cumsum([0, *lengths[side]])
        n_characters.append(np.diff(character_starts[edges[:, side]])[is_close].sum() + 1)
        n_subwords.append(np.diff(document.vectors.starts[edges[:, side]])[is_close].sum())
    return [lengths[side] * np.mean(n_subwords) / n_characters[side] for side in (0, 1)]


def paragraph_scores(
    source: Sequence[DocumentSentence], target: Sequence[DocumentSentence], band: Band
) -> Array:
    """Score every bead by how well it fits both documents' paragraphs, as [nodes, shapes].

    A bead gains if it ends a paragraph in both documents, and loses if it runs over a paragraph's
    end in only one. The longer the paragraphs are, the more this counts.
    """
    source_ends = np.array([sentence.ends_passage for sentence in source])
    target_ends = np.array([sentence.ends_passage for sentence in target])
    weight = -np.log(max(source_ends.mean(), target_ends.mean(), np.exp(-_MAX_PARAGRAPH_BONUS)))
    rows, columns = band.coordinates
    ends_source, ends_target = source_ends[rows - 1, None], target_ends[columns - 1, None]
    n_source_ends, n_target_ends = sum_within_beads(band, source_ends, target_ends)
    n_unshared_inside = np.abs((n_source_ends - ends_source) - (n_target_ends - ends_target))
    fewer, more = sorted([source_ends.sum(), target_ends.sum()])
    has_like_paragraphs = 2 * fewer >= more
    return weight * ((ends_source & ends_target) - has_like_paragraphs * n_unshared_inside)


def timing_scores(
    source: Sequence[DocumentSentence],
    target: Sequence[DocumentSentence],
    anchors: Array,
    band: Band,
) -> Array:
    """Score every node by how well two subtitle files' times agree on a cut there, as [nodes].

    A node scores high if the two sentences before it end together, or the two after it start
    together. One file may be shifted against the other, or drift. The anchors tell by how much, and
    how far the times can be trusted. Documents without times score 0.
    """
    rows, columns = band.coordinates
    if not source[0].times or not target[0].times or not len(anchors):
        return np.zeros(len(rows))
    source_times = np.array([sentence.times for sentence in source])  # [sentences, start and end]
    target_times = np.array([sentence.times for sentence in target])
    offsets = (target_times[anchors[:, 1]] - source_times[anchors[:, 0]]).mean(1)
    padded = np.pad(offsets, _N_NEIGHBOURING_ANCHORS, mode="reflect")
    smoothed = np.median(sliding_window_view(padded, 2 * _N_NEIGHBOURING_ANCHORS + 1), axis=1)
    spread = max(1.5 * float(np.median(np.abs(offsets - smoothed))), _MIN_TIME_SPREAD)
    shifted = source_times + np.interp(np.arange(len(source)), anchors[:, 0], smoothed)[:, None]
    usual_duration = float(np.median(shifted[:, 1] - shifted[:, 0])) + spread
    end_errors = shifted[rows - 1, 1] - target_times[columns - 1, 1]
    start_errors = shifted[rows % len(source), 0] - target_times[columns % len(target), 0]
    closeness = np.exp(-np.minimum(np.abs(end_errors), np.abs(start_errors)) / spread)
    return np.log(_MISTIMED_SHARE + (1 - _MISTIMED_SHARE) * closeness * usual_duration / spread)
