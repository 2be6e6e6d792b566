"""Incremental EM for two HMMs that count only the links on which they agree (Liang et al. 2006).

Pairs are taken in a shuffled order, a step at a time. The blocks of a step are aligned at once, by
any threads or machines, and their counts are then added in order. So the result depends on nothing
but the corpus.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shiftalign.methods.counts.blocks import (
    BLOCK_PAIRS,
    NO_LINKS,
    Block,
    packed,
    unpacked,
    words_of,
)
from shiftalign.methods.counts.corpus import NumberedCorpus
from shiftalign.methods.counts.grid import Counts, agreed_links
from shiftalign.methods.counts.hmm import N_JUMPS, NEAR
from shiftalign.methods.counts.model import CountsModel
from shiftalign.methods.counts.table import empty_table, with_added
from shiftalign.methods.counts.words import N_KEYS
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.kernels import kernel
from shiftalign.runtime.ops import Array
from shiftalign.runtime.ragged import Ragged
from shiftalign.runtime.replicas import Replicate

_PASSES = ((math.inf, 0.55), (20_000, 0.7), (10_000, 0.75))
_LEAST_COUNT = 0.012
_FIRST_STEP, _LARGEST_STEP, _STEP_SHARE = 16, 8192, 1 / 8  # Of the pairs before it.
_JUMP_PRIOR = 300
_JUMP_MEMORY = 5000  # Pairs.


class Assignment(NamedTuple):
    """A block to align: a run of the shuffled pairs."""

    start: int
    stop: int
    power: float
    """Of the product of the two posteriors, which is what a link counts."""


class Expected(NamedTuple):
    """What a block adds to the counts."""

    links: Ragged
    jumps: Array
    keys: Array
    """[entries, side]"""
    changes: Array
    """[entries]: its new counts less its old ones."""


def learn(
    corpus: NumberedCorpus,
    engine: Engine,
    progress: Callable[[int, int], None] | None = None,
    replicate: Replicate = nullcontext,
) -> CountsModel:
    """A pair that is repeated counts once: its twin would vouch for its links."""
    fingerprints, distinct = np.unique(corpus.fingerprints(), return_index=True)
    # A fingerprint is a hash, so these are already shuffled.
    learner, steps = _Learner(corpus, distinct, engine), list(_schedule(len(distinct)))
    n_done, n_in_all = 0, sum(assignments[-1].stop - assignments[0].start for assignments in steps)
    with replicate(learner) as replica:
        for assignments in steps:
            replica.absorb(assignments, replica.work(assignments))
            n_done += assignments[-1].stop - assignments[0].start
            if progress:
                progress(n_done, n_in_all)
    return CountsModel(corpus.vocabularies, learner.counts, fingerprints, *learner.take_links())


def _schedule(n_pairs: int) -> Iterator[list[Assignment]]:
    """The first pairs are aligned more than once, so that their early links are mended."""
    edges, steps = [0], []
    while edges[-1] < n_pairs:
        size = min(max(int(_STEP_SHARE * min(edges[-1], n_pairs / 2)), _FIRST_STEP), _LARGEST_STEP)
        edges.append(min(edges[-1] + size, n_pairs))
    for start, stop in pairwise(edges):
        n_blocks = -(-(stop - start) // BLOCK_PAIRS)
        steps.append(list(pairwise(np.linspace(start, stop, n_blocks + 1, dtype=int).tolist())))
    for limit, power in _PASSES:
        for blocks in steps:
            if blocks[0][0] < limit:
                yield [Assignment(start, stop, power) for start, stop in blocks]


class _Learner:
    """The counts so far. A `Replica`."""

    def __init__(self, corpus: NumberedCorpus, order: Array, engine: Engine) -> None:
        self._corpus, self._order, self._engine = corpus, order, engine
        self._links: dict[int, Ragged] = {}
        """By the start of their block."""
        frequencies, jumps = corpus.key_frequencies(np.sort(order)), _first_jumps()
        self._jump_counts = _JUMP_PRIOR * jumps
        self.counts = Counts(
            table=empty_table(frequencies.shape[1]),
            frequencies=frequencies,
            linked=np.zeros(frequencies.shape),
            n_words=frequencies.sum(axis=1, dtype=float) / N_KEYS + 1,
            jumps=jumps.astype(np.float32),
            share_counted=0.0,
        )

    def work(self, assignments: Sequence[Assignment]) -> list[Expected]:
        return self._engine.map(self._expect, assignments)

    def _expect(self, assignment: Assignment) -> Expected:
        old = self._corpus.block(self._order[assignment.start : assignment.stop])
        if assignment.start in self._links:
            old = old.with_counted(self._links[assignment.start])
        found, jumps = agreed_links(self.counts, old, _LEAST_COUNT ** (1 / assignment.power))
        amounts = found.probabilities**assignment.power
        links = Ragged(packed(found.cells, amounts), found.starts)
        n_entries = N_KEYS * (len(old.counted) + len(links.values))
        keys, changes = np.empty((n_entries, 2), np.int32), np.empty(n_entries, np.float32)
        _list_changes(old, old.with_counted(links), keys, changes)
        return Expected(links, jumps, keys, changes)

    def absorb(self, assignments: Sequence[Assignment], results: Sequence[Expected]) -> None:
        table, n_pairs = self.counts.table, len(self._order)
        self._jump_counts *= np.exp(
            (assignments[0].start - assignments[-1].stop) / min(n_pairs, _JUMP_MEMORY)
        )
        for assignment, expected in zip(assignments, results, strict=True):
            self._links[assignment.start] = expected.links
            self._jump_counts += expected.jumps
            table = with_added(table, expected.keys, expected.changes)
            _add_to_sums(self.counts.linked, expected.keys, expected.changes)
        jumps = self._jump_counts.clip(0) + 1e-4 * self._jump_counts.sum(axis=1, keepdims=True)
        self.counts = self.counts._replace(
            table=table,
            jumps=(jumps / jumps.sum(axis=1, keepdims=True)).astype(np.float32),
            share_counted=max(self.counts.share_counted, assignments[-1].stop / n_pairs),
        )

    def take_links(self) -> tuple[Array, Array]:
        """All the packed links, and each pair's span of them."""
        blocks = self._links.values()
        sizes = np.concatenate([np.zeros(0, int), *(np.diff(links.starts) for links in blocks)])
        values, ends = np.concatenate([NO_LINKS, *(k.values for k in blocks)]), np.cumsum(sizes)
        self._links = {}
        return values, np.stack([ends - sizes, ends], axis=1)


def _first_jumps() -> Array:
    """[side, N_JUMPS]: a leaning to the next word."""
    weights = np.exp(-0.5 * np.abs(np.arange(N_JUMPS) - (NEAR + 1.0)))
    weights[-1] = 0.08 * weights[:-1].sum()
    return np.tile(weights / weights.sum(), (2, 1))


@kernel
def _list_changes(old: Block, new: Block, keys: Array, changes: Array) -> None:
    n_entries = 0
    for block, sign in (old, -1), (new, 1):
        for pair in range(len(block.counted_spans)):
            source, target = words_of(block, pair)
            for k in range(block.counted_spans[pair, 0], block.counted_spans[pair, 1]):
                i, j, count = unpacked(block.counted[k])
                for level in range(N_KEYS):
                    keys[n_entries, 0] = source[i].keys[level]
                    keys[n_entries, 1] = target[j].keys[level]
                    changes[n_entries] = sign * count
                    n_entries += 1


@kernel
def _add_to_sums(linked: Array, keys: Array, changes: Array) -> None:
    for k in range(len(changes)):
        linked[0, keys[k, 0]] += changes[k]
        linked[1, keys[k, 1]] += changes[k]
