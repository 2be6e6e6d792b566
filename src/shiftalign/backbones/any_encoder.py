"""An encoder of a family that has no fast path here, run by transformers in torch and float32."""

import copy
import math
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from shiftalign.backbones.backbone import Backbone, EncoderRun
from shiftalign.backbones.config import ANY_LANGUAGE, BackboneConfig, Languages, StackConfig
from shiftalign.backbones.conversion.checkpoint import Checkpoint
from shiftalign.backbones.conversion.parts import MAX_PIECES, digest_of
from shiftalign.backbones.conversion.tokenizer_files import (
    JsonTokenizer,
    load_with_transformers,
    of_tokenizer,
    quietly,
)
from shiftalign.backbones.vocabulary import Vocabulary
from shiftalign.errors import ShiftalignError
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.ops import Array
from shiftalign.runtime.torch_engine import one_thread


class TransformersEncoder(Backbone):
    """Offers only what the similarity method needs. It is loaded anew each time, and not cached."""

    is_converted = False

    def __init__(self, name: str, model: Any, tokenizer: Any, engine: Engine) -> None:
        """The model is its own, to change."""
        self.name, self.engine, self._tokenizer = name, engine, tokenizer
        tensors = Checkpoint.of_model(model).floats()
        # A checkpoint may lack the pooler, which is then drawn at random, and is never used.
        digest = digest_of({k: x for k, x in tensors.items() if "pooler" not in k})
        self._model = model.to(engine.device, torch.float32).eval()
        files = of_tokenizer(tokenizer, model.config.to_dict())
        if not isinstance(files, JsonTokenizer):
            raise ShiftalignError(f"its tokenizer, {type(tokenizer).__name__}, is not supported")
        special_tokens = files.around_text()
        trial = self._run(
            [[*special_tokens.before, *files.probe_ids(), *special_tokens.after]], True
        )
        unknown_id = files.ids.get(files.by_role.get("unk", ""), -1)
        n_positions = getattr(model.config, "max_position_embeddings", 0) or 0
        self.config = BackboneConfig(
            encoder=StackConfig(sum(key.startswith("states.") for key in trial) - 1, 0, 0, "", 0.0),
            decoder=None,
            languages=Languages({ANY_LANGUAGE: special_tokens}),
            # Some families' positions count from 2.
            max_pieces=min(n_positions - 2, MAX_PIECES) if n_positions > 2 else MAX_PIECES,
            unknown_id=unknown_id,
            control_ids=sorted({files.ids[token] for token in files.special} - {unknown_id}),
            fingerprint=digest[:16],
            digest=digest,
            vocabulary_digest=files.digest(),
        )
        with tempfile.TemporaryDirectory() as folder:
            files.save(Path(folder))
            self.source_vocabulary = Vocabulary(Path(folder), "source", self.config)
        self.target_vocabulary = self.source_vocabulary

    @classmethod
    def of(cls, name: str, source: Path | tuple[Any, Any], engine: Engine) -> "TransformersEncoder":
        """From its folder, or from a (model, tokenizer) in memory, which is copied."""
        try:
            with quietly():
                if isinstance(source, Path):
                    return cls(name, _load(source), load_with_transformers(str(source)), engine)
                model = copy.deepcopy(source[0].base_model)
                model.set_attn_implementation("eager")
                return cls(name, model, source[1], engine)
        except Exception as error:  # Each family fails with exceptions of its own.
            cause = str(error).strip().partition("\n")[0]
            raise ShiftalignError(f"cannot load {name}: {cause}") from error

    def __reduce__(self) -> tuple[Any, ...]:
        """The model itself cannot be pickled: once it has run, it holds transformers' hooks."""
        parts = type(self._model), self._model.config, self._model.state_dict()
        return _rebuilt, (self.name, *parts, self._tokenizer, self.engine)

    def encoder_layers(self, layers: Sequence[int], *, attention: bool) -> EncoderRun:
        wanted = [f"states.{layer}" for layer in layers]
        if attention:
            wanted += [f"attention.{layer}" for layer in range(1, max(layers) + 1)]

        def run(sentences: Sequence[Sequence[int]]) -> dict[str, Array]:
            outputs = self._run(sentences, attention)
            return {name: outputs[name] for name in wanted}

        return run

    @torch.inference_mode()
    def _run(self, sentences: Sequence[Sequence[int]], attention: bool) -> dict[str, Array]:
        """One at a time: not every family keeps padding out of the other pieces' states."""
        with one_thread(), self.engine.guarded():
            each = [self._run_one(ids, attention) for ids in sentences]
        longest, joined = max(map(len, sentences)), {}
        for name in each[0]:
            arrays = [outputs[name] for outputs in each]
            if name.startswith("states"):
                joined[name] = np.concatenate(arrays)
            else:
                margins = [(0, longest - x.shape[-1]) for x in arrays]
                joined[name] = np.stack(
                    [np.pad(x, [(0, 0), m, m]) for x, m in zip(arrays, margins, strict=True)]
                )
        return joined

    def _run_one(self, ids: Sequence[int], attention: bool) -> dict[str, Array]:
        if max(ids) >= getattr(self._model.config, "vocab_size", math.inf) or min(ids) < 0:
            raise ShiftalignError(f"the tokenizer of {self.name} has pieces that its weights lack")
        found = self._model(
            input_ids=torch.tensor([ids], device=self.engine.device),
            output_hidden_states=True,
            output_attentions=attention,
        )
        states = [x[0].cpu().numpy() for x in found.hidden_states]  # [pieces, width] each
        if any(x.shape != (len(ids), states[-1].shape[1]) for x in states):
            raise ShiftalignError("its layers do not all give one state for each piece")
        outputs = {f"states.{layer}": x for layer, x in enumerate(states)}
        maps = getattr(found, "attentions", None) or ()
        for layer in range(1, len(states) if attention else 0):
            is_square = len(maps) >= layer and maps[layer - 1].shape[2:] == (len(ids), len(ids))
            # A family with no plain attention gives a link head none to follow.
            weights = maps[layer - 1][0].cpu().numpy() if is_square else np.eye(len(ids))[None]
            outputs[f"attention.{layer}"] = weights.astype(np.float32)
        return outputs


def is_encoder(model_type: str) -> bool:
    """Whether transformers has it as a family that reads text both ways."""
    if model_type not in transformers.CONFIG_MAPPING:
        return False
    return transformers.CONFIG_MAPPING[model_type] in transformers.MODEL_FOR_MASKED_LM_MAPPING


def _rebuilt(
    name: str, family: Any, config: Any, weights: Any, tokenizer: Any, engine: Engine
) -> TransformersEncoder:
    model = family(config)
    model.set_attn_implementation("eager")
    model.load_state_dict(weights, strict=False)  # It may have had no pooler.
    return TransformersEncoder(name, model, tokenizer, engine)


def _load(folder: Path) -> Any:
    model, report = transformers.AutoModel.from_pretrained(
        folder, attn_implementation="eager", output_loading_info=True, trust_remote_code=False
    )
    if missing := sorted(name for name in report["missing_keys"] if "pooler" not in name):
        raise ShiftalignError(f"some of its weights are missing ({missing[0]})")
    return model
