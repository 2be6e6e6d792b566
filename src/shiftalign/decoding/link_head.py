"""Decode with a link head."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shiftalign.decoding.decoder import LinkProbabilities, above
from shiftalign.decoding.head_inputs import Features, batch_inputs, features
from shiftalign.decoding.head_network import symmetric
from shiftalign.decoding.scores import Scores
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Array, Weights


class LinkHeadNetwork:
    """A head's weights, ready to run."""

    def __init__(self, weights: Weights, engine: Engine) -> None:
        self._run = engine.compile(symmetric, weights)

    def probabilities(self, batch: Sequence[Features]) -> list[Array]:
        """[source words, target words] for each pair."""
        logits = self._run(batch_inputs(batch))["logits"][..., 0]
        padded = (1 + np.tanh(logits / 2)) / 2  # The sigmoid, in a form that cannot overflow.
        shapes = (pair["cells.shared"].shape for pair in batch)
        return [cells[:n, :m] for cells, (n, m, _) in zip(padded, shapes, strict=True)]


@dataclass
class LinkHeadDecoder:
    """Links the cells whose probability, by the head, is above the threshold."""

    network: LinkHeadNetwork
    threshold: float = 0.5

    def __call__(self, batch: Sequence[Scores]) -> list[LinkProbabilities]:
        probabilities = self.network.probabilities(features(batch))
        return [above(cells, self.threshold) for cells in probabilities]
