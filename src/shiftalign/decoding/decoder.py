"""What every decoder gives."""

from collections.abc import Callable, Sequence

import numpy as np

from shiftalign.engines.ops import Array
from shiftalign.links.alignment import Cell
from shiftalign.methods.scores import Scores

Found = dict[Cell, float]
"""A pair's links, each with its probability."""

Decoder = Callable[[Sequence[Scores]], list[Found]]


def above(probabilities: Array, threshold: float) -> Found:
    rows, columns = np.nonzero(probabilities > threshold)
    cells = zip(rows.tolist(), columns.tolist(), strict=True)
    return dict(zip(cells, probabilities[rows, columns].tolist(), strict=True))
