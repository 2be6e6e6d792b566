"""Train the tagger's network on examples that are held in memory."""

import logging
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from recipes.tagger.examples import UNKNOWN, Example
from recipes.tagger.real_errors import MLQE_PAIRS
from shiftalign.checks.tagger import network
from shiftalign.checks.tagger.inputs import ComparedPair
from shiftalign.runtime.arrays import pad
from shiftalign.runtime.ops import Array
from shiftalign.runtime.torch_engine import TorchOps
from shiftalign.training.loop.muon import Muon

log = logging.getLogger("shiftalign.recipes")

# These are judgements.
_WIDTH, _N_BLOCKS, _N_OWN, _N_COMPARED = 128, 3, 64, 96
_BATCH_WORDS = 2400
_LEARNING_RATE, _WEIGHT_DECAY, _DROPOUT, _WARMUP = 3e-3, 0.1, 0.1, 0.04
_WORD_WEIGHT, _POST_EDIT_WEIGHT, _QUALITY_WEIGHT = 0.25, 0.05, 2.0
_QUALITY_SETS = [f"mlqe/{pair}" for pair in MLQE_PAIRS]


def train(examples: Sequence[Example], n_epochs: int, seed: int) -> dict[str, Array]:
    """Train a new network, and return its weights."""
    torch.manual_seed(seed)
    rng = random.Random(seed)
    sample = np.concatenate([example.pair.features for example in examples[::10]], dtype=float)
    means, deviations = sample.mean(0), sample.std(0) + 1e-3
    weights = _new_weights(len(means), examples[0].pair.vectors.shape[1])
    # People's scores were standardised for each language pair, so each has a scale and an offset.
    set_scales = torch.zeros(len(_QUALITY_SETS), 2, requires_grad=True)
    matrices = [
        weight for name, weight in weights.items() if weight.ndim == 2 and min(weight.shape) > 16
    ]
    others = [weight for weight in weights.values() if all(weight is not m for m in matrices)]
    optimizers = Muon(matrices, _WEIGHT_DECAY), torch.optim.Adam([*others, set_scales], fused=True)
    ops = TorchOps(weights, _DROPOUT)
    for epoch in range(n_epochs):
        batches, total_loss = list(_batches(examples, rng)), 0.0
        for number, batch in enumerate(batches):
            progress = (epoch + (number + 1) / len(batches)) / n_epochs
            inputs = network.batch_inputs([example.pair for example in batch])
            inputs["features"] = ((inputs["features"] - means) / deviations).astype(np.float32)
            outputs = network.tag_words(
                ops, {name: torch.from_numpy(array) for name, array in inputs.items()}
            )
            loss = _loss(batch, outputs, set_scales)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
            for optimizer in optimizers:
                rate = _LEARNING_RATE * min(progress / _WARMUP, 1.02 - progress)
                optimizer.param_groups[0]["lr"] = rate
                optimizer.step()
                optimizer.zero_grad()
            total_loss += loss.item()
        log.info("The tagger's loss in epoch %s was %.3f.", epoch + 1, total_loss / len(batches))
    return _exported(weights, means, deviations)


def _new_weights(n_features: int, n_components: int) -> dict[str, Tensor]:
    """Return the randomly initialised weights of every layer."""
    shapes = {
        "words.features": (n_features, _WIDTH),
        "words.own": (n_components, _N_OWN),
        "words.compared": (n_components, _N_COMPARED),
        "words.mix": (_WIDTH + _N_OWN + 2 * _N_COMPARED + 1, _WIDTH),
        "words.output": (_WIDTH, len(network.WORD_OUTPUTS)),
        "sides.hidden": (2 * _WIDTH, _WIDTH),
        "sides.output": (_WIDTH, len(network.SIDE_OUTPUTS)),
        "pair.output": (2 * _WIDTH, len(network.PAIR_OUTPUTS)),
    }
    blocks = [f"block{number + 1}" for number in range(_N_BLOCKS)]
    layers: dict[str, torch.nn.Module] = {"final_norm": torch.nn.LayerNorm(_WIDTH)}
    for block in blocks:
        shapes |= {f"{block}.{name}": (_WIDTH, _WIDTH) for name in ("query", "key", "value", "out")}
        shapes |= {f"{block}.up": (_WIDTH, 2 * _WIDTH), f"{block}.down": (2 * _WIDTH, _WIDTH)}
        shapes[f"{block}.relations"] = len(network.RELATION_NAMES), network.N_HEADS
        layers |= {
            f"{block}.{name}_norm": torch.nn.LayerNorm(_WIDTH) for name in ("first", "second")
        }
    layers |= {name: torch.nn.Linear(*shape) for name, shape in shapes.items()}
    weights: dict[str, Tensor] = {
        f"{name}.{kind}": parameter
        for name, layer in layers.items()
        for kind, parameter in layer.named_parameters()
    }
    with torch.no_grad():
        weights["words.output.bias"].fill_(-3)  # Few words have a fault.
        for block in blocks:
            # The heads start out reading the last word, the next, nearby words and partners.
            weights[f"{block}.relations.weight"].zero_()[range(4), [1, 2, 3, 4]] = 5
    return weights


