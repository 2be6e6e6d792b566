"""From a window of pairs to their links, by the counts and their head."""

import hashlib
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import chain, pairwise

import numpy as np

from shiftalign.decoding.scores import Direction, PieceScores, Scores
from shiftalign.links.alignment import Alignment, Link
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
        errors = list(map(refusal, pairs))
        usable = [k for k, error in enumerate(errors) if not error]

        def link_block(numbers: Sequence[int]) -> list[Alignment]:
            given = None if opinions is None else [opinions[k] for k in numbers]
            return self._link_block([pairs[k] for k in numbers], threshold, given)

        blocks = [usable[k : k + BLOCK_PAIRS] for k in range(0, len(usable), BLOCK_PAIRS)]
        linked = chain.from_iterable(self._engine.map(link_block, blocks))
        return [
            Alignment(*pair, error=error) if error else next(linked)
            for pair, error in zip(pairs, errors, strict=True)
        ]

    def _link_block(
        self, pairs: Sequence[Pair], threshold: float, opinions: Sequence[Alignment] | None
    ) -> list[Alignment]:
        block = self._model.block([k.swapped() for k in pairs] if self._is_swapped else pairs)
        opinion = Opinion.none(len(pairs)) if opinions is None else Opinion.of(opinions)
        if self._is_swapped:
            opinion = opinion._replace(links=opinion.links.swapped())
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
            found, n_unknown = found.swapped(), n_unknown[:, ::-1]
        alignments = []
        for pair, links, unknown in zip(pairs, _links(found), n_unknown.tolist(), strict=True):
            in_order = tuple(sorted(links) if self._is_swapped else links)
            alignments.append(Alignment(*pair, in_order, None, doubts_of_words(pair, unknown)))
        return alignments


def _links(found: Found) -> list[list[Link]]:
    columns = (*found.cells.T.tolist(), found.probabilities.tolist())
    links = list(map(_as_link, zip(*columns, strict=True)))
    return [links[start:stop] for start, stop in pairwise(found.starts.tolist())]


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
