"""Weights with their optimisers: everything that a checkpoint must hold."""

import math
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from shiftalign.training.config import StageConfig
from shiftalign.training.loop.muon import Muon
from shiftalign.training.loop.workspace import write_whole

_FIRST_RATE = 1e-7


class Optimizer:
    """AdamW, with Muon for hidden matrices if the settings ask for it, and the schedule."""

    def __init__(
        self, parameters: Mapping[str, Tensor], hidden: Collection[str], settings: StageConfig
    ) -> None:
        """Names start with that of their network and a dot. `hidden` are the matrices for Muon."""
        self._parameters, self._settings = parameters, settings
        self.update, self.progress = 0, 0.0
        self._best: dict[str, Tensor] = {}
        matrices = hidden if settings.optimizer == "muon" else ()
        adam = torch.optim.AdamW(
            [{"params": [x for name, x in parameters.items() if name not in matrices]}],
            betas=(0.9, 0.98),
            weight_decay=settings.weight_decay,
            fused=True,
        )
        self._optimizers: list[torch.optim.Optimizer] = [adam]
        if matrices:
            self._optimizers.append(Muon([parameters[k] for k in matrices], settings.weight_decay))

    def step(self, gradients: Sequence[Tensor], progress: float) -> float:
        """Gives the learning rate. `progress` is the share of the schedule done after this step."""
        for parameter, gradient in zip(self._parameters.values(), gradients, strict=True):
            parameter.grad = gradient
        if self._settings.clip:
            torch.nn.utils.clip_grad_norm_(self._parameters.values(), self._settings.clip)
        rate = learning_rate(self._settings, self.progress, progress)
        for optimizer in self._optimizers:
            optimizer.param_groups[0]["lr"] = rate
            optimizer.step()
            optimizer.zero_grad()
        self.update, self.progress = self.update + 1, progress
        return rate

    def note_loss(self, network: str, loss: float) -> None:
        """Remember a network's weights if they are to be kept and are its best so far."""
        if self._settings.keep == "best" and loss < self._best.get(network, math.inf):
            self._best[network] = torch.tensor(loss, dtype=torch.float64)
            for name, parameter in self._parameters.items():
                if name.startswith(f"{network}."):
                    self._best[name] = parameter.detach().to("cpu", copy=True)

    @torch.no_grad()
    def take_best(self) -> None:
        for name in self._best.keys() & self._parameters.keys():
            self._parameters[name].copy_(self._best[name])

    def save(self, path: Path) -> None:
        tensors = {f"best/{name}": x for name, x in self._best.items()}
        tensors["run/place"] = torch.tensor([self.update, self.progress], dtype=torch.float64)
        for name, parameter in self._parameters.items():
            tensors[f"weights/{name}"] = parameter.detach()
            for optimizer in self._optimizers:
                tensors |= {f"{k}/{name}": x for k, x in optimizer.state.get(parameter, {}).items()}
        write_whole(path, safetensors.torch.save(tensors))

    @torch.no_grad()
    def load(self, path: Path) -> None:
        owners = {x: o for o in self._optimizers for x in o.param_groups[0]["params"]}
        for key, tensor in safetensors.torch.load(path.read_bytes()).items():
            kind, name = key.split("/")
            if kind == "run":
                self.update, self.progress = int(tensor[0]), float(tensor[1])
            elif kind == "best":
                self._best[name] = tensor
            elif kind == "weights":
                self._parameters[name].copy_(tensor)
            else:
                parameter = self._parameters[name]
                owners[parameter].state[parameter][kind] = tensor.to(parameter.device, copy=True)


def learning_rate(settings: StageConfig, before: float, after: float) -> float:
    """For the step that takes the schedule from one share done to another."""
    peak, rising = settings.learning_rate, after / settings.warmup
    if settings.schedule == "linear":
        return peak * min(rising, 1, (1 - before) / settings.decay)
    return _FIRST_RATE + (peak - _FIRST_RATE) * rising if rising < 1 else peak / math.sqrt(rising)
