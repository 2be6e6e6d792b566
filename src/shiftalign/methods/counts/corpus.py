"""Hold a corpus in memory as word numbers, for the counts method to learn from."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from shiftalign.methods.counts.blocks import PairBlock
from shiftalign.methods.counts.sampling import PairSample
from shiftalign.methods.counts.words import WORD, CountsVocabulary
from shiftalign.runtime.kernels import kernel
from shiftalign.runtime.ops import Array
from shiftalign.runtime.ragged import Ragged
from shiftalign.runtime.raw_memory import prefetch
from shiftalign.text.words import Pair, SentencePair

_CHUNK_PAIRS = 1024  # Pairs are handled so many at a time, only to bound the memory.
# The pairs may take this share of the memory budget. In Hansards, their links and counts then fill
# the rest. Where those need more, as with a larger vocabulary, learning stops sooner.
_SHARE_FOR_PAIRS = 0.6


@dataclass(frozen=True)
class NumberedCorpus:
    """A corpus in which each word is replaced by its number in its side's vocabulary."""

    vocabularies: tuple[CountsVocabulary, CountsVocabulary]
    sentences: tuple[Ragged, Ragged]
    """The word numbers of the source and of the target, with a row for each pair."""
    positions: Array
    """[pairs]: the index of each pair in the input."""
    n_read: int
    """The number of pairs in the input."""
    is_partial: bool
    """Whether it is only a sample of the input, because all of that would not fit."""
    spare_bytes: float
    """How much of the memory budget is left for what is learned."""

    @classmethod
    def of(cls, pairs: Iterable[SentencePair], max_bytes: float = math.inf) -> "NumberedCorpus":
        """Number the words of these pairs, leaving out any pair with an empty or too long side.

        If learning from all would take more memory than `max_bytes`, a random sample is kept.
        """
        pairs, sample = iter(pairs), PairSample(_SHARE_FOR_PAIRS * max_bytes)
        while chunk := list(islice(pairs, _CHUNK_PAIRS)):
            sample.add(chunk)
        sample.fit_budget()
        source, target = sample.sides
        return cls(
            vocabularies=(CountsVocabulary.of(source.words), CountsVocabulary.of(target.words)),
            sentences=(source.sentences(), target.sentences()),
            positions=sample.positions,
            n_read=sample.n_read,
            is_partial=sample.is_partial,
            spare_bytes=max_bytes - sample.n_bytes,
        )

    def __len__(self) -> int:
        return len(self.positions)

    def block(self, pair_indices: Array) -> PairBlock:
        """Return the pairs at these indices as a block for compiled code."""
        sizes = np.stack([side.sizes(pair_indices) for side in self.sentences], axis=1)
        source, target = (np.empty(n_words, WORD) for n_words in sizes.sum(axis=0).tolist())
        sides = zip(self.vocabularies, self.sentences, (source, target), strict=True)
        for vocabulary, sentences, words in sides:
            _copy_words(sentences.values, sentences.starts, pair_indices, vocabulary.records, words)
        return PairBlock.of(source, target, sizes)

    def pair(self, index: int) -> Pair:
        """Return the words of the pair at this index."""
        sides = []
        for vocabulary, sentences in zip(self.vocabularies, self.sentences, strict=True):
            numbers = sentences.values[sentences.starts[index] : sentences.starts[index + 1]]
            sides.append(tuple(vocabulary.words.words_of(numbers).decoded()))
        return Pair(*sides)

    def fingerprints(self) -> Array:
        """Return a 64-bit hash of each pair's words that ignores letter case, as [pairs]."""
        chunks = np.split(np.arange(len(self)), range(_CHUNK_PAIRS, len(self), _CHUNK_PAIRS))
        return np.concatenate([self.block(pair_indices).fingerprints() for pair_indices in chunks])

    def key_frequencies(self, pair_indices: Array) -> Array:
        """Count how often each key occurs in the pairs at these indices, as [side, key]."""
        n_keys = 1 + max(len(vocabulary.keys) for vocabulary in self.vocabularies)
        frequencies, in_order = np.zeros((2, n_keys), np.float32), np.sort(pair_indices)
        for side, vocabulary in enumerate(self.vocabularies):
            sentences, word_frequencies = self.sentences[side], np.zeros(len(vocabulary.records))
            _count_words(sentences.values, sentences.starts, in_order, word_frequencies)
            for keys_at_level in vocabulary.records["keys"].T:
                frequencies[side] += np.bincount(keys_at_level, word_frequencies, n_keys)
        return frequencies


@kernel
def _copy_words(numbers: Array, starts: Array, chosen: Array, records: Array, words: Array) -> None:
    """Write the records of the words of the `chosen` sentences to `words`, end to end."""
    n_words = 0
    for sentence in chosen:  # Shuffled sentences are not in the cache, so all are sent for at once.
        prefetch(numbers, starts[sentence])
        prefetch(numbers, starts[sentence + 1] - 1)
    for sentence in chosen:
        for number in numbers[starts[sentence] : starts[sentence + 1]]:
            words[n_words] = records[number]
            n_words += 1


@kernel
def _count_words(numbers: Array, starts: Array, chosen: Array, frequencies: Array) -> None:
    """Add 1 to a word number's frequency for each time that the `chosen` sentences hold it."""
    for sentence in chosen:
        for number in numbers[starts[sentence] : starts[sentence + 1]]:
            frequencies[number] += 1
