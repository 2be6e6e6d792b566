"""A frozen model, ready to run: an encoder, or a translation model."""

import hashlib
import os
import shutil
import tempfile
import weakref
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from shiftalign.backbones import cache
from shiftalign.backbones.adapters import MergedWeights, adapted_stack
from shiftalign.backbones.cache import NoFastPathError
from shiftalign.backbones.config import BackboneConfig, StackConfig
from shiftalign.backbones.stored import ConvertedFolder, EmbeddingTable
from shiftalign.backbones.transformer import Packing, cross_attention, named_outputs
from shiftalign.backbones.vocabulary import Vocabulary
from shiftalign.errors import ShiftalignError
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Array, Compiled, Network, Tensor, Weights

if TYPE_CHECKING:
    from shiftalign.backbones.conversion.convert import SourceModel


EncoderRun = Callable[[Sequence[Sequence[int]]], dict[str, Tensor]]
"""From sentences of ids to 'states.LAYER', as [all their pieces, width], and any 'attention.LAYER',
as [sentences, heads, length, length]. They stay on the device."""


class Backbone:
    """The contents of a converted folder: weights, embedding tables and vocabularies."""

    is_converted = True
    unadapted: "Backbone | None" = None
    """What it was made from, if it has adapters."""

    def __init__(self, name: str, folder: Path, engine: Engine) -> None:
        self.name, self.engine, self._folder = name, engine, ConvertedFolder(folder, name)
        self.weights: Weights = self._folder.weights
        self.tables = self._folder.tables
        self.config = BackboneConfig.from_json((folder / "spec.json").read_text(encoding="utf-8"))
        self.source_vocabulary = self.target_vocabulary = Vocabulary(folder, "source", self.config)
        if "target.spm" in self._folder.names:
            self.target_vocabulary = Vocabulary(folder, "target", self.config)
        self._placing = {
            name: self.weights[name]
            for name in self.weights
            if name.endswith((".positions", ".distance_bias"))
        }

    @classmethod
    def load(cls, source: Any, engine: Engine) -> "Backbone":
        """From a hub name, a folder, a transformers model, or a (model, tokenizer) tuple."""
        if isinstance(source, Backbone):
            return source
        try:
            if isinstance(source, str | os.PathLike):
                name = str(source)
                check = partial(_check_conversion, name, engine)
                return cls(name, cache.converted(name, check, quantized=engine.quantized), engine)
            from shiftalign.backbones.conversion.convert import SourceModel

            return cls.uncached(SourceModel.in_memory(source), engine)
        except NoFastPathError as found:
            from shiftalign.backbones.any_encoder import TransformersEncoder

            return TransformersEncoder.of(found.name, found.source, engine)
        except OSError as error:
            raise ShiftalignError(
                f"cannot store the converted model: {error}. Free some space, or set "
                "HF_ASSETS_CACHE to a folder that can be written"
            ) from error

    @classmethod
    def uncached(cls, source: "SourceModel", engine: Engine) -> "Backbone":
        """Converted into a temporary folder, which lasts as long as it does."""
        return _in_temporary(
            source.name, engine, partial(source.convert, quantized=engine.quantized)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """With all its files. Only one that was converted from memory is ever pickled."""
        files = {path.name: path.read_bytes() for path in sorted(self._folder.path.iterdir())}
        return _in_temporary, (self.name, self.engine, partial(_write_files, files))

    def close(self) -> None:
        self._folder.close()

    def encoder_layers(self, layers: Sequence[int], *, attention: bool) -> EncoderRun:
        """Layer 0 is the embedding. Nothing above the highest is run."""
        stack = self.config.encoder
        compiled = self.compile(
            partial(named_outputs, stack=stack, layers=layers, attention=attention)
        )
        return lambda sentences: compiled.tensors(self.inputs("encoder", stack, sentences)[0])

    def adapted(self, adapters: Weights) -> "Backbone":
        """Another encoder, which shares this one's files."""
        if not adapters:
            return self
        other = object.__new__(Backbone)  # `copy.copy` would copy the files, as pickling does.
        vars(other).update(vars(self))
        other.unadapted, other.weights = self, MergedWeights(self.weights, adapters)
        stack = adapted_stack(self.config.encoder, adapters)
        other.config = replace(self.config, encoder=stack, digest=whole_digest([self], [adapters]))
        return other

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


def whole_digest(backbones: Iterable[Backbone], other_weights: Iterable[Weights] = ()) -> str:
    """Of all about them that can change a result."""
    digest = hashlib.sha256()
    for text in dict.fromkeys(backbone.config.to_json() for backbone in backbones):
        digest.update(text.encode())
    for weights in other_weights:
        for name, array in sorted(weights.items()):
            digest.update(name.encode() + array.tobytes())
    return f"sha256:{digest.hexdigest()}"


def _check_conversion(name: str, engine: Engine, folder: Path) -> None:
    """Read a new folder back, and run a sentence through every layer."""
    backbone = Backbone(name, folder, replace(engine, device="cpu"))
    config = backbone.config
    with closing(backbone):
        ids = [config.unknown_id, *backbone.source_vocabulary.ids("a")]
        try:
            top = [config.encoder.n_layers]
            outputs = backbone.encoder_layers(top, attention=False)([ids])
            if config.decoder:
                outputs |= _decoder_outputs(backbone, config.decoder, ids)
        except ShiftalignError:
            raise
        except Exception as error:  # ONNX Runtime's have no common base.
            raise ShiftalignError(f"cannot load {name}: its weights do not fit together") from error
        for values in outputs.values():
            backbone.check_finite(values)


def _decoder_outputs(backbone: Backbone, decoder: StackConfig, ids: list[int]) -> dict[str, Array]:
    encoder = backbone.config.encoder
    inputs, packing = backbone.inputs("encoder", encoder, [ids])
    inputs |= backbone.inputs("decoder", decoder, [[0]])[0]
    inputs |= {"memory.spread": packing.spread(decoder.n_heads), "memory.bias": packing.key_bias()}
    network = partial(cross_attention, encoder=encoder, decoder=decoder, wanted=[decoder.n_layers])
    return backbone.compile(network)(inputs)


def _in_temporary(name: str, engine: Engine, fill: Callable[[Path], None]) -> Backbone:
    folder = Path(tempfile.mkdtemp())
    try:
        fill(folder)
        backbone = Backbone(name, folder, engine)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    weakref.finalize(backbone, _remove, folder, list(backbone.tables.values()), os.getpid())
    return backbone


def _write_files(files: Mapping[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).write_bytes(content)


def _remove(folder: Path, tables: Sequence[EmbeddingTable], owner: int) -> None:
    if os.getpid() == owner:  # A forked child must leave its parent's folder alone.
        for table in tables:
            table.close()
        shutil.rmtree(folder, ignore_errors=True)
