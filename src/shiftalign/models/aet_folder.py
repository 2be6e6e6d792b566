"""A model folder that holds what a method learned on translation models."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import safetensors.numpy

from shiftalign.engines.ops import Array, Weights
from shiftalign.models.folder import describe, locate, reading, take_in
from shiftalign.models.spec import Frame

UNNAMED = ("source", "target")
"""Stand for the languages of a corpus that did not name them."""

_WEIGHTS = "modules.safetensors"
_PARTS = ("query.weight", "query.bias", "key.weight", "key.bias")


@dataclass(frozen=True)
class Selection:
    """What Shift-Att reads: the heads if there are any, or else the layer."""

    layer: int
    heads: str | None = None


@dataclass(frozen=True)
class OneWay:
    model: str
    """A hub name or a folder."""
    fingerprint: str
    frame: Frame
    selection: Selection
    module_layer: int
    module: Weights


@dataclass(frozen=True)
class AetModel:
    langs: tuple[str, str]
    directions: dict[str, OneWay]
    """'forward', 'reverse' or both, as seen from the corpus that it learned from."""
    telling_words: tuple[list[str], list[str]]
    """Common on one side of that corpus and not on the other, case-folded."""
    method: str
    """The folder's kind."""


def load(folder: Path) -> AetModel:
    with reading(folder) as fields:
        weights = safetensors.numpy.load_file(folder / _WEIGHTS)
        directions = {
            name: OneWay(
                locate(way["model"], folder),
                way["fingerprint"],
                Frame(**{part: list(map(int, ids)) for part, ids in way["frame"].items()}),
                Selection(int(way["layer"]), way["heads"] and str(way["heads"])),
                int(way["module_layer"]),
                _module(weights, name, fields["kind"]),
            )
            for name, way in sorted(fields["directions"].items())
        }
        if not directions or directions.keys() - {"forward", "reverse"}:
            raise ValueError("its directions are not forward, reverse or both")
        source, target = map(str, fields["langs"])
        first, second = (list(map(str, words)) for words in fields["telling_words"])
        return AetModel((source, target), directions, (first, second), fields["kind"])


def _module(weights: Weights, direction: str, kind: str) -> Weights:
    own = {k.partition(".")[2]: x for k, x in weights.items() if k.startswith(f"{direction}.")}
    return {part: own[part] for part in _PARTS} if kind == "shift-aet" else own


def write(model: AetModel, folder: Path) -> None:
    ways = model.directions
    weights: dict[str, Array] = {}
    shared = len(ways) == 2 and len({way.model for way in ways.values()}) == 1
    directions: dict[str, Any] = {}
    for name, way in ways.items():
        weights |= {f"{name}.{part}": x for part, x in way.module.items()}
        directions[name] = {
            "model": take_in(way.model, folder, "both" if shared else name),
            "fingerprint": way.fingerprint,
            "frame": asdict(way.frame),
            **asdict(way.selection),
            "module_layer": way.module_layer,
        }
    (folder / _WEIGHTS).write_bytes(safetensors.numpy.save(weights))
    fields = {"langs": model.langs, "directions": directions, "telling_words": model.telling_words}
    describe(folder, model.method, fields)
