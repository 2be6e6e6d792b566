"""A model folder that holds a link head, and says which encoder it belongs to."""

from dataclasses import dataclass, replace
from pathlib import Path

import safetensors.numpy

from shiftalign.engines.ops import Weights
from shiftalign.models.folder import DESCRIPTION, describe, locate, reading, take_in, writing
from shiftalign.models.spec import Reading

KIND = "link-head"
_WEIGHTS = "head.safetensors"
_NOTICE = "NOTICE"


@dataclass(frozen=True)
class LinkHead:
    encoder: str
    """A hub name or a folder."""
    fingerprint: str
    reading: Reading
    vector_layer: int
    weights: Weights
    notice: str = ""
    """Credit and terms, which pass on to any head tuned from this one."""


def load(folder: Path) -> LinkHead:
    with reading(folder) as fields:
        layers = tuple(map(int, fields["layers"]))
        head = LinkHead(
            locate(fields["encoder"], folder),
            fields["fingerprint"],
            Reading(layers, float(fields["sharpness"]), bool(fields["centred"])),
            int(fields["vector_layer"]),
            safetensors.numpy.load_file(folder / _WEIGHTS),
        )
        # The head has a channel for each layer from 0, and three more.
        fits = head.weights["cells.shared.weight"].shape[1] == max(layers) + 4
        if not fits or min(layers) < 0 or not 0 <= head.vector_layer <= max(layers):
            raise ValueError(f"the layers in {DESCRIPTION} are not those of {_WEIGHTS}")
    if (folder / _NOTICE).is_file():
        return replace(head, notice=(folder / _NOTICE).read_text("utf-8", errors="replace"))
    return head


def save(head: LinkHead, folder: Path) -> None:
    with writing(folder) as new:
        _write(head, new)


def _write(head: LinkHead, folder: Path) -> None:
    if head.notice:
        (folder / _NOTICE).write_text(head.notice, encoding="utf-8")
    (folder / _WEIGHTS).write_bytes(safetensors.numpy.save(dict(head.weights)))
    fields = {
        "encoder": take_in(head.encoder, folder, "encoder"),
        "fingerprint": head.fingerprint,
        "layers": head.reading.layers,
        "sharpness": head.reading.sharpness,
        "centred": head.reading.centred,
        "vector_layer": head.vector_layer,
    }
    describe(folder, KIND, fields)
