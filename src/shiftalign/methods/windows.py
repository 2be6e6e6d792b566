"""Group pairs into windows, and run a scorer and a decoder over one window.

A window is the run of pairs that is in memory at once. Its pairs are cut into parts if they are
too long for the model, and the parts are sorted into batches of similar length.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set, Sized
from typing import TypeVar

from shiftalign.decoding.scores import Decoder, LinkProbabilities, Scores
from shiftalign.errors import ShiftalignError
from shiftalign.links.alignment import Alignment, Cell, Link
from shiftalign.methods.base import Scorer
from shiftalign.runtime.engine import CPU_BATCH_SUBWORDS, Engine
from shiftalign.runtime.turns import while_awaited
from shiftalign.text.arguments import to_builtin
from shiftalign.text.subwords import PreparedPair, prepare_pair
from shiftalign.text.words import Pair, Sentence

Result = TypeVar("Result")
ScoredLinks = dict[Cell, tuple[float, float]]
"""The links of one part, each with its probability and the similarity of its two words."""

# These sizes are judgements: large enough to fill batches, and small enough to keep memory flat.
WINDOW_PAIRS = 512
_MAX_WINDOW_WORDS = 24_000


def checked_pair(pair: Sequence[Sentence]) -> tuple[Sentence, Sentence]:
    """Return a caller's pair as a (source, target) tuple, or raise an error if it is no pair."""
    if type(pair) is tuple and len(pair) == 2:
        return pair[0], pair[1]
    pair = to_builtin(pair, 1)
    if isinstance(pair, str | Mapping | Set) or not isinstance(pair, Sized) or len(pair) != 2:
        raise ShiftalignError(f"a pair is (source, target), not {pair!r:.60}")
    source, target = pair
    return source, target


def windows(pairs: Iterable[Pair], size: int = WINDOW_PAIRS) -> Iterator[list[Pair]]:
    """Yield consecutive lists of at most `size` pairs, or of fewer if the pairs are long."""
    window, n_words = [], 0
    for pair in pairs:
        window.append(pair)
        n_words += len(pair.source) + len(pair.target)
        if len(window) == size or n_words >= _MAX_WINDOW_WORDS:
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
    """Score each distinct part of the pairs, and return what `function` makes of its scores.

    The function is called on one batch at a time, and must return one result for each part.
    """
    parts = list(dict.fromkeys(part for prepared in prepared_pairs for part in prepared.parts))
    score_batch = scorer.for_window(parts)
    source, target = scorer.vocabularies[0]
    # An encoder's attention pads both sides to the longer, so pairs are batched by that.
    sizes = {part: 2 * max(source.count(part.source), target.count(part.target)) for part in parts}
    cpu_batch_size = getattr(scorer, "cpu_batch_subwords", CPU_BATCH_SUBWORDS)
    return engine.in_batches(lambda batch: function(score_batch(batch)), sizes, cpu_batch_size)


def align_window(
    pairs: Sequence[Pair], scorer: Scorer, decoder: Decoder, engine: Engine
) -> list[Alignment]:
    """Score and decode a window's pairs in batches, and return one alignment for each."""
    prepared_pairs = [
        prepare_pair(pair, scorer.vocabularies, scorer.capacity) for pair in while_awaited(pairs)
    ]

    def decode(batch: Sequence[Scores]) -> list[ScoredLinks]:
        """Return the links of each part in a batch."""
        decoded = zip(decoder(batch), batch, strict=True)
        return [_with_similarities(links, scores) for links, scores in decoded]

    links_by_part = map_scores(decode, prepared_pairs, scorer, engine)
    return [join_parts(prepared, links_by_part) for prepared in prepared_pairs]


def _with_similarities(links: LinkProbabilities, scores: Scores) -> ScoredLinks:
    """Add to each link the similarity of its words, which is 1 if the method measures none."""
    similarities = scores.similarities
    return {
        cell: (probability, 1.0 if similarities is None else float(similarities[cell]))
        for cell, probability in links.items()
    }


def join_parts(prepared: PreparedPair, links_by_part: dict[Pair, ScoredLinks]) -> Alignment:
    """Join the links of a pair's parts. Where parts overlap, one of them owns each link."""
    scored_links = sorted(
        (Link(window.source[i], window.target[j], probability), similarity)
        for window, part in zip(prepared.windows, prepared.parts, strict=True)
        for (i, j), (probability, similarity) in links_by_part[part].items()
        if window.owns(i, j)
    )
    return Alignment(
        *prepared.pair,
        links=tuple(link for link, _ in scored_links),
        error=prepared.error,
        warnings=prepared.warnings,
        similarities=tuple(similarity for _, similarity in scored_links),
    )
