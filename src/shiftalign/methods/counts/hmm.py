"""The forward-backward algorithm of an HMM word aligner, for one direction (Vogel et al. 1996).

Each step is a word of one side. It picks a state, which is a word of the other side, by a jump from
the previous state. It may also pick none, and then stays at the previous state. Each near jump has
a weight of its own and the far ones share one, so a step's cost grows with the number of states,
and not with its square.
"""

from typing import NamedTuple

import numpy as np

from shiftalign.runtime.kernels import subroutine
from shiftalign.runtime.ops import Array
from shiftalign.runtime.simd import VECTOR_SIZE, broadcast, load, store, sum_elements

MAX_NEAR_JUMP = 7
N_JUMPS = 2 * MAX_NEAR_JUMP + 2
"""The kinds of jump: each near one, from the longest backward, and last all far ones together."""

_MARGIN = 8  # A row of states has so many zeros at each end, so near jumps can read past its ends.


class _Trellis(NamedTuple):
    """The working arrays of one run of forward-backward, which are views of the scratch array."""

    near_bonus: Array
    """[near jumps]: how much more each near jump weighs than a far one."""
    normalisers: Array
    """[margin + states + margin]: 1 over the total weight of the jumps from each state."""
    alpha: Array
    """[states]: the forward probabilities at the current step."""
    beta: Array
    """[states]: the backward probabilities at the current step."""
    arriving: Array
    """[margin + states + margin]: `beta` times the emissions, at the current step."""
    scales: Array
    """[steps]: the factor that keeps each step's probabilities from underflowing."""
    leaving: Array
    """[steps, margin + states + margin], flat: `alpha` before each step, times `normalisers`."""


@subroutine
def padded(n: int) -> int:
    """Round a length up to a whole number of SIMD vectors."""
    return (n + VECTOR_SIZE - 1) // VECTOR_SIZE * VECTOR_SIZE


def scratch_size(n_cells: int, n_words: int) -> int:
    """Return how many float32 `forward_backward` needs for these padded grid and side sizes."""
    return n_cells + (2 * _MARGIN + 6) * n_words + 10 * _MARGIN + N_JUMPS


@subroutine
def clear(numbers: Array, n: int) -> None:
    """Set the first `n` numbers of an array to zero."""
    for k in range(n):
        numbers[k] = 0


@subroutine
def forward_backward(
    emissions: Array,
    null_emissions: Array,
    n_states: int,
    jumps: Array,
    posteriors: Array,
    jump_counts: Array,
    scratch: Array,
) -> None:
    """Compute the posterior probability that each step of an HMM picks each state.

    Args:
        emissions: [steps, padded states], flat, with zeros in the padding.
        null_emissions: [steps]: what each step emits if it picks no state.
        n_states: The number of words on the other side.
        jumps: [N_JUMPS]: the probability of each kind of jump.
        posteriors: Receives the result, laid out as `emissions` is.
        jump_counts: [N_JUMPS]: the expected number of each kind is added, unless this is empty.
        scratch: Working memory, as large as `scratch_size` says.
    """
    n_steps, row = len(null_emissions), padded(n_states) + 2 * _MARGIN
    clear(scratch, N_JUMPS + 5 * row + padded(n_steps) + n_steps * row)
    rows = scratch[N_JUMPS:]
    trellis = _Trellis(
        near_bonus=scratch[:N_JUMPS],
        normalisers=rows[:row],
        alpha=rows[row:],
        beta=rows[2 * row :],
        arriving=rows[3 * row :],
        scales=rows[5 * row :],
        leaving=rows[5 * row + padded(n_steps) :],
    )
    far_weight = _weigh_jumps(trellis, jumps, n_states)
    _run_forward(trellis, far_weight, emissions, null_emissions, n_states, posteriors)
    _run_backward(trellis, far_weight, emissions, null_emissions, n_states, posteriors, jump_counts)


@subroutine
def _weigh_jumps(trellis: _Trellis, jumps: Array, n_states: int) -> np.float32:
    """Fill the trellis's `near_bonus` and `normalisers`, and return the weight of one far jump."""
    near_bonus = trellis.near_bonus
    far_weight = np.float32(jumps[-1] / max(n_states - MAX_NEAR_JUMP, MAX_NEAR_JUMP))
    for kind in range(N_JUMPS - 1):
        near_bonus[kind] = max(jumps[kind] - far_weight, 0)
    is_state = trellis.arriving  # This is borrowed, since the backward pass overwrites it.
    for state in range(n_states):
        is_state[_MARGIN + state] = 1
    for here in range(_MARGIN, _MARGIN + n_states, VECTOR_SIZE):
        weights = broadcast(far_weight * np.float32(n_states))
        for kind in range(N_JUMPS - 1):
            weights += load(is_state, here + kind - MAX_NEAR_JUMP) * near_bonus[kind]
        store(trellis.normalisers, here, load(is_state, here) / weights)
    weight = far_weight * np.float32(n_states)  # This is for the state before the first word, -1.
    for to in range(min(MAX_NEAR_JUMP, n_states)):
        weight += near_bonus[to + 1 + MAX_NEAR_JUMP]
    trellis.normalisers[_MARGIN - 1] = 1 / weight
    return far_weight


