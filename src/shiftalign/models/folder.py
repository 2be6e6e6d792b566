"""A model folder: a link head, and which encoder it belongs to. docs/tuning.md has the format."""

import json
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import safetensors.numpy
from safetensors import SafetensorError

from shiftalign.engines.ops import Weights
from shiftalign.errors import ShiftalignError
from shiftalign.models.cache import model_files
from shiftalign.models.spec import Reading
from shiftalign.version import __version__

FORMAT_VERSION = 1
DESCRIPTION = "shiftalign.json"
_WEIGHTS = "head.safetensors"
_NOTICE = "NOTICE"
_OWN_ENCODER = "./encoder"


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
        weights = safetensors.numpy.load_file(folder / _WEIGHTS)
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
    if (folder / _NOTICE).is_file():
        return replace(head, notice=(folder / _NOTICE).read_text("utf-8", errors="replace"))
    return head


def check_destination(folder: Path, *, force: bool) -> None:
    """`force` allows a model folder to be replaced, and never anything else."""
    try:
        if folder.exists() and any(folder.iterdir()):
            if not is_model_folder(folder):
                raise ShiftalignError(f"{folder} exists, and is not a model folder")
            if not force:
                raise ShiftalignError(f"{folder} already holds a model; --force replaces it")
            ours = {DESCRIPTION, _WEIGHTS, Path(_OWN_ENCODER).name, _NOTICE}
            if others := sorted({path.name for path in folder.iterdir()} - ours):
                raise ShiftalignError(f"{folder} also holds {others[0]}, which would be lost")
        folder.resolve().parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder.resolve().parent).close()
    except OSError as error:
        raise ShiftalignError(f"cannot write {folder}: {error.strerror}") from error


def save(head: LinkHead, folder: Path) -> None:
    """The folder appears only when whole, and takes the place of any that was there."""
    folder = folder.resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=f"{folder.name}.", dir=folder.parent) as scratch:
            new = Path(scratch) / "new"
            new.mkdir()
            _write(head, new)
            if folder.exists():
                folder.rename(Path(scratch) / "old")
            new.rename(folder)
    except (OSError, SafetensorError) as error:
        raise ShiftalignError(f"cannot write {folder}: {error}") from error


def _write(head: LinkHead, folder: Path) -> None:
    """An encoder that is not on the hub is copied in, so that the folder can be moved."""
    if head.notice:
        (folder / _NOTICE).write_text(head.notice, encoding="utf-8")
    encoder = head.encoder
    if Path(encoder).is_dir():
        (folder / _OWN_ENCODER).mkdir()
        for path in model_files(Path(encoder)):
            shutil.copyfile(path, folder / _OWN_ENCODER / path.name)
        encoder = _OWN_ENCODER
    (folder / _WEIGHTS).write_bytes(safetensors.numpy.save(dict(head.weights)))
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
