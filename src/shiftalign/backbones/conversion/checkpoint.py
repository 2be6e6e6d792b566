"""A model as transformers saves it: its settings, and its weights by name."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  It gives numpy the type bfloat16.
import numpy as np
from safetensors import safe_open

from shiftalign.errors import ShiftalignError, require
from shiftalign.runtime.ops import Array

ReadRows = Callable[[slice], Array]
"""Reads part of one weight's first axis."""

_WRAPPERS = ("bert.", "distilbert.", "roberta.", "model.")
"""Before every name, in a model that has a task's head."""
_OLD_NAMES = {"LayerNorm.gamma": "LayerNorm.weight", "LayerNorm.beta": "LayerNorm.bias"}


@dataclass(frozen=True)
class StoredTensor:
    """One weight, which is read only when it is asked for."""

    shape: tuple[int, ...]
    read: ReadRows

    def rows(self, rows: slice = slice(None)) -> Array:
        """In float32, whatever it is stored in."""
        return np.ascontiguousarray(self.read(rows), np.float32)


class Checkpoint:
    """Names are those of the base model, without the prefix that a task's head gives them."""

    def __init__(
        self,
        config: Mapping[str, Any],
        generation: Mapping[str, Any],
        tensors: Mapping[str, StoredTensor],
    ) -> None:
        self.config, self.generation = config, generation
        self._tensors = {_plain_name(name): tensor for name, tensor in tensors.items()}

    @classmethod
    def read(cls, folder: Path) -> "Checkpoint":
        config = read_json(folder / "config.json")
        # Older models have their generation settings among the others.
        generation = read_json(folder / "generation_config.json") or config
        return cls(config, generation, _read_tensors(folder))

    @classmethod
    def of_model(cls, model: Any) -> "Checkpoint":
        """From a transformers model in memory, which is not changed."""
        generation = getattr(model, "generation_config", None)
        tensors = {name: _of_torch(tensor) for name, tensor in model.state_dict().items()}
        return cls(model.config.to_dict(), generation.to_dict() if generation else {}, tensors)

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def __getitem__(self, name: str) -> StoredTensor:
        if name not in self._tensors:
            raise ShiftalignError(f"some of its weights are missing ({name})")
        return self._tensors[name]

    def floats(self) -> dict[str, StoredTensor]:
        """All but scalars, and buffers of positions and the like."""
        return {k: x for k, x in self._tensors.items() if x.shape and not k.endswith("_ids")}

    def first_of(self, *names: str) -> StoredTensor:
        """Of weights that are tied together, only one is saved."""
        return self[next((name for name in names if name in self), names[0])]


def read_json(path: Path) -> dict[str, Any]:
    """Empty if there is no such file."""
    if not path.is_file():
        return {}
    with reading_file(path):
        return dict(json.loads(path.read_bytes()))


@contextmanager
def reading_file(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each file format fails with exceptions of its own.
        reason = str(error).strip().partition("\n")[0]
        raise ShiftalignError(f"{path.name} may be missing or cut short: {reason}") from error


def _plain_name(name: str) -> str:
    for wrapper in _WRAPPERS:
        name = name.removeprefix(wrapper)
    for old, new in _OLD_NAMES.items():
        name = name.replace(old, new)
    return name


def _read_tensors(folder: Path) -> dict[str, StoredTensor]:
    for name, read in ("model.safetensors", _read_safetensors), ("pytorch_model.bin", _read_pickle):
        if (folder / name).is_file():
            return read(folder / name)
        if shards := read_json(folder / f"{name}.index.json").get("weight_map"):
            files = [read(folder / shard) for shard in sorted(set(shards.values()))]
            return {key: tensor for file in files for key, tensor in file.items()}
    raise ShiftalignError("it has no model.safetensors or pytorch_model.bin")


def _read_safetensors(path: Path) -> dict[str, StoredTensor]:
    def read(name: str, rows: slice) -> Array:
        # Opened each time, so that the mapped pages do not stay in memory.
        with safe_open(path, "numpy") as file:
            tensor = file.get_slice(name)
            start, stop, _ = rows.indices(tensor.get_shape()[0])
            return tensor[start:stop]

    with reading_file(path), safe_open(path, "numpy") as file:
        shapes = {name: tuple(file.get_slice(name).get_shape()) for name in file.offset_keys()}
    return {name: StoredTensor(shape, partial(read, name)) for name, shape in shapes.items()}


def _read_pickle(path: Path) -> dict[str, StoredTensor]:
    require(f"reading {path.name}", "torch")
    import torch

    with reading_file(path):
        tensors = torch.load(path, map_location="cpu", weights_only=True)
        return {name: _of_torch(tensor) for name, tensor in tensors.items()}


def _of_torch(tensor: Any) -> StoredTensor:
    return StoredTensor(
        tuple(tensor.shape), lambda rows: tensor[rows].detach().cpu().float().numpy()
    )
