"""Compute the features that a link head reads for a batch of pairs.

The numbers in the formulas only bring each feature to a range near 1. Stored heads were fitted to
exactly these features, so none may change. In shapes, n and m count source and target words.
"""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from shiftalign.decoding.hmm import padded_posteriors
from shiftalign.decoding.scores import Scores
from shiftalign.runtime.arrays import (
    contiguous,
    library_of,
    norms,
    pad,
    softmax,
    to_device_of,
    token_mask,
)
from shiftalign.runtime.ops import Array, Tensor, padding_bias
from shiftalign.text.words import Pair, Words

HeadInputs = dict[str, Tensor]
"""A link head's inputs for one pair. Those of a padded batch have one more axis in front.

cells.shared    [n, m, channels]       features that are the same from either side
cells.source    [n, m, channels]       how each source word ranks the target words
cells.target    [n, m, channels]       how each target word ranks the source words
SIDE.vectors    [words, width]         the encoder's state for each word
SIDE.facts      [words, 3]             what kind of word each is
SIDE.attention  [words, words, heads]  the encoder's attention within the sentence
"""

_CACHED_WORDS = 1 << 14  # A judgement: enough for the common words of two languages.


def channel_names(top_layer: int) -> dict[str, list[str]]:
    """Name the channels that `features` gives a head which reads an encoder up to `top_layer`.

    `cells.target` has the same channels as `cells.source`, and both sides have the same facts.
    """
    cosines = [*(f"cosine_at_layer_{layer}" for layer in range(top_layer + 1)), "centred_cosine"]
    return {
        "cells.shared": [*cosines, "is_same_spelling", "distance_from_diagonal"],
        "cells.source": [
            *(f"softmax_of_{cosine}" for cosine in cosines),
            *(f"margin_of_{cosine}" for cosine in cosines),
            "hmm_posterior",
        ],
        "source.facts": ["is_punctuation", "has_digit", "log_of_subword_count"],
    }


def features(batch: Sequence[Scores]) -> HeadInputs:
    """Compute a link head's padded inputs and masks, on the encoder's device.

    `batch` must be one whole batch as a scorer gave it, since its pairs share their `evidence`.
    """
    evidence, pairs = batch[0].evidence, [scores.pair for scores in batch]
    cosines = evidence["cosines"]  # [batch, n, m, channels]
    library, to_device = library_of(cosines), partial(to_device_of, cosines)
    shapes = [scores.words.shape for scores in batch]
    inputs = {name: to_device(mask) for name, mask in padding_masks(shapes).items()}
    forward, reverse = padded_posteriors(to_device(pad([scores.words for scores in batch])), shapes)
    # NumPy reduces the first axis of words ten times as fast as the second, so that is swapped in.
    by_target_word = contiguous(cosines.swapaxes(1, 2))
    source_ranks = _rank_words(by_target_word, inputs["target.bias"])
    channels = {
        "cells.shared": [(cosines - 0.4) * 4, *_surface_features(pairs, cosines)],
        "cells.source": [*(ranks.swapaxes(1, 2) for ranks in source_ranks), reverse[..., None] * 2],
        "cells.target": [*_rank_words(cosines, inputs["source.bias"]), forward[..., None] * 2],
    }
    inputs |= {name: library.concatenate(parts, -1) for name, parts in channels.items()}
    for side, sentences in zip(Pair._fields, zip(*pairs, strict=True), strict=True):
        vectors = evidence[f"{side}.vectors"]
        deviations = norms(vectors - vectors.mean(-1, keepdims=True)) / vectors.shape[-1] ** 0.5
        inputs[f"{side}.vectors"] = vectors / (2 * deviations[..., None] + 1e-6)
        inputs[f"{side}.facts"] = to_device(_word_facts(sentences, evidence[f"{side}.sizes"]))
        # The small constant is there because a square root's gradient is infinite at 0.
        inputs[f"{side}.attention"] = library.sqrt(evidence[f"{side}.attention"] + 1e-12) * 4
    return inputs


