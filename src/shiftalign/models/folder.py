"""A model folder: a link head, and which encoder it belongs to. docs/tuning.md has the format."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from shiftalign.engines.ops import Weights
from shiftalign.errors import ShiftalignError
from shiftalign.models.cache import model_files
from shiftalign.models.spec import Reading
from shiftalign.version import __version__

FORMAT_VERSION = 1
DESCRIPTION = "shiftalign.json"
_WEIGHTS = "head.safetensors"
_OWN_ENCODER = "./encoder"


@dataclass(frozen=True)
class LinkHead:
    encoder: str
    """A hub name or a folder."""
    fingerprint: str
    reading: Reading
    vector_layer: int
    weights: Weights


def is_model_folder(source: object) -> bool:
    return isinstance(source, str | Path) and (Path(source) / DESCRIPTION).is_file()


def load(folder: Path) -> LinkHead:
    try:
        fields = json.loads((folder / DESCRIPTION).read_bytes())
        if fields["format_version"] != FORMAT_VERSION or fields["kind"] != "link-head":
            raise ShiftalignError(
                f"{folder} is a {fields['kind']} folder of format {fields['format_version']}, and "
                f"shiftalign {__version__} reads link-head folders of format {FORMAT_VERSION}. "
                "Upgrade shiftalign"
            )
        encoder, layers = str(fields["encoder"]), tuple(map(int, fields["layers"]))
        if encoder.startswith("./"):
            encoder = str(folder / encoder)
        reading = Reading(layers, float(fields["sharpness"]), bool(fields["centred"]))
        weights = {k: w.astype(np.float32) for k, w in load_file(folder / _WEIGHTS).items()}
        head = LinkHead(
            encoder, fields["fingerprint"], reading, int(fields["vector_layer"]), weights
        )
        # The head has a channel for each layer from 0, and three more.
        fits = weights["cells.shared.weight"].shape[1] == max(layers) + 4
        if not fits or min(layers) < 0 or not 0 <= head.vector_layer <= max(layers):
            raise ValueError(f"the layers in {DESCRIPTION} are not those of {_WEIGHTS}")
    except KeyError as error:
        raise ShiftalignError(f"the model folder {folder} is damaged: it lacks {error}") from error
    except (OSError, ValueError, TypeError, SafetensorError) as error:
        raise ShiftalignError(f"the model folder {folder} is damaged: {error}") from error
    return head


def save(head: LinkHead, folder: Path) -> None:
    """Into an existing folder. An encoder that is not on the hub is copied in."""
    encoder = head.encoder
    if Path(encoder).is_dir():
        (folder / _OWN_ENCODER).mkdir()
        for path in model_files(Path(encoder)):
            shutil.copyfile(path, folder / _OWN_ENCODER / path.name)
        encoder = _OWN_ENCODER
    save_file({k: np.ascontiguousarray(w) for k, w in head.weights.items()}, folder / _WEIGHTS)
    fields = {
        "format_version": FORMAT_VERSION,
        "kind": "link-head",
        "encoder": encoder,
        "fingerprint": head.fingerprint,
        "layers": head.reading.layers,
        "sharpness": head.reading.sharpness,
        "centred": head.reading.centred,
        "vector_layer": head.vector_layer,
    }
    (folder / DESCRIPTION).write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")
