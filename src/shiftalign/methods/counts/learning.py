"""Incremental EM for two HMMs that count only the links on which they agree (Liang et al. 2006).

Pairs are taken in a shuffled order, a step at a time. The blocks of a step are aligned at once, by
any threads or machines, and their counts are then added in order. So the result depends on nothing
but the corpus.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from shiftalign.methods.counts.agreement import agreed_links
from shiftalign.methods.counts.blocks import (
    BLOCK_PAIRS,
    NO_PACKED_LINKS,
    PairBlock,
    pack_links,
    unpack_link,
    words_of,
)
from shiftalign.methods.counts.corpus import NumberedCorpus
from shiftalign.methods.counts.grid import HmmCounts
from shiftalign.methods.counts.hmm import MAX_NEAR_JUMP, N_JUMPS
from shiftalign.methods.counts.model import CountsModel
from shiftalign.methods.counts.table import add_counts, empty_table
from shiftalign.methods.counts.words import N_KEYS
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.kernels import kernel
from shiftalign.runtime.ops import Array
from shiftalign.runtime.ragged import Ragged
from shiftalign.runtime.replicas import Replicate

_FIRST_POWER = 0.55  # The `power` of the assignments of the pass over all the pairs.
# For each later pass: about how many of the first pairs it aligns again, and its `power`.
_LATER_PASSES = ((20_000, 0.7), (10_000, 0.75))
_MIN_LINK_COUNT = 0.012  # A link that would count for less is dropped.
# A step has this share of the number of pairs before it, within these limits.
_STEP_SHARE = 1 / 8
_MIN_STEP_PAIRS, _MAX_STEP_PAIRS = 16, 8192
_JUMP_PRIOR_COUNT = 300  # The first guess at the jumps counts as this many observed ones.
_JUMP_MEMORY_PAIRS = 5000  # Jump counts decay by a factor of e over so many pairs.
_JUMP_SAMPLE_PAIRS = 32  # Jumps are few and slow to count, so only so many pairs of a block count.


class BlockAssignment(NamedTuple):
    """A block for a worker to align: the shuffled pairs from `start` up to `stop`."""

    start: int
    stop: int
    power: float
    """A link counts as the product of its two posteriors, raised to this power."""


class ExpectedCounts(NamedTuple):
    """What aligning one block adds to the counts."""

    links: Ragged
    """The packed links, with a row for each pair."""
    jumps: Array
    """[side that picks, N_JUMPS]: the expected number of each kind of jump."""
    keys: Array
    """[entries, side]: the pairs of keys whose counts change."""
    changes: Array
    """[entries]: the changes, which take away the block's earlier links and add its new ones."""


def learn(
    corpus: NumberedCorpus,
    engine: Engine,
    progress: Callable[[int, int], object] | None = None,
    replicate: Replicate = nullcontext,
) -> CountsModel:
    """Learn from a corpus how often its words are linked, and how its word order jumps.

    A pair that is repeated counts once, since its copy would otherwise be evidence for its links.
    If the counts use up the corpus's spare memory, the remaining pairs are not counted.

    Args:
        corpus: The pairs to learn from.
        engine: Supplies the threads.
        progress: Is called with the number of pairs aligned so far, and the total of all passes.
        replicate: Spreads the work over other machines. By default it all runs here.
    """
    # A fingerprint is a hash, so sorting by it shuffles the pairs.
    fingerprints, shuffled_indices = np.unique(corpus.fingerprints(), return_index=True)
    learner = _Learner(corpus, shuffled_indices, engine)
    steps, n_done = list(_first_pass(len(shuffled_indices))), 0
    n_in_all = sum(map(_n_pairs_in, chain(steps, _later_passes(steps))))
    with replicate(learner) as replica:

        def take_step(assignments: Sequence[BlockAssignment]) -> None:
            """Align the blocks of one step, add their counts, and report the progress."""
            nonlocal n_done
            replica.absorb(assignments, replica.work(assignments))
            n_done += _n_pairs_in(assignments)
            if progress:
                progress(n_done, n_in_all)

        steps_taken = []
        for assignments in steps:
            take_step(assignments)
            steps_taken.append(assignments)
            if learner.is_finished_with_new_pairs:
                break
        for assignments in _later_passes(steps_taken):
            take_step(assignments)
    links, spans = learner.take_links()
    is_partial = corpus.is_partial or len(spans) < len(fingerprints)
    counted = fingerprints[: len(spans)], links, spans
    return CountsModel(corpus.vocabularies, learner.counts, *counted, is_partial=is_partial)


