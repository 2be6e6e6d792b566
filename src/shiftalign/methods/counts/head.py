"""Run the head: a small network over a pair's candidate cells, which gives each its probability.

In each layer, a cell gets input from the candidates around it, from its two words, and from the
words next to those. A word passes on the maximum over its own candidates.
training/counts/network.py has the same network in torch, where it is easier to read.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shiftalign.methods.counts.agreement import AGREEMENT_POWER
from shiftalign.methods.counts.blocks import BlockLinks, PairBlock, words_of
from shiftalign.methods.counts.candidates import (
    N_CELL_FEATURES,
    N_NEIGHBOURS,
    N_WORD_FEATURES,
    CandidateCells,
    FusedLinks,
    choose_candidates,
    describe_cells,
    describe_words,
    max_candidates,
)
from shiftalign.methods.counts.grid import HmmCounts, PairGrid, run_hmms
from shiftalign.methods.counts.hmm import padded
from shiftalign.runtime.kernels import kernel, subroutine
from shiftalign.runtime.ops import Array, Weights
from shiftalign.runtime.raw_memory import aligned
from shiftalign.runtime.simd import (
    VECTOR_SIZE,
    broadcast,
    load,
    make_loader,
    square_root,
    store,
    store_maximum,
    sum_elements,
)

WIDTH = 32
"""The size of each cell's and each word's state. Stored heads have this width."""
RMS_EPSILON = 1e-5
"""The usual epsilon of a normalisation layer."""

# The HMMs' share of a link's probability grows towards the maximum with the size of the corpus, and
# is halfway there at so many words a side. Both are judgements.
_MAX_HMM_SHARE = 0.5
_WORDS_AT_HALF_SHARE = 200_000

_load_state = make_loader(WIDTH)


class CountsHead(NamedTuple):
    """The head's weights, arranged for compiled code. Each matrix is [inputs, WIDTH]."""

    word_input: Array
    """[side, N_WORD_FEATURES, WIDTH]: embeds a word's features."""
    cell_input: Array
    """[N_CELL_FEATURES, WIDTH]: embeds a cell's features."""
    match: Array
    """[side, WIDTH, WIDTH]: projects two words, whose product is added to their cell."""
    from_words: Array
    """[layer, side, 3, WIDTH, WIDTH]: reads the word before, the word itself, and the one after."""
    from_cells: Array
    """[layer, N_NEIGHBOURS + 1, WIDTH, WIDTH]: reads each adjacent cell, and last the cell."""
    biases: Array
    """[layer, WIDTH]: the bias before each layer's ReLU."""
    output: Array
    """[layer, WIDTH, WIDTH]: makes each layer's residual update."""
    logit: Array
    """[WIDTH + 1]: the last layer's weights, and then its bias."""
    vectors: Array
    """[1 + words, WIDTH]: a row of zeros, and then the word vectors of a taught or tuned head."""
    vector_rows: Array
    """[side, key]: each word's row in `vectors`."""
    is_wide: bool
    """Whether the head was fitted to the wider set of candidates of `choose_candidates`."""
    hmm_share: float = 0.0
    """How much of a link's probability is taken straight from the HMMs."""

    @classmethod
    def of(cls, weights: Weights, n_keys: int) -> "CountsHead":
        """Arrange a head's stored weights for use with counts that have `n_keys` keys a side."""
        layers, sides = layer_names(list(weights)), ("source", "target")
        n_layers = len(layers)

        def stack(names: Sequence[str], *shape: int) -> Array:
            """Join the named weights into one array of [*shape, WIDTH]."""
            stacked = aligned(np.empty, (*shape, WIDTH))
            stacked[...] = np.reshape([weights[name] for name in names], stacked.shape)
            return stacked

        vector_rows = np.zeros((2, n_keys), np.int32)
        if "vector_keys" in weights:
            vector_sides, vector_keys = weights["vector_keys"].T
            vector_rows[vector_sides, vector_keys] = 1 + np.arange(len(weights["vectors"]))
        vectors = [np.zeros((1, WIDTH)), weights.get("vectors", np.zeros((0, WIDTH)))]
        word_readers = [f"{layer}.{side}" for layer in layers for side in sides]
        cell_readers = [f"{layer}.cells" for layer in layers]
        return cls(
            word_input=stack([f"{side}.in" for side in sides], 2, N_WORD_FEATURES),
            cell_input=stack(["cells.in"], N_CELL_FEATURES),
            match=stack([f"{side}.match" for side in sides], 2, WIDTH),
            from_words=stack(word_readers, n_layers, 2, 3, WIDTH),
            from_cells=stack(cell_readers, n_layers, N_NEIGHBOURS + 1, WIDTH),
            biases=stack([f"{layer}.bias" for layer in layers], n_layers),
            output=stack([f"{layer}.out" for layer in layers], n_layers, WIDTH),
            logit=np.array(weights["logit"]).reshape(WIDTH + 1),
            vectors=np.concatenate(vectors, dtype=np.float32),
            vector_rows=vector_rows,
            is_wide="wide" in weights,
        )

    def for_corpus(self, counts: HmmCounts) -> "CountsHead":
        """Return the head with the `hmm_share` that suits the size of the counted corpus.

        The shipped head has seen only small corpora, and the HMMs grow surer with a large one. A
        head that was taught or tuned has seen this corpus, and is returned as it is.
        """
        if len(self.vectors) > 1:
            return self
        n_words = float(counts.n_words.mean())
        return self._replace(hmm_share=_MAX_HMM_SHARE * n_words / (n_words + _WORDS_AT_HALF_SHARE))


