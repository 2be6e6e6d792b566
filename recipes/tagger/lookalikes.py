"""Swap a word of a short label, such as a button's, for one that the encoder finds much like it.

A label has no context, so the encoder puts all the verbs of a menu close together. A random wrong
word would be too easy, and the tagger would then pass 'Delete' as a translation of 'Save'.
"""

import random
from collections.abc import Iterable

import numpy as np

from recipes.tagger.edits import Edit, Fault, with_case_of
from recipes.tagger.english import WordNet
from recipes.tagger.examples import SentenceEncoder
from recipes.tagger.texts import MAX_LABEL_WORDS
from shiftalign.text.words import Words

_N_NEIGHBOURS = 15  # A judgement.


class LookalikeWords:
    """Knows, for each word of some English labels, the closest others that mean something else."""

    def __init__(self, labels: Iterable[Words], encoder: SentenceEncoder, wordnet: WordNet) -> None:
        """Encode each word of the labels on its own, as if it were a label."""
        vocabulary = {word.lower() for words in labels for word in words if word.isalpha()}
        encoded = encoder.encode((word.title(),) for word in sorted(vocabulary) if len(word) > 2)
        words = [word.lower() for (word,) in encoded]
        vectors = np.array([sentence.sentence_vectors.ravel() for sentence in encoded.values()])
        self._neighbours = {}
        for word, similarities in zip(words, vectors @ vectors.T, strict=True):
            closest = [words[index] for index in np.argsort(-similarities)[:_N_NEIGHBOURS]]
            self._neighbours[word] = [
                other
                for other in closest
                if other[:3] != word[:3] and not wordnet.are_related(word, other)
            ]

    def replace_word(self, words: Words, rng: random.Random) -> Edit | None:
        """Swap one word of an English label for a lookalike. A longer text is left alone."""
        indices = [index for index, word in enumerate(words) if self._neighbours.get(word.lower())]
        if not indices or len(words) > MAX_LABEL_WORDS:
            return None
        index = rng.choice(indices)
        new_word = with_case_of(words[index], rng.choice(self._neighbours[words[index].lower()]))
        return Edit(words, range(index, index + 1), (new_word,), Fault.REPLACED_WORDS)
