"""Decode with a link head."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shiftalign.decoding.decoder import LinkProbabilities, above
from shiftalign.decoding.head_inputs import Features, features
from shiftalign.decoding.head_network import symmetric
from shiftalign.decoding.scores import Scores
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Array, Weights


class LinkHeadNetwork:
    """A head's weights, ready to run."""

    def __init__(self, weights: Weights, engine: Engine) -> None:
        self._run, self._engine = engine.compile(symmetric, weights), engine

    def __call__(self, batch: Sequence[Scores]) -> list[Array]:
        with self._engine.guarded():
            return self.probabilities(features(batch), [scores.words.shape for scores in batch])

    def probabilities(self, inputs: Features, shapes: Sequence[tuple[int, ...]]) -> list[Array]:
        """[source words, target words] for each pair of a padded batch."""
        logits = self._run(inputs)["logits"][..., 0]
        padded = (1 + np.tanh(logits / 2)) / 2  # The sigmoid, in a form that cannot overflow.
        return [cells[:n, :m] for cells, (n, m) in zip(padded, shapes, strict=True)]


@dataclass
class LinkHeadDecoder:
    """Links the cells whose probability, by the head, is above the threshold."""

    network: LinkHeadNetwork
    threshold: float = 0.5

    def __call__(self, batch: Sequence[Scores]) -> list[LinkProbabilities]:
        return [above(cells, self.threshold) for cells in self.network(batch)]
