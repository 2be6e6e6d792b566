"""Forward-backward for one direction (Vogel et al. 1996).

Each step is a word of one side, which picks a state, a word of the other. Or it picks none, and
keeps the place that it found. Near jumps each have a weight and far ones share one, so a step
costs as much as there are states, and not their square.
"""

import numpy as np

from shiftalign.runtime.kernels import subroutine
from shiftalign.runtime.lanes import LANES, load, spread, store, total
from shiftalign.runtime.ops import Array

NEAR = 7
N_JUMPS = 2 * NEAR + 2
"""From -NEAR to NEAR, and last all the others."""

_MARGIN = 8  # Zeros on either side of a row of states, for jumps to read past its ends.


@subroutine
def padded(n: int) -> int:
    """The length of a row of `n` numbers."""
    return (n + LANES - 1) // LANES * LANES


def scratch_size(n_cells: int, n_words: int) -> int:
    """For grids of up to this many cells, and sides of up to this many words, both padded."""
    return n_cells + (2 * _MARGIN + 6) * n_words + 10 * _MARGIN + N_JUMPS


@subroutine
def clear(numbers: Array, n: int) -> None:
    for k in range(n):
        numbers[k] = 0


@subroutine
def forward_backward(
    emissions: Array,
    unlinked: Array,
    n_states: int,
    jumps: Array,
    posteriors: Array,
    jump_counts: Array,
    scratch: Array,
) -> None:
    """Fills `posteriors`, and adds the expected jumps to `jump_counts` unless that is empty.

    Args:
        emissions: [steps, padded states], flat, as `posteriors` is. Zero in the padding.
        unlinked: [steps]: what each step emits if it picks no state.
        jumps: [N_JUMPS] probabilities.
    """
    n_steps, width = len(unlinked), padded(n_states)
    row = width + 2 * _MARGIN
    clear(scratch, N_JUMPS + 5 * row + n_steps * (row + 1))
    near, rest = scratch[:N_JUMPS], scratch[N_JUMPS:]
    norms, alpha, beta, after = rest[:row], rest[row:], rest[2 * row :], rest[3 * row :]
    scales, before = rest[5 * row :], rest[5 * row + n_steps :]  # [steps], [steps, row]

    # Every jump weighs `far`, and a near one `near` more. The place before the first word is -1.
    far = np.float32(jumps[-1] / max(n_states - NEAR, NEAR))
    for k in range(N_JUMPS - 1):
        near[k] = max(jumps[k] - far, 0)
    for state in range(-1, n_states):
        weight = far * np.float32(n_states)
        for to in range(max(state - NEAR, 0), min(state + NEAR + 1, n_states)):
            weight += near[to - state + NEAR]
        norms[_MARGIN + state] = 1 / weight

    at_start = scale = np.float32(1)
    for step in range(n_steps):
        leaving, sums = step * row + _MARGIN, spread(0)
        at_start *= scale
        for i in range(0, width, LANES):
            here = load(alpha, i) * scale
            store(alpha, i, here)
            here *= load(norms, _MARGIN + i)
            store(before, leaving + i, here)
            sums += here
        before[leaving - 1] = at_start * norms[_MARGIN - 1]
        from_afar, sums = far * (total(sums) + before[leaving - 1]), spread(0)
        for i in range(0, width, LANES):
            ahead, back = spread(from_afar), load(before, leaving + i) * near[NEAR]
            for d in range(1, NEAR + 1):
                ahead += load(before, leaving + i - d) * near[NEAR + d]
                back += load(before, leaving + i + d) * near[NEAR - d]
            linked = (ahead + back) * load(emissions, step * width + i)
            store(posteriors, step * width + i, linked)
            here = linked + load(alpha, i) * unlinked[step]
            store(alpha, i, here)
            sums += here
        at_start *= unlinked[step]
        scale = np.float32(1) / (total(sums) + at_start)
        scales[step] = scale

    likelihood = at_start * scale * far
    for state in range(n_states):  # The last jump is to the place after the last word.
        beta[state] = far + near[NEAR + n_states - state] if n_states - state <= NEAR else far
        likelihood += alpha[state] * scale * beta[state]
    scales[n_steps - 1] /= likelihood

    for step in range(n_steps - 1, -1, -1):
        sums, n_linked = spread(0), spread(0)
        for i in range(0, width, LANES):
            here = load(beta, i) * scales[step]
            store(beta, i, here)
            linked = load(posteriors, step * width + i) * here
            store(posteriors, step * width + i, linked)
            n_linked += linked
            here *= load(emissions, step * width + i)
            store(after, _MARGIN + i, here)
            sums += here
        to_afar = far * total(sums)
        for i in range(0, width, LANES):
            ahead, back = spread(to_afar), load(after, _MARGIN + i) * near[NEAR]
            for d in range(1, NEAR + 1):
                ahead += load(after, _MARGIN + i + d) * near[NEAR + d]
                back += load(after, _MARGIN + i - d) * near[NEAR - d]
            moved = (ahead + back) * load(norms, _MARGIN + i)
            store(beta, i, moved + load(beta, i) * unlinked[step])
        if len(jump_counts):
            jump_counts[-1] += total(n_linked)
            for k in range(N_JUMPS - 1):
                sums, leaving = spread(0), step * row + _MARGIN + NEAR - k
                for i in range(0, width, LANES):
                    sums += load(before, leaving + i) * load(after, _MARGIN + i)
                n_taken = total(sums) * (near[k] + far)
                jump_counts[k] += n_taken
                jump_counts[-1] -= n_taken
