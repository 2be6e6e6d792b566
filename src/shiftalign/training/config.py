"""Load and check the settings of a training run: a preset, and a user's TOML file over it.

Each class is a table of that file. docs/training.md explains every setting.
"""

import tomllib
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

import pydantic
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import read_lines
from shiftalign.methods.table import Training

_PRESETS = Path(__file__).parent / "presets"
_MAX_LINE = 10_000  # Characters in a line, and lines in a file: far more than any settings need.

Share = Annotated[float, Field(ge=0, lt=1)]


class _SettingsTable(pydantic.BaseModel):
    """A table of settings, which refuses any setting that it does not know."""

    model_config = pydantic.ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class CorpusConfig(_SettingsTable):
    """The settings that decide which pairs are learned from, and how many are held out."""

    validation_pairs: PositiveInt
    max_words: PositiveInt
    max_ratio: Annotated[float, Field(ge=1)]


class SubwordConfig(_SettingsTable):
    """The settings of the BPE vocabulary that the two languages share."""

    merges: Annotated[int, Field(ge=1, le=500_000)]
    lowercase: bool


class ModelConfig(_SettingsTable):
    """The sizes of the translation Transformer."""

    shared: bool
    width: Annotated[int, Field(ge=2, le=4096, multiple_of=2)]
    ffn_width: Annotated[int, Field(ge=1, le=16384)]
    heads: PositiveInt
    encoder_layers: Annotated[int, Field(ge=1, le=48)]
    decoder_layers: Annotated[int, Field(ge=1, le=48)]
    max_pieces: Annotated[int, Field(ge=16, le=512)]


class GuideConfig(_SettingsTable):
    """The settings that say which heads learn the links of the counts method, and how strongly."""

    weight: NonNegativeFloat
    layer: int
    heads: PositiveInt
    pairs: PositiveInt
    labels: Share


class StageConfig(_SettingsTable):
    """The settings of one stage of training. `updates`, `epochs` and `clip` take 0 for no limit."""

    updates: NonNegativeInt
    epochs: NonNegativeInt
    batch_tokens: PositiveInt
    accumulate: Annotated[int, Field(ge=1, le=1024)]
    optimizer: Literal["adam", "muon"]
    learning_rate: PositiveFloat
    warmup: Annotated[float, Field(gt=0, lt=1)]
    schedule: Literal["linear", "inverse-sqrt"]
    weight_decay: NonNegativeFloat
    clip: NonNegativeFloat
    dropout: Share
    validations: PositiveInt
    keep: Literal["best", "last"]
    decay: Annotated[float, Field(gt=0, le=1)] = 0.8
    """The share of a linear schedule that is spent going down."""
    early_validations: Annotated[int, Field(ge=0, le=20)] = 0
    """How many more validations come before the first, each at half the time of the next."""

    shares_batches: ClassVar[bool] = True
    """Whether each core takes a part of a batch, which costs memory for each."""


class TranslationConfig(StageConfig):
    """The settings of the stage that trains the translation models."""

    label_smoothing: Share
    sampled_pieces: NonNegativeInt


class ModuleConfig(StageConfig):
    """The settings of the stage that trains a method's own weights."""

    layer: NonNegativeInt
    start: Literal["random", "attention"]
    standardize: bool
    alignment_weight: PositiveFloat = 0.05


class LabelConfig(_SettingsTable):
    """The settings that turn a model's scores into the links that a method learns from."""

    decoder: Literal["argmax", "hmm"]
    threshold: Share


class CheckpointConfig(_SettingsTable):
    """The settings that say how often a run is saved, and whether earlier models are kept."""

    seconds: NonNegativeFloat
    keep: bool


class RunConfig(_SettingsTable):
    """The settings that every training run has. `minutes` takes 0 for no time budget."""

    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    minutes: NonNegativeFloat = 0
    checkpoints: CheckpointConfig = CheckpointConfig(seconds=60, keep=False)


class TuneConfig(RunConfig):
    """The settings of a run that trains a method on a frozen translation model."""

    corpus: CorpusConfig
    labels: LabelConfig
    module: ModuleConfig

    @pydantic.model_validator(mode="after")
    def _set_a_limit(self) -> Self:
        """Give the run 15 minutes if it has neither a time budget nor a number of updates."""
        if not self.minutes and not self.module.updates:
            self.minutes = 15.0
        return self


