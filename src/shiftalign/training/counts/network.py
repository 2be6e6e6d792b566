"""The head of the counts method in torch, for training. methods/counts/head.py runs it."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shiftalign.methods.counts.candidates import N_CELL_FEATURES, N_NEIGHBOURS, N_WORD_FEATURES
from shiftalign.methods.counts.head import EPSILON, WIDTH
from shiftalign.runtime.ops import Weights

SIDES = ("source", "target")


def initial_weights(n_blocks: int, seed: int) -> Weights:
    shapes: dict[str, tuple[int, ...]] = {"cells.in": (N_CELL_FEATURES, WIDTH)}
    for side in SIDES:
        shapes[f"{side}.in"] = (N_WORD_FEATURES, WIDTH)
        shapes[f"{side}.match"] = (WIDTH, WIDTH)
    for block in (f"block{k + 1}" for k in range(n_blocks)):
        shapes |= {f"{block}.{side}": (3 * WIDTH, WIDTH) for side in SIDES}
        shapes[f"{block}.cells"] = ((N_NEIGHBOURS + 1) * WIDTH, WIDTH)
        shapes[f"{block}.bias"] = (WIDTH,)
        shapes[f"{block}.out"] = (WIDTH, WIDTH)
    shapes["logit"] = (WIDTH + 1,)
    rng = np.random.default_rng(seed)
    return {
        name: (rng.uniform(-1, 1, shape) * shape[0] ** -0.5).astype(np.float32)
        for name, shape in shapes.items()
    }


def logits(weights: Mapping[str, Tensor], inputs: Mapping[str, Tensor]) -> Tensor:
    """[candidates]. The inputs are those of `examples.batch_inputs`."""
    rows, columns = inputs["cells"].unbind(1)  # [candidates] each: places in the list of words.
    is_target = inputs["is_target"][:, None]

    def by_side(x: Tensor, name: str) -> Tensor:
        source, target = (x @ weights[name.format(side)] for side in SIDES)
        return torch.where(is_target, target, source)

    words = by_side(inputs["word_features"], "{}.in")
    if "vectors" in weights:
        vectors = functional.pad(weights["vectors"], (0, 0, 1, 0))
        words = words + vectors.index_select(0, inputs["vector_rows"])
    words = words.relu()
    matches = by_side(words, "{}.match")
    state = inputs["cell_features"] @ weights["cells.in"]
    state = state + matches.index_select(0, rows) * matches.index_select(0, columns)

    for block in sorted(name.removesuffix(".out") for name in weights if name.endswith(".out")):
        x = functional.rms_norm(state, [WIDTH], eps=EPSILON)
        best = words + _best_of_each_word(x, rows, columns, len(words))
        messages = by_side(torch.cat([best.roll(1, 0), best, best.roll(-1, 0)], 1), block + ".{}")
        # Row 0 stands for a neighbour that is no candidate.
        around = functional.pad(x, (0, 0, 1, 0)).index_select(0, inputs["around"].flatten())
        change = (
            around.view(len(x), -1) @ weights[f"{block}.cells"]
            + messages.index_select(0, rows)
            + messages.index_select(0, columns)
            + weights[f"{block}.bias"]
        )
        state = state + change.relu() @ weights[f"{block}.out"]
    final = functional.rms_norm(state, [WIDTH], eps=EPSILON)
    return final @ weights["logit"][:-1] + weights["logit"][-1]


def _best_of_each_word(x: Tensor, rows: Tensor, columns: Tensor, n_words: int) -> Tensor:
    """[words, width]: in each channel, the most that any of the word's cells has, or 0."""
    places = torch.cat([rows, columns])[:, None].expand(-1, WIDTH)
    return x.new_zeros(n_words, WIDTH).scatter_reduce(0, places, torch.cat([x, x]), "amax")
