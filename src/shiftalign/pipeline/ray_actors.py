"""Shards on Ray actors, each of which loads the model once. Ray places and watches them.

A dead actor's shard goes to any other. Ray's own retry would wait for that same actor to come back,
which it never does if its machine is gone and the rest are full.
"""

import logging
import pickle
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice, starmap
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.records import Row
from shiftalign.links.alignment import Line
from shiftalign.methods.base import Progress
from shiftalign.methods.loading import learns_from_input
from shiftalign.methods.settings import parse_method
from shiftalign.pipeline.ray_cluster import Cluster, Variables, set_variables
from shiftalign.pipeline.ray_replicas import replicated
from shiftalign.pipeline.shards import AlignJob, DoneShard
from shiftalign.reporting import counted

log = logger_for(__name__)

MAX_TRIES = 3
_SHARDS_AHEAD = 4  # For each worker: how far the rest may run ahead of a slow one.
_THREADS_FOR_A_GPU = 4
_PATIENCE_SECONDS = 120

_Notices = list[tuple[int, str]]
"""What a worker has logged, each with its level."""


class _Actor:
    """A `Worker` in a process of Ray's."""

    def start(
        self, job: AlignJob, first: Sequence[Row], learned: bytes | None, variables: Variables
    ) -> tuple[list[str], _Notices]:
        """Gives the worker's identity, and what it had to say."""
        set_variables(variables)
        logger, self._logged = logging.getLogger("shiftalign"), BufferingHandler(1000)
        logger.setLevel(logging.INFO)
        logger.addHandler(self._logged)
        self._worker = job.worker()
        if learned is None:
            self._worker.prepare(first)
        else:
            self._worker.start(*pickle.loads(learned))
        return self._worker.identity, self._new_notices()

    def align(self, rows: Sequence[Row]) -> tuple[list[Line], _Notices]:
        return self._worker.align(rows), self._new_notices()

    def _new_notices(self) -> _Notices:
        notices = [(record.levelno, record.getMessage()) for record in self._logged.buffer]
        self._logged.flush()
        return notices


@dataclass
class _Shard:
    """Rows on their way through the cluster, and how many workers have died with them."""

    number: int
    rows: list[Row]
    lines: list[Line] | None = None
    n_deaths: int = 0


