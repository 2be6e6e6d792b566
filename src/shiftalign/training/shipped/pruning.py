"""Make a smaller model of a trained one: fewer layers and blocks, attention heads and neurons."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from shiftalign.backbones.adapters import LAST_LINEAR, PrunedWeights, adapted_stack, float_matrix
from shiftalign.backbones.backbone import Backbone
from shiftalign.folders.head_folder import LinkHead, SimilarityConfig
from shiftalign.runtime.arrays import on_host
from shiftalign.runtime.ops import Array, Weights
from shiftalign.runtime.torch_engine import one_thread
from shiftalign.training.link_head.adapter_task import AdapterTask
from shiftalign.training.link_head.examples import Labels
from shiftalign.training.link_head.weights import vector_layer

_NEURON_STEP = 16  # A layer keeps a multiple of this, which suits the kernels.
_RELATIONS = ("relations.to.weight", "relations.from.weight")  # [relations, heads of every layer]


def with_lower_layers(head: LinkHead, config: SimilarityConfig, n_blocks: int) -> LinkHead:
    """The head reads each new layer as it read an old one at the same share of the height."""
    old_top, top = max(head.config.layers), max(config.layers)
    adapters = {k: x for k, x in head.adapters.items() if int(k.split(".")[1]) <= top}
    weights = {
        name: x
        for name, x in head.weights.items()
        if not name.startswith("block") or int(name.split(".")[0].removeprefix("block")) <= n_blocks
    }
    # The channels of `decoding/head_inputs.py`: a cosine for each layer and a centred one.
    cosines = [*np.linspace(0, old_top, top + 1).round().astype(int), old_top + 1]
    ranked = [*cosines, *(old_top + 2 + k for k in cosines), -1]
    weights["cells.shared.weight"] = weights["cells.shared.weight"].take([*cosines, -2, -1], 1)
    weights["cells.row.weight"] = weights["cells.row.weight"].take(ranked, 1)
    for name in _RELATIONS:
        weights[name] = weights[name][:, : weights[name].shape[1] // old_top * top].copy()
    return replace(
        head, config=config, vector_layer=vector_layer(config), weights=weights, adapters=adapters
    )


class _Channels(NamedTuple):
    """A block's inner channels."""

    usual: Array
    """The constant that would best stand in for each."""
    worth: Array
    """By how much the loss would grow if it did."""


def pruned(
    encoder: Backbone,
    head: LinkHead,
    batches: Sequence[Sequence[Labels]],
    n_heads: int,
    n_neurons: int,
) -> LinkHead:
    """Keeps what the loss on the batches needs most: so many heads a layer, and neurons in all."""
    channels = _measured(encoder, head, batches)
    stack = adapted_stack(encoder.config.encoder, head.adapters)
    neurons = {block: own.worth for block, own in channels.items() if block.endswith("ffn")}
    kept, read_heads = _best_neurons(neurons, n_neurons), []
    for layer in range(max(head.config.layers)):
        block = f"encoder.{layer + 1}.self"
        by_head = np.arange(stack.n_heads * stack.head_width).reshape(stack.n_heads, -1)
        heads = _best(channels[block].worth[by_head].sum(1), n_heads)
        kept[block] = by_head[heads].ravel()
        read_heads += list(layer * stack.n_heads + heads)
    adapters = dict(head.adapters)
    for block, own in kept.items():
        adapters |= _narrowed(encoder.weights, head.adapters, block, own, channels[block].usual)
    relations = {name: head.weights[name].take(read_heads, 1) for name in _RELATIONS}
    return replace(head, weights={**head.weights, **relations}, adapters=adapters)


def _measured(
    encoder: Backbone, head: LinkHead, batches: Sequence[Sequence[Labels]]
) -> dict[str, _Channels]:
    """To second order, with each token's squared gradient for the curvature."""
    task = AdapterTask("", "", encoder, head)

    def moments(batch: Sequence[Labels]) -> dict[str, Array]:
        inputs: dict[str, torch.Tensor] = {}
        with one_thread():
            loss, _ = task.loss(batch, None, inputs.__setitem__)
            inner = {k: x for k, x in inputs.items() if k.endswith(tuple(LAST_LINEAR.values()))}
            gradients = torch.autograd.grad(loss, list(inner.values()))
        found = {}
        for (name, x), gradient in zip(inner.items(), gradients, strict=True):
            curvature, values = on_host(gradient) ** 2, on_host(x)  # [tokens, channels]
            sums = [(curvature * values**power).sum(0, dtype=float) for power in range(3)]
            found[name.rpartition(".")[0]] = np.stack(sums)
        return found

    each, channels = encoder.engine.map(moments, batches), {}
    for block in each[0]:
        total, first, second = np.sum([own[block] for own in each], axis=0)
        usual = first / (total + 1e-30)
        channels[block] = _Channels(usual, second - usual * first)
    return channels


def _best(worth: Array, n: int) -> Array:
    return np.sort(np.argsort(-worth, kind="stable")[:n])


def _best_neurons(worth: Mapping[str, Array], n: int) -> dict[str, Array]:
    """The layers compete for them."""
    least = np.sort(np.concatenate(list(worth.values())))[-n]
    return {
        block: _best(own, _NEURON_STEP * max(1, round((own >= least).sum() / _NEURON_STEP)))
        for block, own in worth.items()
    }


def _narrowed(
    weights: Weights, adapters: Weights, block: str, kept: Array, usual: Array
) -> dict[str, Array]:
    """A block's adapters, with these of the channels that it has now."""
    last = f"{block}.{LAST_LINEAR[block.rpartition('.')[2]]}"
    into, out = (adapters[f"{last}.{part}"].astype(np.float32) for part in ("in", "out"))
    matrix = float_matrix(PrunedWeights(weights, adapters), last) + out @ into
    gone = np.setdiff1d(np.arange(len(usual)), kept)
    shift = adapters.get(f"{last}.shift", 0) + matrix[:, gone] @ usual[gone]
    writers = [k for k in adapters if k.startswith(f"{block}.") and k.endswith(".out")]
    return {name: adapters[name][kept] for name in writers if name != f"{last}.out"} | {
        f"{block}.kept": adapters.get(f"{block}.kept", np.arange(len(usual), dtype=np.int16))[kept],
        f"{last}.in": adapters[f"{last}.in"].take(kept, 1),
        f"{last}.shift": shift.astype(np.float32),
    }
