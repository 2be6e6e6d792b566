"""Run a network with torch: on a GPU, or to train it."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

import torch
from torch.nn import functional

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.runtime.arrays import rows
from shiftalign.runtime.ops import Array, Network, Tensor, Weights

log = logger_for(__name__)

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

    def rows(self, x: torch.Tensor, numbers: torch.Tensor) -> torch.Tensor:
        return rows(x, numbers)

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
        with device_errors(self._device):
            return {name: self.array(y) for name, y in self.tensors(inputs).items()}

    def tensors(self, inputs: Mapping[str, Tensor]) -> dict[str, torch.Tensor]:
        moved = {name: torch.as_tensor(x, device=self._device) for name, x in inputs.items()}
        return self._network(self._ops, moved)

    def zeros(self, *shape: int) -> torch.Tensor:
        return torch.zeros(shape, device=self._device)

    def array(self, x: torch.Tensor) -> Array:
        return x.cpu().numpy()


@contextmanager
def device_errors(device: str) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise ShiftalignError(f"{device} is out of memory; try --device cpu") from error
    except (RuntimeError, TypeError) as error:  # Such as an operation that MPS lacks.
        if device == "cpu":
            raise
        raise ShiftalignError(f"{device} failed: {_first_line(error)}. Try --device cpu") from error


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
    """One that is there, and works."""
    with warnings.catch_warnings(action="ignore"):
        if torch.cuda.is_available():
            device = "cuda"
        elif torch.backends.mps.is_available():
            device = "mps"
        else:
            return None
    try:
        check_device(device)
    except ShiftalignError as error:
        log.warning("%s. The CPU is used instead", error)
        return None
    return device


def check_device(device: str) -> None:
    """Runs each kind of operation that the networks use. A GPU may be too old for this torch."""
    try:
        with warnings.catch_warnings(action="ignore"):
            _try_operations(device)
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        raise ShiftalignError(
            f"the device {device!r} cannot be used: {_first_line(error)}"
        ) from error


def _try_operations(device: str) -> None:
    x = torch.ones((2, 4, 4, 4), device=device)
    weights = {
        "linear.weight": x[0, 0].half(),
        "norm.weight": x[0, 0, 0],
        "conv.weight": x.new_ones(4, 4, 3, 3),
    }
    ops = TorchOps(weights)
    x = ops.conv(ops.linear(x, "linear"), "conv")
    x = ops.rms_norm(x, "norm", 1e-5) + ops.layer_norm(x, "norm", 1e-5)
    for kind in _ACTIVATIONS:
        x = ops.activate(x, kind)
    x = (
        (x @ x)
        .softmax(-1)
        .log_softmax(-1)
        .amax(1)[torch.zeros(1, dtype=torch.int64, device=device)]
    )
    if not torch.isfinite(ops.top_k(x, 2)[0]).all().item():
        raise RuntimeError("it gives wrong numbers")


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200].rstrip(".")
