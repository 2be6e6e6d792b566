"""The head: a small network over a pair's candidate cells, which gives each its probability.

In each block a cell hears from the candidates around it, and from its two words and their
neighbours, each of which brings the best of its own candidates. training/counts/network.py has
the same network in torch, where it is easier to read.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shiftalign.methods.counts.blocks import Block, Found, words_of
from shiftalign.methods.counts.candidates import (
    N_CELL_FEATURES,
    N_NEIGHBOURS,
    N_WORD_FEATURES,
    Candidates,
    Opinion,
    choose,
    describe_cells,
    describe_words,
    most_candidates,
)
from shiftalign.methods.counts.grid import AGREED_POWER, NO_JUMP_COUNTS, Counts, Grid, fill
from shiftalign.methods.counts.hmm import padded
from shiftalign.runtime.kernels import kernel, subroutine
from shiftalign.runtime.lanes import loader, maximum, store, total
from shiftalign.runtime.ops import Array, Weights

WIDTH = 32
EPSILON = 1e-5

_MOST_HMM_SHARE, _WORDS_FOR_HALF = 0.5, 200_000

_load = loader(WIDTH)


class Head(NamedTuple):
    """The weights, with each matrix as [inputs, WIDTH]."""

    word_in: Array
    """[side, features, WIDTH]"""
    cell_in: Array
    match: Array
    """[side, WIDTH, WIDTH]"""
    words: Array
    """[block, side, the word before, itself and after, WIDTH, WIDTH]"""
    cells: Array
    """[block, each neighbour and last itself, WIDTH, WIDTH]"""
    biases: Array
    """[block, WIDTH]"""
    out: Array
    """[block, WIDTH, WIDTH]"""
    logit: Array
    """[WIDTH + 1], with the bias last."""
    vectors: Array
    """[1 + words that have one, WIDTH]. Only an adapted head has any. The first is zero."""
    vector_rows: Array
    """[side, key]"""
    is_wide: bool
    """Whether it was fitted to the wider choice of candidates."""
    hmm_share: float = 0.0
    """How much of a link's probability is taken straight from the HMMs."""

    @classmethod
    def of(cls, weights: Weights, n_keys: int) -> "Head":
        blocks = [name.removesuffix(".out") for name in sorted(weights) if name.endswith(".out")]
        sides = ("source", "target")

        def stacked(names: Sequence[str], *shape: int) -> Array:
            return np.ascontiguousarray([weights[name] for name in names]).reshape(*shape, WIDTH)

        rows = np.zeros((2, n_keys), np.int32)
        if "vector_keys" in weights:
            side, key = weights["vector_keys"].T
            rows[side, key] = 1 + np.arange(len(weights["vectors"]))
        vectors = [np.zeros((1, WIDTH)), weights.get("vectors", np.zeros((0, WIDTH)))]
        n = len(blocks)
        return cls(
            word_in=stacked([f"{side}.in" for side in sides], 2, N_WORD_FEATURES),
            cell_in=stacked(["cells.in"], N_CELL_FEATURES),
            match=stacked([f"{side}.match" for side in sides], 2, WIDTH),
            words=stacked([f"{k}.{side}" for k in blocks for side in sides], n, 2, 3, WIDTH),
            cells=stacked([f"{k}.cells" for k in blocks], n, N_NEIGHBOURS + 1, WIDTH),
            biases=stacked([f"{k}.bias" for k in blocks], n),
            out=stacked([f"{k}.out" for k in blocks], n, WIDTH),
            logit=np.array(weights["logit"]).reshape(WIDTH + 1),
            vectors=np.concatenate(vectors, dtype=np.float32),
            vector_rows=rows,
            is_wide="wide" in weights,
        )

    def for_corpus(self, counts: Counts) -> "Head":
        """The shipped head has seen only small corpora, and the HMMs grow surer with a large one.

        One that was adapted has seen this corpus, and is left as it is.
        """
        if len(self.vectors) > 1:
            return self
        n_words = float(counts.n_words.mean())
        return self._replace(hmm_share=_MOST_HMM_SHARE * n_words / (n_words + _WORDS_FOR_HALF))


class _States(NamedTuple):
    """Room for one pair's activations."""

    cells: Array
    """[3, candidates, WIDTH]"""
    words: Array
    """[3, words, WIDTH]"""
    routes: Array
    """[2, candidates]: the rows that a product reads and adds to."""
    in_order: Array
    """0, 1, 2 and so on."""


def head_links(
    head: Head, counts: Counts, block: Block, opinion: Opinion, threshold: float
) -> tuple[Found, Candidates]:
    """With the candidates of the block's last pair."""
    candidates = Candidates.room_for(block, opinion)
    n_cells, n_words = len(candidates.cells), len(candidates.word_keys)
    states = _States(
        np.empty((3, n_cells, WIDTH), np.float32),
        np.empty((3, n_words, WIDTH), np.float32),
        np.empty((2, n_cells), np.int32),
        np.arange(max(n_cells, n_words), dtype=np.int32),
    )
    found = Found.room_for(most_candidates(block, opinion).sum(), len(opinion.scores))
    grid, least = Grid.room_for(block), float(threshold)
    _link(head, counts, block, opinion, least, grid, NO_JUMP_COUNTS, candidates, states, found)
    return found.trimmed(), candidates