@subroutine
def _run_forward(
    trellis: _Trellis,
    far_weight: np.float32,
    emissions: Array,
    null_emissions: Array,
    n_states: int,
    posteriors: Array,
) -> None:
    """Run the HMM's forward pass, and set `beta` for the last step.

    This leaves in `posteriors` the forward probability that each step picks each state.
    """
    near_bonus, normalisers, alpha, beta, _, scales, leaving = trellis
    n_steps, width = len(null_emissions), padded(n_states)
    at_start = scale = np.float32(1)  # `at_start` is the alpha of state -1.
    for step in range(n_steps):
        row_start = step * (width + 2 * _MARGIN) + _MARGIN
        at_start *= scale
        sums = broadcast(0)
        for i in range(0, width, VECTOR_SIZE):
            mass = load(alpha, i) * scale
            store(alpha, i, mass)
            mass *= load(normalisers, _MARGIN + i)
            store(leaving, row_start + i, mass)
            sums += mass
        leaving[row_start - 1] = at_start * normalisers[_MARGIN - 1]
        by_far_jumps = far_weight * (sum_elements(sums) + leaving[row_start - 1])

        sums = broadcast(0)
        for i in range(0, width, VECTOR_SIZE):
            here = row_start + i
            # Two separate sums let the processor work on both at once.
            ahead = broadcast(by_far_jumps)
            back = load(leaving, here) * near_bonus[MAX_NEAR_JUMP]
            for distance in range(1, MAX_NEAR_JUMP + 1):
                ahead += load(leaving, here - distance) * near_bonus[MAX_NEAR_JUMP + distance]
                back += load(leaving, here + distance) * near_bonus[MAX_NEAR_JUMP - distance]
            picked = (ahead + back) * load(emissions, step * width + i)
            store(posteriors, step * width + i, picked)
            mass = picked + load(alpha, i) * null_emissions[step]
            store(alpha, i, mass)
            sums += mass
        at_start *= null_emissions[step]
        scale = np.float32(1) / (sum_elements(sums) + at_start)
        scales[step] = scale

    # A path ends with a jump to the position after the last word.
    likelihood = at_start * scale * far_weight
    for state in range(n_states):
        beta[state] = far_weight
        if n_states - state <= MAX_NEAR_JUMP:
            beta[state] += near_bonus[MAX_NEAR_JUMP + n_states - state]
        likelihood += alpha[state] * scale * beta[state]
    scales[n_steps - 1] /= likelihood


@subroutine
def _run_backward(
    trellis: _Trellis,
    far_weight: np.float32,
    emissions: Array,
    null_emissions: Array,
    n_states: int,
    posteriors: Array,
    jump_counts: Array,
) -> None:
    """Run the HMM's backward pass, which completes `posteriors` and adds to `jump_counts`."""
    near_bonus, normalisers, _, beta, arriving, scales, leaving = trellis
    width = padded(n_states)
    for step in range(len(null_emissions) - 1, -1, -1):
        sums, n_picks = broadcast(0), broadcast(0)
        for i in range(0, width, VECTOR_SIZE):
            mass = load(beta, i) * scales[step]
            store(beta, i, mass)
            picked = load(posteriors, step * width + i) * mass
            store(posteriors, step * width + i, picked)
            n_picks += picked
            mass *= load(emissions, step * width + i)
            store(arriving, _MARGIN + i, mass)
            sums += mass
        by_far_jumps = far_weight * sum_elements(sums)

        for i in range(0, width, VECTOR_SIZE):
            here = _MARGIN + i
            ahead = broadcast(by_far_jumps)
            back = load(arriving, here) * near_bonus[MAX_NEAR_JUMP]
            for distance in range(1, MAX_NEAR_JUMP + 1):
                ahead += load(arriving, here + distance) * near_bonus[MAX_NEAR_JUMP + distance]
                back += load(arriving, here - distance) * near_bonus[MAX_NEAR_JUMP - distance]
            by_jumping = (ahead + back) * load(normalisers, here)
            store(beta, i, by_jumping + load(beta, i) * null_emissions[step])

        if len(jump_counts):
            # Every pick is first counted as a far jump, and the near ones are then moved out.
            jump_counts[-1] += sum_elements(n_picks)
            for kind in range(N_JUMPS - 1):
                origin = step * (width + 2 * _MARGIN) + _MARGIN + MAX_NEAR_JUMP - kind
                sums = broadcast(0)
                for i in range(0, width, VECTOR_SIZE):
                    sums += load(leaving, origin + i) * load(arriving, _MARGIN + i)
                n_taken = sum_elements(sums) * (near_bonus[kind] + far_weight)
                jump_counts[kind] += n_taken
                jump_counts[-1] -= n_taken
