"""Decode with a word-order prior: an HMM in each direction, whose posteriors are averaged.

Each word of one side picks a word of the other. The emission is a softmax of the word's scores;
the transition favours picking the word just after the previous word's pick.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shiftalign.decoding.decoder import LinkProbabilities, above
from shiftalign.decoding.scores import Scores, softmax
from shiftalign.runtime.ops import Array

_DECAY = 0.5  # In log weight, for each word that a jump is off from +1.
_FAR = 5  # Jumps of this many words or more all weigh the same.


@dataclass
class HmmDecoder:
    """Links the cells whose mean posterior is above the threshold."""

    threshold: float = 0.5

    def __call__(self, batch: Sequence[Scores]) -> list[LinkProbabilities]:
        both = posteriors([scores.words for scores in batch])
        return [above((forward + reverse) / 2, self.threshold) for forward, reverse in both]


def posteriors(batch: Sequence[Array]) -> list[tuple[Array, Array]]:
    """For each [source, target] matrix of scores, the forward and the reverse posteriors.

    Forward columns sum to 1, and reverse rows do, except where links are barred.
    """
    found = _forward_backward([words.T for words in batch] + list(batch))
    return [
        (forward.T * np.isfinite(words), reverse * np.isfinite(words))
        for words, forward, reverse in zip(batch, found, found[len(batch) :], strict=False)
    ]


def jump_weights(jumps: Array) -> Array:
    return np.exp(-_DECAY * np.where(np.abs(jumps) >= _FAR, _FAR, np.abs(jumps - 1)))


def _forward_backward(batch: Sequence[Array]) -> list[Array]:
    """Each matrix is [steps, states]. All of them advance together, one product a step."""
    n_steps, n_states = np.array([scores.shape for scores in batch]).T
    states = np.arange(n_states.max())
    exists = (states < n_states[:, None]).astype(float)  # [batch, states]
    # Past its end a sequence emits 1 from every state, which leaves its posteriors as they are.
    emissions = np.repeat(exists[None], n_steps.max(), axis=0)  # [steps, batch, states]
    for k, scores in enumerate(batch):
        emissions[: n_steps[k], k, : n_states[k]] = softmax(scores.astype(float), 1) + 1e-12
    jumps = jump_weights(states - states[:, None])  # [from, to]
    leaving = 1 / (exists @ jumps.T)  # Makes each state's jumps sum to 1 within its own sentence.

    result = np.empty_like(emissions)
    prior = jump_weights(states + 1)
    for step, emission in enumerate(emissions):
        alpha = prior * emission
        result[step] = alpha = alpha / alpha.sum(1, keepdims=True)
        prior = (alpha * leaving) @ jumps
    beta = exists
    for step in reversed(range(len(emissions))):
        result[step] *= beta
        beta = ((beta * emissions[step]) @ jumps.T) * leaving
        beta /= beta.sum(1, keepdims=True)
    result /= result.sum(2, keepdims=True)
    return [result[: n_steps[k], k, : n_states[k]] for k in range(len(batch))]