@kernel
def _link(
    head: Head,
    counts: Counts,
    block: Block,
    opinion: Opinion,
    threshold: float,
    grid: Grid,
    no_jump_counts: Array,
    candidates: Candidates,
    states: _States,
    found: Found,
) -> None:
    n_found = 0
    for pair in range(len(block.counted_spans)):
        n, m = fill(grid, counts, block, pair, no_jump_counts)
        n_cells = choose(candidates, grid, n, m, opinion, pair, head.is_wide)
        describe_words(candidates, grid, counts, words_of(block, pair))
        describe_cells(candidates, n_cells, grid, n, m, opinion, pair)
        _embed(head, candidates, states, n_cells, n, m)
        for number in range(len(head.out)):
            _block(head, number, candidates, states, n_cells, n, m)
        for k in range(n_cells):
            state = _load(states.cells[0], k * WIDTH)
            logit = total(state * _load(head.logit, 0)) * _inverse_size(total(state * state))
            probability = 1 / (1 + math.exp(-logit - head.logit[WIDTH]))
            i, j = candidates.cells[k, 0] - 1, candidates.cells[k, 1] - 2 - n
            cell = i * padded(m) + j
            agreed = min(grid.posteriors[0, cell] * grid.posteriors[1, cell], np.float32(1))
            probability += head.hmm_share * (
                float(agreed ** np.float32(AGREED_POWER)) - probability
            )
            if probability > threshold:
                found.cells[n_found, 0], found.cells[n_found, 1] = i, j
                found.probabilities[n_found] = probability
                n_found += 1
        found.starts[pair + 1] = n_found


@subroutine
def _embed(
    head: Head, candidates: Candidates, states: _States, n_cells: int, n: int, m: int
) -> None:
    state, words, matches = states.cells[0], states.words[0], states.words[1]
    zero, cells = _load(head.vectors, 0), candidates.cells
    for k in range(n + m + 3):
        row = head.vector_rows[int(k > n), candidates.word_keys[k]]
        store(words, k * WIDTH, _load(head.vectors, row * WIDTH))
        store(matches, k * WIDTH, zero)
    for side in range(2):
        rows = states.in_order[n + 2 : n + m + 2] if side else states.in_order[1 : n + 1]
        _add_products(words, rows, candidates.word_features, rows, head.word_in[side])
        for k in rows:
            store(words, k * WIDTH, maximum(_load(words, k * WIDTH), 0))
        _add_products(matches, rows, words, rows, head.match[side])
    for k in range(n_cells):
        match = _load(matches, cells[k, 0] * WIDTH) * _load(matches, cells[k, 1] * WIDTH)
        store(state, k * WIDTH, match)
    rows = states.in_order[:n_cells]
    _add_products(state, rows, candidates.cell_features, rows, head.cell_in)


@subroutine
def _block(
    head: Head, number: int, candidates: Candidates, states: _States, n_cells: int, n: int, m: int
) -> None:
    state, normed, change = states.cells[0], states.cells[1], states.cells[2]
    words, best, messages = states.words[0], states.words[1], states.words[2]
    zero, cells, in_order = _load(head.vectors, 0), candidates.cells, states.in_order
    for k in range(n + m + 3):
        store(best, k * WIDTH, zero)
        store(messages, k * WIDTH, zero)
    for k in range(n_cells):
        x = _load(state, k * WIDTH)
        x *= _inverse_size(total(x * x))
        store(normed, k * WIDTH, x)
        for side in range(2):
            place = cells[k, side] * WIDTH
            store(best, place, maximum(_load(best, place), x))
    for k in range(n + m + 3):
        store(best, k * WIDTH, _load(best, k * WIDTH) + _load(words, k * WIDTH))
    for side in range(2):
        first, last = (n + 2, n + m + 2) if side else (1, n + 1)
        for shift in range(3):
            heard = in_order[first + shift - 1 : last + shift - 1]
            matrix = head.words[number, side, shift]
            _add_products(messages, in_order[first:last], best, heard, matrix)

    for k in range(n_cells):
        heard = _load(messages, cells[k, 0] * WIDTH) + _load(messages, cells[k, 1] * WIDTH)
        store(change, k * WIDTH, heard + _load(head.biases, number * WIDTH))
    hearers, speakers, every = states.routes[0], states.routes[1], in_order[:n_cells]
    for way in range(N_NEIGHBOURS):
        n_routes = 0
        for k in range(n_cells):
            hearers[n_routes], speakers[n_routes] = k, candidates.neighbours[k, way]
            n_routes += candidates.neighbours[k, way] >= 0
        _add_products(change, hearers[:n_routes], normed, speakers, head.cells[number, way])
    _add_products(change, every, normed, every, head.cells[number, N_NEIGHBOURS])
    for k in range(n_cells):
        store(change, k * WIDTH, maximum(_load(change, k * WIDTH), 0))
    _add_products(state, every, change, every, head.out[number])


@subroutine
def _inverse_size(sum_of_squares: float) -> np.float32:
    return np.float32(1) / np.sqrt(np.float32(sum_of_squares / WIDTH + EPSILON))


@subroutine
def _add_products(sums: Array, sum_rows: Array, x: Array, x_rows: Array, matrix: Array) -> None:
    """sums[sum_rows] += x[x_rows] @ matrix, two rows at a time so that each load serves both."""
    last = len(sum_rows) - 1
    for k in range(0, len(sum_rows), 2):
        following = min(k + 1, last)
        first, second = x[x_rows[k]], x[x_rows[following]]
        a, b = _load(sums, sum_rows[k] * WIDTH), _load(sums, sum_rows[following] * WIDTH)
        for feature in range(len(matrix)):
            weights = _load(matrix, feature * WIDTH)
            a += weights * first[feature]
            b += weights * second[feature]
        store(sums, sum_rows[k] * WIDTH, a)
        store(sums, sum_rows[following] * WIDTH, b)
