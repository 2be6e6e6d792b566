"""Train until the updates, the epochs or the time run out, resuming from any checkpoint."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from shiftalign.errors import ShiftalignError
from shiftalign.training.config import StageConfig
from shiftalign.training.loop.monitor import Monitor
from shiftalign.training.loop.optimizer import Optimizer
from shiftalign.training.loop.processes import ProcessGroup
from shiftalign.training.loop.run import Run
from shiftalign.training.loop.task import Batches, Part, Task

_MAX_WORKERS = 4  # Beyond this they wait for the interpreter.
_UPDATES_BETWEEN_RECORDS = 10  # A judgement, to keep the TensorBoard log small.

_Map = Callable[..., Iterator[list[Tensor | None]]]


def fit(
    run: Run[Any],
    task: Task[Part],
    settings: StageConfig,
    batches: Batches[Part],
    deadline: float,
    validated: Callable[[int], None] | None = None,
) -> int:
    """Train a task's parameters in place, and leave them with the weights that are to be kept.

    Args:
        run: The run that this stage belongs to. Its folder holds the checkpoint.
        task: The parameters and their loss.
        settings: The optimiser, its schedule and the limits on updates and epochs.
        batches: The training data.
        deadline: When to stop, in seconds on the run's clock.
        validated: Is called with the update's number after each validation.

    Returns:
        The number of updates made, counting those before a resume.
    """
    processes, workspace = run.processes, run.workspace
    optimizer = Optimizer(task.parameters, task.hidden, settings, task.orthogonalise)
    checkpoint = workspace.path / f"{task.name}.safetensors"
    if checkpoint.exists():
        optimizer.load(checkpoint)
    processes.barrier()  # Or the main process might write a checkpoint that only some then load.
    updates_by_epochs = math.ceil(settings.epochs * batches.per_epoch / settings.accumulate)
    n_updates = min(settings.updates or math.inf, updates_by_epochs or math.inf)
    start_time = last_saved = workspace.now()
    progress_at_start, report = optimizer.progress, _ProgressReport(run.monitor, task, optimizer)
    # The gradients' sums, the loss and the number of tokens, kept to spare the system's time.
    parameters = list(task.parameters.values())
    buffer = parameters[0].new_empty(sum(parameter.numel() for parameter in parameters) + 2)
    with _workers(processes, settings) as (n_workers, map_parts):
        while optimizer.progress < 1:
            parts = _parts_of_this_process(run, settings, batches, optimizer.update, n_workers)
            gradients, loss, n_tokens = _gradients(task, processes, parts, map_parts, buffer)
            if not math.isfinite(loss):
                table = task.settings_table
                remedy = f"lower {table}.learning_rate" if table else "try another `seed`"
                raise ShiftalignError(f"training diverged; {remedy}")
            # The schedule follows the updates or the clock, whichever runs out first.
            seconds_spent = workspace.now() - start_time
            progress_by_time = progress_at_start + (1 - progress_at_start) * seconds_spent / max(
                deadline - start_time, 1e-6
            )
            progress_by_updates = (optimizer.update + 1) / n_updates
            progress = min(1, max(progress_by_updates, processes.broadcast(progress_by_time)))
            n_validated = n_validations_by(settings, optimizer.progress)
            is_validation_due = n_validations_by(settings, progress) > n_validated
            rate = optimizer.step(gradients, progress)
            if not processes.is_main:
                continue
            report.step(loss, n_tokens, rate, seconds_spent, validate=is_validation_due)
            if is_validation_due and validated:
                validated(optimizer.update)
            if progress == 1 or workspace.now() - last_saved >= run.config.checkpoints.seconds:
                optimizer.save(checkpoint)
                workspace.note_time()
                last_saved = workspace.now()
    optimizer.take_best()
    return optimizer.update


def n_validations_by(settings: StageConfig, progress: float) -> int:
    """Return how many validations fall within this share of a stage."""
    n_intervals = progress * settings.validations
    halvings = range(1, settings.early_validations + 1)
    return int(n_intervals) + sum(n_intervals >= 0.5**halving for halving in halvings)


class _ProgressReport:
    """An object that shows a stage's progress, logs its metrics and runs its validations."""

    def __init__(self, monitor: Monitor, task: Task[Any], optimizer: Optimizer) -> None:
        self._monitor, self._task, self._optimizer = monitor, task, optimizer
        self._progress_at_start, self._n_tokens = optimizer.progress, 0.0
        self._latest_metrics: dict[str, float] = {}

    def step(
        self, loss: float, n_tokens: float, rate: float, seconds: float, *, validate: bool
    ) -> None:
        """Log and show the update that has just been made, after a validation if `validate`.

        `rate` is the learning rate, and `seconds` is the time since the stage was started or
        resumed.
        """
        update, progress = self._optimizer.update, self._optimizer.progress
        self._n_tokens += n_tokens
        metrics = {
            "loss": 0.9 * self._latest_metrics.get("loss", loss) + 0.1 * loss,
            "tokens_per_second": self._n_tokens / max(seconds, 1e-6),
            "learning_rate": rate,
            **(self._validate() if validate else {}),
        }
        if validate or update % _UPDATES_BETWEEN_RECORDS == 0:
            self._monitor.record(self._task.name, update, metrics)
        self._latest_metrics |= metrics
        seconds_left = seconds * (1 - progress) / max(progress - self._progress_at_start, 1e-9)
        stage = f"{self._task.title}: update {update:,} ({progress:.0%})"
        self._monitor.show(stage, self._latest_metrics, seconds_left, lasting=validate)

    def _validate(self) -> dict[str, float]:
        """Validate the task, tell the optimiser each network's loss, and return the metrics."""
        with torch.no_grad():
            losses, agreement = self._task.validate()
        for network, loss in losses.items():
            self._optimizer.note_loss(network, loss)
        metrics = {f"validation_loss/{network}": loss for network, loss in losses.items()}
        return metrics if agreement is None else metrics | {"agreement": agreement}


