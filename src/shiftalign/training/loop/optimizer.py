"""Step a task's weights on a schedule, and save and load all that a checkpoint must hold."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from shiftalign.training.config import StageConfig
from shiftalign.training.loop.muon import Muon
from shiftalign.training.loop.workspace import write_whole

_FIRST_RATE = 1e-7  # Where the warm-up starts in the paper's training script.


class Optimizer:
    """AdamW on a learning rate schedule, with Muon for hidden matrices if the settings ask."""

    def __init__(
        self,
        parameters: Mapping[str, Tensor],
        hidden: Collection[str],
        settings: StageConfig,
        orthogonalise: Callable[[Tensor], Tensor] | None = None,
    ) -> None:
        """Set up the optimisers for these parameters, of which `hidden` names the matrices for
        Muon.

        A parameter's name starts with that of its network and a dot.
        """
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
            self._optimizers.append(
                Muon([parameters[name] for name in matrices], settings.weight_decay, orthogonalise)
            )

    def step(self, gradients: Sequence[Tensor], progress: float) -> float:
        """Update the weights by these gradients, and return the learning rate that was used.

        `progress` is the share of the schedule that is done after this step.
        """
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
        """Take note of a network's validation loss, and copy its weights if they are its best yet.

        Nothing is copied unless the settings keep the best weights.
        """
        if self._settings.keep == "best" and loss < self._best.get(network, math.inf):
            self._best[network] = torch.tensor(loss, dtype=torch.float64)
            for name, parameter in self._parameters.items():
                if name.startswith(f"{network}."):
                    self._best[name] = parameter.detach().to("cpu", copy=True)

    @torch.no_grad()
    def take_best(self) -> None:
        """Set each network's weights to the best ones that `note_loss` has copied, if any."""
        for name in self._best.keys() & self._parameters.keys():
            self._parameters[name].copy_(self._best[name])

    def save(self, path: Path) -> None:
        """Write the weights, the optimisers' state and the progress to a checkpoint file."""
        tensors = {f"best/{name}": x for name, x in self._best.items()}
        tensors["run/place"] = torch.tensor([self.update, self.progress], dtype=torch.float64)
        for name, parameter in self._parameters.items():
            tensors[f"weights/{name}"] = parameter.detach()
            for optimizer in self._optimizers:
                tensors |= {
                    f"{kind}/{name}": x for kind, x in optimizer.state.get(parameter, {}).items()
                }
        write_whole(path, safetensors.torch.save(tensors))

    @torch.no_grad()
    def load(self, path: Path) -> None:
        """Restore the weights, the optimisers' state and the progress from a checkpoint file."""
        optimizer_of = {
            x: optimizer
            for optimizer in self._optimizers
            for x in optimizer.param_groups[0]["params"]
        }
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
                optimizer_of[parameter].state[parameter][kind] = tensor.to(
                    parameter.device, copy=True
                )


def learning_rate(settings: StageConfig, before: float, after: float) -> float:
    """Return the learning rate of the step that takes the schedule from `before` to `after`.

    Both are shares of the whole schedule, from 0 to 1.
    """
    peak, warmups_done = settings.learning_rate, after / settings.warmup
    if settings.schedule == "linear":
        return peak * min(warmups_done, 1, (1 - before) / settings.decay)
    if warmups_done < 1:
        return _FIRST_RATE + (peak - _FIRST_RATE) * warmups_done
    return peak / math.sqrt(warmups_done)
