"""A table of which words go together, whose links both directions' attention is drawn to.

Left alone, a Transformer reads millions of words before its attention starts to align. Counting
gets there in seconds. This is an HMM in each direction over one shared table, which counts only
the links that both directions agree on (Liang et al. 2006).
"""

import unicodedata
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shiftalign.runtime.ops import Array
from shiftalign.training.data.corpus import Corpus, padded

_STEM = 5  # Characters. Forms of one word then share their counts.
_N_FREQUENT = 7168
# Rarer stems share these rows by a hash. A name falls in the same one on both sides.
_N_SHARED = 1024
_FAR = 8  # Jumps of this many words or more are counted together.
_UNLINKED = 0.1
_ORDER_FROM = 0.3
_SMOOTHING = 10.0  # Counts of each word, spread over its partners by their frequency.


def word_classes(words: Sequence[str], counts: Array) -> Array:
    """[side, word]: each word's row or column in the table."""
    numbers: dict[str, int] = {}
    spellings = (unicodedata.normalize("NFC", word).casefold()[:_STEM] for word in words)
    stems = np.array([numbers.setdefault(stem, len(numbers)) for stem in spellings])
    hashed = np.array([zlib.crc32(stem.encode()) % _N_SHARED for stem in numbers])
    classes = []
    for side in counts:
        frequency = np.bincount(stems, side)
        frequent = np.argsort(-frequency, kind="stable")[: min(_N_FREQUENT, (frequency > 1).sum())]
        rows = hashed.copy()
        rows[frequent] = _N_SHARED + np.arange(len(frequent))
        classes.append(rows[stems])
    return np.array(classes)


@dataclass
class Guide:
    """The counts. A class is a stem, or a share of the rare ones; see `word_classes`."""

    classes: Array
    """[side, word]"""
    shares: Array
    """[side, class]: how much of the text it makes up."""
    links: Array
    """[source class, target class]"""
    linked: Array
    """[side, class]: the sums of `links`."""
    unlinked: Array
    """[side, class]: how often it had no partner."""
    jumps: Array
    """[side that chooses, distance + _FAR]"""

    @classmethod
    def blank(cls, words: Sequence[str], counts: Array) -> "Guide":
        classes = word_classes(words, counts)
        n = classes.max() + 1
        totals = np.array(
            [np.bincount(*side, n) + 0.5 for side in zip(classes, counts, strict=True)]
        )
        shares = totals / totals.sum(1, keepdims=True)
        jumps = np.ones(2 * _FAR + 1)
        jumps[[0, -1]] = _FAR
        links = np.zeros(classes.max(1) + 1, np.float32)
        return cls(classes, shares, links, np.zeros((2, n)), 100 * shares, np.array([jumps] * 2))

    def probabilities(self, corpus: Corpus, pairs: Array) -> Array:
        """[pair, source word, target word]"""
        _, (forward, _), (reverse, _) = self._read(corpus, pairs)
        return (forward.transpose(0, 2, 1) + reverse) / 2

    def vectors(self, width: int, rng: np.random.Generator) -> Array:
        """[side, class, width]: random codes, each mixed with those of its translations."""
        n, m = self.links.shape
        found = rng.standard_normal((*self.linked.shape, width), np.float32)
        for _ in range(2):
            partners = self.links @ found[1, :m], self.links.T @ found[0, :n]
            for side, sums in enumerate(partners):
                found[side, : len(sums)] += sums / (
                    self.linked[side, : len(sums), None] + _SMOOTHING
                )
            found /= np.linalg.norm(found, axis=2, keepdims=True)
        return found

    def learn(self, corpus: Corpus, pairs: Array, progress: float) -> None:
        """A step of online EM, this share of the way through all of them.

        Word order comes in late. Learned from the start, it fixes wrong links for good wherever
        two words always stand together and swap places.
        """
        sides, (forward, forward_jumps), (reverse, reverse_jumps) = self._read(corpus, pairs)
        weight = 3 * progress  # So that early guesses fade.
        agreed = forward.transpose(0, 2, 1) * reverse
        k, i, j = np.nonzero(agreed > 1e-4)
        np.add.at(self.links, (sides[0][k, i], sides[1][k, j]), weight * agreed[k, i, j])
        for side, (classes, own) in enumerate(zip(sides, (reverse, forward), strict=True)):
            present, n = classes >= 0, self.linked.shape[1]
            for counts, found in (
                (self.linked, agreed.sum(2 - side)),
                (self.unlinked, 1 - own.sum(2)),
            ):
                counts[side] += weight * np.bincount(classes[present], found[present].clip(0), n)
        if progress > _ORDER_FROM:
            self.jumps += weight * np.array([reverse_jumps, forward_jumps])

    def _read(
        self, corpus: Corpus, pairs: Array
    ) -> tuple[list[Array], tuple[Array, Array], tuple[Array, Array]]:
        sides = []
        for side, classes in enumerate(self.classes):
            words, sizes = corpus.sentences.take(2 * pairs + side)
            sides.append(padded(classes[words], sizes))
        together = self.links[sides[0][:, :, None], sides[1][:, None, :]]
        forward = self._choose(1, sides[1], sides[0], together.transpose(0, 2, 1))
        return sides, forward, self._choose(0, sides[0], sides[1], together)

    def _choose(self, side: int, own: Array, other: Array, together: Array) -> tuple[Array, Array]:
        """[pair, word of `side`, word that it chooses], and the counts of jumps."""
        prior = _SMOOTHING * self.shares[side][own][:, :, None]
        emissions = (together + prior) / (self.linked[1 - side][other] + _SMOOTHING)[:, None, :]
        alone = self.unlinked[side][own] / self.unlinked[side].sum()
        return forward_backward(
            emissions * (1 - _UNLINKED), alone * _UNLINKED, own >= 0, other >= 0, self.jumps[side]
        )


