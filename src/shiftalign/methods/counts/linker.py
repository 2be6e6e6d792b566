"""From a window of pairs to their links, by the counts and their head."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain, pairwise, repeat
from typing import TypeVar

import numpy as np

from shiftalign.decoding.scores import Direction, PieceScores, Scores
from shiftalign.links.alignment import Alignment, Line, Link, pharaoh
from shiftalign.methods.base import BatchScorer
from shiftalign.methods.counts.blocks import BLOCK_PAIRS, Found
from shiftalign.methods.counts.candidates import Opinion
from shiftalign.methods.counts.grid import AGREED_POWER, agreed_links, posteriors
from shiftalign.methods.counts.head import Head, head_links
from shiftalign.methods.counts.model import CountsModel
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Array, Weights
from shiftalign.text.pieces import doubts_of_words
from shiftalign.text.words import MAX_WORDS, Pair, refusal

Links = TypeVar("Links")

_as_link = partial(tuple.__new__, Link)  # Twice as fast as Link's own constructor.


class CountsLinker:
    """Without weights, a link's probability is that on which the two HMMs agree."""

    def __init__(
        self, model: CountsModel, weights: Weights | None, engine: Engine, *, is_swapped: bool
    ) -> None:
        """`is_swapped` if its pairs are the other way round from those that were counted."""
        self._model, self._engine, self._is_swapped = model, engine, is_swapped
        self._weights = weights or {}
        self._head = Head.of(weights, model.n_keys) if weights else None
        self.scorer = CountsScorer(model, is_swapped=is_swapped)

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(self._model.fingerprints.tobytes())
        digest.update(self._model.counts.linked.tobytes())
        for name in sorted(self._weights):
            digest.update(self._weights[name].tobytes())
        return digest.hexdigest()

    def link(
        self, pairs: Sequence[Pair], threshold: float, opinions: Sequence[Alignment] | None
    ) -> list[Alignment]:
        results = self._results(pairs, threshold, opinions, _as_links)
        return [
            Alignment(*pair, links or (), error, warnings)
            for pair, (links, error, warnings) in zip(pairs, results, strict=True)
        ]

    def pharaoh(self, pairs: Sequence[Pair], threshold: float) -> list[Line]:
        results = self._results(pairs, threshold, None, _as_pharaoh)
        return [Line(f"{text or ''}\n", error, warnings) for text, error, warnings in results]

    def _results(
        self,
        pairs: Sequence[Pair],
        threshold: float,
        opinions: Sequence[Alignment] | None,
        convert: Callable[[Found], list[Links]],
    ) -> list[tuple[Links | None, str | None, tuple[str, ...]]]:
        """Each pair's links in the form that `convert` gives, its error, and its warnings."""
        errors = list(map(refusal, pairs))
        usable = [k for k, error in enumerate(errors) if not error]

        def link_block(numbers: Sequence[int]) -> list[tuple[Links, None, tuple[str, ...]]]:
            own = [pairs[k] for k in numbers]
            given = None if opinions is None else [opinions[k] for k in numbers]
            found, n_unknown = self._find(own, threshold, given)
            warnings = map(doubts_of_words, own, n_unknown.tolist())
            return list(zip(convert(found), repeat(None), warnings))

        blocks = [usable[k : k + BLOCK_PAIRS] for k in range(0, len(usable), BLOCK_PAIRS)]
        linked = chain.from_iterable(self._engine.map(link_block, blocks))
        return [(None, error, ()) if error else next(linked) for error in errors]

    def _find(
        self, pairs: Sequence[Pair], threshold: float, opinions: Sequence[Alignment] | None
    ) -> tuple[Found, Array]:
        """With the numbers of unknown words, as [pair, side]."""
        block = self._model.block([k.swapped() for k in pairs] if self._is_swapped else pairs)
        opinion = Opinion.none(len(pairs)) if opinions is None else Opinion.of(opinions)
        if self._is_swapped:
            opinion = opinion.swapped()
        if self._head is None:
            found, _ = agreed_links(self._model.counts, block, threshold ** (1 / AGREED_POWER))
            found = found._replace(probabilities=found.probabilities.clip(max=1) ** AGREED_POWER)
        else:
            head = self._head if opinions else self._head.for_corpus(self._model.counts)
            found, _ = head_links(head, self._model.counts, block, opinion, threshold)
        n_unknown = np.column_stack(
            [
                np.add.reduceat(words["keys"][:, 0] == 0, starts[:-1])
                for words, starts in zip(block[:2], block.starts.T, strict=True)
            ]
        )
        if self._is_swapped:
            return found.swapped(), n_unknown[:, ::-1]
        return found, n_unknown


def _as_links(found: Found) -> list[tuple[Link, ...]]:
    columns = (*found.cells.T.tolist(), found.probabilities.tolist())
    links = tuple(map(_as_link, zip(*columns, strict=True)))
    return [links[start:stop] for start, stop in pairwise(found.starts.tolist())]


def _as_pharaoh(found: Found) -> list[str]:
    """Most cells are linked in many pairs, and are written once."""
    distinct, places = np.unique(found.cells @ [MAX_WORDS, 1], return_inverse=True)
    texts = np.array([_cell_text(cell) for cell in distinct.tolist()], object)[places].tolist()
    return [" ".join(texts[start:stop]) for start, stop in pairwise(found.starts.tolist())]


@lru_cache(maxsize=1 << 14)
def _cell_text(cell: int) -> str:
    return pharaoh([divmod(cell, MAX_WORDS)])


class CountsScorer:
    """Each HMM's posteriors, for argmax. A word that would rather pick none has no choice."""

    capacity = MAX_WORDS

    def __init__(self, model: CountsModel, *, is_swapped: bool) -> None:
        self._model, self._is_swapped = model, is_swapped
        source, target = model.vocabularies[:: -1 if is_swapped else 1]
        self.vocabularies = [(source, target)]

    def for_window(self, window: Sequence[Pair]) -> BatchScorer:
        return lambda pairs: list(map(self._score, pairs))

    def _score(self, pair: Pair) -> Scores:
        block = self._model.block([pair.swapped() if self._is_swapped else pair])
        reverse, forward = posteriors(self._model.counts, block)
        if self._is_swapped:
            reverse, forward = forward.T, reverse.T
        pieces: dict[Direction, PieceScores] = {
            "forward": _picks(forward, 0),
            "reverse": _picks(reverse, 1),
        }
        return Scores(pair, pieces, np.log(forward * reverse + 1e-4) / 2)


def _picks(posteriors: Array, axis: int) -> PieceScores:
    unlinked = 1 - posteriors.sum(axis, keepdims=True)
    is_linked = posteriors.max(axis, keepdims=True) > unlinked
    return PieceScores.of_words(np.where(is_linked, np.log(posteriors + 1e-30), -np.inf))
