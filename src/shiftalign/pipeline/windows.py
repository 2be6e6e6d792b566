"""Run a scorer and a decoder over a window of pairs: check, cut, batch, score, decode, merge."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set, Sized
from typing import TypeVar

from shiftalign.decoding.decoder import Decoder
from shiftalign.decoding.scores import Scores
from shiftalign.errors import ShiftalignError
from shiftalign.links.alignment import Alignment, Cell, Link
from shiftalign.methods.base import Scorer
from shiftalign.runtime.engine import CPU_BATCH_PIECES, Engine
from shiftalign.text.pieces import PreparedPair, piece_counts, prepare_pair
from shiftalign.text.values import plain
from shiftalign.text.words import Pair, Sentence

Result = TypeVar("Result")
_WeighedLinks = dict[Cell, tuple[float, float]]
"""Links, each with its probability and its words' likeness."""

WINDOW_PAIRS = 512
_WINDOW_WORDS = 24_000


def checked_pair(pair: Sequence[Sentence]) -> tuple[Sentence, Sentence]:
    if type(pair) is tuple and len(pair) == 2:
        return pair[0], pair[1]
    pair = plain(pair, 1)
    if isinstance(pair, str | Mapping | Set) or not isinstance(pair, Sized) or len(pair) != 2:
        raise ShiftalignError(f"a pair is (source, target), not {pair!r:.60}")
    source, target = pair
    return source, target


def windows(pairs: Iterable[Pair], size: int = WINDOW_PAIRS) -> Iterator[list[Pair]]:
    """Runs of pairs, which depend on nothing but the input. Only one is in memory at a time."""
    window, n_words = [], 0
    for pair in pairs:
        window.append(pair)
        n_words += len(pair.source) + len(pair.target)
        if len(window) == size or n_words >= _WINDOW_WORDS:
            yield window
            window, n_words = [], 0
    if window:
        yield window


def map_scores(
    function: Callable[[Sequence[Scores]], Sequence[Result]],
    prepared_pairs: Sequence[PreparedPair],
    scorer: Scorer,
    engine: Engine,
) -> dict[Pair, Result]:
    """Apply a function to the scores of each distinct part, a batch at a time."""
    parts = list(dict.fromkeys(part for prepared in prepared_pairs for part in prepared.parts))
    score = scorer.for_window(parts)
    sizes = piece_counts(parts, scorer.vocabularies[0])
    cpu_pieces = getattr(scorer, "cpu_batch_pieces", CPU_BATCH_PIECES)
    return engine.in_batches(lambda batch: function(score(batch)), sizes, cpu_pieces)


def align_window(
    pairs: Sequence[Pair], scorer: Scorer, decoder: Decoder, engine: Engine
) -> list[Alignment]:
    """One result for each pair. Their parts are scored and decoded in batches."""
    prepared_pairs = [prepare_pair(pair, scorer.vocabularies, scorer.capacity) for pair in pairs]

    def decode(batch: Sequence[Scores]) -> list[_WeighedLinks]:
        return [
            {
                cell: (p, 1.0 if scores.likeness is None else float(scores.likeness[cell]))
                for cell, p in found.items()
            }
            for scores, found in zip(batch, decoder(batch), strict=True)
        ]

    found = map_scores(decode, prepared_pairs, scorer, engine)
    return [_merge(prepared, found) for prepared in prepared_pairs]


def _merge(prepared: PreparedPair, found: dict[Pair, _WeighedLinks]) -> Alignment:
    """Join the links of a pair's parts, each link from the part that has the best view of it."""
    weighed = sorted(
        (Link(span.source[i], span.target[j], probability), likeness)
        for span, part in zip(prepared.spans, prepared.parts, strict=True)
        for (i, j), (probability, likeness) in found[part].items()
        if span.owns(i, j)
    )
    links, likenesses = tuple(link for link, _ in weighed), tuple(k for _, k in weighed)
    return Alignment(*prepared.pair, links, prepared.error, prepared.warnings, _likeness=likenesses)
