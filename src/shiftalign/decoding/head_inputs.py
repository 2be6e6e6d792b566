"""What a link head sees of a pair. Stored heads were fitted to exactly these numbers."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from shiftalign.decoding.hmm import posteriors
from shiftalign.decoding.scores import Scores, softmax
from shiftalign.runtime.ops import Array, padding_bias
from shiftalign.text.words import Words

Features = dict[str, Array]
"""
cells.shared      [n, m, channels]  the same from either side
cells.source      [n, m, channels]  how each source word ranks the target words
cells.target      [n, m, channels]  and the other way round
SIDE.vectors      [words, width]    the encoder's state
SIDE.facts        [words, 3]        is it a mark, has it a digit, how many pieces
SIDE.attention    [words, words, heads]  the encoder's attention within the sentence
"""


def features(batch: Sequence[Scores]) -> list[Features]:
    found = []
    for scores, (forward, reverse) in zip(batch, posteriors([s.words for s in batch]), strict=True):
        cosines = scores.evidence["cosines"]  # [channels, n, m]
        channels = {
            "cells.shared": [(cosines - 0.4) * 4, *_surface(*scores.pair)],
            "cells.source": [*_ranking(cosines, 2), reverse[None] * 2],
            "cells.target": [*_ranking(cosines, 1), forward[None] * 2],
        }
        pair = {
            name: np.concatenate(parts, dtype=np.float32).transpose(1, 2, 0)
            for name, parts in channels.items()
        }
        for side, words in zip(("source", "target"), scores.pair, strict=True):
            vectors = scores.evidence[f"{side}.vectors"]
            pair[f"{side}.vectors"] = vectors / (2 * vectors.std(1, keepdims=True) + 1e-6)
            pair[f"{side}.facts"] = _facts(words, scores.evidence[f"{side}.sizes"])
            attention = np.sqrt(scores.evidence[f"{side}.attention"]) * 4
            pair[f"{side}.attention"] = attention.transpose(1, 2, 0)
        found.append(pair)
    return found


def hmm_probabilities(pair: Features) -> Array:
    """What the HMM decoder makes of the same layers."""
    return (pair["cells.source"][..., -1].astype(np.float32) + pair["cells.target"][..., -1]) / 4


def _ranking(cosines: Array, axis: int) -> tuple[Array, Array]:
    margins = cosines - cosines.max(axis, keepdims=True)
    return softmax(cosines * 30, axis) * 2, margins * 4 + 1


def _surface(source: Words, target: Words) -> tuple[Array, Array]:
    """Whether the two words are spelled alike, and how far the cell is from the diagonal."""
    spellings: dict[str, int] = {}
    a, b = (
        np.array([spellings.setdefault(_spelling(word), len(spellings)) for word in words])
        for words in (source, target)
    )
    x, y = ((np.arange(len(words)) + 0.5) / len(words) for words in (source, target))
    return (a[:, None] == b)[None], np.abs(x[:, None] - y)[None] * 2


def _spelling(word: str) -> str:
    return unicodedata.normalize("NFC", word).lower()


def _facts(words: Words, sizes: Array) -> Array:
    is_mark = [all(unicodedata.category(char)[0] in "PS" for char in word) for word in words]
    has_digit = [any(map(str.isdigit, word)) for word in words]
    return np.stack([is_mark, has_digit, np.log(sizes)], axis=1, dtype=np.float32)


def pad(arrays: Sequence[Array]) -> Array:
    """Stack in float32, with zeros past each array's end."""
    shape = np.max([array.shape for array in arrays], axis=0)
    stacked = np.zeros((len(arrays), *shape), np.float32)
    for row, array in zip(stacked, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return stacked


def batch_inputs(batch: Sequence[Features]) -> dict[str, Array]:
    return {name: pad([pair[name] for pair in batch]) for name in batch[0]} | presence(batch)


def presence(batch: Sequence[Features]) -> dict[str, Array]:
    """Which of a padded batch's words and cells are real."""
    source, target = (
        pad([np.ones(len(pair[f"{side}.facts"])) for pair in batch])
        for side in ("source", "target")
    )
    present = (source[:, :, None] * target[:, None, :])[..., None]
    return {
        "cells.present": present,
        "cells.bias": padding_bias(present > 0),
        "source.bias": padding_bias(source > 0)[:, None, None, :],
        "target.bias": padding_bias(target > 0)[:, None, None, :],
    }
