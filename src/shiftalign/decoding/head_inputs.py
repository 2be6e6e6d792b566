"""What a link head sees of a batch of pairs. Stored heads were fitted to exactly these numbers."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from shiftalign.decoding.hmm import padded_posteriors
from shiftalign.decoding.scores import Scores
from shiftalign.runtime.arrays import beside, library_of, norms, pad, present, softmax
from shiftalign.runtime.ops import Array, Tensor, padding_bias
from shiftalign.text.words import Pair, Words

Features = dict[str, Tensor]
"""Of one pair or, with a first axis more, of a padded batch.

cells.shared      [n, m, channels]  the same from either side
cells.source      [n, m, channels]  how each source word ranks the target words
cells.target      [n, m, channels]  and the other way round
SIDE.vectors      [words, width]    the encoder's state
SIDE.facts        [words, 3]        is it a mark, has it a digit, how many pieces
SIDE.attention    [words, words, heads]  the encoder's attention within the sentence
"""

_remembered = lru_cache(maxsize=1 << 14)


def features(batch: Sequence[Scores]) -> Features:
    """Of one whole batch of a scorer, on its device, with their `presence`."""
    evidence, pairs = batch[0].evidence, [scores.pair for scores in batch]
    cosines = evidence["cosines"]  # [batch, n, m, channels]
    xp, move = library_of(cosines), partial(beside, cosines)
    shapes = [scores.words.shape for scores in batch]
    found = {name: move(x) for name, x in presence(shapes).items()}
    forward, reverse = padded_posteriors(move(pad([scores.words for scores in batch])), shapes)
    channels = {
        "cells.shared": [(cosines - 0.4) * 4, *_surface(pairs, cosines)],
        "cells.source": [*_ranking(cosines, found["target.bias"], 2), reverse[..., None] * 2],
        "cells.target": [*_ranking(cosines, found["source.bias"], 1), forward[..., None] * 2],
    }
    found |= {name: xp.concatenate(parts, -1) for name, parts in channels.items()}
    for side, sentences in zip(Pair._fields, zip(*pairs, strict=True), strict=True):
        vectors = evidence[f"{side}.vectors"]
        deviations = norms(vectors - vectors.mean(-1, keepdims=True)) / vectors.shape[-1] ** 0.5
        found[f"{side}.vectors"] = vectors / (2 * deviations[..., None] + 1e-6)
        found[f"{side}.facts"] = move(_facts(sentences, evidence[f"{side}.sizes"]))
        # The root's slope is endless at 0.
        found[f"{side}.attention"] = xp.sqrt(evidence[f"{side}.attention"] + 1e-12) * 4
    return found


def presence(shapes: Sequence[tuple[int, ...]]) -> dict[str, Array]:
    """Which of a padded batch's words and cells are real, from each pair's (n, m)."""
    source, target = map(present, zip(*shapes, strict=True))
    cells = (source[:, :, None] & target[:, None, :])[..., None]
    return {
        "cells.present": cells.astype(np.float32),
        "cells.bias": padding_bias(cells),
        "source.bias": padding_bias(source)[:, None, None, :],
        "target.bias": padding_bias(target)[:, None, None, :],
    }


def hmm_probabilities(pair: Features) -> Array:
    """What the HMM decoder makes of the same layers."""
    return (pair["cells.source"][..., -1].astype(np.float32) + pair["cells.target"][..., -1]) / 4


def _ranking(cosines: Tensor, bias: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """Among the words along an axis, whose padding `bias` bars."""
    rivals = cosines + bias.swapaxes(axis, 3)
    margins = cosines - library_of(cosines).amax(rivals, axis, keepdims=True)
    return softmax(rivals * 30, axis) * 2, margins * 4 + 1


def _surface(pairs: Sequence[Pair], cosines: Tensor) -> tuple[Tensor, Tensor]:
    """Whether the two words are spelled alike, and how far the cell is from the diagonal."""
    spellings: dict[str, int] = {}

    def numbered(words: Words) -> Array:
        return np.array([spellings.setdefault(_spelling(word), len(spellings)) for word in words])

    def placed(words: Words) -> Array:
        return (np.arange(len(words)) + 0.5) / len(words)

    a, b, x, y = (
        beside(cosines, pad(list(map(describe, sentences))))
        for describe in (numbered, placed)
        for sentences in zip(*pairs, strict=True)
    )
    is_same = library_of(a).asarray(a[:, :, None] == b[:, None], dtype=a.dtype)
    return is_same[..., None], abs(x[:, :, None] - y[:, None])[..., None] * 2


@_remembered
def _spelling(word: str) -> str:
    return unicodedata.normalize("NFC", word).lower()


def _facts(sentences: Sequence[Words], sizes: Array) -> Array:
    kinds = pad([np.array(list(map(_kind, words))) for words in sentences])
    return np.concatenate([kinds, np.log(sizes.clip(1))[..., None]], -1, dtype=np.float32)


@_remembered
def _kind(word: str) -> tuple[bool, bool]:
    """Whether it is a mark, and whether it has a digit."""
    is_mark = all(unicodedata.category(char)[0] in "PS" for char in word)
    return is_mark, any(map(str.isdigit, word))
