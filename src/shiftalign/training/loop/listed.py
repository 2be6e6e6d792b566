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

# The shipped heads were trained with these values.
_WARM_UP_STEPS = 20
_WEIGHT_DECAY = 0.1


class _HeadStage(StageConfig):
    """The settings of a stage that trains a head, which stays longer at its peak learning rate."""

    decay: float = 0.7
    shares_batches = False


class _SharedStage(_HeadStage):
    """The settings of a head's stage in which the cores share each batch."""

    shares_batches = True


class _ListedBatches(Generic[Item]):
    """A fixed list of batches, which together count as one epoch."""

    def __init__(self, batches: Sequence[Sequence[Item]]) -> None:
        self._batches, self.per_epoch = batches, len(batches)

    def parts(self, number: int, n_parts: int) -> list[Sequence[Item]]:
        """Return the batch that has this number, dealt into at most `n_parts` parts."""
        batch = self._batches[number % self.per_epoch]
        return [batch[first::n_parts] for first in range(min(n_parts, len(batch)))]


def fit_on_batches(
    run: Run[RunConfig],
    task: Task[Sequence[Item]],
    batches: Sequence[Sequence[Item]],
    learning_rate: float,
    time_share: float,
    *,
    shares_batches: bool = False,
) -> None:
    """Train a task with Muon for one pass over a list of batches.

    Args:
        run: The run that this stage belongs to.
        task: The parameters and their loss.
        batches: One batch for each update.
        learning_rate: The peak of a linear schedule.
        time_share: The share of the run's remaining time that this stage may take.
        shares_batches: Whether each core takes a part of a batch, which pays for a large network.
    """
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
        log.info("`minutes` left time for %d of the %d updates.", n_updates, len(batches))
