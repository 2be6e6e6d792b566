"""Describe what `train` and `tune` are asked to do, and read their pairs, without torch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from shiftalign.formats.aligned import Labelled
from shiftalign.formats.bitext import Bitext
from shiftalign.methods.table import Method, Training
from shiftalign.reporting import LineReport
from shiftalign.runtime.engine import Engine
from shiftalign.text.words import Pair, SentencePair, as_pair, is_plainly_alignable, why_unalignable


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    """A request for a training run: where its result goes, and what it runs on."""

    output: Path
    engine: Engine
    force: bool = False
    """Whether a model folder, or another unfinished run, may be replaced."""
    started: float = field(default_factory=monotonic)
    """When the call began, by `time.monotonic`. The time budget counts from then."""
    share_cores: bool = True
    """Whether processes on one machine divide the engine's threads among them."""


@dataclass(frozen=True, kw_only=True)
class TrainingRequest(RunRequest):
    """A request to train a method on a corpus."""

    method: Method
    bitext: Bitext
    langs: tuple[str, str] | None = None
    labels: Sequence[str] = ()
    """The paths of files with another aligner's links, to learn from."""
    teach: int | None = None
    """How many pairs the default model is to label."""
    memory: float | None = None
    """The gigabytes in which counts are to be learned, or None for the default."""
    ray_address: str | None = None
    n_workers: int | None = None

    @property
    def training(self) -> Training:
        """Return the method's description of how it is trained."""
        assert self.method.training is not None
        return self.method.training


@dataclass(frozen=True, kw_only=True)
class GoldRequest(RunRequest):
    """A request to tune a model on gold links."""

    model: str
    labelled: Sequence[Labelled]
    langs: tuple[str, str] | None = None
    fast: bool = False
    trains_encoder: bool = False
    minutes: float | None = None
    seed: int | None = None


class GoldResult(NamedTuple):
    """The error rates on held-out gold pairs before and after tuning on the other pairs."""

    n_trained: int
    n_held_out: int
    aer_before: float
    aer_after: float
    is_unchanged: bool = False
    """Whether the model that it started from was kept, as the better."""
    is_unseen: bool = True
    """Whether the pairs were new to the model. If not, the rates say nothing of new text."""
    n_folds: int = 1
    """In how many runs of tuning the pairs were held out, a few in each."""

    def __str__(self) -> str:
        """Describe the two error rates, and what they were measured on."""
        rates = f"{self.aer_before:.1f} before, {self.aer_after:.1f} after tuning"
        if self.n_folds > 1:
            return (
                f"AER on {self.n_held_out} held-out pairs: {rates} on {self.n_trained} others, "
                f"by {self.n_folds}-fold cross-validation."
            )
        if self.is_unseen:
            return (
                f"AER on {self.n_held_out} held-out pairs: {rates} on the other {self.n_trained}."
            )
        return (
            "The model had already learned these pairs, so none is held out. AER on "
            f"{self.n_held_out} of them: {rates}. That does not show how it does on new text."
        )


def reported_pairs(bitext: Bitext) -> Iterator[Pair]:
    """Yield the words of each pair, and log a warning for each line that cannot be learned from."""
    return map(as_pair, reported_sentences(bitext))


def reported_sentences(bitext: Bitext) -> Iterator[SentencePair]:
    """Yield what `reported_pairs` does, but leave most tokenised strings unsplit."""
    report = LineReport(bitext.name, "learned from", strict=False, unit=bitext.unit)
    for row in bitext:
        if not bitext.raw and is_plainly_alignable(row.source) and is_plainly_alignable(row.target):
            report.check(row.line, row.error, ())
            yield row.source, row.target
        else:
            pair = bitext.words(row)
            report.check(row.line, row.error or why_unalignable(pair), ())
            yield pair
    report.close()
