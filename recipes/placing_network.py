"""Fit the network that chooses among the candidate places of one kind."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from recipes.placing_examples import PlaceChoice
from shiftalign.errors import ShiftalignError
from shiftalign.placing.scorer import PlaceKind, PlaceScorer
from shiftalign.runtime.ops import Array

# These numbers are a judgement.
_HIDDEN_UNITS: dict[PlaceKind, int] = {"run": 48, "gap": 48, "trial": 8}
_EPOCHS: dict[PlaceKind, int] = {"run": 10, "gap": 14, "trial": 40}
_DROPOUT: dict[PlaceKind, float] = {"run": 0.1, "gap": 0.1, "trial": 0.0}
_BATCH_SIZE, _LEARNING_RATE, _WEIGHT_DECAY = 64, 4e-3, 0.1
_N_MEMBERS = 3  # The mean of several small networks is steadier on text that is new to them.
_N_SCALING_CHOICES = 2000


class _Batch(NamedTuple):
    """A batch of choices is ready for the network."""

    features: torch.Tensor
    """The scaled features of all the candidates, with shape [candidates, features]."""
    is_candidate: torch.Tensor
    """A mask with shape [choices, most candidates of one choice]."""
    right: torch.Tensor
    """The number of each choice's right candidate, from 1, or 0 for "none of these"."""


def fit_network(
    scorer: PlaceScorer, kind: PlaceKind, choices: Sequence[PlaceChoice]
) -> PlaceScorer:
    """Fit the weights for one kind of place, and return the scorer with them added."""
    choices = [choice for choice in choices if choice.kind == kind]
    if not choices:
        raise ShiftalignError(f"the texts gave no example of a {kind} to learn from")
    sample = choices[:: 1 + len(choices) // _N_SCALING_CHOICES]
    rows = np.concatenate([choice.candidates for choice in sample], dtype=np.float32)
    # The margin keeps a rare feature from being blown up. A trial's cosines all vary little.
    mean, scale = rows.mean(0), rows.std(0) + (1e-3 if kind == "trial" else 0.2)
    generator = torch.Generator().manual_seed(0)
    batches = [
        _stack([choices[index] for index in indices], mean, scale)
        for indices in torch.randperm(len(choices), generator=generator).split(_BATCH_SIZE)
    ]
    members = [_train(kind, batches, generator) for _ in range(_N_MEMBERS)]
    hidden, bias, output = (np.concatenate(layer, -1) for layer in zip(*members, strict=True))
    hidden /= scale[:, None]
    layers = {
        f"{kind}.hidden": hidden,
        f"{kind}.bias": bias - mean @ hidden,
        f"{kind}.output": output / _N_MEMBERS,
    }
    return replace(
        scorer,
        weights={**scorer.weights, **layers},
        feature_names={**scorer.feature_names, kind: choices[0].feature_names},
    )


def _train(kind: PlaceKind, batches: Sequence[_Batch], generator: torch.Generator) -> list[Array]:
    """Train one network from random weights, and return its hidden layer, bias and output layer."""
    n_features, n_units, dropout = batches[0].features.shape[1], _HIDDEN_UNITS[kind], _DROPOUT[kind]
    hidden = torch.randn(n_features, n_units, generator=generator) * 0.5 / n_features**0.5
    bias, output = torch.zeros(n_units), torch.randn(n_units, generator=generator) / n_units**0.5
    parameters = [weights.requires_grad_() for weights in (hidden, bias, output)]
    optimizer = torch.optim.AdamW(parameters, weight_decay=_WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer,
        _LEARNING_RATE * (5 if kind == "trial" else 1),
        total_steps=_EPOCHS[kind] * len(batches) + 1,
        pct_start=0.15,
    )
    for _ in range(_EPOCHS[kind]):
        for index in torch.randperm(len(batches), generator=generator).tolist():
            features, is_candidate, right = batches[index]
            # One batch drops the same features for all its candidates, which is quick.
            kept = (torch.rand(n_features, 1, generator=generator) >= dropout) / (1 - dropout)
            scores = torch.relu(features @ (hidden * kept) + bias) @ output
            logits = torch.full(is_candidate.shape, -torch.inf).masked_scatter(is_candidate, scores)
            loss = torch.nn.functional.cross_entropy(torch.nn.functional.pad(logits, (1, 0)), right)
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
            schedule.step()
    return [weights.detach().numpy() for weights in parameters]


def _stack(choices: Sequence[PlaceChoice], mean: Array, scale: Array) -> _Batch:
    """Put choices into one batch, with their features scaled."""
    features = (np.concatenate([choice.candidates for choice in choices]) - mean) / scale
    sizes = torch.tensor([len(choice.candidates) for choice in choices])
    right = [0 if choice.right is None else choice.right + 1 for choice in choices]
    is_candidate = torch.arange(int(sizes.max())) < sizes[:, None]
    return _Batch(torch.from_numpy(features), is_candidate, torch.tensor(right))
