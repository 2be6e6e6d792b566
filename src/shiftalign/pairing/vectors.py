"""Turn a document into subword vectors. The encoder reads each sentence once."""

import copy
from collections.abc import Callable, Sequence
from typing import IO

import numpy as np

from shiftalign.backbones.encoder import Encoder
from shiftalign.formats.scratch import append
from shiftalign.pairing.band import unit_vectors
from shiftalign.runtime.ops import Array
from shiftalign.text.segmenter import find_word_offsets, words_at
from shiftalign.text.words import Words

# These limits are judgements, which bound time and memory.
_MAX_SENTENCE_SUBWORDS = 400  # Only the start and the end of a longer sentence are read.
_MAX_SENTENCE_CHARACTERS = 24 * _MAX_SENTENCE_SUBWORDS
_MAX_WORD_SUBWORDS = 40
_WINDOW_SENTENCES = 512
_N_SAMPLED_SUBWORDS = 2000

# These are judgements too, and the first pass's weights are fitted with them.
_EDGE_DECAY = 3  # A subword's weight is exp(-distance from the sentence's edge / this).
_MEAN_SHRINKAGE = 10  # The mean includes so many zeros, or centring would erase a tiny document.


class DocumentVectors:
    """A document's subword vectors, and three summary vectors for each sentence.

    All are centred on the document's mean, which removes most of what tells its language. The
    subwords' vectors are kept in a file, because a book's would fill the memory.
    """

    def __init__(
        self,
        sentences: Sequence[str],
        encoder: Encoder,
        file: IO[bytes],
        progress: Callable[[int], object],
    ) -> None:
        """Encode the sentences into an empty scratch file, telling `progress` how many are done."""
        self._file = file
        sizes: list[int] = []
        total = np.zeros(1)
        for start in range(0, len(sentences), _WINDOW_SENTENCES):
            states = _encode(sentences[start : start + _WINDOW_SENTENCES], encoder)
            window_states = np.concatenate(states)
            append(file, window_states.tobytes())
            sizes += map(len, states)
            total = total + window_states.sum(0, dtype=float)
            progress(len(sizes))
        self.starts = np.cumsum([0, *sizes])
        """The index of each sentence's first subword, followed by the number of subwords."""
        n_subwords = self.starts[-1]
        self._mean = (total / (n_subwords + _MEAN_SHRINKAGE)).astype(np.float32)
        self.sums, self.beginnings, self.endings = np.empty((3, len(sizes), len(total)), np.float16)
        """Each sentence's vectors, [sentences, width]: the plain sum of its subwords, and two sums
        that are weighted towards its first and towards its last subwords."""
        for index in range(len(sizes)):
            self._summarise(index)
        sampled = np.linspace(0, n_subwords - 1, min(n_subwords, _N_SAMPLED_SUBWORDS)).astype(int)
        self.sample = np.concatenate([self._read(index, index + 1) for index in sampled])
        """The vectors of subwords from all over the document, [subwords, width]."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    def joined(self, is_end: Array) -> "DocumentVectors":
        """Return the vectors of longer sentences, which end with those flagged in `is_end`."""
        if is_end.all():
            return self
        joined, ends = copy.copy(self), np.flatnonzero(is_end)
        joined.starts = self.starts[np.r_[0, ends + 1]]
        joined.sums, joined.beginnings, joined.endings = (
            vectors[ends] for vectors in (self.sums, self.beginnings, self.endings)
        )
        for index in np.flatnonzero(np.diff(ends, prepend=-1) > 1).tolist():
            joined._summarise(index)  # noqa: SLF001
        return joined

    def _summarise(self, index: int) -> None:
        """Compute and store the three summary vectors of one sentence."""
        subwords = self.subwords(index, index + 1)
        decay = np.exp(-np.arange(len(subwords), dtype=np.float32) / _EDGE_DECAY)
        self.sums[index] = subwords.sum(0)
        edge_vectors = unit_vectors(np.stack([decay, decay[::-1]]) @ subwords)
        self.beginnings[index], self.endings[index] = edge_vectors

    def subwords(self, start: int, end: int) -> Array:
        """Return the unit vectors, [subwords, width], of sentences `start` to before `end`."""
        return self._read(self.starts[start], self.starts[end])

    def _read(self, start: int, end: int) -> Array:
        """Read subwords `start` to before `end` from the file, as centred unit vectors."""
        row_bytes = 2 * len(self._mean)
        self._file.seek(start * row_bytes)
        states = np.frombuffer(self._file.read((end - start) * row_bytes), np.float16)
        return unit_vectors(states.reshape(-1, len(self._mean)).astype(np.float32) - self._mean)


def _encode(sentences: Sequence[str], encoder: Encoder) -> list[Array]:
    """Return the encoder's states for each sentence, as [subwords, width] in half precision."""
    tokenised = [_words_to_encode(sentence, encoder) for sentence in sentences]
    sizes = {words: encoder.backbone.source_vocabulary.count(words) for words in tokenised}
    states = encoder.backbone.engine.in_batches(
        lambda batch: [encoded.states[0].astype(np.float16) for encoded in encoder(batch)], sizes
    )
    return [states[words] for words in tokenised]


def _words_to_encode(sentence: str, encoder: Encoder) -> Words:
    """Split a sentence into words, leaving out its middle if it is too long for the encoder.

    Words with no subwords, or with too many, are left out too. If none is left, the result is a
    full stop, so that every sentence has a vector.
    """
    subword_ids = encoder.backbone.source_vocabulary.ids
    room = min(encoder.capacity, _MAX_SENTENCE_SUBWORDS)
    if len(sentence) > _MAX_SENTENCE_CHARACTERS:
        half = _MAX_SENTENCE_CHARACTERS // 2
        sentence = f"{sentence[:half]} {sentence[-half:]}"
    longest_word = min(_MAX_WORD_SUBWORDS, room // 2)
    all_words = words_at(sentence, find_word_offsets(sentence))
    words = [word for word in all_words if 0 < len(subword_ids(word)) <= longest_word]
    word_ends = np.cumsum([len(subword_ids(word)) for word in words])
    if words and word_ends[-1] > room:
        first_cut, last_cut = np.searchsorted(word_ends, [room // 2, word_ends[-1] - room // 2])
        words = words[:first_cut] + words[last_cut + 1 :]
    return tuple(words) or (".",)
