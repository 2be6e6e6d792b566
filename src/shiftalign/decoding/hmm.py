"""Decode with a word-order prior: an HMM in each direction, whose posteriors are averaged.

Each word of one side picks a word of the other. The emission is a softmax of the word's scores;
the transition favours picking the word just after the previous word's pick.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shiftalign.decoding.decoder import LinkProbabilities, above
from shiftalign.decoding.scores import Scores
from shiftalign.runtime.arrays import library_of, pad, padded_to, present, softmax
from shiftalign.runtime.ops import Array, Tensor

_DECAY = 0.5  # In log weight, for each word that a jump is off from +1.
_FAR = 5  # Jumps of this many words or more all weigh the same.
_BARRED = -1e30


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
    shapes = [words.shape for words in batch]
    forward, reverse = padded_posteriors(pad(batch, float), shapes)
    return [(forward[k, :n, :m], reverse[k, :n, :m]) for k, (n, m) in enumerate(shapes)]


def padded_posteriors(words: Tensor, shapes: Sequence[tuple[int, ...]]) -> tuple[Tensor, Tensor]:
    """As `posteriors`, for [batch, n, m] on any device. `shapes` are the pairs' own."""
    xp, (n_pairs, n, m) = library_of(words), words.shape
    n_source, n_target = zip(*shapes, strict=True)
    square = padded_to(padded_to(words, 1, max(n, m)), 2, max(n, m))
    found = _forward_backward(
        xp.concatenate([square.mT, square]), n_target + n_source, n_source + n_target
    )
    is_allowed = xp.isfinite(words)
    return found[:n_pairs].mT[:, :n, :m] * is_allowed, found[n_pairs:, :n, :m] * is_allowed


def jump_weights(jumps: Array) -> Array:
    return np.exp(-_DECAY * np.where(np.abs(jumps) >= _FAR, _FAR, np.abs(jumps - 1)))


def _forward_backward(scores: Tensor, n_steps: Sequence[int], n_states: Sequence[int]) -> Tensor:
    """[batch, steps, states]. All sequences advance together, one product a step."""
    xp, states = library_of(scores), np.arange(scores.shape[2])
    exists, is_step, jumps, prior = (
        xp.asarray(array, dtype=scores.dtype, device=scores.device)
        for array in (
            present(n_states),
            present(n_steps).T[..., None],
            jump_weights(states - states[:, None]),  # [from, to]
            jump_weights(states + 1),
        )
    )
    # [steps, batch, states]. Even a step that is barred from all states stays out of the padding.
    emissions = softmax(scores.swapaxes(0, 1).clip(_BARRED) + (1 - exists) * 10 * _BARRED, 2)
    # Past its end a sequence emits 1 from every state, which leaves its posteriors as they are.
    emissions = ((emissions + 1e-12) * is_step + (1 - is_step)) * exists
    leaving = 1 / (exists @ jumps.T)  # Makes each state's jumps sum to 1 within its own sentence.

    alphas, betas = [], [exists]
    for emission in emissions:
        alpha = prior * emission
        alphas.append(alpha / alpha.sum(1, keepdims=True))
        prior = (alphas[-1] * leaving) @ jumps
    for step in range(len(emissions) - 1, 0, -1):
        beta = ((betas[-1] * emissions[step]) @ jumps.T) * leaving
        betas.append(beta / beta.sum(1, keepdims=True))
    both = xp.stack(alphas, 1) * xp.stack(betas[::-1], 1)
    return both / both.sum(2, keepdims=True)
