"""Decode with a link head."""

from collections.abc import Sequence

import numpy as np

from shiftalign.decoding.decoder import Found, above
from shiftalign.decoding.head_inputs import Features, batch_inputs, features
from shiftalign.decoding.head_network import symmetric
from shiftalign.engines.engine import Engine
from shiftalign.engines.ops import Array, Weights
from shiftalign.methods.scores import Scores


class Learned:
    def __init__(self, weights: Weights, engine: Engine, threshold: float = 0.5) -> None:
        self._run = engine.compile(symmetric, weights)
        self.threshold = threshold

    def __call__(self, batch: Sequence[Scores]) -> list[Found]:
        return [above(cells, self.threshold) for cells in self.probabilities(features(batch))]

    def probabilities(self, batch: Sequence[Features]) -> list[Array]:
        logits = self._run(batch_inputs(batch))["logits"][..., 0]
        padded = (1 + np.tanh(logits / 2)) / 2
        shapes = (pair["cells.shared"].shape for pair in batch)
        return [cells[:n, :m] for cells, (n, m, _) in zip(padded, shapes, strict=True)]
