"""Turn a model into a folder that loads at once: spec.json, weights, tables and vocabularies."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from shiftalign.backbones import hub
from shiftalign.backbones.cache import NoFastPathError
from shiftalign.backbones.config import BackboneConfig
from shiftalign.backbones.conversion.checkpoint import Checkpoint, read_json
from shiftalign.backbones.conversion.families import FAMILIES, has_fast_path
from shiftalign.backbones.conversion.generation import find_generation
from shiftalign.backbones.conversion.special_tokens import find_languages
from shiftalign.backbones.conversion.tokenizer_files import (
    TokenizerFiles,
    load_with_transformers,
    of_tokenizer,
    read_tokenizer,
)
from shiftalign.backbones.stored import seal
from shiftalign.errors import ShiftalignError, require


@dataclass(frozen=True)
class SourceModel:
    """A model and its tokenizer, before conversion."""

    name: str
    checkpoint: Checkpoint
    tokenizer: TokenizerFiles

    @classmethod
    def open(cls, name: str) -> "SourceModel":
        """A folder, or a hub name, which is downloaded. No code is taken from either."""
        if Path(name).is_file():
            raise ShiftalignError(f"{name} is a file; give the model's folder")
        on_hub = not Path(name).is_dir()
        held = hub.held_folder(name) if on_hub else None
        if held and not _check_family(read_json(held / "config.json"), name):
            raise NoFastPathError(name, held)  # As with a converted model, the hub is asked once.
        folder = hub.download_config(name) if on_hub else Path(name)
        if not (folder / "config.json").is_file():
            raise ShiftalignError(
                f"{name} is not a model folder: it has no config.json or shiftalign.json"
            )
        with _loading(name):
            config = read_json(folder / "config.json")
        is_fast = _check_family(config, name)
        if on_hub:
            hub.download_rest(name, folder, config["model_type"])
        if not is_fast:
            raise NoFastPathError(name, folder)
        with _loading(name):
            checkpoint = Checkpoint.read(folder)
            return cls(name, checkpoint, read_tokenizer(folder, checkpoint.config))

    @classmethod
    def in_memory(cls, source: Any) -> "SourceModel":
        """A transformers model, or a (model, tokenizer) tuple. Neither is changed."""
        model, tokenizer = (
            source if isinstance(source, tuple) and len(source) == 2 else (source, None)
        )
        if not hasattr(model, "config") or isinstance(tokenizer, str):
            raise ShiftalignError(
                "a model is a hub name, a folder, a transformers model or a (model, tokenizer) "
                f"tuple, not {source!r:.80}"
            )
        name, checkpoint = model.name_or_path or type(model).__name__, Checkpoint.of_model(model)
        is_fast = _check_family(checkpoint.config, name)
        with _loading(name):
            if tokenizer is None:
                tokenizer = load_with_transformers(model.name_or_path)
            if not is_fast:
                raise NoFastPathError(name, (model, tokenizer))
            return cls(name, checkpoint, of_tokenizer(tokenizer, checkpoint.config))

    def convert(self, folder: Path, *, quantized: bool) -> None:
        tokenizer, model_type = self.tokenizer, self.checkpoint.config["model_type"]
        is_t5 = model_type in ("t5", "mt5")
        with _loading(self.name):
            parts = FAMILIES[model_type](self.checkpoint)
            parts.check_shapes()
            unknown_id = tokenizer.id_of("unk")
            config = BackboneConfig(
                encoder=parts.stacks["encoder"],
                decoder=parts.stacks.get("decoder"),
                languages=find_languages(parts, tokenizer),
                max_pieces=parts.max_pieces,
                unknown_id=unknown_id,
                control_ids=sorted({tokenizer.ids[k] for k in tokenizer.special} - {unknown_id}),
                fingerprint=parts.fingerprint(),
                digest=parts.digest(),
                vocabulary_digest=tokenizer.digest(),
                half_type="bfloat16" if is_t5 else "float16",  # T5's activations overflow float16.
                glue_punctuation=is_t5,
                generation=find_generation(parts, tokenizer) if "decoder" in parts.stacks else None,
            )
        tokenizer.save(folder)
        try:
            parts.save(folder, quantized=quantized)
        except FloatingPointError as error:
            raise ShiftalignError(
                f"the embeddings of {self.name} overflow; try --float32"
            ) from error
        except SafetensorError as error:
            raise OSError(str(error)) from error
        (folder / "spec.json").write_text(config.to_json(), encoding="utf-8")
        seal(folder)


def _check_family(config: Mapping[str, Any], name: str) -> bool:
    """Whether it can be converted. If not, it is an encoder that transformers can run."""
    model_type = config.get("model_type")
    if isinstance(model_type, str):
        with _loading(name):
            if has_fast_path(config):
                return True
        if not config.get("is_encoder_decoder"):
            require(f"{name}, a model of type {model_type!r},", "torch", "transformers")
            from shiftalign.backbones.any_encoder import is_encoder

            if is_encoder(model_type):
                return False
    raise ShiftalignError(
        f"{name} is a model of type {model_type!r}. Supported types: {', '.join(FAMILIES)}, and "
        "any other encoder that transformers has"
    )


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except ShiftalignError as error:
        raise ShiftalignError(f"cannot load {name}: {error}") from error
    except KeyError as error:
        raise ShiftalignError(f"cannot load {name}: its settings lack {error}") from error
    except (TypeError, ValueError, AttributeError, ArithmeticError, IndexError) as error:
        raise ShiftalignError(f"cannot load {name}: its settings are wrong: {error}") from error
