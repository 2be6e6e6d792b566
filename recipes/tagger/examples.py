"""Define a training example of the tagger, and encode sentences for it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields

import numpy as np

from shiftalign.backbones.encoder import Encoder
from shiftalign.checks.tagger.inputs import (
    ComparedPair,
    EncodedSentence,
    PrincipalComponents,
    compare_pairs,
)
from shiftalign.runtime.ops import Array
from shiftalign.text.subwords import WINDOW_SUBWORDS
from shiftalign.text.words import Words

UNKNOWN = float("nan")
"""The label of anything that an example does not teach."""

_N_COMPONENTS = 448  # A judgement. Reading all 2,304 dimensions would make training thrice as slow.


@dataclass
class Example:
    """One pair with what the tagger should say of it. A label is a probability, or `UNKNOWN`."""

    kind: str
    """Where the pair is from and how it was edited, such as 'news/remove_word'."""
    pair: ComparedPair
    word_faults: Array
    """[words of both sides, faults]: whether each word has each of the network's `FAULTS`."""
    has_error: float
    is_unrelated: float = 0.0
    has_large_surplus: tuple[float, float] = (0.0, 0.0)
    """Whether the source, and whether the target, has a large part that the other lacks."""
    quality: float = UNKNOWN
    """People's mean z-score, which compares only with those of examples of the same kind."""
    post_edited: Array | None = field(default=None)
    """[words of both sides]: whether a post-editor touched each word, for any reason."""

    def __post_init__(self) -> None:
        """Round the inputs to 16 bits, so that a hundred thousand examples fit in memory."""
        arrays = (getattr(self.pair, array.name) for array in fields(self.pair))
        self.pair = ComparedPair(*(array.astype(np.float16, copy=False) for array in arrays))


class SentenceEncoder:
    """Encodes sentences and compares them as the shipped tagger does."""

    def __init__(self, encoder: Encoder, sample: Iterable[Words]) -> None:
        """Fit the projection of word vectors to a sample of sentences in many languages."""
        self._encoder = encoder
        vectors = np.concatenate(
            [sentence.joined_vectors for sentence in self.encode(sample).values()]
        )
        mean = vectors.mean(0)
        variances, axes = np.linalg.eigh((vectors - mean).T @ (vectors - mean) / len(vectors))
        variances, axes = variances[::-1][:_N_COMPONENTS], axes[:, ::-1][:, :_N_COMPONENTS]
        # The components are half whitened, so that small ones count and noise is not blown up.
        scales = variances.clip(1e-8) ** -0.25
        scales /= np.sqrt(np.mean(variances * scales**2))
        matrix = (axes * scales).T.astype(np.float16).astype(np.float32)  # As it is stored.
        self.projection = PrincipalComponents(matrix, -matrix @ mean)

    def encode(self, sentences: Iterable[Words]) -> dict[Words, EncodedSentence]:
        """Encode sentences, but leave out any that is too long or has an invisible word."""
        backbone = self._encoder.backbone
        vocabulary = backbone.source_vocabulary
        sizes = {
            words: vocabulary.count(words)
            for words in sentences
            if all(map(vocabulary.ids, words)) and 0 < vocabulary.count(words) <= WINDOW_SUBWORDS
        }
        encoded = backbone.engine.in_batches(self._encoder, sizes)
        return {words: EncodedSentence(words, encoded[words]) for words in sizes}

    def compare(
        self, pairs: Sequence[tuple[EncodedSentence, EncodedSentence]]
    ) -> list[ComparedPair]:
        """Return what the tagger reads of each pair."""
        sizes = {
            index: max(len(source.words), len(target.words))
            for index, (source, target) in enumerate(pairs)
        }
        compared = self._encoder.backbone.engine.in_batches(
            lambda batch: compare_pairs([pairs[index] for index in batch], self.projection), sizes
        )
        return [compared[index] for index in range(len(pairs))]