def _first_pass(n_pairs: int) -> Iterator[list[BlockAssignment]]:
    """Yield the blocks of each step that aligns new pairs. Steps start small and grow."""
    start = 0
    while start < n_pairs:
        size = int(_STEP_SHARE * min(start, n_pairs / 2))
        stop = min(start + min(max(size, _MIN_STEP_PAIRS), _MAX_STEP_PAIRS), n_pairs)
        n_blocks = math.ceil((stop - start) / BLOCK_PAIRS)
        block_edges = np.linspace(start, stop, n_blocks + 1, dtype=int).tolist()
        yield [BlockAssignment(*edges, _FIRST_POWER) for edges in pairwise(block_edges)]
        start = stop


def _later_passes(first_pass: Sequence[list[BlockAssignment]]) -> Iterator[list[BlockAssignment]]:
    """Yield the steps that align the first pairs again, since little was known the first time."""
    for n_first_pairs, power in _LATER_PASSES:
        for step in first_pass:
            if step[0].start < n_first_pairs:
                yield [assignment._replace(power=power) for assignment in step]


def _n_pairs_in(step: Sequence[BlockAssignment]) -> int:
    """Return the number of pairs in the consecutive blocks of one step."""
    return step[-1].stop - step[0].start


class _Learner:
    """Holds the counts so far. It is a `Replica`, so each machine can keep an identical copy."""

    def __init__(self, corpus: NumberedCorpus, shuffled_indices: Array, engine: Engine) -> None:
        self._corpus, self._shuffled_indices, self._engine = corpus, shuffled_indices, engine
        self._links_by_block_start: dict[int, Ragged] = {}
        self._n_counted = self._link_bytes = 0
        frequencies, jumps = corpus.key_frequencies(shuffled_indices), _initial_jumps()
        self._jump_counts = _JUMP_PRIOR_COUNT * jumps
        self.counts = HmmCounts(
            table=empty_table(frequencies.shape[1]),
            frequencies=frequencies,
            linked=np.zeros(frequencies.shape),
            n_words=_n_words(frequencies),
            jumps=jumps.astype(np.float32),
            share_counted=0.0,
        )

    @property
    def is_finished_with_new_pairs(self) -> bool:
        """Return True if all the pairs are counted that can be."""
        return self._n_counted == len(self._shuffled_indices)

    def work(self, assignments: Sequence[BlockAssignment]) -> list[ExpectedCounts]:
        """Run EM's expectation step on these blocks in parallel, without changing the counts."""
        return self._engine.map(self._align_block, assignments)

    def _align_block(self, assignment: BlockAssignment) -> ExpectedCounts:
        """Align one block with the current counts, and return how its links would change them."""
        block = self._corpus.block(self._shuffled_indices[assignment.start : assignment.stop])
        if assignment.start in self._links_by_block_start:
            block = block.with_counted(self._links_by_block_start[assignment.start])
        min_product = _MIN_LINK_COUNT ** (1 / assignment.power)
        agreed, jumps = agreed_links(self.counts, block, min_product, _JUMP_SAMPLE_PAIRS)
        link_counts = agreed.probabilities**assignment.power
        links = Ragged(pack_links(agreed.cells, link_counts), agreed.starts)
        n_entries = N_KEYS * (len(block.counted_links) + len(links.values))
        keys, changes = np.empty((n_entries, 2), np.int32), np.empty(n_entries, np.float32)
        _write_changes(block, block.with_counted(links), keys, changes)
        return ExpectedCounts(links, jumps, keys, changes)

    def absorb(
        self, assignments: Sequence[BlockAssignment], results: Sequence[ExpectedCounts]
    ) -> None:
        """Run EM's maximisation step: add the results of one step's blocks to the counts."""
        table, n_pairs = self.counts.table, len(self._shuffled_indices)
        self._jump_counts *= np.exp(-_n_pairs_in(assignments) / min(n_pairs, _JUMP_MEMORY_PAIRS))
        for assignment, expected in zip(assignments, results, strict=True):
            if assignment.stop > self._n_counted:
                self._n_counted = assignment.stop
                self._link_bytes += expected.links.values.nbytes
            self._links_by_block_start[assignment.start] = expected.links
            self._jump_counts += expected.jumps
            table = add_counts(table, expected.keys, expected.changes)
            _add_to_totals(self.counts.linked, expected.keys, expected.changes)
        # A little smoothing keeps every jump possible.
        jumps = self._jump_counts.clip(0) + 1e-4 * self._jump_counts.sum(axis=1, keepdims=True)
        self.counts = self.counts._replace(
            table=table,
            jumps=(jumps / jumps.sum(axis=1, keepdims=True)).astype(np.float32),
            share_counted=self._n_counted / n_pairs,
        )
        # The table is copied whenever it grows, and the links are copied at the end.
        parts = table.n_bytes, self._link_bytes
        is_full = sum(parts) + max(parts) > self._corpus.spare_bytes
        if is_full and not self.is_finished_with_new_pairs:
            self._drop_uncounted_pairs()

    def _drop_uncounted_pairs(self) -> None:
        """Make the counts those of a corpus that has only the pairs that are counted so far."""
        self._shuffled_indices = self._shuffled_indices[: self._n_counted]
        frequencies = self._corpus.key_frequencies(self._shuffled_indices)
        self.counts = self.counts._replace(
            frequencies=frequencies, n_words=_n_words(frequencies), share_counted=1.0
        )

    def take_links(self) -> tuple[Array, Array]:
        """Remove and return all the packed links, and where each pair's lie, as [pairs, 2]."""
        blocks = self._links_by_block_start.values()
        packed = np.concatenate([NO_PACKED_LINKS, *(links.values for links in blocks)])
        sizes = np.concatenate([np.zeros(0, int), *(np.diff(links.starts) for links in blocks)])
        ends = np.cumsum(sizes)
        self._links_by_block_start = {}
        return packed, np.stack([ends - sizes, ends], axis=1)


