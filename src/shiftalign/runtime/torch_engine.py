"""Run a network with torch: on a GPU, or to train it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

import torch
from torch.nn import functional

from shiftalign.errors import ShiftalignError
from shiftalign.runtime.ops import Array, Network, Tensor, Weights

_ACTIVATIONS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "silu": functional.silu,
}


class TorchOps:
    """Linear layers compute in their weights' type; everything else stays in float32."""

    def __init__(self, weights: Mapping[str, torch.Tensor], dropout: float = 0.0) -> None:
        self._weights, self._dropout = weights, dropout

    def has(self, name: str) -> bool:
        return f"{name}.weight" in self._weights

    def linear(self, x: torch.Tensor, name: str) -> torch.Tensor:
        weight, bias = self._affine(name)
        if weight.dtype == x.dtype:
            return functional.linear(x, weight, bias)
        y = functional.linear(x.to(weight.dtype), weight).float()
        return y if bias is None else y + bias

    def conv(self, x: torch.Tensor, name: str) -> torch.Tensor:
        y = functional.conv2d(x.permute(0, 3, 1, 2), *self._affine(name), padding=1)
        return y.permute(0, 2, 3, 1)

    def layer_norm(self, x: torch.Tensor, name: str, eps: float) -> torch.Tensor:
        return functional.layer_norm(x, x.shape[-1:], *self._affine(name), eps)

    def rms_norm(self, x: torch.Tensor, name: str, eps: float) -> torch.Tensor:
        return functional.rms_norm(x, x.shape[-1:], self._affine(name)[0], eps)

    def activate(self, x: torch.Tensor, kind: str) -> torch.Tensor:
        return _ACTIVATIONS[kind](x)

    def concat(self, xs: Sequence[torch.Tensor], axis: int) -> torch.Tensor:
        return torch.cat(tuple(xs), axis)

    def top_k(self, x: torch.Tensor, k: int) -> tuple[torch.Tensor, torch.Tensor]:
        return x.topk(k)

    def dropout(self, x: torch.Tensor) -> torch.Tensor:
        return functional.dropout(x, self._dropout) if self._dropout else x

    def _affine(self, name: str) -> tuple[torch.Tensor, torch.Tensor | None]:
        return self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias")


class OnDevice(Mapping[str, torch.Tensor]):
    """Moves each weight when it is first used, so that layers which never run take no memory."""

    def __init__(self, weights: Weights, device: str, matrix_type: torch.dtype) -> None:
        self._weights, self._device, self._matrix_type = weights, device, matrix_type
        self._moved: dict[str, torch.Tensor] = {}

    def __getitem__(self, name: str) -> torch.Tensor:
        if name not in self._moved:
            array = self._weights[name]
            dtype = self._matrix_type if array.ndim == 2 else torch.float32
            self._moved[name] = torch.tensor(array, dtype=dtype, device=self._device)
        return self._moved[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._weights)

    def __len__(self) -> int:
        return len(self._weights)


class TorchNetwork:
    """A `Compiled` network on any torch device."""

    def __init__(
        self,
        network: Network,
        weights: Weights,
        device: str,
        matrix_type: str,
        dropout: float = 0.0,
    ) -> None:
        self._network, self._device = network, device
        self._ops = TorchOps(OnDevice(weights, device, getattr(torch, matrix_type)), dropout)

    @torch.inference_mode()
    def __call__(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        with memory_errors(self._device):
            return {name: self.array(y) for name, y in self.tensors(inputs).items()}

    def tensors(self, inputs: Mapping[str, Tensor]) -> dict[str, torch.Tensor]:
        moved = {name: torch.as_tensor(x, device=self._device) for name, x in inputs.items()}
        return self._network(self._ops, moved)

    def zeros(self, *shape: int) -> torch.Tensor:
        return torch.zeros(shape, device=self._device)

    def array(self, x: torch.Tensor) -> Array:
        return x.cpu().numpy()


@contextmanager
def memory_errors(device: str) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise ShiftalignError(f"{device} is out of memory; try --device cpu") from error


@contextmanager
def one_thread() -> Iterator[None]:
    """For work that the engine already spreads over cores, a batch on each."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def best_gpu() -> str | None:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else None


def check_device(device: str) -> None:
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0][:200]
        raise ShiftalignError(f"the device {device!r} cannot be used: {reason}") from error
