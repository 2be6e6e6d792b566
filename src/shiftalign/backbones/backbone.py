"""A frozen model, ready to run: an encoder, or a translation model."""

import os
import shutil
import tempfile
import weakref
from collections import ChainMap
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import SafetensorError

from shiftalign.backbones import cache
from shiftalign.backbones.config import BackboneConfig, StackConfig
from shiftalign.backbones.stored import EmbeddingTable, StoredWeights
from shiftalign.backbones.transformer import Packing
from shiftalign.backbones.vocabulary import Vocabulary
from shiftalign.errors import ShiftalignError
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Array, Compiled, Network, Weights

if TYPE_CHECKING:
    from shiftalign.backbones.conversion.convert import SourceModel


class Backbone:
    """The contents of a converted folder: weights, embedding tables and vocabularies."""

    def __init__(self, name: str, folder: Path, engine: Engine) -> None:
        self.name, self.engine = name, engine
        try:
            self.config = BackboneConfig.from_json(
                (folder / "spec.json").read_text(encoding="utf-8")
            )
            self.weights = StoredWeights(folder / "weights.safetensors")
            self.tables = {path.stem: EmbeddingTable(path) for path in folder.glob("*.table")}
            self.source_vocabulary = self.target_vocabulary = Vocabulary(
                folder, "source", self.config
            )
            if (folder / "target.spm").exists():
                self.target_vocabulary = Vocabulary(folder, "target", self.config)
        except (OSError, ValueError, EOFError, SafetensorError) as error:
            raise ShiftalignError(
                f"the converted copy of {name} is damaged ({error}). Delete {folder} and run again"
            ) from error
        self._placing = {
            name: self.weights[name]
            for name in self.weights
            if name.endswith((".positions", ".distance_bias"))
        }

    @classmethod
    def load(cls, source: Any, engine: Engine) -> "Backbone":
        """From a hub name, a folder, a transformers model, or a (model, tokenizer) tuple."""
        try:
            if isinstance(source, str | os.PathLike):
                name = str(source)
                return cls(name, cache.converted(name, quantized=engine.quantized), engine)
            from shiftalign.backbones.conversion.convert import SourceModel

            return cls.uncached(SourceModel.in_memory(source), engine)
        except OSError as error:
            raise ShiftalignError(
                f"cannot store the converted model: {error}. Free some space, or set "
                "HF_ASSETS_CACHE to a folder that can be written"
            ) from error

    @classmethod
    def uncached(cls, source: "SourceModel", engine: Engine) -> "Backbone":
        """Converted into a temporary folder, which lasts as long as it does."""
        folder = Path(tempfile.mkdtemp())
        try:
            source.convert(folder, quantized=engine.quantized)
            backbone = cls(source.name, folder, engine)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        weakref.finalize(backbone, shutil.rmtree, folder, ignore_errors=True)
        return backbone

    def compile(self, network: Network, added: Weights | None = None) -> Compiled:
        """`added` weights come before the backbone's own."""
        weights = ChainMap(dict(added), self.weights) if added else self.weights  # type: ignore[arg-type]
        return self.engine.compile(network, weights, self.config.half_type)

    def inputs(
        self, side: str, stack: StackConfig, sentences: Sequence[Sequence[int]]
    ) -> tuple[dict[str, Array], Packing]:
        """What `transformer.py` needs to run a batch through the 'encoder' or the 'decoder'."""
        packing = Packing([len(ids) for ids in sentences])
        ids = np.fromiter(chain.from_iterable(sentences), np.int64)
        by_distance = self.distance_bias(side)
        return {
            f"{side}.embedded": self.embed(side, stack, ids, packing.positions),
            f"{side}.spread": packing.spread(stack.n_heads),
            f"{side}.gather": packing.gather(stack.n_heads),
            f"{side}.bias": packing.self_bias(by_distance, causal=side == "decoder"),
        }, packing

    def word_vectors(self, stack: StackConfig, ids: Array) -> Array:
        """[ids, width], scaled, without positions."""
        table = self.tables[stack.table]
        if ids.max() >= table.n_rows:
            raise ShiftalignError(f"the tokenizer of {self.name} has pieces that its weights lack")
        return table[ids] * np.float32(stack.embedding_scale)

    def embed(self, side: str, stack: StackConfig, ids: Array, positions: Array | int) -> Array:
        """[ids, width], as the 'encoder' or the 'decoder' takes them."""
        embedded = self.word_vectors(stack, ids)
        if (added := self._placing.get(f"{side}.positions")) is not None:
            embedded += added[positions]
        return embedded

    def distance_bias(self, side: str) -> Array | None:
        """[heads, key position - query position], with a distance of 0 in the middle."""
        return self._placing.get(f"{side}.distance_bias")

    def check_finite(self, values: Array) -> None:
        if not np.isfinite(values).all():
            raise ShiftalignError(f"{self.name} gave values that are not finite; try --float32")