@contextmanager
def _workers(processes: ProcessGroup, settings: StageConfig) -> Iterator[tuple[int, _Map]]:
    """Start threads that share each batch, and yield their number and a `map` that uses them.

    Small products share badly among cores, so each core gets a part of the batch. With dropout
    there is one thread, since several would draw random numbers in any order, and a seed would not
    repeat.
    """
    engine, usual_threads = processes.engine, torch.get_num_threads()
    shares_batches = engine.on_cpu and settings.shares_batches and not settings.dropout
    n_workers = min(engine.threads, _MAX_WORKERS) if shares_batches else 1
    # Each thread has its own count. This one's is for the optimiser's step.
    torch.set_num_threads(engine.threads)
    pool = ThreadPoolExecutor(
        n_workers, initializer=_limit_threads, initargs=(engine.threads // n_workers,)
    )
    try:
        with threadpool_limits(1, "blas"), pool:
            yield n_workers, pool.map if n_workers > 1 else map
    finally:
        torch.set_num_threads(usual_threads)


def _limit_threads(n_threads: int) -> None:
    """Set how many threads torch uses for operations that the calling thread starts."""
    torch.get_num_threads()  # Or this thread's first operation would reset its count.
    torch.set_num_threads(n_threads)


def _parts_of_this_process(
    run: Run[Any], settings: StageConfig, batches: Batches[Part], update: int, n_workers: int
) -> list[tuple[Part, np.random.Generator]]:
    """Return this process's parts of an update's batches, each with a random generator.

    All chance in an update follows from the update's number, so a checkpoint holds no generator.
    """
    rank, n_processes = run.processes.rank, run.processes.size
    rng = np.random.default_rng([run.config.seed, update])
    torch.manual_seed(int(rng.integers(2**62)) + rank)
    n_parts = math.ceil(n_workers * n_processes / settings.accumulate)
    numbers = range(update * settings.accumulate, (update + 1) * settings.accumulate)
    parts = [part for number in numbers for part in batches.parts(number, n_parts)]
    return list(zip(parts, rng.spawn(len(parts)), strict=True))[rank::n_processes]


def _gradients(
    task: Task[Part],
    processes: ProcessGroup,
    parts: Sequence[tuple[Part, np.random.Generator]],
    map_parts: _Map,
    buffer: Tensor,
) -> tuple[list[Tensor], float, float]:
    """Compute the gradients of one update in `buffer`, summed over all threads and processes.

    Returns:
        The gradient of each parameter, the mean loss of a token, and the number of tokens.
    """
    parameters = list(task.parameters.values())

    def backward(part: tuple[Part, np.random.Generator]) -> list[Tensor | None]:
        """Return one part's gradients, followed by its summed loss and its number of tokens.

        A parameter that the part does not use, such as one of the other direction, has None.
        """
        loss, n_tokens = task.loss(*part)
        part_gradients = torch.autograd.grad(loss, parameters, allow_unused=True)
        return [*part_gradients, loss.detach(), loss.new_full((), n_tokens)]

    # The sums are views of one buffer, so that a GPU clears and divides them in one launch each.
    shapes = [*(parameter.shape for parameter in parameters), torch.Size(), torch.Size()]
    sizes = [shape.numel() for shape in shapes]
    buffer.zero_()
    sums = [view.view(shape) for view, shape in zip(buffer.split(sizes), shapes, strict=True)]
    for terms in map_parts(backward, parts):
        for total, term in zip(sums, terms, strict=True):
            if term is not None:
                total.add_(term)
    processes.all_reduce(buffer)
    *gradients, loss, n_tokens = sums
    buffer[:-2].div_(task.loss_divisor or n_tokens.clone())
    return gradients, (loss / n_tokens).item(), n_tokens.item()
