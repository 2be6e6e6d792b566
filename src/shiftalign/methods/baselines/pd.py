"""PD, prediction difference (Li et al. 2019).

    S[i, j] = p(y[i] | y[:i], x) − p(y[i] | y[:i], x with the embedding of x[j] set to zero)

The masked piece's position stays, and it is not taken for padding.
"""

from functools import partial

import numpy as np

from shiftalign.backbones.directed import DirectedModel, IdBatch
from shiftalign.backbones.transformer import likelihood
from shiftalign.methods.baselines.importance import Explainer, ImportanceMethod
from shiftalign.runtime.ops import Array

_MAX_LOGITS = 8_000_000  # In one batch on a CPU.


class PredictionDifference(ImportanceMethod):
    """Needs no gradients, and so no torch."""

    def explainer(self, model: DirectedModel) -> Explainer:
        return MaskingExplainer(model)


class MaskingExplainer:
    """Runs a copy of the pair for each source piece, with that piece masked."""

    def __init__(self, directed: DirectedModel) -> None:
        self._directed, backbone = directed, directed.backbone
        network = partial(likelihood, encoder=backbone.config.encoder, decoder=directed.decoder)
        self._run = backbone.compile(network, directed.output_weights())
        self._n_pieces = backbone.tables[directed.generation.table].n_rows
        self._budget = _MAX_LOGITS * (1 if backbone.engine.on_cpu else 32)

    def __call__(self, read: IdBatch, written: IdBatch) -> list[Array]:
        return [self._explain(list(a), list(b)) for a, b in zip(read, written, strict=True)]

    def _explain(self, read: list[int], written: list[int]) -> Array:
        places = range(len(read))[self._directed.text_of(read, written)[1]]
        masked = np.array([-1, *places])  # The first copy is the sentence as it is.
        size = max(1, min(self._budget // self._n_pieces, 1024) // max(len(read), len(written)))
        parts = np.split(masked, range(size, len(masked), size))
        whole, *without = np.concatenate([self._probabilities(read, written, k) for k in parts])
        found = np.zeros((len(written), len(read)))
        found[:-1, places] = (whole - np.array(without)).T
        return found

    def _probabilities(self, read: list[int], written: list[int], masked: Array) -> Array:
        """[copy, step]: each written piece's probability, with one `masked` place in each copy."""
        backbone, n_copies = self._directed.backbone, len(masked)
        inputs = self._directed.inputs([read] * n_copies, [written[:-1]] * n_copies)
        vectors = backbone.word_vectors(backbone.config.encoder, np.array(read))
        (copies,) = np.nonzero(masked >= 0)
        inputs["encoder.embedded"][copies * len(read) + masked[copies]] -= vectors[masked[copies]]
        following = np.tile(written[1:], n_copies)
        inputs["following"] = np.arange(len(following)) * self._n_pieces + following
        return np.exp(self._run(inputs)["likelihood"].astype(np.float64)).reshape(n_copies, -1)
