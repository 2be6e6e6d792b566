"""The table of methods. To add a method, write its file and give it a row in `METHODS`.

A row names its code by path, so that the command line can list the methods without importing them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any

from shiftalign.errors import missing_extra


class ModelKind(Enum):
    """What a method reads. Two models of different kinds can be fused, in this order."""

    ENCODER = "an encoder"
    TRANSLATION = "a translation model"
    STATISTICAL = "a statistical model"


@dataclass(frozen=True, kw_only=True)
class Training:
    """How a method is trained, and what it then stores.

    Args:
        from_corpus: The function behind `train`, under `shiftalign.training`. For a method that
            reads a translation model it takes `Stages`, returns each direction's weights, and
            serves `tune` too. For any other it takes a `TrainingRequest`, and writes the folder.
        from_gold: The function behind `tune --gold`.
        from_teacher: The function behind --teach, which gives its head's new weights.
        folder_files: What its model folder may hold, beside the description.
        folder_kind: The `kind` in that description, if it is not the method's name.
        takes_labels: Whether it can learn from another aligner's links.
        needs_both_directions: Unless it is given such links.
        translation_share: Of a budget for `train`, the share that the translation models get.
        settings: What it changes in the presets that are made for a CPU.
    """

    from_corpus: str | None = None
    from_gold: str | None = None
    from_teacher: str | None = None
    folder_files: tuple[str, ...]
    folder_kind: str | None = None
    takes_labels: bool = False
    needs_both_directions: bool = False
    translation_share: float = 0.7
    settings: Mapping[str, Mapping[str, object]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Method:
    """One row of the table.

    Args:
        name: The value of --method.
        reads: The kind of model that it needs.
        loader: Under `shiftalign.methods`: what makes a `LoadedMethod` from a `MethodRequest`.
        takes_layers: Whether --layer and --heads apply to it.
        default_samples: The default of --samples, if that applies to it.
        needs_torch: Whether it runs in torch, and so in float32, on every device.
        needs_own_folder: Whether its model must be a folder that was trained for it.
        learns_from_input: Whether, given no model, it learns from the pairs that it aligns.
        links_itself: Whether it is a `LinkingMethod`. Such a one takes --fast, can learn over
            Ray, and can be fused with a --model while it learns from the input.
        extra: The extra that it needs, and a module of it, if the light install lacks it.
        guides_translation: Whether it can align a translation while that is being written.
        training: None if there is nothing to train.
    """

    name: str
    reads: ModelKind
    loader: str
    takes_layers: bool = False
    default_samples: int | None = None
    needs_torch: bool = False
    needs_own_folder: bool = False
    learns_from_input: bool = False
    links_itself: bool = False
    extra: tuple[str, str] | None = None
    guides_translation: bool = False
    training: Training | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is the row itself, since rows are compared by identity."""
        return _row_named, (self.name,)

    def check_installed(self) -> None:
        if self.extra and find_spec(self.extra[1]) is None:
            raise missing_extra(f"--method {self.name}", self.extra[0])

    @property
    def folder_kind(self) -> str | None:
        if self.training is None:
            return None
        return self.training.folder_kind or self.name


_TRANSLATION_FILES = (
    "modules.safetensors",
    "forward",
    "reverse",
    "both",
    "settings.toml",
    "logs",
    "checkpoints",
)
_THOT_FILES = ("forward", "reverse", "words.json")

