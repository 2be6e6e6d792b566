"""A frozen encoder or translation model, read from a converted folder and ready to run."""

import hashlib
import os
import shutil
import tempfile
import weakref
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from shiftalign.backbones.adapters import MergedWeights, adapted_stack
from shiftalign.backbones.config import StackConfig, read_config
from shiftalign.backbones.stored import ConvertedFolder, EmbeddingTable
from shiftalign.backbones.transformer import Packing, encoder_layer_outputs
from shiftalign.backbones.vocabulary import Vocabulary
from shiftalign.errors import ShiftalignError
from shiftalign.formats.write_errors import writing_to_temporary_folder
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Array, Compiled, Network, Tensor, Weights

if TYPE_CHECKING:
    from shiftalign.backbones.conversion.convert import SourceModel


EncoderRun = Callable[[Sequence[Sequence[int]]], dict[str, Tensor]]
"""A function that runs an encoder on sentences of subword ids, and leaves the results on a device.

'states.LAYER' is [all subwords, width].
Any 'attention.LAYER' is [sentences, heads, queries, keys], with some padding on both.
"""


class Backbone:
    """A frozen model's weights, embedding tables and vocabularies, with the engine that runs it.

    Use `loading.load_backbone` to get one from a hub name, a folder or a transformers model.

    Args:
        name: The name by which messages and model folders refer to the model.
        folder: The folder that conversion wrote.
        engine: The device and the precision to run it with.
    """

    is_converted = True
    """Whether `transformer.py` runs the model. If not, the transformers library does."""
    unadapted: "Backbone | None" = None
    """The same encoder without adapters, if this one has them."""

    def __init__(self, name: str, folder: Path, engine: Engine) -> None:
        self.name, self.engine, self._folder = name, engine, ConvertedFolder(folder, name)
        self.weights: Weights = self._folder.weights
        self.tables = self._folder.tables
        self.config = read_config(folder)
        self.source_vocabulary = self.target_vocabulary = Vocabulary(folder, "source", self.config)
        if "target.spm" in self._folder.small_file_names:
            self.target_vocabulary = Vocabulary(folder, "target", self.config)
        self._position_weights = {
            weight_name: self.weights[weight_name]
            for weight_name in self.weights
            if weight_name.endswith((".positions", ".distance_bias"))
        }

    @classmethod
    def uncached(cls, source: "SourceModel", engine: Engine) -> "Backbone":
        """Convert a model into a temporary folder, which is deleted along with the result."""
        convert = partial(source.convert, quantized=engine.quantized)
        return _load_in_temporary_folder(source.name, engine, convert)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle all the converted files. Only a model that came from memory is ever pickled."""
        files = {path.name: path.read_bytes() for path in sorted(self._folder.path.iterdir())}
        return _load_in_temporary_folder, (self.name, self.engine, partial(_write_files, files))

    def close(self) -> None:
        """Close the model's open files. It cannot be run afterwards."""
        self._folder.close()

    def encoder_layers(self, layers: Sequence[int], *, attention: bool) -> EncoderRun:
        """Compile a function that gives these encoder layers' states, and any attention.

        Layer 0 is the embedding. No layer above the highest of `layers` is run.
        """
        stack = self.config.encoder
        compiled = self.compile(
            partial(encoder_layer_outputs, stack=stack, layers=layers, attention=attention)
        )

        def run(sentences: Sequence[Sequence[int]]) -> dict[str, Tensor]:
            """Run the encoder, with no more queries in a sentence than the longest one has."""
            inputs, packing = self.inputs("encoder", stack, sentences)
            n_queries = max(map(len, sentences))
            inputs["queries.spread"] = inputs["encoder.spread"][..., :n_queries]
            inputs["encoder.gather"] = packing.gather(stack.n_heads, n_queries)
            inputs["encoder.bias"] = inputs["encoder.bias"][:, :, :n_queries]
            return compiled.tensors(inputs)

        return run

    def adapted(self, adapters: Weights) -> "Backbone":
        """Return this encoder with adapters merged into its weights. The two share their files."""
        if not adapters:
            return self
        adapted = self._sharing_files()
        adapted.unadapted = self
        adapted.weights = MergedWeights(self.weights, adapters)
        adapted.config = replace(
            self.config,
            encoder=adapted_stack(self.config.encoder, adapters),
            digest=whole_digest([self], [adapters]),
        )
        return adapted

    def respelling(self) -> "Backbone":
        """Return this encoder, changed so that it respells words whose marks it does not know."""
        respelling = self._sharing_files()
        respelling.unadapted = self.unadapted or self  # This keeps the owner of the files alive.
        respelling.source_vocabulary = self.source_vocabulary.respelling
        respelling.target_vocabulary = self.target_vocabulary.respelling
        return respelling

    def _sharing_files(self) -> "Backbone":
        """Return a shallow copy. `copy.copy` would copy the files, as pickling does."""
        shallow_copy = object.__new__(type(self))
        vars(shallow_copy).update(vars(self))
        return shallow_copy

    def compile(
        self, network: Network, added: Weights | None = None, *, is_small_step: bool = False
    ) -> Compiled:
        """Compile a forward pass over the model's weights, which any `added` weights override."""
        weights = ChainMap(dict(added), self.weights) if added else self.weights  # type: ignore[arg-type]
        return self.engine.compile(
            network, weights, self.config.half_type, is_small_step=is_small_step
        )

    def inputs(
        self, side: str, stack: StackConfig, sentences: Sequence[Sequence[int]]
    ) -> tuple[dict[str, Array], Packing]:
        """Prepare sentences of subword ids for the `side` named 'encoder' or 'decoder'.

        Returns:
            The named arrays that `transformer.py` reads, and the layout of the batch's subwords.
        """
        packing = Packing([len(ids) for ids in sentences])
        ids = np.fromiter(chain.from_iterable(sentences), np.int64)
        inputs = {
            f"{side}.embedded": self.embed(side, stack, ids, packing.positions),
            f"{side}.spread": packing.spread(stack.n_heads),
            f"{side}.gather": packing.gather(stack.n_heads),
            f"{side}.bias": packing.self_bias(self.distance_bias(side), causal=side == "decoder"),
        }
        return inputs, packing

    def word_vectors(self, stack: StackConfig, ids: Array) -> Array:
        """Return the scaled embeddings of subword ids, without positions, as [ids, width]."""
        table = self.tables[stack.table]
        if ids.max() >= table.n_rows:
            raise ShiftalignError(
                f"the tokenizer of {self.name} has subwords that its weights lack"
            )
        vectors = table[ids]
        return (
            vectors if stack.embedding_scale == 1 else vectors * np.float32(stack.embedding_scale)
        )

    def embed(self, side: str, stack: StackConfig, ids: Array, positions: Array | int) -> Array:
        """Return subword embeddings plus any position embeddings of `side`, as [ids, width]."""
        embedded = self.word_vectors(stack, ids)
        position_table = self._position_weights.get(f"{side}.positions")
        if position_table is not None:
            embedded += position_table[positions]
        return embedded

    def distance_bias(self, side: str) -> Array | None:
        """Return the relative position bias of the 'encoder' or 'decoder', if it has one (T5).

        Its shape is [heads, key position - query position], with distance 0 in the middle.
        """
        return self._position_weights.get(f"{side}.distance_bias")

    def check_finite(self, values: Array) -> None:
        """Raise an error if some output of the model holds NaN or infinity."""
        if not np.isfinite(values).all():
            raise ShiftalignError(
                f"{self.name} gave values that are not finite; try `float32=True`"
            )


