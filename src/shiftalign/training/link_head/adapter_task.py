"""Train low-rank adapters of the encoder together with its link head."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from shiftalign.backbones.adapters import float_matrix
from shiftalign.backbones.backbone import Backbone
from shiftalign.backbones.config import ANY_LANGUAGE
from shiftalign.backbones.transformer import encode
from shiftalign.decoding.head_inputs import presence
from shiftalign.decoding.head_network import one_way
from shiftalign.folders.head_folder import LinkHead
from shiftalign.runtime.ops import Weights
from shiftalign.runtime.torch_engine import TorchOps
from shiftalign.training.link_head.examples import Example
from shiftalign.training.link_head.task import cross_entropy, is_hidden_matrix
from shiftalign.training.link_head.torch_features import Sentence, padded, pair_features
from shiftalign.training.loop.task import Task, Validation

_RANK = 32
_BATCH_PAIRS = 8
_DROPOUT, _VECTOR_DROPOUT = 0.1, 0.3


def first_adapters(encoder: Backbone, n_layers: int, seed: int) -> Weights:
    """They change nothing yet."""
    rng, adapters = np.random.default_rng(seed), {}
    for name in _matrices(encoder.weights, n_layers):
        n_outputs, n_inputs = encoder.weights[f"{name}.weight"].shape
        adapters[f"{name}.in"] = rng.uniform(-1, 1, (_RANK, n_inputs)) / np.sqrt(n_inputs)
        adapters[f"{name}.out"] = np.zeros((n_outputs, _RANK))
    return {name: array.astype(np.float32) for name, array in adapters.items()}


def _matrices(weights: Weights, n_layers: int) -> list[str]:
    layers = tuple(f"encoder.{layer}." for layer in range(1, n_layers + 1))
    names = (name.removesuffix(".weight") for name in weights if name.endswith(".weight"))
    return [name for name in names if name.startswith(layers) and not name.endswith("norm")]


class _AdaptedOps(TorchOps):
    """Its dropout has its own generator, so threads can share a batch and a seed repeats."""

    def __init__(self, weights: Mapping[str, Tensor], rng: np.random.Generator | None) -> None:
        super().__init__(weights)
        self._rng = rng

    def linear(self, x: Tensor, name: str) -> Tensor:
        y = super().linear(x, name)
        if f"{name}.in" not in self._weights:
            return y
        return y + x @ self._weights[f"{name}.in"].T @ self._weights[f"{name}.out"].T

    def dropout(self, x: Tensor, share: float = _DROPOUT) -> Tensor:
        if self._rng is None or not share:
            return x
        kept = torch.as_tensor(self._rng.random(x.shape, np.float32) >= share, device=x.device)
        return x * kept / (1 - share)


class AdapterTask(Task[Sequence[Example]]):
    """The head's own loss. The encoder's weights stay as they are."""

    loss_divisor = 200  # As for the head alone.
    settings_table = None

    def __init__(self, name: str, title: str, encoder: Backbone, head: LinkHead) -> None:
        """`encoder` has no adapters. `head` has those to start from."""
        self.name, self.title = name, title
        self._encoder, self._head, self._n_layers = encoder, head, max(head.config.layers)
        self._tensor = partial(torch.as_tensor, device=encoder.engine.device)
        trained = {"head": head.weights, "adapters": head.adapters}
        self._trained = {
            network: {
                k: self._tensor(x.astype(np.float32)).requires_grad_() for k, x in own.items()
            }
            for network, own in trained.items()
        }
        self.parameters = {
            f"{network}.{k}": x for network, own in self._trained.items() for k, x in own.items()
        }
        self.hidden = [
            f"head.{k}" for k, x in self._trained["head"].items() if is_hidden_matrix(k, x)
        ]
        self.hidden += [f"adapters.{k}" for k in head.adapters]
        weights, matrices = encoder.weights, _matrices(encoder.weights, self._n_layers)
        self._frozen = {f"{k}.weight": self._tensor(float_matrix(weights, k)) for k in matrices}
        self._frozen |= {
            k: self._tensor(weights[k]) for k in weights if k.endswith((".bias", "norm.weight"))
        }

    def loss(self, part: Sequence[Example], rng: np.random.Generator) -> tuple[Tensor, int]:
        inputs, ops = self.features(part, rng), TorchOps(self._trained["head"])
        return cross_entropy(one_way(ops, inputs, flipped=rng.random() < 0.5), part)

    def validate(self) -> Validation:
        """The caller does, with the adapters merged."""
        return Validation({})

    def result(self) -> LinkHead:
        head, adapters = (
            {k: x.detach().cpu().numpy() for k, x in own.items()} for own in self._trained.values()
        )
        small = {k: x.astype(np.float16) for k, x in adapters.items()}
        return replace(self._head, weights=head, adapters=small)

    def features(
        self, examples: Sequence[Example], rng: np.random.Generator | None
    ) -> dict[str, Tensor]:
        """A batch of the head's inputs. With no `rng` there is no dropout."""
        ops = _AdaptedOps(self._frozen | self._trained["adapters"], rng)
        sentences = self._sentences(ops, [words for own in examples for words in own.pair])
        batch = zip(sentences[::2], sentences[1::2], examples, strict=True)
        inputs = padded([pair_features(a, b, self._head, own.features) for a, b, own in batch])
        for name in "source.vectors", "target.vectors":
            inputs[name] = ops.dropout(inputs[name], _VECTOR_DROPOUT)
        present = presence([own.features for own in examples])
        return inputs | {name: self._tensor(x) for name, x in present.items()}

    def _sentences(self, ops: _AdaptedOps, sentences: Sequence[Sequence[str]]) -> list[Sentence]:
        encoder, stack = self._encoder, self._encoder.config.encoder
        tokens = encoder.config.languages.sources[ANY_LANGUAGE]
        pieces = [list(map(encoder.source_vocabulary.ids, words)) for words in sentences]
        ids = [[*tokens.before, *chain(*words), *tokens.after] for words in pieces]
        inputs, _ = encoder.inputs("encoder", stack, ids)
        states, attention = encode(
            ops, {k: self._tensor(x) for k, x in inputs.items()}, stack, self._n_layers
        )
        lengths, found = [len(own) for own in ids], []
        for k, (words, own) in enumerate(
            zip(pieces, torch.stack(states).split(lengths, 1), strict=True)
        ):
            text = slice(len(tokens.before), lengths[k] - len(tokens.after))
            maps = [weights[k, :, text, text] for weights in attention]
            found.append(
                Sentence(self._tensor([len(word) for word in words]), own[:, text], torch.cat(maps))
            )
        return found


def small_batches(examples: Sequence[Example], rng: random.Random) -> list[list[Example]]:
    """One pass, in batches of pairs of about one length."""
    ordered = sorted(examples, key=lambda own: max(own.shape) * rng.uniform(0.8, 1.2))
    batches = [ordered[k : k + _BATCH_PAIRS] for k in range(0, len(ordered), _BATCH_PAIRS)]
    return rng.sample(batches, len(batches))
