"""Train Shift-AET's alignment module of each direction. The backbones only ever run forward."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shiftalign.backbones.directed import DirectedModel
from shiftalign.backbones.transformer import module_inputs
from shiftalign.decoding.scores import Direction
from shiftalign.links.aer import agreement
from shiftalign.links.alignment import Cell
from shiftalign.methods.attention import AttentionScorer
from shiftalign.methods.shift_att import SHIFTED, source_of
from shiftalign.runtime.ops import Array, Weights
from shiftalign.runtime.torch_engine import TorchNetwork
from shiftalign.training.config import ModuleConfig
from shiftalign.training.data.batches import DirectedPairs, by_length
from shiftalign.training.data.labels import Labels
from shiftalign.training.data.tokenised import Batch, TokenisedCorpus, link_loss
from shiftalign.training.loop.task import Task, Validation
from shiftalign.training.stages import Stages, TrainedModule

_ROLES = ("query", "key")
_N_MEASURED_PAIRS = 64

_Reader = Callable[[Mapping[str, Array]], Mapping[str, Array] | Mapping[str, Tensor]]


def train(stages: Stages) -> dict[Direction, TrainedModule]:
    """Fit the modules to Shift-Att's links, unless the user or a guide gives labels."""
    models, layers = stages.tokenised.models, stages.layers
    labels = stages.given or stages.label_by_guide()
    if labels is None:
        sources = {
            models[direction]: stages.guided_heads or source_of(selection)
            for direction, selection in stages.selected.items()
        }
        labels = stages.label(AttentionScorer(sources, SHIFTED), "Shift-Att")
    stages.seed()
    task = ModuleTask(stages.tokenised, layers, labels, stages.held_out, stages.run.config.module)
    stages.fit(task, labels)
    return {
        direction: TrainedModule(layers[direction], task.weights(direction)) for direction in models
    }