def whole_digest(backbones: Iterable[Backbone], other_weights: Iterable[Weights] = ()) -> str:
    """Return one hash of the models' weights and settings, and of any further weights.

    It changes whenever anything about them that can change a result does.
    """
    digest = hashlib.sha256()
    for config_json in dict.fromkeys(backbone.config.to_json() for backbone in backbones):
        digest.update(config_json.encode())
    for weights in other_weights:
        for name, array in sorted(weights.items()):
            digest.update(name.encode() + array.tobytes())
    return f"sha256:{digest.hexdigest()}"


def _load_in_temporary_folder(name: str, engine: Engine, fill: Callable[[Path], None]) -> Backbone:
    """Load the model that `fill` writes to a new folder, which lasts as long as the model does."""
    with writing_to_temporary_folder():
        folder = Path(tempfile.mkdtemp())
    try:
        with writing_to_temporary_folder():
            fill(folder)
        backbone = Backbone(name, folder, engine)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    weakref.finalize(backbone, _remove_folder, folder, list(backbone.tables.values()), os.getpid())
    return backbone


def _write_files(files: Mapping[str, bytes], folder: Path) -> None:
    """Write each file's content into the folder, under its name."""
    for name, content in files.items():
        (folder / name).write_bytes(content)


def _remove_folder(folder: Path, tables: Sequence[EmbeddingTable], owner_pid: int) -> None:
    """Close a temporary model's tables and delete its folder, unless this is a forked child."""
    if os.getpid() == owner_pid:
        for table in tables:
            table.close()
        shutil.rmtree(folder, ignore_errors=True)
