"""Fit the head of the counts method to examples."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shiftalign.methods.counts.head import WIDTH, Head
from shiftalign.methods.counts.model import CountsModel
from shiftalign.runtime.ops import Weights
from shiftalign.training.config import RunConfig
from shiftalign.training.counts.examples import Example, batch_inputs
from shiftalign.training.counts.network import logits
from shiftalign.training.loop.listed import fit_on_batches
from shiftalign.training.loop.run import Run
from shiftalign.training.loop.task import Task, Validation

_BATCH_PAIRS, _FEWEST_BATCHES = 32, 10
_N_VECTORS = 500  # For each side.
_VECTOR_DROPOUT = 0.1


class CountsHeadTask(Task[Sequence[Example]]):
    """Binary cross-entropy over the candidates. So small a network gains nothing on a GPU."""

    loss_divisor = 600  # About the links in a full batch.

    def __init__(self, name: str, title: str, weights: Weights, n_keys: int = 1) -> None:
        self.name, self.title = name, title
        self._fixed = {key: x for key, x in weights.items() if key in ("vector_keys", "wide")}
        self._vector_rows = Head.of(weights, n_keys).vector_rows if self._fixed else None
        self._weights = {
            key: torch.tensor(x, requires_grad=True)
            for key, x in weights.items()
            if key not in self._fixed
        }
        self.parameters = {f"head.{key}": x for key, x in self._weights.items()}
        self.hidden = [
            name for name, x in self.parameters.items() if x.ndim == 2 and name != "head.vectors"
        ]

    def loss(self, part: Sequence[Example], rng: np.random.Generator) -> tuple[Tensor, int]:
        inputs = batch_inputs(part, self._vector_rows)
        if "vector_rows" in inputs:
            inputs["vector_rows"] *= rng.random(len(inputs["vector_rows"])) >= _VECTOR_DROPOUT
        tensors = {name: torch.as_tensor(x) for name, x in inputs.items()}
        targets, is_scored = tensors["targets"].nan_to_num(), ~tensors["targets"].isnan()
        loss = functional.binary_cross_entropy_with_logits(
            logits(self._weights, tensors), targets, is_scored.float(), reduction="sum"
        )
        return loss, int(inputs["is_target"].sum())

    def validate(self) -> Validation:
        return Validation({})

    def weights(self) -> Weights:
        return {name: x.detach().numpy() for name, x in self._weights.items()} | self._fixed


def fit_counts_head(
    run: Run[RunConfig],
    task: CountsHeadTask,
    passes: Sequence[Sequence[Example]],
    learning_rate: float,
    time_share: float = 1,
) -> Weights:
    """`passes` lists the examples of each pass."""
    rng, batches = random.Random(run.config.seed), []
    for examples in passes:
        shuffled = rng.sample(examples, len(examples))
        size = max(1, min(_BATCH_PAIRS, len(examples) // _FEWEST_BATCHES))
        batches += [shuffled[k : k + size] for k in range(0, len(shuffled), size)]
    fit_on_batches(run, task, batches, learning_rate, time_share)
    return task.weights()


def with_word_vectors(weights: Weights, model: CountsModel) -> Weights:
    """Gives the corpus's commonest words a vector each, of zeros, unless they have them."""
    if "vectors" in weights:
        return weights
    chosen = []
    for side, vocabulary in enumerate(model.vocabularies):
        keys = np.unique(vocabulary.records["keys"][1:, 0])
        commonest = np.argsort(-model.counts.frequencies[side, keys], kind="stable")[:_N_VECTORS]
        chosen += [(side, key) for key in keys[commonest]]
    vectors = np.zeros((len(chosen), WIDTH), np.float32)
    return {**weights, "vector_keys": np.array(chosen, np.int32), "vectors": vectors}
