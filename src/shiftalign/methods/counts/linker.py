"""Align sentence pairs with learned counts, and give their links as objects or as text."""

import hashlib
import math
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from shiftalign.links.alignment import Alignment, Line, Link
from shiftalign.links.batch import AlignmentBatch, LinkArrays
from shiftalign.methods.counts.agreement import AGREEMENT_POWER, agreed_links
from shiftalign.methods.counts.blocks import BLOCK_PAIRS, BlockLinks, PairBlock
from shiftalign.methods.counts.candidates import FusedLinks
from shiftalign.methods.counts.encoded import EncodedPairs
from shiftalign.methods.counts.head import CountsHead, head_links
from shiftalign.methods.counts.model import CountsModel
from shiftalign.methods.counts.scorer import CountsScorer
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Array, Weights
from shiftalign.text.subwords import MANY_UNKNOWN, word_warnings
from shiftalign.text.words import Pair, SentencePair, as_pair, why_unalignable

# A judgement. Large blocks keep threads from waiting for the interpreter's lock, but take memory.
_MAX_BLOCK_PAIRS = 8 * BLOCK_PAIRS
# These are twice as fast as the classes' own constructors.
_make_link, _make_line = partial(tuple.__new__, Link), partial(tuple.__new__, Line)


class _LinkedPairs(NamedTuple):
    """The links, the error and the warnings of each of some pairs. One that failed has no links."""

    links: BlockLinks
    errors: list[str | None]
    warnings: list[tuple[str, ...]]


class CountsLinker:
    """Aligns pairs with a corpus's counts and a head.

    Args:
        model: The counts.
        weights: The head's weights. With None, a link's probability comes from the HMMs alone.
        engine: Supplies the threads.
        is_swapped: Whether the pairs to align are the other way round from the counted ones.
        warns_of_unknown: Whether a pair with many unknown words gets a warning. In counts from a
            sample of the same input, such words are merely rare.
    """

    def __init__(
        self,
        model: CountsModel,
        weights: Weights | None,
        engine: Engine,
        *,
        is_swapped: bool = False,
        warns_of_unknown: bool = False,
    ) -> None:
        self._model, self._engine, self._is_swapped = model, engine, is_swapped
        self._weights, self._warns_of_unknown = weights or {}, warns_of_unknown
        self._head = CountsHead.of(weights, model.n_keys) if weights else None
        self.scorer = CountsScorer(model, is_swapped=is_swapped, warns_of_unknown=warns_of_unknown)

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
        links, errors, warnings = self._align_pairs(pairs, threshold, fused_alignments)
        sources, targets = ([pair[side] for pair in pairs] for side in (0, 1))
        return list(map(Alignment, sources, targets, _as_link_objects(links), errors, warnings))

    def pharaoh(self, pairs: Sequence[SentencePair], threshold: float) -> list[Line]:
        """Align each pair straight to a line such as "0-0 1-2", with no object for any word."""
        links, errors, warnings = self._align_pairs(pairs, threshold, None)
        return list(map(_make_line, zip(links.lines(), errors, warnings, strict=True)))

    def batch(self, pairs: Sequence[Pair], threshold: float) -> AlignmentBatch:
        """Align all the pairs straight to arrays, with no warnings, which is faster than `link`."""
        (cells, probabilities, starts), errors, _ = self._align_pairs(pairs, threshold, None)
        arrays = LinkArrays(cells, probabilities.astype(float), np.ones(len(cells)), starts)
        return AlignmentBatch(pairs, errors, arrays)

    def _align_pairs(
        self,
        pairs: Sequence[SentencePair],
        threshold: float,
        fused_alignments: Sequence[Alignment] | None,
    ) -> _LinkedPairs:
        """Align pairs block by block, on all threads."""
        share = math.ceil(len(pairs) / self._engine.threads)
        block_size = min(max(share, BLOCK_PAIRS), _MAX_BLOCK_PAIRS)

        def align(start: int) -> _LinkedPairs:
            """Align the block of pairs that starts at this index."""
            block_pairs, fused_links = pairs[start : start + block_size], None
            encoded = EncodedPairs.of(block_pairs)
            if fused_alignments is not None:
                indices = start + encoded.indices
                fused_links = FusedLinks.of([fused_alignments[index] for index in indices])
            links, n_unknown = self._align_block(encoded, threshold, fused_links)
            links = links.spread(encoded.indices, len(block_pairs))
            return _LinkedPairs(links, *_problems(block_pairs, encoded, n_unknown))

        blocks = self._engine.map(align, range(0, len(pairs), block_size))
        return _LinkedPairs(
            BlockLinks.joined([block.links for block in blocks]),
            list(chain.from_iterable(block.errors for block in blocks)),
            list(chain.from_iterable(block.warnings for block in blocks)),
        )

    def _align_block(
        self, pairs: EncodedPairs, threshold: float, fused_links: FusedLinks | None
    ) -> tuple[BlockLinks, Array]:
        """Return the links of one block of pairs, and its unknown words' count as [pair, side]."""
        n_pairs, n_unknown = len(pairs.sizes), np.zeros_like(pairs.sizes)
        if not n_pairs:
            return BlockLinks.allocate(0, 0), n_unknown
        if self._is_swapped:
            pairs = pairs.swapped()
            fused_links = fused_links.swapped() if fused_links else None
        block, counts = self._model.encoded_block(pairs), self._model.counts
        if self._head is None:
            links, _ = agreed_links(counts, block, threshold ** (1 / AGREEMENT_POWER))
            links = links._replace(probabilities=links.probabilities.clip(max=1) ** AGREEMENT_POWER)
        elif fused_links is None:
            head = self._head.for_corpus(counts)
            links, _ = head_links(head, counts, block, FusedLinks.none(n_pairs), threshold)
        else:
            links, _ = head_links(self._head, counts, block, fused_links, threshold)
        if self._warns_of_unknown:
            n_unknown = _count_unknown_words(block)
        if self._is_swapped:
            return links.swapped(), n_unknown[:, ::-1]
        return links, n_unknown


