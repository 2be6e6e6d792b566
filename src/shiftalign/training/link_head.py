"""Fit a link head to examples. The encoder is frozen, and has already been run."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from shiftalign.decoding.decoder import above
from shiftalign.decoding.head_inputs import Features, batch_inputs, pad
from shiftalign.decoding.head_network import N_RELATIONS, one_way
from shiftalign.decoding.learned import Learned
from shiftalign.engines.engine import Engine
from shiftalign.engines.ops import Array, Weights
from shiftalign.engines.torch_engine import TorchOps
from shiftalign.links import aer
from shiftalign.training.examples import Example
from shiftalign.training.muon import Muon

_BATCH_CELLS = 8000
_BATCH_PAIRS = 24
_N_RIVALRIES = 4
_WARM_UP_STEPS = 20
_WEIGHT_DECAY = 0.1
# Half of each word vector is hidden at each step. Otherwise the head learns the training
# languages' words by heart, and does worse on other languages.
_VECTOR_DROPOUT = 0.5


@dataclass(frozen=True)
class Design:
    width: int = 32
    n_blocks: int = 3
    vectors: bool = True
    relations: bool = True


def initial_weights(example: Features, design: Design, seed: int = 0) -> Weights:
    width, sizes = design.width, {name: array.shape[-1] for name, array in example.items()}
    shapes: dict[str, tuple[int, ...]] = {
        "cells.shared": (width, sizes["cells.shared"]),
        "cells.row": (width, sizes["cells.source"]),
        "cells.column": (width, sizes["cells.source"]),
        "words.facts": (width, sizes["source.facts"]),
        **{f"words.{k}": (width, width) for k in ("row", "column", "row_match", "column_match")},
        "final_norm": (width,),
        "logit": (1, width),
    }
    if design.vectors:
        shapes["words.vectors"] = (width, sizes["source.vectors"])
    if design.relations:
        shapes["relations.to"] = shapes["relations.from"] = (N_RELATIONS, sizes["source.attention"])
        shapes["relations.word"] = (N_RELATIONS, width)
    for block in (f"block{k + 1}" for k in range(design.n_blocks)):
        shapes[f"{block}.norm"] = (width,)
        shapes[f"{block}.rivalry"] = (_N_RIVALRIES, width)
        shapes[f"{block}.neighbours"] = (width, width, 3, 3)
        shapes[f"{block}.out"] = (width, width)
        for axis in ("row", "column"):
            shapes[f"{block}.{axis}_best"] = (width, width)
            shapes[f"{block}.{axis}_share"] = (width, _N_RIVALRIES)
            if design.relations:
                shapes[f"{block}.{axis}_related"] = (width, width)

    rng, weights = np.random.default_rng(seed), {}
    for name, shape in shapes.items():
        bound = np.prod(shape[1:]) ** -0.5 * (0.6 if name.startswith("cells") else 1)
        weights[f"{name}.weight"] = (
            rng.uniform(-bound, bound, shape) if shape[1:] else np.ones(shape)
        )
        # Terms that are only ever summed with one of these need no bias of their own.
        if name.endswith(("norm", "facts", "shared", "match", "neighbours", "out", "logit")):
            weights[f"{name}.bias"] = np.zeros(shape[0])
    weights["logit.bias"] -= 3  # Few cells are links.
    return {name: array.astype(np.float32) for name, array in weights.items()}


def fit(
    weights: Weights,
    epochs: Sequence[Sequence[Example]],
    *,
    learning_rate: float,
    device: str = "cpu",
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Weights:
    """Binary cross-entropy over cells. `epochs` lists the examples of each pass."""
    rng, noise = random.Random(seed), np.random.default_rng(seed)
    steps = [batch for examples in epochs for batch in _shuffled_batches(examples, rng)]
    parameters = {
        name: torch.tensor(array, device=device, requires_grad=True)
        for name, array in weights.items()
    }
    ops = TorchOps(parameters)
    hidden = {name: x for name, x in parameters.items() if _is_hidden_matrix(name, x)}
    others = [x for name, x in parameters.items() if name not in hidden]
    optimizers = [
        Muon(hidden.values(), _WEIGHT_DECAY),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=_WEIGHT_DECAY, fused=True),
    ]
    for step, batch in enumerate(steps):
        inputs = batch_inputs([example.features for example in batch])
        for name in ("source.vectors", "target.vectors"):
            kept = noise.random(inputs[name].shape, np.float32) >= _VECTOR_DROPOUT
            inputs[name] *= kept / np.float32(1 - _VECTOR_DROPOUT)
        sure, counted = (
            torch.as_tensor(pad(arrays), device=device)
            for arrays in zip(*(example.targets() for example in batch), strict=True)
        )
        tensors = {name: torch.as_tensor(x, device=device) for name, x in inputs.items()}
        logits = one_way(ops, tensors, flipped=rng.random() < 0.5)[..., 0]
        loss = functional.binary_cross_entropy_with_logits(logits, sure, counted, reduction="sum")
        (loss / 200).backward()  # About the links in a batch.
        torch.nn.utils.clip_grad_norm_(parameters.values(), 1.0)
        share = min((step + 1) / _WARM_UP_STEPS, 1, (1 - step / len(steps)) / 0.7)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = learning_rate * share
            optimizer.step()
            optimizer.zero_grad()
        if progress:
            progress(step + 1, len(steps))
    return {name: tensor.detach().cpu().numpy() for name, tensor in parameters.items()}


def _is_hidden_matrix(name: str, weight: torch.Tensor) -> bool:
    wide = weight.ndim > 1 and min(weight.shape[:2]) > _N_RIVALRIES
    return wide and name.startswith(("block", "cells"))


def _shuffled_batches(examples: Sequence[Example], rng: random.Random) -> list[list[Example]]:
    batches: list[list[Example]] = []
    for example in sorted(examples, key=lambda e: max(e.shape) * rng.uniform(0.9, 1.1)):
        room = min(_BATCH_PAIRS, _BATCH_CELLS // max(example.shape) ** 2)
        if not batches or len(batches[-1]) >= room:
            batches.append([])
        batches[-1].append(example)
    return rng.sample(batches, len(batches))


def predict(weights: Weights, examples: Sequence[Example], engine: Engine) -> list[Array]:
    """Each example's probabilities, from the same code that aligns."""
    head = Learned(weights, engine)
    found = engine.in_batches(
        lambda numbers: head.probabilities([examples[k].features for k in numbers]),
        {k: 2 * max(example.shape) for k, example in enumerate(examples)},
    )
    return [found[k] for k in range(len(examples))]


def error_rate(probabilities: Sequence[Array], examples: Sequence[Example]) -> float:
    pairs = zip(probabilities, examples, strict=True)
    return aer.quality(aer.count(above(p, 0.5).keys(), e.gold) for p, e in pairs).aer
