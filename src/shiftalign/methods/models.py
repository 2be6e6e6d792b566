"""Open what a user names as a model: a backbone by itself, or a folder that was trained on one."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from shiftalign.backbones.backbone import Backbone
from shiftalign.errors import ShiftalignError
from shiftalign.folders import description
from shiftalign.methods.table import METHODS, Method, ModelKind
from shiftalign.runtime.engine import Engine
from shiftalign.version import __version__

DEFAULT_ENCODER = "sentence-transformers/LaBSE"
SHIPPED_HEADS = Path(__file__).parent.parent / "heads"
ACCURATE = "accurate"
"""What --model calls the largest of the shipped models."""


@dataclass(frozen=True)
class Model:
    """One --model. What a folder holds is left for its method to load."""

    name: str
    kind: ModelKind
    backbone: Backbone | None = None
    """If the model is a backbone by itself."""
    folder: Path | None = None
    """If it is a model folder."""
    trained_for: Method | None = None
    """The method whose folder it is."""


def open_model(source: Any, engine: Engine) -> Model:
    """From a hub name, a folder, a transformers model, or a (model, tokenizer) tuple."""
    if isinstance(source, str) and source == ACCURATE and not Path(source).exists():
        return replace(open_model(SHIPPED_HEADS / ACCURATE, engine), name=ACCURATE)
    if method := method_of_folder(source):
        return Model(str(source), method.reads, folder=Path(source), trained_for=method)
    if isinstance(source, str | Path):
        _refuse_unfinished(Path(str(source).rstrip("/").removesuffix(".partial")))
    backbone = Backbone.load(source, engine)
    kind = ModelKind.TRANSLATION if backbone.config.decoder else ModelKind.ENCODER
    return Model(backbone.name, kind, backbone)


def open_translation_model(source: Any, engine: Engine) -> Model:
    model = open_model(source, engine)
    if model.kind is not ModelKind.TRANSLATION:
        raise ShiftalignError(
            f"{model.name} is {model.kind.value}. Give a translation model, such as "
            "google-t5/t5-small"
        )
    return model


def method_of_folder(source: Any) -> Method | None:
    """None if this is no model folder."""
    if not description.is_model_folder(source):
        return None
    by_kind = {method.folder_kind: method for method in METHODS.values() if method.folder_kind}
    with description.reading(Path(source)) as fields:
        if fields["kind"] not in by_kind:
            raise ShiftalignError(
                f"{source} is a {fields['kind']} folder, and shiftalign {__version__} reads "
                f"{', '.join(by_kind)} folders. Upgrade shiftalign"
            )
        return by_kind[fields["kind"]]


def folder_files() -> set[str]:
    """Every name that a model folder of some kind may hold."""
    trainings = [method.training for method in METHODS.values() if method.training]
    return {name for training in trainings for name in training.folder_files}


def load_fitted(
    model: str, fingerprint: str, digest: str | None, folder_name: str, engine: Engine
) -> Backbone:
    """The backbone that a folder refers to, if it still has the weights that were trained on."""
    backbone = Backbone.load(model, engine)
    if backbone.config.fingerprint != fingerprint or digest not in (None, backbone.config.digest):
        raise ShiftalignError(
            f"{folder_name} was fitted to other weights than {model} has now. Point its "
            f"{description.DESCRIPTION} at the old weights, or tune again"
        )
    return backbone


def _refuse_unfinished(path: Path) -> None:
    if not path.exists() and Path(f"{path}.partial/run.json").is_file():
        raise ShiftalignError(
            f"{path} is still being trained, in {path}.partial. If that run was stopped, repeat "
            "its command to finish it"
        )
