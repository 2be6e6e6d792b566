"""The sizes of a new link head, its first weights, and its temperature."""

from dataclasses import dataclass, replace

import numpy as np

from shiftalign.decoding.head_inputs import Features
from shiftalign.decoding.head_network import N_RELATIONS
from shiftalign.folders.head_folder import LinkHead, SimilarityConfig
from shiftalign.runtime.ops import Weights

N_RIVALRIES = 4
UNSEEN_TEMPERATURE = 1.25
"""Gold that a model has not seen follows its conventions less surely than the gold that it has."""


@dataclass(frozen=True)
class HeadConfig:
    """`vectors` and `relations` say whether it reads the encoder's states and its attention."""

    width: int = 32
    n_blocks: int = 3
    vectors: bool = True
    relations: bool = True
    mirrored: bool = False


def initial_weights(example: Features, config: HeadConfig, seed: int = 0) -> Weights:
    """For the network of decoding/head_network.py, with inputs of the sizes of `example`."""
    width, sizes = config.width, {name: array.shape[-1] for name, array in example.items()}
    shapes: dict[str, tuple[int, ...]] = {
        "cells.shared": (width, sizes["cells.shared"]),
        "cells.row": (width, sizes["cells.source"]),
        "cells.column": (width, sizes["cells.source"]),
        "words.facts": (width, sizes["source.facts"]),
        **{f"words.{k}": (width, width) for k in ("row", "column", "row_match", "column_match")},
        "final_norm": (width,),
        "logit": (1, width),
    }
    if config.vectors:
        shapes["words.vectors"] = (width, sizes["source.vectors"])
    if config.relations:
        shapes["relations.to"] = shapes["relations.from"] = (N_RELATIONS, sizes["source.attention"])
        shapes["relations.word"] = (N_RELATIONS, width)
    for block in (f"block{k + 1}" for k in range(config.n_blocks)):
        shapes[f"{block}.norm"] = (width,)
        shapes[f"{block}.rivalry"] = (N_RIVALRIES, width)
        shapes[f"{block}.neighbours"] = (width, width, 3, 3)
        shapes[f"{block}.out"] = (width, width)
        for axis in ("row", "column"):
            shapes[f"{block}.{axis}_best"] = (width, width)
            shapes[f"{block}.{axis}_share"] = (width, N_RIVALRIES)
            if config.relations:
                shapes[f"{block}.{axis}_related"] = (width, width)

    if config.mirrored:
        shapes = {name: shape for name, shape in shapes.items() if "column" not in name}

    rng, weights = np.random.default_rng(seed), {}
    for name, shape in shapes.items():
        bound = np.prod(shape[1:]) ** -0.5 * (0.6 if name.startswith("cells") else 1)
        weights[f"{name}.weight"] = (
            rng.uniform(-bound, bound, shape) if shape[1:] else np.ones(shape)
        )
        # Terms that are only ever summed with one of these need no bias of their own.
        if name.endswith(("norm", "facts", "shared", "match", "neighbours", "out", "logit")):
            weights[f"{name}.bias"] = np.zeros(shape[0])
    if config.mirrored:
        weights |= {name: (x + x.mT) / 2 for name, x in weights.items() if x.ndim == 4}
    weights["logit.bias"] -= 3  # Few cells are links.
    return {name: array.astype(np.float32) for name, array in weights.items()}


def vector_layer(config: SimilarityConfig) -> int:
    """Where a new head takes word vectors from. Low layers carry over best to other languages."""
    return max(config.layers) // 2


def tempered(head: LinkHead, temperature: float) -> LinkHead:
    """With its logits divided by this. The links over a half stay the same."""
    last = {name: x / temperature for name, x in head.weights.items() if name.startswith("logit.")}
    return replace(head, weights={**head.weights, **last})