def layer_names(weight_names: Sequence[str]) -> list[str]:
    """Return a head's layer prefixes in order, such as "block1", from its weights' names."""
    return [name.removesuffix(".out") for name in sorted(weight_names) if name.endswith(".out")]


class _Activations(NamedTuple):
    """The head's working arrays for one pair, which are reused for each pair of a block."""

    cells: Array
    """[3, candidates, WIDTH]: the cells' states, and two rows of scratch."""
    words: Array
    """[3, word list, WIDTH]: the words' embeddings, and two rows of scratch."""
    inverse_rms: Array
    """[candidates, padded]: 1 over the root mean square of each cell's state."""
    routes: Array
    """[2, candidates]: the cells that have a neighbour in some direction, and those neighbours."""
    indices: Array
    """The numbers 0, 1, 2 and so on, to be sliced, since compiled code cannot allocate a range."""


def head_links(
    head: CountsHead, counts: HmmCounts, block: PairBlock, fused_links: FusedLinks, threshold: float
) -> tuple[BlockLinks, CandidateCells]:
    """Align a block of pairs with the HMMs and the head.

    Returns:
        The links whose probability is above `threshold`, and the candidate cells of the block's
        last pair with their features, which training reads.
    """
    candidates = CandidateCells.allocate(block, fused_links)
    n_cells, n_words = len(candidates.cells), len(candidates.word_keys)
    activations = _Activations(
        cells=aligned(np.empty, (3, n_cells, WIDTH)),
        words=aligned(np.empty, (3, n_words, WIDTH)),
        inverse_rms=np.zeros(n_cells + VECTOR_SIZE, np.float32),
        routes=np.empty((2, n_cells), np.int32),
        indices=np.arange(max(n_cells, n_words), dtype=np.int32),
    )
    links = BlockLinks.allocate(max_candidates(block, fused_links).sum(), len(fused_links.scores))
    buffers = PairGrid.allocate(block), candidates, activations
    _write_head_links(head, counts, block, fused_links, float(threshold), *buffers, links)
    return links.trimmed(), candidates


@kernel
def _write_head_links(
    head: CountsHead,
    counts: HmmCounts,
    block: PairBlock,
    fused_links: FusedLinks,
    threshold: float,
    grid: PairGrid,
    candidates: CandidateCells,
    activations: _Activations,
    links: BlockLinks,
) -> None:
    """Run the HMMs and the head on each pair, and write to `links` the cells above `threshold`."""
    n_links = 0
    for pair in range(len(block.counted_spans)):
        n, m = run_hmms(grid, counts, block, pair)
        n_cells = choose_candidates(candidates, grid, n, m, fused_links, pair, head.is_wide)
        describe_words(candidates, grid, counts, words_of(block, pair))
        describe_cells(candidates, n_cells, grid, n, m, fused_links, pair)
        _embed(head, candidates, activations, n_cells, n, m)
        for layer in range(len(head.output)):
            _run_layer(head, layer, candidates, activations, n_cells, n, m)
        _measure_states(activations, n_cells)
        for k in range(n_cells):
            state = _load_state(activations.cells[0], k * WIDTH)
            logit = sum_elements(state * _load_state(head.logit, 0)) * activations.inverse_rms[k]
            probability = 1 / (1 + math.exp(-logit - head.logit[WIDTH]))
            i, j = candidates.cells[k, 0] - 1, candidates.cells[k, 1] - 2 - n
            cell = i * padded(m) + j
            product = min(grid.posteriors[0, cell] * grid.posteriors[1, cell], np.float32(1))
            hmm_probability = float(product ** np.float32(AGREEMENT_POWER))
            probability += head.hmm_share * (hmm_probability - probability)
            if probability > threshold:
                links.cells[n_links, 0], links.cells[n_links, 1] = i, j
                links.probabilities[n_links] = probability
                n_links += 1
        links.starts[pair + 1] = n_links


@subroutine
def _embed(
    head: CountsHead,
    candidates: CandidateCells,
    activations: _Activations,
    n_cells: int,
    n: int,
    m: int,
) -> None:
    """Compute the words' embeddings and the candidate cells' first states from their features."""
    states, words, matches = activations.cells[0], activations.words[0], activations.words[1]
    zeros, cells, indices = _load_state(head.vectors, 0), candidates.cells, activations.indices
    for position in range(n + m + 3):
        row = head.vector_rows[int(position > n), candidates.word_keys[position]]
        store(words, position * WIDTH, _load_state(head.vectors, row * WIDTH))
        store(matches, position * WIDTH, zeros)
    for side in range(2):
        positions = indices[n + 2 : n + m + 2] if side else indices[1 : n + 1]
        _add_products(words, positions, candidates.word_features, positions, head.word_input[side])
        for position in positions:
            store_maximum(words, position * WIDTH, zeros)
        _add_products(matches, positions, words, positions, head.match[side])
    for k in range(n_cells):
        source_match = _load_state(matches, cells[k, 0] * WIDTH)
        store(states, k * WIDTH, source_match * _load_state(matches, cells[k, 1] * WIDTH))
    all_cells = indices[:n_cells]
    _add_products(states, all_cells, candidates.cell_features, all_cells, head.cell_input)


