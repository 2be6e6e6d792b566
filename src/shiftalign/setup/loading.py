"""Load what a user names as a model: a backbone alone, or a folder with what was fitted to one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shiftalign.engines.engine import Engine
from shiftalign.errors import ShiftalignError
from shiftalign.models import aet_folder, folder, head_folder
from shiftalign.models.backbone import Backbone
from shiftalign.settings import GRADIENT_METHODS, STATISTICAL_METHODS, TRAINED_BASELINES


@dataclass(frozen=True)
class Loaded:
    name: str
    backbone: Backbone
    """Of a folder with two, the first."""
    head: head_folder.LinkHead | None = None
    aet: aet_folder.AetModel | None = None

    @property
    def translates(self) -> bool:
        return self.backbone.spec.decoder is not None


def load_model(source: Any, engine: Engine) -> Loaded:
    if (kind := folder.kind_of(source)) is None:
        if isinstance(source, str | Path):
            _refuse_unfinished(Path(str(source).rstrip("/").removesuffix(".partial")))
        backbone = Backbone.load(source, engine)
        return Loaded(backbone.name, backbone)
    name = str(source)
    if kind in STATISTICAL_METHODS:
        raise ShiftalignError(f"{name} is a statistical model, which can only align")
    if kind == head_folder.KIND:
        head = head_folder.load(Path(name))
        return Loaded(name, load_fitted(head.encoder, head.fingerprint, name, engine), head=head)
    aet = aet_folder.load(Path(name))
    first = next(iter(aet.directions.values()))
    return Loaded(name, load_fitted(first.model, first.fingerprint, name, engine), aet=aet)


def needs_float32(method: str | None, models: Sequence[Any]) -> bool:
    """Methods that run in torch cannot read int8 weights."""
    names = [method] if method else map(folder.kind_of, models)
    return any(name in GRADIENT_METHODS + TRAINED_BASELINES for name in names)


def load_fitted(model: str, fingerprint: str, folder_name: str, engine: Engine) -> Backbone:
    backbone = Backbone.load(model, engine)
    if backbone.spec.fingerprint != fingerprint:
        raise ShiftalignError(
            f"{folder_name} was fitted to other weights than {model} has now. Point its "
            f"{folder.DESCRIPTION} at the old weights, or tune again"
        )
    return backbone


def _refuse_unfinished(path: Path) -> None:
    if not path.exists() and Path(f"{path}.partial/run.json").is_file():
        raise ShiftalignError(
            f"{path} is still being trained, in {path}.partial. If that run was stopped, repeat "
            "its command to finish it"
        )
