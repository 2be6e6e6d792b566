"""A model folder that holds what a method learned on translation models."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import safetensors.numpy

from shiftalign.backbones.config import SpecialTokens
from shiftalign.folders.description import describe, locate, reading, take_in
from shiftalign.runtime.ops import Array, Weights

UNNAMED = ("source", "target")
"""Stand for the languages of a corpus that did not name them."""

_WEIGHTS = "modules.safetensors"


@dataclass(frozen=True)
class Selection:
    """What Shift-Att reads: the heads if there are any, or else the layer."""

    layer: int
    heads: str | None = None


@dataclass(frozen=True)
class TrainedDirection:
    """One direction's translation model, and the weights that a method learned on it."""

    model: str
    """A hub name or a folder."""
    fingerprint: str
    special_tokens: SpecialTokens
    selection: Selection
    module_layer: int
    module: Weights
    digest: str | None
    """Of all the model's weights. A folder from 0.1.0 has only the fingerprint."""


@dataclass(frozen=True)
class TranslationFolder:
    """What a folder of any method that reads translation models holds."""

    langs: tuple[str, str]
    directions: dict[str, TrainedDirection]
    """'forward', 'reverse' or both, as seen from the corpus that it learned from."""
    telling_words: tuple[list[str], list[str]]
    """Common on one side of that corpus and not on the other, case-folded."""
    kind: str
    """The name of the method that it was trained for."""


def load(folder: Path) -> TranslationFolder:
    with reading(folder) as fields:
        weights = safetensors.numpy.load_file(folder / _WEIGHTS)
        directions = {
            name: TrainedDirection(
                locate(trained["model"], folder),
                trained["fingerprint"],
                SpecialTokens(
                    **{part: list(map(int, ids)) for part, ids in trained["frame"].items()}
                ),
                Selection(int(trained["layer"]), trained["heads"] and str(trained["heads"])),
                int(trained["module_layer"]),
                _module(weights, name),
                trained.get("digest"),
            )
            for name, trained in sorted(fields["directions"].items())
        }
        if not directions or directions.keys() - {"forward", "reverse"}:
            raise ValueError("its directions are not forward, reverse or both")
        source, target = map(str, fields["langs"])
        first, second = (list(map(str, words)) for words in fields["telling_words"])
        return TranslationFolder((source, target), directions, (first, second), fields["kind"])


def _module(weights: Weights, direction: str) -> Weights:
    prefix = f"{direction}."
    return {name.removeprefix(prefix): x for name, x in weights.items() if name.startswith(prefix)}


def write(model: TranslationFolder, folder: Path) -> None:
    by_direction = model.directions
    weights: dict[str, Array] = {}
    shared = (
        len(by_direction) == 2 and len({trained.model for trained in by_direction.values()}) == 1
    )
    directions: dict[str, Any] = {}
    for name, trained in by_direction.items():
        weights |= {f"{name}.{part}": x for part, x in trained.module.items()}
        directions[name] = {
            "model": take_in(trained.model, folder, "both" if shared else name),
            "fingerprint": trained.fingerprint,
            "digest": trained.digest,
            "frame": asdict(trained.special_tokens),
            **asdict(trained.selection),
            "module_layer": trained.module_layer,
        }
    (folder / _WEIGHTS).write_bytes(safetensors.numpy.save(weights))
    fields = {"langs": model.langs, "directions": directions, "telling_words": model.telling_words}
    describe(folder, model.kind, fields)