_ROWS = [
    Method(
        name="shift-aet",
        reads=ModelKind.TRANSLATION,
        loader="shift_aet:ShiftAet",
        needs_own_folder=True,
        guides_translation=True,
        training=Training(
            from_corpus="shift_aet:train",
            folder_files=_TRANSLATION_FILES,
            takes_labels=True,
            translation_share=0.94,
        ),
    ),
    Method(
        name="shift-att",
        reads=ModelKind.TRANSLATION,
        loader="shift_att:ShiftAtt",
        takes_layers=True,
        guides_translation=True,
    ),
    Method(
        name="naive-att",
        reads=ModelKind.TRANSLATION,
        loader="baselines.naive_att:NaiveAtt",
        takes_layers=True,
        guides_translation=True,
    ),
    Method(
        name="similarity",
        reads=ModelKind.ENCODER,
        loader="similarity:Similarity",
        takes_layers=True,
        training=Training(
            from_gold="link_head.tune:tune",
            folder_files=("head.safetensors", "adapters.safetensors", "encoder", "NOTICE"),
            folder_kind="link-head",
        ),
    ),
    Method(
        name="counts",
        reads=ModelKind.STATISTICAL,
        loader="counts.method:CountsMethod",
        learns_from_input=True,
        links_itself=True,
        extra=("counts", "numba"),
        training=Training(
            from_corpus="counts.train:train",
            from_gold="counts.tune:tune",
            from_teacher="counts.teach:teach",
            folder_files=("words.json", "counts.safetensors", "head.safetensors", "NOTICE"),
        ),
    ),
    Method(name="pd", reads=ModelKind.TRANSLATION, loader="baselines.pd:PredictionDifference"),
    Method(
        name="smoothgrad",
        reads=ModelKind.TRANSLATION,
        loader="baselines.smoothgrad:SmoothGrad",
        default_samples=30,
        needs_torch=True,
    ),
    Method(
        name="sd-smoothgrad",
        reads=ModelKind.TRANSLATION,
        loader="baselines.sd_smoothgrad:SdSmoothGrad",
        default_samples=30,
        needs_torch=True,
    ),
    Method(
        name="add-sgd",
        reads=ModelKind.TRANSLATION,
        loader="baselines.add_sgd:AddSgd",
        needs_torch=True,
        needs_own_folder=True,
        training=Training(
            from_corpus="baselines.add_sgd:train",
            folder_files=_TRANSLATION_FILES,
            settings={"module": {"learning_rate": 8e-3}},
        ),
    ),
    Method(
        name="mtl-fullc",
        reads=ModelKind.TRANSLATION,
        loader="baselines.mtl_fullc:MtlFullc",
        needs_torch=True,
        needs_own_folder=True,
        training=Training(
            from_corpus="baselines.mtl_fullc:train",
            folder_files=_TRANSLATION_FILES,
            takes_labels=True,
            settings={
                # At the paper's 0.05, a short run ends worse than its own labels.
                "module": {"learning_rate": 4e-3, "alignment_weight": 2.0},
                "labels": {"decoder": "argmax", "threshold": 0.0},
            },
        ),
    ),
    Method(
        name="bao-guided",
        reads=ModelKind.TRANSLATION,
        loader="baselines.bao_guided:BaoGuided",
        needs_torch=True,
        needs_own_folder=True,
        training=Training(
            from_corpus="baselines.bao_guided:train",
            folder_files=_TRANSLATION_FILES,
            takes_labels=True,
            needs_both_directions=True,
            settings={"module": {"learning_rate": 8e-3}},
        ),
    ),
    Method(
        name="fast-align",
        reads=ModelKind.STATISTICAL,
        loader="baselines.fast_align:FastAlign",
        learns_from_input=True,
        training=Training(from_corpus="baselines.statistical:train", folder_files=_THOT_FILES),
    ),
    Method(
        name="ibm4",
        reads=ModelKind.STATISTICAL,
        loader="baselines.ibm4:Ibm4",
        learns_from_input=True,
        training=Training(from_corpus="baselines.statistical:train", folder_files=_THOT_FILES),
    ),
]

METHODS = {method.name: method for method in _ROWS}

DEFAULT_METHODS = {
    ModelKind.ENCODER: METHODS["similarity"],
    ModelKind.TRANSLATION: METHODS["shift-att"],
}
"""For a model that was not trained for any."""

GUIDING_METHODS = [method.name for method in _ROWS if method.guides_translation]

DEFAULT_TO_TRAIN = METHODS["shift-aet"]

FOR_CORPORA = METHODS["counts"]
"""The best of those that need nothing but their input."""


def _row_named(name: str) -> Method:
    return METHODS[name]


def resolve(package: str, path: str) -> Any:
    """Import what a row names, as in resolve('methods', method.loader)."""
    return resolve_name(f"shiftalign.{package}.{path}")
