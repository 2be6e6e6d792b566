"""PD, prediction difference (Li et al. 2019).

A source piece scores how far a target piece's probability falls when its embedding is zero. Its
position stays, and it is not taken for padding.
"""

from functools import partial

import numpy as np

from shiftalign.engines.ops import Array
from shiftalign.methods.piecewise import Sentences
from shiftalign.models.directed import DirectedModel
from shiftalign.models.transformer import likelihood

_MAX_LOGITS = 8_000_000  # In one batch on a CPU.


class PredictionDifference:
    def __init__(self, translator: DirectedModel) -> None:
        self._translator, backbone = translator, translator.backbone
        network = partial(likelihood, encoder=backbone.spec.encoder, decoder=translator.decoder)
        self._run = backbone.compile(network, translator.output_weights())
        self._n_pieces = backbone.tables[translator.writing.table].n_rows
        self._budget = _MAX_LOGITS * (1 if backbone.engine.on_cpu else 32)

    def __call__(self, read: Sentences, written: Sentences) -> list[Array]:
        return [self._explain(list(a), list(b)) for a, b in zip(read, written, strict=True)]

    def _explain(self, read: list[int], written: list[int]) -> Array:
        places = range(len(read))[self._translator.text_of(read, written)[1]]
        masked = np.array([-1, *places])  # The first copy is the sentence as it is.
        size = max(1, min(self._budget // self._n_pieces, 1024) // max(len(read), len(written)))
        parts = np.split(masked, range(size, len(masked), size))
        whole, *without = np.concatenate([self._probabilities(read, written, k) for k in parts])
        found = np.zeros((len(written), len(read)))
        found[:-1, places] = (whole - np.array(without)).T
        return found

    def _probabilities(self, read: list[int], written: list[int], masked: Array) -> Array:
        """[copy, step]"""
        backbone, n_copies = self._translator.backbone, len(masked)
        inputs = self._translator.inputs([read] * n_copies, [written[:-1]] * n_copies)
        vectors = backbone.word_vectors(backbone.spec.encoder, np.array(read))
        (copies,) = np.nonzero(masked >= 0)
        inputs["encoder.embedded"][copies * len(read) + masked[copies]] -= vectors[masked[copies]]
        following = np.tile(written[1:], n_copies)
        inputs["following"] = np.arange(len(following)) * self._n_pieces + following
        return np.exp(self._run(inputs)["likelihood"].astype(np.float64)).reshape(n_copies, -1)
