"""A document's pieces as vectors. The encoder reads each sentence once."""

from collections.abc import Callable, Sequence
from typing import IO

import numpy as np

from shiftalign.backbones.encoder import Encoder
from shiftalign.formats.scratch import append
from shiftalign.jobs.pair.band import unit
from shiftalign.runtime.ops import Array
from shiftalign.text.segments import segment, words_at
from shiftalign.text.words import Words

MOST_PIECES = 400
"""Of one sentence. A longer one is known by its start and its end."""

_WINDOW_SENTENCES = 512
_MOST_CHARACTERS = 12 * MOST_PIECES
_LONGEST_WORD = 40  # Pieces.
_N_SAMPLED = 2000  # Pieces.
_EDGE_PIECES = 3  # How far into a sentence its head and its tail mostly reach.
_SHRINKAGE = 10  # So that centring leaves something of a very short document.


class DocumentVectors:
    """Centred on the document's mean, which takes away most of what tells its language.

    The pieces' vectors are kept in a file, as a book's would fill the memory.
    """

    def __init__(
        self,
        texts: Sequence[str],
        encoder: Encoder,
        file: IO[bytes],
        progress: Callable[[int], object],
    ) -> None:
        """`progress` is told how many sentences have been read."""
        self._file = file
        sizes: list[int] = []
        total = np.zeros(1)
        for start in range(0, len(texts), _WINDOW_SENTENCES):
            states = _encode(texts[start : start + _WINDOW_SENTENCES], encoder)
            together = np.concatenate(states)
            append(file, together.tobytes())
            sizes += map(len, states)
            total = total + together.sum(0, dtype=float)
            progress(len(sizes))
        self.starts = np.cumsum([0, *sizes])
        """The number of each sentence's first piece, and last the number of pieces."""
        self._mean = (total / (self.starts[-1] + _SHRINKAGE)).astype(np.float32)
        self.sums, self.heads, self.tails = np.empty((3, len(sizes), len(total)), np.float16)
        """[sentences, width]: of all of each one's pieces, of its first few and of its last few."""
        fading = np.exp(-np.arange(MOST_PIECES, dtype=np.float32) / _EDGE_PIECES)
        for k, size in enumerate(sizes):
            pieces = self.pieces(k, k + 1)
            self.sums[k] = pieces.sum(0)
            self.heads[k], self.tails[k] = unit(
                np.stack([fading[:size], fading[:size][::-1]]) @ pieces
            )
        evenly = np.linspace(0, self.starts[-1] - 1, min(self.starts[-1], _N_SAMPLED)).astype(int)
        self.sample = np.concatenate([self._read(k, k + 1) for k in evenly])
        """[pieces, width], from all over the document."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    def pieces(self, start: int, end: int) -> Array:
        """[pieces, width] of these sentences, each of length 1."""
        return self._read(self.starts[start], self.starts[end])

    def _read(self, start: int, end: int) -> Array:
        row_bytes = 2 * len(self._mean)
        self._file.seek(start * row_bytes)
        states = np.frombuffer(self._file.read((end - start) * row_bytes), np.float16)
        return unit(states.reshape(-1, len(self._mean)).astype(np.float32) - self._mean)


def _encode(texts: Sequence[str], encoder: Encoder) -> list[Array]:
    """[pieces, width] for each, in half precision."""
    sentences = [_words(text, encoder) for text in texts]
    sizes = {words: encoder.backbone.source_vocabulary.count(words) for words in sentences}
    states = encoder.backbone.engine.in_batches(
        lambda batch: [encoded.states[0].astype(np.float16) for encoded in encoder(batch)], sizes
    )
    return [states[words] for words in sentences]


def _words(text: str, encoder: Encoder) -> Words:
    """Those that the model sees, and that fit. There is always one."""
    ids, room = encoder.backbone.source_vocabulary.ids, min(encoder.capacity, MOST_PIECES)
    if len(text) > 2 * _MOST_CHARACTERS:
        text = f"{text[:_MOST_CHARACTERS]} {text[-_MOST_CHARACTERS:]}"
    longest = min(_LONGEST_WORD, room // 2)
    words = [word for word in words_at(text, segment(text)) if 0 < len(ids(word)) <= longest]
    ends = np.cumsum([len(ids(word)) for word in words])
    if words and ends[-1] > room:
        first, last = np.searchsorted(ends, [room // 2, ends[-1] - room // 2])
        words = words[:first] + words[last + 1 :]
    return tuple(words) or (".",)
