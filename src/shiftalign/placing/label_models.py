"""Learn from a text's own words which label each of them is likely to have.

One model reads a word's spelling and neighbours, and the other its vector in a multilingual
encoder. Neither lets a word teach it its own label, so both tell what the rest of the text says.
"""

import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, groupby

import numpy as np

from shiftalign.backbones.encoder import Encoder
from shiftalign.runtime.ops import Array
from shiftalign.text.words import Words

# These are judgements. Each of the first three is how many words' worth of weight the more general
# estimate has, when it is mixed with the counts of a more specific group of words.
_SPELLING_SMOOTHING = 3
_WORD_SMOOTHING = 1
_NEIGHBOUR_SMOOTHING = 10
_LONGEST_ENDING = 4
_MEAN_SHRINKAGE = 10  # The mean includes so many zeros, or centring would erase a short text.
_SHARPNESSES = (0, 1, 2, 3, 4, 6, 8, 10, 12, 16)
_MAX_WORD_CHARACTERS = 40
# This was chosen on the odd-numbered sentences of the projection benchmark.
_RIDGE_PENALTY = 3.0


def predict_from_spelling(sentences: Sequence[Words], votes: Array, prior: Array) -> Array:
    """Return each word's label probabilities, from the votes for other words that are like it.

    The estimate goes from words of the same shape, through those with the same ending, to the same
    word elsewhere. It is then weighed by what stands beside the same neighbours elsewhere.

    Args:
        sentences: The text.
        votes: How surely each word has each label, as [words, labels]. A row may be all zeros.
        prior: The share of each label in general, which is above zero.
    """
    folded = [[word.casefold() for word in words] for words in sentences]
    spellings = list(chain(*folded))
    shapes = [(_shape(word), index == 0) for words in sentences for index, word in enumerate(words)]
    estimate = _refine(prior, shapes, votes, _SPELLING_SMOOTHING)
    for length in range(1, _LONGEST_ENDING + 1):
        endings = zip(shapes, (spelling[-length:] for spelling in spellings), strict=True)
        estimate = _refine(estimate, endings, votes, _SPELLING_SMOOTHING)
    estimate = _refine(estimate, spellings, votes, _WORD_SMOOTHING)
    words_before = chain(*([None, *words[:-1]] for words in folded))
    words_after = chain(*([*words[1:], None] for words in folded))
    for neighbours in words_before, words_after:
        # The root halves a neighbour's weight, since it partly repeats what the spelling says.
        estimate *= np.sqrt(_refine(prior, neighbours, votes, _NEIGHBOUR_SMOOTHING) / prior)
    return normalise_rows(estimate)


def _shape(word: str) -> tuple[str, ...]:
    """Return the Unicode categories of a word's characters, with each run of them given once."""
    categories = map(unicodedata.category, word[:_MAX_WORD_CHARACTERS])
    return tuple(category for category, _ in groupby(categories))


def _refine(estimate: Array, keys: Iterable[Hashable], votes: Array, smoothing: float) -> Array:
    """Mix an estimate with the votes for the other words that have the same key as each word."""
    group_by_key: dict[Hashable, int] = {}
    groups = np.array([group_by_key.setdefault(key, len(group_by_key)) for key in keys])
    totals = np.zeros((len(group_by_key), votes.shape[1]))
    np.add.at(totals, groups, votes)
    others_votes = np.maximum(totals[groups] - votes, 0)
    return normalise_rows(others_votes + smoothing * estimate)


def predict_from_vectors(
    source_vectors: Array, source_votes: Array, target_vectors: Array, prior: Array
) -> tuple[Array, Array]:
    """Fit a ridge regression to the source's labelled words, and apply it to both sides.

    Args:
        source_vectors: The source words' vectors, as [source words, width].
        source_votes: A 1 for each source word's label, as [source words, labels].
        target_vectors: The target words' vectors, as [target words, width].
        prior: The share of each label in general, which is above zero.

    Returns:
        The label probabilities of the source words and of the target words. They are near the prior
        if the vectors say little about these labels.
    """
    source, target = _centred_unit_vectors(source_vectors), _centred_unit_vectors(target_vectors)
    wanted = (source_votes - prior).astype(np.float32)
    inverse = np.linalg.inv(source.T @ source + _RIDGE_PENALTY * np.eye(source.shape[1]))
    solution = source @ inverse.astype(np.float32)
    weights = solution.T @ wanted
    # A word's leverage gives the score that it would get from a fit to all the other words.
    leverages = np.vecdot(solution, source)[:, None]
    source_scores = (source @ weights - leverages * wanted) / (1 - leverages)

    def probabilities(scores: Array, sharpness: float) -> Array:
        """Turn the regression's scores into probabilities."""
        return normalise_rows(prior * np.exp(sharpness * scores))

    def log_likelihood(sharpness: float) -> float:
        """Return how well the source's labels are predicted at this sharpness."""
        return np.log(np.vecdot(probabilities(source_scores, sharpness), source_votes)).sum()

    sharpness = max(_SHARPNESSES, key=log_likelihood)
    return probabilities(source_scores, sharpness), probabilities(target @ weights, sharpness)


def _centred_unit_vectors(vectors: Array) -> Array:
    """Take away one side's mean, which is most of what tells its language, and scale to 1."""
    centred = vectors.astype(np.float32)
    centred -= centred.sum(0) / (len(centred) + _MEAN_SHRINKAGE)
    centred /= np.sqrt(np.vecdot(centred, centred))[:, None] + 1e-9
    return centred


def normalise_rows(weights: Array) -> Array:
    """Scale each row of positive weights so that it adds up to 1."""
    return weights / weights.sum(1, keepdims=True)


def word_vectors(sentences: Sequence[Words], encoder: Encoder) -> list[Array]:
    """Return each sentence's word vectors, as [words, width] in half precision."""

    def encode_batch(batch: Sequence[Words]) -> list[Array]:
        """Return the mean of each word's subword states, for a batch of sentences."""
        return [(part.averaging @ part.states[0]).astype(np.float16) for part in encoder(batch)]

    all_parts = [_parts_to_encode(words, encoder) for words in sentences]
    sizes = {part: encoder.backbone.source_vocabulary.count(part) for part in chain(*all_parts)}
    vectors = encoder.backbone.engine.in_batches(encode_batch, sizes)
    return [np.concatenate([vectors[part] for part in parts]) for parts in all_parts]


def _parts_to_encode(words: Words, encoder: Encoder) -> list[Words]:
    """Cut a sentence into parts that fit the encoder. A full stop replaces an unreadable word."""
    subword_ids = encoder.backbone.source_vocabulary.ids
    parts: list[list[str]] = []
    room = 0
    for word in words:
        start = word[:_MAX_WORD_CHARACTERS]
        readable = start if 0 < len(subword_ids(start)) <= encoder.capacity else "."
        if len(subword_ids(readable)) > room:
            parts.append([])
            room = encoder.capacity
        parts[-1].append(readable)
        room -= len(subword_ids(readable))
    return list(map(tuple, parts))
