"""What model folders of every kind have in common. docs/formats.md has the formats."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from shiftalign.errors import ShiftalignError
from shiftalign.models.cache import model_files
from shiftalign.version import __version__

FORMAT_VERSION = 1
DESCRIPTION = "shiftalign.json"
_ON_TRANSLATORS = {
    *("modules.safetensors", "forward", "reverse", "both"),
    *("settings.toml", "logs", "checkpoints"),
}
CONTENTS = {
    "link-head": {"head.safetensors", "encoder", "NOTICE"},
    **dict.fromkeys(("shift-aet", "add-sgd", "mtl-fullc", "bao-guided"), _ON_TRANSLATORS),
    **{kind: {"forward", "reverse", "words.json"} for kind in ("fast-align", "ibm4")},
}
"""What each kind of folder may hold, beside its description."""


def is_model_folder(source: object) -> bool:
    return isinstance(source, str | Path) and (Path(source) / DESCRIPTION).is_file()


@contextmanager
def reading(folder: Path) -> Iterator[dict[str, Any]]:
    """Gives the description. Whatever then goes wrong is reported as damage."""
    try:
        fields = json.loads((folder / DESCRIPTION).read_bytes())
        if fields["format_version"] != FORMAT_VERSION or fields["kind"] not in CONTENTS:
            raise ShiftalignError(
                f"{folder} is a {fields['kind']} folder of format {fields['format_version']}, and "
                f"shiftalign {__version__} reads {', '.join(CONTENTS)} folders of format "
                f"{FORMAT_VERSION}. Upgrade shiftalign"
            )
        yield fields
    except KeyError as error:
        raise ShiftalignError(f"the model folder {folder} is damaged: it lacks {error}") from error
    except (OSError, ValueError, TypeError, AttributeError, SafetensorError) as error:
        raise ShiftalignError(f"the model folder {folder} is damaged: {error}") from error


def kind_of(source: Any) -> str | None:
    if not is_model_folder(source):
        return None
    with reading(Path(source)) as fields:
        return fields["kind"]


def fingerprint(folder: Path) -> str:
    """Of the description, which has the hashes of any inner models, and the weights beside it."""
    digest = hashlib.sha256()
    for path in folder / DESCRIPTION, *sorted(folder.glob("*.safetensors")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


@contextmanager
def writing(folder: Path) -> Iterator[Path]:
    """Gives a folder to fill. Once it is whole, it takes the place of any that was there."""
    folder = folder.resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=f"{folder.name}.", dir=folder.parent) as scratch:
            (new := Path(scratch) / "new").mkdir()
            yield new
            put_in_place(new, folder, Path(scratch) / "old")
    except (OSError, SafetensorError) as error:
        raise ShiftalignError(f"cannot write {folder}: {error}") from error


def describe(folder: Path, kind: str, fields: dict[str, Any]) -> None:
    fields = {"format_version": FORMAT_VERSION, "kind": kind, **fields}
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


def check_destination(folder: Path, *, force: bool) -> None:
    """`force` allows a model folder to be replaced, and never anything else."""
    try:
        if folder.exists() and any(folder.iterdir()):
            if not is_model_folder(folder):
                raise ShiftalignError(f"{folder} exists, and is not a model folder")
            if not force:
                raise ShiftalignError(f"{folder} already holds a model; --force replaces it")
            ours = {DESCRIPTION}.union(*CONTENTS.values())
            if others := sorted({path.name for path in folder.iterdir()} - ours):
                raise ShiftalignError(f"{folder} also holds {others[0]}, which would be lost")
        if Path.cwd().is_relative_to(folder.resolve()):
            raise ShiftalignError(f"{folder} is the current folder; name a new one")
        folder.resolve().parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder.resolve().parent).close()
    except OSError as error:
        raise ShiftalignError(f"cannot write {folder}: {error.strerror}") from error


def put_in_place(new: Path, folder: Path, aside: Path) -> None:
    """Whatever was there is moved `aside`."""
    if folder.exists():
        folder.rename(aside)
    new.rename(folder)
