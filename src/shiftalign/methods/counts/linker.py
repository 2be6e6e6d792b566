"""Align sentence pairs with learned counts, and give their links as objects, text or scores."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain, compress, pairwise, repeat
from typing import TypeVar

import numpy as np

from shiftalign.decoding.scores import Direction, Scores, SubwordScores
from shiftalign.links.alignment import Alignment, Line, Link, pharaoh
from shiftalign.links.batch import AlignmentBatch, LinkArrays
from shiftalign.methods.base import BatchScorer
from shiftalign.methods.counts.blocks import BLOCK_PAIRS, BlockLinks
from shiftalign.methods.counts.candidates import FusedLinks
from shiftalign.methods.counts.grid import AGREEMENT_POWER, agreed_links, posteriors
from shiftalign.methods.counts.head import CountsHead, head_links
from shiftalign.methods.counts.model import CountsModel
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Array, Weights
from shiftalign.text.subwords import word_warnings
from shiftalign.text.words import MAX_WORDS, Pair, why_unalignable

PairLinks = TypeVar("PairLinks")

_make_link = partial(tuple.__new__, Link)  # This is twice as fast as Link's own constructor.


class CountsLinker:
    """Aligns pairs with a corpus's counts and a head.

    Args:
        model: The counts.
        weights: The head's weights. With None, a link's probability comes from the HMMs alone.
        engine: Supplies the threads.
        is_swapped: Whether the pairs to align are the other way round from the counted ones.
    """

    def __init__(
        self, model: CountsModel, weights: Weights | None, engine: Engine, *, is_swapped: bool
    ) -> None:
        self._model, self._engine, self._is_swapped = model, engine, is_swapped
        self._weights = weights or {}
        self._head = CountsHead.of(weights, model.n_keys) if weights else None
        self.scorer = CountsScorer(model, is_swapped=is_swapped)

    @cached_property
    def digest(self) -> str:
        """Return a SHA-256 of the counts and the head, by which a resumed run recognises them."""
        digest = hashlib.sha256(self._model.fingerprints.tobytes())
        digest.update(self._model.counts.linked.tobytes())
        for name in sorted(self._weights):
            digest.update(self._weights[name].tobytes())
        return digest.hexdigest()

    def link(
        self, pairs: Sequence[Pair], threshold: float, fused_alignments: Sequence[Alignment] | None
    ) -> list[Alignment]:
        """Align each pair, and keep the links whose probability is above `threshold`.

        `fused_alignments` are any fused model's alignments of the same pairs, for the head to read.
        """
        results = self._align_pairs(pairs, threshold, fused_alignments, _as_link_objects)
        return [
            Alignment(*pair, links or (), error, warnings)
            for pair, (links, error, warnings) in zip(pairs, results, strict=True)
        ]

    def pharaoh(self, pairs: Sequence[Pair], threshold: float) -> list[Line]:
        """Align each pair straight to a line such as "0-0 1-2", which is faster than `link`."""
        results = self._align_pairs(pairs, threshold, None, _as_pharaoh)
        return [Line(f"{text or ''}\n", error, warnings) for text, error, warnings in results]

    def batch(self, pairs: Sequence[Pair], threshold: float) -> AlignmentBatch:
        """Align all the pairs straight to arrays, with no warnings, which is faster than `link`."""
        errors = list(map(why_unalignable, pairs))
        is_alignable = [error is None for error in errors]
        alignable = list(compress(pairs, is_alignable))
        blocks = [alignable[k : k + BLOCK_PAIRS] for k in range(0, len(alignable), BLOCK_PAIRS)]
        linked = self._engine.map(lambda part: self._align_block(part, threshold, None)[0], blocks)
        linked = linked or [BlockLinks.allocate(0, 0)]
        n_links = np.zeros(1 + len(pairs), np.intp)
        n_links[1:][is_alignable] = np.concatenate([np.diff(links.starts) for links in linked])
        cells = np.concatenate([links.cells for links in linked])
        probabilities = np.concatenate([links.probabilities for links in linked], dtype=float)
        arrays = LinkArrays(cells, probabilities, np.ones(len(cells)), np.cumsum(n_links))
        return AlignmentBatch(pairs, errors, arrays)

    def _align_pairs(
        self,
        pairs: Sequence[Pair],
        threshold: float,
        fused_alignments: Sequence[Alignment] | None,
        convert: Callable[[BlockLinks], list[PairLinks]],
    ) -> list[tuple[PairLinks | None, str | None, tuple[str, ...]]]:
        """Align pairs block by block, on all threads.

        Returns:
            For each pair, its links in the form that `convert` gives, its error, and its warnings.
            A pair that cannot be aligned has an error, and None for its links.
        """
        errors = list(map(why_unalignable, pairs))
        alignable = [k for k, error in enumerate(errors) if not error]

        def align(indices: Sequence[int]) -> list[tuple[PairLinks, None, tuple[str, ...]]]:
            """Return the links, no error, and the warnings of each pair at these indices."""
            block_pairs = [pairs[index] for index in indices]
            if fused_alignments is None:
                fused_links = None
            else:
                fused_links = FusedLinks.of([fused_alignments[index] for index in indices])
            links, n_unknown = self._align_block(block_pairs, threshold, fused_links)
            warnings = map(word_warnings, block_pairs, n_unknown.tolist())
            return list(zip(convert(links), repeat(None), warnings))

        blocks = [alignable[k : k + BLOCK_PAIRS] for k in range(0, len(alignable), BLOCK_PAIRS)]
        aligned = chain.from_iterable(self._engine.map(align, blocks))
        return [(None, error, ()) if error else next(aligned) for error in errors]

    def _align_block(
        self, pairs: Sequence[Pair], threshold: float, fused_links: FusedLinks | None
    ) -> tuple[BlockLinks, Array]:
        """Return the links of one block of pairs, and its unknown words' count as [pair, side]."""
        if self._is_swapped:
            pairs = [pair.swapped() for pair in pairs]
            fused_links = fused_links.swapped() if fused_links else None
        block, counts = self._model.block(pairs), self._model.counts
        if self._head is None:
            links, _ = agreed_links(counts, block, threshold ** (1 / AGREEMENT_POWER))
            links = links._replace(probabilities=links.probabilities.clip(max=1) ** AGREEMENT_POWER)
        elif fused_links is None:
            head = self._head.for_corpus(counts)
            links, _ = head_links(head, counts, block, FusedLinks.none(len(pairs)), threshold)
        else:
            links, _ = head_links(self._head, counts, block, fused_links, threshold)
        n_unknown = np.column_stack(
            [
                np.add.reduceat(words["keys"][:, 0] == 0, starts[:-1])
                for words, starts in zip((block.source, block.target), block.starts.T, strict=True)
            ]
        )
        if self._is_swapped:
            return links.swapped(), n_unknown[:, ::-1]
        return links, n_unknown


