"""Run a method and a decoder over a window of pairs: check, cut, batch, score, decode, merge."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set, Sized
from dataclasses import dataclass
from typing import TypeVar

from shiftalign.decoding.decoder import Decoder
from shiftalign.engines.engine import Engine
from shiftalign.errors import ShiftalignError
from shiftalign.links.alignment import Alignment, Cell, Link
from shiftalign.methods.scores import Cutter, Method, Scores
from shiftalign.text.spans import SPAN_PIECES, Span, cut
from shiftalign.text.words import Pair, Sentence, Words, looks_unsegmented, refusal, split

Result = TypeVar("Result")
_Weighed = dict[Cell, tuple[float, float]]
"""Links, each with its probability and its words' likeness."""

WINDOW_PAIRS = 512
_WINDOW_WORDS = 24_000
_MANY_UNKNOWN = 0.3  # Of a side's words.


@dataclass(frozen=True)
class Plan:
    """The parts of one pair that a model will see, or why there are none."""

    pair: Pair
    spans: Sequence[Span] = ()
    error: str | None = None
    warnings: tuple[str, ...] = ()

    @property
    def parts(self) -> list[Pair]:
        source, target = self.pair
        return [
            Pair(tuple(source[i] for i in span.source), tuple(target[j] for j in span.target))
            for span in self.spans
        ]


def checked(pair: Sequence[Sentence]) -> tuple[Sentence, Sentence]:
    if isinstance(pair, str | Mapping | Set) or not isinstance(pair, Sized) or len(pair) != 2:
        raise ShiftalignError(f"a pair is (source, target), not {pair!r:.60}")
    source, target = pair
    return source, target


def windows(pairs: Iterable[Sequence[Sentence]], size: int = WINDOW_PAIRS) -> Iterator[list[Pair]]:
    """Runs of pairs, which depend on nothing but the input. Only one is in memory at a time."""
    window, n_words = [], 0
    for pair in pairs:
        window.append(Pair(*map(split, pair)))
        n_words += sum(map(len, window[-1]))
        if len(window) == size or n_words >= _WINDOW_WORDS:
            yield window
            window, n_words = [], 0
    if window:
        yield window


def plan(pair: Pair, vocabularies: Sequence[tuple[Cutter, Cutter]], capacity: int) -> Plan:
    if error := refusal(pair):
        return Plan(pair, error=error)
    sizes, warnings = [], []
    for k, (side, words) in enumerate(zip(Pair._fields, pair, strict=True)):
        side_sizes, n_unknown = _measure(words, {both[k] for both in vocabularies})
        if not any(side_sizes):
            return Plan(pair, error=f"the {side} has only characters that the model cannot see")
        if looks_unsegmented(words, pair[1 - k]):
            warnings.append(
                f"the {side} is a single word; if it is not split by plain spaces, use --raw"
            )
        if n_unknown >= _MANY_UNKNOWN * len(words):
            share = n_unknown / len(words)
            warnings.append(f"{share:.0%} of the {side}'s words are unknown to the model")
        sizes.append(side_sizes)
    if (longest := max(map(sum, sizes))) > capacity:
        warnings.append(
            f"a side has {longest:,} pieces and the model takes {capacity}, so the pair was "
            "aligned in overlapping windows; links far from the diagonal are missed"
        )
        capacity = min(capacity, SPAN_PIECES)
        if (widest := max(map(max, sizes))) > capacity // 3:
            return Plan(pair, error=f"too long: one word has {widest:,} pieces")
    return Plan(pair, cut(sizes[0], sizes[1], capacity), warnings=tuple(warnings))


def _measure(words: Words, vocabularies: set[Cutter]) -> tuple[list[int], int]:
    """Each word's most pieces, or 0 if a vocabulary cannot see it; and how many are unknown."""
    sizes, unknown = [], set()
    for vocabulary in vocabularies:
        cuts = list(map(vocabulary.ids, words))
        sizes.append(map(len, cuts))
        unknown |= {k for k, ids in enumerate(cuts) if vocabulary.unknown_id in ids}
    return [min(ns) and max(ns) for ns in zip(*sizes, strict=True)], len(unknown)


def piece_counts(pairs: Sequence[Pair], vocabularies: tuple[Cutter, Cutter]) -> dict[Pair, int]:
    source, target = vocabularies
    return {pair: source.count(pair.source) + target.count(pair.target) for pair in pairs}


def score_and(
    function: Callable[[Sequence[Scores]], Sequence[Result]],
    plans: Sequence[Plan],
    method: Method,
    engine: Engine,
) -> dict[Pair, Result]:
    """Apply a function to the scores of each distinct part, a batch at a time."""
    parts = list(dict.fromkeys(part for planned in plans for part in planned.parts))
    score = method.scorer(parts)
    sizes = piece_counts(parts, method.vocabularies[0])
    return engine.in_batches(lambda batch: function(score(batch)), sizes)


def align_window(
    pairs: Sequence[Pair], method: Method, decoder: Decoder, engine: Engine
) -> list[Alignment]:
    plans = [plan(pair, method.vocabularies, method.capacity) for pair in pairs]

    def decode(batch: Sequence[Scores]) -> list[_Weighed]:
        return [
            {
                cell: (p, 1.0 if scores.likeness is None else float(scores.likeness[cell]))
                for cell, p in found.items()
            }
            for scores, found in zip(batch, decoder(batch), strict=True)
        ]

    found = score_and(decode, plans, method, engine)
    return [_merge(planned, found) for planned in plans]


def _merge(planned: Plan, found: dict[Pair, _Weighed]) -> Alignment:
    weighed = sorted(
        (Link(span.source[i], span.target[j], probability), likeness)
        for span, part in zip(planned.spans, planned.parts, strict=True)
        for (i, j), (probability, likeness) in found[part].items()
        if span.owns(i, j)
    )
    links, likenesses = tuple(link for link, _ in weighed), tuple(k for _, k in weighed)
    return Alignment(*planned.pair, links, planned.error, planned.warnings, _likeness=likenesses)