class RayWorkers:
    """Offers what a `Worker` does, and spreads it over a cluster."""

    def __init__(self, cluster: Cluster, job: AlignJob, n_workers: int | None) -> None:
        ray, self._variables = cluster
        resources, arguments = ray.cluster_resources(), dict(job.arguments)
        n_cores = int(resources.get("CPU", 0))
        n_gpus = 0 if arguments["device"] == "cpu" else int(resources.get("GPU", 0))
        share = min(n_cores // n_gpus, _THREADS_FOR_A_GPU) if n_gpus else 1
        threads = arguments["threads"] = arguments["threads"] or max(share, 1)
        if threads > max(node["Resources"].get("CPU", threads) for node in ray.nodes()):
            raise ShiftalignError(f"no machine in the cluster has {threads} cores, for --threads")
        # Ray's GPU need not be one that torch can use, so each worker tries its own.
        arguments["device"] = arguments["device"] or ("auto" if n_gpus else "cpu")
        arguments["model"] = list(map(_anywhere, arguments["model"]))
        arguments["reverse_model"] = _anywhere(arguments["reverse_model"])
        self._ray, self._job = ray, replace(job, arguments=arguments)
        self._n_workers = n_workers or max(min(n_gpus or n_cores, n_cores // threads), 1)
        self._kind = ray.remote(num_cpus=threads, num_gpus=min(n_gpus, 1))(_Actor)
        self._idle: list[Any] = []
        self._busy: dict[Any, tuple[Any, _Shard | None]] = {}
        self._waiting: deque[_Shard] = deque()
        self._n_false_starts = 0
        self._cluster, self._learned = cluster, None
        self._first: list[Row] = []
        self.identity: list[str] = []

    def prepare(self, rows: Iterable[Row], progress: Progress | None = None) -> None:
        """Returns once one worker is ready."""
        arguments = self._job.arguments
        if learns_from_input(parse_method(arguments["method"]), arguments["model"]):
            replicate = partial(replicated, self._cluster, self._n_workers, arguments["threads"])
            learned = self._job.worker().learn(rows, progress, replicate)
            self._learned = self._ray.put(pickle.dumps(learned))
        else:
            self._first = list(rows)
        log.info("Starting %s.", counted(self._n_workers, "Ray worker"))
        for _ in range(self._n_workers):
            self._hire()
        while not self.identity:
            self._collect()

    def map(self, shards: Iterable[list[Row]], *, read_ahead: bool = True) -> Iterator[DoneShard]:
        assert read_ahead
        unread, ordered = starmap(_Shard, enumerate(shards)), deque[_Shard]()
        while True:
            while self._idle:
                if not self._waiting and len(ordered) < _SHARDS_AHEAD * self._n_workers:
                    self._waiting += islice(unread, 1)
                    ordered += self._waiting
                if not self._waiting:
                    break
                actor, shard = self._idle.pop(), self._waiting.popleft()
                self._busy[actor.align.remote(shard.rows)] = actor, shard
            if ordered and (lines := ordered[0].lines) is not None:
                yield ordered.popleft().rows, lines
            elif self._idle and not ordered:
                return
            else:
                self._collect()

    def _hire(self) -> None:
        actor = self._kind.remote()
        started = actor.start.remote(self._job, self._first, self._learned, self._variables)
        self._busy[started] = actor, None

    def _collect(self) -> None:
        ready, _ = self._ray.wait(list(self._busy), timeout=_PATIENCE_SECONDS)
        if not ready:
            if not any(shard for _, shard in self._busy.values()):
                log.info("Still waiting for a worker to find room and load the model.")
            return
        actor, shard = self._busy.pop(ready[0])
        try:
            result = self._ray.get(ready[0])
        except self._ray.exceptions.RayTaskError as error:
            raise ShiftalignError(f"on a Ray worker: {error.cause}") from error
        except self._ray.exceptions.RayError as error:
            self._ray.kill(actor)
            self._replace(shard, str(error).strip().splitlines()[-1])
            return
        if shard:
            shard.lines, notices = result
            if shard.number == 0:  # What is said of the whole input is judged on its start.
                _repeat(notices)
        else:
            self._welcome(*result)
        self._idle.append(actor)

    def _welcome(self, identity: list[str], notices: _Notices) -> None:
        if self.identity and identity != self.identity:
            raise ShiftalignError(
                "the Ray workers would give different links: they have other weights under one "
                "model's name, or only some can use their GPU. For the latter, pass --device"
            )
        if not self.identity:  # Every worker has the same to say.
            _repeat(notices)
        self.identity, self._n_false_starts = identity, 0
        if self._n_workers > 1 and all(shard for _, shard in self._busy.values()):
            log.info("All %d workers are ready.", self._n_workers)

    def _replace(self, shard: _Shard | None, cause: str) -> None:
        if shard:
            shard.n_deaths += 1
            self._waiting.appendleft(shard)
        else:
            self._n_false_starts += 1
        # Losing one machine kills many idle workers, each of which may be handed this shard.
        if max(shard.n_deaths if shard else 0, self._n_false_starts) >= MAX_TRIES + self._n_workers:
            raise ShiftalignError(f"Ray workers keep dying: {cause}")
        log.warning("a Ray worker died, and its lines will be aligned again: %s", cause)
        self._hire()


def _repeat(notices: _Notices) -> None:
    for level, notice in notices:
        log.log(level, "%s", notice)


def _anywhere(model: str | None) -> str | None:
    """Workers do not share this process's current folder."""
    return str(Path(model).resolve()) if model and Path(model).exists() else model