def _batches(examples: Sequence[Example], rng: random.Random) -> Iterator[list[Example]]:
    """Yield one epoch's batches of similar length, with edited pairs turned round at random."""
    by_length = sorted(
        examples, key=lambda example: len(example.pair.features) * rng.uniform(1, 1.2)
    )
    batches: list[list[Example]] = [[]]
    for example in by_length:
        if len(batches[-1]) * len(example.pair.features) > _BATCH_WORDS:
            batches.append([])
        batches[-1].append(example)
    for batch in rng.sample(batches, len(batches)):
        yield [
            example if _is_real(example) or rng.random() < 0.5 else _reversed(example)
            for example in batch
        ]


def _is_real(example: Example) -> bool:
    """Return True for a machine translation that people judged, whose direction matters."""
    return example.kind.startswith(("mlqe/", "mqm/"))


def _reversed(example: Example) -> Example:
    """Return an example with its source and its target exchanged."""
    pair: ComparedPair = example.pair
    return replace(
        example,
        pair=pair.reversed(),
        word_faults=np.roll(example.word_faults, -len(pair.source_choices), axis=0),
        has_large_surplus=example.has_large_surplus[::-1],
    )


def _loss(batch: Sequence[Example], outputs: dict[str, Tensor], set_scales: Tensor) -> Tensor:
    """Return the summed loss of all outputs, scaled so that every example counts about the same."""
    # One is added while padding, so that padding, which is 0, comes out as a negative label.
    word_labels = pad([_word_labels(example) + 1 for example in batch], np.float32) - 1
    word_weights = torch.tensor([_WORD_WEIGHT] * 3 + [_POST_EDIT_WEIGHT])
    pair_labels = [(example.is_unrelated, example.has_error) for example in batch]
    side_labels = [example.has_large_surplus for example in batch]
    loss = (
        (_cross_entropy(outputs["words"], word_labels) * word_weights).sum()
        + _cross_entropy(outputs["pair"][:, :2], np.array(pair_labels)).sum()
        + _cross_entropy(outputs["sides"][..., 0], np.array(side_labels)).sum()
    )
    if scored := [index for index, example in enumerate(batch) if example.kind in _QUALITY_SETS]:
        set_numbers = [_QUALITY_SETS.index(batch[index].kind) for index in scored]
        log_scales, offsets = set_scales[set_numbers].T
        predicted = offsets * 3 - outputs["pair"][scored, 2] * log_scales.exp()
        qualities = torch.tensor([batch[index].quality for index in scored])
        loss = loss + _QUALITY_WEIGHT * functional.mse_loss(predicted, qualities, reduction="sum")
    return loss / 64


def _word_labels(example: Example) -> Array:
    """Return an example's labels in the order of the network's outputs, as [words, outputs]."""
    n_words = len(example.word_faults)
    post_edited = np.full(n_words, UNKNOWN) if example.post_edited is None else example.post_edited
    return np.column_stack([example.word_faults, post_edited])


def _cross_entropy(logits: Tensor, labels: Array) -> Tensor:
    """Return each logit's loss, which is 0 where the label is unknown or negative."""
    is_known = labels >= 0
    targets = torch.from_numpy(np.where(is_known, labels, 0)).float()
    losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    return losses * torch.from_numpy(is_known)


def _exported(weights: dict[str, Tensor], means: Array, deviations: Array) -> dict[str, Array]:
    """Return the weights as arrays, with the standardising of the features folded in."""
    arrays = {name: weight.detach().numpy().copy() for name, weight in weights.items()}
    arrays["words.features.weight"] /= deviations
    arrays["words.features.bias"] -= arrays["words.features.weight"] @ means
    return arrays
