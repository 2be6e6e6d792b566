"""Find the links on which the two HMMs agree, with no head."""

import numpy as np

from shiftalign.methods.counts.blocks import BlockLinks, PairBlock
from shiftalign.methods.counts.grid import HmmCounts, PairGrid, run_hmms
from shiftalign.methods.counts.hmm import padded
from shiftalign.runtime.kernels import kernel
from shiftalign.runtime.ops import Array
from shiftalign.runtime.simd import VECTOR_SIZE, load, lowest_set_bit, mask_above

AGREEMENT_POWER = 0.4
"""The product of a cell's two posteriors, raised to this, is a calibrated link probability. Half of
the cells whose product is 0.18 are links."""


def agreed_links(
    counts: HmmCounts, block: PairBlock, min_product: float, n_jump_pairs: int = 0
) -> tuple[BlockLinks, Array]:
    """Find the cells in which the product of the two HMMs' posteriors is above `min_product`.

    Returns:
        Those cells, with the product as their probability, and the expected jump counts of the
        block's first `n_jump_pairs` pairs, as [side that picks, N_JUMPS].
    """
    sizes = block.sizes
    # One of the two posteriors is above the root of the product, and a word's sum to 1 at most.
    min_posterior = max(min_product, 1e-12) ** 0.5
    max_links = np.minimum(sizes.prod(axis=1), sizes.sum(axis=1) / min_posterior + 1)
    links = BlockLinks.allocate(int(max_links.sum()) + 1, len(sizes))
    grid = PairGrid.allocate(block, n_jump_pairs)
    _write_agreed_links(counts, block, grid, min_product, links)
    return links.trimmed(), grid.jump_counts


def posteriors(counts: HmmCounts, block: PairBlock) -> tuple[Array, Array]:
    """Return the two HMMs' posteriors for a block of one pair, both as [source, target].

    In the first, each source word picks a target word. In the second, each target word picks.
    """
    grid, no_links = PairGrid.allocate(block), BlockLinks.allocate(0, 1)
    # No product is above 2, so this only fills the grid.
    _write_agreed_links(counts, block, grid, 2.0, no_links)
    n, m = block.sizes[0]
    width = (m + VECTOR_SIZE - 1) // VECTOR_SIZE * VECTOR_SIZE
    reverse, forward = grid.posteriors[:2, : n * width].reshape(2, n, width)[:, :, :m]
    return reverse, forward


@kernel
def _write_agreed_links(
    counts: HmmCounts,
    block: PairBlock,
    grid: PairGrid,
    min_product: float,
    links: BlockLinks,
) -> None:
    """Run the HMMs on each pair, and write to `links` the cells on which their posteriors agree."""
    n_links = 0
    for pair in range(len(block.counted_spans)):
        n, m = run_hmms(grid, counts, block, pair)
        width, reverse, forward = padded(m), grid.posteriors[0], grid.posteriors[1]
        for i in range(n):
            for start in range(i * width, (i + 1) * width, VECTOR_SIZE):
                mask = mask_above(load(reverse, start) * load(forward, start), min_product)
                while mask and n_links < len(links.probabilities):
                    cell = start + lowest_set_bit(mask)
                    mask &= mask - 1  # Clears that bit.
                    links.cells[n_links, 0], links.cells[n_links, 1] = i, cell - i * width
                    links.probabilities[n_links] = reverse[cell] * forward[cell]
                    n_links += 1
        links.starts[pair + 1] = n_links
