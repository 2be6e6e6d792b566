"""Decode with a link head, the small network that reads an encoder's scores and states."""

from collections.abc import Sequence
from dataclasses import dataclass

from shiftalign.decoding.head_inputs import HeadInputs, features
from shiftalign.decoding.head_network import symmetric_logits
from shiftalign.decoding.scores import LinkProbabilities, Scores, links_above, sigmoid
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Array, Weights


class LinkHeadNetwork:
    """A link head that is compiled for an engine, and gives each cell of a pair a probability."""

    def __init__(self, weights: Weights, engine: Engine) -> None:
        self._run, self._engine = engine.compile(symmetric_logits, weights), engine

    def __call__(self, batch: Sequence[Scores]) -> list[Array]:
        """Return each pair's link probabilities, as [source words, target words]."""
        with self._engine.guarded():
            return self.probabilities(features(batch), [scores.words.shape for scores in batch])

    def probabilities(self, inputs: HeadInputs, shapes: Sequence[tuple[int, ...]]) -> list[Array]:
        """Run the head on a padded batch, and return each pair's probabilities in its own shape."""
        padded = sigmoid(self._run(inputs)["logits"][..., 0])
        return [cells[:n, :m] for cells, (n, m) in zip(padded, shapes, strict=True)]


@dataclass
class LinkHeadDecoder:
    """Links the cells to which a link head gives a probability above the threshold."""

    network: LinkHeadNetwork
    threshold: float = 0.5

    def __call__(self, batch: Sequence[Scores]) -> list[LinkProbabilities]:
        """Return the links of each pair in a batch."""
        return [links_above(cells, self.threshold) for cells in self.network(batch)]
