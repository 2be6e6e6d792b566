"""A model's weights, gathered under the names that `transformer.py` reads."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import save_file

from shiftalign.backbones.config import StackConfig
from shiftalign.backbones.conversion.checkpoint import Checkpoint, StoredTensor
from shiftalign.backbones.stored import row_checksums
from shiftalign.errors import ShiftalignError
from shiftalign.formats.outputs import follow_umask
from shiftalign.runtime.onnx_graph import quantize_matrix
from shiftalign.runtime.ops import Array

MAX_PIECES = 512
"""Longer input goes in spans, even where a model has room: few were trained on longer."""
MIN_QUANTIZED_WIDTH = 128
"""Narrower matrices gain no speed from int8."""
_ROWS_AT_ONCE = 16_384  # Of an embedding table, which is most of a multilingual model.


class Linear(NamedTuple):
    """A linear layer, with a factor that is to be folded into it."""

    weight: StoredTensor
    """[outputs, inputs]"""
    bias: StoredTensor | None
    factor: float


@dataclass
class Parts:
    """In each method, `name` is ours and the other names are the checkpoint's."""

    checkpoint: Checkpoint
    has_biases: bool = True
    stacks: dict[str, StackConfig] = field(default_factory=dict)
    tables: dict[str, StoredTensor] = field(default_factory=dict)
    linears: dict[str, Linear] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)
    computed: set[str] = field(default_factory=set)
    """Those of `arrays` that are no weights. Their last bits may differ between machines."""
    max_pieces: int = MAX_PIECES

    def add_norm(self, name: str, norm: str) -> None:
        for kind in ("weight", "bias") if self.has_biases else ("weight",):
            self.arrays[f"{name}.{kind}"] = self.checkpoint[f"{norm}.{kind}"].rows()

    def add_linear(self, name: str, linear: str, factor: float = 1.0) -> None:
        bias = self.checkpoint[f"{linear}.bias"] if self.has_biases else None
        self.linears[name] = Linear(self.checkpoint[f"{linear}.weight"], bias, factor)

    def add_attention(self, name: str, projections: list[str], norm: str, scale: float) -> None:
        """The projections are the query's, the key's, the value's and the output's."""
        for role, linear in zip(("query", "key", "value", "out"), projections, strict=True):
            self.add_linear(f"{name}.{role}", linear, scale if role == "query" else 1.0)
        self.add_norm(f"{name}.norm", norm)

    def add_feed_forward(self, name: str, norm: str, **linears: str) -> None:
        for role, linear in linears.items():
            self.add_linear(f"{name}.ffn.{role}", linear)
        self.add_norm(f"{name}.ffn.norm", norm)

    def add_positions(self, stack: str, table: Array, *, is_computed: bool = False) -> None:
        if is_computed:
            self.computed.add(f"{stack}.positions")
        self.max_pieces = min(self.max_pieces, len(table))
        self.arrays[f"{stack}.positions"] = table[:MAX_PIECES]

    def add_table(self, name: str, table: StoredTensor) -> str:
        """Gives the name to read it by, which is an earlier table's if the two are equal."""
        for other_name, other in self.tables.items():
            if other is table or _equal(other, table):
                return other_name
        self.tables[name] = table
        return name

    def check_shapes(self) -> None:
        """Refuse settings that were written for other weights."""
        for side, stack in self.stacks.items():
            width = self.tables[stack.table].shape[1]
            if self.linears[f"{side}.1.self.query"].weight.shape != (
                stack.n_heads * stack.head_width,
                width,
            ):
                raise ShiftalignError("its weights do not have the sizes that config.json gives")

    def fingerprint(self) -> str:
        """From the first row of every matrix. Model folders store this, so it must never change."""
        digest = hashlib.sha256()
        for name in sorted(self.linears):
            digest.update(self.linears[name].weight.rows(slice(1)).astype("<f4").tobytes())
        return digest.hexdigest()[:16]

    def digest(self) -> str:
        """From every weight. Model folders store this too, so it must never change either."""
        tensors = dict(self.tables)
        for name, linear in self.linears.items():
            tensors[f"{name}.weight"] = linear.weight
            if linear.bias:
                tensors[f"{name}.bias"] = linear.bias
        for name in self.arrays.keys() - self.computed:
            tensors[name] = StoredTensor(self.arrays[name].shape, self.arrays[name].__getitem__)
        return digest_of(tensors)

    def save(self, folder: Path, *, quantized: bool) -> None:
        weights = dict(self.arrays)
        for name, linear in self.linears.items():
            weight = linear.weight.rows() * np.float32(linear.factor)
            if quantized and min(weight.shape) >= MIN_QUANTIZED_WIDTH:
                weight, weights[f"{name}.scale"] = quantize_matrix(weight)
            weights[f"{name}.weight"] = weight
            if linear.bias:
                weights[f"{name}.bias"] = linear.bias.rows() * np.float32(linear.factor)
        save_file(weights, folder / "weights.safetensors")
        follow_umask(folder)
        for name, table in self.tables.items():
            halved = quantized and table.shape[1] >= MIN_QUANTIZED_WIDTH
            _save_table(table, folder / f"{name}.table", "<f2" if halved else "<f4")


def digest_of(tensors: Mapping[str, StoredTensor]) -> str:
    digest = hashlib.sha256()
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.shape}".encode())
        for block in _blocks(tensor):
            if not np.isfinite(block).all():
                raise ShiftalignError(f"some of its weights are not finite numbers ({name})")
            digest.update(block.astype("<f4", copy=False).data)
    return digest.hexdigest()


def _blocks(table: StoredTensor) -> Iterator[Array]:
    for start in range(0, table.shape[0], _ROWS_AT_ONCE):
        yield table.rows(slice(start, start + _ROWS_AT_ONCE))


def _equal(first: StoredTensor, second: StoredTensor) -> bool:
    return first.shape == second.shape and all(map(np.array_equal, _blocks(first), _blocks(second)))


def _save_table(table: StoredTensor, path: Path, dtype: str) -> None:
    """In numpy's own format, with each row's checksum in a file beside it."""
    with path.open("wb") as file, path.with_suffix(".rows").open("wb") as checksums:
        header = {"descr": dtype, "fortran_order": False, "shape": table.shape}
        np.lib.format.write_array_header_1_0(file, header)
        for block in _blocks(table):
            with np.errstate(over="raise"):
                rows = block.astype(dtype)
            file.write(rows.data)
            checksums.write(row_checksums(rows).data)
