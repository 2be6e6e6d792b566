"""Train until the updates, the epochs or the time run out, going on from any checkpoint."""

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
_UPDATES_A_RECORD = 10

_Map = Callable[..., Iterator[list[Tensor]]]


def fit(
    run: Run[Any],
    task: Task[Part],
    settings: StageConfig,
    batches: Batches[Part],
    deadline: float,
    validated: Callable[[int], None] | None = None,
) -> int:
    """Leaves the task with the weights to keep, and gives the number of updates.

    `validated` is told the update's number.
    """
    processes, workspace = run.processes, run.workspace
    optimizer = Optimizer(task.parameters, task.hidden, settings)
    checkpoint = workspace.path / f"{task.name}.safetensors"
    if checkpoint.exists():
        optimizer.load(checkpoint)
    processes.barrier()  # Or the main process might write a checkpoint that only some then load.
    by_epochs = math.ceil(settings.epochs * batches.per_epoch / settings.accumulate)
    n_updates = min(settings.updates or math.inf, by_epochs or math.inf)
    began = last_saved = workspace.now()
    done_before, report = optimizer.progress, _Report(run.monitor, task, optimizer)
    with _workers(processes, settings) as (n_workers, map_parts):
        while optimizer.progress < 1:
            parts = _own_parts(run, settings, batches, optimizer.update, n_workers)
            gradients, loss, n_tokens = _gradients(task, processes, parts, map_parts)
            if not math.isfinite(loss):
                table = task.settings_table
                remedy = f"lower {table}.learning_rate" if table else "try another --seed"
                raise ShiftalignError(f"training diverged; {remedy}")
            # The schedule follows the updates or the clock, whichever runs out first.
            spent = workspace.now() - began
            by_time = done_before + (1 - done_before) * spent / max(deadline - began, 1e-6)
            progress = min(1, max((optimizer.update + 1) / n_updates, processes.broadcast(by_time)))
            n_validations = settings.validations
            is_due = int(progress * n_validations) > int(optimizer.progress * n_validations)
            rate = optimizer.step(gradients, progress)
            if not processes.is_main:
                continue
            report.step(loss, n_tokens, rate, spent, validate=is_due)
            if is_due and validated:
                validated(optimizer.update)
            if progress == 1 or workspace.now() - last_saved >= run.config.checkpoints.seconds:
                optimizer.save(checkpoint)
                workspace.note_time()
                last_saved = workspace.now()
    optimizer.take_best()
    return optimizer.update


class _Report:
    """Shows progress, logs metrics, and tells the optimiser how each validation went."""

    def __init__(self, monitor: Monitor, task: Task[Any], optimizer: Optimizer) -> None:
        self._monitor, self._task, self._optimizer = monitor, task, optimizer
        self._begun, self._n_tokens = optimizer.progress, 0.0
        self._shown: dict[str, float] = {}

    def step(
        self, loss: float, n_tokens: float, rate: float, seconds: float, *, validate: bool
    ) -> None:
        update, progress = self._optimizer.update, self._optimizer.progress
        self._n_tokens += n_tokens
        metrics = {
            "loss": 0.9 * self._shown.get("loss", loss) + 0.1 * loss,
            "tokens_per_second": self._n_tokens / max(seconds, 1e-6),
            "learning_rate": rate,
            **(self._validate() if validate else {}),
        }
        if validate or update % _UPDATES_A_RECORD == 0:
            self._monitor.record(self._task.name, update, metrics)
        self._shown |= metrics
        left = seconds * (1 - progress) / max(progress - self._begun, 1e-9)
        place = f"{self._task.title}: update {update:,} ({progress:.0%})"
        self._monitor.show(place, self._shown, left, lasting=validate)

    def _validate(self) -> dict[str, float]:
        with torch.no_grad():
            losses, agreement = self._task.validate()
        for network, loss in losses.items():
            self._optimizer.note_loss(network, loss)
        found = {f"validation_loss/{network}": loss for network, loss in losses.items()}
        return found if agreement is None else found | {"agreement": agreement}


@contextmanager
def _workers(processes: ProcessGroup, settings: StageConfig) -> Iterator[tuple[int, _Map]]:
    """Small products share badly among cores, so each core gets a part of the batch.

    Not with dropout: threads would draw its numbers in any order, and a seed would not repeat.
    """
    engine, before = processes.engine, torch.get_num_threads()
    shares = engine.on_cpu and settings.shares_batches and not settings.dropout
    n_workers = min(engine.threads, _MAX_WORKERS) if shares else 1
    # Each thread has its own count. This one's is for the optimiser's step.
    torch.set_num_threads(engine.threads)
    pool = ThreadPoolExecutor(
        n_workers, initializer=_limit_threads, initargs=(engine.threads // n_workers,)
    )
    try:
        with threadpool_limits(1, "blas"), pool:
            yield n_workers, pool.map if n_workers > 1 else map
    finally:
        torch.set_num_threads(before)


def _limit_threads(n: int) -> None:
    torch.get_num_threads()  # Or this thread's first operation would reset its count.
    torch.set_num_threads(n)


def _own_parts(
    run: Run[Any], settings: StageConfig, batches: Batches[Part], update: int, n_workers: int
) -> list[tuple[Part, np.random.Generator]]:
    """This process's share of an update.

    All chance in an update follows from its number, so a checkpoint holds no generator.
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
) -> tuple[list[Tensor], float, float]:
    """Of the mean loss over all processes, with that loss and the number of tokens."""
    parameters = list(task.parameters.values())

    def backward(part: tuple[Part, np.random.Generator]) -> list[Tensor]:
        loss, n_tokens = task.loss(*part)
        found = torch.autograd.grad(loss, parameters, allow_unused=True, materialize_grads=True)
        return [*found, loss.detach(), loss.new_tensor(n_tokens)]

    sums = [*map(torch.zeros_like, parameters), *parameters[0].new_zeros(2)]
    for terms in map_parts(backward, parts):
        for total, term in zip(sums, terms, strict=True):
            total.add_(term)
    processes.all_reduce(sums)
    *gradients, loss, n_tokens = sums
    for gradient in gradients:
        gradient.div_(task.loss_divisor or n_tokens)
    return gradients, (loss / n_tokens).item(), n_tokens.item()
