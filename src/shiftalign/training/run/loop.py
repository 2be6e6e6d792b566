"""Train until the updates, the epochs or the time run out, going on from any checkpoint."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from shiftalign.engines.ops import Array
from shiftalign.errors import ShiftalignError
from shiftalign.methods.scores import Direction
from shiftalign.training.run.batches import Batches
from shiftalign.training.run.config import Fitting, TuneConfig
from shiftalign.training.run.learner import Learner
from shiftalign.training.run.monitor import Monitor
from shiftalign.training.run.team import Team
from shiftalign.training.run.workspace import Workspace

_MAX_WORKERS = 4  # Beyond this they wait for the interpreter.
_UPDATES_A_RECORD = 10

_Map = Callable[..., Iterator[list[Tensor]]]
Job = tuple[Direction, Array, np.random.Generator]


@dataclass(frozen=True)
class Run:
    config: TuneConfig
    team: Team
    workspace: Workspace
    monitor: Monitor


class Task(Protocol):
    name: str
    title: str
    directions: list[Direction]
    parameters: dict[str, Tensor]
    hidden: list[str]

    def loss(
        self, direction: Direction, pairs: Array, rng: np.random.Generator
    ) -> tuple[Tensor, int]:
        """Its sum over the target pieces, and their number. Threads call this at once."""

    def validate(self) -> tuple[dict[str, float], float | None]:
        """Each network's loss, and the agreement of the two directions if there are two."""


def fit(
    run: Run,
    task: Task,
    settings: Fitting,
    batches: Batches,
    deadline: float,
    validated: Callable[[int], None] | None = None,
) -> None:
    """Leaves the task with the weights to keep. `validated` is told the update's number."""
    team, workspace = run.team, run.workspace
    learner = Learner(task.parameters, task.hidden, settings)
    checkpoint = workspace.path / f"{task.name}.safetensors"
    if checkpoint.exists():
        learner.load(checkpoint)
    team.wait()  # Or the leader might write a checkpoint that only some then load.
    by_epochs = math.ceil(settings.epochs * batches.per_epoch / settings.accumulate)
    n_updates = min(settings.updates or math.inf, by_epochs or math.inf)
    began, begun, saved = workspace.now(), learner.progress, workspace.now()
    report = _Report(run.monitor, task, learner)
    with _workers(team, settings) as (n_workers, each):
        while learner.progress < 1:
            jobs = _jobs(run, task, settings, batches, learner.update, n_workers * team.size)
            gradients, loss, n_tokens = _gradients(task, team, jobs[team.rank :: team.size], each)
            if not math.isfinite(loss):
                table = "translation" if task.name == "translation" else "module"
                raise ShiftalignError(f"training diverged; lower {table}.learning_rate")
            spent = workspace.now() - began
            by_time = team.leaders(begun + (1 - begun) * spent / max(deadline - began, 1e-6))
            n_marks = int(learner.progress * settings.validations)
            rate = learner.step(gradients, min(1, max((learner.update + 1) / n_updates, by_time)))
            if not team.leads:
                continue
            at_mark = int(learner.progress * settings.validations) > n_marks
            report.step(loss, n_tokens, rate, spent, validate=at_mark)
            if at_mark and validated:
                validated(learner.update)
            if learner.progress == 1 or workspace.now() - saved >= run.config.checkpoints.seconds:
                learner.save(checkpoint)
                workspace.note_time()
                saved = workspace.now()
    learner.take_best()


class _Report:
    def __init__(self, monitor: Monitor, task: Task, learner: Learner) -> None:
        self._monitor, self._task, self._learner = monitor, task, learner
        self._begun, self._n_tokens = learner.progress, 0.0
        self._shown: dict[str, float] = {}

    def step(
        self, loss: float, n_tokens: float, rate: float, seconds: float, *, validate: bool
    ) -> None:
        update, progress = self._learner.update, self._learner.progress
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
            self._learner.note_loss(network, loss)
        found = {f"validation_loss/{network}": loss for network, loss in losses.items()}
        return found if agreement is None else found | {"agreement": agreement}


@contextmanager
def _workers(team: Team, settings: Fitting) -> Iterator[tuple[int, _Map]]:
    """Small products share badly among cores, so each core gets a part of the batch.

    Not with dropout: threads would draw its numbers in any order, and a seed would not repeat.
    """
    engine, before = team.engine, torch.get_num_threads()
    n_workers = min(engine.threads, _MAX_WORKERS) if engine.on_cpu and not settings.dropout else 1
    torch.set_num_threads(
        engine.threads
    )  # For the optimiser's step. Each thread has its own count.
    pool = ThreadPoolExecutor(n_workers, "", _limit_threads, (engine.threads // n_workers,))
    try:
        with threadpool_limits(1, "blas"), pool:
            yield n_workers, pool.map if n_workers > 1 else map
    finally:
        torch.set_num_threads(before)


def _limit_threads(n: int) -> None:
    torch.get_num_threads()  # Or this thread's first operation would reset its count.
    torch.set_num_threads(n)


def _jobs(
    run: Run, task: Task, settings: Fitting, batches: Batches, update: int, n_wanted: int
) -> list[Job]:
    """All chance in an update follows from its number, so a checkpoint holds no generator."""
    rng = np.random.default_rng([run.config.seed, update])
    torch.manual_seed(int(rng.integers(2**62)) + run.team.rank)
    n_parts = math.ceil(n_wanted / settings.accumulate / len(task.directions))
    parts = [
        (direction, part)
        for k in range(update * settings.accumulate, (update + 1) * settings.accumulate)
        for part in np.array_split(batches[k], min(n_parts, len(batches[k])))
        for direction in task.directions
    ]
    return [(*part, own) for part, own in zip(parts, rng.spawn(len(parts)), strict=True)]


def _gradients(
    task: Task, team: Team, jobs: Sequence[Job], each: _Map
) -> tuple[list[Tensor], float, float]:
    """Of the whole team's mean loss, with that loss and the number of target pieces."""
    parameters = list(task.parameters.values())

    def work(job: Job) -> list[Tensor]:
        loss, n_tokens = task.loss(*job)
        found = torch.autograd.grad(loss, parameters, allow_unused=True, materialize_grads=True)
        return [*found, loss.detach(), loss.new_tensor(n_tokens)]

    sums = [*map(torch.zeros_like, parameters), *parameters[0].new_zeros(2)]
    for found in each(work, jobs):
        torch._foreach_add_(sums, found)
    team.add_up(sums)
    *gradients, loss, n_tokens = sums
    torch._foreach_div_(gradients, n_tokens)
    return gradients, (loss / n_tokens).item(), n_tokens.item()
