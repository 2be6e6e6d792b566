"""What `train` and `tune` ask for. Nothing here needs torch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from shiftalign.formats.aligned import Labelled
from shiftalign.formats.bitext import Bitext
from shiftalign.methods.table import Method, Training
from shiftalign.runtime.engine import Engine


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    """Where a run's result goes, and what it runs on."""

    output: Path
    engine: Engine
    force: bool = False
    """Whether a model folder, or another unfinished run, may be replaced."""
    started: float = field(default_factory=monotonic)
    """By `time.monotonic`. The budget counts from then."""
    share_cores: bool = True
    """Whether processes on one machine divide the engine's threads among them."""


@dataclass(frozen=True, kw_only=True)
class TrainingRequest(RunRequest):
    """A method, and the corpus that it is to learn from."""

    method: Method
    bitext: Bitext
    langs: tuple[str, str] | None = None
    labels: Sequence[str] = ()
    """Files of links to learn from."""
    teach: int | None = None
    """How many pairs the default model is to label."""
    ray_address: str | None = None
    n_workers: int | None = None

    @property
    def training(self) -> Training:
        assert self.method.training is not None
        return self.method.training


@dataclass(frozen=True, kw_only=True)
class GoldRequest(RunRequest):
    """A model, and the gold links that it is to be tuned on."""

    model: str
    labelled: Sequence[Labelled]
    langs: tuple[str, str] | None = None
    fast: bool = False
    trains_encoder: bool = False
    minutes: float | None = None
    seed: int | None = None


class GoldResult(NamedTuple):
    """How much tuning on some of the gold helped on the rest."""

    n_trained: int
    n_held_out: int
    aer_before: float
    aer_after: float
    is_unchanged: bool = False
    """Whether the model that it started from was kept, as the better."""
    is_unseen: bool = True
    """False if both models have learned the pairs that they were judged by."""
