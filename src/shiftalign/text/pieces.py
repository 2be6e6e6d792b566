"""Fit a pair's words to a model: count their pieces, and cut the pair if there are too many."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from shiftalign.text.long_pairs import SPAN_PIECES, Span, split_into_spans
from shiftalign.text.words import Pair, Words, looks_unsegmented, refusal

_MANY_UNKNOWN = 0.3  # Of a side's words.


class WordTokenizer(Protocol):
    """Cuts one side's words into pieces, each word on its own."""

    @property
    def unknown_id(self) -> int: ...

    @property
    def ids(self) -> Callable[[str], tuple[int, ...]]:
        """A word's pieces. There are none if the model cannot see the word."""

    def count(self, words: Words) -> int:
        """The number of pieces in a sentence."""


Tokenizers = tuple[WordTokenizer, WordTokenizer]
"""For the source and the target."""


@dataclass(frozen=True)
class PreparedPair:
    """The parts of one pair that a model will see, or why there are none."""

    pair: Pair
    spans: Sequence[Span] = ()
    error: str | None = None
    warnings: tuple[str, ...] = ()

    @property
    def parts(self) -> list[Pair]:
        """Each span as a pair of its own."""
        source, target = self.pair
        return [
            Pair(tuple(source[i] for i in span.source), tuple(target[j] for j in span.target))
            for span in self.spans
        ]


def prepare_pair(pair: Pair, vocabularies: Sequence[Tokenizers], capacity: int) -> PreparedPair:
    """`capacity` is the most pieces that the model takes on a side."""
    if error := refusal(pair):
        return PreparedPair(pair, error=error)
    sizes, unknown = [], []
    for k, (side, words) in enumerate(zip(Pair._fields, pair, strict=True)):
        side_sizes, n_unknown = _measure(words, {both[k] for both in vocabularies})
        if not any(side_sizes):
            return PreparedPair(
                pair, error=f"the {side} has only characters that the model cannot see"
            )
        sizes.append(side_sizes)
        unknown.append(n_unknown)
    warnings = list(doubts_of_words(pair, unknown))
    if (longest := max(map(sum, sizes))) > capacity:
        warnings.append(
            f"a side has {longest:,} pieces and the model takes {capacity}, so the pair was "
            "aligned in overlapping windows; links far from the diagonal are missed"
        )
        capacity = min(capacity, SPAN_PIECES)
        if (widest := max(map(max, sizes))) > capacity // 3:
            return PreparedPair(pair, error=f"too long: one word has {widest:,} pieces")
    return PreparedPair(
        pair, split_into_spans(sizes[0], sizes[1], capacity), warnings=tuple(warnings)
    )


def doubts_of_words(pair: Pair, n_unknown: Sequence[int]) -> tuple[str, ...]:
    """Given how many of each side's words the model does not know."""
    if not any(n_unknown) and len(pair.source) > 1 and len(pair.target) > 1:
        return ()  # As nearly always, and a million pairs should not wait for the rest.
    warnings = []
    for k, side in enumerate(Pair._fields):
        if looks_unsegmented(pair[k], pair[1 - k]):
            warnings.append(
                f"the {side} is a single word; if it is not split by plain spaces, use --raw"
            )
        if n_unknown[k] >= _MANY_UNKNOWN * len(pair[k]):
            share = n_unknown[k] / len(pair[k])
            warnings.append(f"{share:.0%} of the {side}'s words are unknown to the model")
    return tuple(warnings)


def _measure(words: Words, tokenizers: set[WordTokenizer]) -> tuple[list[int], int]:
    """Each word's most pieces, or 0 if a tokenizer cannot see it; and how many are unknown."""
    sizes_by_tokenizer, unknown = [], set()
    for tokenizer in tokenizers:
        pieces = [tokenizer.ids(word) for word in words]
        sizes_by_tokenizer.append([len(ids) for ids in pieces])
        unknown |= {k for k, ids in enumerate(pieces) if tokenizer.unknown_id in ids}
    sizes = [0 if 0 in own else max(own) for own in zip(*sizes_by_tokenizer, strict=True)]
    return sizes, len(unknown)


def piece_counts(pairs: Sequence[Pair], vocabularies: Tokenizers) -> dict[Pair, int]:
    source, target = vocabularies
    return {pair: source.count(pair.source) + target.count(pair.target) for pair in pairs}