def padding_masks(shapes: Sequence[tuple[int, ...]]) -> dict[str, Array]:
    """Return the masks that tell a head which words and cells are padding, from each pair's (n, m).

    `cells.present` is 1 for a real cell. Each bias is 0 for what is real, and very low for padding.
    """
    is_source_word, is_target_word = map(token_mask, zip(*shapes, strict=True))
    is_cell = (is_source_word[:, :, None] & is_target_word[:, None, :])[..., None]
    return {
        "cells.present": is_cell.astype(np.float32),
        "cells.bias": padding_bias(is_cell),
        "source.bias": padding_bias(is_source_word)[:, None, None, :],
        "target.bias": padding_bias(is_target_word)[:, None, None, :],
    }


def hmm_probabilities(inputs: HeadInputs) -> Array:
    """Return the HMM decoder's [n, m] link probabilities, which one pair's head inputs include."""
    # The last channel of each side is twice that direction's posterior.
    reverse, forward = inputs["cells.source"][..., -1], inputs["cells.target"][..., -1]
    return (reverse.astype(np.float32) + forward) / 4


def _rank_words(cosines: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
    """Compare each cell's cosines with the others along axis 1, whose padding `bias` masks.

    Returns:
        The cell's share of a softmax, and its margin below the best cell, both shaped as `cosines`.
    """
    masked = cosines + bias.swapaxes(1, 3)
    margins = cosines - library_of(cosines).amax(masked, 1, keepdims=True)
    return softmax(masked * 30, 1) * 2, margins * 4 + 1


def _surface_features(pairs: Sequence[Pair], cosines: Tensor) -> tuple[Tensor, Tensor]:
    """Return whether each cell's words are spelled the same, and its distance from the diagonal.

    Both are [batch, n, m, 1], on the device of `cosines`.
    """
    spelling_ids: dict[str, int] = {}

    def number_spellings(words: Words) -> Array:
        """Return an id for each word, which is the same for words that are spelled the same."""
        spellings = map(_normal_spelling, words)
        return np.array([spelling_ids.setdefault(text, len(spelling_ids)) for text in spellings])

    def relative_positions(words: Words) -> Array:
        """Return the middle of each word's place in its sentence, between 0 and 1."""
        return (np.arange(len(words)) + 0.5) / len(words)

    sides = list(zip(*pairs, strict=True))
    source_ids, target_ids = (
        to_device_of(cosines, pad(list(map(number_spellings, sentences)))) for sentences in sides
    )
    source_positions, target_positions = (
        to_device_of(cosines, pad(list(map(relative_positions, sentences)))) for sentences in sides
    )
    matches = source_ids[:, :, None] == target_ids[:, None]
    is_same = library_of(cosines).asarray(matches, dtype=source_ids.dtype)
    distances = abs(source_positions[:, :, None] - target_positions[:, None])
    return is_same[..., None], distances[..., None] * 2


@lru_cache(maxsize=_CACHED_WORDS)
def _normal_spelling(word: str) -> str:
    """Return the word in lower case and in Unicode's composed form."""
    return unicodedata.normalize("NFC", word).lower()


def _word_facts(sentences: Sequence[Words], n_subwords: Array) -> Array:
    """Return [batch, words, 3]: flags for punctuation and digits, and the log subword count."""
    kinds = pad([np.array(list(map(_classify_word, words))) for words in sentences])
    return np.concatenate([kinds, np.log(n_subwords.clip(1))[..., None]], -1, dtype=np.float32)


@lru_cache(maxsize=_CACHED_WORDS)
def _classify_word(word: str) -> tuple[bool, bool]:
    """Return whether a word is all punctuation or symbols, and whether it has a digit."""
    is_punctuation = all(unicodedata.category(char)[0] in "PS" for char in word)
    return is_punctuation, any(map(str.isdigit, word))
