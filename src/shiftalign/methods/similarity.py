"""Score words by the cosine of their states in a multilingual encoder."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain

import numpy as np

from shiftalign.engines.ops import Array
from shiftalign.methods.scores import Direction, Grid, Scorer, Scores, pool_max
from shiftalign.models.backbone import Backbone
from shiftalign.models.encoder import Encoded, Encoder
from shiftalign.models.spec import Reading
from shiftalign.text.spans import SPAN_PIECES
from shiftalign.text.words import Pair, Words

_TELLING_LAYER = 5
_ALIKE, _ALIKE_WIDTH = 0.5, 0.04
_MAX_KEPT_PIECES = 128  # A longer sentence's attention takes too much memory to keep.


class Similarity:
    def __init__(
        self, backbone: Backbone, reading: Reading, vector_layer: int | None = None
    ) -> None:
        """Given `vector_layer`, scores carry the evidence that a link head reads."""
        self._reading, self._vector_layer = reading, vector_layer
        for_head = vector_layer is not None
        self._layers = list(range(max(reading.layers) + 1) if for_head else reading.layers)
        self._read = [self._layers.index(layer) for layer in reading.layers]
        self._encoder = Encoder(backbone, self._layers, attention=for_head)
        self.vocabularies = [(backbone.source_vocabulary, backbone.source_vocabulary)]
        # A head holds some hundreds of numbers for each cell of the grid.
        self.capacity = min(self._encoder.capacity, SPAN_PIECES if for_head else sys.maxsize)

    def scorer(self, window: Sequence[Pair]) -> Scorer:
        """Sentences that occur in several pairs are encoded now, once. The rest are not kept."""
        backbone = self._encoder.backbone
        sizes = {
            words: backbone.source_vocabulary.count(words)
            for words, n_uses in Counter(chain(*window)).items()
            if n_uses > 1
        }
        sizes = {words: size for words, size in sizes.items() if size <= _MAX_KEPT_PIECES}
        return partial(self._score, backbone.engine.in_batches(self._encoder, sizes))

    def _score(self, repeated: Mapping[Words, Encoded], pairs: Sequence[Pair]) -> list[Scores]:
        new = [words for words in chain(*pairs) if words not in repeated]
        encoded = {**repeated, **dict(zip(new, self._encoder(new) if new else [], strict=True))}
        return [self._compare(pair, encoded[pair.source], encoded[pair.target]) for pair in pairs]

    def _compare(self, pair: Pair, source: Encoded, target: Encoded) -> Scores:
        starts = source.starts, target.starts
        a, b = (self._states(side) for side in (source, target))
        pieces = _cosines(a, b)
        # The best pair of pieces finds a shared stem; the mean of the pieces, the whole word.
        whole = _cosines(source.averaging @ a, target.averaging @ b)
        words = (pool_max(pieces, *starts) + whole).mean(0) / 2
        grid = Grid(self._reading.sharpness * pieces.mean(0), *starts)
        evidence = {} if self._vector_layer is None else self._evidence(source, target)
        # Centred cosines, and those of low layers, have no level that means anything.
        telling = not self._reading.centred and max(self._reading.layers) >= _TELLING_LAYER
        likeness = 1 / (1 + np.exp((_ALIKE - words) / _ALIKE_WIDTH)) if telling else None
        grids: dict[Direction, Grid] = {"forward": grid, "reverse": grid}
        return Scores(pair, grids, self._reading.sharpness * words, evidence, likeness)

    def _states(self, sentence: Encoded) -> Array:
        states = sentence.states[self._read]
        return _centred(states) if self._reading.centred else states

    def _evidence(self, source: Encoded, target: Encoded) -> dict[str, Array]:
        by_layer = pool_max(_cosines(source.states, target.states), source.starts, target.starts)
        top = _cosines(*(_centred(side.averaging @ side.states[-1:]) for side in (source, target)))
        evidence = {"cosines": np.concatenate([by_layer, top])}
        for name, side in (("source", source), ("target", target)):
            evidence[f"{name}.sizes"] = side.sizes
            evidence[f"{name}.vectors"] = side.averaging @ side.states[self._vector_layer]
            evidence[f"{name}.attention"] = side.averaging @ side.attention @ side.membership.T
        return evidence


def _centred(states: Array) -> Array:
    """Dividing by one more than the length leaves something of a one-word sentence."""
    return states - states.sum(1, keepdims=True) / np.float32(states.shape[1] + 1)


def _cosines(a: Array, b: Array) -> Array:
    """[layers, n, width] and [layers, m, width] give [layers, n, m]."""
    a_norm, b_norm = (np.sqrt(np.vecdot(x, x)) + 1e-12 for x in (a, b))
    return (a @ b.mT) / (a_norm[:, :, None] * b_norm[:, None, :])
