"""A corpus as numbers in memory."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count, islice

import numpy as np

from shiftalign.methods.counts.blocks import Block
from shiftalign.methods.counts.words import Vocabulary
from shiftalign.runtime.ops import Array
from shiftalign.runtime.ragged import Ragged
from shiftalign.text.words import Pair, refusal

_CHUNK_PAIRS = 4096


@dataclass(frozen=True)
class NumberedCorpus:
    """Pair k is row k of each side's sentences, which are numbers in that side's vocabulary."""

    vocabularies: tuple[Vocabulary, Vocabulary]
    sentences: tuple[Ragged, Ragged]

    @classmethod
    def of(cls, pairs: Iterable[Pair]) -> "NumberedCorpus":
        """Without the pairs that no model could align."""
        usable = (pair for pair in pairs if not refusal(pair))
        source, target = sides = _SideReader(), _SideReader()
        while chunk := list(islice(usable, _CHUNK_PAIRS)):
            for side, sentences in zip(sides, zip(*chunk, strict=True), strict=True):
                side.read(sentences)
        vocabularies = Vocabulary.of(list(source.numbers)), Vocabulary.of(list(target.numbers))
        return cls(vocabularies, (source.sentences(), target.sentences()))

    def __len__(self) -> int:
        return len(self.sentences[0].starts) - 1

    def block(self, pairs: Array) -> Block:
        records, sizes = [], []
        for vocabulary, sentences in zip(self.vocabularies, self.sentences, strict=True):
            numbers, side_sizes = sentences.take(pairs)
            records.append(vocabulary.records_of(numbers))
            sizes.append(side_sizes)
        return Block.of(records[0], records[1], np.stack(sizes, axis=1))

    def pair(self, k: int) -> Pair:
        sides = []
        for vocabulary, sentences in zip(self.vocabularies, self.sentences, strict=True):
            numbers, _ = sentences.take(np.array([k]))
            sides.append(tuple(vocabulary.words[number - 1] for number in numbers.tolist()))
        return Pair(*sides)

    def fingerprints(self) -> Array:
        found = [self.block(pairs).fingerprints() for pairs in _chunks(np.arange(len(self)))]
        return np.concatenate([np.zeros(0, np.uint64), *found])

    def key_frequencies(self, pairs: Array) -> Array:
        """[side, key]"""
        n_keys = 1 + max(len(vocabulary.keys) for vocabulary in self.vocabularies)
        found = np.zeros((2, n_keys), np.float32)
        for side, vocabulary in enumerate(self.vocabularies):
            by_word = np.zeros(len(vocabulary.records))
            for chunk in _chunks(pairs, 16 * _CHUNK_PAIRS):
                by_word += np.bincount(self.sentences[side].take(chunk)[0], minlength=len(by_word))
            for keys in vocabulary.records["keys"].T:
                found[side] += np.bincount(keys, by_word, n_keys)
        return found


class _SideReader:
    """Numbers one side's words as they come."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = defaultdict(count(1).__next__)
        self._values, self._sizes = array("i"), array("i")

    def read(self, sentences: Iterable[tuple[str, ...]]) -> None:
        numbers = map(self.numbers.__getitem__, chain.from_iterable(sentences))
        self._values.frombytes(np.fromiter(numbers, np.int32).tobytes())
        self._sizes.extend(map(len, sentences))

    def sentences(self) -> Ragged:
        return Ragged.of_sizes(np.asarray(self._values), np.asarray(self._sizes))


def _chunks(pairs: Array, size: int = _CHUNK_PAIRS) -> Iterator[Array]:
    return (pairs[start : start + size] for start in range(0, len(pairs), size))