def _count_unknown_words(block: PairBlock) -> Array:
    """Return how many words of each sentence have no key of their own, as [pair, side]."""
    return np.column_stack(
        [
            np.add.reduceat(words["keys"][:, 0] == 0, starts[:-1])
            for words, starts in zip((block.source, block.target), block.starts.T, strict=True)
        ]
    )


def _problems(
    pairs: Sequence[SentencePair], encoded: EncodedPairs, n_unknown: Array
) -> tuple[list[str | None], list[tuple[str, ...]]]:
    """Return each pair's error and its warnings. Only the few that may have any are split again."""
    errors: list[str | None] = [None] * len(pairs)
    warnings: list[tuple[str, ...]] = [()] * len(pairs)
    for index in np.delete(np.arange(len(pairs)), encoded.indices).tolist():
        errors[index] = why_unalignable(as_pair(pairs[index]))
    may_warn = ((encoded.sizes == 1) | (n_unknown >= MANY_UNKNOWN * encoded.sizes)).any(axis=1)
    doubtful = zip(encoded.indices[may_warn].tolist(), n_unknown[may_warn].tolist(), strict=True)
    for index, n_unknown_by_side in doubtful:
        warnings[index] = word_warnings(as_pair(pairs[index]), n_unknown_by_side)
    return errors, warnings


def _as_link_objects(links: BlockLinks) -> list[tuple[Link, ...]]:
    """Convert a block's arrays of links to a tuple of `Link` for each pair."""
    columns = (*links.cells.T.tolist(), links.probabilities.tolist())
    objects = tuple(map(_make_link, zip(*columns, strict=True)))
    return [objects[start:stop] for start, stop in pairwise(links.starts.tolist())]
