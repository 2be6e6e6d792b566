"""Run the loop once over a list of batches, with the settings that suit a small head."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from shiftalign.errors import logger_for
from shiftalign.training.config import RunConfig, StageConfig
from shiftalign.training.loop.fit import fit
from shiftalign.training.loop.run import Run
from shiftalign.training.loop.task import Task

log = logger_for(__name__)

Item = TypeVar("Item")

_WARM_UP_STEPS = 20
_WEIGHT_DECAY = 0.1


class _HeadStage(StageConfig):
    """A head stays longer at its peak learning rate."""

    decay = 0.7
    shares_batches = False


class _SharedStage(_HeadStage):
    shares_batches = True


class _ListedBatches(Generic[Item]):
    """All of them count as one epoch."""

    def __init__(self, batches: Sequence[Sequence[Item]]) -> None:
        self._batches, self.per_epoch = batches, len(batches)

    def parts(self, number: int, n_parts: int) -> list[Sequence[Item]]:
        batch = self._batches[number % self.per_epoch]
        return [batch[k::n_parts] for k in range(min(n_parts, len(batch)))]


def fit_on_batches(
    run: Run[RunConfig],
    task: Task[Sequence[Item]],
    batches: Sequence[Sequence[Item]],
    learning_rate: float,
    time_share: float,
    *,
    shares_batches: bool = False,
) -> None:
    """It `shares_batches` among cores where a large network's steps are worth that."""
    settings = (_SharedStage if shares_batches else _HeadStage)(
        updates=len(batches),
        epochs=0,
        batch_tokens=1,  # Unused, since the batches are already made.
        accumulate=1,
        optimizer="muon",
        learning_rate=learning_rate,
        warmup=min(_WARM_UP_STEPS / len(batches), 0.99),
        schedule="linear",
        weight_decay=_WEIGHT_DECAY,
        clip=1.0,
        dropout=0.0,
        validations=1,
        keep="last",
    )
    deadline = run.workspace.deadline(task.name, time_share)
    n_updates = fit(run, task, settings, _ListedBatches(batches), deadline)
    if n_updates < len(batches):
        log.info("--minutes left time for %d of the %d updates.", n_updates, len(batches))
