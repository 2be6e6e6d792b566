"""What every decoder gives."""

from collections.abc import Callable, Sequence

import numpy as np

from shiftalign.decoding.scores import Scores
from shiftalign.links.alignment import Cell
from shiftalign.runtime.ops import Array

LinkProbabilities = dict[Cell, float]
"""A pair's links, each with its probability."""

Decoder = Callable[[Sequence[Scores]], list[LinkProbabilities]]


def above(probabilities: Array, threshold: float) -> LinkProbabilities:
    rows, columns = np.nonzero(probabilities > threshold)
    cells = zip(rows.tolist(), columns.tolist(), strict=True)
    return dict(zip(cells, probabilities[rows, columns].tolist(), strict=True))