class ModuleTask(Task[DirectedPairs]):
    """The query and key projections of methods/shift_aet.py, under its loss."""

    name = "module"
    title = "Training the alignment module"

    def __init__(
        self,
        tokenised: TokenisedCorpus,
        layers: Mapping[Direction, int],
        labels: Labels,
        held_out: Array,
        settings: ModuleConfig,
    ) -> None:
        self._tokenised, self._labels = tokenised, labels
        self._held_out = by_length(held_out, tokenised.lengths, settings.batch_tokens)
        seen = labels.pairs[~np.isin(labels.pairs, held_out) & tokenised.usable[labels.pairs]]
        self.directions = list(tokenised.models)
        self.parameters: dict[str, Tensor] = {}
        self._plain: dict[Direction, _Reader] = {}
        self._noisy: dict[Direction, _Reader] = {}
        self._norms: dict[str, tuple[Tensor, Tensor]] = {}
        for direction, directed in tokenised.models.items():
            self._device, layer = directed.backbone.engine.device, layers[direction]
            plain = self._plain[direction] = self._noisy[direction] = _reader(directed, layer, 0)
            if settings.dropout:
                self._noisy[direction] = _reader(directed, layer, settings.dropout)
            sample = tokenised.batch(
                direction, np.concatenate([held_out, seen[:_N_MEASURED_PAIRS]])[:_N_MEASURED_PAIRS]
            )
            for role, states in self._states(sample, plain).items():
                start = _first_weights(directed, layer, role, settings.start)
                weight, bias = (x.to(self._device) for x in start)
                name = f"{direction}.{role}"
                mean, spread = self._norms[name] = _norms(states, settings.standardize)
                self.parameters[f"{name}.weight"] = (weight * spread).requires_grad_()
                self.parameters[f"{name}.bias"] = (bias + weight @ mean).requires_grad_()
        self.hidden = [name for name in self.parameters if name.endswith("weight")]

    def loss(self, part: DirectedPairs, rng: np.random.Generator) -> tuple[Tensor, int]:
        direction, pairs = part
        batch = self._tokenised.batch(direction, pairs)
        return self._loss(batch, pairs, self._attend(batch, self._noisy[direction]))

    def validate(self) -> Validation:
        losses: dict[str, float] = {}
        links: list[list[set[Cell]]] = []
        for direction in self.directions:
            totals = np.zeros(2)
            links.append([])
            for pairs in self._held_out:
                batch = self._tokenised.batch(direction, pairs)
                attention = self._attend(batch, self._plain[direction])
                loss, n_tokens = self._loss(batch, pairs, attention)
                totals += loss.item(), n_tokens
                links[-1] += batch.word_links(attention)
            losses[direction] = totals[0] / totals[1]
        return Validation(losses, agreement(*links) if len(links) == 2 else None)

    @torch.no_grad()
    def weights(self, direction: Direction) -> Weights:
        """The paper's two projections, with any standardising folded in."""
        found = {}
        for role in _ROLES:
            mean, spread = self._norms[f"{direction}.{role}"]
            weight = self.parameters[f"{direction}.{role}.weight"] / spread
            found[f"{role}.weight"] = weight
            found[f"{role}.bias"] = self.parameters[f"{direction}.{role}.bias"] - weight @ mean
        return {name: x.cpu().numpy() for name, x in found.items()}

    def _loss(self, batch: Batch, pairs: Array, attention: Tensor) -> tuple[Tensor, int]:
        labels = batch.labelled(self._labels, pairs)
        return link_loss(attention, labels), int((batch.written.ids >= 0).sum())

    def _states(self, batch: Batch, reader: _Reader) -> dict[str, Tensor]:
        """[pieces, width] for each role."""
        directed = self._tokenised.models[batch.direction]
        found = reader(directed.inputs(batch.read.sentences(), batch.written.sentences()))
        return {role: torch.as_tensor(found[role], device=self._device) for role in _ROLES}

    def _attend(self, batch: Batch, reader: _Reader) -> Tensor:
        """[pair, step, read place]: log S."""
        states, projected = self._states(batch, reader), []
        for role, side in zip(_ROLES, (batch.written, batch.read), strict=True):
            name = f"{batch.direction}.{role}"
            mean, spread = self._norms[name]
            rows = (np.cumsum(side.ids >= 0) - 1).reshape(side.ids.shape)
            x = ((states[role] - mean) / spread)[torch.as_tensor(rows, device=self._device)]
            weight, bias = (self.parameters[f"{name}.{part}"] for part in ("weight", "bias"))
            projected.append(functional.linear(x, weight, bias))
        n_heads = self._tokenised.models[batch.direction].decoder.n_heads
        return batch.log_attention(projected[0], projected[1], n_heads)


def _reader(directed: DirectedModel, layer: int, dropout: float) -> _Reader:
    """With dropout, the backbone must have been loaded in floating point."""
    backbone, engine = directed.backbone, directed.backbone.engine
    network = partial(
        module_inputs, encoder=backbone.config.encoder, decoder=directed.decoder, layer=layer
    )
    if engine.on_cpu and not dropout:
        return backbone.compile(network)
    matrix_type = "float32" if engine.on_cpu or engine.exact else backbone.config.half_type
    return TorchNetwork(network, backbone.weights, engine.device, matrix_type, dropout).tensors


def _first_weights(
    directed: DirectedModel, layer: int, role: str, start: str
) -> tuple[Tensor, Tensor]:
    """Random, as in the paper, or those of the layer's own attention."""
    stored, name = directed.backbone.weights, f"decoder.{layer}.cross.{role}"
    weight = torch.tensor(stored[f"{name}.weight"], dtype=torch.float32)
    bias = torch.zeros(len(weight))
    if start == "random":
        return torch.nn.init.xavier_uniform_(weight, 0.5**0.5), bias
    if f"{name}.scale" in stored:
        weight *= torch.tensor(stored[f"{name}.scale"])[:, None]
    if f"{name}.bias" in stored:
        bias = torch.tensor(stored[f"{name}.bias"])
    factor = directed.decoder.head_width**0.5 if role == "query" else 1  # It was folded in.
    return weight * factor, bias * factor


def _norms(states: Tensor, standardize: bool) -> tuple[Tensor, Tensor]:
    """Each feature's mean and spread. In a pretrained model a few dwarf the rest."""
    if not standardize:
        return torch.zeros_like(states[0]), torch.ones_like(states[0])
    variances = states.var(0)
    return states.mean(0), ((variances + variances.median()) / 2).sqrt() + 1e-6