@subroutine
def _run_layer(
    head: CountsHead,
    layer: int,
    candidates: CandidateCells,
    activations: _Activations,
    n_cells: int,
    n: int,
    m: int,
) -> None:
    """Update the state of each candidate cell by one residual layer of the head."""
    states, normed, hidden = activations.cells[0], activations.cells[1], activations.cells[2]
    words, pooled, messages = activations.words[0], activations.words[1], activations.words[2]
    zeros, cells, indices = _load_state(head.vectors, 0), candidates.cells, activations.indices

    # Normalise each cell, and give each word its embedding plus the maximum over its cells.
    for position in range(n + m + 3):
        store(pooled, position * WIDTH, zeros)
        store(messages, position * WIDTH, zeros)
    _measure_states(activations, n_cells)
    for k in range(n_cells):
        state = _load_state(states, k * WIDTH) * activations.inverse_rms[k]
        store(normed, k * WIDTH, state)
        for side in range(2):
            store_maximum(pooled, cells[k, side] * WIDTH, state)
    for position in range(n + m + 3):
        offset = position * WIDTH
        store(pooled, offset, _load_state(pooled, offset) + _load_state(words, offset))

    # A word's message to its cells is a convolution over itself and the words on either side.
    for side in range(2):
        first, end = (n + 2, n + m + 2) if side else (1, n + 1)
        for shift in range(3):
            read_positions = indices[first + shift - 1 : end + shift - 1]
            matrix = head.from_words[layer, side, shift]
            _add_products(messages, indices[first:end], pooled, read_positions, matrix)

    # Each cell sums its two words' messages, the adjacent candidates, and itself.
    for k in range(n_cells):
        from_source = _load_state(messages, cells[k, 0] * WIDTH)
        from_words = from_source + _load_state(messages, cells[k, 1] * WIDTH)
        store(hidden, k * WIDTH, from_words + _load_state(head.biases, layer * WIDTH))
    receivers, senders, all_cells = activations.routes[0], activations.routes[1], indices[:n_cells]
    for direction in range(N_NEIGHBOURS):
        n_routes = 0
        for k in range(n_cells):
            # To save a branch, every route is written, and the next overwrites one to no candidate.
            receivers[n_routes], senders[n_routes] = k, candidates.neighbours[k, direction]
            n_routes += candidates.neighbours[k, direction] >= 0
        matrix = head.from_cells[layer, direction]
        _add_products(hidden, receivers[:n_routes], normed, senders, matrix)
    _add_products(hidden, all_cells, normed, all_cells, head.from_cells[layer, N_NEIGHBOURS])

    for k in range(n_cells):
        store_maximum(hidden, k * WIDTH, zeros)
    _add_products(states, all_cells, hidden, all_cells, head.output[layer])


@subroutine
def _measure_states(activations: _Activations, n_cells: int) -> None:
    """Fill `activations.inverse_rms` for the cells' current states.

    Roots and quotients are slow, so they are taken for a whole SIMD vector of cells at once.
    """
    inverse_rms = activations.inverse_rms
    for k in range(n_cells):
        state = _load_state(activations.cells, k * WIDTH)
        inverse_rms[k] = sum_elements(state * state)
    for k in range(0, n_cells, VECTOR_SIZE):
        mean_squares = load(inverse_rms, k) * (1 / WIDTH) + RMS_EPSILON
        store(inverse_rms, k, broadcast(1) / square_root(mean_squares))


@subroutine
def _add_products(
    sums: Array, sum_rows: Array, inputs: Array, input_rows: Array, matrix: Array
) -> None:
    """Compute `sums[sum_rows] += inputs[input_rows] @ matrix`.

    It takes two rows at a time, so that each load of the matrix serves both.
    """
    last = len(sum_rows) - 1
    for first in range(0, len(sum_rows), 2):
        second = min(first + 1, last)  # An odd last row is paired with itself.
        first_input, second_input = inputs[input_rows[first]], inputs[input_rows[second]]
        first_sum = _load_state(sums, sum_rows[first] * WIDTH)
        second_sum = _load_state(sums, sum_rows[second] * WIDTH)
        for feature in range(len(matrix)):
            weights = _load_state(matrix, feature * WIDTH)
            first_sum += weights * first_input[feature]
            second_sum += weights * second_input[feature]
        store(sums, sum_rows[first] * WIDTH, first_sum)
        store(sums, sum_rows[second] * WIDTH, second_sum)