def _as_link_objects(links: BlockLinks) -> list[tuple[Link, ...]]:
    """Convert a block's arrays of links to a tuple of `Link` for each pair."""
    columns = (*links.cells.T.tolist(), links.probabilities.tolist())
    objects = tuple(map(_make_link, zip(*columns, strict=True)))
    return [objects[start:stop] for start, stop in pairwise(links.starts.tolist())]


def _as_pharaoh(links: BlockLinks) -> list[str]:
    """Convert a block's arrays of links to a text such as "0-0 1-2" for each pair."""
    # Most cells are linked in many pairs, so each distinct one is formatted only once.
    cell_numbers, inverse = np.unique(links.cells @ [MAX_WORDS, 1], return_inverse=True)
    distinct_texts = np.array([_format_cell(number) for number in cell_numbers.tolist()], object)
    texts = distinct_texts[inverse].tolist()
    return [" ".join(texts[start:stop]) for start, stop in pairwise(links.starts.tolist())]


@lru_cache(maxsize=1 << 14)
def _format_cell(cell_number: int) -> str:
    """Return "i-j" for the cell whose number is i * MAX_WORDS + j."""
    return pharaoh([divmod(cell_number, MAX_WORDS)])


class CountsScorer:
    """Gives the two HMMs' posteriors as score matrices, for decoders other than the head."""

    capacity = MAX_WORDS

    def __init__(self, model: CountsModel, *, is_swapped: bool) -> None:
        self._model, self._is_swapped = model, is_swapped
        source, target = model.vocabularies
        self.vocabularies = [(target, source) if is_swapped else (source, target)]

    def for_window(self, window: Sequence[Pair]) -> BatchScorer:
        """Return a function that scores any batch of pairs. The window needs no preparing."""
        return lambda pairs: list(map(self._score, pairs))

    def _score(self, pair: Pair) -> Scores:
        """Run both HMMs on one pair, and return their log posteriors."""
        block = self._model.block([pair.swapped() if self._is_swapped else pair])
        reverse, forward = posteriors(self._model.counts, block)
        if self._is_swapped:
            reverse, forward = forward.T, reverse.T
        by_direction: dict[Direction, SubwordScores] = {
            "forward": _argmax_scores(forward, 0),
            "reverse": _argmax_scores(reverse, 1),
        }
        return Scores(pair, by_direction, np.log(forward * reverse + 1e-4) / 2)


def _argmax_scores(posteriors: Array, axis: int) -> SubwordScores:
    """Return the log of one HMM's [source, target] posteriors, whose words pick along `axis`.

    A word whose best choice is to pick no word gets minus infinity throughout, and so no link.
    """
    null_posteriors = 1 - posteriors.sum(axis, keepdims=True)
    is_linked = posteriors.max(axis, keepdims=True) > null_posteriors
    return SubwordScores.of_words(np.where(is_linked, np.log(posteriors + 1e-30), -np.inf))