def jump_weights(counts: Array) -> Array:
    weights = (counts / counts.sum() + 1e-3).astype(np.float32)
    weights[[0, -1]] /= _FAR  # Each of these is shared by many distances.
    return weights


def forward_backward(
    emissions: Array, alone: Array, steps: Array, states: Array, jump_counts: Array
) -> tuple[Array, Array]:
    """The posteriors of [pair, step, state], and how often each kind of jump is expected.

    A word that stays `alone` keeps the state that it found. So does padding.
    """
    emissions = (emissions * (steps[:, :, None] & states[:, None, :])).astype(np.float32)
    emissions, alone = emissions.transpose(1, 0, 2), np.where(steps, alone, 1).T[:, :, None]
    alone, places = alone.astype(np.float32), np.arange(states.shape[1])
    kinds = (places - places[:, None]).clip(-_FAR, _FAR) + _FAR  # [from, to]
    weights, exists = jump_weights(jump_counts), states.astype(np.float32)
    jumps, first = weights[kinds], weights[(places + 1).clip(0, _FAR) + _FAR]
    leaving = 1 / (exists @ jumps.T)  # Makes each state's jumps sum to 1 within its own sentence.

    before, linked = np.empty((2, *emissions.shape), np.float32)
    scales = np.empty_like(alone)
    alpha = np.eye(1, len(places), dtype=np.float32) * np.ones_like(leaving)
    for step, emission in enumerate(emissions):
        before[step] = alpha * leaving
        arriving = before[step] @ jumps if step else first / (exists @ first)[:, None]
        linked[step] = arriving * emission
        alpha = linked[step] + alpha * alone[step]
        scales[step] = 1 / alpha.sum(1, keepdims=True)
        alpha *= scales[step]
    beta, after = np.ones_like(alpha), np.empty_like(before)
    for step in reversed(range(len(emissions))):
        beta = beta * scales[step]
        linked[step] *= beta
        after[step] = beta * emissions[step]
        beta = (after[step] @ jumps.T) * leaving + beta * alone[step]
    flat = (-1, len(places))
    taken = (before[1:].reshape(flat).T @ after[1:].reshape(flat)) * jumps
    return linked.transpose(1, 0, 2), np.bincount(kinds.ravel(), taken.ravel(), 2 * _FAR + 1)