def _n_words(frequencies: Array) -> Array:
    """Return 1 more than the number of words on each side, given the frequencies of their keys."""
    return frequencies.sum(axis=1, dtype=float) / N_KEYS + 1


def _initial_jumps() -> Array:
    """Return jump probabilities that favour moving on by one word, as [side, N_JUMPS]."""
    weights = np.exp(-0.5 * np.abs(np.arange(N_JUMPS) - (MAX_NEAR_JUMP + 1.0)))
    weights[-1] = 0.08 * weights[:-1].sum()  # This is for all the far jumps together.
    return np.tile(weights / weights.sum(), (2, 1))


@kernel
def _write_changes(old: PairBlock, new: PairBlock, keys: Array, changes: Array) -> None:
    """List the changes to the count table that replace a block's old counted links by its new ones.

    Each link makes an entry at each level of keys, in `keys` [entries, side] and in `changes`.
    """
    n_entries = 0
    for block, sign in (old, -1), (new, 1):
        for pair in range(len(block.counted_spans)):
            source, target = words_of(block, pair)
            for k in range(block.counted_spans[pair, 0], block.counted_spans[pair, 1]):
                i, j, count = unpack_link(block.counted_links[k])
                for level in range(N_KEYS):
                    keys[n_entries, 0] = source[i].keys[level]
                    keys[n_entries, 1] = target[j].keys[level]
                    changes[n_entries] = sign * count
                    n_entries += 1


@kernel
def _add_to_totals(linked: Array, keys: Array, changes: Array) -> None:
    """Add each change to the total link counts, [side, key], of its source and its target key."""
    for k in range(len(changes)):
        linked[0, keys[k, 0]] += changes[k]
        linked[1, keys[k, 1]] += changes[k]