class TrainConfig(TuneConfig):
    """The settings of a run that trains translation models first, and then a method on them."""

    subwords: SubwordConfig
    model: ModelConfig
    guide: GuideConfig
    translation: TranslationConfig

    @property
    def guided_layer(self) -> int:
        """Return the decoder layer that the guide trains, counted from 1."""
        return self.guide.layer % (self.model.decoder_layers + 1)

    @pydantic.model_validator(mode="after")
    def _set_a_limit(self) -> Self:
        """Give the run 60 minutes if it has no time budget and a stage has no number of updates."""
        if not self.minutes and not (self.translation.updates and self.module.updates):
            self.minutes = 60.0
        return self

    @pydantic.model_validator(mode="after")
    def _check_sizes(self) -> Self:
        """Refuse layers and heads that do not fit the model's sizes."""
        n_layers = self.model.decoder_layers
        if self.model.width % self.model.heads:
            raise ValueError("model.width must be a multiple of model.heads")
        if self.module.layer > n_layers:
            raise ValueError("module.layer is beyond model.decoder_layers")
        if not (0 < self.guide.layer <= n_layers or -n_layers <= self.guide.layer < 0):
            raise ValueError("guide.layer is not one of model.decoder_layers")
        if self.guide.heads > self.model.heads:
            raise ValueError("guide.heads is more than model.heads")
        return self


Config = TypeVar("Config", bound=TuneConfig)


def load(
    kind: type[Config],
    preset: str,
    path: str | None,
    training: Training | None = None,
    **arguments: object,
) -> Config:
    """Merge a preset, a method's own settings, a user's file and arguments into checked settings.

    Args:
        kind: The class of the result.
        preset: The name of a file in presets/.
        path: The user's TOML file, if there is one.
        training: The method's changes to any preset but the paper's.
        **arguments: Top-level settings. Those that are not None override all others.
    """
    fields = tomllib.loads((_PRESETS / f"{preset}.toml").read_text(encoding="utf-8"))
    method_settings = training.settings if training and preset != "paper" else {}
    user_settings = _read(path) if path else {}
    for name, value in [*method_settings.items(), *user_settings.items()]:
        both_tables = isinstance(value, dict) and isinstance(fields.get(name), dict)
        fields[name] = fields[name] | value if both_tables else value
    fields |= {name: value for name, value in arguments.items() if value is not None}
    try:
        return kind.model_validate(fields)
    except pydantic.ValidationError as error:
        problems = "; ".join(_describe(problem, fields) for problem in error.errors())
        raise ShiftalignError(f"{path}: {problems}" if path else problems) from error


def _read(path: str) -> dict[str, Any]:
    """Parse a user's TOML file of settings, and refuse one that is too long to be that."""
    lines: list[str] = []
    for line in read_lines(path, "utf-8", _MAX_LINE):
        if line is None or len(lines) == _MAX_LINE:
            raise ShiftalignError(f"{path} is too long to be a file of settings")
        lines.append(line)
    try:
        return tomllib.loads("\n".join([*lines, ""]))
    except (ValueError, RecursionError) as error:
        raise ShiftalignError(f"{path} is not valid TOML: {error}") from error


def _describe(problem: Any, fields: dict[str, Any]) -> str:
    """Put one of pydantic's validation errors into words, with a hint for a misplaced setting."""
    name = ".".join(map(str, problem["loc"]))
    if not name:
        return str(problem["ctx"]["error"])
    if problem["type"] != "extra_forbidden":
        return f"{name} is {problem['input']!r:.40}, but {problem['msg'].removeprefix('Input ')}"
    *table, key = problem["loc"]
    if key in TrainConfig.model_fields:
        hint = "it goes above the first table" if table else "it is for 'train' only"
        return f"there is no setting {name} ({hint})"
    other_tables = [
        f"[{table_name}]"
        for table_name, settings in fields.items()
        if isinstance(settings, dict) and key in settings and [table_name] != table
    ]
    hint = f" (it goes under {' or '.join(other_tables)})" if other_tables else ""
    return f"there is no setting {name}{hint}"
