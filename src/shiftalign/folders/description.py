"""What model folders of every kind have in common. docs/formats.md has the formats."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from shiftalign.backbones.cache import model_files
from shiftalign.errors import ShiftalignError
from shiftalign.version import __version__

FORMAT_VERSION = 2
"""The newest that is read. A folder is written in the oldest that can hold it."""
DESCRIPTION = "shiftalign.json"


def is_model_folder(source: object) -> bool:
    return isinstance(source, str | Path) and (Path(source) / DESCRIPTION).is_file()


@contextmanager
def reading(folder: Path) -> Iterator[dict[str, Any]]:
    """Gives the description. Whatever then goes wrong is reported as damage."""
    try:
        fields = json.loads((folder / DESCRIPTION).read_bytes())
        if fields["format_version"] not in range(1, FORMAT_VERSION + 1):
            raise ShiftalignError(
                f"{folder} is a {fields['kind']} folder of format {fields['format_version']}, and "
                f"shiftalign {__version__} reads formats up to {FORMAT_VERSION}. Upgrade "
                "shiftalign"
            )
        yield fields
    except KeyError as error:
        raise ShiftalignError(f"the model folder {folder} is damaged: it lacks {error}") from error
    except (OSError, ValueError, TypeError, AttributeError, SafetensorError) as error:
        raise ShiftalignError(f"the model folder {folder} is damaged: {error}") from error


def fingerprint(folder: Path) -> str:
    """Of the description, which has the hashes of any inner models, and the weights beside it."""
    digest = hashlib.sha256()
    for path in folder / DESCRIPTION, *sorted(folder.glob("*.safetensors")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def describe(folder: Path, kind: str, fields: dict[str, Any], version: int = 1) -> None:
    fields = {"format_version": version, "kind": kind, **fields}
    text = json.dumps(fields, indent=2, ensure_ascii=False)
    (folder / DESCRIPTION).write_text(text + "\n", encoding="utf-8")


def take_in(model: str, folder: Path, name: str) -> str:
    """How a description refers to a model. One that is not on the hub is copied in as `name`."""
    if not Path(model).is_dir():
        return model
    if Path(model).resolve() != (folder / name).resolve():
        (folder / name).mkdir(exist_ok=True)
        for path in model_files(Path(model)):
            shutil.copyfile(path, folder / name / path.name)
    return f"./{name}"


def locate(reference: str, folder: Path) -> str:
    return str(folder / reference) if reference.startswith("./") else reference
